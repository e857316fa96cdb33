//! The list of rooms that clients are sent.

use std::cmp::Reverse;

use super::rooms::Rooms;
use crate::RoomInfo;
use crate::limits::{MAX_LISTED_ROOMS, MAX_LISTING};
use crate::time::{Seconds, Throttle};
use crate::wire::rooms::{RoomMessage, listed_size};

/// However many clients ask, it is made at most this often.
const PERIOD: Seconds = 0.25;

#[derive(Debug)]
pub(super) struct Directory {
    throttle: Throttle,
    is_public: bool,
    message: Vec<u8>,
    version: u64,
}

impl Directory {
    pub fn new(is_public: bool) -> Self {
        Self {
            throttle: Throttle::default(),
            is_public,
            message: RoomMessage::Rooms(None).to_bytes(),
            version: 0,
        }
    }

    /// The list, and a number that changes whenever it does.
    pub fn message(&mut self, rooms: &Rooms, now: Seconds) -> (u64, &[u8]) {
        if self.is_public && self.throttle.try_fire(now, PERIOD) {
            let message = RoomMessage::Rooms(Some(busiest(rooms))).to_bytes();
            self.version += u64::from(message != self.message);
            self.message = message;
        }
        (self.version, &self.message)
    }
}

/// As many as fit, in the order of their names.
fn busiest(rooms: &Rooms) -> Vec<RoomInfo> {
    let mut all: Vec<_> = rooms.iter().filter(|room| room.options().is_listed()).collect();
    all.sort_unstable_by_key(|room| (Reverse(room.member_count()), room.name()));
    let mut size = 0;
    let fits = |room: &RoomInfo| {
        size += listed_size(room);
        size <= MAX_LISTING
    };
    let mut listed: Vec<_> =
        all.iter().take(MAX_LISTED_ROOMS).map(|room| room.describe()).take_while(fits).collect();
    listed.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    listed
}
