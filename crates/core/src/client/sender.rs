//! When the client sends a packet.

use crate::channel::{Channel, Delays, KEEP_ALIVE};
use crate::clock::WARM_UP;
use crate::limits::{BURST_S, RELIABLE_BYTES_PER_S};
use crate::outbox::{GroupKey, Outbox, OutgoingUpdate, Redundancy, SendSchedule};
use crate::time::{Clocks, Seconds, Throttle, TokenBucket};
use crate::transport::Outgoing;
use crate::wire::catalog::{Catalog, Kind};
use crate::wire::message::{ToServer, ViewState};
use crate::wire::payload::Payload;
use crate::{RequestId, View};

/// A little faster than 60 a second, so that no frame at that rate has to wait.
const PACKET_PERIOD: Seconds = 1.0 / 64.0;
/// Congestion control runs this often.
const ADAPT_PERIOD: Seconds = 0.1;
/// A moving camera is reported this often.
const VIEW_PERIOD: Seconds = 0.1;
/// The server stops a moving entity whose owner falls silent, so such an owner sends keep-alives
/// more often.
const KEEP_ALIVE_MOVING: Seconds = 0.1;
/// The most messages that wait for their second copy.
const MAX_REPEATS: usize = 8;

/// How things stand at the end of a frame.
#[derive(Debug, Clone, Copy)]
pub(super) struct SendContext {
    pub clocks: Clocks,
    pub joined_at: Seconds,
    /// Whether anything of ours is moving.
    pub moving: bool,
    /// Whether inputs go up all the time, so that acknowledgements can wait for them.
    pub steering: bool,
}

impl SendContext {
    fn schedule(self) -> SendSchedule {
        let keep_alive = match (self.clocks.local - self.joined_at < WARM_UP, self.moving) {
            (true, _) => 0.0,
            (false, true) => KEEP_ALIVE_MOVING,
            (false, false) => KEEP_ALIVE,
        };
        let wait = if self.steering { KEEP_ALIVE_MOVING } else { 0.0 };
        let delays = Delays { keep_alive, ack: wait, max_wait: 0.0 };
        SendSchedule { delays, repeat_delay: wait, urgency_threshold: 0.0 }
    }
}

#[derive(Debug)]
pub(super) struct Sender {
    throttle: Throttle,
    adapt_throttle: Throttle,
    reliable_limit: TokenBucket,
    view: View,
    view_sent: View,
    view_throttle: Throttle,
    /// The view state of the last reliable event.
    last_view_state: Option<ViewState>,
    /// Unreliable messages that are to be sent a second time, each with the last packet before the first.
    repeats: Vec<(i64, Vec<u8>)>,
}

impl Default for Sender {
    fn default() -> Self {
        let per_s = RELIABLE_BYTES_PER_S / 2.0;
        Self {
            throttle: Throttle::default(),
            adapt_throttle: Throttle::default(),
            reliable_limit: TokenBucket::new(per_s, per_s * BURST_S),
            view: View::Own,
            view_sent: View::Own,
            view_throttle: Throttle::default(),
            last_view_state: None,
            repeats: Vec::new(),
        }
    }
}

impl Sender {
    pub fn set_view(&mut self, view: View) {
        self.view = view;
    }

    /// Starts again, for a new channel.
    pub fn restart(&mut self) {
        *self = Self { view: self.view, ..Self::default() };
    }

    /// Stops following an entity of the last room.
    pub fn change_room(&mut self) {
        if matches!(self.view, View::Entity(_)) {
            self.view = View::Own;
        }
    }

    /// An event's message. A reliable one leaves out its view state if the last had the same.
    pub fn event(
        &mut self,
        kind: Kind,
        payload: Payload,
        view_state: ViewState,
        reliable: bool,
        request: Option<RequestId>,
    ) -> Vec<u8> {
        let repeated = reliable
            && self.last_view_state.replace(view_state.clone()).as_ref() == Some(&view_state);
        ToServer::Event { kind, payload, view_state: (!repeated).then_some(view_state), request }
            .to_bytes()
    }

    /// Sends an unreliable message at once, and again in the packet after that.
    pub fn send_twice(&mut self, channel: &mut Channel, message: Vec<u8>) {
        channel.send_event(&message, false);
        if self.repeats.len() < MAX_REPEATS {
            self.repeats.push((channel.last_sequence(), message));
        }
    }

    /// Sends a packet if one is due, and returns whether it has.
    pub fn send(
        &mut self,
        channel: &mut Channel,
        outbox: &mut Outbox,
        catalog: &Catalog,
        context: SendContext,
        out: &mut Outgoing,
    ) -> bool {
        let (clocks, now) = (context.clocks, context.clocks.local);
        self.report_view(channel, now);
        if self.adapt_throttle.is_ready(now) {
            self.adapt_throttle.fire(now, ADAPT_PERIOD, 0.0);
            channel.adapt_budget(now);
        }
        // The client repeats every update eagerly: it has few, and all viewers wait for them.
        let redundancy = match channel.is_lossless() {
            true => Redundancy::none(channel.meter.ack_timeout() + KEEP_ALIVE),
            false => Redundancy::ALL_EAGER,
        };
        if !self.throttle.is_ready(now)
            || now < outbox.next_send_at(channel, context.schedule(), redundancy)
            || channel.budget.available(now).is_none()
        {
            return false;
        }
        let last = channel.last_sequence();
        for (_, message) in self.repeats.extract_if(.., |(before, _)| *before < last) {
            channel.send_event(&message, false);
        }
        self.throttle.fire(now, PACKET_PERIOD, PACKET_PERIOD);
        let stream_limit = self.reliable_limit.level(now) as usize;
        let queue = &mut outbox.queue;
        let has_updates = !queue.is_empty();
        let stream_bytes =
            channel.send_packet(clocks, stream_limit, has_updates, out, |space, packet| {
                let size = |key: GroupKey, update: &OutgoingUpdate| {
                    Some(update.on_wire(key, true).len(None, catalog, clocks.server))
                };
                queue.choose(space, redundancy, now, size, |_| 1.0);
                for (key, update) in queue.chosen() {
                    update.on_wire(key, true).write(None, catalog, clocks.server, packet);
                }
                false
            });
        self.reliable_limit.spend(now, stream_bytes as f64);
        channel.last_sequence() > last
    }

    fn report_view(&mut self, channel: &mut Channel, now: Seconds) {
        if self.view != self.view_sent && self.view_throttle.is_ready(now) {
            self.view_throttle.fire(now, VIEW_PERIOD, 0.0);
            self.view_sent = self.view;
            channel.stream_out.push(&ToServer::View(self.view).to_bytes());
        }
    }
}
