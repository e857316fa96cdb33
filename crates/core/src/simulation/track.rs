//! One run of an entity through its ticks, with its recent past.

use glam::DVec3;

use super::input_log::InputLog;
use super::kind::SimulatedKind;
use crate::motion::Motion;
use crate::riding;
use crate::time::Seconds;
use crate::wire::input_changes::InputChange;
use crate::wire::payload;
use crate::wire::sample::Sample;

/// How far back a track remembers, and so the most that is ever replayed.
pub(super) const HISTORY: Seconds = 1.5;
/// A write that moves a thing by more than this many times its lead puts it in a new place.
const LITTLE: f64 = 8.0;

/// A track whose next tick is to be run now.
pub(crate) struct DueTick<'a> {
    pub track: &'a mut Track,
    /// Whether this end has run that tick of this entity before.
    pub replay: bool,
}

/// A tick in which the function put the entity somewhere else, as in a blink.
#[derive(Debug, Clone, Copy)]
pub(super) struct Leap {
    pub tick: i64,
    pub distance: f64,
}

#[derive(Debug, Clone)]
pub(crate) struct Track {
    /// The next tick to run.
    at: i64,
    /// The state at the start of each tick from `first` to `at`. Each is the front of a record, as far
    /// as the simulated group goes.
    states: Vec<u8>,
    state_len: usize,
    first: i64,
    /// The entity did not exist before this tick.
    born: i64,
    pub(super) inputs: InputLog,
    last_leap: Option<Leap>,
}

impl Track {
    /// Starts at a tick, with the state and inputs in a record.
    pub fn new(sim: SimulatedKind, tick: i64, record: &[u8]) -> Self {
        Self {
            at: tick,
            states: record[..sim.state_len()].to_vec(),
            state_len: sim.state_len(),
            first: tick,
            born: tick,
            inputs: InputLog::new(InputChange { tick, inputs: sim.inputs(record) }),
            last_leap: None,
        }
    }

    /// Starts from a sample. Also returns the leaves that it gives exactly.
    pub fn of(sim: SimulatedKind, sample: &Sample) -> (Self, Vec<usize>) {
        let mut state = sim.def.defaults[..sim.state_len()].to_vec();
        let tail = payload::apply_with_tail(sim.def, sim.group(), &sample.payload, &mut state);
        let mut track = Self::new(sim, sim.ticks(sample.time), &state);
        for change in tail.input_changes {
            track.inputs.push(InputChange { tick: track.at + change.tick, ..change });
        }
        (track, tail.exact)
    }

    /// The next tick to run.
    pub fn at(&self) -> i64 {
        self.at
    }

    /// The earliest tick that it remembers.
    pub(super) fn first(&self) -> i64 {
        self.first
    }

    /// The state before the next tick.
    pub fn state(&self) -> &[u8] {
        self.state_at(self.at)
    }

    /// The state at the start of a tick, or of the nearest that it has. Its inputs are those of the
    /// tick before.
    pub(super) fn state_at(&self, tick: i64) -> &[u8] {
        &self.states[self.offset(tick)..][..self.state_len]
    }

    /// Writes the state at the start of a tick, and that tick's inputs.
    pub fn read(&self, sim: SimulatedKind, tick: i64, record: &mut [u8]) {
        sim.copy(&sim.simulated.state, self.state_at(tick), record);
        self.read_inputs(sim, tick, record);
    }

    pub fn read_inputs(&self, sim: SimulatedKind, tick: i64, record: &mut [u8]) {
        sim.set_inputs(&self.inputs.at(sim, tick), record);
    }

    /// The tick of the last change of input that it knows of.
    pub fn last_input_change(&self) -> i64 {
        self.inputs.last().tick
    }

    /// Writes the newest inputs that it knows of.
    pub fn read_newest_inputs(&self, sim: SimulatedKind, record: &mut [u8]) {
        sim.set_inputs(&sim.without_pulses(&self.inputs.last().inputs), record);
    }

    /// Like [`Self::read`], for a function whose tick begins at `time`. What has not been run so far is
    /// dead reckoned. Returns false if the entity did not exist yet.
    pub fn read_at(&self, sim: SimulatedKind, time: Seconds, record: &mut [u8]) -> bool {
        let tick = sim.tick_at(time);
        self.read(sim, tick, record);
        if tick > self.at {
            sim.coast(record, tick - self.at);
        }
        tick >= self.born
    }

    /// Has functions find it at every tick, since it is no new entity.
    pub fn backdate_birth(&mut self) {
        self.born = i64::MIN;
    }

    /// Ends the next tick, with what the function made of it.
    pub fn complete(&mut self, sim: SimulatedKind, result: &[u8]) {
        self.states.extend_from_slice(&result[..self.state_len]);
        self.at += 1;
        self.last_leap = self.leap(sim, self.at - 2).or(self.last_leap);
        // The oldest states go in batches, since the rest have to be moved up.
        let kept = sim.ticks(HISTORY).max(2);
        if self.at - self.first > kept + kept / 4 {
            self.states.drain(..self.offset(self.at - kept));
            self.first = self.at - kept;
            self.inputs.forget_before(self.first);
        }
    }

