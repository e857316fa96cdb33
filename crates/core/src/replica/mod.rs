//! The viewer's side of dead reckoning: a [`Replica`] takes an entity's samples, and gives a smooth
//! state for each frame.

mod frame;
mod interpolator;

use glam::DVec3;
use panzer_schema::model::StructDef;

pub(crate) use self::frame::{Frame, Handoff, Screen, Style};
use self::interpolator::Interpolator;
pub(crate) use self::interpolator::{EASE, MAX_SAMPLE_INTERVAL};
use crate::groups::{copy_group, same_group};
use crate::motion::Motion;
use crate::riding;
use crate::time::Seconds;
use crate::wire::motion_header::MotionHeader;
use crate::wire::sample::Sample;

/// One group's sample, as it came.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Received<'a> {
    pub group: usize,
    pub time: Seconds,
    pub payload: &'a [u8],
    /// A record in which that group has been decoded.
    pub record: &'a [u8],
}

impl<'a> Received<'a> {
    pub fn of(group: usize, sample: &'a Sample, record: &'a [u8]) -> Self {
        Self { group, time: sample.time, payload: &sample.payload, record }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Replica {
    /// Each group as last received.
    pub newest: Vec<u8>,
    pub drawn: Vec<u8>,
    /// The time and motion header of each group's last sample.
    stamps: Vec<Option<(Seconds, MotionHeader)>>,
    /// The quantities of all groups, in order.
    interpolators: Vec<Interpolator>,
}

impl Replica {
    /// Shows `record`, standing still, until samples come.
    pub fn new(def: &StructDef, record: &[u8]) -> Self {
        let interpolators = def.groups.iter().flat_map(|group| {
            group.quantities.iter().map(|quantity| {
                let motion = Motion { rate: DVec3::ZERO, ..Motion::read(def, quantity, record) };
                Interpolator::new(0.0, motion, 1.0 / group.rate_hz)
            })
        });
        let (newest, drawn) = (record.to_vec(), record.to_vec());
        Self {
            newest,
            drawn,
            stamps: vec![None; def.groups.len()],
            interpolators: interpolators.collect(),
        }
    }

    /// Starts to draw a group that was drawn by other means, from its drawn state.
    pub fn take_over(
        &mut self,
        def: &StructDef,
        group: usize,
        Handoff { shown, now }: Handoff,
        header: MotionHeader,
    ) {
        self.stamps[group] = Some((f64::NEG_INFINITY, header));
        let interpolators = &mut self.interpolators[first_interpolator(def, group)..];
        for (quantity, interpolator) in def.groups[group].quantities.iter().zip(interpolators) {
            *interpolator = Interpolator::new(
                shown,
                Motion::read(def, quantity, &self.drawn).advanced(shown - now),
                1.0 / def.groups[group].rate_hz,
            );
        }
    }

    /// Has a group drawn as if it had been in view since long before its first sample.
    pub fn forget_appearance(&mut self, def: &StructDef, group: usize) {
        let interpolators = self.interpolators[first_interpolator(def, group)..].iter_mut();
        interpolators
            .take(def.groups[group].quantities.len())
            .for_each(Interpolator::forget_appearance);
    }

    /// The motion header of a group's last sample.
    pub fn motion_header(&self, group: usize) -> MotionHeader {
        self.stamps[group].map_or(MotionHeader::default(), |(_, header)| header)
    }

    /// The time of a group's last sample.
    pub fn sampled_at(&self, group: usize) -> Option<Seconds> {
        self.stamps[group].map(|(time, _)| time)
    }

    /// Applies a sample, and returns whether it was new.
    pub fn apply(&mut self, def: &StructDef, sample: Received, screen: Screen) -> bool {
        let Received { group, time, payload, record } = sample;
        let header = MotionHeader::of(&def.groups[group], payload);
        let previous = self.stamps[group].replace((time, header));
        if previous == Some((time, header)) && same_group(def, group, record, &self.newest) {
            return false;
        }
        let boards = !riding::same_parent(def, group, record, &self.newest);
        copy_group(def, group, record, &mut self.newest);
        copy_group(def, group, record, &mut self.drawn);

        // A teleport shows at once in every style, as the fields that came with it do.
        let goes_on = previous
            .is_some_and(|(_, previous)| previous.teleport_count == header.teleport_count)
            && !boards;
        let interpolators = &mut self.interpolators[first_interpolator(def, group)..];
        for (quantity, interpolator) in def.groups[group].quantities.iter().zip(interpolators) {
            let motion = Motion::of_sample(def, quantity, record, header.boost);
            match goes_on {
                true => interpolator.push(time, motion, screen),
                false => {
                    *interpolator = Interpolator::new(time, motion, 1.0 / def.groups[group].rate_hz)
                }
            }
        }
        true
    }

    /// Whether drawing will change nothing until the next sample.
    pub fn is_still(&self) -> bool {
        self.interpolators.iter().all(Interpolator::is_still)
    }

    /// Brings one group of `drawn` to this frame.
    pub fn draw(&mut self, def: &StructDef, group: usize, style: Style, frame: Frame) {
        let quantities = &def.groups[group].quantities;
        if quantities.is_empty() {
            return;
        }
        for (quantity, interpolator) in
            quantities.iter().zip(&mut self.interpolators[first_interpolator(def, group)..])
        {
            if let Some(motion) = interpolator.draw(style, frame) {
                motion.write(def, quantity, &mut self.drawn);
            }
        }
    }
}

fn first_interpolator(def: &StructDef, group: usize) -> usize {
    def.groups[..group].iter().map(|group| group.quantities.len()).sum()
}

#[cfg(test)]
mod tests;
