//! Keyboard, mouse and gamepad, as one set of controls.

use macroquad::prelude::*;
use panzer_tanks::driving::Controls;

use super::gamepad::{Gamepads, Pad};
use super::paint::{self, INK, fade};

/// How fast the arrow keys turn the turret, in radians a second.
const ARROW_RATE: f32 = 2.4;

pub struct Input {
    gamepads: Gamepads,
    pad: Pad,
    mouse: Vec2,
    /// The mouse aims from when it moves until something else does.
    mouse_aims: bool,
}

impl Input {
    pub fn new() -> Self {
        let mouse = mouse_position().into();
        Self { gamepads: Gamepads::new(), pad: Pad::default(), mouse, mouse_aims: false }
    }

    /// This frame's controls. While the player is `typing`, the keyboard has no part in them.
    pub fn read(&mut self, tank_on_screen: Vec2, turret: f32, typing: bool) -> Controls {
        // A tap can begin and end within one frame.
        let held = |key| !typing && (is_key_down(key) || is_key_pressed(key));
        let axis = |less, more| f32::from(held(more)) - f32::from(held(less));
        let click =
            is_mouse_button_down(MouseButton::Left) || is_mouse_button_pressed(MouseButton::Left);
        self.pad = self.gamepads.read();
        let pad = self.pad.controls();

        let arrows = axis(KeyCode::Left, KeyCode::Right);
        let aim =
            pad.aim.or((arrows != 0.0).then_some(turret + arrows * ARROW_RATE * get_frame_time()));
        let mouse = mouse_position().into();
        let moved = std::mem::replace(&mut self.mouse, mouse) != mouse;
        self.mouse_aims = aim.is_none() && (self.mouse_aims || moved);
        Controls {
            throttle: pad.throttle + axis(KeyCode::S, KeyCode::W),
            steer: pad.steer + axis(KeyCode::A, KeyCode::D),
            aim: aim.or(self.mouse_aims.then(|| (mouse - tank_on_screen).to_angle())),
            trigger: pad.trigger || click || held(KeyCode::Space),
        }
    }

    pub fn wants_scores(&self) -> bool {
        self.pad.scores || is_key_down(KeyCode::Tab)
    }

    pub fn draw_crosshair(&self) {
        show_mouse(!self.mouse_aims);
        if self.mouse_aims {
            paint::ring(self.mouse, 10.0, 4.0, fade(BLACK, 0.35));
            paint::ring(self.mouse, 10.0, 1.6, INK);
            for arm in [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y] {
                paint::line(self.mouse + arm * 6.0, self.mouse + arm * 15.0, 1.6, INK);
            }
        }
    }
}

/// Whether `key` has just been pressed with Ctrl, or with Command.
pub fn is_shortcut(key: KeyCode) -> bool {
    use KeyCode::{LeftControl, LeftSuper, RightControl, RightSuper};
    is_key_pressed(key)
        && [LeftControl, RightControl, LeftSuper, RightSuper].into_iter().any(is_key_down)
}
