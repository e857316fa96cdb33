//! Reliable packets: the handshake, the goodbye, and pieces of the stream.
//!
//! ```text
//! hello   = 1 version capabilities room credential count (name fingerprint)… resume
//! resume  = 0 [ticket] | client secret received
//! welcome = 2 capabilities client secret time received entity_limit view_radius room [leader]
//! goodbye = 3 cause text
//! stream  = 4 bytes…
//! tail    = 5 offset bytes…
//! ```

use super::Malformed;
use super::bytes::{Put, Reader};
use super::terms::Terms;
use crate::limits::{MAX_CREDENTIAL, MAX_PACKET, MAX_REASON, MAX_ROOM_NAME};
use crate::time::Seconds;
use crate::transport::{ConnectionId, Delivery, Outgoing};
use crate::{Cause, ClientId, Reason};

pub(crate) const VERSION: u64 = 1;

/// What lets a client take its place again from a new connection.
pub(crate) type Secret = [u8; 16];

#[derive(Debug, PartialEq)]
pub(crate) enum Control<'a> {
    Hello(Hello<'a>),
    /// A greeting in a version that this build cannot read further.
    Foreign {
        version: u64,
    },
    Welcome(Welcome<'a>),
    Goodbye(Reason),
    Stream(&'a [u8]),
    /// Ahead of a goodbye, bytes of a stream that otherwise travels in state packets.
    Tail {
        offset: u64,
        bytes: &'a [u8],
    },
}

#[derive(Debug, PartialEq)]
pub(crate) struct Hello<'a> {
    pub terms: Terms,
    pub room: &'a str,
    pub credential: &'a str,
    /// The name and fingerprint of each entity and event struct.
    pub kinds: Vec<(&'a str, u64)>,
    pub resume: Option<Resume>,
    /// Until it has been welcomed: the same in each hello, so that it is never seated twice.
    pub ticket: Option<Secret>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Resume {
    pub client: ClientId,
    pub secret: Secret,
    /// How much of the server's stream the client has.
    pub received: u64,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Welcome<'a> {
    pub terms: Terms,
    pub client: ClientId,
    pub secret: Secret,
    pub time: Seconds,
    /// How much of the client's stream the server has.
    pub received: u64,
    pub entity_limit: u64,
    pub view_radius: Option<f64>,
    pub room: &'a str,
    /// Under the term `rooms`.
    pub leader: Option<ClientId>,
}

impl<'a> Control<'a> {
    /// Queues it as a reliable packet, and returns its length.
    pub fn send(&self, to: ConnectionId, out: &mut Outgoing) -> usize {
        out.send(to, Delivery::Reliable, |packet| self.write(packet))
    }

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
            Self::Stream(bytes) => {
                out.push(4);
                out.extend_from_slice(bytes);
            }
            Self::Tail { offset, bytes } => {
                out.push(5);
                out.put_varint(*offset);
                out.extend_from_slice(bytes);
            }
        }
    }

    pub fn read(packet: &'a [u8]) -> Result<Self, Malformed> {
        let reader = &mut Reader(packet);
        Ok(match reader.byte()? {
            1 => match reader.varint()? {
                VERSION => Self::Hello(Hello::read(reader)?),
                version => Self::Foreign { version },
            },
            2 => Self::Welcome(Welcome::read(reader)?),
            3 => {
                let cause = Cause::from_wire(reader.byte()?);
                Self::Goodbye(Reason::new(cause, reader.text(MAX_REASON)?))
            }
            4 => Self::Stream(reader.0),
            5 => Self::Tail { offset: reader.varint()?, bytes: reader.0 },
            _ => return Err(Malformed("a packet of an unknown type")),
        })
    }
}

impl<'a> Hello<'a> {
    fn write(&self, out: &mut Vec<u8>) {
        out.put_varint(self.terms.0);
        out.put_counted(self.room.as_bytes());
        out.put_counted(self.credential.as_bytes());
        out.put_varint(self.kinds.len() as u64);
        for (name, fingerprint) in &self.kinds {
            out.put_counted(name.as_bytes());
            out.extend(fingerprint.to_le_bytes());
        }
        out.put_varint(ClientId::to_wire(self.resume.as_ref().map(|resume| resume.client)));
        if let Some(resume) = &self.resume {
            out.extend(resume.secret);
            out.put_varint(resume.received);
        } else {
            out.extend(self.ticket.iter().flatten());
        }
    }

    fn read(reader: &mut Reader<'a>) -> Result<Self, Malformed> {
        let terms = Terms(reader.varint()?);
        let (room, credential) = (reader.text(MAX_ROOM_NAME)?, reader.text(MAX_CREDENTIAL)?);
        let kinds = (0..reader.count(MAX_PACKET)?)
            .map(|_| Ok((reader.text(MAX_PACKET)?, u64::from_le_bytes(reader.array()?))))
            .collect::<Result<_, _>>()?;
        let resume = match ClientId::from_wire(reader.varint()?) {
            Some(client) => {
                Some(Resume { client, secret: reader.array()?, received: reader.varint()? })
            }
            None => None,
        };
        let ticket = reader.array().ok().filter(|_| resume.is_none());
        Ok(Self { terms, room, credential, kinds, resume, ticket })
    }
}

impl<'a> Welcome<'a> {
    fn write(&self, out: &mut Vec<u8>) {
        out.put_varint(self.terms.0);
        out.put_varint(self.client.get().into());
        out.extend(self.secret);
        out.put_time(self.time);
        out.put_varint(self.received);
        out.put_varint(self.entity_limit);
        out.extend(self.view_radius.unwrap_or(0.0).to_le_bytes());
        out.put_counted(self.room.as_bytes());
        self.leader.inspect(|leader| out.put_varint(leader.get().into()));
    }

    fn read(reader: &mut Reader<'a>) -> Result<Self, Malformed> {
        Ok(Self {
            terms: Terms(reader.varint()?),
            client: ClientId::from_wire(reader.varint()?).ok_or(Malformed("a client id of 0"))?,
            secret: reader.array()?,
            time: reader.time()?,
            received: reader.varint()?,
            entity_limit: reader.varint()?,
            view_radius: Some(reader.f64()?).filter(|&radius| radius > 0.0),
            room: reader.text(MAX_ROOM_NAME)?,
            leader: reader.varint().ok().and_then(ClientId::from_wire),
        })
    }
}
