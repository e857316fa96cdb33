//! When the truth and what viewers were told differ enough to be news.

use glam::DVec3;
use panzer_schema::model::{LeafType, StructDef};

use super::{Source, tolerance};
use crate::catalog::Groups;
use crate::motion::{self, Motion};
use crate::riding;
use crate::time::Seconds;
use crate::wire::payload;

/// `@rate` is an average: after a quiet spell, updates may run this far ahead of it.
const BURST: Seconds = 0.1;
/// A value that has rested this long is sent exactly, however small the difference.
const SETTLE_AFTER: Seconds = 0.25;

impl Source {
    /// Publishes those of `groups` that are news and within their rate, and returns them.
    /// With `fixed_tick`, everything is news.
    pub fn poll(
        &mut self,
        def: &StructDef,
        groups: Groups,
        now: Seconds,
        fixed_tick: bool,
    ) -> Groups {
        // What was written with a teleport goes with it.
        let teleports = groups.iter().any(|group| self.is_jumping(group));
        let publishes = |&group: &usize| {
            let tracker = &mut self.trackers[group];
            if tracker.gate.is_open(now) || teleports || def.groups[group].timed {
                return self.examine(def, group, now, fixed_tick);
            }
            tracker.fresh = false;
            false
        };
        groups.iter().filter(publishes).collect()
    }

    /// Publishes those of `groups` that have been written and are news, whatever their rate.
    pub fn hurry(&mut self, def: &StructDef, groups: Groups, now: Seconds) -> Groups {
        let teleports = groups.iter().any(|group| self.is_jumping(group));
        let publishes = |&group: &usize| {
            (teleports || self.trackers[group].unexamined) && self.examine(def, group, now, false)
        };
        groups.iter().filter(publishes).collect()
    }

    /// Whether any of `groups` has a write that its rate is holding back.
    pub fn is_held_back(&self, groups: Groups) -> bool {
        groups.iter().any(|group| self.trackers[group].unexamined)
    }

    fn is_jumping(&self, group: usize) -> bool {
        self.trackers[group].truth.teleport_count != self.trackers[group].told.teleport_count
    }

    /// Publishes a group if it is news, and returns whether it was.
    fn examine(&mut self, def: &StructDef, group: usize, now: Seconds, fixed_tick: bool) -> bool {
        let tracker = &mut self.trackers[group];
        let fresh = std::mem::take(&mut tracker.fresh);
        // What has no velocity to bring it up to date is only true of when it was written.
        let stale = std::mem::take(&mut tracker.unexamined)
            && motion::is_group_at_rest(def, group, &self.truth);
        let time = if fresh || stale { tracker.observed_at } else { now };
        let due = (fixed_tick && !is_text(def, group)) || self.is_news(def, group, time);
        if due {
            let (tracker, period) = (&mut self.trackers[group], 1.0 / def.groups[group].rate_hz);
            if tracker.gate.is_open(now) {
                tracker.gate.pass(now, period, if fixed_tick { period / 2.0 } else { BURST });
            }
            let gaits = tracker.gaits.iter().filter(|_| fresh && !fixed_tick);
            let boost: DVec3 = gaits.map(|gait| gait.boost).sum();
            self.publish_boosted(def, group, time, boost);
        }
        due
    }

    fn is_news(&mut self, def: &StructDef, group: usize, time: Seconds) -> bool {
        let (tracker, quantities) = (&self.trackers[group], &def.groups[group].quantities);
        if tracker.owed || tracker.settled {
            return tracker.owed;
        }
        let has_drifted = |quantity| {
            let told = Motion::of_sample(def, quantity, &self.told, tracker.told.boost);
            let predicted = told.advanced(time - tracker.sample.time).confined(def, quantity);
            tolerance::has_drifted(
                def,
                quantity,
                &self.motion(def, group, quantity, time),
                &predicted,
            )
        };
        let has_changed = |&leaf: &usize| !def.leaves[leaf].same(&self.truth, &self.told);
        let simulated = def.traits.simulated.iter().filter(|simulated| simulated.group == group);
        let steered = simulated.flat_map(|simulated| &simulated.inputs).any(has_changed);
        if steered || !riding::same_parent(def, group, &self.truth, &self.told) {
            return true;
        }
        if self.is_jumping(group) || quantities.iter().any(has_drifted) {
            return true;
        }
        let resting = motion::is_group_at_rest(def, group, &self.truth)
            && time - tracker.changed_at >= SETTLE_AFTER;
        if !quantities.is_empty() && !resting {
            return false;
        }
        let told =
            payload::encode(def, group, &self.truth, tracker.truth) == tracker.sample.payload;
        self.trackers[group].settled = told;
        !told
    }
}

fn is_text(def: &StructDef, group: usize) -> bool {
    let is_text = |&leaf: &usize| matches!(def.leaves[leaf].ty, LeafType::Text(_));
    def.groups[group].leaves.iter().all(is_text)
}
