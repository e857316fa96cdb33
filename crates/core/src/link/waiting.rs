//! One update that the peer has yet to acknowledge, and when it is worth sending.

use super::acks::Window;
use super::news::{AT_ONCE, News};
use crate::time::Seconds;

/// An eager copy rides in any packet that leaves this long after the last.
pub(super) const RESEND_AFTER: Seconds = 0.05;
/// After this many copies the link is slow or down, and each wait is twice the last.
const EAGER_COPIES: u8 = 8;
/// An update is copied eagerly if its urgency times the probability of its loss come to this.
const WORTH_A_COPY: f64 = 0.05;

/// The redundancy policy: which updates are sent again before they are known to be lost.
#[derive(Debug, Clone, Copy)]
pub(super) struct Redundancy {
    /// Updates that are at least this urgent are copied before their loss is known.
    pub eager_from: f64,
    /// Any other is taken to be lost once it has gone unanswered for this long.
    pub answer: Seconds,
}

impl Redundancy {
    pub const ALL_EAGER: Self = Self { eager_from: 0.0, answer: 0.0 };

    /// On a link that loses this share of packets.
    pub fn new(loss: f64, answer: Seconds) -> Self {
        Self { eager_from: WORTH_A_COPY / loss.max(1e-6), answer }
    }
}

#[derive(Debug)]
pub(super) struct Waiting {
    pub news: News,
    /// When it became news, or was last sent.
    pub since: Seconds,
    pub copies: u8,
    /// Whether a later packet than its last has come, and that has not.
    is_missed: bool,
    /// The packets that carried the present value.
    carriers: Window,
    /// Those that carried the teleport which it is, or follows.
    jump_carriers: Window,
    /// Whether the stream has a copy.
    pub streamed: bool,
}

impl Waiting {
    pub fn new(news: News, now: Seconds) -> Self {
        let (carriers, jump_carriers) = Default::default();
        Self {
            news,
            since: now,
            copies: 0,
            is_missed: false,
            carriers,
            jump_carriers,
            streamed: false,
        }
    }

    /// Takes a newer value. News that was never sent keeps its turn.
    pub fn replace(&mut self, news: News, now: Seconds) {
        let older = std::mem::replace(self, Self::new(news, now));
        if older.copies == 0 {
            self.since = older.since;
            self.news.urgency += older.news.urgency;
        }
        if older.news.jumped && !self.news.jumped {
            (self.news.jumped, self.jump_carriers) = (true, older.jump_carriers);
            self.news.urgency = AT_ONCE;
        }
    }

    pub fn is_eager(&self, redundancy: Redundancy) -> bool {
        self.news.urgency >= redundancy.eager_from
    }

    /// When it is time for a copy of what has been sent. An eager one waits for `wait`.
    pub fn copy_due_at(&self, wait: Seconds, redundancy: Redundancy) -> Seconds {
        let backoff = f64::from(1 << self.copies.saturating_sub(EAGER_COPIES).min(5));
        match (self.is_eager(redundancy), self.is_missed) {
            (true, _) => self.since + wait * backoff,
            (false, true) => self.since,
            (false, false) => self.since + redundancy.answer * backoff,
        }
    }

    /// Whether it goes in a packet that leaves anyway.
    pub fn rides(&self, now: Seconds, redundancy: Redundancy) -> bool {
        self.copies == 0 || now >= self.copy_due_at(RESEND_AFTER, redundancy)
    }

    pub fn note_sent(&mut self, sequence: i64, now: Seconds) {
        (self.since, self.copies, self.is_missed) = (now, self.copies.saturating_add(1), false);
        self.carriers.insert(sequence);
        self.jump_carriers.insert(sequence);
    }

    /// Takes the packets that have come, and returns whether it was in one.
    pub fn has_come(&mut self, packets: Window) -> bool {
        self.news.jumped = self.news.jumped && !self.jump_carriers.overlaps(packets);
        self.is_missed = self.copies > 0 && self.carriers.newest() < packets.newest();
        self.carriers.overlaps(packets)
    }
}
