//! Keeping a message behind what was written before it.
//!
//! State travels unreliably, and a message could overtake it. So the updates that are still
//! unacknowledged are copied into the stream first.

use super::news::{Key, News};
use super::outbox::Outbox;
use super::stream::StreamOut;
use crate::ClientId;
use crate::catalog::Catalog;
use crate::time::Seconds;
use crate::wire::message::ReliableUpdates;

/// A message follows its sender's movement too, if that is no more than this many updates.
/// Otherwise each event in a busy room would bring the whole room with it.
const FEW_MOVES: usize = 32;
/// When carried updates have waited this long in the stream, state packets are the quicker way.
const LONGEST_WAIT: Seconds = 0.3;
/// A message is ended once it has this many bytes of updates.
const MESSAGE_BYTES: usize = 8 << 10;

/// Which updates a message must follow.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Writes {
    /// Those of one client, or with `None` those of this end.
    By(Option<ClientId>),
    /// Those of the entity with this handle.
    To(u64),
    All,
}

/// What it takes to write updates into a stream.
pub(super) struct Carriage<'a> {
    pub catalog: &'a Catalog,
    pub from_client: bool,
    pub now: Seconds,
    pub server_time: Seconds,
    /// The last state packet that was sent.
    pub sequence: i64,
}

#[derive(Debug, Default)]
pub(super) struct Carrier {
    /// Where some carried updates that are still unsent end in the stream, and when they came.
    waiting: Option<(u64, Seconds)>,
}

impl Carrier {
    /// The updates that a message must follow, of those of one writer.
    pub fn due(
        &mut self,
        writer: Option<ClientId>,
        outbox: &mut Outbox,
        stream: &StreamOut,
        now: Seconds,
    ) -> Vec<Key> {
        self.waiting = self.waiting.filter(|&(end, _)| stream.sent() < end);
        if self.waiting.is_some_and(|(_, since)| now - since > LONGEST_WAIT) {
            return Vec::new();
        }
        let mut keys: Vec<Key> = outbox.unstreamed((writer, true)).take(FEW_MOVES + 1).collect();
        if keys.len() > FEW_MOVES {
            keys.clear();
        }
        keys.extend(outbox.unstreamed((writer, false)));
        keys
    }

    pub fn carry(
        &mut self,
        keys: &[Key],
        outbox: &mut Outbox,
        stream: &mut StreamOut,
        at: Carriage,
    ) {
        self.waiting = self.waiting.filter(|&(end, _)| stream.sent() < end);
        let mut updates = Vec::new();
        for &key in keys {
            let Some(news) = outbox.stream(key) else { continue };
            news.update(key, at.from_client).write(None, at.catalog, at.server_time, &mut updates);
            if updates.len() >= MESSAGE_BYTES {
                self.send(std::mem::take(&mut updates), stream, &at);
            }
        }
        if !updates.is_empty() {
            self.send(updates, stream, &at);
        }
    }

    /// Puts one update into the stream.
    pub fn carry_one(&mut self, key: Key, news: &News, stream: &mut StreamOut, at: Carriage) {
        let mut update = Vec::new();
        news.update(key, at.from_client).write(None, at.catalog, at.server_time, &mut update);
        self.send(update, stream, &at);
    }

    fn send(&mut self, updates: Vec<u8>, stream: &mut StreamOut, at: &Carriage) {
        let mut message = Vec::new();
        ReliableUpdates { sequence: at.sequence, time: at.server_time, updates }
            .write(&mut message);
        stream.push(&message);
        self.waiting.get_or_insert((stream.end(), at.now));
    }
}
