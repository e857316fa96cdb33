//! Interpolation and extrapolation of one quantity.
//!
//! Each sample is a keyframe. When a new one moves the curve at the time being drawn, the
//! difference is kept as an error that fades, so the picture never jumps.

use std::collections::VecDeque;

use glam::DVec3;

use super::frame::{Frame, Screen, Style};
use crate::motion::Motion;
use crate::time::Seconds;

/// An interpolated entity first shows at the present. It then moves at this share of its speed,
/// until it is as far in the past as the rest of its kind. One that this client gains catches up at
/// the same rate.
pub(crate) const EASE: f64 = 0.85;
/// Samples that are closer together than this belong to one unbroken movement.
pub(crate) const MAX_SAMPLE_INTERVAL: Seconds = 0.125;
/// The most samples that an interpolated quantity keeps.
const MAX_KEYFRAMES: usize = 64;
/// The posts' share of the way to the target, each frame.
const CLASSIC_LERP: f64 = 0.1;
/// An error this small is dropped, so that a resting value comes out exact.
const FADED: f64 = 1e-6;

#[derive(Debug, Clone, Copy)]
struct Keyframe {
    time: Seconds,
    motion: Motion,
    /// Its offset from what the previous keyframe predicted.
    miss: DVec3,
}

impl Keyframe {
    fn at(&self, time: Seconds) -> Motion {
        self.motion.advanced(time - self.time)
    }
}

/// The posts' method has a drawn state of its own, and a target that stays put between packets.
#[derive(Debug, Clone)]
struct Classic {
    drawn: Motion,
    target: Motion,
    retarget_at: Seconds,
}

#[derive(Debug, Clone)]
pub(super) struct Interpolator {
    /// The time between samples, at its group's full rate.
    period: Seconds,
    /// Whether it has been drawn where it will stay until the next sample.
    still: bool,
    /// When it appeared or teleported, if it was moving then. There is nothing earlier to draw.
    appeared_at: Seconds,
    newest: Keyframe,
    /// Earlier keyframes, while interpolating.
    older: VecDeque<Keyframe>,
    error: DVec3,
    classic: Option<Box<Classic>>,
}

impl Interpolator {
    pub fn new(time: Seconds, motion: Motion, period: Seconds) -> Self {
        let newest = Keyframe { time, motion, miss: DVec3::ZERO };
        Self {
            period,
            still: false,
            appeared_at: if motion.is_at_rest() { f64::NEG_INFINITY } else { time },
            newest,
            older: VecDeque::new(),
            error: DVec3::ZERO,
            classic: None,
        }
    }

    /// Has it drawn as if it had always been there.
    pub fn forget_appearance(&mut self) {
        self.appeared_at = f64::NEG_INFINITY;
    }

    pub fn is_still(&self) -> bool {
        self.still
    }

    pub fn push(&mut self, time: Seconds, motion: Motion, screen: Screen) {
        let Screen { style, shown } = screen;
        if std::mem::take(&mut self.still) && motion == self.newest.motion {
            self.newest.time = time;
            return;
        }
        let keyframe = Keyframe { time, motion, miss: DVec3::ZERO };
        let bend = match style {
            Style::Interpolated { lag } => self.append(keyframe, self.delayed(shown, lag)),
            Style::Extrapolated | Style::Classic => {
                self.older.clear();
                // Until the sample's own time, the old curve was right.
                let at = shown.max(time);
                std::mem::replace(&mut self.newest, keyframe).at(at).offset_from(&keyframe.at(at))
            }
        };
        self.error += bend;
        if let Some(classic) = &mut self.classic {
            classic.retarget_at = f64::NEG_INFINITY;
        }
    }

    /// Adds a keyframe to interpolate towards, and returns how far that moves the curve at the time
    /// `drawn`.
    fn append(&mut self, mut keyframe: Keyframe, drawn: Seconds) -> DVec3 {
        let in_time = drawn <= self.newest.time && self.newest.time < keyframe.time;
        let before = (!in_time).then(|| self.interpolate(drawn));

        self.older.push_back(self.newest);
        while self.older.pop_back_if(|older| older.time >= keyframe.time).is_some() {}
        if self.older.len() > MAX_KEYFRAMES {
            self.older.pop_front();
        }
        if let Some(previous) = self.older.back() {
            keyframe.miss = keyframe.motion.offset_from(&previous.at(keyframe.time));
        }
        self.newest = keyframe;
        before.map_or(DVec3::ZERO, |before| before.offset_from(&self.interpolate(drawn)))
    }

    /// Where it is in this frame, or `None` if that is where it was in the last.
    #[inline]
    pub fn draw(&mut self, style: Style, frame: Frame) -> Option<Motion> {
        if self.still {
            return None;
        }
        self.error *= if self.error.length_squared() < FADED * FADED { 0.0 } else { frame.fade };
        let curve = match style {
            Style::Extrapolated => {
                self.older.clear();
                self.newest.at(frame.time.max(self.appeared_at))
            }
            Style::Interpolated { lag } => {
                let time = self.delayed(frame.time, lag);
                while !self.older.is_empty()
                    && self.older.get(1).unwrap_or(&self.newest).time <= time
                {
                    self.older.pop_front();
                }
                self.interpolate(time)
            }
            Style::Classic => return Some(self.draw_classic(frame)),
        };
        self.classic = None;
        if self.error != DVec3::ZERO {
            return Some(curve.shifted(self.error));
        }
        self.still = self.older.is_empty() && self.newest.motion.is_at_rest();
        Some(curve)
    }

    /// The time that is drawn in the frame at `time`.
    fn delayed(&self, time: Seconds, lag: Seconds) -> Seconds {
        time - lag.min((1.0 - EASE) * (time - self.appeared_at).max(0.0))
    }

    /// Dead reckons from the keyframe before `time`, and blends into the next. An owner publishes
    /// as soon as prediction fails, so the miss arose just before the next keyframe, however long
    /// the gap.
    fn interpolate(&self, time: Seconds) -> Motion {
        let next = self.older.iter().take_while(|keyframe| keyframe.time <= time).count();
        let to = self.older.get(next).unwrap_or(&self.newest);
        let from = match next.checked_sub(1) {
            Some(previous) if time < to.time => &self.older[previous],
            _ => return to.at(time.max(to.time)),
        };
        let gap = to.time - from.time;
        let unbroken = gap < MAX_SAMPLE_INTERVAL && from.motion.is_at_rest();
        let window = if unbroken { gap } else { gap.min(2.0 * self.period) };
        from.at(time).shifted(to.miss * (1.0 - (to.time - time) / window).max(0.0))
    }

    /// The posts' method expects a packet in each period. Where the owner sent none, the prediction
    /// stands in for it.
    fn draw_classic(&mut self, frame: Frame) -> Motion {
        let (newest, previous) = (self.newest, frame.time - frame.elapsed);
        let classic = self.classic.get_or_insert_with(|| {
            let drawn = newest.at(previous);
            Box::new(Classic { drawn, target: drawn, retarget_at: f64::NEG_INFINITY })
        });
        if frame.time >= classic.retarget_at {
            classic.target = newest.at(frame.time);
            classic.drawn.rate = classic.target.rate;
            classic.retarget_at = frame.time + self.period - frame.elapsed / 2.0;
        }
        let moved = classic.drawn.shifted(classic.drawn.rate * frame.elapsed);
        classic.drawn = moved.shifted(classic.target.offset_from(&moved) * CLASSIC_LERP);
        classic.drawn
    }
}
