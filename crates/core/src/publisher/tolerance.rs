//! How far a prediction may be from the truth.

use panzer_schema::model::{Quantity, Shape, StructDef};

use crate::motion::Motion;
use crate::time::Seconds;

/// A change of velocity is published if it would take the prediction beyond the tolerance this
/// soon.
pub(crate) const LOOK_AHEAD: Seconds = 0.06;
/// With no `@tolerance`, a value may drift by as far as it moves in this time, in any unit.
const DEFAULT_TOLERANCE_TIME: Seconds = 0.005;
/// The default tolerance of angles and rotations: half a degree.
const DEFAULT_TOLERANCE_TURNS: f64 = 0.5 / 360.0;

/// Whether a prediction is beyond the quantity's tolerance, or is about to be.
pub(crate) fn has_drifted(
    def: &StructDef,
    quantity: &Quantity,
    truth: &Motion,
    predicted: &Motion,
) -> bool {
    let drift = truth.offset_from(predicted);
    let drift_soon = drift + (truth.rate - predicted.rate) * LOOK_AHEAD;
    let tolerance = tolerance(def, quantity, truth.rate.length());
    // Sending again would not mend the rounding of the rate.
    let rate_step = quantity.rate.iter().flatten().map(|&leaf| step(def, leaf)).fold(0.0, f64::max);
    drift.length() > tolerance || drift_soon.length() > tolerance + rate_step * LOOK_AHEAD
}

fn step(def: &StructDef, leaf: usize) -> f64 {
    let leaf = &def.leaves[leaf];
    leaf.step.unwrap_or(if leaf.is_float() { 0.0 } else { 1.0 })
}

/// How far a quantity may drift. That is never less than its step on the wire, or a new sample
/// would not reduce the drift.
pub(crate) fn tolerance(def: &StructDef, quantity: &Quantity, speed: f64) -> f64 {
    let step = quantity.value.iter().map(|&leaf| step(def, leaf)).fold(0.0, f64::max);
    let (default, finest) = match quantity.shape {
        Shape::Line => (speed * DEFAULT_TOLERANCE_TIME, step),
        Shape::Angle { turn } => (turn * DEFAULT_TOLERANCE_TURNS, step),
        Shape::Quaternion => (std::f64::consts::TAU * DEFAULT_TOLERANCE_TURNS, 2.0 * step),
    };
    quantity.tolerance.unwrap_or(default).max(finest)
}
