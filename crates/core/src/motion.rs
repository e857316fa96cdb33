//! Dead reckoning: the one predictor that owners, the server and viewers all run.

use glam::{DQuat, DVec3, DVec4};
use panzer_schema::model::{Quantity, Shape, StructDef};

use crate::limits::stepped_limit;
use crate::time::Seconds;

/// A sample may say that a position is accelerating, by stating a *boost*. The position gains that
/// velocity evenly over this time, and then keeps it. That is long enough to cover a packet's
/// delay, and short enough to do little harm if it is wrong.
pub(crate) const BOOST_TIME: Seconds = 0.15;

/// The state of one quantity at one instant.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Motion {
    pub shape: Shape,
    /// As many components as the shape has; the rest are 0.
    pub value: DVec4,
    pub rate: DVec3,
    /// The axis about which `rate` turns, scaled by radians a second.
    pub turn: DVec3,
    /// The velocity that it gains over the next [`BOOST_TIME`].
    pub boost: DVec3,
}

impl Motion {
    pub fn read(def: &StructDef, quantity: &Quantity, record: &[u8]) -> Self {
        let number = |leaf: usize| def.leaves[leaf].number(record);
        let mut value = DVec4::ZERO;
        for (axis, &leaf) in quantity.value.iter().enumerate() {
            value[axis] = number(leaf);
        }
        if quantity.shape == Shape::Quaternion {
            // A rotation that was left at zero means no rotation.
            value = value.normalize_or(DVec4::W);
        }
        let rate = quantity.rate.map(|leaf| leaf.map_or(0.0, number));
        let turn = quantity.steer.map(|steer| steer.map_or(0.0, |(leaf, by)| number(leaf) * by));
        Self {
            shape: quantity.shape,
            value,
            rate: rate.into(),
            turn: turn.into(),
            boost: DVec3::ZERO,
        }
    }

    /// Like [`Self::read`], with the boost of the sample that `record` holds.
    pub fn of_sample(def: &StructDef, quantity: &Quantity, record: &[u8], boost: DVec3) -> Self {
        let boost = if quantity.is_position { boost } else { DVec3::ZERO };
        Self { boost, ..Self::read(def, quantity, record) }
    }

    /// Stores the value, and the rate if turning has changed it.
    pub fn write(&self, def: &StructDef, quantity: &Quantity, record: &mut [u8]) {
        let value = self.confined(def, quantity).value;
        // What a game reads it must be able to set again, however far prediction has run.
        let mut store = |leaf: usize, value: f64| {
            let (leaf, limit) = (&def.leaves[leaf], stepped_limit(def.leaves[leaf].step));
            leaf.set_number(
                record,
                if leaf.range.is_some() { value } else { value.clamp(-limit, limit) },
            );
        };
        for (axis, &leaf) in quantity.value.iter().enumerate() {
            store(leaf, value[axis]);
        }
        for (axis, leaf) in quantity.rate.iter().enumerate() {
            if let &Some(leaf) = leaf {
                store(leaf, self.rate[axis]);
            }
        }
    }

    /// The same, with its value wrapped or clamped into its range.
    pub fn confined(mut self, def: &StructDef, quantity: &Quantity) -> Self {
        for (axis, leaf) in quantity.value.iter().map(|&leaf| &def.leaves[leaf]).enumerate() {
            let value = &mut self.value[axis];
            match leaf.range {
                Some((low, high)) if (low..high).contains(value) => {}
                Some((low, high)) if leaf.wraps => {
                    *value = low + (*value - low).rem_euclid(high - low)
                }
                Some((low, high)) => *value = value.clamp(low, high),
                None => {}
            }
        }
        self
    }

    pub fn is_at_rest(&self) -> bool {
        self.rate == DVec3::ZERO && self.boost == DVec3::ZERO
    }

    /// Where it is `elapsed` later, along a line or an arc. Any boost is used up.
    pub fn advanced(self, elapsed: Seconds) -> Self {
        let mut later = self.coasted(elapsed);
        if self.boost != DVec3::ZERO {
            let boosted_for = elapsed.clamp(0.0, BOOST_TIME);
            let gained = self.boost * boosted_for / BOOST_TIME;
            later = later.shifted(gained * (elapsed - boosted_for / 2.0));
            later.rate += gained;
            later.boost = DVec3::ZERO;
        }
        later
    }

    fn coasted(mut self, elapsed: Seconds) -> Self {
        if self.rate == DVec3::ZERO {
            return self;
        }
        let turn_rate = self.turn.length();
        if turn_rate < 1e-9 {
            return self.shifted(self.rate * elapsed);
        }
        let axis = self.turn / turn_rate;
        let along = axis * axis.dot(self.rate);
        let (forward, sideways) = (self.rate - along, axis.cross(self.rate));
        let (sin, cos) = (turn_rate * elapsed).sin_cos();
        self.rate = along + forward * cos + sideways * sin;
        self.shifted(along * elapsed + (forward * sin + sideways * (1.0 - cos)) / turn_rate)
    }

    /// The same, moved by `offset`: for a quaternion, a rotation vector in the world's frame.
    pub fn shifted(mut self, offset: DVec3) -> Self {
        self.value = match self.shape {
            Shape::Quaternion => {
                (DQuat::from_scaled_axis(offset) * DQuat::from_vec4(self.value)).into()
            }
            Shape::Line | Shape::Angle { .. } => self.value + offset.extend(0.0),
        };
        self
    }

