//! How much it matters that viewers get a sample soon.
//!
//! Until it comes they predict from the last. A sample's urgency is the square of how wrong that
//! will shortly be, counted in tolerances, so it has no unit and suits any game.

use panzer_schema::model::{Quantity, Role, Shape, StructDef};
use smallvec::SmallVec;

use crate::catalog::Groups;
use crate::motion::Motion;
use crate::outbox::AT_ONCE;
use crate::publisher::tolerance::{LOOK_AHEAD, tolerance};
use crate::riding;
use crate::wire::motion_header::MotionHeader;
use crate::wire::payload;
use crate::wire::sample::Sample;

/// Being turned a little is less plain to see, and to aim at, than being somewhere else.
const TURN_WEIGHT: f64 = 0.18;
/// A sample that corrects less than this many tolerances was sent for its timing, as with `fixed_tick`.
const NO_NEWS: f64 = 0.25;

/// The urgency of `sample`, which is decoded in `record`, for those who have the `last`.
pub(super) fn urgency(
    def: &StructDef,
    group: usize,
    [last, sample]: [&Sample; 2],
    record: &[u8],
) -> f64 {
    let found = &def.groups[group];
    let [last_header, header] = [last, sample].map(|it| MotionHeader::of(found, &it.payload));
    // What has no rate is interpolated, and needs its samples on a steady beat.
    let is_predicted = found.quantities.iter().all(|quantity| quantity.rate != [None; 3]);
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
    for quantity in &found.quantities {
        let (miss, weight) =
            (miss(quantity), if quantity.shape == Shape::Line { 1.0 } else { TURN_WEIGHT });
        (worst, urgency) = (worst.max(miss), urgency + (weight * miss).powi(2));
    }
    if worst < NO_NEWS || !riding::same_parent(def, group, record, &earlier) {
        return AT_ONCE;
    }
    urgency * if let Role::Entity { priority, .. } = def.role { priority } else { 1.0 }
}
