//! The room's timeline: all that the server simulates advances together, tick by tick.
//!
//! A tick is run once every player's inputs for it have come. So the room is a little behind its clock,
//! by the slowest player's delay. It never waits longer than [`MAX_LAG`].

use super::State;
use super::simulated::{FollowedSimulation, ServerSimulation, TrueSimulation};
use super::writes::Change;
use crate::groups::Groups;
use crate::server::keys::EntityKey;
use crate::simulation::{Coupling, DueTick, Functions, MAX_LAG, SimulatedKind, Track};
use crate::time::Seconds;
use crate::wire::bytes::Reader;
use crate::wire::catalog::Kind;
use crate::wire::input_report::InputReport;
use crate::{ClientId, EntityId};

/// On a server with no function for an authoritative kind, an owner who sends inputs is sent the
/// entity's state this often. That undoes its prediction.
const RESEND_STATE_AFTER: Seconds = 0.5;
/// Less than any tick, and more than any rounding of a time.
const INSTANT: Seconds = 1e-6;

#[derive(Debug, Default)]
pub(super) struct Timeline {
    /// The kinds that the server has a function for.
    kinds: Vec<Kind>,
    /// Every tick that begins by this time has been run.
    time: Seconds,
    /// How far that was behind the clock, at the last update.
    lag: Seconds,
}

impl State {
    /// Has the entities of these kinds simulated from now on.
    pub fn simulate(&mut self, kinds: &[Kind]) {
        self.timeline.kinds = kinds.to_vec();
    }

    /// Prepares this update's ticks, and returns the entities that may need some.
    pub fn begin_simulation(&mut self, functions: &Functions) -> Vec<EntityId> {
        let keys: Vec<_> = self.work.simulated.iter().copied().collect();
        for &key in &keys {
            self.start_simulation(key);
        }
        let (read_time, now) = (self.read_time, self.now());
        let time = self.inputs_known_until(&keys).clamp(now - MAX_LAG, now);
        self.bring_in_newcomers(&keys, functions);
        self.timeline.time = self.timeline.time.max(time);
        self.timeline.lag = now - self.timeline.time;

        let mut simulated = Vec::new();
        for key in keys {
            let edited = self.edit(key);
            let (entity, Some(sim)) = (edited.entity, SimulatedKind::of(edited.def)) else {
                continue;
            };
            let until = sim.next_tick(entity.ends_at.map_or(time, |end| end.min(time)));
            let (id, coupling) = (entity.id(), functions.coupling(entity.kind()));
            match &mut entity.simulation {
                Some(ServerSimulation::True(it)) => {
                    it.begin_simulation(sim, until, coupling, read_time)
                }
                Some(ServerSimulation::Followed(it)) => {
                    it.begin_simulation(sim, entity.publisher.sample(sim.group()), now)
                }
                None => continue,
            }
            simulated.push(id);
        }
        simulated
    }

