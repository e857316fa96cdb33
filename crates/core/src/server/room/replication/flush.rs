//! Sends each member its packets.
//!
//! Each member has a flush of its own. So an urgent update leaves at once, unless that member has just
//! had a flush, and a large room's packets are spread evenly.

use super::Replication;
use super::entity::ReplicatedEntities;
use super::member::Member;
use super::send_schedule::is_unresponsive;
use super::visibility::VisibilityRules;
use crate::server::keys::Slot;
use crate::server::room::state::State;
use crate::time::Seconds;
use crate::transport::Outgoing;
use crate::wire::rooms::RoomMessage;

/// Flushes are this much slower than their stated rate, so that they drift against a client's
/// frames. In step with them, they would always wait the same unknown time to be read, and the
/// client's clock would be off by half of it.
const DRIFT: f64 = 1.02;
/// The most packets in one flush. A client drops a packet that this many have overtaken.
const MAX_PACKETS: usize = 64;
/// The weight of one flush in a member's budget pressure.
const PRESSURE_GAIN: f64 = 0.05;

/// After a restart, a client keeps what it had in view for at most this long without being sent that again.
const MAX_RESENDING: Seconds = 5.0;

enum Flush {
    Sent,
    /// Nothing is due before this time.
    IdleUntil(Seconds),
}

impl Replication {
    pub fn flush(&mut self, state: &State, flush_hz: f64, out: &mut Outgoing) {
        let (now, period) = (state.now(), DRIFT * (1.0 / flush_hz));
        self.members.for_each_due(now, |member, timer| {
            match member.flush(&self.rules, &mut self.entities, state, out) {
                Flush::Sent => timer.throttle.fire(now, period, period / 2.0),
                Flush::IdleUntil(next_send_at) => timer.idle_until = next_send_at,
            }
        });
    }
}

impl Member {
    /// Sends what is due.
    fn flush(
        &mut self,
        rules: &VisibilityRules,
        entities: &mut ReplicatedEntities,
        state: &State,
        out: &mut Outgoing,
    ) -> Flush {
        let now = state.now();
        if self.channel().connection().is_none() {
            return Flush::IdleUntil(f64::INFINITY);
        }
        self.queue_full_states(rules, entities, state);
        let next_send_at = self.send_policy.next_send_at(&self.downlink, self.view.len(), now);
        if now < next_send_at || self.channel().budget.available(now).is_none() {
            return Flush::IdleUntil(next_send_at);
        }
        self.drop_hidden(rules, entities, state);
        for _ in 0..MAX_PACKETS {
            self.send_packet(state, out);
            self.queue_full_states(rules, entities, state);
            if !self.needs_another_packet(now) {
                break;
            }
        }
        let overflow = f64::from(u8::from(self.downlink.outbox.queue.has_overflow()));
        self.pressure += (overflow - self.pressure) * PRESSURE_GAIN;
        self.had_waiting_entities = self.view.has_waiting();
        Flush::Sent
    }

    /// Queues the full states that wait, while the stream has space.
    fn queue_full_states(
        &mut self,
        rules: &VisibilityRules,
        entities: &mut ReplicatedEntities,
        state: &State,
    ) {
        while self.has_stream_space()
            && let Some(slot) = self.view.next_waiting()
        {
            let from = self.channel().stream_out.end();
            if self.send_if_needed(slot, rules, entities, state) && self.view.is_at_the_edge(slot) {
                self.channel_mut().lower_priority(from, state.now());
            }
        }
        let is_sent =
            |since: &mut Seconds| !self.view.has_waiting() || state.now() - *since > MAX_RESENDING;
        if self.resumed_at.take_if(is_sent).is_some() {
            self.send_room_message(&RoomMessage::ViewSent);
        }
    }

    /// Whether there is more to send, and the budget allows a whole further packet.
    fn needs_another_packet(&self, now: Seconds) -> bool {
        let channel = self.channel();
        self.downlink.has_more()
            && !is_unresponsive(channel, now)
            && channel.budget.available(now) >= Some(channel.datagram_space())
    }

    fn send_packet(&mut self, state: &State, out: &mut Outgoing) {
        let (view, channel) = (&self.view, &self.downlink.channel);
        // An update that overtakes its entity's full state makes the client refuse the whole packet.
        // On a congested link that would look like yet more loss, so there it waits for the ack.
        let is_congested = channel.budget.bytes_per_s() < channel.budget.max_bytes_per_s();
        let safe_offset = match is_congested || channel.stream_has_gap() {
            true => channel.stream_out.acknowledged(),
            false => channel.stream_out.sent(),
        };
        let are_all_ready = channel.barrier() <= safe_offset;
        let is_ready =
            |handle| are_all_ready || view.has_entered_by(Slot::from_handle(handle), safe_offset);
        let weight = |handle| {
            let slot = Slot::from_handle(handle);
            view.entity(slot).map_or(0.0, |key| state.def(key).priority() * view.weight(slot))
        };
        self.downlink.send_packet(state.now(), is_ready, weight, out);
    }
}
