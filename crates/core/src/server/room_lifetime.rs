//! When a room opens and closes.
//!
//! A room closes when its last client goes, or after the timeout if nobody joins it. One that the rules
//! make before the server's first update is kept.

use super::Server;
use super::events::ServerEvent;
use super::gateway::Session;
use super::keys::RoomKey;
use super::room::Room;
use crate::Error;
use crate::dropped::Dropped;

impl Server {
    /// The room that a client is entering.
    pub(super) fn open_for_client(&mut self, name: &str) -> RoomKey {
        self.discard_closed_room(name);
        if self.rooms.key(name).is_none() {
            self.emit(ServerEvent::RoomOpened { room: name.to_owned() });
        }
        self.rooms.open(name)
    }

    /// The room that the rules are spawning in.
    pub(super) fn open_for_rules(&mut self, name: &str) -> Result<RoomKey, Error> {
        // Rules that have yet to hear that a room has closed do not mean to open it again.
        if self.rooms.key(name).is_some() || self.rooms.closing.contains(name) {
            return Ok(self.rooms.open(name));
        }
        if !self.may_open(name) {
            self.counters.dropped.add(Dropped::SPAWNS, 1);
            let most = self.settings.max_rooms;
            return Err(Error::Limit(format!(
                "room {name:?} cannot open, since the server has {most} already: see `max_rooms`"
            )));
        }
        let key = self.rooms.open(name);
        match self.has_started {
            // It must come before the join of any client whose move is already waiting.
            true => self.events.push_front(ServerEvent::RoomOpened { room: name.to_owned() }),
            false => self.rooms[key].is_kept = true,
        }
        Ok(key)
    }

    /// Whether a room is open, has its place already or can have one.
    pub(super) fn may_open(&self, name: &str) -> bool {
        let to_open = self.destinations().filter(|&it| self.rooms.key(it).is_none());
        self.rooms.key(name).is_some()
            || self.destinations().any(|it| it == name)
            || self.rooms.names().len() + to_open.count() < self.settings.max_rooms
    }

    /// The room of each client that is on its way to another.
    pub(super) fn destinations(&self) -> impl Iterator<Item = &str> {
        self.gateway.departing().filter_map(Session::destination)
    }

    /// Closes a room that has no clients and expects none, unless it is kept.
    pub(super) fn close_if_deserted(&mut self, key: RoomKey) {
        let room = &self.rooms[key];
        if room.deserted_since().is_none() || self.destinations().any(|it| it == room.name()) {
            return;
        }
        self.in_room(key, Room::despawn_all);
        if let Some(room) = self.rooms.remove(key) {
            self.rooms.closing.insert(room.name().to_owned());
            self.emit(ServerEvent::RoomClosed { room: room.name().to_owned() });
        }
    }

    pub(super) fn close_unjoined_rooms(&mut self) {
        let deadline = self.now() - self.settings.timeout;
        let is_overdue = |room: &Room| room.deserted_since().is_some_and(|since| since < deadline);
        let overdue = self.rooms.iter_mut().filter(|(_, room)| is_overdue(room));
        for key in overdue.map(|(key, _)| key).collect::<Vec<_>>() {
            self.close_if_deserted(key);
        }
    }

    /// Drops whatever the rules have spawned in a room between its closing and their hearing of that.
    pub(super) fn discard_closed_room(&mut self, name: &str) {
        if self.rooms.closing.remove(name)
            && let Some(room) = self.rooms.key(name).and_then(|key| self.rooms.remove(key))
        {
            for key in room.state().keys() {
                self.forget_entity(room.state()[key].id());
            }
        }
    }
}
