//! The send schedule: when a member's updates are worth a packet.
//!
//! Headers are most of what a quiet game sends, so an update that is not urgent waits to share a
//! packet. A client is a round trip out of date whatever we do, so the waits are in proportion to that.

use super::downlink::Downlink;
use crate::channel::{Channel, Delays, KEEP_ALIVE};
use crate::clock::WARM_UP;
use crate::outbox::SendSchedule;
use crate::time::Seconds;

/// At the usual flush rate, no update waits longer than this, or than [`MAX_WAIT_RTTS`].
const MAX_WAIT: Seconds = 0.06;
const MAX_WAIT_RTTS: f64 = 1.5;
/// A packet goes once the sum of each update's urgency times its wait reaches this many round trips.
/// More saves bytes, and lets mild errors last longer.
const THRESHOLD_RTTS: f64 = 1.4;
const ACK_DELAY: Seconds = 0.04;
const REPEAT_DELAY: Seconds = 0.1;
/// A server that flushes less often than this has chosen few packets over prompt updates. The
/// difference is its *slack*, which lengthens every wait.
const FRAME: Seconds = 1.0 / 60.0;
const MAX_SLACK: Seconds = 0.05;
/// By how much each second of slack raises the threshold.
const SLACK_WEIGHT: f64 = 10.0;
/// The threshold is lower in a view with fewer entities than this, where each one matters more.
const FULL_VIEW: f64 = 32.0;
/// A client is unresponsive after this much silence, or with [`MAX_UNANSWERED`] packets unanswered.
/// It then gets few packets. More would overflow its socket, and in time wrap the sequence numbers.
const UNRESPONSIVE_AFTER: Seconds = 2.0;
const MAX_UNANSWERED: i64 = 4096;
/// Those packets are this share of its silence apart, so that no timeout is long enough for a wrap.
const UNRESPONSIVE_PERIOD: f64 = 0.02;

#[derive(Debug, Clone, Copy)]
pub(super) struct SendPolicy {
    joined_at: Seconds,
    slack: Seconds,
}

impl SendPolicy {
    pub fn new(flush_hz: f64, now: Seconds) -> Self {
        Self { joined_at: now, slack: (1.0 / flush_hz - FRAME).clamp(0.0, MAX_SLACK) }
    }

    /// When a client that has so many entities `in_view` next needs a packet.
    pub fn next_send_at(&self, link: &Downlink, in_view: usize, now: Seconds) -> Seconds {
        let channel = &link.channel;
        if is_unresponsive(channel, now) {
            return channel.sent_at()
                + KEEP_ALIVE.max(UNRESPONSIVE_PERIOD * (now - channel.heard_at));
        }
        if now - self.joined_at < WARM_UP {
            return now;
        }
        let (rtt, slack) = (channel.meter.rtt(), self.slack);
        let max_wait = MAX_WAIT.min(MAX_WAIT_RTTS * (rtt + slack)) + slack;
        let threshold = THRESHOLD_RTTS * rtt + SLACK_WEIGHT * slack;
        link.next_send_at(SendSchedule {
            delays: Delays { keep_alive: KEEP_ALIVE, ack: ACK_DELAY + slack, max_wait },
            repeat_delay: REPEAT_DELAY,
            urgency_threshold: threshold * (in_view as f64 / FULL_VIEW).min(1.0),
        })
    }
}

pub(super) fn is_unresponsive(channel: &Channel, now: Seconds) -> bool {
    now - channel.heard_at > UNRESPONSIVE_AFTER || channel.unanswered() >= MAX_UNANSWERED
}
