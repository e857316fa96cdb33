//! How a connection becomes a client in a room, and how a client goes.

use super::admission::{Admission, Applicant, Request};
use super::agenda::{Agenda, Deferred};
use super::events::{JoinRequest, ServerEvent};
use super::flush::Flusher;
use super::keys::SessionKey;
use super::settings::Settings;
use super::world::World;
use crate::transport::{Connection, ConnectionId, Outgoing};
use crate::{Cause, ClientId, Error, Reason};

/// How much of what was queued for a client still goes out ahead of its goodbye.
const LAST_WORDS: usize = 32 << 10;

/// The parts that a coming or going touches.
pub(super) struct Door<'a> {
    pub settings: &'a Settings,
    pub admission: &'a mut Admission,
    pub world: &'a mut World,
    pub agenda: &'a mut Agenda,
    pub flusher: &'a mut Flusher,
    pub out: &'a mut Outgoing,
}

impl Door<'_> {
    /// Answers a connection's first packet.
    pub fn greet(&mut self, connection: Connection, packet: &[u8]) {
        if let Err(reason) = self.consider(connection, packet) {
            self.turn_away(connection.id, &reason);
        }
    }

    pub fn accept(&mut self, client: ClientId) -> Result<(), Error> {
        let (connection, applicant) =
            self.admission.held(client).ok_or(Error::NoSuchClient(client))?;
        if let Err(reason) = self.check_places(&applicant.room) {
            self.turn_away(connection.id, &reason);
            return Err(Error::Limit(reason.to_string()));
        }
        self.seat(client, connection, applicant);
        Ok(())
    }

    /// Removes a client, or refuses one that waits for approval.
    pub fn dismiss(&mut self, client: ClientId, reason: Reason) -> Result<(), Error> {
        match self.admission.held(client) {
            Some((connection, _)) => self.turn_away(connection.id, &reason),
            None => self.expel(self.world.sessions.key(client)?, reason),
        }
        Ok(())
    }

    pub fn shut_down(&mut self, reason: &Reason) {
        self.admission.close(reason).into_iter().for_each(|id| self.turn_away(id, reason));
        let sessions: Vec<_> = self.world.sessions.iter().map(|session| session.key()).collect();
        // Goodbyes first, or each client would be sent the despawns of all who went before it.
        sessions.iter().for_each(|&session| self.say_goodbye(session, reason));
        sessions.iter().for_each(|&session| self.expel(session, reason.clone()));
    }

    /// Refuses a connection that was never admitted.
    pub fn turn_away(&mut self, id: ConnectionId, reason: &Reason) {
        self.world.counters.count_parting(reason.cause());
        self.admission.part(id, reason, self.world.rooms.now(), self.out);
    }

    /// Removes a client and all that it owns.
    pub fn expel(&mut self, session: SessionKey, reason: Reason) {
        self.say_goodbye(session, &reason);
        self.flusher.remove(session);
        self.world.remove_client(session, reason);
    }

    fn say_goodbye(&mut self, session: SessionKey, reason: &Reason) {
        self.world.sessions[session].link_mut().drain_stream(LAST_WORDS, self.out);
        if let Some(id) = self.world.sessions.detach(session) {
            self.admission.part(id, reason, self.world.rooms.now(), self.out);
        }
    }

    fn consider(&mut self, connection: Connection, packet: &[u8]) -> Result<(), Reason> {
        match self.admission.greet(packet, self.world.rooms.catalog())? {
            Request::Resume(resume) => {
                let session = self.world.sessions.resume(&resume, connection, self.out)?;
                self.world.counters.resumes += 1;
                self.welcome(session, connection.id);
            }
            Request::Join(applicant) => {
                self.check_places(&applicant.room)?;
                let client = self.world.sessions.next_id();
                match self.settings.approve_joins {
                    true => self.ask_the_rules(client, connection, applicant),
                    false => self.seat(client, connection, applicant),
                }
            }
        }
        Ok(())
    }

    fn ask_the_rules(&mut self, client: ClientId, connection: Connection, applicant: Applicant) {
        let Applicant { room, player, credential, .. } = applicant.clone();
        let size = credential.len();
        let request = JoinRequest { client, address: connection.address, room, player, credential };
        self.world.events.push_sized(ServerEvent::JoinRequest(request), size);
        self.admission.hold(connection.id, client, applicant, self.world.rooms.now());
    }

    fn check_places(&self, room: &str) -> Result<(), Reason> {
        let (Settings { max_clients, max_rooms, .. }, rooms) = (self.settings, &self.world.rooms);
        let per_room = self.settings.max_clients_per_room.unwrap_or(usize::MAX);
        let text = match rooms.named(room) {
            _ if self.world.sessions.len() >= *max_clients => {
                format!("the server is full: it takes {max_clients} clients")
            }
            Some(found) if found.members().len() >= per_room => {
                format!("room {room:?} is full: it takes {per_room} clients")
            }
            None if rooms.names().len() >= *max_rooms => {
                format!("the server has no room to spare: it takes {max_rooms}")
            }
            _ => return Ok(()),
        };
        Err(Reason::new(Cause::Full, text))
    }

    fn seat(&mut self, client: ClientId, connection: Connection, applicant: Applicant) {
        let (room, now) = (applicant.room.clone(), self.world.rooms.now());
        let session = self.world.sessions.open(client, connection, applicant, self.settings, now);
        self.world.add_client(session, room);
        self.flusher.add(session);
        self.agenda.push(Deferred::FirstLook(client));
        self.welcome(session, connection.id);
    }

    fn welcome(&mut self, session: SessionKey, connection: ConnectionId) {
        self.admission.forget(connection);
        self.world.sessions[session].welcome(&self.world.rooms, self.settings, self.out);
    }
}
