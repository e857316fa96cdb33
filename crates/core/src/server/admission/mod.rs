//! Connections that are on their way in or out, and so have no session.

mod hello;

use std::collections::BTreeMap;

pub(super) use self::hello::PendingClient;
pub use self::hello::{Authenticator, Pass};
use super::settings::Settings;
use crate::catalog::Catalog;
use crate::limits::ADMISSION_S;
use crate::time::Seconds;
use crate::transport::{Connection, ConnectionId, Outgoing};
use crate::wire::Malformed;
use crate::wire::control::{Control, Entry, Resume, Secret, VERSION};
use crate::{Cause, ClientId, Reason};

/// How long a goodbye is given to arrive before the connection is cut.
const PARTING_S: Seconds = 2.0;

/// What a connection's first packet asks for.
#[derive(Debug)]
pub(super) enum Request {
    Join(PendingClient),
    Resume(Resume),
}

struct Arriving {
    connection: Connection,
    since: Seconds,
    /// Once it has said hello and waits for the game's approval: the id that it will have.
    held: Option<(ClientId, PendingClient)>,
}

pub(super) struct Admission {
    authenticator: Authenticator,
    arriving: BTreeMap<ConnectionId, Arriving>,
    /// When each was told goodbye.
    parting: BTreeMap<ConnectionId, Seconds>,
    /// Set once the server is shutting down.
    farewell: Option<Reason>,
}

impl Admission {
    pub fn new(authenticator: Authenticator) -> Self {
        Self { authenticator, arriving: BTreeMap::new(), parting: BTreeMap::new(), farewell: None }
    }

    pub fn connect(&mut self, connection: Connection, now: Seconds) {
        self.arriving.insert(connection.id, Arriving { connection, since: now, held: None });
    }

    /// Lets go of a connection that has ended, or that a session now has.
    pub fn forget(&mut self, id: ConnectionId) {
        self.arriving.remove(&id);
        self.parting.remove(&id);
    }

    /// The connection with this id, if it has yet to say hello.
    pub fn ungreeted(&self, id: ConnectionId) -> Option<Connection> {
        self.arriving.get(&id).filter(|it| it.held.is_none()).map(|it| it.connection)
    }

    /// Reads a connection's first packet.
    pub fn greet(
        &self,
        packet: &[u8],
        settings: &Settings,
        catalog: &Catalog,
    ) -> Result<Request, Reason> {
        match Control::read(packet)? {
            Control::Hello(hello) if settings.require_encryption && !hello.has_verified => {
                let text = "this server requires an encrypted link that checks its identity: \
                            join by its invite, not its address";
                Err(Reason::new(Cause::Denied, text))
            }
            Control::Hello(hello) => match (&self.farewell, hello.entry) {
                (Some(farewell), _) => Err(farewell.clone()),
                (None, Entry::Resume(resume)) => Ok(Request::Resume(resume)),
                (None, Entry::Join { nonce }) => {
                    hello::judge(&hello, nonce, &self.authenticator, catalog).map(Request::Join)
                }
            },
            Control::Foreign { version } => {
                let text = format!("the client speaks protocol {version} and the server {VERSION}");
                Err(Reason::new(Cause::Version, text))
            }
            _ => Err(Malformed("a packet before the greeting").into()),
        }
    }

    /// Keeps a client waiting for the game's approval.
    pub fn hold(
        &mut self,
        id: ConnectionId,
        client: ClientId,
        pending: PendingClient,
        now: Seconds,
    ) {
        if let Some(arriving) = self.arriving.get_mut(&id) {
            (arriving.held, arriving.since) = (Some((client, pending)), now);
        }
    }

    pub fn held(&self, client: ClientId) -> Option<(Connection, PendingClient)> {
        self.arriving.values().find_map(|arriving| {
            let (_, pending) = arriving.held.as_ref().filter(|(held, _)| *held == client)?;
            Some((arriving.connection, pending.clone()))
        })
    }

    /// Hangs up on any connection on which the client with this nonce is already waiting.
    pub fn withdraw(&mut self, nonce: Secret, out: &mut Outgoing) {
        let has_nonce =
            |it: &Arriving| it.held.as_ref().is_some_and(|(_, held)| held.nonce == nonce);
        self.arriving.extract_if(.., |_, it| has_nonce(it)).for_each(|(id, _)| out.hang_up(id));
    }

