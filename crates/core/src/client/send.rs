//! What goes to the server, and when.

use super::Client;
use super::connection::Phase;
use crate::limits::{BURST_S, RELIABLE_BYTES_PER_S};
use crate::link::{DATAGRAM_ROOM, Flush, News, Patience};
use crate::time::{Bucket, Gate, Seconds};
use crate::wire::message::{Moment, ToServer};
use crate::{ClientId, View};

/// A little faster than 60 a second, so that no frame at that rate has to wait.
const PACKET_PERIOD: Seconds = 1.0 / 64.0;
/// A moving camera is reported this often.
const VIEW_PERIOD: Seconds = 0.1;
/// For this long after the join, every frame sends a packet, to set the clock.
const WARM_UP: Seconds = 1.0;
/// The server stops a moving entity whose owner falls silent, so that owner speaks up more.
const KEEP_ALIVE_MOVING: Seconds = 0.1;
const KEEP_ALIVE: Seconds = 0.2;

#[derive(Debug)]
pub(super) struct Sender {
    gate: Gate,
    reliable_pace: Bucket,
    pub view: View,
    view_sent: View,
    view_gate: Gate,
    /// The moment of the last event in the stream.
    pub stream_moment: Option<Moment>,
}

impl Default for Sender {
    fn default() -> Self {
        let per_s = RELIABLE_BYTES_PER_S / 2.0;
        Self {
            gate: Gate::default(),
            reliable_pace: Bucket::new(per_s, per_s * BURST_S),
            view: View::Own,
            view_sent: View::Own,
            view_gate: Gate::default(),
            stream_moment: None,
        }
    }
}

impl Client {
    pub(super) fn send_what_is_due(&mut self) {
        let Some(member) = &self.connection.member else { return };
        let (me, warming_up) = (member.id, self.now - member.joined_at < WARM_UP);
        let moving = self.publish_news(me);
        if self.connection.phase != Phase::Playing {
            return;
        }
        self.report_view();

        let keep_alive = match (warming_up, moving) {
            (true, _) => 0.0,
            (false, true) => KEEP_ALIVE_MOVING,
            (false, false) => KEEP_ALIVE,
        };
        let patience = Patience { keep_alive, ack: 0.0, resend: 0.0 };
        if self.sender.gate.is_open(self.now) && self.link.wants_packet(self.now, patience) {
            self.sender.gate.pass(self.now, PACKET_PERIOD, PACKET_PERIOD);
            self.flush();
        }
        self.part_when_drained();
    }

    /// Returns whether anything of ours is moving.
    fn publish_news(&mut self, me: ClientId) -> bool {
        let (mut moving, time) = (false, self.timeline.clock.server_time());
        for id in &self.owned {
            let Some(entity) = self.entities.get_mut(id) else { continue };
            let Some(owned) = &mut entity.owned else { continue };
            let def = self.catalog.def(entity.kind);
            for group in owned.source.poll(def, owned.groups, time, self.settings.fixed_tick).iter()
            {
                let (sample, edition) =
                    (owned.source.sample(group).clone(), entity.marks[group].epoch);
                let news = News { kind: entity.kind, sample, edition };
                self.link.outbox.mark((id.handle_for(me), group), news, self.now);
            }
            moving = moving || owned.groups.iter().any(|group| owned.source.is_moving(def, group));
        }
        moving
    }

    fn report_view(&mut self) {
        let sender = &mut self.sender;
        if sender.view != sender.view_sent && sender.view_gate.is_open(self.now) {
            sender.view_gate.pass(self.now, VIEW_PERIOD, 0.0);
            sender.view_sent = sender.view;
            self.link.stream_out.push(&ToServer::View(sender.view).to_bytes());
        }
    }

    fn flush(&mut self) {
        let flush = Flush {
            peer: 0,
            now: self.now,
            server_time: self.timeline.clock.server_time(),
            room: DATAGRAM_ROOM,
            stream_room: self.sender.reliable_pace.level(self.now) as usize,
        };
        let flushed = self.link.flush(flush, &self.catalog, |_| 1.0, &mut self.outgoing);
        self.sender.reliable_pace.spend(self.now, flushed.stream_bytes as f64);
    }
}
