//! One room's ticks in one update: which is next, and what becomes of each result.
//!
//! Ticks go in order of time. So when one begins, every other entity has reached that time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::entities::SimulatedEntities;
use super::functions::{Coupling, Functions};
use super::kind::SimulatedKind;
use super::tick::{Tick, TickContext, TickEntity, TickScope, check_result};
use crate::EntityId;
use crate::limits::{MAX_SIMULATING_S, MAX_SIMULATING_SHARE};
use crate::time::{Seconds, Throttle, TokenBucket};
use crate::wire::catalog::{Catalog, Kind};
use crate::wire::payload::Payload;

/// A function that fails does so at every tick, and is reported this often.
const REPORT_PERIOD: Seconds = 1.0;
const TOO_SLOW: &str = "took over ¼ s in one update, or over ¾ of the time, so ticks were skipped";

/// An entity whose next tick is due. The order of the fields is the order of the ticks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Queued {
    microseconds: i64,
    function: Kind,
    id: EntityId,
    kind: Kind,
}

/// An event that a function has emitted.
#[derive(Debug)]
pub(crate) struct Emitted {
    /// The entity whose function it was, unless that steps several together.
    pub entity: Option<EntityId>,
    /// When its tick began.
    pub time: Seconds,
    pub replay: bool,
    pub kind: Kind,
    pub payload: Payload,
}

#[derive(Debug)]
pub(crate) struct Ticker {
    context: Arc<TickContext>,
    queue: BinaryHeap<Reverse<Queued>>,
    /// The tick that is out, as it was handed out.
    running: Tick,
    is_running: bool,
    /// The last result of each function that steps kinds together.
    results: Vec<Tick>,
    /// Whether those functions have been called for this room by another ticker since.
    are_results_stale: AtomicBool,
    /// The time that the functions may still take.
    budget: TokenBucket,
    /// When this update's ticks began, by the real clock, and how long they may take.
    began: Option<(Seconds, Seconds)>,
    failure: Option<(EntityId, String)>,
    reporting: Throttle,
    scratch: Vec<u8>,
}

impl Ticker {
    pub fn new(catalog: Catalog, room: &str) -> Self {
        Self {
            context: Arc::new(TickContext { catalog, room: room.to_owned() }),
            queue: BinaryHeap::new(),
            running: Tick::default(),
            is_running: false,
            results: Vec::new(),
            are_results_stale: AtomicBool::new(false),
            budget: TokenBucket::new(MAX_SIMULATING_SHARE, MAX_SIMULATING_S),
            began: None,
            failure: None,
            reporting: Throttle::default(),
            scratch: Vec::new(),
        }
    }

    pub fn room(&self) -> &str {
        &self.context.room
    }

    /// The tick that is out, if any.
    pub fn running(&self) -> Option<TickScope> {
        self.is_running.then(|| self.running.scope())
    }

    /// Whether every tick that was queued has been run.
    pub fn is_idle(&self) -> bool {
        self.queue.is_empty() && !self.is_running
    }

    /// Makes the next tick of each function that steps kinds together count as rewound.
    pub fn forget_results(&self) {
        self.are_results_stale.store(true, Ordering::Relaxed);
    }

    /// Queues an entity's next tick, if one is due.
    pub fn queue(
        &mut self,
        id: EntityId,
        functions: &Functions,
        entities: &mut impl SimulatedEntities,
    ) {
        if let Some(kind) = entities.kind(id) {
            self.queue_kind(id, kind, functions, entities);
        }
    }

    /// Fills `tick` with the next for the game to run, and returns whether there is one. Those of a kind
    /// with no function are dead reckoned. With a `clock`, it stops when the functions have had their time.
    pub fn next(
        &mut self,
        functions: &Functions,
        entities: &mut impl SimulatedEntities,
        clock: Option<Seconds>,
        tick: &mut Tick,
    ) -> bool {
        if self.is_running {
            self.finish(functions, entities, None);
        }
        while let Some(&Reverse(next)) = self.queue.peek() {
            if !functions.has(next.kind) {
                self.queue.pop();
                self.coast(next.id, next.kind, entities);
            } else if clock.is_some_and(|clock| self.is_out_of_time(clock)) {
                self.fail(next.id, next.kind, TOO_SLOW);
                break;
            } else if self.gather(functions, entities) {
                tick.copy_from(&self.running);
                self.is_running = true;
                return true;
            }
        }
        if let Some((clock, (began, _))) = clock.zip(self.began.take()) {
            self.budget.spend(began, clock - began);
        }
        false
    }

