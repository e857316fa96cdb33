//! Who has authority over one group of one entity, and that group's recent samples.

use std::collections::VecDeque;
use std::sync::Arc;

use super::history::{History, Past};
use crate::outbox::ListVersion;
use crate::time::Seconds;
use crate::wire::ownership::PROVISIONAL_EPOCH;
use crate::wire::sample::Sample;

#[derive(Debug, Default)]
pub(super) struct GroupAuthority {
    /// Grows when the server overrules the owner, or changes it.
    epoch: u32,
    /// The epoch at which the present owner got the entity.
    granted: u32,
    /// Whether that owner took it, and so began to write before it knew the epoch.
    was_taken: bool,
    /// Each leaf that the server has overruled, with the epoch that this began, until the owner
    /// writes under that.
    overruled: Vec<(usize, u32)>,
    /// The owner's packet that brought the present sample.
    sequence: i64,
    /// Counts samples.
    version: u32,
    /// Empty unless the group moves.
    history: History,
    /// The owner's last sample, while its silence has the group stopped.
    pub halted: Option<Sample>,
    /// The present sample, if the group is a list.
    pub list_version: Option<Arc<ListVersion>>,
}

impl GroupAuthority {
    pub fn epoch(&self) -> u32 {
        self.epoch
    }

    pub fn version(&self) -> u32 {
        self.version
    }

    pub fn history(&self) -> &VecDeque<Past> {
        self.history.samples()
    }

    pub fn overruled(&self) -> &[(usize, u32)] {
        &self.overruled
    }

    /// Counts a new sample. One that `moves` is remembered.
    pub fn note(&mut self, sample: &Sample, moves: bool, now: Seconds) {
        self.version = self.version.wrapping_add(1);
        if moves {
            let (version, sample) = (self.version, sample.clone());
            self.history.push(Past { version, published_at: now, sample });
        }
    }

    /// Begins an epoch in which these leaves are the server's, whatever the owner has on its way.
    pub fn overrule(&mut self, leaves: &[usize]) {
        (self.epoch, self.halted) = (self.epoch.wrapping_add(1), None);
        self.overruled.retain(|(leaf, _)| leaves.binary_search(leaf).is_err());
        self.overruled.extend(leaves.iter().map(|&leaf| (leaf, self.epoch)));
    }

    /// Begins an epoch for a new owner, who may have `taken` it after its packet with this number.
    pub fn hand_over(&mut self, taken: Option<i64>) {
        self.overrule(&[]);
        (self.granted, self.sequence, self.was_taken) =
            (self.epoch, taken.unwrap_or(0), taken.is_some());
        self.overruled.clear();
    }

    /// The epoch that the owner means by this one.
    pub fn meant(&self, epoch: u32) -> u32 {
        if epoch == PROVISIONAL_EPOCH && self.was_taken { self.granted } else { epoch }
    }

    /// Takes note of an update that counts as in packet `sequence`, and returns whether it is the
    /// present owner's newest. [`Self::overruled`] then lists what it was written in ignorance of.
    pub fn admit(&mut self, epoch: u32, sequence: i64, carried: bool) -> bool {
        let epoch = self.meant(epoch);
        let age = |epoch: u32| self.epoch.wrapping_sub(epoch);
        let is_newest = sequence > self.sequence || (carried && sequence == self.sequence);
        let admitted = is_newest && age(epoch) <= age(self.granted);
        if admitted {
            self.overruled.retain(|&(_, began)| age(began) < age(epoch));
            self.sequence = sequence;
        }
        admitted
    }
}
