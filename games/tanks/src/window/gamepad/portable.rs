//! Gamepads through gilrs, on the systems where it builds with nothing installed.

use gilrs::{Axis, Button, Gamepad, Gilrs};
use glam::vec2;

use super::Pad;

pub struct Gamepads(Option<Gilrs>);

impl Gamepads {
    pub fn new() -> Self {
        Self(Gilrs::new().inspect_err(|error| eprintln!("warning: no gamepads: {error}")).ok())
    }

    pub fn read(&mut self) -> Pad {
        let Some(gilrs) = &mut self.0 else { return Pad::default() };
        // Taking the events is what brings each pad's state up to date.
        while gilrs.next_event().is_some() {}
        Pad::in_use(gilrs.gamepads().map(|(_, pad)| state(&pad)))
    }
}

fn state(pad: &Gamepad<'_>) -> Pad {
    let stick = |x, y| vec2(pad.value(x), -pad.value(y));
    let buttons = [Button::South, Button::RightTrigger, Button::RightTrigger2];
    Pad {
        left: stick(Axis::LeftStickX, Axis::LeftStickY),
        right: stick(Axis::RightStickX, Axis::RightStickY),
        fire: buttons.into_iter().any(|button| pad.is_pressed(button)),
        scores: pad.is_pressed(Button::Select),
    }
}
