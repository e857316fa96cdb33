//! QUIC's numbers, as we set it up.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use panzer_core::transport::Path;
use quinn_proto::congestion::{Controller, ControllerFactory};
use quinn_proto::{
    AckFrequencyConfig, ConnectionId, ConnectionIdGenerator, Endpoint, EndpointConfig,
    RandomConnectionIdGenerator, ServerConfig, TransportConfig,
};

use crate::transport::UDP_OVERHEAD;

/// Beside a packet go a flag byte, the connection id, a packet number, a frame header, a tag and,
/// more often than not, an acknowledgement.
pub(super) const PATH: Path =
    Path { datagram_space: 1120, datagram_overhead: UDP_OVERHEAD + 28, is_lossless: false };
/// The most bytes of unreliable packets that wait to be sent. The oldest give way.
const DATAGRAM_BUFFER: usize = 128 << 10;
/// A browser opens one stream for its request and one for the game, and a few for HTTP/3 itself.
pub(super) const SERVERS_STREAMS: Streams = Streams { both_ways: 2, one_way: 6 };
const STREAM_WINDOW: u32 = 128 << 10;
const MAX_IN_FLIGHT: u64 = 1 << 20;

/// A server's endpoint. Its connection ids have four bytes, by which it recognises a client whose
/// address has changed.
pub(super) fn server_endpoint(server: ServerConfig, seed: [u8; 32]) -> Endpoint {
    let mut config = EndpointConfig::default();
    config.grease_quic_bit(false).cid_generator(|| Box::new(RandomConnectionIdGenerator::new(4)));
    Endpoint::new(Arc::new(config), Some(Arc::new(server)), false, Some(seed))
}

/// For a client's attempt with this number, from 1.
///
/// The first has no connection id, which saves a byte in each datagram from the server. Later ones
/// need an id, or the answers to an earlier attempt would spoil them.
pub(super) fn client_endpoint(attempt: u32, seed: [u8; 32]) -> Endpoint {
    let mut config = EndpointConfig::default();
    config.grease_quic_bit(false).cid_generator(move || match attempt {
        1 => Box::new(RandomConnectionIdGenerator::new(0)),
        _ => Box::new(Counted(attempt as u8)),
    });
    Endpoint::new(Arc::new(config), None, false, Some(seed))
}

/// Ids of one byte, counted up from an attempt's number.
struct Counted(u8);

impl ConnectionIdGenerator for Counted {
    fn generate_cid(&mut self) -> ConnectionId {
        self.0 = self.0.wrapping_add(1);
        ConnectionId::new(&[self.0])
    }

    fn cid_len(&self) -> usize {
        1
    }

    fn cid_lifetime(&self) -> Option<Duration> {
        None
    }
}

/// How many streams an end lets the other open.
#[derive(Default)]
pub(super) struct Streams {
    both_ways: u8,
    one_way: u8,
}

pub(super) fn transport(Streams { both_ways, one_way }: Streams) -> Arc<TransportConfig> {
    // Panzer acknowledges its own packets, so QUIC's acknowledgements are only urgent after a gap.
    let mut acks = AckFrequencyConfig::default();
    acks.ack_eliciting_threshold(20u8.into()).max_ack_delay(Some(Duration::from_millis(200)));
    acks.reordering_threshold(1u8.into());
    let mut config = TransportConfig::default();
    config
        .ack_frequency_config(Some(acks))
        .congestion_controller_factory(Arc::new(FixedWindow::default()))
        .mtu_discovery_config(None)
        .initial_rtt(Duration::from_millis(100))
        .max_concurrent_bidi_streams(both_ways.into())
        .max_concurrent_uni_streams(one_way.into())
        .stream_receive_window(STREAM_WINDOW.into())
        .receive_window(STREAM_WINDOW.into())
        .send_window(2 * u64::from(STREAM_WINDOW))
        .datagram_receive_buffer_size(Some(64 << 10))
        .datagram_send_buffer_size(DATAGRAM_BUFFER);
    Arc::new(config)
}

/// QUIC's usual controllers take any loss for congestion, and would hold back half of a game's
/// datagrams on a poor link. Panzer's own budget backs off instead.
#[derive(Clone, Default)]
struct FixedWindow {
    /// Shared with its clones, since a connection gives out no other access to its controller.
    is_unlimited: Arc<AtomicBool>,
}

/// Has a connection send all that it holds at its next flush. quinn does not pace an unlimited window.
pub(super) fn stop_pacing(connection: &quinn_proto::Connection) {
    let controller = connection.congestion_state().clone_box().into_any();
    if let Some(window) = controller.downcast_ref::<FixedWindow>() {
        window.is_unlimited.store(true, Ordering::Relaxed);
    }
}

impl Controller for FixedWindow {
    fn on_congestion_event(&mut self, _: Instant, _: Instant, _: bool, _: u64) {}

    fn on_mtu_update(&mut self, _: u16) {}

    fn window(&self) -> u64 {
        if self.is_unlimited.load(Ordering::Relaxed) { u64::MAX } else { MAX_IN_FLIGHT }
    }

    fn initial_window(&self) -> u64 {
        MAX_IN_FLIGHT
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(self.clone())
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

impl ControllerFactory for FixedWindow {
    fn build(self: Arc<Self>, _: Instant, _: u16) -> Box<dyn Controller> {
        Box::new(Self::default())
    }
}
