//! Authority over one group of one entity: which of its owner's writes still count.
//!
//! The server starts a new *epoch* when it overrules the owner or changes the owner. Each of the
//! owner's updates names the epoch that the owner knew, so the server can tell which corrections
//! that update had not seen.

use crate::wire::ownership::PROVISIONAL_EPOCH;
use crate::wire::payload::Payload;
use crate::wire::sample::Sample;

#[derive(Debug, Default)]
pub(crate) struct GroupAuthority {
    epoch: u32,
    /// The epoch in which the present owner got the entity.
    granted: u32,
    /// Whether that owner took it, and so began to write before it knew the epoch.
    was_taken: bool,
    /// Each leaf that the server has overruled, with the epoch that began then. A leaf is listed until
    /// the owner writes under that epoch.
    overruled: Vec<(usize, u32)>,
    /// Counts the group's samples.
    version: u32,
    /// The owner's last sample, while the group is stopped because the owner is silent.
    pub(super) halted: Option<Sample>,
    /// If it is a list: its value as the owner last had it, and how many edits that owner has made.
    pub(super) owners_list: (Payload, u64),
}

impl GroupAuthority {
    pub fn epoch(&self) -> u32 {
        self.epoch
    }

    pub fn version(&self) -> u32 {
        self.version
    }

    /// Whether an update under this epoch is from the present owner.
    pub fn is_present_owners(&self, epoch: u32) -> bool {
        self.age(self.resolve(epoch)) <= self.age(self.granted)
    }

    pub(super) fn overruled(&self) -> &[(usize, u32)] {
        &self.overruled
    }

    pub(super) fn count_sample(&mut self) {
        self.version = self.version.wrapping_add(1);
    }

    /// Begins an epoch in which these leaves keep the server's values, whatever the owner has sent.
    pub(super) fn overrule(&mut self, leaves: &[usize]) {
        self.epoch = self.epoch.wrapping_add(1);
        self.halted = None;
        self.overruled.retain(|(leaf, _)| leaves.binary_search(leaf).is_err());
        self.overruled.extend(leaves.iter().map(|&leaf| (leaf, self.epoch)));
    }

    /// Begins an epoch for a new owner, who may have `taken` the entity.
    pub(super) fn change_owner(&mut self, taken: bool) {
        self.overrule(&[]);
        self.granted = self.epoch;
        self.was_taken = taken;
        self.overruled.clear();
    }

    /// Notes that the owner has written under this epoch. [`Self::overruled`] then lists only the
    /// corrections that it had not seen.
    pub(super) fn acknowledge(&mut self, epoch: u32) {
        let (present, known_age) = (self.epoch, self.age(self.resolve(epoch)));
        self.overruled.retain(|&(_, began)| present.wrapping_sub(began) < known_age);
    }

    /// The epoch that the owner means by this number.
    fn resolve(&self, epoch: u32) -> u32 {
        if epoch == PROVISIONAL_EPOCH && self.was_taken { self.granted } else { epoch }
    }

    fn age(&self, epoch: u32) -> u32 {
        self.epoch.wrapping_sub(epoch)
    }
}
