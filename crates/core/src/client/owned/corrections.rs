//! What becomes of an owned entity when the server sends its full state.

use panzer_schema::model::StructDef;

use super::entity::OwnedEntity;
use crate::groups::{Groups, numbered_leaf, same_group};
use crate::publisher::Publisher;
use crate::simulation::SimulatedKind;
use crate::time::Seconds;
use crate::wire::message::FullState;
use crate::wire::motion_header::MotionHeader;
use crate::wire::payload::{self, Payload};
use crate::wire::sample::Sample;

impl OwnedEntity {
    /// Applies a full state that says that the entity is this client's. Returns whether it overrules
    /// anything.
    pub fn adopt(&mut self, def: &StructDef, full_state: &FullState, now: Seconds) -> bool {
        let is_overruled = match self.as_taken.take() {
            Some(as_taken) => self.confirm_take(def, &as_taken, full_state, now),
            None => self.correct(def, full_state, now),
        };
        self.reconcile_lists(def, full_state, now);
        is_overruled
    }

    /// Applies its first full state from a restarted server, and returns whether that overrules anything. The
    /// game's writes stand if the restart `is_complete`. `edits_of` gives the edits of a list that will be sent again.
    pub fn resume(
        &mut self,
        def: &StructDef,
        full_state: &FullState,
        is_complete: bool,
        edits_of: impl Fn(usize) -> Vec<[Payload; 2]>,
        now: Seconds,
    ) -> bool {
        let (mut ours, mut theirs, mut is_overruled) =
            (def.defaults.clone(), def.defaults.clone(), false);
        for (group, (epoch, sample)) in full_state.groups.iter().enumerate() {
            self.epochs[group] = *epoch;
            self.publisher.read(def, group, now, &mut ours);
            payload::apply(def, group, &sample.payload, &mut theirs);
            let (found, is_data) = (
                &def.groups[group],
                Groups::still(def).without(Groups::simulated(def)).contains(group),
            );
            if found.server {
                continue;
            } else if def.authoritative().is_some_and(|it| it.group == group) {
                self.drop_prediction();
                self.publisher.adopt(def, group, sample.clone());
            } else if let Some(list) = self.lists.iter_mut().find(|list| list.group == group) {
                let own = payload::encode(def, group, &ours, MotionHeader::default());
                let merged = list.restart(def, &sample.payload, edits_of(group), &own);
                if merged != own {
                    is_overruled = true;
                    self.publisher.adopt(def, group, Sample { time: now, payload: merged });
                }
            } else {
                let leaves = match !is_complete && is_data {
                    true => found.leaves.clone(),
                    false => overruled_leaves(def, full_state, group, |_| true),
                };
                if !leaves.is_empty() {
                    is_overruled |=
                        leaves.iter().any(|&leaf| !def.leaves[leaf].same(&ours, &theirs));
                    self.overrule(def, group, sample.clone(), &leaves, now);
                }
            }
        }
        is_overruled
    }

    /// The game keeps what it has written since the take, and the movement that it saw. The other
    /// fields get the server's values. Returns whether a list that the game wrote had changed on the server.
    fn confirm_take(
        &mut self,
        def: &StructDef,
        as_taken: &Publisher,
        full_state: &FullState,
        now: Seconds,
    ) -> bool {
        let (mut ours, mut is_overruled) = (def.defaults.clone(), false);
        for (group, (epoch, sample)) in full_state.groups.iter().enumerate() {
            self.epochs[group] = *epoch;
            let found = &def.groups[group];
            self.publisher.read(def, group, now, &mut ours);
            let is_sent = self.publisher.sample(group) != as_taken.sample(group);
            if found.server {
                continue;
            } else if found.is_list() {
                let is_written = is_sent || !same_group(def, group, &ours, as_taken.published());
                is_overruled |= is_written && sample.payload != as_taken.sample(group).payload;
                if found.is_secret() {
                    self.publisher.adopt(def, group, as_taken.sample(group).clone());
                }
                continue;
            }
            let is_authoritative = def.authoritative().is_some_and(|it| it.group == group);
            let is_teleport = MotionHeader::of(found, &sample.payload).teleport_count
                != as_taken.motion_header(group).teleport_count;
            let is_motion = Groups::rewound(def).contains(group) && !found.timed;
            let is_theirs = |&leaf: &usize| {
                is_authoritative
                    || is_teleport
                    || def.is_secret(leaf)
                    || (!is_motion && def.leaves[leaf].same(&ours, as_taken.published()))
            };
            let leaves: Vec<usize> = found.leaves.iter().copied().filter(is_theirs).collect();
            self.overrule(def, group, sample.clone(), &leaves, now);
            if is_sent {
                // Our update may have overwritten, on the server, the values that we have just adopted.
                self.publisher.force(Groups::only(group));
            }
        }
        is_overruled
    }

    /// Adopts the fields that the server has overruled, and returns whether there are any.
    fn correct(&mut self, def: &StructDef, full_state: &FullState, now: Seconds) -> bool {
        let mut is_overruled = false;
        for (group, (epoch, sample)) in full_state.groups.iter().enumerate() {
            let known = std::mem::replace(&mut self.epochs[group], *epoch);
            if known == *epoch || def.groups[group].server {
                continue;
            }
            is_overruled = true;
            if def.groups[group].is_list() {
                continue;
            }
            let is_new = |began: u32| epoch.wrapping_sub(began) < epoch.wrapping_sub(known);
            let leaves = overruled_leaves(def, full_state, group, is_new);
            self.overrule(def, group, sample.clone(), &leaves, now);
        }
        is_overruled
    }

    fn reconcile_lists(&mut self, def: &StructDef, full_state: &FullState, now: Seconds) {
        for (list, &edits) in self.lists.iter_mut().zip(&full_state.edit_counts) {
            let (group, mut record) = (list.group, def.defaults.clone());
            self.publisher.read(def, group, now, &mut record);
            let own = payload::encode(def, group, &record, MotionHeader::default());
            let merged = list.reconcile(def, &full_state.groups[group].1.payload, edits, &own);
            if merged != own {
                self.publisher.adopt(def, group, Sample { time: now, payload: merged });
                self.publisher.force(Groups::only(group));
            }
        }
    }

    /// Takes some leaves of the server's sample.
    fn overrule(
        &mut self,
        def: &StructDef,
        group: usize,
        sample: Sample,
        leaves: &[usize],
        now: Seconds,
    ) {
        if let Some((sim, prediction)) =
            SimulatedKind::of(def).filter(|it| it.group() == group).zip(self.prediction_mut())
        {
            prediction.overrule(sim, &sample, leaves);
        }
        match leaves.len() < def.groups[group].leaves.len() {
            true => self.publisher.amend(def, group, sample, leaves, now),
            false => self.publisher.adopt(def, group, sample),
        }
        self.write_detector.reset(def, |leaf| leaves.contains(&leaf));
    }
}

/// The leaves of a group that the server has overruled in an epoch that `is_new`.
fn overruled_leaves(
    def: &StructDef,
    full_state: &FullState,
    group: usize,
    is_new: impl Fn(u32) -> bool,
) -> Vec<usize> {
    let Some(overruled) = &full_state.overruled else { return def.groups[group].leaves.clone() };
    let new = overruled.iter().filter(|&&(_, began)| is_new(began));
    let leaves = new.filter_map(|&(number, _)| numbered_leaf(def, number));
    leaves.filter(|&(at, _)| at == group).map(|(_, leaf)| leaf).collect()
}
