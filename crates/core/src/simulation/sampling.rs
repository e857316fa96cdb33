//! Making a sample of a track, and choosing the leaves that it must give exactly.

use super::kind::SimulatedKind;
use super::track::Track;
use crate::wire::leaf::round;
use crate::wire::motion_header::MotionHeader;
use crate::wire::payload;
use crate::wire::sample::Sample;
use crate::wire::tail::Tail;

/// Which leaves of a sample are sent as they are, whatever their `@step`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Precision {
    Rounded,
    /// Each axis of the position that has all but stopped. It may be against a wall or a floor, and
    /// rounding could put it inside.
    StoppedAxes,
    Exact,
}

/// A sample that has just been made.
pub(super) struct NewSample {
    pub sample: Sample,
    /// Whether it gives any leaf exactly.
    pub has_exact: bool,
    /// Whether all the changes of input have fitted.
    pub is_whole: bool,
}

/// A sample of the state at the start of a tick, with all later changes of input.
pub(super) fn sample(
    sim: SimulatedKind,
    track: &Track,
    tick: i64,
    precision: Precision,
    header: MotionHeader,
) -> NewSample {
    let (def, mut record) = (sim.def, track.state_at(tick).to_vec());
    track.read_inputs(sim, tick, &mut record);
    let has_stopped = |index: usize| {
        let leaf = &def.leaves[index];
        let moved = leaf.number(track.state_at(tick + 1)) - leaf.number(&record);
        def.position.contains(&index) && leaf.step.is_some_and(|step| moved.abs() < step)
    };
    let is_wanted = |&index: &usize| match precision {
        Precision::Rounded => false,
        Precision::StoppedAxes => has_stopped(index),
        Precision::Exact => true,
    };
    let is_off_step = |&index: &usize| {
        let (leaf, mut rounded) = (&def.leaves[index], record.clone());
        round(leaf, &def.groups[sim.group()], &mut rounded);
        leaf.is_float() && leaf.number(&rounded) != leaf.number(&record)
    };
    let tail = Tail {
        exact: sim.simulated.state.iter().copied().filter(is_wanted).filter(is_off_step).collect(),
        input_changes: track.inputs.relative_to(tick).collect(),
    };
    let (payload, fitted) = payload::encode_with_tail(def, sim.group(), &record, header, &tail);
    NewSample {
        sample: Sample { time: sim.sample_time(tick), payload },
        has_exact: !tail.exact.is_empty(),
        is_whole: fitted == tail.input_changes.len(),
    }
}
