//! `/metrics`. No label comes from a user, so the number of series is bounded.

use std::fmt;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{
    DescriptorEncoder, EncodeGaugeValue, EncodeMetric, NoLabelSet, text,
};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::registry::Registry;

use super::ticks::Ticks;
use crate::{Server, ServerStats};

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

#[derive(Debug, Default)]
pub struct Metrics {
    stats: ServerStats,
    ticks: Ticks,
    /// These three are means over the clients.
    rtt: f64,
    loss: f64,
    budget_pressure: f64,
}

impl Metrics {
    pub fn read(server: &Server, ticks: &Ticks) -> Self {
        let mut metrics = Self { stats: server.stats(), ticks: ticks.clone(), ..Self::default() };
        let clients = metrics.stats.clients as f64;
        for client in server.clients() {
            let link = client.stats();
            metrics.rtt += link.rtt.as_secs_f64() / clients;
            metrics.loss += link.loss / clients;
            metrics.budget_pressure += client.budget_pressure() / clients;
        }
        metrics
    }

    pub fn into_text(self) -> String {
        let (mut registry, mut text) = (Registry::with_prefix("panzer"), String::new());
        registry.register_collector(Box::new(self));
        text::encode(&mut text, &registry).expect("a string takes any text");
        text
    }

    fn counts(&self) -> [(&str, &str, usize); 4] {
        let stats = &self.stats;
        [
            ("clients", "Clients now.", stats.clients),
            ("clients_peak", "The most clients at once.", stats.clients_peak),
            ("rooms", "Rooms now.", stats.rooms),
            ("entities", "Entities now.", stats.entities),
        ]
    }

    fn means(&self) -> [(&str, &str, f64); 3] {
        [
            ("mean_rtt_seconds", "The clients' mean round trip.", self.rtt),
            ("mean_loss_ratio", "The mean share of a client's packets lost.", self.loss),
            (
                "mean_budget_pressure_ratio",
                "The mean share of packets to a client that had no room for all that was due.",
                self.budget_pressure,
            ),
        ]
    }

    fn counters(&self) -> [(&str, &str, u64); 12] {
        let stats = &self.stats;
        [
            ("datagrams_in", "Datagrams received.", stats.datagrams_in),
            ("datagrams_out", "Datagrams sent.", stats.datagrams_out),
            ("bytes_in", "Bytes received, with UDP and IP headers.", stats.bytes_in),
            ("bytes_out", "Bytes sent, with UDP and IP headers.", stats.bytes_out),
            ("send_errors", "Datagrams that the system would not send.", stats.send_errors),
            (
                "throttled_connections",
                "Attempts to connect too often.",
                stats.throttled_connections,
            ),
            ("joins", "Clients admitted.", stats.joins),
            ("reconnects", "Returns of a client on a new connection.", stats.reconnects),
            ("rejoins", "Returns of a restarted game by its ticket.", stats.rejoins),
            ("refused_spawns", "Spawns beyond an owner's limit.", stats.refused_spawns),
            ("refused_writes", "Updates to what was not the sender's.", stats.refused_writes),
            ("speed_corrections", "Owners put back under @max-speed.", stats.speed_corrections),
        ]
    }
}

impl Collector for Metrics {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        encode_gauges(&mut encoder, &self.counts())?;
        encode_gauges(&mut encoder, &self.means())?;
        for (name, help, value) in self.counters() {
            let counter = encoder.encode_descriptor(name, help, None, MetricType::Counter)?;
            ConstCounter::new(value).encode(counter)?;
        }

        let help = "Clients that were refused or have gone, by cause.";
        let mut family =
            encoder.encode_descriptor("disconnects", help, None, MetricType::Counter)?;
        for (cause, &count) in &self.stats.disconnects {
            ConstCounter::new(count).encode(family.encode_family(&[("cause", cause.name())])?)?;
        }

        let help = "Work that was dropped, skipped or refused because of load or a limit.";
        let mut family = encoder.encode_descriptor("dropped", help, None, MetricType::Counter)?;
        for (&kind, &count) in &self.stats.dropped {
            ConstCounter::new(count).encode(family.encode_family(&[("kind", kind)])?)?;
        }

        let (ticks, help) = (&self.ticks, "The time that each update of the server took.");
        encoder
            .encode_descriptor("tick_seconds", help, None, MetricType::Histogram)?
            .encode_histogram::<NoLabelSet>(
                ticks.time.as_secs_f64(),
                ticks.count,
                &ticks.buckets(),
                None,
            )
    }
}

fn encode_gauges(
    encoder: &mut DescriptorEncoder<'_>,
    gauges: &[(&str, &str, impl EncodeGaugeValue)],
) -> fmt::Result {
    gauges.iter().try_for_each(|(name, help, value)| {
        encoder.encode_descriptor(name, help, None, MetricType::Gauge)?.encode_gauge(value)
    })
}
