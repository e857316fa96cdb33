//! The server's end of one client's channel, with the updates that wait for it.

use super::baselines::{NewPacket, SentBaselines};
use super::sent_log::SentLog;
use crate::channel::{Channel, KEEP_ALIVE, Packet};
use crate::outbox::{GroupKey, Outbox, OutgoingUpdate, Redundancy, SendSchedule, StoredSample};
use crate::time::{Clocks, FrameTime, Seconds};
use crate::transport::Outgoing;
use crate::wire::Malformed;
use crate::wire::baselines::DeltaFlags;
use crate::wire::catalog::Catalog;
use crate::wire::items::Update;

#[derive(Debug)]
pub(crate) struct Downlink {
    pub channel: Channel,
    pub catalog: Catalog,
    pub outbox: Outbox,
    baselines: SentBaselines,
    pub(super) sent_log: SentLog,
}

impl Downlink {
    pub fn new(channel: Channel, catalog: Catalog) -> Self {
        Self {
            channel,
            catalog,
            outbox: Outbox::default(),
            baselines: SentBaselines::default(),
            sent_log: SentLog::default(),
        }
    }

    /// Reads a state packet's header, and applies its acknowledgements. `None` is a duplicate.
    pub fn receive<'a>(
        &mut self,
        packet: &'a [u8],
        time: FrameTime,
    ) -> Result<Option<Packet<'a>>, Malformed> {
        let packet = self.channel.receive(packet, time, time.now)?;
        if let Some(Packet { verdicts, .. }) = &packet {
            self.outbox.queue.acknowledge(verdicts);
            self.baselines.acknowledge(verdicts);
        }
        Ok(packet)
    }

    /// Drops all that waits to be sent of an entity, and its baselines.
    pub fn forget(&mut self, handle: u64) {
        self.outbox.forget(handle);
        self.baselines.forget(handle);
    }

    /// Makes a baseline of a sample in the full state that has just been queued.
    pub fn note_full_state(&mut self, key: GroupKey, update: &OutgoingUpdate) {
        if let StoredSample::Shared(shared) = &update.stored
            && self.catalog.delta_codec(update.kind, key.1).is_some()
        {
            self.baselines.reset(key, shared, self.channel.stream_out.end());
        }
    }

    pub fn next_send_at(&self, schedule: SendSchedule) -> Seconds {
        self.outbox.next_send_at(&self.channel, schedule, self.redundancy())
    }

    /// Whether the last packet left anything behind that could be sent now.
    pub fn has_more(&self) -> bool {
        self.channel.has_sendable() || self.outbox.queue.has_overflow()
    }

    /// Sends one packet. For each handle, `is_ready` says whether its updates may be sent yet, and
    /// `weight` how much they matter.
    pub fn send_packet(
        &mut self,
        now: Seconds,
        is_ready: impl Fn(u64) -> bool,
        weight: impl Fn(u64) -> f64,
        out: &mut Outgoing,
    ) {
        self.outbox.lists.send_due(&mut self.channel.stream_out);
        let redundancy = self.redundancy();
        let stream_acknowledged = self.channel.stream_out.acknowledged();
        let catalog = &self.catalog;
        let (queue, clocks) = (&mut self.outbox.queue, Clocks::on_server(now));
        self.channel.send_packet(clocks, usize::MAX, !queue.is_empty(), out, |space, bytes| {
            // This is the size without delta compression. What a delta saves stays in the budget.
            let size = |key: GroupKey, update: &OutgoingUpdate| {
                let flags = Some(DeltaFlags::default());
                is_ready(key.0).then(|| update.on_wire(key, false).len(flags, catalog, now))
            };
            queue.choose(space, redundancy, now, size, weight);
            let packet = NewPacket { sequence: space.sequence, sent_at: now, stream_acknowledged };
            for (key, update) in queue.chosen() {
                let (flags, delta) = match &update.stored {
                    StoredSample::Inline(_) => (DeltaFlags::default(), None),
                    StoredSample::Shared(shared) => {
                        self.baselines.encode(key, update.kind, shared, packet, catalog)
                    }
                };
                let update = update.on_wire(key, false);
                let payload = delta.as_deref().unwrap_or(update.payload);
                Update { payload, ..update }.write(Some(flags), catalog, now, bytes);
            }
            queue.can_ack_wait(redundancy)
        });
        self.sent_log.record(self.channel.last_sequence(), now, queue.chosen());
    }

    /// When packets are full, a repeat competes by its priority, so every update is eager.
    fn redundancy(&self) -> Redundancy {
        let timeout = self.channel.meter.ack_timeout() + KEEP_ALIVE;
        if self.channel.is_lossless() {
            Redundancy::none(timeout)
        } else if self.outbox.queue.has_overflow() {
            Redundancy::ALL_EAGER
        } else {
            Redundancy::new(self.channel.loss_rate(), timeout)
        }
    }
}