    /// The shortest offset that takes `origin` here.
    pub fn offset_from(&self, origin: &Self) -> DVec3 {
        let difference = (self.value - origin.value).truncate();
        match self.shape {
            Shape::Line => difference,
            Shape::Angle { turn } => difference - (difference / turn).round() * turn,
            Shape::Quaternion => {
                let between =
                    DQuat::from_vec4(self.value) * DQuat::from_vec4(origin.value).conjugate();
                if between.w < 0.0 { -between } else { between }.to_scaled_axis()
            }
        }
    }
}

/// Moves one group of `record` on by `elapsed`. What is at rest keeps its exact bytes.
pub(crate) fn advance_group(
    def: &StructDef,
    group: usize,
    record: &mut [u8],
    boost: DVec3,
    elapsed: Seconds,
) {
    for quantity in &def.groups[group].quantities {
        let motion = Motion::of_sample(def, quantity, record, boost);
        if elapsed != 0.0 && !motion.is_at_rest() {
            motion.advanced(elapsed).write(def, quantity, record);
        }
    }
}

pub(crate) fn is_group_at_rest(def: &StructDef, group: usize, record: &[u8]) -> bool {
    rates(def, group).all(|leaf| def.leaves[leaf].number(record) == 0.0)
}

pub(crate) fn stop_group(def: &StructDef, group: usize, record: &mut [u8]) {
    rates(def, group).for_each(|leaf| def.leaves[leaf].set_number(record, 0.0));
}

fn rates(def: &StructDef, group: usize) -> impl Iterator<Item = usize> {
    def.groups[group].quantities.iter().flat_map(|quantity| quantity.rate).flatten()
}

/// The group and quantity of a struct's `@position`.
pub(crate) fn position_quantity(def: &StructDef) -> Option<(usize, &Quantity)> {
    def.groups.iter().enumerate().find_map(|(index, group)| {
        Some((index, group.quantities.iter().find(|quantity| quantity.is_position)?))
    })
}

pub(crate) fn position(def: &StructDef, record: &[u8]) -> Option<DVec3> {
    let axis = |axis: usize| def.position.get(axis).map(|&leaf| def.leaves[leaf].number(record));
    Some(DVec3::new(axis(0)?, axis(1)?, axis(2).unwrap_or(0.0)))
}

#[cfg(test)]
mod tests {
    use std::f64::consts::{PI, TAU};

    use proptest::prelude::*;

    use super::*;

    fn motion(shape: Shape, value: DVec4, rate: DVec3, turn: DVec3) -> Motion {
        Motion { shape, value, rate, turn, boost: DVec3::ZERO }
    }

    fn vector() -> impl Strategy<Value = DVec3> {
        prop::array::uniform3(-1.5..1.5).prop_map(DVec3::from)
    }

    #[test]
    fn half_a_turn_ends_a_diameter_to_the_left_and_keeps_climbing() {
        let start = motion(Shape::Line, DVec4::ZERO, DVec3::new(10.0, 0.0, 1.0), DVec3::Z * 0.5);
        let end = start.advanced(TAU);
        assert!(end.value.truncate().abs_diff_eq(DVec3::new(0.0, 40.0, TAU), 1e-9));
        assert!(end.rate.abs_diff_eq(DVec3::new(-10.0, 0.0, 1.0), 1e-9));
    }

    #[test]
    fn a_boost_speeds_it_up_evenly_and_then_stays() {
        let start = Motion {
            boost: DVec3::X * 6.0,
            ..motion(Shape::Line, DVec4::ZERO, DVec3::ZERO, DVec3::ZERO)
        };
        for (elapsed, x, speed) in [(0.1, 0.2, 4.0), (1.15, 6.45, 6.0)] {
            let later = start.advanced(elapsed);
            assert!((later.value.x - x).abs() < 1e-9 && (later.rate.x - speed).abs() < 1e-9);
        }
    }

    #[test]
    fn angles_differ_by_the_short_way() {
        let angle = |x| motion(Shape::Angle { turn: TAU }, DVec4::X * x, DVec3::ZERO, DVec3::ZERO);
        let offset = angle(-PI + 0.1).offset_from(&angle(PI - 0.1 + 5.0 * TAU));
        assert!((offset.x - 0.2).abs() < 1e-9);
    }

    proptest! {
        #[test]
        fn two_steps_along_an_arc_make_one(rate in vector(), turn in vector(), a in -2.0..2.0, b in 0.0..9.0) {
            let start = motion(Shape::Line, DVec4::ZERO, rate, turn);
            prop_assert!(start.advanced(a).advanced(b).value.abs_diff_eq(start.advanced(a + b).value, 1e-6));
        }

        #[test]
        fn a_quaternions_offset_undoes_its_shift_whatever_its_sign(from in vector(), by in vector()) {
            let start = motion(Shape::Quaternion, DQuat::from_scaled_axis(from).into(), by, DVec3::ZERO);
            let mut end = start.advanced(1.0);
            end.value = -end.value;
            prop_assert!(end.offset_from(&start).abs_diff_eq(by, 1e-6));
        }
    }
}
