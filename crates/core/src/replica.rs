//! An entity as a viewer has it: samples in, a smooth picture out.
//!
//! Each channel follows a curve through its samples. When a sample bends the curve at the time
//! being drawn, the difference is kept as an error that fades, so the picture never jumps.

use std::collections::VecDeque;

use glam::DVec3;
use panzer_schema::model::StructDef;

use crate::catalog::{copy_group, same_group};
use crate::motion::Motion;
use crate::time::Seconds;

/// The most samples that an interpolated channel keeps.
const MAX_KEYS: usize = 64;
/// The posts' share of the way to the target, each frame.
const CLASSIC_LERP: f64 = 0.1;

/// How one kind of entity is drawn in one frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Extrapolated,
    Interpolated { lag: Seconds },
    Classic,
}

/// One frame.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Frame {
    /// The server time that it shows.
    pub time: Seconds,
    pub elapsed: Seconds,
    /// The share of each error that outlives it.
    pub fade: f64,
}

#[derive(Debug, Clone, Copy)]
struct Key {
    time: Seconds,
    motion: Motion,
    /// Whether it was reached by a teleport.
    jumped: bool,
}

impl Key {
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

/// One channel's curve.
#[derive(Debug, Clone)]
struct Lane {
    newest: Key,
    /// Earlier keys, while interpolating.
    older: VecDeque<Key>,
    error: DVec3,
    classic: Option<Box<Classic>>,
}

impl Lane {
    fn new(key: Key) -> Self {
        Self { newest: key, older: VecDeque::new(), error: DVec3::ZERO, classic: None }
    }

    /// Takes a key that came after the frame which showed `shown`.
    fn push(&mut self, key: Key, style: Style, shown: Seconds, period: Seconds) {
        // Until the key's own time, the old curve was right.
        let (mut at, mut before) = (shown.max(key.time), self.newest.at(shown.max(key.time)));
        if let Style::Interpolated { lag } = style {
            at = shown - lag;
            before = self.interpolate(at, period);
            self.older.push_back(self.newest);
            self.older.retain(|older| older.time < key.time);
            self.older.drain(..self.older.len().saturating_sub(MAX_KEYS));
        }
        self.newest = key;
        let after = match style {
            Style::Interpolated { .. } => self.interpolate(at, period),
            Style::Extrapolated | Style::Classic => key.at(at),
        };

        self.error = if key.jumped { DVec3::ZERO } else { self.error + before.offset_from(&after) };
        if key.jumped {
            self.classic = None;
        } else if let Some(classic) = &mut self.classic {
            classic.retarget_at = f64::NEG_INFINITY;
        }
    }

    fn draw(&mut self, style: Style, frame: Frame, period: Seconds) -> Motion {
        // Ending the fade lets a resting value come out exact.
        self.error =
            if self.error.length_squared() < 1e-14 { DVec3::ZERO } else { self.error * frame.fade };
        let curve = match style {
            Style::Extrapolated => self.newest.at(frame.time),
            Style::Interpolated { lag } => {
                let time = frame.time - lag;
                while !self.older.is_empty()
                    && self.older.get(1).unwrap_or(&self.newest).time <= time
                {
                    self.older.pop_front();
                }
                self.interpolate(time, period)
            }
            Style::Classic => return self.draw_classic(frame, period),
        };
        self.classic = None;
        if self.error == DVec3::ZERO { curve } else { curve.shifted(self.error) }
    }

    /// Dead reckoning from the key before `time`, eased into the key after it. An owner sends
    /// as soon as prediction fails, so however far apart they are, the miss arose at the end.
    fn interpolate(&self, time: Seconds, period: Seconds) -> Motion {
        let next = self.older.partition_point(|key| key.time <= time);
        let to = self.older.get(next).unwrap_or(&self.newest);
        let from = match next.checked_sub(1) {
            Some(previous) if time < to.time => &self.older[previous],
            _ => return to.at(time.max(to.time)),
        };
        let window = (to.time - from.time).min(2.0 * period);
        let share = if to.jumped { 0.0 } else { (1.0 - (to.time - time) / window).max(0.0) };
        from.at(time).shifted(to.motion.offset_from(&from.at(to.time)) * share)
    }

