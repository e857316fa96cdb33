//! What an encrypted link keeps from those on the path, and from those who forge addresses.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use panzer::internal::transport::socket::VirtualSocket;
use panzer::internal::transport::{Socket, Target};
use panzer::{Client, Network, Server, Status};

use crate::harness::*;
use crate::tap::Tap;

const PASSWORD: &str = "swordfish and chips";
const WHISPER: &str = "meet me behind the barn";

/// What passes a client's socket, and what someone on the path does to it.
#[derive(Default)]
struct Path {
    sent: Vec<Vec<u8>>,
    received: Vec<Vec<u8>>,
    /// Ahead of each datagram goes a copy with a bit changed, and behind it an old one.
    is_meddled_with: bool,
    is_deaf: bool,
}

struct Tapped(VirtualSocket, Arc<Mutex<Path>>);

impl Socket for Tapped {
    fn now(&self) -> Duration {
        self.0.now()
    }

    fn send(&mut self, to: SocketAddr, datagram: &[u8]) -> bool {
        let mut path = self.1.lock().unwrap();
        path.sent.push(datagram.into());
        if path.is_meddled_with {
            let (mut changed, count) = (datagram.to_vec(), path.sent.len());
            changed[count % datagram.len()] ^= 1 << (count % 8);
            self.0.send(to, &changed);
            self.0.send(to, &path.sent[count * 7 / 8]);
        }
        self.0.send(to, datagram)
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)> {
        let mut path = self.1.lock().unwrap();
        loop {
            let (from, length) = self.0.receive(buffer)?;
            path.received.push(buffer[..length].into());
            if !path.is_deaf {
                return Some((from, length));
            }
        }
    }

    fn random(&mut self, bytes: &mut [u8]) {
        self.0.random(bytes);
    }

    fn wait(&mut self, _: Duration) -> bool {
        false
    }
}

fn encrypted(config: ServerConfig) -> Stage {
    empty(game::schema(), config, 1)
}

/// Seats a player that comes by a bare address, and whose path can be watched.
fn tapped(stage: &mut Stage, path: Path) -> (usize, Arc<Mutex<Path>>) {
    let ((socket, line), path) =
        (stage.network.socket(Some(BROADBAND)), Arc::new(Mutex::new(path)));
    let config = ClientConfig::default().password(PASSWORD);
    let socket = Box::new(Tapped(socket, path.clone()));
    let client =
        Client::on_socket(socket, stage.server.local_addr(), game::schema(), config).unwrap();
    let player = panzer_sim::Player::new(client, line);
    (stage.seat(player, Duration::ZERO), path)
}

fn whisper(number: u32) -> Chat {
    Chat { number, text: Text::new(WHISPER).unwrap() }
}

#[test]
fn the_path_reads_nothing_even_by_a_bare_address() {
    let mut stage = encrypted(config().password(PASSWORD));
    let (alice, up) = tapped(&mut stage, Path::default());
    let (bob, down) = tapped(&mut stage, Path::default());
    stage.run(1.0);
    stage.client(alice).send(&whisper(1)).unwrap();
    stage.run(1.0);
    assert_eq!(stage.heard::<Chat>(bob), [whisper(1)]);
    let captured =
        [up.lock().unwrap().sent.concat(), down.lock().unwrap().received.concat()].concat();
    for text in [PASSWORD, WHISPER, "lobby", "cursor"] {
        assert!(!captured.windows(text.len()).any(|it| it == text.as_bytes()), "{text}");
    }
}

/// The client ends before it opens a socket, so nothing is sent to these addresses.
#[test]
fn a_credential_is_not_sent_to_a_bare_address_on_another_machine() {
    for address in ["192.0.2.1", "[2001:db8::1]:7"] {
        for config in [ClientConfig::default().password("a"), ClientConfig::default().token("a")] {
            let mut client = Client::connect(address, game::schema(), config).unwrap();
            let Status::Disconnected(reason) = client.status() else { panic!("it went on") };
            assert!(reason.cause() == Cause::Identity && reason.to_string().contains("invite"));
            client.update();
            assert!(matches!(client.poll_event(), Some(ClientEvent::Disconnected(_))));
            assert_eq!(client.traffic().datagrams_out, 0);
        }
    }
}

#[test]
fn what_the_path_changes_or_replays_comes_to_nothing() {
    let mut stage = encrypted(config());
    let (alice, path) = tapped(&mut stage, Path::default());
    let bob = stage.join(LAN, ClientConfig::default());
    stage.run(1.0);
    path.lock().unwrap().is_meddled_with = true;
    for number in 0..200 {
        stage.client(alice).send(&whisper(number)).unwrap();
        stage.run(0.05);
    }
    // The whole of it again, from another address.
    let (mut thief, _) = stage.network.socket(None);
    for datagram in path.lock().unwrap().sent.clone() {
        thief.send(stage.server.local_addr(), &datagram);
    }
    stage.run(3.0);
    assert_eq!(stage.heard::<Chat>(bob), (0..200).map(whisper).collect::<Vec<_>>());
    assert_eq!((stage.server.stats().joins, stage.server.stats().reconnects), (2, 0));
}

