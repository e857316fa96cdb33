//! Resuming with a server that has restarted from its saved state.
//!
//! The old channel has gone with the old server, so both ends start a new one. The server sends what this
//! client owns, then `Rejoined`, then the rest of its view, and then `ViewSent`. Meanwhile the game goes on
//! with the entities that it has. `owned/restart.rs` sends again what the server has missed.

use super::Client;
use super::events::{ClientEvent, Correction};
use crate::wire::baselines::ReceivedBaselines;
use crate::wire::control::{Restart, Welcome};
use crate::wire::message::{FullState, RemoveCause};
use crate::wire::rooms::{RoomMessage, RoomRequest};
use crate::{Cause, Reason};

impl Client {
    /// Handles the first welcome of a restarted server. The connection has its new channel already.
    pub(super) fn begin_restart(&mut self, welcome: &Welcome, restart: Restart) {
        // What follows is dated by the new clock.
        self.advance_clock();
        self.baselines = ReceivedBaselines::default();
        self.newcomers.acknowledged = 0;
        self.unreported_grant = None;
        self.sender.restart();
        self.timeline.forget_receipts();
        if self.room_state.has_read_ticket {
            self.connection.channel_mut().stream_out.push(&RoomRequest::HasTicket.to_bytes());
        }

        let has_moved = welcome.room != self.room_state.room;
        let taken = self.owned.begin_restart(&self.catalog, restart, has_moved);
        self.scene.begin_restart(|entity| self.owned.last_release(entity));
        for entity in taken {
            self.owned.disown(entity, &mut self.scene, self.timeline.shown);
            self.events.push(ClientEvent::Refused { entity });
        }
        for request in self.requests.all() {
            if !self.owned.will_request(request) {
                let text = "the server restarted before it answered";
                self.end_request(request, Err(Reason::new(Cause::Shutdown, text)));
            }
        }
        let &Welcome { room, leader, time, .. } = welcome;
        if has_moved {
            self.room_message(RoomMessage::Moved { room: room.into(), leader, time });
        } else if let Some(leader) = leader.filter(|&it| Some(it) != self.room_state.leader) {
            self.room_message(RoomMessage::Leader(leader));
        }
    }

    /// Takes in an entity that the restarted server says is this client's. Returns whether that has
    /// settled its state, since this client had it already.
    pub(super) fn resume_owned(&mut self, full_state: &FullState) -> bool {
        let Some(is_overruled) = self.owned.resume(full_state) else { return false };
        if is_overruled {
            let entity = full_state.entity;
            self.events.push(ClientEvent::Corrected { entity, why: Correction::Overruled });
        }
        true
    }

    /// The server has sent all that this client owns.
    pub(super) fn finish_restart(&mut self) {
        self.owned.will_spawn().for_each(|entity| self.scene.keep(entity));
        let is_open = |request| self.requests.reply_kind(request).is_some();
        let (view_state, channel) = (self.view_state(), self.connection.channel_mut());
        for entity in self.owned.finish_restart(channel, self.frame_time.now, view_state, is_open) {
            match self.scene.local(entity).filter(|_| self.owned.may_respawn(entity)) {
                Some(record) => {
                    self.owned.respawn(entity, record.to_vec());
                    self.scene.keep(entity);
                }
                None => self.remove_from_view(entity, RemoveCause::Despawned, None),
            }
        }
    }

    /// Removes what the restarted server has not sent again.
    pub(super) fn remove_stale(&mut self) {
        // With no limit to its view, it would have been sent whatever is still there for it to see.
        let cause =
            if self.view_radius().is_some() { RemoveCause::Exited } else { RemoveCause::Despawned };
        for entity in self.scene.take_stale() {
            self.remove_from_view(entity, cause, None);
        }
    }
}