    /// Goes back to a tick, or to the earliest that it remembers.
    pub(super) fn rewind(&mut self, tick: i64) {
        self.at = tick.clamp(self.first, self.at);
        self.states.truncate(self.offset(self.at) + self.state_len);
    }

    /// Forgets its past, and goes on from a state at any tick.
    pub(super) fn restart(&mut self, tick: i64, state: &[u8]) {
        self.states.clear();
        self.states.extend_from_slice(&state[..self.state_len]);
        self.first = tick;
        self.at = tick;
        self.born = self.born.min(tick);
    }

    /// Goes to another tick without running those between, by dead reckoning if it `coasts`.
    pub(super) fn skip_to(&mut self, sim: SimulatedKind, tick: i64, coasts: bool) {
        let mut state = self.state().to_vec();
        if coasts {
            sim.coast(&mut state, tick - self.at);
        }
        self.restart(tick, &state);
    }

    /// Overwrites some leaves of the state before the next tick.
    pub(super) fn amend(&mut self, sim: SimulatedKind, leaves: &[usize], record: &[u8]) {
        let offset = self.offset(self.at);
        sim.copy(leaves, record, &mut self.states[offset..]);
    }

    /// Like [`Self::amend`], for a game that has `read` the entity as it was drawn, within the last
    /// tick. Both ends of that tick change. A small move is applied as an offset: if the game adds 2 to
    /// `x`, the simulated `x` grows by 2. Otherwise each write would lose the rest of the tick.
    pub(super) fn amend_drawn(
        &mut self,
        sim: SimulatedKind,
        leaves: &[usize],
        read: Option<&[u8]>,
        record: &[u8],
    ) {
        let (def, offset) = (sim.def, self.offset(self.at - 1));
        for kept in self.states[offset..].chunks_mut(self.state_len) {
            let mut moved = record.to_vec();
            let is_comparable = |read: &&[u8]| {
                [read, &*kept].iter().all(|it| riding::same_parent(def, sim.group(), it, record))
            };
            if let Some(read) = read.filter(is_comparable) {
                for quantity in sim.quantities() {
                    let [read, written, kept] =
                        [read, record, kept].map(|it| Motion::read(def, quantity, it));
                    let lead = kept.offset_from(&read);
                    if written.offset_from(&read).length() < LITTLE * lead.length() {
                        written.shifted(lead).write(def, quantity, &mut moved);
                    }
                }
            }
            sim.copy(leaves, &moved, kept);
        }
    }

    /// The latest leap, even one that a replay has undone. It is known one tick later.
    pub(super) fn last_leap(&self) -> Option<Leap> {
        self.last_leap
    }

    /// The leap in a tick, if the position moved much further in it than its velocity and the ticks on
    /// either side explain.
    pub(super) fn leap(&self, sim: SimulatedKind, tick: i64) -> Option<Leap> {
        let position = sim.position().filter(|_| (self.first..self.at).contains(&tick))?;
        let motion = |tick| Motion::read(sim.def, position, self.state_at(tick));
        let (from, to) = (motion(tick), motion(tick + 1));
        let distance = to.offset_from(&from).length();
        let beside = || {
            let (before, after) = (motion(tick - 1), motion(tick + 2));
            from.offset_from(&before).length().max(after.offset_from(&to).length())
        };
        let is_leap = sim.is_leap(position, distance, sim.reach(&from, &to))
            && sim.is_leap(position, distance, beside())
            && self.keeps_parent(sim, tick);
        is_leap.then_some(Leap { tick, distance })
    }

    /// Writes the group as it is at `time`, between two ticks. Each quantity is off by its error.
    pub fn draw(&self, sim: SimulatedKind, time: Seconds, errors: &[DVec3], record: &mut [u8]) {
        let tick = sim.next_tick(time).clamp(self.first, self.at);
        let (previous, state) = (self.state_at(tick - 1), self.state_at(tick));
        let still_to_come = (tick as f64 - time * sim.simulated.hz).clamp(0.0, 1.0);
        sim.copy(&sim.def.groups[sim.group()].leaves, state, record);
        for (index, quantity) in sim.quantities().iter().enumerate() {
            let [from, to] = [previous, state].map(|it| Motion::read(sim.def, quantity, it));
            let back = from.offset_from(&to);
            let has_leapt = quantity.is_position
                && sim.is_leap(quantity, back.length(), sim.reach(&from, &to))
                && self.leap(sim, tick - 1).is_some();
            let is_unbroken = !has_leapt && self.keeps_parent(sim, tick - 1);
            let back = if is_unbroken { back * still_to_come } else { DVec3::ZERO };
            let offset = back + errors.get(index).copied().unwrap_or_default();
            if offset != DVec3::ZERO {
                to.shifted(offset).write(sim.def, quantity, record);
            }
        }
    }

    fn keeps_parent(&self, sim: SimulatedKind, tick: i64) -> bool {
        riding::same_parent(sim.def, sim.group(), self.state_at(tick), self.state_at(tick + 1))
    }

    fn offset(&self, tick: i64) -> usize {
        (tick.clamp(self.first, self.at) - self.first) as usize * self.state_len
    }
}
