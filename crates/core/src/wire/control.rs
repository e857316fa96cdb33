//! Control packets, which travel reliably: the handshake and the goodbye.
//!
//! ```text
//! hello   = 1 version verified destination credential outline entry
//! entry   = 0 nonce (0 | 1 ticket) | client secret received run
//! welcome = 2 client secret time received entity_limit controlled_limit view_radius room leader
//!           server_name schema_version (0 | last_entity) run (0 | 1 read is_complete last_entity)
//! goodbye = 3 cause text
//! drain   = 4 offset bytes…
//! exit    = 5
//! restart = 6
//! ```
//!
//! The start of a hello and the whole of a goodbye are the same in every version, so that any two
//! releases can tell each other that their versions differ.

use panzer_schema::Outline;
use panzer_schema::model::Version;

use super::bytes::{Put, Reader};
use super::rooms::Destination;
use super::{Malformed, outline};
use crate::limits::{MAX_CREDENTIAL, MAX_REASON, MAX_ROOM_NAME};
use crate::time::Seconds;
use crate::{Cause, ClientId, EntityId, Reason};

pub(crate) const VERSION: u64 = 2;
/// As long as a name in the DNS can be.
const MAX_SERVER_NAME: usize = 255;

/// Proves, on a new connection, that a client is the one that had a session.
pub(crate) type Secret = [u8; 16];

#[derive(Debug, PartialEq)]
pub(crate) enum Control<'a> {
    Hello(Hello<'a>),
    /// A hello from another version of the protocol, of which only the version can be read.
    Foreign {
        version: u64,
    },
    Welcome(Welcome<'a>),
    Goodbye(Reason),
    /// The rest of the reliable stream, sent just before a goodbye. Otherwise the stream travels in
    /// state packets.
    Drain {
        offset: u64,
        bytes: &'a [u8],
    },
    /// In place of a goodbye: the game has ended without choosing to leave. A client that has a ticket
    /// keeps its place.
    Exit,
    /// In place of a goodbye: the server is stopping, and its next run will know this client.
    Restart,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Hello<'a> {
    /// Whether the client has checked who the server is, by an invite or a code.
    pub has_verified: bool,
    pub destination: Destination,
    pub credential: &'a str,
    pub outline: Outline,
    pub entry: Entry,
}

/// Whether a client is new, or is resuming its session.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Entry {
    /// The nonce is the same in each hello until one is welcomed, so that a client which has to
    /// dial again gets one session and not two.
    Join {
        nonce: Secret,
        /// The nonce of an earlier run of the game, whose client this one wants to be.
        ticket: Option<Secret>,
    },
    Resume(Resume),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Resume {
    pub client: ClientId,
    pub secret: Secret,
    /// How many bytes of the server's stream the client has.
    pub received: u64,
    /// As in its last welcome.
    pub run: u32,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Welcome<'a> {
    pub client: ClientId,
    pub secret: Secret,
    pub time: Seconds,
    /// How many bytes of the client's stream the server has.
    pub received: u64,
    /// The most entities that the client may own.
    pub entity_limit: u64,
    /// The most of those that may be authoritative with inputs.
    pub controlled_limit: u64,
    pub view_radius: Option<f64>,
    pub room: &'a str,
    pub leader: Option<ClientId>,
    /// What its tickets say, so that a client shows them to no other server.
    pub server_name: &'a str,
    /// The lower of the two ends' versions of the schema.
    pub schema_version: Version,
    /// For a client that is back by its ticket: the id after which its spawns go on.
    pub rejoined: Option<EntityId>,
    /// How many times the server has started with its saved state, or 0 if it keeps none.
    pub run: u32,
    /// For a client whose last welcome was from an earlier run.
    pub restart: Option<Restart>,
}

/// What a restarted server knows of a client's old channel.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Restart {
    /// How many bytes of the client's stream it had acted on.
    pub read: u64,
    /// Whether it stopped cleanly, and the client has all of its stream.
    pub is_complete: bool,
    /// The last of the client's spawns that it knew of.
    pub last_spawned: Option<EntityId>,
}

