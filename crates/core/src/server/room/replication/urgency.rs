//! An update's urgency: how much it matters that viewers get it soon.
//!
//! Until it arrives they predict from the previous sample. Its urgency is (their error a moment
//! from now / the field's tolerance)², which has no unit and so suits any game.

use panzer_schema::model::{Quantity, Shape, StructDef};
use smallvec::SmallVec;

use crate::groups::Groups;
use crate::motion::Motion;
use crate::outbox::AT_ONCE;
use crate::publisher::tolerance::{LOOK_AHEAD, tolerance};
use crate::riding;
use crate::wire::motion_header::MotionHeader;
use crate::wire::payload;
use crate::wire::sample::Sample;

/// An error in an angle is harder to see than one in a position, and matters less to aim.
const TURN_WEIGHT: f64 = 0.18;
/// A sample that corrects less than this many tolerances was sent for its timing, as with `fixed_tick`.
const NEGLIGIBLE: f64 = 0.25;

/// The urgency of `sample`, which is decoded in `record`, for those who have the `last`.
pub(super) fn urgency(
    def: &StructDef,
    group: usize,
    last: &Sample,
    sample: &Sample,
    record: &[u8],
) -> f64 {
    let group_def = &def.groups[group];
    let [last_header, header] = [last, sample].map(|it| MotionHeader::of(group_def, &it.payload));
    // A quantity with no rate is interpolated, and needs its samples at a steady interval.
    let is_predicted = group_def.quantities.iter().all(|quantity| quantity.has_rate());
    if !is_predicted
        || last_header.teleport_count != header.teleport_count
        || Groups::simulated(def).contains(group)
    {
        return AT_ONCE;
    }
    let mut earlier = SmallVec::<[u8; 256]>::from_slice(record);
    payload::apply(def, group, &last.payload, &mut earlier);
    let miss = |quantity: &Quantity| {
        let truth = Motion::of_sample(def, quantity, record, header.boost);
        let predicted = Motion::of_sample(def, quantity, &earlier, last_header.boost)
            .advanced(sample.time - last.time + LOOK_AHEAD)
            .confined(def, quantity);
        let miss = truth.advanced(LOOK_AHEAD).confined(def, quantity).offset_from(&predicted);
        miss.length() / tolerance(def, quantity, truth.rate.length()).max(f64::MIN_POSITIVE)
    };
    let (mut worst, mut urgency) = (0.0f64, 0.0);
    for quantity in &group_def.quantities {
        let (miss, weight) =
            (miss(quantity), if quantity.shape == Shape::Line { 1.0 } else { TURN_WEIGHT });
        worst = worst.max(miss);
        urgency += (weight * miss).powi(2);
    }
    if worst < NEGLIGIBLE || !riding::same_parent(def, group, record, &earlier) {
        return AT_ONCE;
    }
    urgency * def.priority()
}
