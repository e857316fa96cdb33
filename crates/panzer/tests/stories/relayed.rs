//! Hosting through a relay, and what the relay refuses.

use std::net::SocketAddr;

use panzer::internal::transport::relay::{Quotas, Relay};
use panzer::internal::transport::{Socket, Target};
use panzer::{Client, Server};
use panzer_sim::{Line, Network, Player};

use crate::harness::*;

const RELAY: &str = "192.0.2.1:2811";

struct Town {
    stage: Stage,
    relay: Option<Relay>,
}

fn relay(network: &Network, quotas: Quotas) -> Option<Relay> {
    Some(Relay::new(Box::new(network.listen(RELAY.parse().unwrap()).unwrap().0), quotas))
}

impl Town {
    fn new(quotas: Quotas) -> Self {
        let stage = Stage::new(game::schema(), config().relay(RELAY), 1).unwrap();
        assert_eq!(stage.server.code(), None);
        let mut town = Self { relay: relay(&stage.network, quotas), stage };
        town.run(0.1);
        town
    }

    fn run(&mut self, seconds: f64) {
        self.stage.run_with(seconds, |_, _| self.relay.iter_mut().for_each(Relay::update));
    }

    fn join_by(&mut self, code: &str) -> usize {
        let ((socket, line), target) =
            (self.stage.network.socket(Some(FAR)), Target::read(code).unwrap());
        let (relay, config) =
            (target.place.on_virtual_network(), ClientConfig::default().trust(target.trust));
        let client = Client::on_socket(Box::new(socket), relay, game::schema(), config).unwrap();
        let player = Player::new(client, line);
        self.stage.seat(player, Duration::ZERO)
    }

    fn join(&mut self) -> usize {
        let player = self.join_by(&self.stage.server.code().unwrap());
        self.run(1.5);
        player
    }

    /// Whether a chat gets from one player to another within two seconds.
    fn carries(&mut self, from: usize, to: usize) -> bool {
        let before = self.stage.heard::<Chat>(to).len();
        self.stage.client(from).send(&chat(1)).unwrap();
        self.run(2.0);
        self.stage.heard::<Chat>(to).len() == before + 1
    }

    fn second_host(&mut self) -> (Server, Line) {
        let (socket, line) = self.stage.network.socket(None);
        let mut server = Server::on_socket(
            Box::new(socket),
            line.address(),
            game::schema(),
            config().relay(RELAY),
        )
        .unwrap();
        self.let_register(&mut server);
        (server, line)
    }

    fn let_register(&mut self, server: &mut Server) {
        for _ in 0..30 {
            server.update();
            self.run(0.05);
        }
    }
}

#[test]
fn players_by_code_and_by_address_share_a_room_and_are_known_by_their_own_addresses() {
    let mut town = Town::new(Quotas::default());
    let near = town.stage.add(LAN, ClientConfig::default()).unwrap();
    let far = town.join();
    assert!(town.carries(near, far) && town.carries(far, near));
    let id = town.stage.client(far).id().unwrap();
    assert_eq!(
        town.stage.server.client(id).unwrap().address(),
        town.stage.players[far].line.address()
    );
}

#[test]
fn a_game_outlasts_a_restart_of_the_relay_and_a_move_of_the_host_or_a_player() {
    let mut town = Town::new(Quotas::default());
    let (code, alice, bob) = (town.stage.server.code(), town.join(), town.join());
    town.relay = None;
    town.run(4.0);
    town.relay = relay(&town.stage.network, Quotas::default());
    town.run(4.0);
    assert!(town.carries(alice, bob));
    town.stage.server_line.change_address();
    town.run(2.0);
    assert!(town.carries(alice, bob));
    town.stage.players[bob].line.change_address();
    assert!(town.carries(alice, bob));
    assert_eq!((town.stage.server.code(), town.stage.server.stats().joins), (code, 2));
    assert_eq!(town.relay.unwrap().stats().hosts, 1);
}

#[test]
fn a_wrong_code_and_a_full_host_are_told_within_seconds() {
    let mut town = Town::new(Quotas { players_per_host: 1, ..Quotas::default() });
    let first = town.join();
    let (lost, late) = (town.join_by(&format!("0000000000@{RELAY}")), town.join());
    town.run(3.0);
    let told =
        |player| town.stage.reason(player).map(|it| (it.cause(), it.to_string().contains("relay")));
    assert_eq!(
        [first, lost, late].map(told),
        [None, Some((Cause::Unreachable, true)), Some((Cause::Full, true))]
    );

    town.stage.client(first).close();
    town.run(3.0);
    let next = town.join();
    assert!(town.stage.client(next).id().is_some());
}