    /// The posts expect a packet each period. Where silence stands for one, it is made up.
    fn draw_classic(&mut self, frame: Frame, period: Seconds) -> Motion {
        let (newest, previous) = (self.newest, frame.time - frame.elapsed);
        let classic = self.classic.get_or_insert_with(|| {
            let drawn = newest.at(previous);
            Box::new(Classic { drawn, target: drawn, retarget_at: f64::NEG_INFINITY })
        });
        if frame.time >= classic.retarget_at {
            classic.target = newest.at(frame.time);
            classic.drawn.rate = classic.target.rate;
            classic.retarget_at = frame.time + period - frame.elapsed / 2.0;
        }
        let moved = classic.drawn.shifted(classic.drawn.rate * frame.elapsed);
        classic.drawn = moved.shifted(classic.target.offset_from(&moved) * CLASSIC_LERP);
        classic.drawn
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Replica {
    /// Each group as last received.
    pub newest: Vec<u8>,
    pub drawn: Vec<u8>,
    /// The time and teleport count of each group's last sample.
    stamps: Vec<Option<(Seconds, u8)>>,
    /// The channels of all groups, in order.
    lanes: Vec<Lane>,
}

impl Replica {
    /// Shows `record`, standing still, until samples come.
    pub fn new(def: &StructDef, record: &[u8]) -> Self {
        let lanes = def.groups.iter().flat_map(|group| &group.channels).map(|channel| {
            let motion = Motion { rate: DVec3::ZERO, ..Motion::read(def, channel, record) };
            Lane::new(Key { time: 0.0, motion, jumped: false })
        });
        let (newest, drawn) = (record.to_vec(), record.to_vec());
        Self { newest, drawn, stamps: vec![None; def.groups.len()], lanes: lanes.collect() }
    }

    /// Makes the group's next sample count as its first.
    pub fn restart(&mut self, group: usize) {
        self.stamps[group] = None;
    }

    /// Takes one group of `record` as a sample with this time and teleport count, which came
    /// after the frame that showed `shown`. Returns whether it was new.
    pub fn apply(
        &mut self,
        (def, group): (&StructDef, usize),
        record: &[u8],
        (time, jumps): (Seconds, u8),
        (style, shown): (Style, Seconds),
    ) -> bool {
        let previous = self.stamps[group].replace((time, jumps));
        if previous == Some((time, jumps)) && same_group(def, group, record, &self.newest) {
            return false;
        }
        copy_group(def, group, record, &mut self.newest);
        copy_group(def, group, record, &mut self.drawn);

        let jumped = previous.is_some_and(|(_, previous)| previous != jumps);
        let lanes = &mut self.lanes[first_lane(def, group)..];
        for (channel, lane) in def.groups[group].channels.iter().zip(lanes) {
            let key = Key { time, motion: Motion::read(def, channel, record), jumped };
            match previous {
                Some(_) => lane.push(key, style, shown, 1.0 / def.groups[group].rate_hz),
                None => *lane = Lane::new(key),
            }
        }
        true
    }

    /// Brings one group of `drawn` to this frame.
    pub fn draw(&mut self, def: &StructDef, group: usize, style: Style, frame: Frame) {
        let (channels, rate_hz) = (&def.groups[group].channels, def.groups[group].rate_hz);
        if channels.is_empty() {
            return;
        }
        for (channel, lane) in channels.iter().zip(&mut self.lanes[first_lane(def, group)..]) {
            lane.draw(style, frame, 1.0 / rate_hz).write(def, channel, &mut self.drawn);
        }
    }
}

fn first_lane(def: &StructDef, group: usize) -> usize {
    def.groups[..group].iter().map(|group| group.channels.len()).sum()
}
