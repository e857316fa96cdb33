//! Changes of room. To the rules, one is a leave and then a join.

use super::deferred::{DeferredCommand, DeferredCommands};
use super::departures::Departure;
use super::events::{JoinRequest, ServerEvent};
use super::keys::SessionKey;
use super::membership;
use super::settings::Settings;
use super::world::World;
use crate::checks::check_room_name;
use crate::limits::ADMISSION_S;
use crate::wire::rooms::RoomMessage;
use crate::{Cause, ClientId, Error, Reason};

/// The parts that a change of room touches.
pub(super) struct Moves<'a> {
    pub settings: &'a Settings,
    pub world: &'a mut World,
    pub deferred: &'a mut DeferredCommands,
}

impl Moves<'_> {
    /// Takes a client's own request.
    pub fn ask(&mut self, key: SessionKey, room: String) {
        if self.is_bound_for(key, &room) {
            return;
        }
        let now = self.world.rooms.now();
        let allowed =
            self.world.sessions[key].room_changes.charge(now).and_then(|()| self.check(key, &room));
        match allowed {
            Err(reason) => self.refuse(key, room, reason),
            Ok(()) if self.settings.approves_joins() => self.ask_the_rules(key, room),
            Ok(()) => self.begin(key, room),
        }
    }

    /// Moves a client at the rules' word.
    pub fn order(&mut self, client: ClientId, room: &str) -> Result<(), Error> {
        check_room_name(room)?;
        let key = self.world.find_staying(client)?;
        if !self.is_bound_for(key, room) {
            self.check(key, room).map_err(into_error)?;
            self.begin(key, room.to_owned());
        }
        Ok(())
    }

    /// Grants a request that waits for approval.
    pub fn accept(&mut self, client: ClientId) -> Result<(), Error> {
        let key = self.world.find_staying(client)?;
        let room = self.world.sessions[key]
            .room_changes
            .take_heard()
            .ok_or(Error::NoSuchClient(client))?;
        if !self.is_bound_for(key, &room) {
            let allowed = self.check(key, &room);
            allowed
                .inspect_err(|why| self.refuse(key, room.clone(), why.clone()))
                .map_err(into_error)?;
            self.begin(key, room);
        }
        Ok(())
    }

    /// Refuses a request that waits for approval.
    pub fn deny(&mut self, client: ClientId, reason: Reason) -> Result<(), Error> {
        let key = self.world.find_staying(client)?;
        let room = self.world.sessions[key]
            .room_changes
            .take_heard()
            .ok_or(Error::NoSuchClient(client))?;
        self.refuse(key, room, reason);
        Ok(())
    }

    /// Refuses the requests that the rules have left unanswered.
    pub fn tend(&mut self) {
        let oldest = self.world.rooms.now() - ADMISSION_S;
        for session in self.world.sessions.iter_mut() {
            if let Some(room) = session.room_changes.take_older(oldest) {
                let reason =
                    Reason::new(Cause::TimedOut, format!("not admitted within {ADMISSION_S} s"));
                session.tell(&RoomMessage::Refused { room, reason });
            }
        }
    }

    /// Carries out a move whose `Leaving` has been handled.
    pub fn finish(&mut self, Departure { who, reason, gifts, .. }: Departure, room: String) {
        let (from, world) = (self.world.rooms.room_of(who.session), &mut *self.world);
        membership::vacate(world, who, reason);
        let key = membership::enter(world, who, room.clone());
        let (leader, time) = (world.rooms[key].leader().map(|it| it.client), world.rooms.now());
        let session = &mut world.sessions[who.session];
        session.viewer_mut().close_eyes();
        session.room_changes.note_move(from, time, self.settings.timeout);
        session.tell(&RoomMessage::Moved { room, leader, time });
        self.deferred.push(DeferredCommand::FirstLook(who.client));
        gifts.into_iter().for_each(|gift| _ = world.transfer(gift, Some(who.client)));
    }

    /// Whether a client is in this room and stays, or is on its way there.
    fn is_bound_for(&self, key: SessionKey, room: &str) -> bool {
        let World { rooms, departures, .. } = &*self.world;
        departures.destination(key).unwrap_or(rooms[rooms.room_of(key)].name()) == room
    }

    fn check(&self, key: SessionKey, room: &str) -> Result<(), Reason> {
        check_room_name(room).map_err(|error| Reason::new(Cause::Denied, error.to_string()))?;
        self.world.sessions[key].room_changes.check_token(room)?;
        membership::check_place(self.world, self.settings, room)
    }

    fn ask_the_rules(&mut self, key: SessionKey, room: String) {
        let (now, session) = (self.world.rooms.now(), &mut self.world.sessions[key]);
        let (client, address) = (session.id(), session.address());
        let (player, credential) =
            (session.player().map(String::from), session.room_changes.credential().to_owned());
        session.room_changes.hold(room.clone(), now);
        let (size, request) =
            (credential.len(), JoinRequest { client, address, room, player, credential });
        self.world.events.push_sized(ServerEvent::JoinRequest(request), size);
    }

    fn begin(&mut self, key: SessionKey, room: String) {
        let reason = Reason::new(Cause::Moved, format!("moved to room {room:?}"));
        self.world.begin_departure(key, reason, Some(room));
    }

    fn refuse(&mut self, key: SessionKey, room: String, reason: Reason) {
        self.world.sessions[key].tell(&RoomMessage::Refused { room, reason });
    }
}

/// A token that forbids a room is one of the client's limits, which the rules cannot foresee either.
fn into_error(reason: Reason) -> Error {
    Error::Limit(reason.to_string())
}
