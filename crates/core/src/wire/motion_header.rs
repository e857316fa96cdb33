//! The bits that come before the fields in a motion group's payload.
//!
//! ```text
//! header = teleport_count:2 [boosted:1 [component…]]     the rest only for a position with a velocity
//! ```

use glam::DVec3;
use panzer_schema::model::Group;

use super::Malformed;
use super::bits::{BitReader, BitWriter};
use crate::limits::MAX_MAGNITUDE;

const TELEPORT_BITS: u32 = 2;
/// A component of a boost is the top half of a float: any unit, to within 1%.
const BOOST_BITS: u32 = 16;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct MotionHeader {
    /// Counts teleports, and wraps. A viewer snaps when it changes.
    pub teleport_count: u8,
    /// The velocity that the position is about to gain; see [`crate::motion::BOOST_TIME`].
    pub boost: DVec3,
}

/// The axes along which the group's position has a velocity.
fn boosted_axes(group: &Group) -> impl Iterator<Item = usize> {
    let position = group.quantities.iter().find(|quantity| quantity.is_position);
    (0..3).filter(move |&axis| position.is_some_and(|quantity| quantity.rate[axis].is_some()))
}

impl MotionHeader {
    /// Reads the header of a valid payload.
    pub fn of(group: &Group, payload: &[u8]) -> Self {
        Self::read(group, &mut BitReader::new(payload)).unwrap_or_default()
    }

    pub fn after_a_teleport(self) -> Self {
        Self {
            teleport_count: (self.teleport_count + 1) % (1 << TELEPORT_BITS),
            boost: DVec3::ZERO,
        }
    }

    pub fn unboosted(self) -> Self {
        Self { boost: DVec3::ZERO, ..self }
    }

    pub(super) fn write(&self, group: &Group, writer: &mut BitWriter) {
        if group.quantities.is_empty() {
            return;
        }
        writer.put(self.teleport_count.into(), TELEPORT_BITS);
        let boosted = self.boost != DVec3::ZERO;
        if boosted_axes(group).next().is_some() {
            writer.put(boosted.into(), 1);
        }
        for axis in boosted_axes(group).filter(|_| boosted) {
            let component = self.boost[axis].clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE) as f32;
            writer.put_unless_zero((component.to_bits() >> BOOST_BITS).into(), BOOST_BITS);
        }
    }

    pub(super) fn read(group: &Group, bits: &mut BitReader) -> Result<Self, Malformed> {
        let mut header = Self::default();
        if group.quantities.is_empty() {
            return Ok(header);
        }
        header.teleport_count = bits.take(TELEPORT_BITS)? as u8;
        if boosted_axes(group).next().is_none() || bits.take(1)? == 0 {
            return Ok(header);
        }
        for axis in boosted_axes(group) {
            let component =
                f32::from_bits((bits.take_unless_zero(BOOST_BITS)? as u32) << BOOST_BITS);
            let sane =
                Some(f64::from(component)).filter(|component| component.abs() <= MAX_MAGNITUDE);
            header.boost[axis] = sane.ok_or(Malformed("an absurd acceleration"))?;
        }
        Ok(header)
    }

    /// The fewest and the most bits that it can take.
    pub(super) fn bit_bounds(group: &Group) -> (u32, u32) {
        let axes = boosted_axes(group).count() as u32;
        let fewest = if group.quantities.is_empty() { 0 } else { TELEPORT_BITS + axes.min(1) };
        (fewest, fewest + axes * (1 + BOOST_BITS))
    }
}
