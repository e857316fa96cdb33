//! The gateway: connections, authentication and sessions. It knows which room each client is in, and
//! nothing of what is in a room.

mod departures;
mod held;
mod hello;
mod session;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use panzer_schema::model::Version;
use rustc_hash::FxHashMap;

use subtle::ConstantTimeEq;

use self::departures::Departures;
pub(super) use self::hello::{Arrival, Newcomer, PendingClient};
pub use self::hello::{Authenticator, Pass};
pub(super) use self::session::{MoveRequest, Phase, Session};
use super::keys::RoomKey;
use super::settings::Settings;
use crate::limits::ADMISSION_S;
use crate::save::{SecretHash, hash};
use crate::time::{Seconds, Throttle};
use crate::transport::{Connection, ConnectionId, Outgoing};
use crate::wire::Malformed;
use crate::wire::catalog::Catalog;
use crate::wire::control::{Control, Entry, Resume, Secret, VERSION};
use crate::{Cause, ClientId, Reason};

/// How long a goodbye is given to arrive before the connection is cut.
const CLOSING_TIMEOUT: Seconds = 2.0;
/// A refusal for the schema is a warning at most this often.
const SCHEMA_WARNING_PERIOD: Seconds = 1.0;
/// For how many disconnected clients the reason is kept.
const MAX_GOODBYES: usize = 64;

#[derive(Debug, Clone, Copy)]
pub(super) enum ConnectionState {
    AwaitingHello {
        connection: Connection,
        since: Seconds,
    },
    InSession(ClientId),
    /// It has been sent a goodbye, and the peer should hang up.
    Closing {
        since: Seconds,
    },
}

/// What a hello asks for.
#[derive(Debug)]
pub(super) enum Request {
    Join(Newcomer),
    Resume {
        resume: Resume,
        /// These matter only if the server has restarted.
        credential: String,
        schema_version: Result<Version, Reason>,
    },
}

pub(super) struct Gateway {
    authenticator: Authenticator,
    connections: FxHashMap<ConnectionId, ConnectionState>,
    sessions: FxHashMap<ClientId, Session>,
    /// The keys of `sessions`, in order.
    clients: BTreeSet<ClientId>,
    /// How many of the sessions are in a room.
    admitted: usize,
    by_nonce: BTreeMap<Secret, ClientId>,
    /// A ticket has several clients if a save of its room has been loaded beside that.
    by_ticket: BTreeSet<(SecretHash, ClientId)>,
    by_player: BTreeSet<(String, ClientId)>,
    last_client: ClientId,
    pub departures: Departures,
    /// Why each of the last clients was disconnected, for one that missed its goodbye and comes back.
    goodbyes: VecDeque<(Secret, Reason)>,
    schema_warnings: Throttle,
    /// Set once the server is shutting down.
    shutdown: Option<Reason>,
}

impl Gateway {
    pub fn new(authenticator: Authenticator) -> Self {
        Self {
            authenticator,
            connections: FxHashMap::default(),
            sessions: FxHashMap::default(),
            clients: BTreeSet::new(),
            admitted: 0,
            by_nonce: BTreeMap::new(),
            by_ticket: BTreeSet::new(),
            by_player: BTreeSet::new(),
            last_client: ClientId::new(0),
            departures: Departures::default(),
            goodbyes: VecDeque::new(),
            schema_warnings: Throttle::default(),
            shutdown: None,
        }
    }

    pub fn connection(&self, id: ConnectionId) -> Option<ConnectionState> {
        self.connections.get(&id).copied()
    }

    pub fn connection_count(&self) -> usize {
        self.connections.len()
    }

    pub fn session(&self, client: ClientId) -> Option<&Session> {
        self.sessions.get(&client)
    }

    pub fn session_mut(&mut self, client: ClientId) -> Option<&mut Session> {
        self.sessions.get_mut(&client)
    }

