//! Client-side prediction: the simulated group of an entity that this client owns.

use crate::publisher::{Publisher, ReadTime};
use crate::simulation::{Author, DueTick, InputBuffer, Predictor, SimulatedKind, Track};
use crate::time::Seconds;
use crate::wire::sample::Sample;

/// After a long frame, new inputs are backdated by at most this much.
const MAX_FRAME: Seconds = 0.25;

#[derive(Debug)]
enum Authority {
    /// The client's result is the true state.
    Client(Author),
    /// The server's result is the true state.
    Server { predictor: Predictor, input_report: Sample, last_received: Sample },
}

#[derive(Debug)]
pub(super) struct Prediction {
    authority: Authority,
    input_buffer: InputBuffer,
    /// As the game last read it.
    shown: Vec<u8>,
}

impl Prediction {
    /// Starts from a sample. Ticks before `first_new_tick` have been run here already.
    pub fn new(sim: SimulatedKind, sample: &Sample, first_new_tick: i64) -> Self {
        let Track { at, state, .. } = Track::of(sim, sample);
        let authority = match sim.simulated.authoritative {
            true => Authority::Server {
                predictor: Predictor::new(sim, sample, first_new_tick),
                input_report: sample.clone(),
                last_received: sample.clone(),
            },
            false => Authority::Client(Author::new(sim, sample, first_new_tick)),
        };
        Self { authority, input_buffer: InputBuffer::new(at, &state), shown: state }
    }

    /// Has the present state published, since the sample that it started from was never sent.
    pub fn force_publish(&mut self) {
        if let Authority::Client(author) = &mut self.authority {
            author.force_publish();
        }
    }

    pub fn track(&self) -> Option<&Track> {
        match &self.authority {
            Authority::Client(author) => Some(author.track()),
            Authority::Server { predictor, .. } => {
                predictor.follower.track().map(|(track, _)| track)
            }
        }
    }

    /// Applies what the game has written. Returns whether it wrote state that only the server may.
    pub fn write(&mut self, sim: SimulatedKind, record: &[u8], teleports: bool) -> bool {
        self.input_buffer.write(sim, record);
        let written = sim.written(record, &self.shown);
        match &mut self.authority {
            Authority::Client(author) if teleports || !written.is_empty() => {
                author.amend(
                    sim,
                    &written,
                    &self.shown,
                    record,
                    teleports || sim.is_teleport(&self.shown, record),
                );
                false
            }
            _ => !written.is_empty(),
        }
    }

    /// Commits the inputs of this frame's ticks, and of those that are `delay` ahead.
    pub fn begin_simulation(&mut self, sim: SimulatedKind, read_time: ReadTime, delay: Seconds) {
        let from = read_time.before.max(read_time.now - MAX_FRAME);
        let tick_at = |time| sim.next_tick(time) + sim.ticks(delay);
        let ticks = tick_at(from)..tick_at(read_time.now);
        match &mut self.authority {
            Authority::Client(author) => {
                author.begin_simulation(sim, sim.next_tick(read_time.now));
                self.input_buffer.decide(sim, ticks, |change| author.push_input(change));
            }
            Authority::Server { predictor, .. } => {
                predictor.follower.begin_simulation(sim, read_time.now);
                self.input_buffer.decide(sim, ticks, |change| predictor.push_input(sim, change));
            }
        }
    }

    pub fn due(&mut self, sim: SimulatedKind) -> Option<DueTick<'_>> {
        match &mut self.authority {
            Authority::Client(author) => author.due(sim),
            Authority::Server { predictor, .. } => predictor.due(sim),
        }
    }

    /// Draws the frame at `now`. `fade` is the share of a correction's visible error to keep.
    pub fn draw(&mut self, sim: SimulatedKind, now: Seconds, fade: f64) {
        match &mut self.authority {
            Authority::Client(author) => author.track().draw(sim, now, &[], &mut self.shown),
            Authority::Server { predictor, .. } => {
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
        ignores_rate: bool,
    ) -> bool {
        let group = sim.group();
        match &mut self.authority {
            Authority::Client(author) => {
                let sample = author.publish(sim, publisher.motion_header(group), now, ignores_rate);
                sample.map(|sample| publisher.adopt(sim.def, group, sample)).is_some()
            }
            Authority::Server { predictor, input_report, .. } => {
                let sample = predictor.publish(sim, self.input_buffer.decided_until(), now);
                sample.map(|sample| *input_report = sample).is_some()
            }
        }
    }

    /// The report of inputs, if the server is sent that in place of the publisher's sample.
    pub fn sample(&self) -> Option<&Sample> {
        match &self.authority {
            Authority::Client(_) => None,
            Authority::Server { input_report, .. } => Some(input_report),
        }
    }

    /// Reconciles the prediction with the server's sample, and returns whether it was wrong.
    pub fn reconcile(&mut self, sim: SimulatedKind, sample: Sample) -> bool {
        let Authority::Server { predictor, last_received, .. } = &mut self.authority else {
            return false;
        };
        let teleports = sim.teleport_count(&sample) != sim.teleport_count(last_received);
        let is_wrong = *last_received != sample && predictor.reconcile(sim, &sample, teleports);
        *last_received = sample;
        is_wrong && !teleports
    }

    /// Adopts the leaves of a sample that the server has overruled.
    pub fn overrule(&mut self, sim: SimulatedKind, sample: &Sample, leaves: &[usize]) {
        match &mut self.authority {
            Authority::Client(author) => {
                let leaves: Vec<_> =
                    leaves.iter().copied().filter(|it| sim.simulated.state.contains(it)).collect();
                author.overrule(sim, &leaves, &Track::of(sim, sample).state);
            }
            // A later sample has overtaken this one, and includes the same correction.
            Authority::Server { last_received, .. } if last_received.time > sample.time => {}
            Authority::Server { predictor, last_received, .. } => {
                predictor.reconcile(sim, sample, true);
                *last_received = sample.clone();
            }
        }
    }
}
