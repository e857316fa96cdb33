//! Lag compensation of one entity, with everything that it rides on.
//!
//! A simulated entity needs the game's function for that, so this hands out ticks as an endpoint
//! does.

use panzer_schema::Schema;

use super::Room;
use super::replication::lag_compensation;
use crate::riding::{self, MAX_DEPTH, ParentFrame};
use crate::server::keys::{EntityKey, MemberKey};
use crate::simulation::{Rerun, SimulatedKind, Tick, Ticker};
use crate::{EntityId, GameEvent};

#[derive(Debug)]
struct Stage {
    id: EntityId,
    struct_index: usize,
    record: Vec<u8>,
    rerun: Option<Rerun>,
}

/// Run each [`Self::next_tick`] and hand it to [`Self::finish_tick`]. The server then has the result.
#[derive(Debug)]
pub struct Rewinding {
    schema: Schema,
    struct_index: usize,
    /// The entity and then its parents. They are done from the last.
    stages: Vec<Stage>,
    /// The frame of reference of the stage that is being done.
    parent_frame: ParentFrame,
    seen: Option<(EntityId, Vec<u8>)>,
    tick: Tick,
}

impl Rewinding {
    /// `None` if the entity was not on the member's screen when it sent `event`.
    pub(crate) fn new(
        room: &Room,
        ticker: &Ticker,
        member: MemberKey,
        event: &GameEvent,
        key: EntityKey,
    ) -> Option<Self> {
        let (state, member) = (&room.state, &room.replication.members[member]);
        let stage = |key: EntityKey| {
            let (id, kind, replicated) =
                (state[key].id(), state[key].kind(), &room.replication.entities[key]);
            let (record, rerun) = lag_compensation::as_seen(state, replicated, member, event, key)?;
            let rerun = rerun.filter(|_| ticker.has_function(kind));
            Some((
                key,
                Stage { id, struct_index: state.catalog().struct_index(kind), record, rerun },
            ))
        };
        let parent = |(key, rider): &(EntityKey, Stage)| {
            stage(state.key(riding::parent_of(state.def(*key), &rider.record)?)?)
        };
        let stages: Vec<_> =
            std::iter::successors(stage(key), parent).take(1 + MAX_DEPTH).collect();
        let (root, root_stage) = stages.last()?;
        Some(Self {
            schema: state.catalog().schema.clone(),
            struct_index: state.catalog().struct_index(state[key].kind()),
            parent_frame: state.last_parent_frame(*root, &root_stage.record),
            stages: stages.into_iter().map(|(_, stage)| stage).collect(),
            seen: None,
            tick: Tick::default(),
        })
    }

    /// The index of the entity's struct in the schema.
    pub fn struct_index(&self) -> usize {
        self.struct_index
    }

    /// The next tick for the game's function to run.
    pub fn next_tick(&mut self) -> Option<&Tick> {
        loop {
            let Stage { id, struct_index, record, rerun } = self.stages.last_mut()?;
            let def = &self.schema.model().structs[*struct_index];
            if let Some((sim, rerun)) = SimulatedKind::of(def).zip(rerun.as_mut()) {
                if let Some(due) = rerun.due(sim) {
                    self.tick.state.clone_from(record);
                    self.tick.begin(*id, sim, *struct_index, &due);
                    self.parent_frame.to_world(def, &mut self.tick.state);
                    return Some(&self.tick);
                }
                rerun.draw(sim, record);
            }
            self.parent_frame.to_world(def, record);
            self.parent_frame = ParentFrame::of(def, record);
            self.seen = self.stages.pop().map(|stage| (stage.id, stage.record));
        }
    }

    /// Applies what the function made of that tick, or `None` if it failed.
    pub fn finish_tick(&mut self, result: Option<&[u8]>) {
        let Some(Stage { struct_index, rerun: Some(rerun), .. }) = self.stages.last_mut() else {
            return;
        };
        let Some(sim) = SimulatedKind::of(&self.schema.model().structs[*struct_index]) else {
            return;
        };
        let mut result =
            result.filter(|it| it.len() == sim.def.size).unwrap_or(&self.tick.state).to_vec();
        // The present ticks have the same mistakes, and report them.
        self.tick.judge(sim, &mut result);
        self.parent_frame.to_local(sim.def, &mut result);
        if let Some(due) = rerun.due(sim) {
            due.track.complete(sim, &result);
        }
    }

    /// The entity's id, and its record as it was seen. Any ticks that are left are dead reckoned.
    pub(crate) fn finish(mut self) -> Option<(EntityId, Vec<u8>)> {
        for stage in &mut self.stages {
            stage.rerun = None;
        }
        self.next_tick();
        self.seen
    }
}