    /// In the order of their ids.
    pub fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.clients.iter().copied()
    }

    /// How many clients are in rooms, including those on their way out.
    pub fn admitted_count(&self) -> usize {
        self.admitted
    }

    /// The sessions that are moving or leaving.
    pub fn departing(&self) -> impl Iterator<Item = &Session> {
        self.departures.clients().filter_map(|client| self.session(client))
    }

    /// How many clients hold a place in the server. Those who are leaving have given theirs up.
    pub fn staying_count(&self) -> usize {
        self.admitted - self.departing().filter(|it| it.room_if_staying().is_none()).count()
    }

    pub fn connect(&mut self, connection: Connection, now: Seconds) {
        self.connections
            .insert(connection.id, ConnectionState::AwaitingHello { connection, since: now });
    }

    /// Forgets a connection. A session that waits for approval ends with it. Returns the client of
    /// any other session that it had, which may resume.
    pub fn disconnect(&mut self, id: ConnectionId) -> Option<ClientId> {
        let ConnectionState::InSession(client) = self.connections.remove(&id)? else { return None };
        if self.sessions.get(&client)?.room().is_some() {
            return Some(client);
        }
        self.remove(client);
        None
    }

    /// Reads and checks a connection's first packet.
    pub fn read_hello(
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
            Control::Hello(hello) => match (&self.shutdown, hello.entry) {
                (Some(reason), _) => Err(reason.clone()),
                (None, Entry::Resume(resume)) => Ok(Request::Resume {
                    resume,
                    credential: hello.credential.into(),
                    schema_version: hello::agree_on_schema(&hello, settings, catalog),
                }),
                (None, Entry::Join { nonce, ticket }) => {
                    let schema_version = hello::agree_on_schema(&hello, settings, catalog);
                    hello::check(&hello, nonce, ticket, &self.authenticator, schema_version)
                        .map(Request::Join)
                }
            },
            Control::Foreign { version } => {
                let text = format!("the client speaks protocol {version} and the server {VERSION}");
                Err(Reason::new(Cause::Version, text))
            }
            _ => Err(Malformed("a packet before the greeting").into()),
        }
    }

    /// The client whose earlier hello had this nonce.
    pub fn client_with_nonce(&self, nonce: Secret) -> Option<ClientId> {
        self.by_nonce.get(&nonce).copied()
    }

    pub fn clients_with_ticket(
        &self,
        ticket: &SecretHash,
    ) -> impl Iterator<Item = ClientId> + use<'_> {
        let [first, last] = [0, u32::MAX].map(|number| (*ticket, ClientId::new(number)));
        self.by_ticket.range(first..=last).map(|&(_, client)| client)
    }

    /// The clients whose tokens name this player.
    pub fn clients_of(&self, player: &str) -> impl Iterator<Item = ClientId> + use<'_> {
        let [first, last] = [0, u32::MAX].map(|number| (player.to_owned(), ClientId::new(number)));
        self.by_player.range(first..=last).map(|&(_, client)| client)
    }

    /// Gives a session to a new run of its game. The old run is told why, if it tries to resume.
    pub fn hand_over(
        &mut self,
        client: ClientId,
        connection: Connection,
        hello: &Newcomer,
        reason: Reason,
    ) {
        let Some(session) = self.sessions.get_mut(&client) else { return };
        if let Some(old) = session.nonce.replace(hello.nonce) {
            self.by_nonce.remove(&old);
        }
        self.by_nonce.insert(hello.nonce, client);
        // One that has come by its token alone has a ticket of its own.
        let ticket = hash(&hello.ticket.unwrap_or(hello.nonce));
        if let Some(old) = session.identity.ticket.replace(ticket) {
            self.by_ticket.remove(&(old, client));
        }
        self.by_ticket.insert((ticket, client));
        if let Ok(join) = &hello.join {
            session.credential.clone_from(&join.credential);
        }
        session.restored = None;
        session.has_ticket = true;
        session.has_exited = false;
        session.has_rejoined = true;
        session.move_request = None;
        session.listing = None;
        let old_secret = session.secret.replace(connection.secret);
        self.note_goodbye(old_secret, reason);
        self.attach(connection.id, client);
    }

    fn note_goodbye(&mut self, secret: Option<Secret>, reason: Reason) {
        let Some(secret) = secret else { return };
        if self.goodbyes.len() == MAX_GOODBYES {
            self.goodbyes.pop_front();
        }
        self.goodbyes.push_back((secret, reason));
    }

    /// Opens a session, which waits for approval to enter a room.
    pub fn open(
        &mut self,
        connection: Connection,
        hello: PendingClient,
        schema_version: Version,
        room: String,
        now: Seconds,
    ) -> ClientId {
        let (client, PendingClient { destination, identity, credential, nonce }) =
            (self.next_client(), hello);
        let phase = Phase::AwaitingApproval { connection, room, destination, since: now };
        let mut session = Session::new(phase, identity, schema_version);
        session.secret = Some(connection.secret);
        session.nonce = Some(nonce);
        session.credential = credential;
        self.by_nonce.insert(nonce, client);
        self.insert(client, session);
        self.attach(connection.id, client);
        client
    }

    fn next_client(&mut self) -> ClientId {
        self.last_client = self.last_client.next();
        while self.sessions.contains_key(&self.last_client) {
            self.last_client = self.last_client.next();
        }
        self.last_client
    }

    fn insert(&mut self, client: ClientId, session: Session) {
        self.by_ticket.extend(session.identity.ticket.map(|ticket| (ticket, client)));
        self.by_player.extend(session.identity.player.clone().map(|player| (player, client)));
        self.clients.insert(client);
        self.sessions.insert(client, session);
    }

    /// Notes that a client is a member of this room.
    pub fn set_playing(&mut self, client: ClientId, room: RoomKey) {
        if let Some(session) = self.sessions.get_mut(&client) {
            self.admitted += usize::from(session.room().is_none());
            session.phase = Phase::Playing { room };
        }
    }

    /// Checks that a client may resume its session.
    pub fn check_resume(&self, resume: &Resume) -> Result<(), Reason> {
        let is_proved = |secret: &Secret| bool::from(secret.ct_eq(&resume.secret));
        let session = self.session(resume.client);
        if session
            .is_some_and(|it| it.secret.iter().any(is_proved) && it.room_if_staying().is_some())
        {
            return Ok(());
        }
        Err(self.why_unknown(resume))
    }

    /// Why a client that wants to resume has no session.
    fn why_unknown(&self, resume: &Resume) -> Reason {
        match self.goodbyes.iter().find(|(secret, _)| bool::from(secret.ct_eq(&resume.secret))) {
            Some((_, reason)) if reason.cause() != Cause::TimedOut => reason.clone(),
            _ => Reason::new(
                Cause::TimedOut,
                "the link was down too long, or the server has restarted",
            ),
        }
    }

    pub fn attach(&mut self, connection: ConnectionId, client: ClientId) {
        self.connections.insert(connection, ConnectionState::InSession(client));
    }

    /// Starts a client's departure from its room, or changes where it is going. The `phase` is `Moving`
    /// or `Leaving`. Returns whether the departure is new.
    pub fn depart(&mut self, client: ClientId, phase: Phase) -> bool {
        let Some(session) = self.sessions.get_mut(&client) else { return false };
        let is_new = matches!(std::mem::replace(&mut session.phase, phase), Phase::Playing { .. });
        if let Phase::Leaving { reason, .. } = &session.phase {
            let (secret, reason) = (session.secret, reason.clone());
            if let Some(nonce) = session.nonce.take() {
                self.by_nonce.remove(&nonce);
            }
            self.note_goodbye(secret, reason);
        }
        if is_new {
            self.departures.push(client);
        }
        is_new
    }

    pub fn remove(&mut self, client: ClientId) {
        self.clients.remove(&client);
        let Some(session) = self.sessions.remove(&client) else { return };
        if session.room().is_some() {
            self.admitted -= 1;
        }
        if let Some(nonce) = session.nonce {
            self.by_nonce.remove(&nonce);
        }
        if let Some(ticket) = session.identity.ticket {
            self.by_ticket.remove(&(ticket, client));
        }
        if let Some(player) = session.identity.player {
            self.by_player.remove(&(player, client));
        }
    }

    /// Sends a goodbye on a connection. The peer hangs up when it has that.
    pub fn close(&mut self, id: ConnectionId, reason: &Reason, now: Seconds, out: &mut Outgoing) {
        if let Some((connection, _)) = self.unadmitted(id) {
            let (address, cause) = (connection.address, reason.cause().name());
            match reason.cause() == Cause::Schema
                && self.schema_warnings.try_fire(now, SCHEMA_WARNING_PERIOD)
            {
                true => tracing::warn!(%address, cause, reason = reason.to_string(), "refused"),
                false => tracing::debug!(%address, cause, reason = reason.to_string(), "refused"),
            }
        }
        self.disconnect(id);
        out.send_control(id, &Control::Goodbye(reason.clone()));
        self.connections.insert(id, ConnectionState::Closing { since: now });
    }

    /// Gives all who wait to be admitted this much longer, since the server has stalled.
    pub fn extend_deadlines(&mut self, stall: Seconds) {
        for state in self.connections.values_mut() {
            if let ConnectionState::AwaitingHello { since, .. } = state {
                *since += stall;
            }
        }
        for session in self.sessions.values_mut() {
            if let Phase::AwaitingApproval { since, .. } = &mut session.phase {
                *since += stall;
            }
        }
    }

    /// Cuts the connections that have ignored their goodbye, and returns those that were not admitted
    /// in time.
    pub fn check_timeouts(&mut self, now: Seconds, out: &mut Outgoing) -> Vec<ConnectionId> {
        let ignored = self.connections.extract_if(|_, state| match *state {
            ConnectionState::Closing { since } => now - since > CLOSING_TIMEOUT,
            _ => false,
        });
        for (id, _) in ignored {
            out.hang_up(id);
        }
        let late = self.all_unadmitted().filter(|&(_, since)| now - since > ADMISSION_S);
        late.map(|(connection, _)| connection.id).collect()
    }

    /// Ends the requests for a change of room that were made before `time`, and returns them.
    pub fn take_move_requests_before(&mut self, time: Seconds) -> Vec<(ClientId, MoveRequest)> {
        let take = |(&client, session): (&ClientId, &mut Session)| {
            Some((client, session.move_request.take_if(|request| request.since < time)?))
        };
        self.sessions.iter_mut().filter_map(take).collect()
    }

    /// Refuses every later hello with this reason, and returns the connections that wait to be admitted.
    pub fn shut_down(&mut self, reason: &Reason) -> Vec<ConnectionId> {
        self.shutdown = Some(reason.clone());
        self.all_unadmitted().map(|(connection, _)| connection.id).collect()
    }

    pub fn is_shutting_down(&self) -> bool {
        self.shutdown.is_some()
    }

    /// A connection that waits for its hello or for approval, and since when.
    fn unadmitted(&self, id: ConnectionId) -> Option<(Connection, Seconds)> {
        match self.connection(id)? {
            ConnectionState::AwaitingHello { connection, since } => Some((connection, since)),
            ConnectionState::InSession(client) => match self.session(client)?.phase {
                Phase::AwaitingApproval { connection, since, .. } => Some((connection, since)),
                _ => None,
            },
            ConnectionState::Closing { .. } => None,
        }
    }

    fn all_unadmitted(&self) -> impl Iterator<Item = (Connection, Seconds)> {
        self.connections.keys().filter_map(|&id| self.unadmitted(id))
    }
}
