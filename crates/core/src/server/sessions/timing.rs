//! When a client is worth a datagram.
//!
//! Headers are most of what a quiet game sends, so news that does little harm by waiting rides
//! with news that does more. A client is wrong for a round trip's worth whatever we do, and the
//! waiting that is allowed is in proportion to that.

use super::downlink::Downlink;
use crate::channel::{Delays, KEEP_ALIVE};
use crate::outbox::SendSchedule;
use crate::time::Seconds;

/// At the usual flush, no news waits for longer than this, nor for more than so many round trips.
const LONGEST_WAIT: (Seconds, f64) = (0.06, 1.5);
/// A datagram goes once the waiting updates' urgencies, times their waits, add up to this many
/// round trips. More saves bytes, and lets mild errors last longer.
const DATAGRAM_PRICE: f64 = 1.4;
/// A slow flush lengthens the waits by at most this much.
const MOST_THRIFT: Seconds = 0.05;
/// A server that flushes less often than this has chosen few datagrams over prompt news, and each
/// second by which it does counts as so many of a round trip.
const FRAME: Seconds = 1.0 / 60.0;
const THRIFTS_WEIGHT: f64 = 10.0;
/// Each entity counts for more in a view that has fewer than this.
const CROWD: f64 = 32.0;
/// For this long after a join, every flush sends a packet, to set the client's clock.
const WARM_UP: Seconds = 1.0;
/// A client that has been silent for this long, or has this many packets unanswered, gets few
/// datagrams. More would overflow its socket, and in time wrap the packets' numbers.
const DOZING_AFTER: (Seconds, i64) = (2.0, 4096);
/// They come this share of its silence apart, so that no timeout is long enough for that.
const DOZING_PERIOD: f64 = 0.02;

/// What decides a client's timing, besides its link.
#[derive(Debug, Clone, Copy)]
pub(super) struct Timing {
    joined_at: Seconds,
    /// By how much the server's flushes are further apart than a game's frames.
    thrift: Seconds,
}

impl Timing {
    pub fn new(flush_hz: f64, now: Seconds) -> Self {
        Self { joined_at: now, thrift: (1.0 / flush_hz - FRAME).clamp(0.0, MOST_THRIFT) }
    }

    /// When a client that has so many entities `in_view` next wants a datagram.
    pub fn due_at(&self, link: &Downlink, in_view: usize, now: Seconds) -> Seconds {
        if is_dozing(link, now) {
            return link.channel.sent_at()
                + KEEP_ALIVE.max(DOZING_PERIOD * (now - link.channel.heard_at));
        }
        if now - self.joined_at < WARM_UP {
            return now;
        }
        let (rtt, thrift) = (link.channel.meter.rtt(), self.thrift);
        link.next_send_at(SendSchedule {
            delays: Delays {
                keep_alive: KEEP_ALIVE,
                ack: 0.04 + thrift,
                max_wait: LONGEST_WAIT.0.min(LONGEST_WAIT.1 * (rtt + thrift)) + thrift,
            },
            repeat_delay: 0.1,
            urgency_threshold: (DATAGRAM_PRICE * rtt + THRIFTS_WEIGHT * thrift)
                * (in_view as f64 / CROWD).min(1.0),
        })
    }
}

pub(super) fn is_dozing(link: &Downlink, now: Seconds) -> bool {
    now - link.channel.heard_at > DOZING_AFTER.0 || link.channel.unanswered() >= DOZING_AFTER.1
}
