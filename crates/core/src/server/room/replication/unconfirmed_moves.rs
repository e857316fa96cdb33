//! The changes of room that a client has yet to confirm. Until it does, what it sends was meant for
//! the room before.

use std::collections::VecDeque;

use crate::server::keys::RoomKey;
use crate::time::Seconds;

/// The room that a client's messages are meant for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum IntendedRoom {
    Present,
    /// It has been moved out of this room, and does not know that yet.
    Former(RoomKey),
    /// It has had time enough to confirm its move, and has not.
    None,
}

#[derive(Debug, Default)]
pub(crate) struct UnconfirmedMoves {
    /// Oldest first: the room that it left, and until when it may still send events there.
    moves: VecDeque<(RoomKey, Seconds)>,
    /// How many earlier moves are past that deadline.
    overdue: usize,
}

impl UnconfirmedMoves {
    /// Adds a move, which the client must confirm within `timeout`.
    pub fn push(&mut self, from: RoomKey, now: Seconds, timeout: Seconds) {
        while self.moves.pop_front_if(|&mut (_, deadline)| now > deadline).is_some() {
            self.overdue += 1;
        }
        self.moves.push_back((from, now + timeout));
    }

    pub fn confirm_oldest(&mut self) {
        if self.overdue > 0 {
            self.overdue -= 1;
        } else {
            self.moves.pop_front();
        }
    }

    pub fn intended_room(&self, now: Seconds) -> IntendedRoom {
        match self.moves.front() {
            _ if self.overdue > 0 => IntendedRoom::None,
            Some(&(room, deadline)) if now <= deadline => IntendedRoom::Former(room),
            Some(_) => IntendedRoom::None,
            None => IntendedRoom::Present,
        }
    }
}
