//! Gamepads from the kernel's event devices, which takes no system library.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use evdev::{AbsoluteAxisCode as Axis, Device, KeyCode};
use glam::vec2;

use super::Pad;

const SCAN_PERIOD: Duration = Duration::from_secs(2);

pub struct Gamepads {
    devices: Vec<Device>,
    plugged_in: Receiver<Device>,
}

impl Gamepads {
    pub fn new() -> Self {
        let (sender, plugged_in) = mpsc::channel();
        // Opening and closing devices is too slow for a frame.
        std::thread::spawn(move || watch(&sender));
        Self { devices: Vec::new(), plugged_in }
    }

    pub fn read(&mut self) -> Pad {
        self.devices.extend(self.plugged_in.try_iter());
        let mut pads = Vec::new();
        // A device that no longer answers has been unplugged.
        self.devices.retain(|device| state(device).map(|pad| pads.push(pad)).is_ok());
        Pad::in_use(pads.into_iter())
    }
}

/// Hands over each gamepad once, as it appears.
fn watch(sender: &Sender<Device>) {
    let mut known = HashSet::<PathBuf>::new();
    loop {
        let is_pad = |device: &Device| {
            device.supported_keys().is_some_and(|keys| keys.contains(KeyCode::BTN_SOUTH))
        };
        let before = std::mem::take(&mut known);
        for (path, device) in evdev::enumerate().filter(|(_, device)| is_pad(device)) {
            if !before.contains(&path) && sender.send(device).is_err() {
                return;
            }
            known.insert(path);
        }
        std::thread::sleep(SCAN_PERIOD);
    }
}

fn state(device: &Device) -> std::io::Result<Pad> {
    let keys = device.get_key_state()?;
    let axes = device.get_absinfo()?;
    let axes: Vec<_> =
        axes.map(|(axis, is)| (axis, [is.minimum(), is.value(), is.maximum()])).collect();
    Ok(interpret(&axes, |key| keys.contains(key)))
}

/// Reads a pad from each axis's least, present and greatest value, and from its buttons.
fn interpret(axes: &[(Axis, [i32; 3])], is_down: impl Fn(KeyCode) -> bool) -> Pad {
    let read = |wanted: Axis| {
        let [least, value, most] =
            axes.iter().find(|(axis, _)| *axis == wanted)?.1.map(|n| n as f32);
        (most > least).then(|| 2.0 * (value - least) / (most - least) - 1.0)
    };
    let stick = |x, y| Some(vec2(read(x)?, read(y)?));
    // Many Bluetooth pads have their right stick where the kernel's layout has the triggers.
    let (right, trigger) = match stick(Axis::ABS_RX, Axis::ABS_RY) {
        Some(right) => (Some(right), read(Axis::ABS_RZ)),
        None => (stick(Axis::ABS_Z, Axis::ABS_RZ), read(Axis::ABS_GAS)),
    };
    let buttons = [KeyCode::BTN_SOUTH, KeyCode::BTN_TR, KeyCode::BTN_TR2];
    Pad {
        left: stick(Axis::ABS_X, Axis::ABS_Y).unwrap_or_default(),
        right: right.unwrap_or_default(),
        fire: trigger.is_some_and(|pull| pull > 0.0) || buttons.into_iter().any(&is_down),
        scores: is_down(KeyCode::BTN_SELECT),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pad_in_the_kernels_layout_is_read_whatever_its_ranges() {
        let axes = [
            (Axis::ABS_X, [-32768, 32767, 32767]),
            (Axis::ABS_Y, [-32768, -32768, 32767]),
            (Axis::ABS_Z, [0, 0, 255]),
            (Axis::ABS_RX, [0, 0, 255]),
            (Axis::ABS_RY, [0, 255, 255]),
            (Axis::ABS_RZ, [0, 900, 1023]),
        ];
        let expected =
            Pad { left: vec2(1.0, -1.0), right: vec2(-1.0, 1.0), fire: true, scores: false };
        assert_eq!(interpret(&axes, |_| false), expected);
    }

    #[test]
    fn a_right_stick_on_the_z_axes_aims_and_does_not_fire() {
        let axes = [(Axis::ABS_Z, [0, 0, 255]), (Axis::ABS_RZ, [0, 255, 255])];
        let pad = interpret(&axes, |key| key == KeyCode::BTN_SELECT);
        assert_eq!(pad, Pad { right: vec2(-1.0, 1.0), scores: true, ..Pad::default() });
    }

    #[test]
    fn axes_with_no_range_are_at_rest_and_buttons_still_fire() {
        let pad = interpret(&[(Axis::ABS_X, [0; 3]), (Axis::ABS_Y, [0; 3])], |key| {
            key == KeyCode::BTN_TR
        });
        assert_eq!(pad, Pad { fire: true, ..Pad::default() });
    }
}
