//! Client-side prediction of an `@authoritative` entity. Its owner sends only inputs, and predicts the
//! server's result.

use super::follower::Follower;
use super::input_log::InputLog;
use super::kind::SimulatedKind;
use crate::time::Seconds;
use crate::wire::input_changes::{InputChange, MAX_CHANGES};
use crate::wire::input_report::InputReport;
use crate::wire::sample::Sample;

/// The server is sent a report this often, and at once after a sudden change.
pub(crate) const REPORT_PERIOD: Seconds = 0.045;
/// The same for an entity that has no inputs. A server with no function answers with its state.
const IDLE_REPORT_PERIOD: Seconds = 0.5;
/// A change this old has missed its tick. It is repeated only if it has a press.
const MISSED_AFTER: Seconds = 0.5;

#[derive(Debug)]
pub(crate) struct Predictor {
    pub follower: Follower,
    /// The inputs from the first tick that the server is not known to have.
    unacknowledged: InputLog,
    acknowledged: i64,
    /// False while it has only the sample that it started from, which this client may have made up.
    has_servers_sample: bool,
    /// A report is sent as soon as this tick has been run.
    urgent_tick: Option<i64>,
    reported_at: Seconds,
}

impl Predictor {
    pub fn new(sim: SimulatedKind, sample: &Sample, first_new_tick: i64) -> Self {
        let mut follower = Follower::new(sim, sample);
        follower.has_run(first_new_tick);
        Self {
            unacknowledged: follower.track().inputs.clone(),
            acknowledged: follower.track().at(),
            follower,
            has_servers_sample: false,
            urgent_tick: None,
            reported_at: f64::NEG_INFINITY,
        }
    }

    pub fn push_input(&mut self, sim: SimulatedKind, change: InputChange) {
        let tick = change.tick;
        // Ticks run backwards only when the clock steps.
        self.acknowledged = self.acknowledged.min(tick);
        self.unacknowledged.push(change.clone());
        self.follower.push_input(change);
        if self.follower.track().inputs.is_sudden(sim, tick) {
            self.urgent_tick = Some(i64::MIN);
        }
    }

    /// Reconciliation: see [`Follower::reconcile`].
    pub fn reconcile(&mut self, sim: SimulatedKind, sample: &Sample) -> bool {
        self.has_servers_sample = true;
        self.follower.reconcile(sim, sample)
    }

    /// Whether the server has sent a sample of a later tick than this one.
    pub fn has_later_sample(&self, sample: &Sample) -> bool {
        self.has_servers_sample && self.follower.sample().time > sample.time
    }

    /// Has a report sent as soon as this tick has been run.
    pub fn hurry(&mut self, tick: i64) {
        self.urgent_tick = Some(self.urgent_tick.map_or(tick, |earlier| earlier.min(tick)));
    }

    /// Whether the server is known to have the inputs of a tick.
    pub fn is_acknowledged(&self, tick: i64) -> bool {
        tick < self.acknowledged
    }

    /// Notes that the server has a report of the ticks before `until`.
    pub fn acknowledge(&mut self, until: i64) {
        self.acknowledged = self.acknowledged.max(until);
        self.unacknowledged.forget_before(self.acknowledged);
    }

    /// Whether it is time for a report. The ticks before `until` have been run.
    pub fn is_report_due(&self, sim: SimulatedKind, until: i64, now: Seconds) -> bool {
        let period =
            if sim.simulated.inputs.is_empty() { IDLE_REPORT_PERIOD } else { REPORT_PERIOD };
        self.urgent_tick.is_some_and(|tick| tick < until)
            || !(self.reported_at..self.reported_at + period).contains(&now)
    }

    /// A report of all the inputs that the server may lack, and the tick that it goes up to.
    pub fn report(&mut self, sim: SimulatedKind, until: i64, now: Seconds) -> (Sample, i64) {
        self.urgent_tick = None;
        self.reported_at = now;
        self.unacknowledged.keep_presses_before(
            sim,
            until - sim.ticks(MISSED_AFTER),
            4 * MAX_CHANGES,
        );
        let from = self.acknowledged.min(until);
        let first = InputChange { tick: 0, inputs: self.unacknowledged.at(sim, from) };
        let changes = [first].into_iter().chain(self.unacknowledged.relative_to(from)).collect();
        let (payload, ticks) =
            InputReport { changes, until: until - from }.encode(sim.def, sim.simulated);
        (Sample { time: sim.sample_time(from), payload }, from + ticks)
    }
}
