//! What becomes of an entity whose owner falls silent, or changes.

use super::writes::{Change, EntityMut};
use crate::ClientId;
use crate::groups::Groups;
use crate::motion;
use crate::simulation::SimulatedKind;
use crate::time::{Seconds, to_wire_time};
use crate::wire::payload;
use crate::wire::sample::Sample;

impl EntityMut<'_> {
    /// Stops it where dead reckoning has it at a time, since its owner is silent.
    pub fn halt(&mut self, time: Seconds) -> Change {
        let (def, entity) = (self.def, &mut *self.entity);
        let moving = Groups::matching(def, |group| {
            !def.groups[group].server
                && (entity.publisher.is_moving(def, group)
                    || Groups::simulated(def).contains(group))
        });
        let sim = SimulatedKind::of(def);
        // The timeline releases the keys of an authoritative entity.
        let moving = if def.authoritative().is_some() {
            moving.without(Groups::simulated(def))
        } else {
            moving
        };
        let mut record = def.defaults.clone();
        for group in moving.iter() {
            let time = to_wire_time(time).max(entity.publisher.sample(group).time);
            entity.publisher.read(def, group, time, &mut record);
            // Dead reckoning may have taken it into a wall, which the function could not undo.
            if let Some(sim) = sim.filter(|sim| sim.group() == group) {
                sim.copy(&sim.simulated.state, entity.publisher.published(), &mut record);
                sim.set_inputs(&sim.released(&sim.inputs(&record)), &mut record);
            }
            motion::stop_group(def, group, &mut record);
            entity.authorities[group].halted = Some(entity.publisher.sample(group).clone());
            let payload = payload::encode(
                def,
                group,
                &record,
                entity.publisher.motion_header(group).unboosted(),
            );
            entity.publisher.adopt(def, group, Sample { time, payload });
        }
        self.count_samples(moving).into()
    }

    /// Restores the owner's last samples. The owner does not know of the halt, and assumes that
    /// viewers still predict from them.
    pub fn unhalt(&mut self) -> Change {
        let (def, entity) = (self.def, &mut *self.entity);
        let restored = (0..def.groups.len()).filter_map(|group| {
            entity.publisher.adopt(def, group, entity.authorities[group].halted.take()?);
            Some(group)
        });
        let restored = restored.collect();
        self.count_samples(restored).into()
    }

    /// Leaves it where it was stopped, since its owner will send its state anew.
    pub fn forget_halt(&mut self) {
        self.entity.authorities.iter_mut().for_each(|authority| authority.halted = None);
    }

    /// See [`super::speed_check::SpeedCheck::excuse_since`].
    pub fn excuse_movement_since(&mut self, time: Seconds) {
        self.entity.speed_check.excuse_since(time);
    }

    /// Stops it where its owner had it at a time, since that has left, unless the server's function moves it.
    /// Returns the groups that have new samples.
    pub fn abandon(&mut self, time: Seconds) -> Groups {
        if self.entity.simulation.is_none() { self.halt(time).groups } else { Groups::default() }
    }

    /// Starts a new epoch in every group that an owner writes, from the present state. Returns
    /// those groups. The new owner may have `taken` the entity.
    pub(super) fn change_owner(&mut self, owner: Option<ClientId>, taken: bool) -> Groups {
        let groups = Groups::of_owner(self.def);
        if let Some(sim) = SimulatedKind::of(self.def).filter(|sim| groups.contains(sim.group())) {
            self.hand_over_simulation(sim, owner.is_some());
        }
        self.entity.owner = owner;
        self.entity.write_detector = None;
        self.entity.speed_check.end_dash();
        for group in groups.iter() {
            // It is not dead reckoned to the present, where it may never have been.
            let written_at = self.entity.publisher.observed_at(group);
            if !Groups::simulated(self.def).contains(group)
                && to_wire_time(written_at) > self.entity.sample(group).time
            {
                self.entity.publisher.publish(self.def, group, written_at);
            }
            self.entity.authorities[group].change_owner(taken);
        }
        self.entity.restart_edits(self.def);
        self.count_samples(groups)
    }

    /// Releases its keys, and publishes the state that the next owner goes on from.
    fn hand_over_simulation(&mut self, sim: SimulatedKind, has_owner: bool) {
        let (def, group, now) = (self.def, sim.group(), self.read_time.now);
        if let Some(simulation) = self.entity.true_simulation_mut() {
            simulation.change_owner(sim, has_owner, now);
            self.publish_simulation(true);
            if !sim.simulated.authoritative {
                self.entity.simulation = None;
            }
            return;
        }
        let mut record = self.entity.record(def, self.read_time);
        sim.set_inputs(&sim.released(&sim.inputs(&record)), &mut record);
        let time = if self.entity.is_simulation_behind(sim) {
            self.entity.sample(group).time
        } else {
            now
        };
        self.entity.publisher.replace(def, group, &record, time);
        self.entity.simulation = None;
    }
}
