//! When a room opens and closes.
//!
//! A room closes when its last client goes, or after the timeout if nobody joins it, unless it is kept. One
//! that the rules make before the server's first update is kept by default.

use super::Server;
use super::events::ServerEvent;
use super::gateway::Session;
use super::keys::RoomKey;
use super::room::Room;
use crate::checks::check_room_name;
use crate::dropped::Dropped;
use crate::room_options::RoomOptions;
use crate::wire::rooms::Destination;
use crate::{Cause, Error, Reason};

/// The rules' calls.
#[allow(missing_docs)]
impl Server {
    pub fn open_room(&mut self, name: &str, options: RoomOptions) -> Result<(), Error> {
        check_room_name(name)?;
        _ = RoomOptions::default().changed(options.clone())?;
        // A name may come from a player, who must not get hold of another's room by it. But the rules may
        // spawn in a room before they open it.
        let is_unused = |room: &Room| {
            room.member_count() == 0 && (!self.has_started || room.options().is_blank())
        };
        let open = self.open_key(name);
        if let Some(key) = open.filter(|&key| self.rooms[key].is_restored && !self.has_started) {
            return self.rooms.change_options(key, options.without_match_state());
        }
        if open.is_some_and(|key| !is_unused(&self.rooms[key]))
            || self.destinations().any(|it| it == name)
        {
            return Err(Error::Limit(format!("room {name:?} is open already")));
        }
        let key = open.map_or_else(|| self.open_in_call(name), Ok)?;
        self.rooms.change_options(key, options)
    }

    pub fn set_room(&mut self, name: &str, options: RoomOptions) -> Result<(), Error> {
        let key = self.key_for_call(name)?;
        self.rooms.change_options(key, options)
    }

    pub fn close_room(&mut self, name: &str, text: &str) -> Result<(), Error> {
        let key = self.key_for_call(name)?;
        self.rooms[key].is_closing = true;
        let clients: Vec<_> =
            self.rooms[key].members().chain(self.gateway.departures.clients()).collect();
        for client in clients {
            if self.is_bound_for(client, name) {
                self.kick_with(client, Reason::new(Cause::Kicked, text))?;
            }
        }
        self.close_if_deserted(key);
        Ok(())
    }

    pub fn drain(&mut self) {
        self.is_draining = true;
    }
}

impl Server {
    /// A room that has not closed.
    pub(super) fn open_key(&self, name: &str) -> Option<RoomKey> {
        self.rooms.key(name).filter(|_| !self.rooms.closing.contains(name))
    }

    /// Likewise, but a room that a client is on its way to is opened now.
    pub(super) fn key_for_call(&mut self, name: &str) -> Result<RoomKey, Error> {
        match self.open_key(name) {
            Some(key) => Ok(key),
            None if self.destinations().any(|it| it == name) => self.open_in_call(name),
            None => Err(Error::NoSuchRoom(name.into())),
        }
    }

    /// The room that a client is entering.
    pub(super) fn open_for_client(&mut self, name: &str) -> RoomKey {
        self.discard_closed_room(name);
        if self.rooms.key(name).is_none() {
            self.emit(ServerEvent::RoomOpened { room: name.to_owned() });
        }
        self.rooms.open(name)
    }

    /// Opens the room that a client's own request leads to, unless it is open. If the rules have just
    /// `approved` that, they hear of the room before any other request.
    pub(super) fn open_destination(
        &mut self,
        name: &str,
        destination: &Destination,
        approved: bool,
    ) {
        if self.open_key(name).is_some() {
            return;
        }
        self.events.set_insert_at_front(approved && !self.rooms.closing.contains(name));
        let key = self.open_for_client(name);
        self.events.set_insert_at_front(false);
        self.rooms.fresh.insert(name.into());
        if let Destination::Quick(info) = destination {
            self.rooms.quick_opened += 1;
            self.rooms.change_options(key, RoomOptions::default().info(info)).ok();
        }
    }

    /// The room that the rules are spawning in.
    pub(super) fn open_for_spawn(&mut self, name: &str) -> Result<RoomKey, Error> {
        // Rules that have yet to hear that a room has closed do not mean to open it again.
        if self.rooms.key(name).is_some() || self.rooms.closing.contains(name) {
            return Ok(self.rooms.open(name));
        }
        self.open_in_call(name).inspect_err(|_| self.counters.dropped.add(Dropped::SPAWNS, 1))
    }

    /// Opens a room that is not open, for the rules.
    fn open_in_call(&mut self, name: &str) -> Result<RoomKey, Error> {
        self.check_may_open(name)
            .map_err(|reason| Error::Limit(format!("room {name:?} cannot open: {reason}")))?;
        if !self.has_started {
            return Ok(self.open_silently(name));
        }
        // Its event must come before the join of any client whose move is already waiting.
        self.events.set_insert_at_front(!self.rooms.closing.contains(name));
        let key = self.open_for_client(name);
        self.events.set_insert_at_front(false);
        Ok(key)
    }

    /// Opens a room that is not open, with no event.
    pub(super) fn open_silently(&mut self, name: &str) -> RoomKey {
        self.discard_closed_room(name);
        let key = self.rooms.open(name);
        if !self.has_started {
            self.rooms.change_options(key, RoomOptions::default().keep(true)).ok();
        }
        key
    }

    /// Checks that a room is open, has its place already or can have one.
    pub(super) fn check_may_open(&self, name: &str) -> Result<(), Reason> {
        let to_open = self.destinations().filter(|&it| self.rooms.key(it).is_none());
        let most = self.settings.max_rooms;
        if self.open_key(name).is_some() || self.destinations().any(|it| it == name) {
            Ok(())
        } else if self.is_draining {
            Err(Reason::new(Cause::Shutdown, "the server is draining, and opens no more rooms"))
        } else if self.rooms.names().len() + to_open.count() >= most {
            Err(Reason::new(
                Cause::Full,
                format!("the server has no room to spare: its `max_rooms` is {most}"),
            ))
        } else {
            Ok(())
        }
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
        self.end_recording(key);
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
