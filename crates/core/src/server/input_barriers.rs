//! Keeps a client's messages behind its earlier inputs.
//!
//! Inputs take effect only when the room runs their ticks. So a client puts a barrier into its stream,
//! and the server reads no further until the barrier's tick has been run.

use std::collections::BTreeMap;

use crate::ClientId;
use crate::time::Seconds;

/// A client's messages wait no longer than this for its inputs.
const MAX_WAIT: Seconds = 1.0;
/// Nor do they wait once this many bytes of them have come.
const MAX_WAITING_BYTES: usize = 64 << 10;

#[derive(Debug, Clone, Copy)]
struct Barrier {
    /// When its tick begins.
    time: Seconds,
    since: Seconds,
}

#[derive(Debug, Default)]
pub(super) struct InputBarriers(BTreeMap<ClientId, Barrier>);

impl InputBarriers {
    pub fn insert(&mut self, client: ClientId, time: Seconds, now: Seconds) {
        self.0.insert(client, Barrier { time, since: now });
    }

    pub fn remove(&mut self, client: ClientId) {
        self.0.remove(&client);
    }

    /// Whether a client's `unread` bytes must go on waiting. `has_run` says whether a tick has been run.
    pub fn holds(
        &mut self,
        client: ClientId,
        unread: usize,
        now: Seconds,
        has_run: impl Fn(Seconds) -> bool,
    ) -> bool {
        let Some(&Barrier { time, since }) = self.0.get(&client) else { return false };
        let holds = now - since < MAX_WAIT && unread < MAX_WAITING_BYTES && !has_run(time);
        if !holds {
            self.remove(client);
        }
        holds
    }
}
