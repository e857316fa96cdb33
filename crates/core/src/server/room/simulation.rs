//! A room's ticks, and its entities as a tick finds them.

use std::ops::{Deref, DerefMut};

use super::Room;
use super::replication::ReplicatedEntities;
use super::state::State;
use crate::dropped::Dropped;
use crate::groups::Groups;
use crate::publisher::ReadTime;
use crate::riding::ParentFrame;
use crate::server::events::ServerEvent;
use crate::simulation::{
    DueTick, Functions, MAX_STALL, PastStates, SimulatedEntities, SimulatedKind, Tick, TickScope,
};
use crate::time::Seconds;
use crate::wire::catalog::{Catalog, Kind};
use crate::{EntityId, EntityRef};

impl Room {
    /// Has the entities of the kinds that have a function simulated from now on.
    pub fn simulate(&mut self, functions: &Functions) {
        self.state.simulate(&functions.kinds());
    }

    /// Queues this update's ticks, and returns whether there are any.
    pub fn begin_simulation(&mut self, functions: &Functions) -> bool {
        let simulated = self.state.begin_simulation(functions);
        let ReadTime { now, before } = self.state.read_time();
        if now - before > MAX_STALL {
            self.count_dropped(Dropped::TICKS, simulated.len());
        }
        let entities =
            &mut RoomEntities { state: &mut self.state, replicated: &self.replication.entities };
        for id in simulated {
            self.ticker.queue(id, functions, entities);
        }
        !self.ticker.is_idle()
    }

    /// Fills `tick` with the next for the game to run, and returns whether there is one.
    pub fn next_tick(&mut self, functions: &Functions, clock: Seconds, tick: &mut Tick) -> bool {
        let entities =
            &mut RoomEntities { state: &mut self.state, replicated: &self.replication.entities };
        self.ticker.next(functions, entities, Some(clock), tick)
    }

    /// Applies what the function made of that tick. Only a true tick's events count.
    pub fn finish_tick(&mut self, functions: &Functions, result: Option<&Tick>) {
        let entities =
            &mut RoomEntities { state: &mut self.state, replicated: &self.replication.entities };
        for emitted in self.ticker.finish(functions, entities, result) {
            if !emitted.replay {
                self.send_emitted(emitted);
            }
        }
    }

    /// Skips any ticks that are left, tells the rules of any `failure` of their function, and
    /// replicates the results.
    pub fn end_simulation(&mut self, functions: &Functions, failure: Option<&str>) {
        let mut left = self.ticker.end(functions, failure);
        self.count_dropped(Dropped::TICKS, left.len());
        left.retain(|&id| self.state.key(id).is_some_and(|key| !self.state.skip_ticks(key)));
        let entities =
            &mut RoomEntities { state: &mut self.state, replicated: &self.replication.entities };
        self.ticker.coast_all(left, entities);
        if let Some((entity, reason)) = self.ticker.take_failure(self.state.now()) {
            let reason = format!("in room {:?}, {reason}", self.name());
            self.emit(ServerEvent::SimulationFailed { entity, reason });
        }
        for key in self.state.simulated() {
            let groups = self.state.edit(key).publish_simulation(false);
            self.replicate(key, groups.into());
        }
    }

    /// The tick that is out, if any.
    pub fn running_tick(&self) -> Option<TickScope> {
        self.ticker.running()
    }

    /// An entity as it was when a tick began.
    pub fn entity_at(
        &self,
        functions: &Functions,
        scope: TickScope,
        id: EntityId,
    ) -> Option<EntityRef<'_>> {
        let (kind, record) = self.past().world_at(id, scope.time)?;
        if scope.entity != Some(id) {
            functions.note_read(scope.function, self.state.catalog().def(kind));
        }
        Some(self.state.with_bytes(self.state.key(id)?, record))
    }

    pub(super) fn past(&self) -> impl PastStates {
        RoomEntities { state: &self.state, replicated: &self.replication.entities }
    }
}

struct RoomEntities<'a, S> {
    state: S,
    replicated: &'a ReplicatedEntities,
}

impl<S: Deref<Target = State>> PastStates for RoomEntities<'_, S> {
    fn catalog(&self) -> &Catalog {
        self.state.catalog()
    }

    /// What is not simulated is dead reckoned from the samples that clients have, so that their
    /// functions find it in the same place.
    fn local_at(&self, id: EntityId, time: Seconds) -> Option<(Kind, Vec<u8>)> {
        let key = self.state.living(id)?;
        let (entity, def) = (&self.state[key], self.state.def(key));
        let mut record = entity.record(def, self.state.read_time());
        let mut moving = Groups::all_of(def).without(Groups::still(def));
        if let Some((sim, track)) = SimulatedKind::of(def).zip(entity.track()) {
            track.read_at(sim, time, &mut record).then_some(())?;
            moving = moving.without(Groups::simulated(def));
        }
        moving.iter().for_each(|group| self.replicated[key].read_at(def, group, time, &mut record));
        Some((entity.kind(), record))
    }

    fn lost_parent_frame(&self, rider: EntityId) -> ParentFrame {
        self.state.key(rider).map(|key| self.state.lost_parent_frame(key)).unwrap_or_default()
    }
}

impl<S: DerefMut<Target = State>> SimulatedEntities for RoomEntities<'_, S> {
    fn kind(&self, id: EntityId) -> Option<Kind> {
        Some(self.state[self.state.key(id)?].kind())
    }

    fn due(&mut self, id: EntityId, sim: SimulatedKind) -> Option<DueTick<'_>> {
        let key = self.state.key(id)?;
        self.state.due_tick(key, sim)
    }

    fn read(&self, id: EntityId, records: &mut Vec<u8>) {
        if let Some(key) = self.state.key(id) {
            let (def, start) = (self.state.def(key), records.len());
            records.resize(start + def.size, 0);
            self.state[key].read_unsimulated(def, self.state.read_time(), &mut records[start..]);
        }
    }
}
