//! The messages of the reliable stream. An event may also ride in a state packet.
//!
//! ```text
//! client → server   spawn            = 1 entity kind time payload…
//!                   despawn          = 2 entity (0 | 1 time)
//!                   event            = 3 kind payload (0 | 1 view_state) [request, with a reply]
//!                   view             = 4 (0 | 1 entity | 2 x y z)
//!                   after inputs     = 12 time
//!                   predicted event  = 13 view_state
//! server → client   full state       = 1 entity kind slot owner sequence (epoch time payload)…
//!                                      [end, with a lifetime] edit_count… (0 | 1 + count (leaf epoch)…)
//!                   remove           = 2 entity cause (0 | 1 time)
//!                   event            = 3 kind payload sender time
//!                   emitted          = 4 entity kind time (0 | 1 payload)
//!                   reply            = 14 request (0 cause text | 1 kind payload)
//! either way        reliable updates = 5 sequence time update…
//! ```
//!
//! `patch`, `edit`, `ownership` and `rooms` have the other messages.

use panzer_schema::model::StructDef;

use super::bytes::{Put, Reader};
use super::catalog::{Catalog, Kind};
use super::edit::{self, Edit, EditCount, EditsApplied};
use super::items::Items;
use super::ownership::{OwnershipRequest, OwnershipResult, TAKE_TAG, Take};
use super::patch::{self, Patch};
use super::payload::Payload;
use super::rooms::{RoomMessage, RoomRequest};
use super::sample::Sample;
use super::{Malformed, event};
use crate::groups::Groups;
use crate::limits::{MAX_IN_VIEW, MAX_MAGNITUDE, MAX_REASON};
use crate::time::{Seconds, from_jiffies, to_jiffies};
use crate::{Cause, ClientId, EntityId, Reason, RequestId, View};

/// The most state packets that a [`ViewState`] lists.
pub(crate) const MAX_RECEIPTS: usize = 24;
/// A [`ViewState`] lists no packet older than this, since its corrections have faded too far to
/// matter to a shot.
pub(crate) const RECEIPT_LIFE: Seconds = 0.4;

/// The most fields that a [`FullState`] lists as overruled.
pub(crate) const MAX_OVERRULED: usize = 2048;

/// What a client had on screen when it sent an event. The server redraws that frame from it, for
/// lag compensation.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct ViewState {
    pub time: Seconds,
    pub half_life: Seconds,
    /// How far in the past each interpolated kind was drawn.
    pub lags: Vec<(Kind, Seconds)>,
    /// The last state packets, in the order in which they were applied. Each has its sequence
    /// number, and the time of the last frame before it arrived.
    pub receipts: Vec<(i64, Seconds)>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum ToServer {
    Spawn {
        entity: EntityId,
        kind: Kind,
        time: Seconds,
        payloads: Vec<Payload>,
    },
    Despawn {
        entity: EntityId,
        time: Option<Seconds>,
    },
    /// With no view state, it has that of the previous event in the stream.
    Event {
        kind: Kind,
        payload: Payload,
        view_state: Option<ViewState>,
        request: Option<RequestId>,
    },
    View(View),
    /// What follows in the stream waits until the tick that begins at this time has run with the
    /// client's inputs.
    AfterInputs(Seconds),
    /// The frame in which one of the client's entities emitted an event. It travels unreliably.
    PredictedEvent(ViewState),
    ReliableUpdates(ReliableUpdates),
    /// All the changes of lists that were made together.
    Edits(Vec<Edit>),
    Take(Take),
    Release(OwnershipRequest),
    Room(RoomRequest),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum ToClient {
    FullState(FullState),
    /// An entity leaves the client's view. For one that despawned while moving, `time` tells the
    /// client where it ended.
    Remove {
        entity: EntityId,
        cause: RemoveCause,
        time: Option<Seconds>,
    },
    Event {
        kind: Kind,
        payload: Payload,
        sender: Option<ClientId>,
        time: Seconds,
    },
    /// One of the client's entities has emitted an event, which the client may have predicted. One
    /// that is `@to server` has no payload.
    Emitted {
        entity: EntityId,
        kind: Kind,
        time: Seconds,
        payload: Option<Payload>,
    },
    ReliableUpdates(ReliableUpdates),
    Patch(Patch),
    /// Answers a take or a release. The entity's next full state names its owner.
    Answer {
        request: OwnershipRequest,
        result: OwnershipResult,
    },
    /// Asks the owner to release an entity, since this client is stealing it.
    Revoke {
        entity: EntityId,
        taker: ClientId,
    },
    EditsApplied(EditsApplied),
    /// Ends a request.
    Reply {
        request: RequestId,
        answer: Result<(Kind, Payload), Reason>,
    },
    Room(RoomMessage),
}

/// Why an entity leaves a view.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum RemoveCause {
    Exited,
    Despawned,
    /// It was despawned before anyone but its creator had seen it.
    Refused,
}

