//! Any text as an invite, a code, a key or a ticket.

use panzer::internal::core::client::Settings;
use panzer::internal::transport::{Identity, Target, Trust, WebSocketUrl};

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let seeds = [
        "panzer://192.0.2.7:2809#1.DCBX3WQ15H14FY5WWVJP7920Y9VG6ZC15QNK787MM4WMBP4RRAB4ZRT2WBZ1MZWVHVKYPJKW1YF1CAYE6DBPPCAYSV5VCG386YZN3X8",
        " <panzer://game.example:2809/>\n",
        "werc8-gmrzg@[2001:db8::1]:2811",
        "panzer-ticket.1.000102030405060708090a0b0c0d0e0f.WERC8GMRZG",
        include_str!("../../crates/panzer/tests/released/server.key"),
    ];
    let mut with_websocket = Target::read(seeds[0]).expect("it is an invite");
    with_websocket.websocket =
        Some(WebSocketUrl::read("wss://game.example/play").expect("it is a URL"));
    seeds.map(Vec::from).into_iter().chain([with_websocket.to_string().into()]).collect()
}

pub(super) fn run(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    Identity::pinned(&text).ok();
    Settings { ticket: text.to_string(), ..Settings::default() }.check().ok();
    let Ok(target) = Target::read(&text) else { return };
    let names_a_key = text.contains(['#', '@']) || text.contains("panzer://");
    assert!(target.trust != Trust::Unverified || !names_a_key, "{text:?} would trust anyone");
}
