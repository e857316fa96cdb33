//! A host on loopback, with tungstenite's own client.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use panzer_core::transport::{Command, Connection, Delivery, Incoming};
use tungstenite::client::IntoClientRequest;
use tungstenite::{Message, WebSocket};

use super::{Front, Host};
use crate::Origins;
use crate::socket::Network;

struct Rig {
    host: Host,
    /// It gives the host its time.
    network: Network,
    connections: Vec<Connection>,
    packets: Vec<(Delivery, Vec<u8>)>,
    disconnects: usize,
}

impl Rig {
    fn new(front: Front) -> Self {
        let origins = Origins::read("https://game.example").unwrap();
        let host = Host::bind("127.0.0.1:0".parse().unwrap(), front, origins, 8).unwrap();
        Self {
            host,
            network: Network::new(1),
            connections: Vec::new(),
            packets: Vec::new(),
            disconnects: 0,
        }
    }

    fn address(&self) -> SocketAddr {
        self.host.local_addr().unwrap()
    }

    fn poll_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let (began, mut socket) = (Instant::now(), self.network.socket(None).0);
        while !is_done(self) {
            assert!(began.elapsed() < Duration::from_secs(60), "it never happened");
            self.host.poll(&mut socket, &mut |incoming| match incoming {
                Incoming::Connected(connection) => self.connections.push(connection),
                Incoming::Packet(_, delivery, packet) => {
                    self.packets.push((delivery, packet.into()))
                }
                Incoming::Disconnected(_) => self.disconnects += 1,
            });
            self.host.flush();
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Polls while another thread does something that blocks.
    fn beside<T: Send>(&mut self, work: impl FnOnce() -> T + Send) -> T {
        std::thread::scope(|scope| {
            let thread = scope.spawn(work);
            self.poll_until(|_| thread.is_finished());
            thread.join().unwrap()
        })
    }

    fn connect(
        &mut self,
        query: &str,
        headers: &[(&'static str, &str)],
    ) -> Option<WebSocket<TcpStream>> {
        let mut request = format!("ws://{}/{query}", self.address()).into_client_request().unwrap();
        for &(name, value) in headers {
            request.headers_mut().insert(name, value.parse().unwrap());
        }
        let tcp = TcpStream::connect(self.address()).unwrap();
        self.beside(|| tungstenite::client(request, tcp).ok().map(|(socket, _)| socket))
    }
}

#[test]
fn only_allowed_pages_and_other_programs_get_in() {
    let mut rig = Rig::new(Front::Loopback);
    assert!(rig.connect("", &[("origin", "https://other.example")]).is_none());
    assert!(rig.connect("?probe", &[("origin", "https://other.example")]).is_some());
    assert!(rig.connect("", &[("cookie", &"x".repeat(5000))]).is_none());
    assert!(rig.connections.is_empty());
    assert!(
        rig.connect("", &[("origin", "https://game.example")]).is_some()
            && rig.connect("", &[]).is_some()
    );
    assert_eq!(rig.connections.len(), 2);
}

#[test]
fn only_a_proxy_is_believed_about_a_players_address() {
    for (front, address) in [(Front::Proxy, "192.0.2.7"), (Front::Loopback, "127.0.0.1")] {
        let mut rig = Rig::new(front);
        rig.connect("", &[("x-forwarded-for", "198.51.100.1, 192.0.2.7")]).unwrap();
        assert_eq!(rig.connections[0].address.ip().to_string(), address);
    }
}

#[test]
fn a_message_that_is_no_packet_ends_its_connection() {
    let long = |first: u8, length: usize| Message::binary(vec![first; length]);
    for bad in [
        Message::text("hello"),
        Message::binary(vec![]),
        long(2, 9),
        long(0, 2000),
        long(1, 40_000),
    ] {
        let mut rig = Rig::new(Front::Loopback);
        let mut client = rig.connect("", &[]).unwrap();
        rig.beside(|| [long(1, 3), long(0, 2), bad].map(|message| client.send(message).is_ok()));
        rig.poll_until(|rig| rig.disconnects == 1);
        assert_eq!(
            rig.packets,
            [(Delivery::Reliable, vec![1, 1]), (Delivery::Unreliable, vec![0])]
        );
    }
}

#[test]
fn a_handshake_that_stalls_is_cut_off() {
    let mut rig = Rig::new(Front::Loopback);
    let mut tcp = TcpStream::connect(rig.address()).unwrap();
    tcp.write_all(b"GET / HTTP/1.1\r\n").unwrap();
    let network = rig.network.clone();
    tcp.set_read_timeout(Some(Duration::from_millis(20))).unwrap();
    rig.beside(|| {
        while tcp
            .read(&mut [0])
            .is_err_and(|error| error.kind() != std::io::ErrorKind::ConnectionReset)
        {
            network.advance_to(network.now() + Duration::from_secs(1));
        }
    });
    assert!(network.now() >= Duration::from_secs(5) && rig.connections.is_empty());
}

#[test]
fn state_does_not_pile_up_for_a_reader_that_has_stopped() {
    let mut rig = Rig::new(Front::Loopback);
    let mut client = rig.connect("", &[]).unwrap();
    let id = rig.connections[0].id;
    for _ in 0..20_000 {
        rig.host.run(&Command::Send(id, Delivery::Unreliable, &[7; 1000]));
        rig.host.flush();
    }
    rig.host.run(&Command::Send(id, Delivery::Reliable, &[9]));
    let stale = rig.beside(|| {
        std::iter::repeat_with(|| client.read().unwrap().into_data())
            .position(|it| it[..] == [1, 9])
    });
    // The reader's own system holds nearly all of those.
    assert!(stale < Some(500) && rig.host.traffic.send_errors > 19_500, "{stale:?}");
}
