//! What this client has put into its stream, for as long as the server may not have it.
//!
//! An ordinary reconnection goes on with the same stream. This is for a server that restarts, and is kept
//! only if the server can.

use std::collections::VecDeque;

use crate::EntityId;
use crate::channel::Channel;
use crate::wire::catalog::Kind;
use crate::wire::message::ToServer;
use crate::wire::payload::Payload;
use crate::wire::sample::Sample;

/// In place of an offset: it waits for a new stream.
const UNSENT: u64 = u64::MAX;

#[derive(Debug)]
pub(super) enum Sent {
    /// A spawn, a despawn, an event, a release or a change of room.
    Message(ToServer),
    /// A list's value before and after an edit.
    Edit { entity: EntityId, kind: Kind, group: usize, values: [Payload; 2] },
    /// A group as it was when its entity was released.
    LastSample { entity: EntityId, kind: Kind, group: usize, sample: Sample },
}

#[derive(Debug, Default)]
pub(super) struct Unconfirmed {
    pub is_kept: bool,
    /// Whether the stream is only a stand-in, so that nothing is confirmed.
    is_held: bool,
    /// Each with the offset in the stream at which it starts.
    entries: VecDeque<(u64, Sent)>,
}

impl Sent {
    pub fn is_spawn(&self) -> bool {
        matches!(self, Self::Message(ToServer::Spawn { .. }))
    }

    pub fn entity(&self) -> Option<EntityId> {
        match *self {
            Self::Edit { entity, .. }
            | Self::LastSample { entity, .. }
            | Self::Message(ToServer::Spawn { entity, .. } | ToServer::Despawn { entity, .. }) => {
                Some(entity)
            }
            Self::Message(ToServer::Release(request)) => Some(request.entity),
            Self::Message(_) => None,
        }
    }
}

impl Unconfirmed {
    /// Notes what is about to go into the channel's stream.
    pub fn push(&mut self, channel: &Channel, sent: impl FnOnce() -> Sent) {
        if self.is_kept {
            let offset = if self.is_held { UNSENT } else { channel.stream_out.end() };
            self.entries.push_back((offset, sent()));
        }
    }

    /// Forgets what the server has had for long enough that a stop would find it read.
    pub fn confirm(&mut self, channel: &Channel) {
        // An entry that starts before the acknowledged offset may end after it, unless another does too.
        let is_all = channel.stream_out.unacknowledged() == 0;
        let started =
            self.entries.partition_point(|(at, _)| *at < channel.stream_out.acknowledged());
        let last = started.checked_sub(1).map_or(0, |last| self.entries[last].0);
        let confirmed =
            if is_all { started } else { self.entries.partition_point(|(at, _)| *at < last) };
        self.entries.drain(..confirmed);
    }

    /// Keeps what starts at or after the offset that the old server had `read` to, until it is taken.
    pub fn hold(&mut self, read: u64) {
        self.entries.retain(|(at, _)| *at >= read);
        self.entries.iter_mut().for_each(|(at, _)| *at = UNSENT);
        self.is_held = true;
    }

    pub fn iter(&self) -> impl Iterator<Item = &Sent> {
        self.entries.iter().map(|(_, sent)| sent)
    }

    pub fn retain(&mut self, keep: impl Fn(&Sent) -> bool) {
        self.entries.retain(|(_, sent)| keep(sent));
    }

    pub fn take(&mut self) -> Vec<Sent> {
        self.is_held = false;
        self.entries.drain(..).map(|(_, sent)| sent).collect()
    }
}
