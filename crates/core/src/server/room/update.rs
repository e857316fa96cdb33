//! A room's part in each of the server's updates, in the order of the calls.

use super::{Due, Room};
use crate::EntityId;
use crate::publisher::WriteTime;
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
        self.confirm_pending_spawns();
        self.end_lifetimes();
        self.dismount_orphans();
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

    /// Leaves the server's riders whose parent has gone where they are in the world. A client does
    /// that for its own.
    fn dismount_orphans(&mut self) {
        for key in self.state.orphans() {
            if self.state[key].owner().is_none() {
                self.scratch = self.state.read(key).bytes().to_vec();
                self.write_scratch(key, false, WriteTime::at(self.state.read_time())).ok();
            }
        }
    }

    /// Overrules the owners whose dashes have used up their credit.
    fn enforce_max_speed(&mut self) {
        for key in self.state.dashing() {
            let owner = self.owner_of(key).map(|owner| self.member(owner));
            let Some(channel) = owner.filter(|it| !it.is_halted).map(|it| it.channel()) else {
                continue;
            };
            let known_until = channel.heard_at - channel.meter.rtt() / 2.0;
            let change = self.state.edit(key).enforce_max_speed(known_until);
            self.replicate_speed_checked(key, change);
        }
    }
}