/// Updates that are sent in the reliable stream, so that the next message cannot overtake them.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ReliableUpdates {
    /// State packets up to this one are older than these updates.
    pub sequence: i64,
    /// The time that their ages count back from.
    pub time: Seconds,
    /// As in a state packet.
    pub updates: Vec<u8>,
}

/// An entity's whole state. It brings the entity into view, and is sent again when the owner or an
/// epoch changes.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct FullState {
    pub entity: EntityId,
    pub kind: Kind,
    pub slot: usize,
    pub owner: Option<ClientId>,
    /// State packets up to this one are older than this message.
    pub sequence: i64,
    /// Each group's epoch and sample.
    pub groups: Vec<(u32, Sample)>,
    /// When it ends, if its kind has a `@lifetime`.
    pub ends_at: Option<Seconds>,
    /// One for each list that an owner writes.
    pub edit_counts: Vec<EditCount>,
    /// For its owner: the [number](crate::groups::leaf_number) of each leaf that the server has overruled, with the epoch that began then. With
    /// `None`, as when there are too many to list, a new epoch overrules its whole group.
    pub overruled: Option<Vec<(usize, u32)>>,
}

impl ToServer {
    /// Its bytes, without the fields that the server does not have. `None` if it does not have the struct.
    pub fn to_bytes_for(&self, peer: &Catalog) -> Option<Vec<u8>> {
        let mut message = self.clone();
        match &mut message {
            Self::Spawn { kind, .. } | Self::Event { kind, .. } if !peer.knows(*kind) => {
                return None;
            }
            Self::Spawn { kind, payloads, .. } => payloads.truncate(peer.known_groups(*kind)),
            Self::Event { kind, payload, .. } => *payload = event::known_part(peer, *kind, payload),
            _ => {}
        }
        Some(message.to_bytes())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        match self {
            Self::Spawn { entity, kind, time, payloads } => {
                put_head(&mut out, 1, &[entity.get(), *kind as u64]);
                out.put_time(*time);
                out.extend(payloads.iter().flatten());
            }
            Self::Despawn { entity, time } => {
                put_head(&mut out, 2, &[entity.get()]);
                put_optional_time(&mut out, *time);
            }
            Self::Event { kind, payload, view_state, request } => {
                put_head(&mut out, 3, &[*kind as u64]);
                out.extend_from_slice(payload);
                out.push(view_state.is_some().into());
                if let Some(view_state) = view_state {
                    view_state.write(&mut out);
                }
                if let Some(request) = request {
                    out.put_varint(request.get());
                }
            }
            Self::View(View::Own) => put_head(&mut out, 4, &[0]),
            Self::View(View::Entity(entity)) => put_head(&mut out, 4, &[1, entity.get()]),
            Self::View(View::Point(point)) => {
                put_head(&mut out, 4, &[2]);
                out.extend(point.iter().flat_map(|axis| axis.to_le_bytes()));
            }
            Self::AfterInputs(time) => {
                out.push(12);
                out.put_time(*time);
            }
            Self::PredictedEvent(view_state) => {
                out.push(13);
                view_state.write(&mut out);
            }
            Self::ReliableUpdates(updates) => updates.write(&mut out),
            Self::Edits(edits) => {
                out.push(edit::TAG);
                edits.iter().for_each(|edit| edit.write(&mut out));
            }
            Self::Take(take) => take.write(&mut out),
            Self::Release(request) => request.write(8, &mut out),
            Self::Room(request) => out = request.to_bytes(),
        }
        out
    }

