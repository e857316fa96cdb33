//! One entity on its way back to how a client saw it, with all that it rides on.
//!
//! What is simulated needs the game's function for that, so this hands out ticks as an endpoint does.

use panzer_schema::Schema;

use super::keys::EntityKey;
use super::rewind;
use super::rooms::Rooms;
use super::sessions::Session;
use crate::riding::{self, MAX_DEPTH, ParentFrame};
use crate::simulation::{Rerun, SimulatedKind, Tick, Ticker};
use crate::{EntityId, EntityRef, GameEvent};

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
    /// The parent of the one that is being done.
    anchor: ParentFrame,
    seen: Option<(EntityId, Vec<u8>)>,
    tick: Tick,
}

impl Rewinding {
    /// `None` if the entity was not on `session`'s screen when it sent `event`.
    pub(super) fn new(
        rooms: &Rooms,
        ticker: &Ticker,
        session: &Session,
        event: &GameEvent,
        key: EntityKey,
    ) -> Option<Self> {
        let stage = |key: EntityKey| {
            let ((record, rerun), kind) =
                (rewind::as_seen(rooms, session, event, key)?, rooms[key].kind());
            let (struct_index, rerun) =
                (rooms.catalog().struct_index(kind), rerun.filter(|_| ticker.has_function(kind)));
            Some((key, Stage { id: rooms[key].id(), struct_index, record, rerun }))
        };
        let parent = |(key, rider): &(EntityKey, Stage)| {
            stage(rooms.key(riding::parent_of(rooms.def(*key), &rider.record)?).ok()?)
        };
        let stages: Vec<_> =
            std::iter::successors(stage(key), parent).take(1 + MAX_DEPTH).collect();
        let anchor = stages.last().map(|(key, last)| rooms.last_anchor_for(*key, &last.record))?;
        let (schema, stages) =
            (rooms.catalog().schema.clone(), stages.into_iter().map(|(_, stage)| stage).collect());
        let struct_index = rooms.catalog().struct_index(rooms[key].kind());
        Some(Self { schema, struct_index, stages, anchor, seen: None, tick: Tick::default() })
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
                    self.anchor.to_world(def, &mut self.tick.state);
                    return Some(&self.tick);
                }
                rerun.draw(sim, record);
            }
            self.anchor.to_world(def, record);
            self.anchor = ParentFrame::of(def, record);
            self.seen = self.stages.pop().map(|stage| (stage.id, stage.record));
        }
    }

    /// Takes what the function made of that tick, or `None` if it failed.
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
        self.anchor.to_local(sim.def, &mut result);
        rerun.due(sim).into_iter().for_each(|due| due.track.complete(sim, &result));
    }

    /// The entity as it was seen. What is left to run is dead reckoned.
    pub(super) fn finish(mut self, rooms: &Rooms) -> Option<EntityRef<'_>> {
        self.stages.iter_mut().for_each(|stage| stage.rerun = None);
        self.next_tick();
        let (id, bytes) = self.seen?;
        let entity = &rooms[rooms.key(id).ok()?];
        Some(EntityRef {
            catalog: rooms.catalog(),
            id,
            kind: entity.kind(),
            owner: entity.owner_id(),
            bytes: bytes.into(),
        })
    }
}
