//! The simulated part of an entity, on a server that has the function for it.

use crate::publisher::ReadTime;
use crate::simulation::{
    Author, DueTick, Follower, INPUT_WINDOW, InputBuffer, SimulatedKind, Track,
};
use crate::time::Seconds;
use crate::wire::input_changes::InputChange;
use crate::wire::motion_header::MotionHeader;
use crate::wire::sample::Sample;

/// An owner's inputs are taken up to this far ahead of the clock, and wait there for it.
const MAX_AHEAD: Seconds = 0.5;

/// Where the inputs of an entity that the server moves come from.
#[derive(Debug)]
enum Steering {
    Rules(InputBuffer),
    /// Its ticks run as its inputs come, so loss costs it nothing.
    Owner {
        known_until: i64,
        last: Vec<u8>,
    },
}

#[derive(Debug)]
pub(super) struct ServerSimulation {
    /// `None` if the owner has authority.
    truth: Option<(Author, Steering)>,
    /// What the rules read of a client's entity: the sample with this `version`, run on to now.
    present: Follower,
    version: Option<u32>,
    /// What the rules have written since the last ticks.
    written: Option<Vec<u8>>,
}

impl ServerSimulation {
    pub fn new(sim: SimulatedKind, sample: &Sample, is_the_servers: bool) -> Self {
        let Track { at, state, .. } = Track::of(sim, sample);
        let steering = match (is_the_servers, sim.simulated.authoritative) {
            (true, _) => Some(Steering::Rules(InputBuffer::new(at, &state))),
            (false, true) => Some(Steering::Owner { known_until: at, last: state }),
            (false, false) => None,
        };
        let truth = steering.map(|steering| (Author::new(sim, sample, at), steering));
        Self { truth, present: Follower::default(), version: None, written: None }
    }

    /// Whether the server's result is the truth.
    pub fn is_truth(&self) -> bool {
        self.truth.is_some()
    }

    /// Prepares this update's ticks. The entity's present sample has this `version`.
    pub fn begin_simulation(
        &mut self,
        sim: SimulatedKind,
        read_time: ReadTime,
        sample: &Sample,
        version: u32,
    ) {
        let (until, was_written) = (sim.next_tick(read_time.now), self.written.take().is_some());
        match &mut self.truth {
            Some((author, Steering::Rules(input_buffer))) => {
                author.begin_simulation(sim, until);
                return input_buffer
                    .decide(sim, author.track().at..until, |change| author.push_input(change));
            }
            Some((author, Steering::Owner { known_until, .. })) => {
                author.begin_simulation(
                    sim,
                    (*known_until).clamp(until - sim.ticks(INPUT_WINDOW), until),
                );
                // Whatever is run beyond the truth will be run again.
                self.present.has_run(i64::MAX);
            }
            None => {}
        }
        self.present.fade(0.0);
        if self.version.replace(version) != Some(version) {
            if was_written {
                self.present.forget_tracks();
            }
            self.present.take(Track::of(sim, sample), sim.teleport_count(sample));
        }
        self.present.begin_simulation(sim, read_time.now);
    }

    pub fn due(&mut self, sim: SimulatedKind) -> Option<DueTick<'_>> {
        self.truth
            .as_mut()
            .and_then(|(author, _)| author.due(sim))
            .or_else(|| self.present.due(sim))
    }

    /// Writes the group into `record`, as the rules are to read it.
    pub fn read(&self, sim: SimulatedKind, now: Seconds, record: &mut [u8]) {
        match (&self.written, &self.truth) {
            (Some(written), _) => sim.copy(&sim.def.groups[sim.group()].leaves, written, record),
            (None, Some((author, Steering::Rules(input_buffer)))) => {
                author.track().draw(sim, now, &[], record);
                input_buffer.read(sim, record);
            }
            (None, _) => self.present.draw_truth(sim, now, record),
        }
    }

    /// Applies what the rules write, having read `present`. Returns whether that changes the truth.
    pub fn write(
        &mut self,
        sim: SimulatedKind,
        record: &[u8],
        present: &[u8],
        teleports: bool,
    ) -> bool {
        let leaves = sim.written(record, present);
        let changes = teleports || !leaves.is_empty();
        let is_steered = matches!(self.truth, Some((_, Steering::Rules(_))));
        if changes || is_steered {
            self.written = Some(record.to_vec());
        }
        let Some((author, steering)) = &mut self.truth else { return false };
        if let Steering::Rules(input_buffer) = steering {
            input_buffer.write(sim, record);
        }
        if changes {
            let is_teleport = teleports || sim.is_teleport(present, record);
            let position = sim
                .def
                .position
                .iter()
                .filter(|leaf| is_teleport && sim.simulated.state.contains(leaf));
            author.amend(
                sim,
                &position.copied().chain(leaves).collect::<Vec<_>>(),
                present,
                record,
                is_teleport,
            );
        }
        changes
    }

    /// Handles an owner's report of its inputs. It cannot take back any that it has announced.
    pub fn push_input(&mut self, sim: SimulatedKind, report: &Sample, now: Seconds) {
        let Some((author, Steering::Owner { known_until, last })) = &mut self.truth else { return };
        let (report, horizon) = (Track::of(sim, report), sim.next_tick(now + MAX_AHEAD));
        let mut changes = report.input_changes;
        changes.push_front(InputChange { tick: report.at, inputs: report.state });
        let end = changes.back().map_or(report.at, |change| change.tick).min(horizon);
        let in_force =
            changes.partition_point(|change| change.tick <= *known_until).saturating_sub(1);
        for InputChange { tick, inputs } in
            changes.drain(in_force..).filter(|it| it.tick.max(*known_until) < end)
        {
            if !sim.same(&sim.simulated.inputs, &inputs, last) {
                last.clone_from(&inputs);
                author.push_input(InputChange {
                    tick: tick.max(*known_until).max(author.track().at),
                    inputs,
                });
            }
        }
        *known_until = end.max(*known_until);
    }

    /// Resets the inputs of an owner that has fallen silent.
    pub fn release(&mut self, sim: SimulatedKind) {
        if let Some((author, Steering::Owner { last, known_until })) = &mut self.truth {
            last.clone_from(&sim.def.defaults);
            author.push_input(InputChange {
                tick: author.track().at.max(*known_until),
                inputs: last.clone(),
            });
        }
    }

    /// A new sample, if the server has authority and viewers need one. The last had this `header`.
    pub fn publish(
        &mut self,
        sim: SimulatedKind,
        header: MotionHeader,
        now: Seconds,
        ignores_rate: bool,
    ) -> Option<Sample> {
        self.truth.as_mut()?.0.publish(sim, header, now, ignores_rate)
    }

    /// Makes the truth exactly what an owner that has just been overruled goes on from.
    pub fn round(&mut self, sim: SimulatedKind) {
        if let Some((author, _)) = &mut self.truth {
            author.round(sim);
        }
    }
}
