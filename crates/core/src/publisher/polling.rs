//! Deciding when a group's true state differs enough from its last sample to be published.

use glam::DVec3;
use panzer_schema::model::{LeafType, StructDef};

use super::write_detector::MAX_STEP;
use super::{Publisher, tolerance};
use crate::groups::Groups;
use crate::motion::{self, Motion};
use crate::riding;
use crate::time::{Seconds, to_wire_time};
use crate::wire::payload;

/// `@rate` is an average: after a quiet spell, updates may run this far ahead of it.
const BURST: Seconds = 0.1;
/// A value that has rested this long is sent exactly, however small the difference.
const SETTLE_AFTER: Seconds = 0.25;

impl Publisher {
    /// Publishes each of `groups` that needs it and is within its `@rate`, and returns those. With
    /// `fixed_tick`, every group needs it.
    pub fn poll(
        &mut self,
        def: &StructDef,
        groups: Groups,
        now: Seconds,
        fixed_tick: bool,
    ) -> Groups {
        // What was written with a teleport goes with it.
        let teleports = groups.iter().any(|group| self.has_pending_teleport(group));
        let publishes = |&group: &usize| {
            let state = &mut self.groups[group];
            if state.throttle.is_ready(now) || teleports || def.groups[group].timed {
                return self.publish_if_needed(def, group, now, fixed_tick);
            }
            state.is_fresh = false;
            false
        };
        groups.iter().filter(publishes).collect()
    }

    /// Like [`Self::poll`], for the groups that have been written, and ignoring their `@rate`.
    pub fn poll_unthrottled(&mut self, def: &StructDef, groups: Groups, now: Seconds) -> Groups {
        let teleports = groups.iter().any(|group| self.has_pending_teleport(group));
        let publishes = |&group: &usize| {
            (teleports || self.groups[group].has_unchecked_write)
                && self.publish_if_needed(def, group, now, false)
        };
        groups.iter().filter(publishes).collect()
    }

    /// Whether any of `groups` has a write that its `@rate` has kept from being polled.
    pub fn has_unchecked_write(&self, groups: Groups) -> bool {
        groups.iter().any(|group| self.groups[group].has_unchecked_write)
    }

    fn has_pending_teleport(&self, group: usize) -> bool {
        self.groups[group].truth_header.teleport_count
            != self.groups[group].published_header.teleport_count
    }

    /// Publishes a group if it needs that, and returns whether it did.
    fn publish_if_needed(
        &mut self,
        def: &StructDef,
        group: usize,
        now: Seconds,
        fixed_tick: bool,
    ) -> bool {
        let state = &mut self.groups[group];
        let is_fresh = std::mem::take(&mut state.is_fresh);
        // A value with no velocity cannot be brought up to date, so it keeps the time of its write.
        let stale = std::mem::take(&mut state.has_unchecked_write)
            && motion::is_group_at_rest(def, group, &self.truth);
        let time = if is_fresh || stale { state.observed_at } else { now };
        let due = (fixed_tick && !is_text(def, group)) || self.needs_publishing(def, group, time);
        if due {
            let (state, period) = (&mut self.groups[group], 1.0 / def.groups[group].rate_hz);
            if state.throttle.is_ready(now) {
                state.throttle.fire(now, period, if fixed_tick { period / 2.0 } else { BURST });
            }
            let estimators = state.estimators.iter().filter(|_| is_fresh && !fixed_tick);
            let boost: DVec3 = estimators.map(|estimator| estimator.boost).sum();
            // A sample of what the game has just written gives the same curve, and is a place where the
            // entity really was.
            let is_recent = !fixed_tick
                && to_wire_time(state.observed_at) > state.sample.time
                && time - state.observed_at <= MAX_STEP
                && !motion::is_group_at_rest(def, group, &self.truth);
            let time = if is_recent { state.observed_at } else { time };
            self.publish_boosted(def, group, time, boost);
        }
        due
    }

    fn needs_publishing(&mut self, def: &StructDef, group: usize, time: Seconds) -> bool {
        let (state, quantities) = (&self.groups[group], &def.groups[group].quantities);
        if state.is_forced || state.is_settled {
            return state.is_forced;
        }
        let has_drifted = |quantity| {
            let published =
                Motion::of_sample(def, quantity, &self.published, state.published_header.boost);
            let predicted = published.advanced(time - state.sample.time).confined(def, quantity);
            tolerance::has_drifted(
                def,
                quantity,
                &self.motion(def, group, quantity, time),
                &predicted,
            )
        };
        let has_changed = |&leaf: &usize| !def.leaves[leaf].same(&self.truth, &self.published);
        let simulated = def.traits.simulated.iter().filter(|simulated| simulated.group == group);
        let steered = simulated.flat_map(|simulated| &simulated.inputs).any(has_changed);
        if steered || !riding::same_parent(def, group, &self.truth, &self.published) {
            return true;
        }
        if self.has_pending_teleport(group) || quantities.iter().any(has_drifted) {
            return true;
        }
        let resting = motion::is_group_at_rest(def, group, &self.truth)
            && time - state.changed_at >= SETTLE_AFTER;
        if !quantities.is_empty() && !resting {
            return false;
        }
        let published =
            payload::encode(def, group, &self.truth, state.truth_header) == state.sample.payload;
        self.groups[group].is_settled = published;
        !published
    }
}

fn is_text(def: &StructDef, group: usize) -> bool {
    let is_text = |&leaf: &usize| matches!(def.leaves[leaf].ty, LeafType::Text(_));
    def.groups[group].leaves.iter().all(is_text)
}
