//! Raw datagrams into ENet, as the plain gateway uses it: from a stranger, and forged on a live
//! connection in either direction.

use std::net::SocketAddr;
use std::time::Duration;

use panzer::internal::transport::enet::Host;
use panzer::internal::transport::{Command, Delivery, Incoming, Socket, Transport};
use panzer_sim::Network;

use super::script::{seconds, step, steps};
use super::steady_link;
use crate::wiretap::{Tapped, Wiretap};

/// Virtual time after which a script is cut short: enough for ENet to give up on a peer.
const MAX_TIME: Duration = Duration::from_secs(35);
/// The flag in an ENet header for a time that follows it.
const HAS_TIME: u8 = 0x80;

#[derive(Clone, Copy)]
enum Action {
    /// A whole datagram, from an address that has no connection yet.
    Stranger,
    /// Commands, which get the header that the subject's connection uses.
    ToServer,
    ToClient,
    Wait,
}

const ACTIONS: [Action; 4] = [Action::Stranger, Action::ToServer, Action::ToClient, Action::Wait];

/// A server that echoes each packet, an honest client, and the subject.
struct Hosts {
    network: Network,
    address: SocketAddr,
    server: Host,
    honest: Host,
    subject: Host,
    tap: Tapped,
}

impl Hosts {
    fn connected() -> Self {
        let network = Network::new(1);
        let (socket, line) = network.socket(None);
        let (address, tap) = (line.address(), Tapped::new(network.socket(None).0));
        let server = Host::listen(Box::new(socket), 4);
        let mut honest = Host::towards(Box::new(network.socket(Some(steady_link())).0), address);
        let mut subject = Host::towards(Box::new(tap.clone()), address);
        honest.run(Command::Dial);
        subject.run(Command::Dial);

        let mut hosts = Self { network, address, server, honest, subject, tap };
        hosts.wait(0.15);
        // A packet this long travels in fragments.
        hosts.subject.send_to_server(Delivery::Reliable, &[7; 1200]);
        hosts.subject.send_to_server(Delivery::Unreliable, &[7; 9]);
        hosts.wait(0.15);
        hosts
    }

    fn wait(&mut self, seconds: f64) {
        let end = (self.network.now() + Duration::from_secs_f64(seconds)).min(MAX_TIME);
        let tick = Duration::from_millis(if seconds < 1.0 { 30 } else { 400 });
        while self.network.now() < end {
            self.network.advance_to(end.min(self.network.now() + tick));
            self.tick();
        }
    }

    fn tick(&mut self) {
        let mut echoes = Vec::new();
        self.server.poll(&mut |incoming| {
            if let Incoming::Packet(from, delivery, packet) = incoming {
                echoes.push((from, delivery, packet.to_vec()));
            }
        });
        for (to, delivery, packet) in echoes {
            self.server.run(Command::Send(to, delivery, &packet));
        }
        self.server.flush();
        self.subject.poll(&mut |_| {});
        self.honest.send_to_server(Delivery::Reliable, b"honest");
        self.honest.poll(&mut |incoming| match incoming {
            Incoming::Connected(_) => {}
            Incoming::Packet(_, _, packet) => assert_eq!(packet, b"honest"),
            Incoming::Disconnected(_) => panic!("the honest client was disconnected"),
        });
    }
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let hosts = Hosts::connected();
    let tap = hosts.tap.lock();
    let commands = |action: Action, datagrams: &[Vec<u8>]| {
        let body = |datagram: &Vec<u8>| {
            datagram[if datagram[0] & HAS_TIME == 0 { 2 } else { 4 }..].to_vec()
        };
        datagrams.iter().flat_map(|datagram| step(action as u8, &body(datagram))).collect()
    };
    let stranger = tap.sent[..2].iter().map(|datagram| {
        [step(Action::Stranger as u8, datagram), step(Action::Wait as u8, &[40])].concat()
    });
    let mut seeds: Vec<Vec<u8>> = vec![
        stranger.flatten().collect(),
        commands(Action::ToServer, &tap.sent),
        commands(Action::ToClient, &tap.received),
    ];
    // Honest traffic lacks several of ENet's twelve commands, so each also comes with zeros in it.
    for command in 1..=12 {
        let bytes = [&[0x80 | command, 0, 0, 4][..], &[0; 48]].concat();
        seeds.push([Action::ToServer, Action::ToClient].map(|to| step(to as u8, &bytes)).concat());
    }
    seeds
}

pub(super) fn run(script: &[u8]) {
    let mut hosts = Hosts::connected();
    let (mut stranger, server) = (hosts.network.socket(None).0, hosts.address);
    let forge = |like: &[Vec<u8>], commands: &[u8]| {
        let last = like.last().expect("the handshake went both ways");
        [&[last[0] | HAS_TIME, last[1], 0, 0], commands].concat()
    };
    for (action, bytes) in steps(script, &ACTIONS) {
        match action {
            Action::Stranger => _ = stranger.send(server, bytes),
            Action::ToServer => {
                let Wiretap { socket, sent, .. } = &mut *hosts.tap.lock();
                socket.send(server, &forge(sent, bytes));
            }
            Action::ToClient => {
                let Wiretap { forged, received, .. } = &mut *hosts.tap.lock();
                forged.push_back((server, forge(received, bytes)));
            }
            Action::Wait => hosts.wait(seconds(bytes)),
        }
    }
    hosts.wait(0.1);
}
