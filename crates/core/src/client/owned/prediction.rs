//! Client-side prediction: the simulated group of an entity that this client owns.

use std::ops::Range;

use crate::publisher::{Publisher, ReadTime};
use crate::simulation::{
    Author, Coupling, DueTick, Follower, InputBuffer, Predictor, SimulatedKind, Track,
};
use crate::time::Seconds;
use crate::wire::sample::Sample;

/// After a long frame, new inputs are backdated by at most this much.
const MAX_FRAME: Seconds = 0.25;

/// The times of a frame, as a prediction needs them.
#[derive(Debug, Clone, Copy)]
pub(in crate::client) struct PredictionTime {
    pub read_time: ReadTime,
    /// The time at which others' entities are drawn. It falls behind while the server is silent.
    pub shown: Seconds,
    /// The game's `input_delay`.
    pub input_delay: Seconds,
    /// The least delay with which inputs reach the server in time.
    pub link_delay: Seconds,
}

#[derive(Debug)]
enum Authority {
    /// The client's result is the true state.
    Client(Box<Author>),
    /// The server's result is the true state.
    Server {
        predictor: Box<Predictor>,
        /// The last report of inputs, and the tick that it goes up to.
        report: Option<(Sample, i64)>,
    },
}

#[derive(Debug)]
pub(super) struct Prediction {
    authority: Authority,
    /// As the game last read it.
    shown: Vec<u8>,
    /// The time that it is drawn at.
    time: Seconds,
    /// The first tick that has not begun by this client's clock.
    until: i64,
    /// For how many ticks inputs are delayed.
    delay: i64,
}

impl Prediction {
    /// Starts from a sample. Ticks before `first_new_tick` have been run here already.
    pub fn new(
        sim: SimulatedKind,
        sample: &Sample,
        first_new_tick: i64,
        inputs: &mut InputBuffer,
    ) -> Self {
        let (track, mut shown) = (Track::of(sim, sample).0, sim.def.defaults.clone());
        let until = track.at();
        track.read(sim, until, &mut shown);
        inputs.start(sim, until, &sim.inputs(&shown));
        let authority = match sim.simulated.authoritative {
            true => Authority::Server {
                predictor: Box::new(Predictor::new(sim, sample, first_new_tick)),
                report: None,
            },
            false => Authority::Client(Box::new(Author::new(track, first_new_tick))),
        };
        Self { authority, shown, time: sample.time, until, delay: 0 }
    }

    /// Has the present state published, since the sample that it started from was never sent.
    pub fn force_publish(&mut self) {
        if let Authority::Client(author) = &mut self.authority {
            author.force_publish();
        }
    }

    pub fn track(&self) -> &Track {
        match &self.authority {
            Authority::Client(author) => author.track(),
            Authority::Server { predictor, .. } => predictor.follower.track(),
        }
    }

    /// What predicts the server's result, if that is the true state.
    pub fn predictor(&self) -> Option<&Predictor> {
        match &self.authority {
            Authority::Client(_) => None,
            Authority::Server { predictor, .. } => Some(predictor),
        }
    }

    pub fn predictor_mut(&mut self) -> Option<&mut Predictor> {
        match &mut self.authority {
            Authority::Client(_) => None,
            Authority::Server { predictor, .. } => Some(predictor),
        }
    }

    /// Goes on as someone else's entity, of which `sample` is the last that this client published.
    pub fn into_follower(self, sample: &Sample) -> Follower {
        match self.authority {
            Authority::Client(author) => Follower::continuing(author.into_track(), sample),
            Authority::Server { predictor, .. } => predictor.follower,
        }
    }

    /// Applies the state that the game has written. Returns whether only the server may write that.
    pub fn write(&mut self, sim: SimulatedKind, record: &[u8], teleports: bool) -> bool {
        let written = sim.written(record, &self.shown);
        match &mut self.authority {
            Authority::Client(author) if teleports || !written.is_empty() => {
                let is_teleport = teleports || sim.is_teleport(&self.shown, record);
                author.amend_drawn(sim, &written, Some(&self.shown), record, is_teleport);
                false
            }
            _ => !written.is_empty(),
        }
    }

