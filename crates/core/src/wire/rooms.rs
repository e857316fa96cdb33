//! The messages about rooms.
//!
//! ```text
//! client → server   change  = 9 room          server → client   moved   = 9 room leader time
//!                   arrived = 10                                refused = 10 room cause text
//!                   list    = 11                                rooms   = 11 (0 | 1 + count) (room clients)…
//!                                                               leader  = 12 client
//! ```

use super::Malformed;
use super::bytes::{Put, Reader};
use crate::limits::{MAX_LISTED_ROOMS, MAX_REASON, MAX_ROOM_NAME};
use crate::time::Seconds;
use crate::{Cause, ClientId, Reason, RoomInfo};

const UNKNOWN_TAG: Malformed = Malformed("a message of an unknown type");

#[derive(Debug, PartialEq)]
pub(crate) enum RoomRequest {
    Change(String),
    /// Confirms the oldest change of room. Later messages are meant for the new room.
    Arrived,
    List,
}

#[derive(Debug, PartialEq)]
pub(crate) enum RoomMessage {
    Moved {
        room: String,
        leader: Option<ClientId>,
        time: Seconds,
    },
    Refused {
        room: String,
        reason: Reason,
    },
    /// `None` from a server that does not list its rooms.
    Rooms(Option<Vec<RoomInfo>>),
    Leader(ClientId),
}

impl RoomRequest {
    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Change(room) => named(9, room),
            Self::Arrived => vec![10],
            Self::List => vec![11],
        }
    }

    pub(super) fn read(tag: u8, reader: &mut Reader) -> Result<Self, Malformed> {
        Ok(match tag {
            9 => Self::Change(read_room(reader)?),
            10 => Self::Arrived,
            11 => Self::List,
            _ => return Err(UNKNOWN_TAG),
        })
    }
}

impl RoomMessage {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out;
        match self {
            Self::Moved { room, leader, time } => {
                out = named(9, room);
                out.put_varint(ClientId::to_wire(*leader));
                out.put_time(*time);
            }
            Self::Refused { room, reason } => {
                out = named(10, room);
                out.push(reason.cause() as u8);
                out.put_counted(reason.to_string().as_bytes());
            }
            Self::Rooms(rooms) => {
                out = vec![11];
                out.put_varint(rooms.as_ref().map_or(0, |rooms| 1 + rooms.len() as u64));
                for room in rooms.iter().flatten() {
                    out.put_counted(room.name.as_bytes());
                    out.put_varint(room.clients as u64);
                }
            }
            Self::Leader(client) => {
                out = vec![12];
                out.put_varint(client.get().into());
            }
        }
        out
    }

    pub(super) fn read(tag: u8, reader: &mut Reader) -> Result<Self, Malformed> {
        Ok(match tag {
            9 => {
                let (room, leader) = (read_room(reader)?, ClientId::from_wire(reader.varint()?));
                Self::Moved { room, leader, time: reader.time()? }
            }
            10 => {
                let (room, cause) = (read_room(reader)?, Cause::from_wire(reader.byte()?));
                Self::Refused { room, reason: Reason::new(cause, reader.text(MAX_REASON)?) }
            }
            11 => {
                let count = reader.count(1 + MAX_LISTED_ROOMS)?.checked_sub(1);
                let mut room =
                    |_| Ok(RoomInfo { name: read_room(reader)?, clients: reader.count(1 << 22)? });
                Self::Rooms(count.map(|count| (0..count).map(&mut room).collect()).transpose()?)
            }
            12 => Self::Leader(
                ClientId::from_wire(reader.varint()?).ok_or(Malformed("a client id of 0"))?,
            ),
            _ => return Err(UNKNOWN_TAG),
        })
    }
}

fn named(tag: u8, room: &str) -> Vec<u8> {
    let mut out = vec![tag];
    out.put_counted(room.as_bytes());
    out
}

fn read_room(reader: &mut Reader) -> Result<String, Malformed> {
    reader.text(MAX_ROOM_NAME).map(String::from)
}
