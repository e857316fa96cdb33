//! The ticks of this client's own entities, and the reports of their inputs.

use super::OwnedEntities;
use super::entity::OwnedEntity;
use super::predicted_events::EventKey;
use super::prediction::PredictionTime;
use crate::EntityId;
use crate::channel::Verdicts;
use crate::client::scene::Scene;
use crate::groups::Groups;
use crate::simulation::{DueTick, Functions, Predictor, SimulatedKind};
use crate::time::Seconds;
use crate::wire::sample::Sample;

/// Beyond this many reports with no verdict, the oldest is taken to be lost.
const MAX_REPORTS_IN_FLIGHT: usize = 1024;

/// A report of inputs in a packet.
#[derive(Debug, Clone, Copy)]
pub(super) struct SentReport {
    sequence: i64,
    entity: EntityId,
    /// The tick that it goes up to.
    until: i64,
}

impl OwnedEntities {
    /// Prepares this frame's ticks, and appends the entities that need them to `simulated`.
    pub fn begin_simulation(
        &mut self,
        functions: &Functions,
        time: PredictionTime,
        scene: &Scene,
        simulated: &mut Vec<EntityId>,
    ) {
        self.steered.clear();
        for (&id, owned) in &mut self.entities {
            let def = self.catalog.def(owned.kind);
            if owned.begin_simulation(def, functions, time, || scene.fresh_tick(id)) {
                simulated.push(id);
                let has_inputs =
                    def.traits.simulated.as_ref().is_some_and(|it| !it.inputs.is_empty());
                self.steered.extend(has_inputs.then_some(id));
            }
        }
        let (catalog, entities) = (&self.catalog, &self.entities);
        self.predicted_events.begin_frame(
            self.read_time.now,
            |EventKey { entity, time, .. }| {
                let is_waiting = |owned: &OwnedEntity| {
                    let tick = SimulatedKind::of(catalog.def(owned.kind))?.ticks(time);
                    Some(!owned.prediction()?.predictor()?.is_acknowledged(tick))
                };
                entities.get(&entity).and_then(is_waiting) != Some(true)
            },
        );
    }

    pub fn due(&mut self, id: EntityId, sim: SimulatedKind) -> Option<DueTick<'_>> {
        let due = self.entities.get_mut(&id)?.prediction_mut()?.due(sim)?;
        self.predicted_events.undo_from(id, sim.seconds(due.track.at()));
        Some(due)
    }

    /// What predicts an entity, if the server moves it by this client's inputs.
    pub fn predictor(&mut self, id: EntityId) -> Option<&mut Predictor> {
        self.entities.get_mut(&id)?.prediction_mut()?.predictor_mut()
    }

    /// Writes some groups of an entity, as dead reckoning has them at a time.
    pub fn read_moving(&self, id: EntityId, groups: Groups, time: Seconds, record: &mut [u8]) {
        if let Some(owned) = self.entities.get(&id) {
            let def = self.catalog.def(owned.kind);
            groups.iter().for_each(|group| owned.read_group(def, group, time, record));
        }
    }

    /// Writes an entity's simulated group as it was at a time, if that is simulated here. Returns false
    /// if the entity did not exist yet.
    pub fn read_simulated(&self, id: EntityId, time: Seconds, record: &mut [u8]) -> bool {
        let predicted = self.entities.get(&id).and_then(|owned| {
            SimulatedKind::of(self.catalog.def(owned.kind)).zip(owned.prediction())
        });
        predicted.is_none_or(|(sim, prediction)| prediction.track().read_at(sim, time, record))
    }

    /// Ends this frame's ticks, leaving this share of any correction.
    pub fn end_ticks(&mut self, fade: f64) {
        for owned in self.entities.values_mut() {
            owned.end_ticks(self.catalog.def(owned.kind), fade);
        }
    }

    /// Whether the server moves any of them by its inputs.
    pub fn is_predicting(&self) -> bool {
        self.steered.iter().filter_map(|id| self.entities.get(id)).any(OwnedEntity::is_predicted)
    }

    /// Reconciles a predicted entity with the server's sample, and returns whether the prediction
    /// was wrong.
    pub fn reconcile(&mut self, id: EntityId, sample: Sample) -> bool {
        self.entities
            .get_mut(&id)
            .is_some_and(|owned| owned.reconcile(self.catalog.def(owned.kind), sample))
    }

    /// Notes the reports in the packet that has just been sent.
    pub fn note_packet(&mut self, sequence: i64) {
        for ((handle, group), update) in self.outbox.queue.chosen() {
            let entity = EntityId::from_handle(handle, self.me);
            if Groups::simulated(self.catalog.def(update.kind)).contains(group)
                && let Some(&(_, until)) =
                    self.entities.get(&entity).and_then(|it| it.prediction()?.report())
            {
                if self.reports_in_flight.len() == MAX_REPORTS_IN_FLIGHT {
                    self.reports_in_flight.pop_front();
                }
                self.reports_in_flight.push_back(SentReport { sequence, entity, until });
            }
        }
    }

    /// Applies the server's acknowledgements. What a delivered report had need not be repeated.
    pub fn acknowledge(&mut self, verdicts: &Verdicts) {
        self.outbox.queue.acknowledge(verdicts);
        let newest = verdicts.delivered.newest();
        while let Some(report) = self.reports_in_flight.pop_front_if(|it| it.sequence <= newest) {
            if let Some(predictor) = self
                .predictor(report.entity)
                .filter(|_| verdicts.delivered.contains(report.sequence))
            {
                predictor.acknowledge(report.until);
            }
        }
    }

    /// See [`OwnedEntity::hurry_inputs`]. This is the latest time of any entity.
    pub(super) fn hurry_inputs(&mut self) -> Option<Seconds> {
        let times = self.steered.iter().filter_map(|id| {
            let owned = self.entities.get_mut(id)?;
            owned.hurry_inputs(self.catalog.def(owned.kind))
        });
        times.reduce(f64::max)
    }
}
