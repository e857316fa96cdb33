//! Statistics by name, so that new ones never change the ABI.

use panzer::internal::core::bindings::{LINK_STATS, look_up};
use panzer::{LinkStats, ServerStats};

use crate::memory::Outcome;

type ServerStat = fn(&ServerStats) -> f64;

const SERVER: &[(&str, ServerStat)] = &[
    ("clients", |stats| stats.clients as f64),
    ("clients_peak", |stats| stats.clients_peak as f64),
    ("rooms", |stats| stats.rooms as f64),
    ("entities", |stats| stats.entities as f64),
    ("datagrams_in", |stats| stats.datagrams_in as f64),
    ("datagrams_out", |stats| stats.datagrams_out as f64),
    ("bytes_in", |stats| stats.bytes_in as f64),
    ("bytes_out", |stats| stats.bytes_out as f64),
    ("send_errors", |stats| stats.send_errors as f64),
    ("throttled_connections", |stats| stats.throttled_connections as f64),
    ("joins", |stats| stats.joins as f64),
    ("reconnects", |stats| stats.reconnects as f64),
    ("rejoins", |stats| stats.rejoins as f64),
    ("disconnects", |stats| stats.disconnects.values().sum::<u64>() as f64),
    ("refused_spawns", |stats| stats.refused_spawns as f64),
    ("refused_writes", |stats| stats.refused_writes as f64),
    ("speed_corrections", |stats| stats.speed_corrections as f64),
    ("dropped", |stats| stats.dropped.values().sum::<u64>() as f64),
    ("ticks", |stats| stats.ticks as f64),
    ("tick_time", |stats| stats.tick_time.as_secs_f64()),
];

pub(crate) fn of_link(stats: &LinkStats, name: &str) -> Outcome<f64> {
    Ok(look_up(LINK_STATS, name, "a link has no figure")?(stats))
}

pub(crate) fn of_server(stats: &ServerStats, name: &str) -> Outcome<f64> {
    if let Some(wanted) = name.strip_prefix("disconnects_") {
        let found = stats.disconnects.iter().find(|(cause, _)| cause.name() == wanted);
        return Ok(found.map_or(0.0, |(_, &count)| count as f64));
    }
    if let Some(&count) = name.strip_prefix("dropped_").and_then(|it| stats.dropped.get(it)) {
        return Ok(count as f64);
    }
    Ok(look_up(SERVER, name, "a server has no figure")?(stats))
}
