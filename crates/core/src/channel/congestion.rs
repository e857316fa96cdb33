//! Congestion control: how many bytes a second a link can take.
//!
//! A congested link shows one of two signs: gaps, which are runs of lost packets, or a queue, which
//! lengthens the round trip. On either, the rate is cut to a little under what is getting through,
//! and then grows slowly. Some links show these signs at any rate. If cuts do not cure them, they
//! become the link's *base* loss and round trip, and the rate is restored.

use super::loss::Feedback;
use crate::time::{Seconds, remaining};

const MIN_PER_S: f64 = 3000.0;
/// Gaps alone cut the rate no lower than this. A link that is congested below it has a queue too.
const MIN_FOR_GAPS_PER_S: f64 = 8000.0;
/// Gaps count as excess while their share of packets is more than this above the link's base share.
const TOLERATED_GAP_SHARE: f64 = 0.04;
/// This many excess gaps cause a cut. A link with a high base share needs more.
const TOO_MANY_GAPS: f64 = 3.0;
/// The highest base share of gaps that a link is believed to have.
const MAX_BASE_GAP_SHARE: f64 = 0.2;
/// A queue causes a cut if it is longer than this, plus a share of the base round trip. That share
/// allows for jitter, which grows with distance.
const MAX_QUEUE: Seconds = 0.1;
const MAX_QUEUE_PER_RTT: f64 = 0.6;
/// A cut leaves this share of what is getting through, and less while a queue must drain.
const CUT_TO: f64 = 0.9;
/// In a sudden burst, the throughput may be measured far too low. So one cut goes no lower than
/// this, or than a quarter of the rate if that is less.
const CUT_FLOOR_PER_S: f64 = 16_000.0;
/// Cuts belong to one episode if they are within this time, or this many packets, of each other.
const EPISODE_TIME: Seconds = 3.0;
const EPISODE_PACKETS: u32 = 200;
/// If gaps or a queue remain after cuts to this share of the first throughput, the cause is not
/// congestion.
const FUTILE_AT: f64 = 0.7;

/// A series of cuts.
#[derive(Debug, Clone, Copy)]
struct Episode {
    /// The rate before it, and what was getting through then.
    bytes_per_s: f64,
    delivered_per_s: f64,
    /// What has been sent since, at the lower rates.
    packets: f64,
    gaps: f64,
}

/// Bytes a second, averaged over the last moments.
#[derive(Debug, Clone, Copy, Default)]
struct Throughput {
    average: f64,
    last_two: [f64; 2],
}

impl Throughput {
    fn note(&mut self, bytes: u32, elapsed: Seconds) {
        let newest = f64::from(bytes) / elapsed;
        self.average = newest + (self.average - newest) * remaining(elapsed, 0.3);
        self.last_two = [newest, self.last_two[0]];
    }

    /// When a quiet link has just become busy, the average lags, so the last two measurements count
    /// too.
    fn bytes_per_s(&self) -> f64 {
        self.average.max(self.last_two[0].min(self.last_two[1]))
    }
}

#[derive(Debug)]
pub(super) struct CongestionControl {
    max_bytes_per_s: f64,
    bytes_per_s: f64,
    adapted_at: Seconds,
    cut_at: Seconds,
    packets_since_cut: u32,
    episode: Option<Episode>,
    offered: Throughput,
    delivered: Throughput,
    gap_share: f64,
    base_gap_share: f64,
    excess_gaps: f64,
    base_rtt: Seconds,
}

impl CongestionControl {
    pub fn new(max_bytes_per_s: f64, now: Seconds) -> Self {
        Self {
            max_bytes_per_s,
            bytes_per_s: max_bytes_per_s,
            adapted_at: now,
            cut_at: f64::NEG_INFINITY,
            packets_since_cut: 0,
            episode: None,
            offered: Throughput::default(),
            delivered: Throughput::default(),
            gap_share: 0.0,
            base_gap_share: 0.0,
            excess_gaps: 0.0,
            base_rtt: f64::INFINITY,
        }
    }