    pub fn read(catalog: &Catalog, message: &[u8]) -> Result<Self, Malformed> {
        let reader = &mut Reader(message);
        let message = match reader.byte()? {
            1 => {
                let entity = reader.entity()?;
                let kind = catalog.kind_from_wire(reader.varint()?, true)?;
                let (groups, time) = (0..catalog.def(kind).groups.len(), reader.time()?);
                let payloads = groups.map(|group| catalog.read_payload(kind, group, reader));
                Self::Spawn { entity, kind, time, payloads: payloads.collect::<Result<_, _>>()? }
            }
            2 => Self::Despawn { entity: reader.entity()?, time: reader.optional_time()? },
            3 => {
                let (kind, payload) = read_event(catalog, reader)?;
                let view_state = reader.flag()?.then(|| ViewState::read(reader)).transpose()?;
                let request =
                    catalog.def(kind).traits.reply.as_ref().map(|_| reader.varint().map(RequestId));
                Self::Event { kind, payload, view_state, request: request.transpose()? }
            }
            4 => Self::View(read_view(reader)?),
            5 => Self::ReliableUpdates(ReliableUpdates::read(reader)?),
            edit::TAG => {
                let next = || (!reader.is_empty()).then(|| Edit::read(catalog, reader));
                Self::Edits(std::iter::from_fn(next).collect::<Result<_, _>>()?)
            }
            TAKE_TAG => Self::Take(Take::read(reader)?),
            8 => Self::Release(OwnershipRequest::read(reader)?),
            12 => Self::AfterInputs(reader.time()?),
            13 => Self::PredictedEvent(ViewState::read(reader)?),
            tag => Self::Room(RoomRequest::read(tag, reader)?),
        };
        reader.finish().map(|()| message)
    }
}

