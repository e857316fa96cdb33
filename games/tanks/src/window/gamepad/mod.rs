//! Gamepads: the left stick drives the hull, as in LÖVE und PANZER, and the right one aims.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod system;

use glam::Vec2;
use panzer_tanks::driving::Controls;
pub use system::Gamepads;

/// A stick at rest reads up to this far from its centre.
const DEAD_ZONE: f32 = 0.2;
/// A stick that springs back must not swing the turret on its way.
const AIM_ZONE: f32 = 0.5;

/// A gamepad's state. Each axis is from −1 to 1, with x right and y down.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Pad {
    pub left: Vec2,
    pub right: Vec2,
    pub fire: bool,
    pub scores: bool,
}

impl Pad {
    pub fn controls(&self) -> Controls {
        let live =
            |axis: f32| axis.signum() * (axis.abs() - DEAD_ZONE).max(0.0) / (1.0 - DEAD_ZONE);
        Controls {
            throttle: -live(self.left.y),
            steer: live(self.left.x),
            aim: (self.right.length() > AIM_ZONE).then(|| self.right.to_angle()),
            trigger: self.fire,
        }
    }

    /// The first of several that is being touched.
    fn in_use(mut pads: impl Iterator<Item = Self>) -> Self {
        pads.find(|pad| pad.scores || pad.controls() != Controls::default()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use glam::vec2;

    use super::*;

    #[test]
    fn the_left_stick_drives_and_the_right_aims() {
        let pad = Pad { left: vec2(-1.0, -1.0), right: Vec2::X, fire: true, scores: false };
        let expected = Controls { throttle: 1.0, steer: -1.0, aim: Some(0.0), trigger: true };
        assert_eq!(pad.controls(), expected);
    }

    #[test]
    fn a_drifting_pad_does_nothing_and_gives_way_to_one_in_use() {
        let drifting = Pad { left: vec2(0.1, -0.15), right: vec2(0.2, 0.2), ..Pad::default() };
        let firing = Pad { fire: true, ..Pad::default() };
        assert_eq!(drifting.controls(), Controls::default());
        assert_eq!(Pad::in_use([drifting, firing].into_iter()), firing);
    }
}
