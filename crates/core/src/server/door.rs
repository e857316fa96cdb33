//! How a connection becomes a client in a room, and how a client goes.

use super::admission::{Admission, Applicant, Request};
use super::agenda::{Agenda, Deferred};
use super::departures::Departure;
use super::events::{JoinRequest, ServerEvent};
use super::flush::Flusher;
use super::keys::SessionKey;
use super::settings::Settings;
use super::world::World;
use crate::link::Writes;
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

    /// Sends a client away at the rules' word, or refuses one that waits for approval.
    pub fn kick(&mut self, client: ClientId, reason: Reason) -> Result<(), Error> {
        if let Some((connection, _)) = self.admission.held(client) {
            self.turn_away(connection.id, &reason);
            return Ok(());
        }
        let session = self.world.find_staying(client)?;
        self.expel(session, reason);
        self.world.departures.hide(session);
        Ok(())
    }

    pub fn shut_down(&mut self, reason: &Reason) {
        self.admission.close(reason).into_iter().for_each(|id| self.turn_away(id, reason));
        for client in self.world.sessions.iter().map(|session| session.id()).collect::<Vec<_>>() {
            _ = self.kick(client, reason.clone());
        }
    }

    /// The next event for the rules. They have dealt with the last, so what waited for that follows.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.remove_the_heard();
        let event = self.world.events.pop()?;
        if let ServerEvent::RoomClosed { room } = &event {
            self.world.bury_room(room);
        }
        self.world.departures.polled(match event {
            ServerEvent::Leaving { client, .. } => Some(client),
            _ => None,
        });
        Some(event)
    }

    /// Finishes what waited for rules that have stopped polling, or never do.
    pub fn begin_tick(&mut self) {
        self.remove_the_heard();
        self.world.departures.begin_tick();
        while let Some(room) = self.world.departures.any_closed() {
            self.world.bury_room(&room);
        }
        while let Some(departure) = self.world.departures.take_overdue() {
            self.remove(departure);
        }
    }

    /// Refuses a connection that was never admitted.
    pub fn turn_away(&mut self, id: ConnectionId, reason: &Reason) {
        self.world.counters.count_parting(reason.cause());
        self.admission.part(id, reason, self.world.rooms.now(), self.out);
    }

    /// Says goodbye to a client, and tells the rules that it is leaving.
    pub fn expel(&mut self, key: SessionKey, reason: Reason) {
        let world = &mut *self.world;
        if world.sessions[key].is_dismissed() {
            return;
        }
        world.hurry();
        world.interest.drop_the_hidden(&mut world.sessions[key], &mut world.rooms);
        world.sessions[key].carry(Writes::By(None), &world.rooms);
        world.sessions[key].link_mut().drain_stream(LAST_WORDS, self.out);
        if let Some(id) = world.sessions.detach(key) {
            self.admission.part(id, &reason, world.rooms.now(), self.out);
        }
        world.sessions.dismiss(key, &reason);
        self.flusher.remove(key);
        world.counters.count_parting(reason.cause());

        let (who, room) = (world.sessions[key].who(), world.rooms[world.rooms.room_of(key)].name());
        let leaving =
            ServerEvent::Leaving { client: who.client, room: room.into(), reason: reason.clone() };
        world.events.push(leaving);
        world.departures.begin(who, reason);
    }

    fn remove_the_heard(&mut self) {
        if let Some(departure) = self.world.departures.take_heard() {
            self.world.events.set_in_sequel(true);
            self.remove(departure);
            self.world.events.set_in_sequel(false);
        }
    }

    /// Removes a client and all that it owns.
    fn remove(&mut self, Departure { who, reason, .. }: Departure) {
        let world = &mut *self.world;
        let room = world.rooms.room_of(who.session);
        world
            .rooms
            .leave(who.session)
            .into_iter()
            .for_each(|entity| world.remove_and_report(entity));
        for entity in world.sessions.close(who.session).iter().flat_map(|it| it.viewer().entities())
        {
            world.rooms.edit(entity).entity.remove_viewer(who.session);
        }
        let name = world.rooms[room].name().to_owned();
        world.events.push(ServerEvent::Left { client: who.client, room: name, reason });
        world.close_if_deserted(room);
    }

    fn consider(&mut self, connection: Connection, packet: &[u8]) -> Result<(), Reason> {
        match self.admission.greet(packet, self.world.rooms.catalog())? {
            Request::Resume(resume) => {
                let session = self.world.sessions.resume(&resume, connection, self.out)?;
                self.world.counters.resumes += 1;
                self.welcome(session, connection.id);
            }
            Request::Join(Applicant { ticket: Some(ticket), .. })
                if let Some(session) = self.world.sessions.bearer(ticket) =>
            {
                self.world.sessions.seat_again(session, connection, self.out)?;
                self.welcome(session, connection.id);
            }
            Request::Join(applicant) => {
                applicant.ticket.inspect(|&ticket| self.admission.withdraw(ticket, self.out));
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
        // Those who are going have given up their places.
        let going = || self.world.departures.sessions();
        let text = match rooms.room_key(room) {
            _ if self.world.sessions.len() - self.world.departures.len() >= *max_clients => {
                format!("the server is full: it takes {max_clients} clients")
            }
            Some(key)
                if rooms[key].members().len()
                    >= per_room
                        .saturating_add(going().filter(|&it| rooms.room_of(it) == key).count()) =>
            {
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
        self.enter(session, room);
        self.flusher.add(session);
        self.agenda.push(Deferred::FirstLook(client));
        self.welcome(session, connection.id);
    }

    /// Puts a new session into the room with this name, which is made if need be.
    fn enter(&mut self, session: SessionKey, room: String) {
        let world = &mut *self.world;
        world.bury_room(&room);
        if world.rooms.named(&room).is_none() {
            world.events.push(ServerEvent::RoomOpened { room: room.clone() });
        }
        let key = world.rooms.open(&room, false);
        world.rooms.join(session, key);
        let clients = world.sessions.len() - world.departures.len();
        world.counters.joins += 1;
        world.counters.clients_peak = world.counters.clients_peak.max(clients);
        world.events.push(ServerEvent::Joined { client: world.sessions[session].id(), room });
    }

    fn welcome(&mut self, session: SessionKey, connection: ConnectionId) {
        self.admission.forget(connection);
        self.world.sessions[session].welcome(&self.world.rooms, self.settings, self.out);
    }
}
