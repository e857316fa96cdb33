//! An owner's inputs as the server receives them: each change once, and nothing held for ever.

use super::author::Author;
use super::kind::SimulatedKind;
use crate::time::Seconds;
use crate::wire::input_changes::{InputChange, Inputs};
use crate::wire::input_report::InputReport;

/// A room waits for its players' inputs, but never falls further behind its clock than this.
pub(crate) const MAX_LAG: Seconds = 0.2;
/// Inputs are taken up to this far ahead of the clock, and wait there for it.
const MAX_AHEAD: Seconds = 0.5;
/// A silent owner's last inputs last this long. Then its keys are released, and the room stops waiting.
const RELEASE_AFTER: Seconds = 0.5;
/// That release is announced after this much silence, so that viewers know of it before it happens.
const ANNOUNCE_AFTER: Seconds = 0.25;

#[derive(Debug)]
pub(crate) struct InputQueue {
    /// The first tick that the owner has not reported.
    known_until: i64,
    /// The owner's newest change, at the owner's own tick for it.
    last: InputChange,
    heard_at: Seconds,
    is_released: bool,
}

impl InputQueue {
    /// For an owner who starts at `tick`, with the inputs that `author` has.
    pub fn new(author: &Author, tick: i64, now: Seconds) -> Self {
        let last =
            InputChange { tick: i64::MIN, inputs: author.track().inputs.last().inputs.clone() };
        Self { known_until: tick, last, heard_at: now, is_released: false }
    }

    /// The first tick that the room should not run yet, unless the owner is silent.
    pub fn waits_at(&self, now: Seconds) -> Option<i64> {
        (now - self.heard_at < RELEASE_AFTER).then_some(self.known_until)
    }

    /// Whether the owner has reported a tick.
    pub fn knows(&self, tick: i64) -> bool {
        tick < self.known_until
    }

    /// Handles a report that starts at tick `from`. An owner cannot take back what it has reported.
    pub fn receive(
        &mut self,
        sim: SimulatedKind,
        author: &mut Author,
        from: i64,
        report: InputReport,
        now: Seconds,
    ) {
        let (horizon, until) = (sim.next_tick(now + MAX_AHEAD), from + report.until);
        if until < self.known_until {
            return;
        }
        let mut needs_restoring = std::mem::take(&mut self.is_released) && !author.cancel_input();
        for InputChange { tick, inputs } in report.changes {
            let tick = from + tick;
            if (self.last.tick + 1..horizon).contains(&tick) && inputs != self.held(sim) {
                self.last = InputChange { tick, inputs };
                author.push_input(sim, self.last.clone());
                needs_restoring = false;
            }
        }
        if needs_restoring {
            author.push_input(sim, InputChange { tick: self.known_until, inputs: self.held(sim) });
        }
        self.known_until = until.min(horizon);
        self.heard_at = now;
    }

    /// Plans the release of a silent owner's keys.
    pub fn check_silence(&mut self, sim: SimulatedKind, author: &mut Author, now: Seconds) {
        if now - self.heard_at > ANNOUNCE_AFTER && !self.is_released {
            let inputs = sim.released(&self.last.inputs);
            if inputs != self.held(sim) {
                let after_others = author.track().inputs.last().tick + 1;
                let tick = (self.known_until + sim.ticks(RELEASE_AFTER)).max(after_others);
                author.push_input(sim, InputChange { tick, inputs });
                self.is_released = true;
            }
        }
    }

    fn held(&self, sim: SimulatedKind) -> Inputs {
        sim.without_pulses(&self.last.inputs)
    }
}
