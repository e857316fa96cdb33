//! Keeps a reliable message from overtaking the writes that came before it.
//!
//! Updates travel unreliably, so a message could arrive first. Before such a message, the updates
//! that are still unacknowledged are therefore copied into the reliable stream.

use super::queue::{Origin, UpdateQueue};
use super::update::{GroupKey, OutgoingUpdate};
use crate::ClientId;
use crate::channel::{Channel, Side};
use crate::time::{Clocks, Seconds};
use crate::wire::catalog::Catalog;
use crate::wire::message::ReliableUpdates;

/// A message follows its sender's movement only if that is at most this many updates. Otherwise
/// each event in a busy room would bring the whole room with it.
const MAX_MOVEMENT_UPDATES: usize = 32;
/// Once copies have waited this long in the stream, no more are added, since state packets are
/// then the quicker way.
const MAX_WAIT: Seconds = 0.3;
/// Updates are split into messages of about this size.
const MESSAGE_BYTES: usize = 8 << 10;

#[derive(Debug, Default)]
pub(super) struct WriteOrdering {
    /// The stream offset at which the oldest unsent copies end, and when they were queued.
    oldest_unsent: Option<(u64, Seconds)>,
}

impl WriteOrdering {
    /// The updates that a message from this writer must follow.
    pub fn keys_by(
        &mut self,
        writer: Option<ClientId>,
        queue: &mut UpdateQueue,
        channel: &Channel,
        now: Seconds,
    ) -> Vec<GroupKey> {
        self.forget_sent(channel);
        if self.oldest_unsent.is_some_and(|(_, since)| now - since > MAX_WAIT) {
            return Vec::new();
        }
        let movement = queue.not_in_stream(Origin { writer, is_movement: true });
        let mut keys: Vec<GroupKey> = movement.take(MAX_MOVEMENT_UPDATES + 1).collect();
        if keys.len() > MAX_MOVEMENT_UPDATES {
            keys.clear();
        }
        keys.extend(queue.not_in_stream(Origin { writer, is_movement: false }));
        keys
    }

    /// Copies these updates from the queue into the stream, unless it has them already.
    pub fn send(
        &mut self,
        keys: &[GroupKey],
        queue: &mut UpdateQueue,
        channel: &mut Channel,
        catalog: &Catalog,
        clocks: Clocks,
    ) {
        self.forget_sent(channel);
        let mut updates = Vec::new();
        for &key in keys {
            let Some(update) = queue.copy_for_stream(key) else { continue };
            let update = update.on_wire(key, channel.side() == Side::Client);
            update.write(None, catalog, clocks.server, &mut updates);
            if updates.len() >= MESSAGE_BYTES {
                self.push_message(std::mem::take(&mut updates), channel, clocks);
            }
        }
        if !updates.is_empty() {
            self.push_message(updates, channel, clocks);
        }
    }

    /// Puts one update that is not in the queue into the stream.
    pub fn send_one(
        &mut self,
        key: GroupKey,
        update: &OutgoingUpdate,
        channel: &mut Channel,
        catalog: &Catalog,
        clocks: Clocks,
    ) {
        let mut bytes = Vec::new();
        let update = update.on_wire(key, channel.side() == Side::Client);
        update.write(None, catalog, clocks.server, &mut bytes);
        self.push_message(bytes, channel, clocks);
    }

    fn forget_sent(&mut self, channel: &Channel) {
        self.oldest_unsent.take_if(|&mut (end, _)| end <= channel.stream_out.sent());
    }

    fn push_message(&mut self, updates: Vec<u8>, channel: &mut Channel, clocks: Clocks) {
        let mut message = Vec::new();
        ReliableUpdates { sequence: channel.last_sequence(), time: clocks.server, updates }
            .write(&mut message);
        channel.stream_out.push(&message);
        self.oldest_unsent.get_or_insert((channel.stream_out.end(), clocks.local));
    }
}
