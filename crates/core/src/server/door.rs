//! How a connection becomes a client in a room, and how a client goes.

use super::admission::{Admission, PendingClient, Request};
use super::deferred::{DeferredCommand, DeferredCommands};
use super::departures::Departure;
use super::events::{JoinRequest, ServerEvent};
use super::flush::Flusher;
use super::keys::{SessionKey, Who};
use super::membership;
use super::moves::Moves;
use super::settings::Settings;
use super::world::World;
use crate::outbox::Writes;
use crate::transport::{Connection, ConnectionId, Outgoing};
use crate::{Cause, ClientId, Error, Reason};

/// How much of what was queued for a client still goes out ahead of its goodbye.
const LAST_WORDS: usize = 32 << 10;

/// The parts that a coming or going touches.
pub(super) struct Door<'a> {
    pub settings: &'a Settings,
    pub admission: &'a mut Admission,
    pub world: &'a mut World,
    pub deferred: &'a mut DeferredCommands,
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
        let Some((connection, pending)) = self.admission.held(client) else {
            return self.moves().accept(client);
        };
        if let Err(reason) = self.check_places(&pending.room) {
            self.turn_away(connection.id, &reason);
            return Err(Error::Limit(reason.to_string()));
        }
        self.seat(client, connection, pending);
        Ok(())
    }

    /// Sends a client away at the rules' word, even one that waits for approval.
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

    /// Refuses a join or a change of room that waits for approval.
    pub fn deny(&mut self, client: ClientId, reason: Reason) -> Result<(), Error> {
        match self.admission.held(client) {
            Some(_) => self.kick(client, reason),
            None => self.moves().deny(client, reason),
        }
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
        let event = self.next_event()?;
        match &event {
            ServerEvent::RoomClosed { room } => self.world.bury_room(room),
            ServerEvent::JoinRequest(request) => {
                if let Ok(key) = self.world.sessions.key(request.client()) {
                    self.world.sessions[key].room_changes.note_heard();
                }
            }
            _ => {}
        }
        self.world.departures.polled(match event {
            ServerEvent::Leaving { client, .. } => Some(client),
            _ => None,
        });
        Some(event)
    }

    /// A take that has lost to an earlier one is refused without the rules being asked.
    fn next_event(&mut self) -> Option<ServerEvent> {
        loop {
            let event = self.world.events.pop()?;
            let ServerEvent::TakeRequest { entity, client } = event else { return Some(event) };
            let are_there =
                self.world.find(entity).is_ok() && self.world.find_staying(client).is_ok();
            if are_there && self.deferred.is_winning(entity, client) {
                return Some(event);
            }
            self.deferred.refuse_take(entity, client);
        }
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
        world.sessions[key].link_mut().channel.drain_stream(LAST_WORDS, self.out);
        if let Some(id) = world.sessions.detach(key) {
            self.admission.part(id, &reason, world.rooms.now(), self.out);
        }
        world.sessions.dismiss(key, &reason);
        self.flusher.remove(key);
        world.counters.count_parting(reason.cause());
        world.begin_departure(key, reason, None);
    }

    fn remove_the_heard(&mut self) {
        if let Some(departure) = self.world.departures.take_heard() {
            self.world.events.set_insert_at_front(true);
            self.remove(departure);
            self.world.events.set_insert_at_front(false);
        }
    }

    /// Takes a client out of its room, and into another or out of the server.
    fn remove(&mut self, mut departure: Departure) {
        match departure.destination.take() {
            Some(room) => self.moves().finish(departure, room),
            None => {
                membership::vacate(self.world, departure.who, departure.reason);
                self.world.sessions.close(departure.who.session);
            }
        }
    }

    pub fn moves(&mut self) -> Moves<'_> {
        Moves { settings: self.settings, world: self.world, deferred: self.deferred }
    }

    fn consider(&mut self, connection: Connection, packet: &[u8]) -> Result<(), Reason> {
        match self.admission.greet(packet, self.settings, self.world.rooms.catalog())? {
            Request::Resume(resume) => {
                let session = self.world.sessions.resume(&resume, connection, self.out)?;
                self.world.counters.resumes += 1;
                self.welcome(session, connection.id);
            }
            Request::Join(PendingClient { nonce, .. })
                if let Some(session) = self.world.sessions.opened_for(nonce) =>
            {
                self.world.sessions.seat_again(session, connection, self.out)?;
                self.welcome(session, connection.id);
            }
            Request::Join(pending) => {
                self.admission.withdraw(pending.nonce, self.out);
                self.check_places(&pending.room)?;
                let client = self.world.sessions.next_id();
                match self.settings.approves_joins() {
                    true => self.ask_the_rules(client, connection, pending),
                    false => self.seat(client, connection, pending),
                }
            }
        }
        Ok(())
    }

    fn ask_the_rules(&mut self, client: ClientId, connection: Connection, pending: PendingClient) {
        let PendingClient { room, player, credential, .. } = pending.clone();
        let size = credential.len();
        let request = JoinRequest { client, address: connection.address, room, player, credential };
        self.world.events.push_sized(ServerEvent::JoinRequest(request), size);
        self.admission.hold(connection.id, client, pending, self.world.rooms.now());
    }

    fn check_places(&self, room: &str) -> Result<(), Reason> {
        let max_clients = self.settings.max_clients;
        // Those who are going have given up their places.
        if self.world.sessions.len() - self.world.departures.len() >= max_clients {
            let text = format!("the server is full: it takes {max_clients} clients");
            return Err(Reason::new(Cause::Full, text));
        }
        membership::check_place(self.world, self.settings, room)
    }

    fn seat(&mut self, client: ClientId, connection: Connection, pending: PendingClient) {
        let (room, now, world) = (pending.room.clone(), self.world.rooms.now(), &mut *self.world);
        let session = world.sessions.open(client, connection, pending, self.settings, now);
        membership::enter(world, Who { client, session }, room);
        let clients = world.sessions.len() - world.departures.len();
        world.counters.joins += 1;
        world.counters.clients_peak = world.counters.clients_peak.max(clients);
        self.flusher.add(session);
        self.deferred.push(DeferredCommand::FirstLook(client));
        self.welcome(session, connection.id);
    }

    fn welcome(&mut self, session: SessionKey, connection: ConnectionId) {
        self.admission.forget(connection);
        self.world.sessions[session].welcome(&self.world.rooms, self.settings, self.out);
    }
}