    /// Applies what the function has made of the tick that is out, and returns the events that it has
    /// emitted. With `None` the entities stay as they were.
    pub fn finish(
        &mut self,
        functions: &Functions,
        entities: &mut impl SimulatedEntities,
        result: Option<&Tick>,
    ) -> Vec<Emitted> {
        if !std::mem::take(&mut self.is_running) {
            return Vec::new();
        }
        let given = std::mem::take(&mut self.running);
        let mut result = result
            .filter(|it| it.entities == given.entities && it.states.len() == given.states.len());
        if let Some(problem) = result.and_then(|result| result.problem.as_ref()) {
            self.fail(given.entities[0].id, given.function, problem);
            result = None;
        }
        self.remember(result);
        let states = &result.unwrap_or(&given).states;
        for entity in &given.entities {
            let is_kept = self.apply(entity, &given, &states[entity.span.clone()], entities);
            // A tick that is lost has emitted nothing.
            result = result.filter(|_| is_kept || given.is_together);
            self.queue_kind(entity.id, entity.kind, functions, entities);
        }
        let emitted =
            result.iter().flat_map(|result| &result.emitted).map(|(kind, payload)| Emitted {
                entity: given.id(),
                time: given.time,
                replay: given.replay,
                kind: *kind,
                payload: payload.clone(),
            });
        let emitted = emitted.collect();
        self.running = given;
        emitted
    }

    /// Ends the update's ticks, and returns the entities whose ticks have not all been run. If there
    /// are any, the game is told of this `failure` of their function.
    pub fn end(&mut self, functions: &Functions, failure: Option<&str>) -> Vec<EntityId> {
        let mut left: Vec<_> = self.queue.drain().map(|Reverse(it)| (it.id, it.kind)).collect();
        if std::mem::take(&mut self.is_running) {
            left.extend(self.running.entities.iter().map(|entity| (entity.id, entity.kind)));
            self.results.clear();
        }
        self.began = None;
        if let Some((failure, &(id, kind))) =
            failure.zip(left.iter().find(|it| functions.has(it.1)))
        {
            self.fail(id, kind, failure);
        }
        left.into_iter().map(|(id, _)| id).collect()
    }

    /// Dead reckons the ticks that are due for these entities.
    pub fn coast_all(&mut self, ids: Vec<EntityId>, entities: &mut impl SimulatedEntities) {
        for id in ids {
            if let Some(kind) = entities.kind(id) {
                self.coast(id, kind, entities);
            }
        }
    }

    /// Notes what the function for a kind has done wrong, unless it is not the first in this update.
    pub fn fail(&mut self, id: EntityId, kind: Kind, problem: &str) {
        let name = &self.context.catalog.def(kind).name;
        self.failure.get_or_insert_with(|| (id, format!("the function for `{name}` {problem}")));
    }

    /// What has gone wrong in this update, if it is time to say so.
    pub fn take_failure(&mut self, now: Seconds) -> Option<(EntityId, String)> {
        self.failure.take().filter(|_| self.reporting.try_fire(now, REPORT_PERIOD))
    }

    fn queue_kind(
        &mut self,
        id: EntityId,
        kind: Kind,
        functions: &Functions,
        entities: &mut impl SimulatedEntities,
    ) {
        if let Some(sim) = SimulatedKind::of(self.context.catalog.def(kind))
            && let Some(due) = entities.due(id, sim)
        {
            let microseconds = (sim.seconds(due.track.at()) * 1e6).round() as i64;
            self.queue.push(Reverse(Queued {
                microseconds,
                function: functions.key(kind),
                id,
                kind,
            }));
        }
    }

    fn is_out_of_time(&mut self, clock: Seconds) -> bool {
        let &mut (began, allowed) =
            self.began.get_or_insert_with(|| (clock, self.budget.level(clock)));
        clock - began > allowed
    }

