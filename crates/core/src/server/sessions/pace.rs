//! How much a client's link can take.
//!
//! A full link loses packets here and there, or queues them. On either sign the rate drops to a
//! little under what is getting through, and then creeps up again. Some links show those signs at
//! any rate. If backing off does not cure them, they are taken for the link's own.

use crate::link::Feedback;
use crate::time::{Seconds, remaining};

const LEAST_PER_S: f64 = 2000.0;
/// Gaps count towards a cut while they are more than this share of packets above the link's own…
const GAP_ALLOWANCE: f64 = 0.05;
/// …and this many too many bring it about.
const TOO_MANY_GAPS: f64 = 3.0;
/// So does a queue of this long, plus this share of the round trip, which jitter grows with.
const LONGEST_QUEUE: (Seconds, f64) = (0.12, 0.6);
/// A cut leaves this share of what is getting through, and less while a queue must drain.
const CUT_TO: f64 = 0.92;
/// Cuts that come closer together than this have one cause.
const EPISODE: Seconds = 6.0;

/// What was getting through, and the share of gaps, at the first of a series of cuts.
#[derive(Debug, Clone, Copy)]
struct Episode {
    delivered_per_s: f64,
    gap_share: f64,
}

#[derive(Debug)]
pub(super) struct Pace {
    most_per_s: f64,
    per_s: f64,
    tuned_at: Seconds,
    cut_at: Seconds,
    episode: Option<Episode>,
    /// What has been getting through: lately, and at the last tuning.
    delivered_per_s: [f64; 2],
    gap_share: f64,
    own_gap_share: f64,
    excess_gaps: f64,
    own_rtt: Seconds,
}

impl Pace {
    pub fn new(most_per_s: f64, now: Seconds) -> Self {
        Self {
            most_per_s,
            per_s: most_per_s,
            tuned_at: now,
            cut_at: f64::NEG_INFINITY,
            episode: None,
            delivered_per_s: [0.0; 2],
            gap_share: 0.0,
            own_gap_share: 0.0,
            excess_gaps: 0.0,
            own_rtt: f64::INFINITY,
        }
    }

    pub fn per_s(&self) -> f64 {
        self.per_s
    }

    pub fn most_per_s(&self) -> f64 {
        self.most_per_s
    }

    /// Takes what has happened since the last call, which should be a tenth of a second ago.
    pub fn tune(&mut self, feedback: Feedback, rtt: Seconds, now: Seconds) {
        let elapsed = now - std::mem::replace(&mut self.tuned_at, now);
        if elapsed <= 0.0 {
            return;
        }
        let delivered = self.note(feedback, rtt, elapsed);
        let (queue, since_cut) = (rtt - self.own_rtt, now - self.cut_at);
        let queueing =
            feedback.packets > 0 && queue > LONGEST_QUEUE.0 + LONGEST_QUEUE.1 * self.own_rtt;
        if since_cut < rtt.min(1.0) + 0.3 {
            // What is heard now was sent before the cut.
            self.excess_gaps = 0.0;
        } else if queueing || self.excess_gaps >= TOO_MANY_GAPS {
            self.episode = self.episode.filter(|_| since_cut < EPISODE);
            self.cut_at = now;
            self.back_off(delivered, rtt);
        } else {
            let growth_per_s = 0.03 + 0.008 * since_cut.min(20.0).powi(2);
            self.per_s = self.most_per_s.min(self.per_s * (1.0 + growth_per_s * elapsed));
        }
    }

    /// Returns the bytes a second that are getting through.
    fn note(&mut self, feedback: Feedback, rtt: Seconds, elapsed: Seconds) -> f64 {
        let [packets, gaps] = [feedback.packets, feedback.gaps].map(f64::from);
        let too_many = gaps - (self.own_gap_share + GAP_ALLOWANCE) * packets;
        self.excess_gaps = (self.excess_gaps + too_many).max(0.0);
        self.gap_share += (gaps - self.gap_share * packets) / packets.max(100.0);
        self.own_gap_share = self.own_gap_share.min(self.gap_share * 1.5);
        self.own_rtt = rtt.min(self.own_rtt + 0.001 * elapsed);

        let ([lately, last], newest) =
            (self.delivered_per_s, f64::from(feedback.delivered_bytes) / elapsed);
        let lately = newest + (lately - newest) * remaining(elapsed, 0.25);
        self.delivered_per_s = [lately, newest];
        // When a quiet link has just become busy, the average has not caught up.
        lately.max(last.min(newest))
    }

    fn back_off(&mut self, delivered_per_s: f64, rtt: Seconds) {
        let gap_share = self.gap_share;
        let in_vain = self.episode.is_some_and(|first| {
            let far_slower =
                delivered_per_s < 0.6 * first.delivered_per_s || self.per_s <= LEAST_PER_S * 1.2;
            far_slower && gap_share < 2.0 * first.gap_share + GAP_ALLOWANCE
        });
        if in_vain {
            (self.own_gap_share, self.own_rtt) = (gap_share, rtt);
            (self.per_s, self.episode) = (self.most_per_s, None);
            return;
        }
        self.episode.get_or_insert(Episode { delivered_per_s, gap_share });
        let share = (CUT_TO - (rtt - self.own_rtt) / 2.0).max(0.5);
        self.per_s = (delivered_per_s * share).max(LEAST_PER_S).min(self.per_s);
    }
}
