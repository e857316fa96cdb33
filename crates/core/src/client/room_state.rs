//! The room that a client is in, and those that it has heard of.

use crate::channel::Channel;
use crate::time::{Seconds, Throttle};
use crate::wire::rooms::RoomRequest;
use crate::{ClientId, RoomInfo};

/// The list of rooms is asked for this often, while the game reads it.
const LISTING_PERIOD: Seconds = 0.5;

#[derive(Debug, Default)]
pub(super) struct RoomState {
    pub room: String,
    pub leader: Option<ClientId>,
    /// When it last changed room, in server time.
    pub moved_at: Option<Seconds>,
    /// How many changes of room the game has yet to poll. Until it has, what it does is meant for
    /// the old room.
    pub unpolled_moves: usize,
    /// It is back by its ticket, and waits for what it owns. The game hears of nothing until then.
    pub is_rejoining: bool,
    pub has_read_ticket: bool,
    listed: Vec<RoomInfo>,
    is_wanted: bool,
    asking: Throttle,
    has_warned: bool,
}

impl RoomState {
    /// The rooms as last heard. Reading them asks for them again.
    pub fn read_rooms(&mut self) -> &[RoomInfo] {
        self.is_wanted = true;
        &self.listed
    }

    pub fn ask_for_rooms(&mut self, channel: &mut Channel, now: Seconds) {
        if self.is_wanted && self.asking.is_ready(now) {
            self.is_wanted = false;
            self.asking.fire(now, LISTING_PERIOD, 0.0);
            channel.stream_out.push(&RoomRequest::List.to_bytes());
        }
    }

    pub fn take_rooms(&mut self, listed: Option<Vec<RoomInfo>>) {
        if listed.is_none() && !std::mem::replace(&mut self.has_warned, true) {
            tracing::warn!(
                "this server does not list its rooms: give it `list_rooms`, or --list-rooms"
            );
        }
        self.listed = listed.unwrap_or_default();
    }
}
