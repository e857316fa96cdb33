//! An endpoint's round of ticks: which entity is next, and what becomes of each result.

use super::kind::SimulatedKind;
use super::tick::Tick;
use super::track::DueTick;
use crate::riding::{self, ParentFrame};
use crate::time::{Seconds, Throttle};
use crate::wire::catalog::{Catalog, Kind};
use crate::{EntityId, Error};

/// A function that fails does so at every tick, and is reported this often.
const REPORT_PERIOD: Seconds = 1.0;

/// An endpoint's simulated entities. The game may despawn any of them between two calls.
pub(crate) trait SimulatedEntities {
    fn kind(&self, id: EntityId) -> Option<Kind>;
    /// Until it is completed, it gives the same track again.
    fn due(&mut self, id: EntityId, sim: SimulatedKind) -> Option<DueTick<'_>>;
    /// Makes `record` the entity as the game reads it.
    fn read(&self, id: EntityId, record: &mut Vec<u8>);
    /// The parent that a record of the entity's names.
    fn parent_frame(&self, id: EntityId, kind: Kind, record: &[u8]) -> Result<ParentFrame, Error>;
    /// The same, or where that was last seen.
    fn last_parent_frame(&self, id: EntityId, kind: Kind, record: &[u8]) -> ParentFrame;
}

#[derive(Debug, Default)]
pub(crate) struct Ticker {
    /// For each kind, whether the game has a function.
    functions: Vec<bool>,
    /// The entities that may need ticks in this round.
    pub queue: Vec<EntityId>,
    /// How many of them have had all of theirs.
    done: usize,
    tick: Tick,
    result: Vec<u8>,
    failure: Option<(EntityId, String)>,
    reporting: Throttle,
}

impl Ticker {
    pub fn has_function(&self, kind: Kind) -> bool {
        self.functions.get(kind) == Some(&true)
    }

    pub fn has_any_function(&self) -> bool {
        !self.functions.is_empty()
    }

    pub fn add_function(&mut self, catalog: &Catalog, name: &str) -> Result<(), Error> {
        let kind = catalog.entity_kind(name)?;
        if SimulatedKind::of(catalog.def(kind)).is_none() {
            return Err(Error::Invalid(format!(
                "`{name}` is not simulated: add `@simulated 60` beside its @entity"
            )));
        }
        self.functions.resize(catalog.defs().len(), false);
        self.functions[kind] = true;
        Ok(())
    }

    /// The next tick for the game to run. Those of a kind with no function are dead reckoned.
    pub fn next(
        &mut self,
        catalog: &Catalog,
        entities: &mut impl SimulatedEntities,
    ) -> Option<&Tick> {
        loop {
            let (id, kind, sim) = self.next_due(catalog, entities)?;
            if !self.has_function(kind) {
                self.coast(id, sim, entities);
                continue;
            }
            entities.read(id, &mut self.tick.state);
            self.tick.begin(id, sim, catalog.struct_index(kind), &entities.due(id, sim)?);
            entities
                .last_parent_frame(id, kind, &self.tick.state)
                .to_world(sim.def, &mut self.tick.state);
            return Some(&self.tick);
        }
    }

    /// Applies what the function has made of that tick. With `None` the entity stays as it was.
    pub fn finish(
        &mut self,
        catalog: &Catalog,
        entities: &mut impl SimulatedEntities,
        result: Option<&[u8]>,
    ) {
        let id = self.tick.id;
        let Some((kind, sim)) =
            entities.kind(id).and_then(|kind| Some((kind, SimulatedKind::of(catalog.def(kind))?)))
        else {
            return;
        };
        self.result.clear();
        self.result.extend_from_slice(
            result.filter(|it| it.len() == sim.def.size).unwrap_or(&self.tick.state),
        );
        let mut problem = self.tick.judge(sim, &mut self.result);
        match entities.parent_frame(id, kind, &self.result) {
            Ok(parent_frame) => parent_frame.to_local(sim.def, &mut self.result),
            Err(error) => {
                riding::dismount(sim.def, &mut self.result);
                problem = problem.or(matches!(error, Error::Invalid(_)).then(|| error.to_string()));
            }
        }
        if let Some(due) = entities.due(id, sim) {
            due.track.complete(sim, &self.result);
        }
        self.failure = self.failure.take().or(problem.map(|problem| (id, problem)));
    }

    /// Dead reckons whatever is left of the round, for a `reason` that the game is to be told.
    pub fn give_up(
        &mut self,
        catalog: &Catalog,
        entities: &mut impl SimulatedEntities,
        mut reason: Option<&str>,
    ) {
        while let Some((id, kind, sim)) = self.next_due(catalog, entities) {
            if let Some(reason) = reason.take_if(|_| self.has_function(kind)) {
                self.failure = Some((id, format!("the function for `{}` {reason}", sim.def.name)));
            }
            self.coast(id, sim, entities);
        }
        self.queue.clear();
        self.done = 0;
    }

    /// What has gone wrong in this round, if it is time to say so.
    pub fn take_failure(&mut self, now: Seconds) -> Option<(EntityId, String)> {
        let failure = self.failure.take().filter(|_| self.reporting.is_ready(now))?;
        self.reporting.fire(now, REPORT_PERIOD, 0.0);
        Some(failure)
    }

    fn next_due<'a>(
        &mut self,
        catalog: &'a Catalog,
        entities: &mut impl SimulatedEntities,
    ) -> Option<(EntityId, Kind, SimulatedKind<'a>)> {
        loop {
            let id = *self.queue.get(self.done)?;
            let found = entities
                .kind(id)
                .and_then(|kind| Some((id, kind, SimulatedKind::of(catalog.def(kind))?)));
            if let Some(found) = found.filter(|&(_, _, sim)| entities.due(id, sim).is_some()) {
                return Some(found);
            }
            self.done += 1;
        }
    }

    fn coast(&mut self, id: EntityId, sim: SimulatedKind, entities: &mut impl SimulatedEntities) {
        if let Some(DueTick { track, .. }) = entities.due(id, sim) {
            self.result.clone_from(&track.state);
            sim.coast(&mut self.result, 1);
            track.complete(sim, &self.result);
        }
    }
}
