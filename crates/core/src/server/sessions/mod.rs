//! The admitted clients, each with its link, its view and its budget.

mod backlog;
mod baselines;
mod downlink;
mod rate_limits;
mod room_changes;
mod sent_log;
mod session;
mod timing;
mod viewer;

use std::collections::{BTreeMap, VecDeque};
use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use slotmap::{SecondaryMap, SlotMap};
use subtle::ConstantTimeEq;

pub(super) use self::room_changes::Addressee;
pub(super) use self::sent_log::SentSample;
pub(super) use self::session::Session;
use super::admission::PendingClient;
use super::keys::{SessionKey, Who};
use super::settings::Settings;
use crate::time::Seconds;
use crate::transport::{Connection, ConnectionId, Outgoing};
use crate::wire::Malformed;
use crate::wire::control::{Resume, Secret};
use crate::{Cause, ClientId, Error, Reason};

/// For how many clients that have gone the reason is kept.
const REMEMBERED: usize = 64;

#[derive(Default)]
pub(super) struct Sessions {
    sessions: SlotMap<SessionKey, Session>,
    /// Until when each has nothing to send, unless it is changed. It spares a tick from reading them all.
    naps: SecondaryMap<SessionKey, Seconds>,
    by_client: FxHashMap<ClientId, SessionKey>,
    by_connection: FxHashMap<ConnectionId, SessionKey>,
    by_nonce: BTreeMap<Secret, SessionKey>,
    last_client: Option<ClientId>,
    /// Clients that were sent away and may have missed their goodbye, each with why.
    dismissed: VecDeque<(Secret, Reason)>,
}

impl Sessions {
    pub fn len(&self) -> usize {
        self.sessions.len()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Session> {
        self.sessions.values()
    }

    /// For upkeep that gives none of them anything to send.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Session> {
        self.sessions.values_mut()
    }

    pub fn nap(&mut self, key: SessionKey, until: Seconds) {
        self.naps.insert(key, until);
    }

    pub fn is_napping(&self, key: SessionKey, now: Seconds) -> bool {
        self.naps.get(key).is_some_and(|&until| now < until)
    }

    pub fn key(&self, client: ClientId) -> Result<SessionKey, Error> {
        self.by_client.get(&client).copied().ok_or(Error::NoSuchClient(client))
    }

    /// The session that a connection carries.
    pub fn on(&self, connection: ConnectionId) -> Option<SessionKey> {
        self.by_connection.get(&connection).copied()
    }

    /// An id for a newcomer.
    pub fn next_id(&mut self) -> ClientId {
        let mut id = self.last_client.unwrap_or(ClientId::new(0)).next();
        while self.by_client.contains_key(&id) {
            id = id.next();
        }
        *self.last_client.insert(id)
    }

    pub fn open(
        &mut self,
        client: ClientId,
        connection: Connection,
        pending: PendingClient,
        settings: &Settings,
        now: Seconds,
    ) -> SessionKey {
        let nonce = pending.nonce;
        let key = self.sessions.insert_with_key(|session| {
            Session::new(Who { client, session }, connection, pending, settings, now)
        });
        self.by_client.insert(client, key);
        self.by_nonce.insert(nonce, key);
        self.attach(key, connection);
        key
    }

    /// Moves the session that `resume` proves itself to be onto a new connection.
    pub fn resume(
        &mut self,
        resume: &Resume,
        connection: Connection,
        out: &mut Outgoing,
    ) -> Result<SessionKey, Reason> {
        let proves = |secret: &Secret| bool::from(secret.ct_eq(&resume.secret));
        let key = self.key(resume.client).ok();
        let Some(key) = key.filter(|&key| proves(&self[key].secret()) && !self[key].is_dismissed())
        else {
            let unknown = "the link was down too long, or the server has restarted";
            let known = self.dismissed.iter().find(|(secret, _)| proves(secret));
            let known = known.filter(|(_, reason)| reason.cause() != Cause::TimedOut);
            return Err(known.map_or(Reason::new(Cause::TimedOut, unknown), |it| it.1.clone()));
        };
        self[key].link_mut().channel.stream_out.resume(resume.received)?;
        self.hang_up(key, out);
        self.attach(key, connection);
        Ok(key)
    }

