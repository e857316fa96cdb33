//! The messages about rooms.
//!
//! ```text
//! client → server   change  = 9 destination   server → client   moved   = 9 room leader time
//!                   arrived = 10                                refused = 10 room cause text
//!                   list    = 11                                rooms   = 11 (0 | 1 + count) listed…
//!                   ticket  = 14                                leader  = 12 client
//!                                                               rejoined = 15
//!                                                               view sent = 16
//!                                                               skip ids = 17 entity
//!
//! destination = 0 room password | 1 info
//! listed      = room clients max_clients locked has_password info
//! info        = count (key value)…
//! ```

use std::fmt;

use super::Malformed;
use super::bytes::{Put, Reader};
use crate::checks::check_info;
use crate::limits::{
    MAX_INFO_BYTES, MAX_INFO_ENTRIES, MAX_LISTED_ROOMS, MAX_REASON, MAX_ROOM_NAME,
    MAX_ROOM_PASSWORD,
};
use crate::time::Seconds;
use crate::{Cause, ClientId, EntityId, Info, Reason, RoomInfo};

const UNKNOWN_TAG: Malformed = Malformed("a message of an unknown type");

/// Where a client asks to go.
#[derive(Clone, PartialEq)]
pub(crate) enum Destination {
    /// The password is empty if it has none. So is the room, in a hello that asks for the default.
    Named { room: String, password: String },
    /// Any room that has this information.
    Quick(Info),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum RoomRequest {
    Change(Destination),
    /// Confirms the oldest change of room. Later messages are meant for the new room.
    Arrived,
    List,
    /// The game has read its ticket, so it may come back after an exit.
    HasTicket,
}

#[derive(Debug, Clone, PartialEq)]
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
    /// A client that has come back by its ticket, or after a restart, now has all that it owns.
    Rejoined,
    /// After a restart: it now has all that is in its view.
    ViewSent,
    /// Its spawns must have ids after this one, which a loaded entity has.
    SkipIds(EntityId),
}

impl Destination {
    pub fn named(room: &str) -> Self {
        Self::Named { room: room.into(), password: String::new() }
    }

    /// The room that it names, which for a quick join is empty.
    pub fn room(&self) -> &str {
        if let Self::Named { room, .. } = self { room } else { "" }
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Named { room, password } => {
                out.extend(named(0, room));
                out.put_counted(password.as_bytes());
            }
            Self::Quick(info) => {
                out.push(1);
                write_info(info, out);
            }
        }
    }

    pub(super) fn read(reader: &mut Reader) -> Result<Self, Malformed> {
        Ok(match reader.flag()? {
            false => Self::Named {
                room: read_room(reader)?,
                password: reader.text(MAX_ROOM_PASSWORD)?.into(),
            },
            true => Self::Quick(read_info(reader)?),
        })
    }
}

/// Never shows the password.
impl fmt::Debug for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named { room, .. } => room.fmt(f),
            Self::Quick(info) => info.fmt(f),
        }
    }
}

impl RoomRequest {
    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Change(destination) => {
                let mut out = vec![9];
                destination.write(&mut out);
                out
            }
            Self::Arrived => vec![10],
            Self::List => vec![11],
            Self::HasTicket => vec![14],
        }
    }

    pub(super) fn read(tag: u8, reader: &mut Reader) -> Result<Self, Malformed> {
        Ok(match tag {
            9 => Self::Change(Destination::read(reader)?),
            10 => Self::Arrived,
            11 => Self::List,
            14 => Self::HasTicket,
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
                    write_listed(room, &mut out);
                }
            }
            Self::Leader(client) => {
                out = vec![12];
                out.put_varint(client.get().into());
            }
            Self::Rejoined => out = vec![15],
            Self::ViewSent => out = vec![16],
            Self::SkipIds(entity) => {
                out = vec![17];
                out.put_varint(entity.get());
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
                let rooms = count.map(|count| (0..count).map(|_| read_listed(reader)).collect());
                Self::Rooms(rooms.transpose()?)
            }
            12 => Self::Leader(
                ClientId::from_wire(reader.varint()?).ok_or(Malformed("a client id of 0"))?,
            ),
            15 => Self::Rejoined,
            16 => Self::ViewSent,
            17 => Self::SkipIds(reader.entity()?),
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

/// The bytes that a room takes in a list.
pub(crate) fn listed_size(room: &RoomInfo) -> usize {
    let mut out = Vec::new();
    write_listed(room, &mut out);
    out.len()
}

fn write_listed(room: &RoomInfo, out: &mut Vec<u8>) {
    out.put_counted(room.name.as_bytes());
    out.put_varint(room.clients as u64);
    out.put_varint(room.max_clients.unwrap_or(0) as u64);
    out.extend([room.locked, room.has_password].map(u8::from));
    write_info(&room.info, out);
}

fn read_listed(reader: &mut Reader) -> Result<RoomInfo, Malformed> {
    Ok(RoomInfo {
        name: read_room(reader)?,
        clients: reader.count(1 << 22)?,
        max_clients: Some(reader.count(1 << 22)?).filter(|&most| most > 0),
        locked: reader.flag()?,
        has_password: reader.flag()?,
        info: read_info(reader)?,
    })
}

fn write_info(info: &Info, out: &mut Vec<u8>) {
    out.put_varint(info.len() as u64);
    for (key, value) in info {
        out.put_counted(key.as_bytes());
        out.put_counted(value.as_bytes());
    }
}

fn read_info(reader: &mut Reader) -> Result<Info, Malformed> {
    let mut info = Info::new();
    for _ in 0..reader.count(MAX_INFO_ENTRIES)? {
        info.insert(reader.text(MAX_INFO_BYTES)?.into(), reader.text(MAX_INFO_BYTES)?.into());
    }
    // An empty text is no entry, as in a room's options.
    info.retain(|_, value| !value.is_empty());
    check_info(&info).map(|()| info).map_err(|_| Malformed("too much information about a room"))
}