impl ToClient {
    /// Its bytes, without the fields of an event that the client does not have. `None` if it does not have the event.
    pub fn to_bytes_for(&self, peer: &Catalog) -> Option<Vec<u8>> {
        let mut message = self.clone();
        if let Self::Event { kind, payload, .. }
        | Self::Emitted { kind, payload: Some(payload), .. }
        | Self::Reply { answer: Ok((kind, payload)), .. } = &mut message
        {
            *payload = event::known_part(peer, *kind, payload);
        }
        match message {
            Self::Event { kind, .. } | Self::Emitted { kind, .. } if !peer.knows(kind) => None,
            _ => Some(message.to_bytes()),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(64);
        match self {
            Self::FullState(full_state) => {
                let FullState { entity, kind, slot, owner, sequence, .. } = *full_state;
                let owner = ClientId::to_wire(owner);
                put_head(&mut out, 1, &[entity.get(), kind as u64, slot as u64, owner]);
                out.put_varint(sequence as u64);
                for (epoch, sample) in &full_state.groups {
                    out.put_varint((*epoch).into());
                    out.put_time(sample.time);
                    out.extend_from_slice(&sample.payload);
                }
                if let Some(time) = full_state.ends_at {
                    out.put_time(time);
                }
                full_state.edit_counts.iter().for_each(|it| out.put_varint(it.to_wire()));
                out.put_varint(
                    full_state.overruled.as_ref().map_or(0, |leaves| 1 + leaves.len() as u64),
                );
                for &(leaf, epoch) in full_state.overruled.iter().flatten() {
                    out.put_varint(leaf as u64);
                    out.put_varint(epoch.into());
                }
            }
            Self::Remove { entity, cause, time } => {
                put_head(&mut out, 2, &[entity.get(), *cause as u64]);
                put_optional_time(&mut out, *time);
            }
            Self::Event { kind, payload, sender, time } => {
                put_head(&mut out, 3, &[*kind as u64]);
                out.extend_from_slice(payload);
                out.put_varint(ClientId::to_wire(*sender));
                out.put_time(*time);
            }
            Self::Emitted { entity, kind, time, payload } => {
                put_head(&mut out, 4, &[entity.get(), *kind as u64]);
                out.put_time(*time);
                out.push(payload.is_some().into());
                out.extend(payload.iter().flatten());
            }
            Self::ReliableUpdates(updates) => updates.write(&mut out),
            Self::Patch(patch) => patch.write(&mut out),
            Self::Answer { request, result } => {
                request.write(7, &mut out);
                out.push(*result as u8);
            }
            Self::Revoke { entity, taker } => {
                put_head(&mut out, 8, &[entity.get(), taker.get().into()])
            }
            Self::EditsApplied(applied) => applied.write(&mut out),
            Self::Reply { request, answer: Ok((kind, payload)) } => {
                put_head(&mut out, 14, &[request.get(), 1, *kind as u64]);
                out.extend_from_slice(payload);
            }
            Self::Reply { request, answer: Err(reason) } => {
                put_head(&mut out, 14, &[request.get(), 0, reason.cause() as u64]);
                out.put_counted(reason.to_string().as_bytes());
            }
            Self::Room(message) => out = message.to_bytes(),
        }
        out
    }

    pub fn read(catalog: &Catalog, message: &[u8]) -> Result<Self, Malformed> {
        let reader = &mut Reader(message);
        let message = match reader.byte()? {
            1 => Self::FullState(FullState::read(catalog, reader)?),
            2 => {
                let entity = reader.entity()?;
                let cause = [RemoveCause::Exited, RemoveCause::Despawned, RemoveCause::Refused]
                    [reader.count(2)?];
                Self::Remove { entity, cause, time: reader.optional_time()? }
            }
            3 => {
                let (kind, payload) = read_event(catalog, reader)?;
                let sender = ClientId::from_wire(reader.varint()?);
                Self::Event { kind, payload, sender, time: reader.time()? }
            }
            4 => {
                let entity = reader.entity()?;
                let (kind, time) =
                    (catalog.kind_from_wire(reader.varint()?, false)?, reader.time()?);
                let payload = reader.flag()?.then(|| event::read(catalog, kind, reader));
                Self::Emitted { entity, kind, time, payload: payload.transpose()? }
            }
            5 => Self::ReliableUpdates(ReliableUpdates::read(reader)?),
            patch::TAG => Self::Patch(Patch::read(catalog, reader)?),
            7 => Self::Answer {
                request: OwnershipRequest::read(reader)?,
                result: OwnershipResult::read(reader)?,
            },
            8 => Self::Revoke {
                entity: reader.entity()?,
                taker: ClientId::from_wire(reader.varint()?)
                    .ok_or(Malformed("a take by nobody"))?,
            },
            edit::APPLIED_TAG => Self::EditsApplied(EditsApplied::read(reader)?),
            14 => Self::Reply {
                request: RequestId(reader.varint()?),
                answer: match reader.flag()? {
                    true => Ok(read_event(catalog, reader)?),
                    false => {
                        Err(Reason::new(Cause::from_wire(reader.byte()?), reader.text(MAX_REASON)?))
                    }
                },
            },
            tag => Self::Room(RoomMessage::read(tag, reader)?),
        };
        reader.finish().map(|()| message)
    }
}

impl FullState {
    fn read(catalog: &Catalog, reader: &mut Reader) -> Result<Self, Malformed> {
        let entity = reader.entity()?;
        let kind = catalog.kind_from_wire(reader.varint()?, true)?;
        let slot = reader.count(MAX_IN_VIEW - 1)?;
        let (owner, sequence) = (ClientId::from_wire(reader.varint()?), reader.varint()? as i64);
        let (def, known) = (catalog.def(kind), catalog.known_groups(kind));
        let groups = (0..def.groups.len()).map(|group| {
            let (epoch, time) =
                if group < known { (reader.varint()? as u32, reader.time()?) } else { (0, 0.0) };
            Ok((epoch, Sample { time, payload: catalog.read_payload(kind, group, reader)? }))
        });
        let groups = groups.collect::<Result<_, _>>()?;
        let ends_at = def.traits.lifetime.map(|_| reader.time()).transpose()?;
        let edit_counts = Groups::owners_lists(def).iter().map(|group| match group < known {
            true => reader.varint().map(EditCount::from_wire),
            false => Ok(EditCount::default()),
        });
        let edit_counts = edit_counts.collect::<Result<_, _>>()?;
        let count = reader.count(1 + MAX_OVERRULED)?.checked_sub(1);
        let overruled = count.map(|count| read_overruled(def, count, reader)).transpose()?;
        Ok(Self { entity, kind, slot, owner, sequence, groups, ends_at, edit_counts, overruled })
    }
}

impl ReliableUpdates {
    pub fn items(&self, from_client: bool) -> Items<'_> {
        Items::new(Reader(&self.updates), self.time, from_client)
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        put_head(out, 5, &[self.sequence as u64]);
        out.put_time(self.time);
        out.extend_from_slice(&self.updates);
    }