    /// The session that was opened for an earlier hello with this nonce.
    pub fn opened_for(&self, nonce: Secret) -> Option<SessionKey> {
        self.by_nonce.get(&nonce).copied()
    }

    /// Moves a session whose client has missed its welcome onto a new connection.
    pub fn seat_again(
        &mut self,
        key: SessionKey,
        connection: Connection,
        out: &mut Outgoing,
    ) -> Result<(), Reason> {
        if self[key].link().channel.has_heard() {
            return Err(Malformed("a hello from a client that has joined").into());
        }
        let resume = Resume { client: self[key].id(), secret: self[key].secret(), received: 0 };
        self.resume(&resume, connection, out).map(drop)
    }

    /// Takes a session off its connection, and returns that. The client may still resume.
    pub fn detach(&mut self, key: SessionKey) -> Option<ConnectionId> {
        self[key].link_mut().channel.detach().inspect(|id| _ = self.by_connection.remove(id))
    }

    /// Detaches a session, and ends the connection.
    pub fn hang_up(&mut self, key: SessionKey, out: &mut Outgoing) {
        if let Some(connection) = self.detach(key) {
            out.hang_up(connection);
        }
    }

    /// Keeps a session from being resumed. If its client tries, it is told this reason.
    pub fn dismiss(&mut self, key: SessionKey, reason: &Reason) {
        if self.dismissed.len() == REMEMBERED {
            self.dismissed.pop_front();
        }
        self.dismissed.push_back((self[key].secret(), reason.clone()));
        let nonce = self[key].dismiss();
        self.by_nonce.remove(&nonce);
    }

    pub fn close(&mut self, key: SessionKey) {
        self.detach(key);
        self.sessions.remove(key).inspect(|session| _ = self.by_client.remove(&session.id()));
    }

    fn attach(&mut self, key: SessionKey, connection: Connection) {
        self.by_connection.insert(connection.id, key);
        self[key].attach(connection);
    }
}

impl Index<SessionKey> for Sessions {
    type Output = Session;

    fn index(&self, key: SessionKey) -> &Session {
        &self.sessions[key]
    }
}

impl IndexMut<SessionKey> for Sessions {
    fn index_mut(&mut self, key: SessionKey) -> &mut Session {
        self.naps.remove(key);
        &mut self.sessions[key]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{commands, connection};
    use crate::transport::Command;

    fn with_one(connection: Connection) -> (Sessions, ClientId, SessionKey) {
        let mut sessions = Sessions::default();
        let (room, player, credential, nonce) = Default::default();
        let (client, pending) = (
            sessions.next_id(),
            PendingClient { only_room: None, room, player, credential, nonce },
        );
        let key = sessions.open(client, connection, pending, &Settings::default(), 0.0);
        (sessions, client, key)
    }

    #[test]
    fn a_session_moves_to_a_new_connection_only_with_its_secret() {
        let ((mut sessions, client, key), mut out) = (with_one(connection(1)), Outgoing::default());
        let resume = |secret| Resume { client, secret, received: 0 };
        let (old, new) = (connection(1), connection(2));
        assert!(sessions.resume(&resume(new.secret), new, &mut out).is_err());
        assert_eq!((sessions.on(old.id), sessions.on(new.id)), (Some(key), None));

        assert_eq!(sessions.resume(&resume(old.secret), new, &mut out), Ok(key));
        assert_eq!((sessions.on(old.id), sessions.on(new.id)), (None, Some(key)));
        assert_eq!(commands(&mut out), [Command::HangUp(old.id)]);
    }

    #[test]
    fn a_closed_session_is_found_by_nothing_and_its_id_is_not_given_again() {
        let (mut sessions, client, key) = with_one(connection(1));
        sessions.close(key);
        assert!(sessions.key(client).is_err() && sessions.on(connection(1).id).is_none());
        assert_ne!(sessions.next_id(), client);
    }
}
