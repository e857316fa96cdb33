//! Congestion control: how many bytes a second a client's link can take.
//!
//! A full link loses packets here and there, or queues them. On either sign the rate drops to a
//! little under what is getting through, and then creeps up again. Some links show those signs at
//! any rate. If backing off does not cure them, they are taken for the link's own.

use crate::link::Feedback;
use crate::time::{Seconds, remaining};

const LEAST_PER_S: f64 = 3000.0;
/// A link that is full at less than this has a queue too, so gaps alone cut no lower.
const LEAST_FOR_GAPS_PER_S: f64 = 8000.0;
/// Gaps count towards a cut while they are more than this share of packets above the link's own…
const GAP_ALLOWANCE: f64 = 0.04;
/// …and this many too many bring it about, or more on a link that has many of its own.
const TOO_MANY_GAPS: f64 = 3.0;
/// No link is taken to have more gaps of its own than this.
const MOST_OWN_GAPS: f64 = 0.2;
/// A queue of this long brings a cut about too, plus this share of the round trip, which jitter
/// grows with.
const LONGEST_QUEUE: (Seconds, f64) = (0.1, 0.6);
/// A cut leaves this share of what is getting through, and less while a queue must drain.
const CUT_TO: f64 = 0.9;
/// In a sudden burst, what gets through may be misread as far less than this. So one cut goes no
/// lower, unless that is above a quarter of the rate.
const MISREAD_PER_S: f64 = 16_000.0;
/// Cuts that come closer together than this long, or this many packets, have one cause.
const EPISODE: (Seconds, u32) = (3.0, 200);
/// They are in vain if the signs are still there at this share of what first got through.
const IN_VAIN_AT: f64 = 0.7;

/// A series of cuts.
#[derive(Debug, Clone, Copy)]
struct Episode {
    /// The rate before it, and what was getting through then.
    per_s: f64,
    delivered_per_s: f64,
    /// What has been sent since, at the lower rates.
    packets: f64,
    gaps: f64,
}

/// Bytes a second, averaged over the last moments.
#[derive(Debug, Clone, Copy, Default)]
struct Flow {
    lately: f64,
    last_two: [f64; 2],
}

impl Flow {
    fn note(&mut self, bytes: u32, elapsed: Seconds) {
        let newest = f64::from(bytes) / elapsed;
        self.lately = newest + (self.lately - newest) * remaining(elapsed, 0.3);
        self.last_two = [newest, self.last_two[0]];
    }

    /// When a quiet link has just become busy, the average has not caught up.
    fn per_s(&self) -> f64 {
        self.lately.max(self.last_two[0].min(self.last_two[1]))
    }
}

#[derive(Debug)]
pub(super) struct CongestionControl {
    most_per_s: f64,
    per_s: f64,
    tuned_at: Seconds,
    cut_at: Seconds,
    packets_since_cut: u32,
    episode: Option<Episode>,
    offered: Flow,
    delivered: Flow,
    gap_share: f64,
    own_gap_share: f64,
    excess_gaps: f64,
    own_rtt: Seconds,
}

impl CongestionControl {
    pub fn new(most_per_s: f64, now: Seconds) -> Self {
        Self {
            most_per_s,
            per_s: most_per_s,
            tuned_at: now,
            cut_at: f64::NEG_INFINITY,
            packets_since_cut: 0,
            episode: None,
            offered: Flow::default(),
            delivered: Flow::default(),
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
        self.note(feedback, rtt, elapsed);
        let (queue, since_cut) = (rtt - self.own_rtt, now - self.cut_at);
        if since_cut < rtt.min(2.0) + 0.3 {
            // What is heard now was sent before the cut.
            self.excess_gaps = 0.0;
            return;
        }
        self.packets_since_cut = self.packets_since_cut.saturating_add(feedback.packets);
        let is_same_cause = since_cut < EPISODE.0 + rtt || self.packets_since_cut < EPISODE.1;
        self.episode = self.episode.filter(|_| is_same_cause).map(|episode| Episode {
            packets: episode.packets + f64::from(feedback.packets),
            gaps: episode.gaps + f64::from(feedback.gaps),
            ..episode
        });
        let queueing =
            feedback.packets > 0 && queue > LONGEST_QUEUE.0 + LONGEST_QUEUE.1 * self.own_rtt;
        if queueing || self.excess_gaps >= TOO_MANY_GAPS + 20.0 * self.own_gap_share {
            self.back_off(rtt, if queueing { LEAST_PER_S } else { LEAST_FOR_GAPS_PER_S }, now);
        } else {
            let growth_per_s = 0.02 + 0.004 * since_cut.min(20.0).powi(2);
            self.per_s = self.most_per_s.min(self.per_s * (1.0 + growth_per_s * elapsed));
        }
    }

    fn note(&mut self, feedback: Feedback, rtt: Seconds, elapsed: Seconds) {
        let [packets, gaps] = [feedback.packets, feedback.gaps].map(f64::from);
        let too_many = gaps - (self.own_gap_share + GAP_ALLOWANCE) * packets;
        self.excess_gaps = (self.excess_gaps + too_many).max(0.0);
        self.gap_share += (gaps - self.gap_share * packets) / packets.max(200.0);
        self.own_gap_share = self.own_gap_share.min(self.gap_share * 1.5);
        self.own_rtt = rtt.min(self.own_rtt + 0.001 * elapsed);
        self.offered.note(feedback.bytes, elapsed);
        self.delivered.note(feedback.delivered_bytes, elapsed);
    }

    fn back_off(&mut self, rtt: Seconds, least: f64, now: Seconds) {
        let (offered, delivered_per_s) = (self.offered.per_s(), self.delivered.per_s());
        let first = Episode { per_s: self.per_s, delivered_per_s, packets: 0.0, gaps: 0.0 };
        let episode = *self.episode.get_or_insert(first);
        (self.cut_at, self.packets_since_cut) = (now, 0);
        if offered > (IN_VAIN_AT * episode.delivered_per_s).max(1.1 * least) {
            let least = (self.per_s / 4.0).clamp(least, MISREAD_PER_S);
            let share = (CUT_TO - (rtt - self.own_rtt) / 2.0).max(0.75);
            self.per_s = (delivered_per_s * share).max(least).min(self.per_s);
            return;
        }
        self.gap_share = self.gap_share.max(episode.gaps / episode.packets.max(1.0));
        (self.own_gap_share, self.own_rtt) = (self.gap_share.min(MOST_OWN_GAPS), rtt);
        (self.per_s, self.episode) = (episode.per_s, None);
    }
}
