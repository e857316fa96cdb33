//! Sessions that come from a save, or from an earlier run of the server.

use panzer_schema::model::Version;

use super::{ConnectionState, Gateway, Phase, Session};
use crate::save::{Identity, hash};
use crate::server::keys::RoomKey;
use crate::time::Seconds;
use crate::transport::{ConnectionId, Outgoing};
use crate::wire::control::{Control, Resume, Secret};
use crate::{ClientId, Reason};

impl Gateway {
    /// Opens a session with no connection, under the `wanted` id unless another client has that.
    pub fn hold(
        &mut self,
        wanted: ClientId,
        identity: &Identity,
        room: RoomKey,
        schema_version: Version,
    ) -> ClientId {
        let client = if self.sessions.contains_key(&wanted) { self.next_client() } else { wanted };
        let mut session = Session::new(Phase::Playing { room }, identity.clone(), schema_version);
        session.has_exited = true;
        self.admitted += 1;
        self.insert(client, session);
        client
    }

    pub fn last_client(&self) -> ClientId {
        self.last_client
    }

    pub fn count_on_from(&mut self, client: ClientId) {
        self.last_client = client;
    }

    /// Keeps a saved client's id, and those before it, from being given out again.
    pub fn skip_past(&mut self, client: ClientId) {
        self.last_client = self.last_client.max(client);
    }

    /// Checks that a client had this session in an earlier run. Returns whether that is still held for it.
    pub fn check_restored(&self, resume: &Resume) -> Result<bool, Reason> {
        let session = self.session(resume.client).filter(|it| it.room_if_staying().is_some());
        let is_proved = |it: &&Session| {
            it.restored.as_ref().is_some_and(|it| it.secret == hash(&resume.secret))
        };
        session.filter(is_proved).map(Session::is_held).ok_or_else(|| self.why_unknown(resume))
    }

    /// Gives a held session back to its running client.
    pub fn revive(&mut self, client: ClientId, secret: Secret, credential: String) {
        if let Some(session) = self.sessions.get_mut(&client) {
            session.secret = Some(secret);
            session.credential = credential;
            session.has_exited = false;
            session.has_ticket = session.restored.as_ref().is_some_and(|it| it.has_ticket);
        }
    }

    /// Tells a peer that the server is stopping, and will be back. It hangs up when it has that.
    pub fn announce_restart(&mut self, id: ConnectionId, now: Seconds, out: &mut Outgoing) {
        self.disconnect(id);
        out.send_control(id, &Control::Restart);
        self.connections.insert(id, ConnectionState::Closing { since: now });
    }
}
