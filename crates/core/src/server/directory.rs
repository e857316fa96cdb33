//! The list of rooms that clients are sent.

use std::cmp::Reverse;

use super::rooms::Rooms;
use crate::RoomInfo;
use crate::limits::MAX_LISTED_ROOMS;
use crate::time::{Seconds, Throttle};
use crate::wire::rooms::RoomMessage;

/// However many clients ask, it is made at most this often.
const PERIOD: Seconds = 0.25;

#[derive(Debug)]
pub(super) struct Directory {
    throttle: Throttle,
    is_public: bool,
    message: Vec<u8>,
}

impl Directory {
    pub fn new(is_public: bool) -> Self {
        Self {
            throttle: Throttle::default(),
            is_public,
            message: RoomMessage::Rooms(None).to_bytes(),
        }
    }

    pub fn message(&mut self, rooms: &Rooms, now: Seconds) -> &[u8] {
        if self.is_public && self.throttle.try_fire(now, PERIOD) {
            let clients = |name| Some((name, rooms.named(name)?.member_count()));
            let mut listed: Vec<_> = rooms.names().filter_map(clients).collect();
            listed.sort_by_key(|&(_, clients)| Reverse(clients));
            listed.truncate(MAX_LISTED_ROOMS);
            listed.sort_unstable();
            let listed =
                listed.into_iter().map(|(name, clients)| RoomInfo { name: name.into(), clients });
            self.message = RoomMessage::Rooms(Some(listed.collect())).to_bytes();
        }
        &self.message
    }
}
