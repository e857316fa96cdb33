//! The remedies for ENet's traps.

use std::time::Duration;

use panzer_transport::LinkProfile;
use panzer_transport::enet::Host;
use panzer_transport::socket::{Line, Network};
use panzer_transport::{Command, Delivery, Incoming, Socket, Transport};

const LAN: LinkProfile = LinkProfile::LAN;
const BAD: LinkProfile = LinkProfile::BAD;

/// A server host and client hosts, with nothing of Panzer's protocol above them.
struct Hosts {
    network: Network,
    server: Host,
    server_line: Line,
    clients: Vec<(Host, Line)>,
    /// The server's counts of connections, disconnections, and reliable and unreliable packets.
    counts: [usize; 4],
}

impl Hosts {
    fn new(slots: usize, clients: usize, link: LinkProfile) -> Self {
        let network = Network::new(1);
        let (socket, server_line) = network.socket(None);
        let server = Host::listen(Box::new(socket), slots);
        let mut hosts = Self { network, server, server_line, clients: Vec::new(), counts: [0; 4] };
        (0..clients).for_each(|_| hosts.dial(link));
        hosts
    }

    fn connected(clients: usize, link: LinkProfile) -> Self {
        let mut hosts = Self::new(clients, clients, link);
        hosts.run(200, |_| {});
        assert_eq!(hosts.counts[0], clients);
        hosts
    }

    fn dial(&mut self, link: LinkProfile) {
        let (socket, line) = self.network.socket(Some(link));
        let mut host = Host::towards(Box::new(socket), self.server_line.address());
        host.run(Command::Dial);
        self.clients.push((host, line));
    }

    /// Runs ticks of 20 ms.
    fn run(&mut self, ticks: usize, mut each_client: impl FnMut(&mut Host)) {
        for _ in 0..ticks {
            for (client, _) in &mut self.clients {
                client.poll(&mut |_| {});
                each_client(client);
                client.flush();
            }
            self.network.advance_to(self.network.now() + Duration::from_millis(20));
            self.server.poll(&mut |event| {
                self.counts[match event {
                    Incoming::Connected(_) => 0,
                    Incoming::Disconnected(_) => 1,
                    Incoming::Packet(_, delivery, _) => {
                        2 + usize::from(delivery == Delivery::Unreliable)
                    }
                }] += 1;
            });
        }
    }
}

fn send_state(client: &mut Host) {
    client.send_to_server(Delivery::Unreliable, &[0; 1000]);
}

#[test]
fn an_hour_of_loss_and_reordering_neither_deafens_nor_drops_a_peer() {
    let mut hosts = Hosts::connected(1, BAD);
    for _ in 0..18_000 {
        hosts.clients[0].0.send_to_server(Delivery::Reliable, &[1]);
        hosts.run(10, send_state);
    }
    hosts.run(500, |_| {});
    let [_, disconnects, reliable, unreliable] = hosts.counts;
    assert_eq!((disconnects, reliable), (0, 18_000));
    assert!((0.9..0.94).contains(&(unreliable as f64 / 180_000.0)), "{unreliable}");
}

#[test]
fn a_rising_round_trip_drops_no_unreliable_packet() {
    let mut hosts = Hosts::connected(1, LAN);
    for ms in (20..400).step_by(20) {
        hosts.clients[0]
            .1
            .set_link(LinkProfile::new(Duration::from_millis(ms), Duration::ZERO, 0.0).unwrap());
        hosts.run(100, |client| {
            send_state(client);
            client.send_to_server(Delivery::Reliable, &[1]);
        });
    }
    hosts.run(50, |_| {});
    assert_eq!(hosts.counts[3], 1900);
}

#[test]
fn one_poll_reads_far_more_than_256_datagrams_but_not_a_whole_flood() {
    let mut hosts = Hosts::connected(600, LAN);
    hosts.run(1, send_state);
    assert_eq!(hosts.counts[3], 600);

    let (mut flooder, before) = (hosts.network.socket(None).0, hosts.server.traffic().datagrams_in);
    (0..16_000).for_each(|_| _ = flooder.send(hosts.server_line.address(), b"noise"));
    hosts.run(1, |_| {});
    assert_eq!(hosts.server.traffic().datagrams_in - before, 8192);
}

#[test]
fn abandoned_handshakes_give_up_their_slots_within_seconds() {
    let mut hosts = Hosts::new(2, 2, LAN);
    hosts.clients.iter().for_each(|(_, line)| line.cut(false, true));
    hosts.run(2, |_| {});
    hosts.clients.clear();
    hosts.run(210, |_| {});
    hosts.dial(LAN);
    hosts.run(5, |_| {});
    assert_eq!(hosts.counts[0], 1);
}

#[test]
fn one_address_cannot_take_every_slot() {
    let mut hosts = Hosts::new(300, 1, LAN);
    hosts.clients[0].1.cut(false, true);
    hosts.run(1, |client| {
        for _ in 0..1000 {
            client.run(Command::Dial);
            client.flush();
        }
    });
    hosts.dial(LAN);
    hosts.run(5, |_| {});
    assert_eq!(hosts.counts[0], 1);
    assert!(hosts.server.traffic().throttled_connections > 800);
}

#[test]
fn a_packet_beyond_the_limit_is_not_sent() {
    let mut hosts = Hosts::connected(1, LAN);
    for size in [32 << 10, (32 << 10) + 1] {
        hosts.run(1, |client| client.send_to_server(Delivery::Reliable, &vec![0; size]));
    }
    hosts.run(50, |_| {});
    assert_eq!(hosts.counts[2], 1);
    assert!(hosts.server_line.largest_received() < 1200);
}
