//! The simulated part of an entity that this client owns.

use crate::publisher::{Publisher, ReadTime};
use crate::simulation::{Author, Due, InputBuffer, Predictor, SimulatedKind, Track};
use crate::time::Seconds;
use crate::wire::message::Sample;
use crate::wire::motion_header::MotionHeader;

/// Inputs that were written during a stall count from this long before its end.
const LONGEST_FRAME: Seconds = 0.25;

#[derive(Debug)]
enum Mind {
    /// The client's result is the truth.
    Author(Author),
    /// The server's is. With the last report of inputs, and the last sample that has come.
    Predictor(Predictor, Sample, Sample),
}

#[derive(Debug)]
pub(super) struct Pilot {
    mind: Mind,
    input_buffer: InputBuffer,
    /// As the game last read it.
    shown: Vec<u8>,
}

impl Pilot {
    /// Starts from a sample. Ticks before `fresh` have been run here already.
    pub fn new(sim: SimulatedKind, sample: &Sample, fresh: i64) -> Self {
        let Track { at, state, .. } = Track::of(sim, sample);
        let mind = match sim.simulated.authoritative {
            true => {
                Mind::Predictor(Predictor::new(sim, sample, fresh), sample.clone(), sample.clone())
            }
            false => Mind::Author(Author::new(sim, sample, fresh)),
        };
        Self { mind, input_buffer: InputBuffer::new(at, &state), shown: state }
    }

    /// Notes that the sample which it started from was never sent.
    pub fn owe(&mut self) {
        if let Mind::Author(author) = &mut self.mind {
            author.force_publish();
        }
    }

    pub fn track(&self) -> Option<&Track> {
        match &self.mind {
            Mind::Author(author) => Some(author.track()),
            Mind::Predictor(predictor, ..) => predictor.follower.track().map(|(track, _)| track),
        }
    }

    /// Takes what the game has written. Returns whether some of it is not the game's to write.
    pub fn write(&mut self, sim: SimulatedKind, record: &[u8], teleports: bool) -> bool {
        self.input_buffer.write(sim, record);
        let written = sim.written(record, &self.shown);
        match &mut self.mind {
            Mind::Author(author) if teleports || !written.is_empty() => {
                author.amend(
                    sim,
                    &written,
                    [&self.shown, record],
                    teleports || sim.is_teleport(&self.shown, record),
                );
                false
            }
            _ => !written.is_empty(),
        }
    }

    /// Decides the inputs of this frame's ticks, and of those that are `delay` ahead.
    pub fn begin_simulation(&mut self, sim: SimulatedKind, read_time: ReadTime, delay: Seconds) {
        let from = read_time.before.max(read_time.now - LONGEST_FRAME);
        let ticks = [from, read_time.now].map(|time| sim.after(time) + sim.ticks(delay));
        match &mut self.mind {
            Mind::Author(author) => {
                author.begin_simulation(sim, sim.after(read_time.now));
                self.input_buffer.decide(sim, ticks, |change| author.steer(change));
            }
            Mind::Predictor(predictor, ..) => {
                predictor.follower.begin_simulation(sim, read_time.now);
                self.input_buffer.decide(sim, ticks, |change| predictor.steer(sim, change));
            }
        }
    }

    pub fn due(&mut self, sim: SimulatedKind) -> Option<Due<'_>> {
        match &mut self.mind {
            Mind::Author(author) => author.due(sim),
            Mind::Predictor(predictor, ..) => predictor.due(sim),
        }
    }

    /// Ends the frame at `now`, which this share of any correction outlives.
    pub fn draw(&mut self, sim: SimulatedKind, now: Seconds, fade: f64) {
        match &mut self.mind {
            Mind::Author(author) => author.track().draw(sim, now, &[], &mut self.shown),
            Mind::Predictor(predictor, ..) => {
                predictor.follower.fade(fade);
                predictor.follower.draw(sim, now, &mut self.shown);
            }
        }
        self.input_buffer.read(sim, &mut self.shown);
    }

    pub fn read(&self, sim: SimulatedKind, record: &mut [u8]) {
        sim.copy(&sim.def.groups[sim.group()].leaves, &self.shown, record);
    }

    /// Returns whether there is something new for [`Self::sample`] to give.
    pub fn publish(
        &mut self,
        sim: SimulatedKind,
        publisher: &mut Publisher,
        now: Seconds,
        hurried: bool,
    ) -> bool {
        let group = sim.group();
        match &mut self.mind {
            Mind::Author(author) => {
                let sample = author.publish(sim, publisher.motion_header(group), now, hurried);
                sample.map(|sample| publisher.adopt(sim.def, group, sample)).is_some()
            }
            Mind::Predictor(predictor, report, _) => {
                let sample = predictor.publish(sim, self.input_buffer.decided_until(), now);
                sample.map(|sample| *report = sample).is_some()
            }
        }
    }

    /// What the server is to be sent, if that is not the source's sample.
    pub fn sample(&self) -> Option<&Sample> {
        match &self.mind {
            Mind::Author(_) => None,
            Mind::Predictor(_, report, _) => Some(report),
        }
    }

    /// Takes the server's word on an entity that is predicted. Returns whether the guess was wrong.
    pub fn reconcile(&mut self, sim: SimulatedKind, sample: Sample) -> bool {
        let Mind::Predictor(predictor, _, last) = &mut self.mind else { return false };
        let teleport_count = |sample: &Sample| {
            MotionHeader::of(&sim.def.groups[sim.group()], &sample.payload).teleport_count
        };
        let teleports = teleport_count(&sample) != teleport_count(last);
        let is_wrong = *last != sample && predictor.reconcile(sim, &sample, teleports);
        *last = sample;
        is_wrong && !teleports
    }

    /// Takes the leaves of a sample that the server has overruled.
    pub fn overrule(&mut self, sim: SimulatedKind, sample: &Sample, leaves: &[usize]) {
        match &mut self.mind {
            Mind::Author(author) => {
                let leaves: Vec<_> =
                    leaves.iter().copied().filter(|it| sim.simulated.state.contains(it)).collect();
                author.overrule(sim, &leaves, &Track::of(sim, sample).state);
            }
            // A later sample may have overtaken it, and that has the same news.
            Mind::Predictor(_, _, last) if last.time > sample.time => {}
            Mind::Predictor(predictor, _, last) => {
                predictor.reconcile(sim, sample, true);
                *last = sample.clone();
            }
        }
    }
}
