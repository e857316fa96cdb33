//! A room's members, and when each may next be sent a packet.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use slotmap::{SecondaryMap, SlotMap};

use super::member::Member;
use crate::ClientId;
use crate::server::keys::MemberKey;
use crate::time::{Seconds, Throttle};

/// This is kept apart from its member, so that an update can skip idle members without loading them.
#[derive(Debug, Default)]
pub(super) struct SendTimer {
    /// Holds it to the flush rate.
    pub throttle: Throttle,
    /// Until then it has nothing to send. Any change to the member resets this.
    pub idle_until: Seconds,
}

#[derive(Default)]
pub(crate) struct Members {
    members: SlotMap<MemberKey, Member>,
    timers: SecondaryMap<MemberKey, SendTimer>,
    /// Each member's key, and its number in the order of joining.
    by_client: FxHashMap<ClientId, (MemberKey, u64)>,
    by_seniority: BTreeMap<u64, MemberKey>,
}

impl Members {
    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn key(&self, client: ClientId) -> Option<MemberKey> {
        self.by_client.get(&client).map(|&(key, _)| key)
    }

    pub fn keys(&self) -> impl Iterator<Item = MemberKey> {
        self.members.keys()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Member> {
        self.members.values()
    }

    /// For upkeep that gives no member anything to send.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Member> {
        self.members.values_mut()
    }

    /// Longest-standing first.
    pub fn by_seniority(&self) -> impl Iterator<Item = &Member> {
        self.by_seniority.values().map(|&key| &self.members[key])
    }

    pub fn insert(&mut self, member: Member) -> MemberKey {
        let client = member.id();
        let key = self.members.insert_with_key(|key| Member { key, ..member });
        let seniority = self.by_seniority.last_key_value().map_or(0, |(last, _)| last + 1);
        self.timers.insert(key, SendTimer::default());
        self.by_client.insert(client, (key, seniority));
        self.by_seniority.insert(seniority, key);
        key
    }

    pub fn remove(&mut self, client: ClientId) -> Option<Member> {
        let (key, seniority) = self.by_client.remove(&client)?;
        self.by_seniority.remove(&seniority);
        self.timers.remove(key);
        self.members.remove(key)
    }

    /// Visits each member that may be sent a packet now, and may have something to send.
    pub(super) fn for_each_due(
        &mut self,
        now: Seconds,
        mut visit: impl FnMut(&mut Member, &mut SendTimer),
    ) {
        for (key, timer) in &mut self.timers {
            if timer.throttle.is_ready(now) && now >= timer.idle_until {
                visit(&mut self.members[key], timer);
            }
        }
    }
}

impl Index<MemberKey> for Members {
    type Output = Member;

    fn index(&self, key: MemberKey) -> &Member {
        &self.members[key]
    }
}

impl IndexMut<MemberKey> for Members {
    fn index_mut(&mut self, key: MemberKey) -> &mut Member {
        self.timers[key].idle_until = 0.0;
        &mut self.members[key]
    }
}
