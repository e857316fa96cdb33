//! The server's ticks, room by room, and those that lag compensation needs.

use super::deferred::DeferredCommand;
use super::events::ServerEvent;
use super::keys::RoomKey;
use super::room::{Relay, Room};
use super::{Rewinding, Server};
use crate::simulation::{Functions, Tick, TickScope};
use crate::time::Seconds;
use crate::{EntityId, EntityRef, Error, GameEvent};

#[allow(missing_docs)]
impl Server {
    /// From now on, ticks of each entity of this kind are handed out.
    pub fn simulate(&mut self, kind: &str) -> Result<(), Error> {
        self.rooms.config.functions.add(&self.catalog, kind)?;
        self.rooms.share_functions();
        Ok(())
    }

    /// From now on, ticks of all of a room's entities of these kinds are handed out together.
    pub fn simulate_together(&mut self, kinds: &[&str]) -> Result<(), Error> {
        self.rooms.config.functions.add_together(&self.catalog, kinds)?;
        self.rooms.share_functions();
        Ok(())
    }

    /// An entity as it was when a tick began.
    pub fn entity_at(&self, scope: TickScope, id: EntityId) -> Option<EntityRef<'_>> {
        let (room, _) = self.find_entity(id).ok()?;
        self.rooms[room].entity_at(self.functions(), scope, id)
    }

    /// Starts to work out an entity as the sender of `event` saw it.
    pub fn rewind(&self, event: &GameEvent, id: EntityId) -> Option<Rewinding> {
        let (room, member) = self.find_for_rules(event.sender()?)?;
        let (room, state) = (&self.rooms[room], self.rooms[room].state());
        let key = state
            .key(id)
            .filter(|&key| state[key].has_ended() || self.exists_for_rules(state, key))?;
        room.rewind(self.functions(), member, event.view.as_ref()?, key)
    }

    /// Fills `tick` with the next that a rewinding needs, and returns whether there is one.
    pub fn next_rewound_tick(&self, rewinding: &mut Rewinding, tick: &mut Tick) -> bool {
        let found = self.find_for_rules(rewinding.sender);
        found.is_some_and(|(room, _)| self.rooms[room].next_rewound_tick(rewinding, tick))
    }

    /// Applies what the function made of that tick, or `None` if it failed.
    pub fn finish_rewound_tick(&self, rewinding: &mut Rewinding, result: Option<&Tick>) {
        if let Some((room, _)) = self.find_for_rules(rewinding.sender) {
            self.rooms[room].finish_rewound_tick(rewinding, result);
        }
    }

    pub fn rewound(&self, rewinding: Rewinding) -> Option<EntityRef<'_>> {
        let (room, member) = self.find_for_rules(rewinding.sender)?;
        let (room, id) = (&self.rooms[room], rewinding.id());
        Some(room.state().with_bytes(room.state().key(id)?, room.rewound(member, rewinding)?))
    }

    /// The entities that the sender of `event` had on screen, as they are now.
    pub fn seen_by_sender(
        &self,
        event: &GameEvent,
    ) -> impl Iterator<Item = EntityRef<'_>> + use<'_> {
        let sender = event.sender().and_then(|sender| self.find_for_rules(sender));
        sender.zip(event.view.clone()).into_iter().flat_map(move |((room, member), view)| {
            let (room, state) = (&self.rooms[room], self.rooms[room].state());
            let was_seen = move |&key: &_| {
                (state[key].has_ended() || self.exists_for_rules(state, key))
                    && room.was_seen(member, &view, key)
            };
            room.member(member).view.entered().filter(was_seen).map(|key| state.read(key))
        })
    }

    pub(super) fn functions(&self) -> &Functions {
        &self.rooms.config.functions
    }

    /// The tick that is out, if any.
    pub fn running_tick(&self) -> Option<TickScope> {
        self.ticking_room().and_then(|room| self.rooms[room].running_tick())
    }

    pub(super) fn queue_ticks(&mut self) {
        self.ticking.clear();
        if !self.functions().is_empty() {
            let (functions, rooms) = self.rooms.with_functions();
            let ticking = rooms
                .iter_mut()
                .filter_map(|(key, room)| room.begin_simulation(functions).then_some(key));
            self.ticking.extend(ticking);
            self.ticking.reverse();
        }
    }

    pub(super) fn next_queued_tick(&mut self, clock: Seconds, tick: &mut Tick) -> bool {
        while let Some(&key) = self.ticking.last() {
            let (functions, rooms) = self.rooms.with_functions();
            // A function may have closed the room.
            if rooms.get_mut(key).is_some_and(|room| room.next_tick(functions, clock, tick)) {
                return true;
            }
            self.ticking.pop();
        }
        false
    }

    pub(super) fn apply_tick(&mut self, result: Option<&Tick>) {
        if let Some(key) = self.ticking_room() {
            let (functions, rooms) = self.rooms.with_functions();
            rooms[key].finish_tick(functions, result);
            self.collect_output(key);
        }
    }

    /// Skips the ticks that are left, and tells the rules of any `failure` of their function.
    pub(super) fn end_ticks(&mut self, failure: Option<&str>) {
        self.ticking.clear();
        if !self.functions().is_empty() {
            let functions = self.functions().clone();
            self.in_each_room(|room: &mut Room| room.end_simulation(&functions, failure));
        }
    }

    /// Gives the rules an event from a tick. Its audience gets it at the next update, unless they drop it.
    pub(super) fn pass_emitted(&mut self, room: RoomKey, mut event: GameEvent, relay: Relay) {
        let (serial, size) = (self.deferred.next_serial(), event.bytes().len());
        event.serial = Some(serial);
        self.events.push_game(ServerEvent::Game(event), size);
        self.deferred.push_own(DeferredCommand::Relay { room, serial, relay });
    }

    fn ticking_room(&self) -> Option<RoomKey> {
        self.ticking.last().copied().filter(|&room| self.rooms.contains(room))
    }
}