impl<'a> Control<'a> {
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Hello(hello) => {
                Self::Foreign { version: VERSION }.write(out);
                hello.write(out);
            }
            Self::Foreign { version } => {
                out.push(1);
                out.put_varint(*version);
            }
            Self::Welcome(welcome) => {
                out.push(2);
                welcome.write(out);
            }
            Self::Goodbye(reason) => {
                out.extend([3, reason.cause() as u8]);
                out.put_counted(reason.to_string().as_bytes());
            }
            Self::Drain { offset, bytes } => {
                out.push(4);
                out.put_varint(*offset);
                out.extend_from_slice(bytes);
            }
            Self::Exit => out.push(5),
            Self::Restart => out.push(6),
        }
    }

    pub fn read(packet: &'a [u8]) -> Result<Self, Malformed> {
        let reader = &mut Reader(packet);
        let control = match reader.byte()? {
            1 => match reader.varint()? {
                VERSION => Self::Hello(Hello::read(reader)?),
                version => return Ok(Self::Foreign { version }),
            },
            2 => Self::Welcome(Welcome::read(reader)?),
            3 => {
                let cause = Cause::from_wire(reader.byte()?);
                Self::Goodbye(Reason::new(cause, reader.text(MAX_REASON)?))
            }
            4 => Self::Drain { offset: reader.varint()?, bytes: reader.rest() },
            5 => Self::Exit,
            6 => Self::Restart,
            _ => return Err(Malformed("a packet of an unknown type")),
        };
        reader.finish().map(|()| control)
    }
}

impl<'a> Hello<'a> {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(self.has_verified.into());
        self.destination.write(out);
        out.put_counted(self.credential.as_bytes());
        outline::write(&self.outline, out);
        match self.entry {
            Entry::Join { nonce, ticket } => {
                out.put_varint(ClientId::to_wire(None));
                out.extend(nonce);
                out.push(ticket.is_some().into());
                out.extend(ticket.iter().flatten());
            }
            Entry::Resume(Resume { client, secret, received, run }) => {
                out.put_varint(ClientId::to_wire(Some(client)));
                out.extend(secret);
                out.put_varint(received);
                out.put_varint(run.into());
            }
        }
    }

    fn read(reader: &mut Reader<'a>) -> Result<Self, Malformed> {
        let has_verified = reader.flag()?;
        let (destination, credential) = (Destination::read(reader)?, reader.text(MAX_CREDENTIAL)?);
        let outline = outline::read(reader)?;
        let entry = match ClientId::from_wire(reader.varint()?) {
            Some(client) => Entry::Resume(Resume {
                client,
                secret: reader.array()?,
                received: reader.varint()?,
                run: reader.varint()? as u32,
            }),
            None => Entry::Join {
                nonce: reader.array()?,
                ticket: reader.flag()?.then(|| reader.array()).transpose()?,
            },
        };
        Ok(Self { has_verified, destination, credential, outline, entry })
    }
}

impl<'a> Welcome<'a> {
    fn write(&self, out: &mut Vec<u8>) {
        out.put_varint(self.client.get().into());
        out.extend(self.secret);
        out.put_time(self.time);
        out.put_varint(self.received);
        out.put_varint(self.entity_limit);
        out.put_varint(self.controlled_limit);
        out.extend(self.view_radius.unwrap_or(0.0).to_le_bytes());
        out.put_counted(self.room.as_bytes());
        out.put_varint(ClientId::to_wire(self.leader));
        out.put_counted(self.server_name.as_bytes());
        out.put_varint(self.schema_version.into());
        out.put_varint(self.rejoined.map_or(0, EntityId::get));
        out.put_varint(self.run.into());
        out.push(self.restart.is_some().into());
        if let Some(Restart { read, is_complete, last_spawned }) = self.restart {
            out.put_varint(read);
            out.push(is_complete.into());
            out.put_varint(last_spawned.map_or(0, EntityId::get));
        }
    }

    fn read(reader: &mut Reader<'a>) -> Result<Self, Malformed> {
        Ok(Self {
            client: ClientId::from_wire(reader.varint()?).ok_or(Malformed("a client id of 0"))?,
            secret: reader.array()?,
            time: reader.time()?,
            received: reader.varint()?,
            entity_limit: reader.varint()?,
            controlled_limit: reader.varint()?,
            view_radius: Some(reader.f64()?).filter(|&radius| radius > 0.0),
            room: reader.text(MAX_ROOM_NAME)?,
            leader: ClientId::from_wire(reader.varint()?),
            server_name: reader.text(MAX_SERVER_NAME)?,
            schema_version: outline::read_version(reader)?,
            rejoined: read_optional_entity(reader)?,
            run: reader.varint()? as u32,
            restart: reader.flag()?.then(|| Restart::read(reader)).transpose()?,
        })
    }
}

impl Restart {
    fn read(reader: &mut Reader) -> Result<Self, Malformed> {
        Ok(Self {
            read: reader.varint()?,
            is_complete: reader.flag()?,
            last_spawned: read_optional_entity(reader)?,
        })
    }
}

fn read_optional_entity(reader: &mut Reader) -> Result<Option<EntityId>, Malformed> {
    Ok(Some(EntityId::new(reader.varint()?)).filter(|id| id.is_valid()))
}
