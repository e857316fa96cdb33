//! All that a browser sends over a WebSocket: its request, an empty line, and then frames.

use panzer::internal::core::limits::MAX_PACKET;
use panzer::internal::transport::{Incoming, Origins, websocket};

const OWN_PAGE: &str = "https://game.example";
const REQUEST: &str = "GET /play HTTP/1.1\r\nHost: game.example\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
    Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nX-Forwarded-For: 192.0.2.7, ::1\r\n";

pub fn seeds() -> Vec<Vec<u8>> {
    // Each has a mask of zeros.
    let frame =
        |head: u8, body: &[u8]| [&[head, 0x80 | body.len() as u8, 0, 0, 0, 0], body].concat();
    let frames = [
        frame(0x82, b"\x01reliable"),
        frame(0x89, b"ping"),
        frame(0x02, b"\x00in two"),
        frame(0x80, b" fragments"),
        frame(0x88, &1001u16.to_be_bytes()),
    ];
    let seed =
        |origin| [format!("{REQUEST}Origin: {origin}\r\n\r\n").into(), frames.concat()].concat();
    let seeds = [OWN_PAGE, "https://other.test"].map(seed);
    assert_eq!(seeds.each_ref().map(|seed| packets_of(seed)), [Some(3), None]);
    seeds.into()
}

pub fn run(input: &[u8]) {
    packets_of(input);
}

/// How many packets the server gets, if it lets the browser in.
fn packets_of(input: &[u8]) -> Option<usize> {
    let (request, frames) = input.split_at(input.windows(4).position(|it| it == b"\r\n\r\n")? + 4);
    let (origins, mut count) = (Origins::read(OWN_PAGE).expect("it is an origin"), 0);
    let is_let_in = websocket::replay(request, frames, origins, &mut |incoming| {
        assert!(matches!(incoming, Incoming::Packet(_, _, packet) if packet.len() <= MAX_PACKET));
        count += 1;
    });
    let text = String::from_utf8_lossy(request).to_lowercase();
    let headers = text.trim_start().lines().take_while(|line| !line.is_empty());
    let origin = headers.filter_map(|line| line.strip_prefix("origin:")).next();
    assert!(
        !is_let_in || origin.is_none_or(|it| it.contains(OWN_PAGE)),
        "a foreign page was let in"
    );
    is_let_in.then_some(count)
}
