//! Flow control of reliable events.
//!
//! Reliable events may not be dropped, so when they come faster than a client can receive them,
//! their senders are paused. The receiver is disconnected only if it has all but stopped reading,
//! since it would otherwise hold up its room for ever.

use std::collections::VecDeque;

use crate::channel::Channel;
use crate::limits::MAX_QUEUED_FOR_CLIENT;
use crate::time::Seconds;
use crate::{Cause, Reason};

/// With more bytes than this of other clients' events waiting, their senders are paused.
const HIGH_WATER: usize = 256 << 10;
/// A client that is that far behind must acknowledge this many bytes a second over each period, or
/// a quarter of its budget if that is less.
const MIN_BYTES_PER_S: f64 = 2000.0;
const PERIOD: Seconds = 10.0;
/// Each paused sender can still add a window. This allows for hundreds of them.
const MAX_WAITING: usize = 4 * MAX_QUEUED_FOR_CLIENT;

#[derive(Debug, Default)]
pub(crate) struct FlowControl {
    /// The end in the stream, and the size, of each event from another client.
    relayed: VecDeque<(u64, usize)>,
    relayed_bytes: usize,
    /// While it is far behind: when the present period began, and what it had acknowledged by then.
    period: Option<(Seconds, u64)>,
}

impl FlowControl {
    /// Notes that the last `bytes` of the channel's stream are another client's event.
    pub fn note_relayed(&mut self, channel: &Channel, bytes: usize) {
        self.relayed.push_back((channel.stream_out.end(), bytes));
        self.relayed_bytes += bytes;
    }

    /// Whether other clients' events are coming faster than this client can receive them.
    pub fn is_overloaded(&self) -> bool {
        self.relayed_bytes > HIGH_WATER
    }

    /// An error is the reason to disconnect the client. A stall may last as long as `timeout`, so
    /// each period is that much longer.
    pub fn check(
        &mut self,
        channel: &Channel,
        timeout: Seconds,
        now: Seconds,
    ) -> Result<(), Reason> {
        let stream = &channel.stream_out;
        let (acknowledged, waiting) = (stream.acknowledged(), stream.unacknowledged());
        while let Some((_, bytes)) = self.relayed.pop_front_if(|(end, _)| *end <= acknowledged) {
            self.relayed_bytes -= bytes;
        }
        let required =
            (MIN_BYTES_PER_S.min(channel.budget.max_bytes_per_s() / 4.0) * PERIOD) as u64;
        self.period = match self.period {
            _ if waiting <= HIGH_WATER => None,
            Some((began, before)) if acknowledged < before + required => Some((began, before)),
            _ => Some((now, acknowledged)),
        };
        if waiting > MAX_WAITING
            || self.period.is_some_and(|(began, _)| now - began > PERIOD + timeout)
        {
            let text =
                format!("fell {waiting} bytes of reliable data behind, and was not catching up");
            return Err(Reason::new(Cause::Limit, text));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::channel::{Budget, Side};

    #[test]
    fn a_client_that_is_far_behind_stays_for_as_long_as_it_keeps_reading() {
        let goes_after = |bytes_per_s: usize| {
            let mut channel = Channel::new(Side::Server, Budget::new(64e3, 60.0, 0.0), 0.0);
            channel.stream_out.push(&vec![0; 2 << 20]);
            let mut flow_control = FlowControl::default();
            (0..600).find(|&now| {
                let received = channel.stream_out.take(bytes_per_s).end;
                channel.stream_out.acknowledge(received as u16);
                flow_control.check(&channel, 10.0, f64::from(now)).is_err()
            })
        };
        assert_eq!([goes_after(100), goes_after(2000)], [Some(21), None]);
    }
}
