//! Keeping clients from sending reliable events faster than the others could ever receive them.
//!
//! Such events may not be dropped, so they would pile up until their receivers were disconnected
//! for falling behind. Instead it is the sender that goes. The measure is what a receiver's budget
//! allows, not what its link manages, so a slow receiver cannot get anyone thrown out.

use crate::limits::MAX_QUEUED;
use crate::time::{Bucket, Seconds, remaining};

/// A sender's traffic counts for half as much after this long.
const MEMORY: Seconds = 3.0;

/// One client's account, as a receiver and as a sender.
#[derive(Debug)]
pub(in crate::server) struct FairShare {
    /// Half of what can be sent to it; the rest is for state.
    per_s: f64,
    intake: Bucket,
    sent: f64,
    sent_at: Seconds,
}

impl FairShare {
    /// The account of a client that can be sent so many bytes a second.
    pub fn new(capacity: f64) -> Self {
        let per_s = capacity / 2.0;
        Self { per_s, intake: Bucket::new(per_s, MAX_QUEUED as f64 / 2.0), sent: 0.0, sent_at: 0.0 }
    }

    /// Counts an event for this client, and returns whether it has capacity left.
    pub fn receive(&mut self, bytes: usize, now: Seconds) -> bool {
        self.intake.try_spend(now, bytes as f64)
    }

    /// Counts an event from this client, and returns whether it was within an even share before.
    pub fn send(&mut self, bytes: usize, receivers: usize, now: Seconds) -> bool {
        let lately = self.sent * remaining(now - self.sent_at, MEMORY);
        (self.sent, self.sent_at) = (lately + bytes as f64, now);
        lately <= self.per_s * MEMORY / receivers as f64
    }
}
