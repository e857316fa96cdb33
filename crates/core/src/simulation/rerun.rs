//! Running again what a client made of its samples, frame by frame, to see what it drew.

use std::collections::{BTreeMap, VecDeque};

use super::entities::{PastStates, SimulatedEntities};
use super::follower::Follower;
use super::functions::Functions;
use super::kind::SimulatedKind;
use super::rollback::roll_back;
use super::tick::Tick;
use super::ticker::Ticker;
use super::track::{DueTick, Track};
use crate::EntityId;
use crate::riding::ParentFrame;
use crate::time::{Seconds, remaining};
use crate::wire::catalog::{Catalog, Kind};
use crate::wire::sample::Sample;

/// What a client had of one simulated entity.
#[derive(Debug)]
pub(crate) struct ReceivedSamples {
    pub kind: Kind,
    /// A record with the fields that are not simulated.
    pub record: Vec<u8>,
    /// Each with the last frame before it came.
    pub samples: VecDeque<(Sample, Seconds)>,
    /// How far in the past the entity was drawn.
    pub lag: Seconds,
    /// For the client's own entity: a track that has its inputs.
    pub own_inputs: Option<Track>,
    /// Whether its corrections faded.
    pub fades: bool,
}

#[derive(Debug)]
struct Entity {
    received: ReceivedSamples,
    /// `None` until its first sample has come.
    follower: Option<Follower>,
}

#[derive(Debug)]
pub(crate) struct Rerun {
    catalog: Catalog,
    functions: Functions,
    ticker: Ticker,
    entities: BTreeMap<EntityId, Entity>,
    /// The frames that are yet to be run: each before a sample came, and the one that is wanted.
    frames: VecDeque<Seconds>,
    /// The frame that is being run, and the time since the one before.
    frame: Option<(Seconds, Seconds)>,
    half_life: Seconds,
}

impl Rerun {
    /// Prepares to work out the frame at `time`.
    pub fn new(
        catalog: &Catalog,
        functions: &Functions,
        room: &str,
        received: BTreeMap<EntityId, ReceivedSamples>,
        time: Seconds,
        half_life: Seconds,
    ) -> Self {
        let samples = received.values().flat_map(|received| &received.samples);
        let mut frames: Vec<_> = samples.map(|&(_, frame)| frame).filter(|&it| it < time).collect();
        frames.push(time);
        frames.sort_unstable_by(f64::total_cmp);
        frames.dedup();
        let entity = |(id, received)| (id, Entity { received, follower: None });
        Self {
            catalog: catalog.clone(),
            functions: functions.clone(),
            ticker: Ticker::new(catalog.clone(), room),
            entities: received.into_iter().map(entity).collect(),
            frames: frames.into(),
            frame: None,
            half_life,
        }
    }

    /// Fills `tick` with the next for the game's function to run, and returns whether there is one.
    /// Parents are taken from the `past`.
    pub fn next_tick(&mut self, past: &impl PastStates, tick: &mut Tick) -> bool {
        loop {
            let entities = &mut RerunEntities { entities: &mut self.entities, past };
            if self.ticker.next(&self.functions, entities, None, tick) {
                return true;
            } else if !self.next_frame(past) {
                return false;
            }
        }
    }

    /// Applies what the function made of that tick. The present ticks have the same mistakes and
    /// events, and report them.
    pub fn finish_tick(&mut self, past: &impl PastStates, result: Option<&Tick>) {
        let entities = &mut RerunEntities { entities: &mut self.entities, past };
        self.ticker.finish(&self.functions, entities, result);
    }

    /// Each entity as it was drawn, but still relative to any parent. There are none unless every tick
    /// has been run.
    pub fn finish(self) -> impl Iterator<Item = (EntityId, Vec<u8>)> {
        let time = self.frame.filter(|_| self.frames.is_empty() && self.ticker.is_idle());
        self.entities.into_iter().filter_map(move |(id, Entity { mut received, follower })| {
            let sim = SimulatedKind::of(self.catalog.def(received.kind))?;
            follower?.draw(sim, time?.0 - received.lag, &mut received.record);
            Some((id, received.record))
        })
    }

    /// Ends a frame, and begins the next. Returns false after the last.
    fn next_frame(&mut self, past: &impl PastStates) -> bool {
        if let Some((_, elapsed)) = &mut self.frame {
            let share = if *elapsed > 0.0 {
                remaining(std::mem::take(elapsed), self.half_life)
            } else {
                1.0
            };
            for Entity { received, follower } in self.entities.values_mut() {
                follower
                    .iter_mut()
                    .for_each(|it| it.fade(if received.fades { share } else { 0.0 }));
            }
        }
        let Some(time) = self.frames.pop_front() else { return false };
        self.frame = Some((time, self.frame.map_or(0.0, |(last, _)| time - last)));
        let is_last = self.frames.is_empty();
        for entity in self.entities.values_mut() {
            if let Some(sim) = SimulatedKind::of(self.catalog.def(entity.received.kind)) {
                entity.begin_frame(sim, time, is_last);
            }
        }
        let ids: Vec<_> = self.entities.keys().copied().collect();
        let entities = &mut RerunEntities { entities: &mut self.entities, past };
        roll_back(&self.catalog, &self.functions, &ids, entities);
        ids.into_iter().for_each(|id| self.ticker.queue(id, &self.functions, entities));
        true
    }
}

impl Entity {
    /// Applies the samples that came before a frame.
    fn begin_frame(&mut self, sim: SimulatedKind, time: Seconds, is_last: bool) {
        let ReceivedSamples { samples, own_inputs, lag, .. } = &mut self.received;
        while let Some((sample, _)) = samples.pop_front_if(|(_, frame)| *frame < time || is_last) {
            match (&mut self.follower, &own_inputs) {
                (Some(follower), Some(_)) => _ = follower.reconcile(sim, &sample),
                (Some(follower), None) => follower.receive(sim, &sample),
                (None, _) => {
                    let follower = self.follower.insert(Follower::new(sim, &sample));
                    own_inputs.iter().for_each(|track| follower.use_inputs_of(track));
                }
            }
        }
        if let Some(follower) = &mut self.follower {
            follower.begin_simulation(sim, time - *lag);
        }
    }
}

struct RerunEntities<'a, P> {
    entities: &'a mut BTreeMap<EntityId, Entity>,
    past: &'a P,
}

impl<P: PastStates> PastStates for RerunEntities<'_, P> {
    fn catalog(&self) -> &Catalog {
        self.past.catalog()
    }

    fn local_at(&self, id: EntityId, time: Seconds) -> Option<(Kind, Vec<u8>)> {
        self.past.local_at(id, time)
    }

    fn lost_parent_frame(&self, rider: EntityId) -> ParentFrame {
        self.past.lost_parent_frame(rider)
    }
}

impl<P: PastStates> SimulatedEntities for RerunEntities<'_, P> {
    fn kind(&self, id: EntityId) -> Option<Kind> {
        Some(self.entities.get(&id)?.received.kind)
    }

    fn due(&mut self, id: EntityId, sim: SimulatedKind) -> Option<DueTick<'_>> {
        self.follower(id)?.due(sim).map(|due| DueTick { replay: true, ..due })
    }

    fn read(&self, id: EntityId, records: &mut Vec<u8>) {
        if let Some(entity) = self.entities.get(&id) {
            records.extend_from_slice(&entity.received.record);
        }
    }

    fn follower(&mut self, id: EntityId) -> Option<&mut Follower> {
        self.entities.get_mut(&id)?.follower.as_mut()
    }
}