    /// Sends a goodbye on any connection. The peer hangs up when it has it.
    pub fn part(&mut self, id: ConnectionId, reason: &Reason, now: Seconds, out: &mut Outgoing) {
        if let Some(Arriving { connection: Connection { address, .. }, .. }) =
            self.arriving.remove(&id)
        {
            let cause = reason.cause().name();
            tracing::debug!(%address, cause, reason = reason.to_string(), "refused");
        }
        out.send_control(id, &Control::Goodbye(reason.clone()));
        self.parting.insert(id, now);
    }

    /// Gives everyone this much longer, since the server has stalled.
    pub fn excuse(&mut self, stall: Seconds) {
        self.arriving.values_mut().for_each(|arriving| arriving.since += stall);
    }

    /// Cuts off those who have ignored their goodbye, and returns those whose time to get in is up.
    pub fn tend(&mut self, now: Seconds, out: &mut Outgoing) -> Vec<(ConnectionId, Reason)> {
        let ignoring = self.parting.extract_if(.., |_, since| now - *since > PARTING_S);
        ignoring.for_each(|(id, _)| out.hang_up(id));
        let late = self.arriving.iter().filter(|(_, it)| now - it.since > ADMISSION_S);
        let reason =
            || Reason::new(Cause::TimedOut, format!("not admitted within {ADMISSION_S} s"));
        late.map(|(&id, _)| (id, reason())).collect()
    }

    /// Refuses every later hello with this reason, and returns those who are on their way in.
    pub fn close(&mut self, reason: &Reason) -> Vec<ConnectionId> {
        self.farewell = Some(reason.clone());
        self.arriving.keys().copied().collect()
    }

    pub fn is_closed(&self) -> bool {
        self.farewell.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.arriving.is_empty() && self.parting.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{catalog, commands, connection};
    use crate::transport::Command;
    use crate::wire::control::Hello;

    fn for_room(only: Option<&'static str>) -> Admission {
        Admission::new(Box::new(move |_| Ok(Pass { player: None, room: only.map(Into::into) })))
    }

    fn greet(admission: &Admission, room: &str) -> Result<PendingClient, Cause> {
        let (catalog, mut packet) = (catalog(), Vec::new());
        let kinds = catalog.defs().map(|def| (def.name.as_str(), def.fingerprint)).collect();
        let entry = Entry::Join { nonce: [0; 16] };
        Control::Hello(Hello { has_verified: false, room, credential: "", kinds, entry })
            .write(&mut packet);
        match admission
            .greet(&packet, &Settings::default(), &catalog)
            .map_err(|reason| reason.cause())?
        {
            Request::Join(pending) => Ok(pending),
            Request::Resume(_) => panic!("it did not ask to resume"),
        }
    }

    #[test]
    fn the_room_is_the_tokens_or_the_one_asked_for_or_the_lobby() {
        let room = |only, asked| greet(&for_room(only), asked).map(|it| it.room);
        assert_eq!(room(None, ""), Ok("lobby".into()));
        assert_eq!(room(None, "duel"), Ok("duel".into()));
        assert_eq!(room(Some("final"), ""), Ok("final".into()));
        assert_eq!(room(Some("final"), "duel"), Err(Cause::Denied));
    }

    #[test]
    fn a_connection_that_lingers_is_told_goodbye_and_then_cut_off() {
        let (mut admission, mut out, id) = (for_room(None), Outgoing::default(), connection(1).id);
        admission.connect(connection(1), 0.0);
        assert!(admission.tend(ADMISSION_S, &mut out).is_empty());
        let (late, reason) = admission.tend(ADMISSION_S + 0.1, &mut out).remove(0);
        admission.part(late, &reason, 20.0, &mut out);
        assert!(admission.ungreeted(id).is_none() && !admission.is_empty());

        admission.tend(20.1 + PARTING_S, &mut out);
        assert_eq!(commands(&mut out).last(), Some(&Command::HangUp(id)));
        assert!(admission.is_empty());
    }

    #[test]
    fn once_it_is_closed_every_hello_gets_the_farewell() {
        let mut admission = for_room(None);
        admission.close(&Reason::new(Cause::Shutdown, "bye"));
        assert_eq!(greet(&admission, "").unwrap_err(), Cause::Shutdown);
    }
}