    fn read(reader: &mut Reader) -> Result<Self, Malformed> {
        let (sequence, time) = (reader.varint()? as i64, reader.time()?);
        Ok(Self { sequence, time, updates: reader.rest().to_vec() })
    }
}

impl ViewState {
    fn write(&self, out: &mut Vec<u8>) {
        out.put_time(self.time);
        out.put_time(self.half_life);
        out.put_varint(self.lags.len() as u64);
        for &(kind, lag) in &self.lags {
            out.put_varint(kind as u64);
            out.put_time(lag);
        }
        out.put_varint(self.receipts.len() as u64);
        let mut previous = (0, to_jiffies(self.time));
        for &(sequence, time) in &self.receipts {
            out.put_signed(sequence - previous.0);
            out.put_signed(to_jiffies(time) - previous.1);
            previous = (sequence, to_jiffies(time));
        }
    }

    fn read(reader: &mut Reader) -> Result<Self, Malformed> {
        let (time, half_life) = (reader.time()?, reader.time()?);
        let lags = (0..reader.count(256)?)
            .map(|_| Ok((reader.varint()? as Kind, reader.time()?)))
            .collect::<Result<_, _>>()?;
        let (mut sequence, mut jiffies) = (0i64, to_jiffies(time));
        let receipts = (0..reader.count(MAX_RECEIPTS)?).map(|_| {
            sequence = sequence.saturating_add(reader.signed()?);
            jiffies = jiffies.saturating_add(reader.signed()?);
            Ok((sequence, from_jiffies(jiffies)))
        });
        Ok(Self { time, half_life, lags, receipts: receipts.collect::<Result<_, _>>()? })
    }
}

fn put_head(out: &mut Vec<u8>, tag: u8, varints: &[u64]) {
    out.push(tag);
    varints.iter().for_each(|&value| out.put_varint(value));
}

fn put_optional_time(out: &mut Vec<u8>, time: Option<Seconds>) {
    out.push(time.is_some().into());
    if let Some(time) = time {
        out.put_time(time);
    }
}

fn read_overruled(
    def: &StructDef,
    count: usize,
    reader: &mut Reader,
) -> Result<Vec<(usize, u32)>, Malformed> {
    let last_leaf = def.leaves.len().saturating_sub(1);
    (0..count).map(|_| Ok((reader.count(last_leaf)?, reader.varint()? as u32))).collect()
}

fn read_event(catalog: &Catalog, reader: &mut Reader) -> Result<(Kind, Payload), Malformed> {
    let kind = catalog.kind_from_wire(reader.varint()?, false)?;
    Ok((kind, event::read(catalog, kind, reader)?))
}

fn read_view(reader: &mut Reader) -> Result<View, Malformed> {
    match reader.byte()? {
        0 => Ok(View::Own),
        1 => Ok(View::Entity(reader.entity()?)),
        2 => {
            let point = [reader.f64()?, reader.f64()?, reader.f64()?];
            let sane = point.iter().all(|axis| axis.abs() <= MAX_MAGNITUDE);
            sane.then_some(View::Point(point)).ok_or(Malformed("an absurd point of view"))
        }
        _ => Err(Malformed("an unknown kind of view")),
    }
}
