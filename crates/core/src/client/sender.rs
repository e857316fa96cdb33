//! When the client sends a packet.

use crate::View;
use crate::catalog::{Catalog, Kind};
use crate::limits::{BURST_S, RELIABLE_BYTES_PER_S};
use crate::link::{Flush, KEEP_ALIVE, Link, SendSchedule};
use crate::time::{Seconds, Throttle, TokenBucket};
use crate::transport::Outgoing;
use crate::wire::message::{ToServer, ViewState};
use crate::wire::payload::Payload;

/// A little faster than 60 a second, so that no frame at that rate has to wait.
const PACKET_PERIOD: Seconds = 1.0 / 64.0;
/// A moving camera is reported this often.
const VIEW_PERIOD: Seconds = 0.1;
/// For this long after the join, every frame sends a packet, to set the clock.
const WARM_UP: Seconds = 1.0;
/// The server stops a moving entity whose owner falls silent, so such an owner sends keep-alives
/// more often.
const KEEP_ALIVE_MOVING: Seconds = 0.1;

/// How things stand at the end of a frame.
#[derive(Debug, Clone, Copy)]
pub(super) struct SendContext {
    pub now: Seconds,
    pub server_time: Seconds,
    pub joined_at: Seconds,
    /// Whether anything of ours is moving.
    pub moving: bool,
    /// Whether inputs go up all the time, so that acknowledgements can wait for them.
    pub steering: bool,
}

#[derive(Debug)]
pub(super) struct Sender {
    throttle: Throttle,
    reliable_limit: TokenBucket,
    view: View,
    view_sent: View,
    view_throttle: Throttle,
    /// The view state of the last reliable event.
    last_view_state: Option<ViewState>,
}

impl Default for Sender {
    fn default() -> Self {
        let per_s = RELIABLE_BYTES_PER_S / 2.0;
        Self {
            throttle: Throttle::default(),
            reliable_limit: TokenBucket::new(per_s, per_s * BURST_S),
            view: View::Own,
            view_sent: View::Own,
            view_throttle: Throttle::default(),
            last_view_state: None,
        }
    }
}

impl Sender {
    pub fn set_view(&mut self, view: View) {
        self.view = view;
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
    ) -> Vec<u8> {
        let repeated = reliable
            && self.last_view_state.replace(view_state.clone()).as_ref() == Some(&view_state);
        ToServer::Event { kind, payload, view_state: (!repeated).then_some(view_state) }.to_bytes()
    }

    /// Sends a datagram, if one is due.
    pub fn send(
        &mut self,
        link: &mut Link,
        catalog: &Catalog,
        at: SendContext,
        out: &mut Outgoing,
    ) {
        let SendContext { now, server_time, joined_at, moving, steering } = at;
        self.report_view(link, now);
        let keep_alive = match (now - joined_at < WARM_UP, moving) {
            (true, _) => 0.0,
            (false, true) => KEEP_ALIVE_MOVING,
            (false, false) => KEEP_ALIVE,
        };
        let wait = if steering { KEEP_ALIVE_MOVING } else { 0.0 };
        let schedule = SendSchedule { keep_alive, ack: wait, resend: wait, news: 0.0, harm: 0.0 };
        if self.throttle.is_ready(now) && now >= link.due_at(schedule) {
            self.throttle.fire(now, PACKET_PERIOD, PACKET_PERIOD);
            let stream_space = self.reliable_limit.level(now) as usize;
            let flush = Flush { now, server_time, space: usize::MAX, stream_space };
            let flushed = link.flush(flush, catalog, |_| true, |_| 1.0, out);
            self.reliable_limit.spend(now, flushed.stream_bytes as f64);
        }
    }

    fn report_view(&mut self, link: &mut Link, now: Seconds) {
        if self.view != self.view_sent && self.view_throttle.is_ready(now) {
            self.view_throttle.fire(now, VIEW_PERIOD, 0.0);
            self.view_sent = self.view;
            link.stream_out.push(&ToServer::View(self.view).to_bytes());
        }
    }
}