    /// Makes the running tick from the front of the queue. Returns false if its entities have gone.
    fn gather(&mut self, functions: &Functions, entities: &mut impl SimulatedEntities) -> bool {
        let (catalog, tick) = (&self.context.catalog, &mut self.running);
        let Some(&Reverse(first)) = self.queue.peek() else { return false };
        tick.is_together = functions.coupling(first.kind) == Coupling::Together;
        tick.function = first.function;
        tick.function_index = catalog.struct_index(first.function);
        tick.context.get_or_insert_with(|| self.context.clone());
        tick.replay = false;
        tick.entities.clear();
        tick.states.clear();
        while let Some(&Reverse(Queued { microseconds, function, id, kind })) = self.queue.peek()
            && (microseconds, function) == (first.microseconds, first.function)
            && (tick.is_together || id == first.id)
        {
            self.queue.pop();
            let (Some(sim), start) = (SimulatedKind::of(catalog.def(kind)), tick.states.len())
            else {
                continue;
            };
            entities.read(id, &mut tick.states);
            let Some(due) = entities.due(id, sim).filter(|_| tick.states.len() > start) else {
                tick.states.truncate(start);
                continue;
            };
            let record = &mut tick.states[start..];
            due.track.read(sim, due.track.at(), record);
            tick.replay |= due.replay;
            tick.time = sim.seconds(due.track.at());
            tick.dt = sim.seconds(1);
            entities.to_world(id, kind, tick.time, record);
            let (struct_index, span) = (catalog.struct_index(kind), start..tick.states.len());
            tick.entities.push(TickEntity { id, struct_index, span, kind });
        }
        self.running.rewound = !self.running.is_together || !self.follows_last_result();
        !self.running.entities.is_empty()
    }

    /// Whether the running tick is the next after its function's last, with the entities as that left
    /// them. New inputs do not count.
    fn follows_last_result(&mut self) -> bool {
        if self.are_results_stale.swap(false, Ordering::Relaxed) {
            self.results.clear();
        }
        let (catalog, tick) = (&self.context.catalog, &self.running);
        let Some(last) = self.results.iter_mut().find(|last| last.function == tick.function) else {
            return false;
        };
        if last.entities != tick.entities || (last.time + last.dt - tick.time).abs() > tick.dt / 2.0
        {
            return false;
        }
        for TickEntity { kind, span, .. } in &tick.entities {
            if let Some(sim) = SimulatedKind::of(catalog.def(*kind)) {
                sim.copy(
                    &sim.simulated.inputs,
                    &tick.states[span.clone()],
                    &mut last.states[span.clone()],
                );
            }
        }
        last.states == tick.states
    }

    fn remember(&mut self, result: Option<&Tick>) {
        match result {
            None => self.results.clear(),
            Some(result) if result.is_together => {
                let index = self.results.iter().position(|last| last.function == result.function);
                let index = index.unwrap_or_else(|| {
                    self.results.push(Tick::default());
                    self.results.len() - 1
                });
                self.results[index].copy_from(result);
            }
            Some(_) => {}
        }
    }

    /// Ends the tick for one entity. Returns false if its result was of no use.
    fn apply(
        &mut self,
        &TickEntity { id, kind, ref span, .. }: &TickEntity,
        given: &Tick,
        result: &[u8],
        entities: &mut impl SimulatedEntities,
    ) -> bool {
        let Some(sim) = SimulatedKind::of(self.context.catalog.def(kind)) else { return false };
        let before = &given.states[span.clone()];
        self.scratch.clear();
        self.scratch.extend_from_slice(result);
        let mut problem = check_result(sim, before, &mut self.scratch);
        let is_kept = problem.is_none() || self.scratch != before;
        if let Err(error) = entities.to_local(id, kind, given.time, &mut self.scratch) {
            problem.get_or_insert(format!("went wrong: {error}"));
        }
        if let Some(due) = entities.due(id, sim) {
            due.track.complete(sim, &self.scratch);
        }
        if let Some(problem) = problem {
            self.fail(id, kind, &problem);
        }
        is_kept
    }

    fn coast(&mut self, id: EntityId, kind: Kind, entities: &mut impl SimulatedEntities) {
        let Some(sim) = SimulatedKind::of(self.context.catalog.def(kind)) else { return };
        while let Some(due) = entities.due(id, sim) {
            self.scratch.clear();
            self.scratch.extend_from_slice(due.track.state());
            due.track.read_inputs(sim, due.track.at(), &mut self.scratch);
            sim.coast(&mut self.scratch, 1);
            due.track.complete(sim, &self.scratch);
        }
    }
}