    /// Commits the inputs of this frame's ticks, and of those that the delay puts ahead.
    pub fn begin_simulation(
        &mut self,
        sim: SimulatedKind,
        coupling: Coupling,
        time: PredictionTime,
        inputs: &mut InputBuffer,
    ) {
        let ReadTime { now, before } = time.read_time;
        self.until = sim.next_tick(now);
        self.time = if coupling == Coupling::Together { time.shown } else { now };
        self.delay = sim.ticks(time.input_delay);
        match &mut self.authority {
            Authority::Client(author) => {
                author.begin_simulation(sim, self.until, coupling, time.read_time)
            }
            Authority::Server { predictor, .. } => {
                self.delay = self.delay.max(sim.ticks(time.link_delay));
                predictor.follower.begin_simulation(sim, self.time);
            }
        }
        let from = sim.next_tick(before.max(now - MAX_FRAME));
        self.decide(sim, from + self.delay..self.until + self.delay, inputs);
    }

    /// The last tick that is needed for all the inputs so far to have had their effect.
    pub fn last_input_tick(&self, sim: SimulatedKind, inputs: &InputBuffer) -> i64 {
        let decided = || self.track().last_input_change().max(self.until - 1);
        inputs.last_undecided(sim).unwrap_or_else(decided)
    }

    /// Commits the inputs that have been written, though their ticks have not come. The frame at `now`
    /// would soon do that, but a message cannot wait for it.
    pub fn decide_early(&mut self, sim: SimulatedKind, now: Seconds, inputs: &mut InputBuffer) {
        if let Some(last) = inputs.last_undecided(sim) {
            let until = last.min(sim.next_tick(now) + self.delay) + 1;
            self.decide(sim, self.until + self.delay..until, inputs);
        }
    }

    /// Commits and reports all the inputs that have been written, since there will be no more.
    pub fn end_inputs(&mut self, sim: SimulatedKind, inputs: &mut InputBuffer) {
        let until = self.last_input_tick(sim, inputs) + 1;
        self.decide(sim, self.until + self.delay..until, inputs);
        if let Some(predictor) = self.predictor_mut() {
            predictor.hurry(i64::MIN);
            self.until = until;
        }
    }

    pub fn due(&mut self, sim: SimulatedKind) -> Option<DueTick<'_>> {
        match &mut self.authority {
            Authority::Client(author) => author.due(sim),
            Authority::Server { predictor, .. } => predictor.follower.due(sim),
        }
    }

    /// Draws the frame. `fade` is the share of a correction's visible error to keep.
    pub fn draw(&mut self, sim: SimulatedKind, fade: f64) {
        match &mut self.authority {
            Authority::Client(author) => author.track().draw(sim, self.time, &[], &mut self.shown),
            Authority::Server { predictor, .. } => {
                predictor.follower.fade(fade);
                predictor.follower.draw(sim, self.time, &mut self.shown);
            }
        }
    }

    pub fn read(&self, sim: SimulatedKind, record: &mut [u8]) {
        sim.copy(&sim.simulated.state, &self.shown, record);
    }

    /// Makes a new sample or a new report if one is due, and returns whether it has.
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
                let sample = author.publish(sim, publisher.motion_header(group), ignores_rate);
                sample.map(|sample| publisher.adopt(sim.def, group, sample)).is_some()
            }
            Authority::Server { predictor, report } => {
                let is_due = predictor.is_report_due(sim, self.until, now);
                if is_due {
                    *report = Some(predictor.report(sim, self.until, now));
                }
                is_due
            }
        }
    }

    /// The report of inputs that the server is sent in place of a sample, and the tick that it goes up to.
    pub fn report(&self) -> Option<&(Sample, i64)> {
        match &self.authority {
            Authority::Client(_) => None,
            Authority::Server { report, .. } => report.as_ref(),
        }
    }

    /// Adopts the leaves of a sample that the server has overruled.
    pub fn overrule(&mut self, sim: SimulatedKind, sample: &Sample, leaves: &[usize]) {
        match &mut self.authority {
            Authority::Client(author) => {
                let leaves: Vec<_> =
                    leaves.iter().copied().filter(|it| sim.simulated.state.contains(it)).collect();
                author.amend_drawn(sim, &leaves, None, Track::of(sim, sample).0.state(), false);
            }
            // A later sample has overtaken this one, and includes the same correction.
            Authority::Server { predictor, .. } if predictor.has_later_sample(sample) => {}
            Authority::Server { predictor, .. } => _ = predictor.reconcile(sim, sample),
        }
    }

    fn decide(&mut self, sim: SimulatedKind, ticks: Range<i64>, inputs: &mut InputBuffer) {
        inputs.decide(sim, ticks, |change| match &mut self.authority {
            Authority::Client(author) => author.push_input(sim, change),
            Authority::Server { predictor, .. } => predictor.push_input(sim, change),
        });
    }
}