    /// The next tick of an entity, if one is due.
    pub fn due_tick(&mut self, key: EntityKey, sim: SimulatedKind) -> Option<DueTick<'_>> {
        self.entities[key].simulation.as_mut()?.due(sim)
    }

    /// Skips the rest of an entity's ticks, if the server has authority over it. Returns whether it has.
    pub fn skip_ticks(&mut self, key: EntityKey) -> bool {
        let edited = self.edit(key);
        let simulation = SimulatedKind::of(edited.def).zip(edited.entity.true_simulation_mut());
        simulation.map(|(sim, simulation)| simulation.give_up(sim)).is_some()
    }

    /// Applies an owner's report of its inputs from `time` on, which has been checked.
    pub fn apply_inputs(&mut self, key: EntityKey, time: Seconds, report: &[u8]) -> Change {
        self.start_simulation(key);
        let (now, mut edited) = (self.now(), self.edit(key));
        let Some(sim) = SimulatedKind::of(edited.def) else { return Change::default() };
        if let Some(simulation) = edited.entity.true_simulation_mut() {
            if let Ok((report, _)) = InputReport::read(sim.def, sim.simulated, &mut Reader(report))
            {
                simulation.receive(sim, time, report, now);
            }
        } else if now - edited.entity.sample(sim.group()).time > RESEND_STATE_AFTER {
            edited.entity.publisher.publish(sim.def, sim.group(), now);
            return edited.count_samples(Groups::simulated(sim.def)).into();
        }
        Change::default()
    }

    /// Whether a client's inputs have been run, up to those of the tick that begins at `time`.
    pub fn has_run_inputs(&self, client: ClientId, time: Seconds) -> bool {
        let is_over = |key: EntityKey| self.entities[key].ends_at().is_some_and(|end| end <= time);
        self.owned(client).iter().filter(|&&key| !is_over(key)).all(|&key| {
            self.true_simulation(key)
                .is_none_or(|(sim, simulation)| simulation.has_run_inputs(sim, sim.tick_at(time)))
        })
    }

    /// Whether an entity has ticks left to run before its lifetime ends.
    pub(super) fn has_ticks_left(&self, key: EntityKey) -> bool {
        let simulation = self.true_simulation(key).zip(self.entities[key].ends_at());
        simulation
            .is_some_and(|((sim, simulation), end)| simulation.track().at() < sim.next_tick(end))
    }

    /// Starts to simulate an entity, if the server has its function and has not started yet.
    pub(super) fn start_simulation(&mut self, key: EntityKey) {
        let (entity, now) = (&mut self.entities[key], self.read_time.now);
        let is_new = entity.simulation.is_none() && self.timeline.kinds.contains(&entity.kind());
        let Some(sim) = SimulatedKind::of(self.catalog.def(entity.kind()))
            .filter(|_| is_new && !entity.has_ended)
        else {
            return;
        };
        let (group, publisher) = (sim.group(), &entity.publisher);
        let has_owner = entity.owner.is_some() && !sim.def.groups[group].server;
        if has_owner && !sim.simulated.authoritative {
            let simulation = FollowedSimulation::new(sim, publisher.sample(group));
            entity.simulation = Some(ServerSimulation::Followed(Box::new(simulation)));
            return;
        }
        // A client's spawn starts from its sample, as that client's prediction does.
        let is_from_sample = has_owner && !entity.id().is_the_servers() && !entity.is_loaded;
        let track = if is_from_sample {
            Track::of(sim, publisher.sample(group)).0
        } else {
            let (time, mut record) = (publisher.observed_at(group), sim.def.defaults.clone());
            publisher.read(sim.def, group, time, &mut record);
            sim.round_inputs(&mut record);
            // What the rules have just spawned joins the room at its next tick.
            let tick = if entity.is_pending {
                sim.next_tick(time - self.timeline.lag)
            } else {
                sim.ticks(time)
            };
            let mut track = Track::new(sim, tick, &record);
            track.backdate_birth();
            track
        };
        let simulation = TrueSimulation::new(sim, track, !is_from_sample, has_owner, now);
        entity.simulation = Some(ServerSimulation::True(Box::new(simulation)));
    }

    /// The time up to which every player who is not silent has sent inputs.
    fn inputs_known_until(&self, keys: &[EntityKey]) -> Seconds {
        let known_until = |&key: &EntityKey| {
            let (sim, simulation) = self.true_simulation(key)?;
            let time = sim.seconds(simulation.waits_at(sim, self.now())?) - INSTANT;
            // An owner stops reporting when the entity's lifetime ends.
            self.entities[key].ends_at().is_none_or(|end| self.now() < end).then_some(time)
        };
        keys.iter().filter_map(known_until).fold(f64::INFINITY, f64::min)
    }

    /// A client's spawn may come after the room has run its first ticks. It can catch up by itself,
    /// unless it is stepped together with entities that have run them. Then it starts late.
    fn bring_in_newcomers(&mut self, keys: &[EntityKey], functions: &Functions) {
        let (mut ahead, mut behind) = (Vec::new(), Vec::new());
        for &key in keys {
            let kind = self.entities[key].kind();
            if let Some((sim, simulation)) = self.true_simulation(key)
                && functions.coupling(kind) == Coupling::Together
            {
                match simulation.track().at() < sim.next_tick(self.timeline.time) {
                    true => behind.push((key, functions.key(kind))),
                    false if ahead.contains(&functions.key(kind)) => {}
                    false => ahead.push(functions.key(kind)),
                }
            }
        }
        for (key, _) in behind.into_iter().filter(|(_, function)| ahead.contains(function)) {
            let (time, edited) = (self.timeline.time, self.edit(key));
            if let Some((sim, simulation)) =
                SimulatedKind::of(edited.def).zip(edited.entity.true_simulation_mut())
            {
                simulation.skip_to(sim, sim.next_tick(time));
            }
        }
    }

    fn true_simulation(&self, key: EntityKey) -> Option<(SimulatedKind<'_>, &TrueSimulation)> {
        SimulatedKind::of(self.def(key)).zip(self.entities[key].true_simulation())
    }
}
