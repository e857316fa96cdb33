//! A room's part in each of the server's updates, in the order of the calls.

use super::{Due, Member, Room};
use crate::EntityId;
use crate::publisher::WriteTime;
use crate::riding;
use crate::time::FrameTime;
use crate::transport::Outgoing;

impl Room {
    /// Moves time on. A server that `is_busy` spends a few more bytes to save time.
    pub fn begin_update(&mut self, time: FrameTime, is_busy: bool) {
        self.state.advance(time.now);
        self.replication.is_busy = is_busy;
        // A long time between two updates must not age what the rules spawned in it.
        for key in
            self.pending_spawns.iter().filter_map(|&id| self.state.key(id)).collect::<Vec<_>>()
        {
            let groups = self.state.postpone(key);
            self.replication.record(&self.state, key, groups);
        }
        // The server's own stall does not count as its clients' silence.
        if time.stall() > 0.0 {
            for member in self.replication.members.iter_mut() {
                member.channel_mut().heard_at += time.stall();
            }
        }
    }

    /// Follows the clients' deferred commands: confirms the rules' spawns, and ends lifetimes.
    pub fn finish_commands(&mut self) {
        self.takes.clear();
        self.cancel_steals(None);
        self.confirm_pending_spawns();
        self.end_lifetimes();
        self.dismount_stranded();
    }

    /// Does the periodic work that is due, and sends. `note_changed` is given the entities that may
    /// read differently than after the last update.
    pub fn end_update(
        &mut self,
        due: Due,
        note_changed: impl FnOnce(&mut dyn Iterator<Item = EntityId>),
        out: &mut Outgoing,
    ) {
        self.enforce_max_speed();
        if due.publish {
            for key in self.state.unsettled() {
                self.publish(key);
            }
        }
        note_changed(&mut self.state.awake().map(|key| self.state[key].id()));
        if due.publish || due.scan {
            self.record_frame();
        }
        if due.scan {
            self.state.index_riders();
            self.replication.scan(&self.state);
            self.state.sleep_resting();
        }
        self.replication.flush(&self.state, self.settings.flush_hz, out);
    }

    /// Every client knows when a lifetime ends, so none is sent anything.
    fn end_lifetimes(&mut self) {
        while let Some(key) = self.state.end_next_lifetime() {
            self.report_despawn(key);
            for (viewer, slot) in self.replication.entities[key].viewers() {
                self.replication.members[viewer].downlink.forget(slot.handle());
            }
        }
        while let Some(key) = self.state.next_expired() {
            self.despawn(key);
        }
    }

    /// Leaves riders where they are in the world, if whoever moves them has lost their parent. A client
    /// does that by itself for a parent that has despawned.
    fn dismount_stranded(&mut self) {
        for key in self.state.riders() {
            let is_stranded = match self.owner_of(key) {
                None => self.state.is_orphan(key),
                Some(owner) => self.state.parent(key).is_some_and(|parent| {
                    !self.replication.rules.allow(self.member(owner), parent, &self.state)
                }),
            };
            if is_stranded {
                self.scratch = self.state.read(key).bytes().to_vec();
                riding::dismount(self.state.def(key), &mut self.scratch);
                self.write_scratch(key, false, WriteTime::at(self.state.read_time())).ok();
            }
        }
    }

    /// Overrules the owners whose dashes have used up their credit.
    fn enforce_max_speed(&mut self) {
        for key in self.state.dashing() {
            let owner = self.owner_of(key).map(|owner| self.member(owner));
            let Some(known_until) = owner.filter(|it| !it.is_halted).map(Member::known_until)
            else {
                continue;
            };
            let change = self.state.edit(key).enforce_max_speed(known_until);
            self.replicate_speed_checked(key, change);
        }
    }
}
