//! Lag compensation of one entity, with everything that it rides on.
//!
//! A simulated entity needs the game's function for that, so this hands out ticks as an endpoint
//! does.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError};

use super::Room;
use super::replication::lag_compensation;
use crate::game_event::SenderView;
use crate::groups::copy_group;
use crate::riding::{self, MAX_DEPTH, ParentFrame};
use crate::server::keys::{EntityKey, MemberKey};
use crate::simulation::{Coupling, Functions, ReceivedSamples, Rerun, SimulatedKind, Tick};
use crate::{ClientId, EntityId};

/// An entity that is being worked out as a client saw it. The server hands out its ticks, and then has
/// the result.
#[derive(Debug)]
pub struct Rewinding {
    id: EntityId,
    pub(crate) sender: ClientId,
    struct_index: usize,
    view: Arc<SenderView>,
    /// If anything has to be simulated again.
    rerun: Option<Rerun>,
}

impl Rewinding {
    /// The entity.
    pub fn id(&self) -> EntityId {
        self.id
    }

    /// The index of the entity's struct in the schema.
    pub fn struct_index(&self) -> usize {
        self.struct_index
    }
}

impl Room {
    /// Whether a member had an entity on screen in a view.
    pub fn was_seen(&self, member: MemberKey, view: &SenderView, key: EntityKey) -> bool {
        let replicated = &self.replication.entities[key];
        lag_compensation::seen_since(&self.state, replicated, self.member(member), view.time, key)
            .is_some()
    }

    /// Starts to work out an entity, unless it was not on the member's screen.
    pub fn rewind(
        &self,
        functions: &Functions,
        member: MemberKey,
        view: &Arc<SenderView>,
        key: EntityKey,
    ) -> Option<Rewinding> {
        let state = &self.state;
        if !self.was_seen(member, view, key) {
            return None;
        }
        let received = self.samples_to_rerun(functions, member, view, key);
        let rerun = (!received.is_empty()).then(|| {
            let half_life = view.state.half_life.clamp(0.0, 1.0);
            Rerun::new(state.catalog(), functions, self.name(), received, view.time, half_life)
        });
        Some(Rewinding {
            id: state[key].id(),
            sender: self.member(member).id(),
            struct_index: state.catalog().struct_index(state[key].kind()),
            view: view.clone(),
            rerun,
        })
    }

    /// Fills `tick` with the next for the game's function to run, and returns whether there is one.
    pub fn next_rewound_tick(&self, rewinding: &mut Rewinding, tick: &mut Tick) -> bool {
        let has_tick = rewinding.rerun.as_mut().is_some_and(|it| it.next_tick(&self.past(), tick));
        if has_tick && tick.is_together {
            self.ticker.forget_results();
        }
        has_tick
    }

    /// Applies what the function made of that tick, or `None` if it failed.
    pub fn finish_rewound_tick(&self, rewinding: &mut Rewinding, result: Option<&Tick>) {
        if let Some(rerun) = &mut rewinding.rerun {
            rerun.finish_tick(&self.past(), result);
        }
    }

    /// The entity's record as it was seen. It is dead reckoned if any of its ticks are left.
    pub fn rewound(
        &self,
        member: MemberKey,
        Rewinding { id, view, rerun, .. }: Rewinding,
    ) -> Option<Vec<u8>> {
        let mut reruns = view.reruns.lock().unwrap_or_else(PoisonError::into_inner);
        reruns.extend(rerun.into_iter().flat_map(Rerun::finish));
        self.seen_in_world(member, &view, &reruns, self.state.key(id)?, MAX_DEPTH)
    }

    /// The samples of an entity and of its parents, and of all that are stepped together with those.
    fn samples_to_rerun(
        &self,
        functions: &Functions,
        member: MemberKey,
        view: &SenderView,
        key: EntityKey,
    ) -> BTreeMap<EntityId, ReceivedSamples> {
        let (state, mut all) = (&self.state, BTreeMap::new());
        let reruns = view.reruns.lock().unwrap_or_else(PoisonError::into_inner);
        let parent = |&key: &EntityKey| state.key(state[key].parent(state.def(key))?);
        for key in std::iter::successors(Some(key), parent).take(1 + MAX_DEPTH) {
            let (id, kind) = (state[key].id(), state[key].kind());
            if !functions.has(kind) || reruns.contains_key(&id) || all.contains_key(&id) {
                continue;
            }
            let mut keys = vec![key];
            if functions.coupling(kind) == Coupling::Together {
                let is_with_it =
                    |&other: &EntityKey| functions.key(state[other].kind()) == functions.key(kind);
                keys.extend(self.member(member).view.entered().filter(is_with_it));
            }
            let received = |key| Some((state[key].id(), self.seen(member, view, key)?.1?));
            all.extend(keys.into_iter().filter_map(received));
        }
        all
    }

    /// It follows at most `depth` parents.
    fn seen_in_world(
        &self,
        member: MemberKey,
        view: &SenderView,
        reruns: &BTreeMap<EntityId, Vec<u8>>,
        key: EntityKey,
        depth: usize,
    ) -> Option<Vec<u8>> {
        let (state, (mut record, _)) = (&self.state, self.seen(member, view, key)?);
        let (entity, def) = (&state[key], state.def(key));
        if let Some(sim) = SimulatedKind::of(def) {
            if let Some(rerun) = reruns.get(&entity.id()) {
                copy_group(def, sim.group(), rerun, &mut record);
            }
            // A game reads its own inputs as it has written them.
            if let Some(track) =
                entity.track().filter(|_| entity.is_owned_by(self.member(member).id()))
            {
                track.read_inputs(sim, sim.tick_at(view.inputs_at), &mut record);
            }
        }
        let parent =
            riding::parent_of(def, &record).and_then(|id| state.key(id)).filter(|_| depth > 0);
        let seen_frame = parent.and_then(|parent| {
            let record = self.seen_in_world(member, view, reruns, parent, depth - 1)?;
            Some(ParentFrame::of(state.def(parent), &record))
        });
        seen_frame
            .unwrap_or_else(|| state.last_parent_frame(key, &record))
            .to_world(def, &mut record);
        Some(record)
    }

    fn seen(
        &self,
        member: MemberKey,
        view: &SenderView,
        key: EntityKey,
    ) -> Option<(Vec<u8>, Option<ReceivedSamples>)> {
        let replicated = &self.replication.entities[key];
        lag_compensation::as_seen(&self.state, replicated, self.member(member), view, key)
    }
}