#[test]
fn a_change_of_address_needs_no_new_connection() {
    let mut stage = seated(encrypted(config()), 2, FAR);
    stage.players[0].line.change_address();
    stage.client(1).send(&chat(1)).unwrap();
    stage.client(0).send(&chat(2)).unwrap();
    stage.until(1.0, |stage| (0..2).all(|player| stage.heard::<Chat>(player).len() == 1));
    stage.run(5.0);
    assert_eq!(stage.count(0, |event| matches!(event, ClientEvent::Reconnecting)), 0);
}

#[test]
fn one_who_cannot_hear_the_answers_is_sent_less_than_it_sends() {
    let mut stage = encrypted(config());
    let (_, path) = tapped(&mut stage, Path { is_deaf: true, ..Path::default() });
    stage.run(9.0);
    let path = path.lock().unwrap();
    let (sent, received) = (path.sent.concat().len(), path.received.concat().len());
    assert!(received > 0 && received * 5 < sent, "{received} for {sent}");
    assert!(stage.server.is_empty());
}

#[test]
fn a_crowd_that_comes_at_once_is_let_in_a_few_at_a_time_and_nobody_must_ask_twice() {
    let mut stage = encrypted(config());
    stage.tick = Duration::from_millis(20);
    for room in 0..320 {
        stage.add(LAN, ClientConfig::default().room(room.to_string())).unwrap();
    }
    let took = stage.until(0.6, |stage| stage.server.stats().clients == 320);
    assert!(took > 20.0 * 0.02 && stage.server.stats().throttled_connections == 0, "{took}");
}

fn bound(network: &Network, config: ServerConfig) -> Server {
    Server::bind("127.0.0.1:2809", game::schema(), config.network(network)).unwrap()
}

/// How a client that is given `address` stands after two seconds.
fn outcome(network: &Network, server: &mut Server, address: &str) -> Result<(), (Cause, String)> {
    let config = ClientConfig::default().network(network).link(FAR);
    let mut client = Client::connect(address, game::schema(), config).unwrap();
    for _ in 0..200 {
        network.advance(Duration::from_millis(10)).unwrap();
        client.update();
        server.update();
    }
    match client.status() {
        Status::Joined => Ok(()),
        Status::Disconnected(reason) => Err((reason.cause(), reason.to_string())),
        status => panic!("still {status:?}"),
    }
}

#[test]
fn an_invite_outlasts_a_restart_only_with_a_key_file() {
    let (network, folder) = (&Network::new(1), tempfile::tempdir().unwrap());
    let kept = || config().key_file(folder.path().join("server.key"));
    let invite = bound(network, kept()).invite();
    assert_eq!(outcome(network, &mut bound(network, kept()), &format!(" {invite}\n")), Ok(()));
    let mut stranger = bound(network, config());
    let (cause, text) = outcome(network, &mut stranger, &invite).unwrap_err();
    assert!(cause == Cause::Identity && text.contains("ask for a new invite"), "{text}");
    assert_eq!(stranger.stats().joins, 0);
}

#[test]
fn a_server_that_requires_encryption_tells_a_bare_address_to_use_the_invite() {
    let network = &Network::new(1);
    let mut server =
        bound(network, config().require_encryption(true).public_address("game.example"));
    let (cause, text) = outcome(network, &mut server, "127.0.0.1").unwrap_err();
    assert!(cause == Cause::Denied && text.contains("invite"), "{text}");
    let invite = server.invite();
    assert_eq!(Target::read(&invite).unwrap().place.to_string(), "game.example:2809");
    assert_eq!(outcome(network, &mut server, &invite), Ok(()));

    let (cause, text) =
        outcome(network, &mut server, invite.split('#').next().unwrap()).unwrap_err();
    assert!(cause == Cause::Identity && text.contains("cut short"), "{text}");
}

#[test]
fn settings_that_cannot_make_an_invite_are_refused() {
    for (config, fault) in [
        (config().public_address("0.0.0.0"), "the public address must be"),
        (config().public_address("panzer://game.example:1"), "the public address must be"),
        (config().relay("2811"), "the relay must be"),
        (config().cert("a.pem"), "give both"),
        (
            config().cert("a.pem").cert_key("b.pem").public_address("192.0.2.1"),
            "the name that it certifies",
        ),
        (config().cert("no such.pem").cert_key("b.pem").public_address("a.example"), "no such.pem"),
    ] {
        let error = Stage::new(game::schema(), config, 1).err().unwrap().to_string();
        assert!(error.contains(fault), "{error}");
    }
}

#[test]
fn quics_acknowledgements_ride_with_state_packets_and_take_no_datagrams_of_their_own() {
    let mut stage = encrypted(config());
    let tap = Tap::join(&mut stage, BROADBAND);
    let id = stage.client(0).spawn(&Tank::default()).unwrap();
    stage.run(3.0);
    let before = (tap.take(), stage.client(0).traffic()).1;
    for step in 0..200 {
        stage.client(0).set(id, &Tank { vx: (step % 7) as f32, ..Tank::default() }).unwrap();
        stage.run(0.15);
    }
    let (packets, after) = (tap.take(), stage.client(0).traffic());
    let datagrams =
        after.datagrams_in + after.datagrams_out - before.datagrams_in - before.datagrams_out;
    let share = datagrams as f64 / (packets.sent.len() + packets.received.len()) as f64;
    assert!(share < 1.1, "{share} datagrams for each packet");
}