    pub fn bytes_per_s(&self) -> f64 {
        self.bytes_per_s
    }

    pub fn max_bytes_per_s(&self) -> f64 {
        self.max_bytes_per_s
    }

    /// Handles what has happened since the last call, which should be a tenth of a second ago.
    pub fn adapt(&mut self, feedback: Feedback, rtt: Seconds, now: Seconds) {
        let elapsed = now - std::mem::replace(&mut self.adapted_at, now);
        if elapsed <= 0.0 {
            return;
        }
        self.note(feedback, rtt, elapsed);
        let (queue, since_cut) = (rtt - self.base_rtt, now - self.cut_at);
        if since_cut < rtt.min(2.0) + 0.3 {
            // The packets that are acknowledged now were sent before the cut.
            self.excess_gaps = 0.0;
            return;
        }
        self.packets_since_cut = self.packets_since_cut.saturating_add(feedback.packets);
        let is_same_cause =
            since_cut < EPISODE_TIME + rtt || self.packets_since_cut < EPISODE_PACKETS;
        self.episode = self.episode.filter(|_| is_same_cause).map(|episode| Episode {
            packets: episode.packets + f64::from(feedback.packets),
            gaps: episode.gaps + f64::from(feedback.gaps),
            ..episode
        });
        let queueing =
            feedback.packets > 0 && queue > MAX_QUEUE + MAX_QUEUE_PER_RTT * self.base_rtt;
        if queueing || self.excess_gaps >= TOO_MANY_GAPS + 20.0 * self.base_gap_share {
            self.back_off(rtt, if queueing { MIN_PER_S } else { MIN_FOR_GAPS_PER_S }, now);
        } else {
            let growth_per_s = 0.02 + 0.004 * since_cut.min(20.0).powi(2);
            self.bytes_per_s =
                self.max_bytes_per_s.min(self.bytes_per_s * (1.0 + growth_per_s * elapsed));
        }
    }

    fn note(&mut self, feedback: Feedback, rtt: Seconds, elapsed: Seconds) {
        let [packets, gaps] = [feedback.packets, feedback.gaps].map(f64::from);
        let too_many = gaps - (self.base_gap_share + TOLERATED_GAP_SHARE) * packets;
        self.excess_gaps = (self.excess_gaps + too_many).max(0.0);
        self.gap_share += (gaps - self.gap_share * packets) / packets.max(200.0);
        self.base_gap_share = self.base_gap_share.min(self.gap_share * 1.5);
        self.base_rtt = rtt.min(self.base_rtt + 0.001 * elapsed);
        self.offered.note(feedback.bytes, elapsed);
        self.delivered.note(feedback.delivered_bytes, elapsed);
    }

    fn back_off(&mut self, rtt: Seconds, least: f64, now: Seconds) {
        let (offered, delivered_per_s) = (self.offered.bytes_per_s(), self.delivered.bytes_per_s());
        let first =
            Episode { bytes_per_s: self.bytes_per_s, delivered_per_s, packets: 0.0, gaps: 0.0 };
        let episode = *self.episode.get_or_insert(first);
        (self.cut_at, self.packets_since_cut) = (now, 0);
        if offered > (FUTILE_AT * episode.delivered_per_s).max(1.1 * least) {
            let least = (self.bytes_per_s / 4.0).clamp(least, CUT_FLOOR_PER_S);
            let share = (CUT_TO - (rtt - self.base_rtt) / 2.0).max(0.75);
            self.bytes_per_s = (delivered_per_s * share).max(least).min(self.bytes_per_s);
            return;
        }
        // The cuts have not helped, so this loss and delay are normal for the link. Restore the rate.
        self.gap_share = self.gap_share.max(episode.gaps / episode.packets.max(1.0));
        (self.base_gap_share, self.base_rtt) = (self.gap_share.min(MAX_BASE_GAP_SHARE), rtt);
        (self.bytes_per_s, self.episode) = (episode.bytes_per_s, None);
    }
}
