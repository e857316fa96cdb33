//! An owner's edits of a list, which are merged with whatever the rules have done to it meanwhile.

use panzer_schema::model::StructDef;

use super::entity::Entity;
use super::writes::{Change, EntityMut, plausible_time};
use crate::groups::Groups;
use crate::merge::{Merged, Versions, merge_payloads};
use crate::time::Seconds;
use crate::wire::edit::EditCount;
use crate::wire::payload::Payload;
use crate::wire::sample::Sample;

impl Entity {
    /// A list as its owner last had it.
    pub fn owners_list(&self, group: usize) -> &[u8] {
        &self.authorities[group].owners_list.0
    }

    pub fn edit_count(&self, group: usize) -> EditCount {
        let (last, count) = &self.authorities[group].owners_list;
        EditCount { count: *count, is_last: *last == self.sample(group).payload }
    }

    /// Has a new owner's edits start from the present lists.
    pub(super) fn restart_edits(&mut self, def: &StructDef) {
        for group in Groups::owners_lists(def).iter() {
            let present = self.owner.map(|_| self.sample(group).payload.clone());
            self.authorities[group].owners_list = (present.unwrap_or_default(), 0);
        }
    }
}

impl EntityMut<'_> {
    /// Applies the owner's change of a list. Also returns whether the rules have overruled any of it.
    pub fn apply_edit(
        &mut self,
        group: usize,
        [before, after]: [Payload; 2],
        time: Seconds,
    ) -> (Change, bool) {
        let (entity, def) = (&mut *self.entity, self.def);
        let present = entity.sample(group);
        let time = plausible_time(time, present.time, self.read_time.now);
        let versions = Versions { base: &before[..], owner: &after, rules: &present.payload };
        let Merged { list, has_conflict } = merge_payloads(def, group, versions);
        let (last, count) = &mut entity.authorities[group].owners_list;
        *last = after;
        *count += 1;
        entity.publisher.adopt(def, group, Sample { time, payload: list });
        (self.count_samples(Groups::only(group)).into(), has_conflict)
    }
}
