//! The gateway on real sockets.

use std::time::{Duration, Instant};

use panzer::Server;
use panzer::internal::Gateway;
use panzer::internal::transport::enet::Host;
use panzer::internal::transport::socket::Udp;
use panzer::internal::transport::{Command, Incoming, Transport};

use crate::harness::*;

pub fn until(mut done: impl FnMut() -> bool) {
    let began = Instant::now();
    while !done() {
        assert!(began.elapsed() < Duration::from_secs(60), "not within a minute");
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn a_peer_joins_the_configured_room_and_hears_when_the_gateway_stops() {
    let mut server = Server::bind("127.0.0.1:0", Schema::tanks(), ServerConfig::default()).unwrap();
    let config = Box::new(|id| ClientConfig::default().room(format!("room{id}")));
    let mut gateway =
        Gateway::bind("127.0.0.1:0", server.local_addr(), Schema::tanks(), config).unwrap();
    let socket = Udp::towards(gateway.local_addr()).unwrap();
    let mut peer = Host::towards(Box::new(socket), gateway.local_addr());
    peer.run(Command::Dial);

    let mut game = Original::default();
    let mut tick = || {
        server.update();
        server.all_entities("room1").count()
    };
    until(|| {
        gateway.update();
        gateway.wait();
        let mut packets = Vec::new();
        peer.poll(&mut |event| {
            if let Incoming::Packet(_, _, bytes) = event {
                packets.push(bytes.to_vec());
            }
        });
        game.frame(&packets);
        tick() == 1 && game.id == Some(1)
    });

    let stopping = std::thread::spawn(|| drop(gateway));
    let mut told = false;
    until(|| {
        peer.poll(&mut |event| told |= matches!(event, Incoming::Disconnected(_)));
        tick() == 0 && told && stopping.is_finished()
    });
}