#[test]
fn a_host_beyond_the_quota_gets_the_place_of_one_that_has_gone() {
    let mut town = Town::new(Quotas { hosts: 2, ..Quotas::default() });
    let ((second, line), (mut third, _)) = (town.second_host(), town.second_host());
    assert!(second.code().is_some() && third.code().is_none());
    line.cut(true, true);
    town.run(11.0);
    town.let_register(&mut third);
    assert!(third.code().is_some());
}

#[test]
fn a_host_that_stops_is_forgotten_at_once_and_a_dead_relay_is_named() {
    let mut town = Town::new(Quotas::default());
    drop(town.second_host());
    town.run(0.1);
    assert_eq!(town.relay.take().unwrap().stats().hosts, 1);
    let player = town.join();
    town.run(10.0);
    assert!(town.stage.reason(player).unwrap().to_string().contains("relay"));
}

#[test]
fn a_player_that_floods_spends_only_its_own_share() {
    let mut town = Town::new(Quotas { bytes_per_s: 80_000, ..Quotas::default() });
    let (alice, bob) = (town.join(), town.join());
    let panzer::internal::transport::Trust::Code(code) =
        Target::read(&town.stage.server.code().unwrap()).unwrap().trust
    else {
        panic!()
    };
    let (mut flooder, _) = town.stage.network.socket(None);
    let datagram = [&[1], &code.0[..], &[0x40; 972]].concat();
    let before = town.relay.as_ref().unwrap().stats();
    (0..1000).for_each(|_| _ = flooder.send(RELAY.parse().unwrap(), &datagram));
    assert!(town.carries(alice, bob));
    assert_eq!(town.relay.unwrap().stats().datagrams_over_quota - before.datagrams_over_quota, 990);
}

#[test]
fn a_host_can_reach_only_those_who_wrote_to_it_and_only_with_its_token() {
    let mut town = Town::new(Quotas::default());
    let (server, line) = town.second_host();
    let (relay, address, buffer) = (RELAY.parse().unwrap(), line.address(), &mut [0; 1500]);
    let panzer::internal::transport::Trust::Code(code) =
        Target::read(&server.code().unwrap()).unwrap().trust
    else {
        panic!()
    };
    line.cut(true, true);
    drop(server);
    // Whoever now has the host's address learns its token from the first datagram that is forwarded.
    let (mut host, _) = town.stage.network.listen(address).unwrap();
    let [(mut caller, caller_line), (mut stranger, stranger_line)] =
        [(); 2].map(|()| town.stage.network.socket(None));
    caller.send(relay, &[&[1], &code.0[..], b"@hello"].concat());
    town.run(0.1);
    host.receive(buffer).unwrap();
    let token = buffer[1..9].to_vec();
    let mut answer = |token: &[u8], to: SocketAddr, text: &[u8]| {
        let SocketAddr::V4(to) = to else { panic!() };
        host.send(
            relay,
            &[&[4], token, &[4], &to.ip().octets(), &to.port().to_be_bytes(), text].concat(),
        );
    };
    answer(&token, stranger_line.address(), b"@unasked");
    answer(&[0; 8], caller_line.address(), b"@forged");
    answer(&token, caller_line.address(), b"\0not QUIC");
    answer(&token, caller_line.address(), b"@yes");
    town.run(0.1);
    assert_eq!(
        [caller.receive(buffer), caller.receive(buffer), stranger.receive(buffer)],
        [Some((relay, 4)), None, None]
    );
}

#[test]
fn a_full_host_at_the_default_budget_is_within_the_default_quota() {
    let (quotas, budget) = (Quotas::default(), 64_000);
    assert!(quotas.bytes_per_s as usize > quotas.players_per_host * budget);
}

#[test]
fn a_host_is_told_what_its_quota_has_cost_it() {
    let mut town = Town::new(Quotas { bytes_per_s: 32_000, ..Quotas::default() });
    let player = town.join();
    (0..10).for_each(|number| town.stage.client(player).send(&long_chat(number, 3900)).unwrap());
    town.run(30.0);
    let dropped = town.relay.unwrap().stats().datagrams_over_quota;
    assert!(dropped > 0);
    assert_eq!(town.stage.server.stats().dropped["relayed"], dropped);
}

#[test]
fn after_a_restart_a_host_with_players_gets_its_place_back_from_one_that_was_waiting() {
    let quotas = Quotas { hosts: 1, ..Quotas::default() };
    let mut town = Town::new(quotas);
    let (alice, bob) = (town.join(), town.join());
    let (mut waiting, _) = town.second_host();
    assert!(town.relay.take().unwrap().stats().hosts_refused > 0);

    // Only the waiting host is heard at first.
    town.relay = relay(&town.stage.network, quotas);
    while waiting.code().is_none() {
        town.stage.network.advance_to(town.stage.network.now() + Duration::from_millis(50));
        waiting.update();
        town.relay.iter_mut().for_each(Relay::update);
    }
    town.let_register(&mut waiting);
    town.let_register(&mut waiting);
    assert!(town.carries(alice, bob));
}
