//! One unacknowledged update, and when it is repeated.

use super::update::{AT_ONCE, OutgoingUpdate};
use crate::channel::{Verdict, Verdicts, Window};
use crate::time::Seconds;

/// An eager repeat joins any packet that leaves this long after the last copy.
pub(super) const RESEND_AFTER: Seconds = 0.05;
/// After this many copies the link is slow or down, and each wait is twice the last.
const EAGER_COPIES: u8 = 8;
/// An update is repeated eagerly if its urgency times the link's loss rate reaches this.
const WORTH_A_COPY: f64 = 0.05;

/// The redundancy policy: which updates are sent again before they are known to be lost.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Redundancy {
    /// Updates that are at least this urgent are repeated eagerly, without waiting for a verdict.
    pub eager_from: f64,
    /// Any other is repeated when it goes missing, or after this long with no verdict.
    pub timeout: Seconds,
}

impl Redundancy {
    pub const ALL_EAGER: Self = Self { eager_from: 0.0, timeout: 0.0 };

    /// For a link that loses nothing. An update is repeated only if the other end has refused or dropped it.
    pub fn none(timeout: Seconds) -> Self {
        Self { eager_from: f64::INFINITY, timeout }
    }

    /// On a link that loses this share of packets.
    pub fn new(loss: f64, timeout: Seconds) -> Self {
        Self { eager_from: WORTH_A_COPY / loss.max(1e-6), timeout }
    }
}

#[derive(Debug)]
pub(super) struct PendingUpdate {
    pub update: OutgoingUpdate,
    /// When it was queued, or last sent.
    pub since: Seconds,
    pub copies: u8,
    /// Whether the packet with its last copy is missing.
    is_missing: bool,
    /// The packets that had the present value.
    packets: Window,
    /// The packets that had the teleport that it is, or that it has replaced.
    teleport_packets: Window,
    /// Whether the stream has a copy.
    pub is_in_stream: bool,
}

impl PendingUpdate {
    pub fn new(update: OutgoingUpdate, now: Seconds) -> Self {
        Self {
            update,
            since: now,
            copies: 0,
            is_missing: false,
            packets: Window::default(),
            teleport_packets: Window::default(),
            is_in_stream: false,
        }
    }

    /// Applies a newer value. If the old one was never sent, the new one keeps its wait and its
    /// urgency.
    pub fn replace(&mut self, update: OutgoingUpdate, now: Seconds) {
        let older = std::mem::replace(self, Self::new(update, now));
        if older.copies == 0 {
            self.since = older.since;
            self.update.urgency += older.update.urgency;
        }
        if older.update.is_teleport && !self.update.is_teleport {
            (self.update.is_teleport, self.teleport_packets) = (true, older.teleport_packets);
            self.update.urgency = AT_ONCE;
        }
    }

    pub fn is_eager(&self, redundancy: Redundancy) -> bool {
        redundancy.eager_from.is_finite() && self.update.urgency >= redundancy.eager_from
    }

    /// When its next repeat is due. An eager one waits for `wait`.
    pub fn copy_due_at(&self, wait: Seconds, redundancy: Redundancy) -> Seconds {
        let backoff = f64::from(1 << self.copies.saturating_sub(EAGER_COPIES).min(5));
        match (self.is_eager(redundancy), self.is_missing) {
            (true, _) => self.since + wait * backoff,
            (false, true) => self.since,
            (false, false) => self.since + redundancy.timeout * backoff,
        }
    }

    /// Whether it goes in a packet that leaves anyway.
    pub fn joins_packet(&self, now: Seconds, redundancy: Redundancy) -> bool {
        self.copies == 0 || now >= self.copy_due_at(RESEND_AFTER, redundancy)
    }

    pub fn note_sent(&mut self, sequence: i64, now: Seconds) {
        (self.since, self.copies, self.is_missing) = (now, self.copies.saturating_add(1), false);
        self.packets.insert(sequence);
        self.teleport_packets.insert(sequence);
    }

    /// Applies the verdicts of a header, and returns whether the update has been delivered.
    pub fn acknowledge(&mut self, verdicts: &Verdicts) -> bool {
        if self.update.is_teleport && self.teleport_packets.overlaps(verdicts.delivered) {
            self.update.is_teleport = false;
        }
        let is_delivered = self.packets.overlaps(verdicts.delivered);
        self.is_missing = !is_delivered
            && self.copies > 0
            && verdicts.on(self.packets.newest(), self.since) != Verdict::InFlight;
        is_delivered
    }
}
