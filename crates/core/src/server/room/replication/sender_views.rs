//! What a member had on screen at each of its events, for lag compensation.

use std::collections::VecDeque;
use std::sync::Arc;

use super::sent_log::SentLog;
use crate::game_event::SenderView;
use crate::limits::MAX_REWIND_S;
use crate::time::{Seconds, to_jiffies};
use crate::transport::Delivery;
use crate::wire::message::{MAX_RECEIPTS, RECEIPT_LIFE, ViewState};

/// The most frames with predicted events that are remembered.
const MAX_PREDICTED: usize = 32;
/// A client runs a tick within this time of its start.
const MAX_FRAME: Seconds = 0.1;
/// An event whose inputs came late is rewound to a frame that is at most this much earlier.
const MAX_LATE: Seconds = 0.3;

#[derive(Debug, Default)]
pub(crate) struct SenderViews {
    /// That of its last reliable event.
    last: Arc<ViewState>,
    /// When the tick began that has the inputs from before its last reliable message.
    pub inputs_at: Seconds,
    /// The frames in which its entities have emitted events, each with whether one has been matched.
    predicted: VecDeque<(Arc<ViewState>, bool)>,
}

impl SenderViews {
    /// The view of an event that it has sent. One that states none has that of the last reliable event.
    pub fn of_sent(
        &mut self,
        stated: Option<ViewState>,
        delivery: Delivery,
        now: Seconds,
    ) -> SenderView {
        let state = stated.map_or_else(|| self.last.clone(), Arc::new);
        let time = plausible(state.time, now);
        if delivery == Delivery::Unreliable {
            return SenderView::new(state, time, time);
        }
        self.last = state.clone();
        SenderView::new(state, time, self.inputs_at.max(time))
    }

    /// Notes a frame in which one of its entities has emitted an event. Each is sent twice.
    pub fn note_predicted(&mut self, state: ViewState) {
        if self.predicted.iter().all(|(known, _)| known.time != state.time) {
            if self.predicted.len() == MAX_PREDICTED {
                self.predicted.pop_front();
            }
            self.predicted.push_back((Arc::new(state), false));
        }
    }

    /// The view of an event that one of its entities emits in the tick that begins at `time`. If the
    /// client has not told of that frame, it is estimated from the packets that were sent.
    pub fn of_emitted(
        &mut self,
        time: Seconds,
        sent: &SentLog,
        rtt: Seconds,
        now: Seconds,
    ) -> SenderView {
        // The wire rounds a frame's time, which may put it just before its tick.
        let delay = |state: &ViewState| state.time - time + 0.001;
        let candidates = self.predicted.iter_mut().filter(|(state, is_matched)| {
            (if *is_matched { 0.0 } else { -MAX_LATE }..MAX_FRAME).contains(&delay(state))
        });
        let order = |state: &ViewState| (delay(state) < 0.0, to_jiffies(delay(state).abs()));
        let state = match candidates.min_by_key(|(state, _)| order(state)) {
            Some((state, is_matched)) => {
                *is_matched = true;
                state.clone()
            }
            None => Arc::new(self.estimate(time, sent, rtt, now)),
        };
        let seen_at = plausible(state.time, now);
        SenderView::new(state, seen_at, time)
    }

    fn estimate(&self, time: Seconds, sent: &SentLog, rtt: Seconds, now: Seconds) -> ViewState {
        let arrivals = sent.packets(now).map(|(sequence, at)| (sequence, at + rtt / 2.0));
        let mut receipts: Vec<_> =
            arrivals.filter(|(_, at)| (time - RECEIPT_LIFE..time).contains(at)).collect();
        receipts.drain(..receipts.len().saturating_sub(MAX_RECEIPTS));
        let settings = self.predicted.back().map_or(&self.last, |(state, _)| state);
        ViewState { time, receipts, ..ViewState::clone(settings) }
    }
}

/// A time that a client claims to have seen, kept within what the server remembers.
fn plausible(time: Seconds, now: Seconds) -> Seconds {
    time.clamp((now - MAX_REWIND_S).max(0.0), now)
}
