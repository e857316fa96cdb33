//! Each leaf's step, range and default value.

use std::f64::consts::{PI, TAU};

use super::notes::Notes;
use crate::error::{Checked, Span};
use crate::limits;
use crate::model::{Leaf, LeafType, Quantity, Scalar, Shape};

const ANGLE_STEPS: f64 = 4096.0;
/// Finer than an angle's, since a rate's error grows until the next update.
const TURN_RATE_STEPS: f64 = 32768.0;
const QUATERNION_STEP: f64 = 1.0 / 2047.0;
/// The share of a turn by which a written range may miss it, so that `0 6.28` will do.
const TURN_SLACK: f64 = 1e-3;

/// Gives each leaf the step and range that were stated, or else those of its quantity.
pub fn apply(leaves: &mut [Leaf], notes: &[Notes], quantities: &[Quantity]) -> Checked<()> {
    for (leaf, note) in leaves.iter_mut().zip(notes) {
        leaf.step = note.step.map(|(step, _)| step);
        leaf.range = note.range.map(|(range, _)| range);
        if let Some((turn, _)) = note.turn {
            angle(leaf, note, turn)?;
        } else if note.quaternion.is_some() {
            quaternion(leaf, note)?;
        }
        check_step(leaf, note)?;
        note.range.map_or(Ok(()), |(range, span)| check_range(leaf, range, span))?;
    }
    for quantity in quantities {
        let turn = match quantity.shape {
            Shape::Line => continue,
            Shape::Angle { turn } => turn,
            Shape::Quaternion => TAU,
        };
        for &rate in quantity.rate.iter().flatten() {
            if leaves[rate].is_float() {
                leaves[rate].step.get_or_insert(turn / TURN_RATE_STEPS);
                check_step(&leaves[rate], &notes[rate])?;
            }
        }
    }
    Ok(())
}

fn angle(leaf: &mut Leaf, note: &Notes, turn: f64) -> Checked<()> {
    let near = |a: f64, b: f64| (a - b).abs() <= TURN_SLACK * turn;
    let low = match note.range {
        None if turn == TAU => -PI,
        None => 0.0,
        Some(((low, high), span)) if !near(high - low, turn) || low.abs() > 2.0 * turn => {
            let fix = "write `@range 0 2*pi`, or `@angle degrees @range -180 180`; if it does not wrap, remove `@angle`";
            return span.fail("an angle's range must be one whole turn, near zero", fix);
        }
        Some(((low, _), _)) => {
            let half_turns = (2.0 * low / turn).round() * turn / 2.0;
            if near(low, half_turns) { half_turns + 0.0 } else { low }
        }
    };
    let steps = match note.step {
        Some((step, span)) if step > turn / 2.0 => {
            return span.fail(
                "an angle's step must be at most half a turn",
                "use a smaller step, or `@angle degrees`",
            );
        }
        Some((step, _)) => (turn / step).round(),
        None => ANGLE_STEPS,
    };
    (leaf.wraps, leaf.range, leaf.step) = (true, Some((low, low + turn)), Some(turn / steps));
    Ok(())
}

fn quaternion(leaf: &mut Leaf, note: &Notes) -> Checked<()> {
    if let Some((_, span)) = note.range {
        return span.fail("a quaternion's range is always -1 to 1", "remove `@range`");
    }
    leaf.range = Some((-1.0, 1.0));
    leaf.step.get_or_insert(QUATERNION_STEP);
    Ok(())
}

fn check_step(leaf: &Leaf, note: &Notes) -> Checked<()> {
    let given = note.step.map(|(_, span)| span).or(note.range.map(|(_, span)| span));
    let (Some(step), Some(span)) = (leaf.step, given) else { return Ok(()) };
    if !leaf.is_float() && step.fract() != 0.0 {
        return span.fail(
            format!("`{}` is an integer, so its step must be whole", leaf.path),
            "remove `@step`, or make it a `float`",
        );
    }
    let steps = leaf.range.map_or(1.0, |(low, high)| (high - low) / step);
    if steps > limits::STEPS {
        return span
            .fail("this range has more than 2^52 steps", "use a larger step or a smaller range");
    }
    if steps < 1.0 {
        return span.fail("this step is larger than its range", "use a smaller step");
    }
    Ok(())
}

fn check_range(leaf: &Leaf, (low, high): (f64, f64), span: Span) -> Checked<()> {
    let (fits, holds) = match leaf.ty {
        LeafType::Number(Scalar::F64) => return Ok(()),
        LeafType::Number(Scalar::F32) => {
            (low.abs().max(high.abs()) <= f32::MAX.into(), format!("numbers up to ±{:e}", f32::MAX))
        }
        _ => {
            let (least, greatest) = leaf.integer_bounds();
            let fits = |bound: f64| {
                bound.fract() == 0.0 && (least as f64..=greatest as f64).contains(&bound)
            };
            (fits(low) && fits(high), format!("whole numbers from {least} to {greatest}"))
        }
    };
    if fits {
        Ok(())
    } else {
        span.fail(
            format!("this range does not fit `{}`, which holds {holds}", leaf.path),
            "change the range or the type",
        )
    }
}

/// The struct's bytes with each `@default` in place.
pub fn defaults(size: usize, leaves: &[Leaf], notes: &[Notes]) -> Checked<Vec<u8>> {
    let mut bytes = vec![0; size];
    for (leaf, note) in leaves.iter().zip(notes) {
        let Some((value, span)) = &note.default else { continue };
        value
            .write(leaf, &mut bytes)
            .map_err(|error| span.fault(error.to_string(), "change the default or the type"))?;
        if let Some(((low, high), _)) = note.range
            && !(low..=high).contains(&crate::number::as_float(value))
        {
            return span.fail(
                format!("the default {value} is outside the range {low} to {high}"),
                "change the default or the range",
            );
        }
    }
    Ok(bytes)
}
