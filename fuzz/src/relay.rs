//! Raw datagrams into QUIC and the relay: from a stranger, and from a relay that has gone bad.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::time::Duration;

use panzer::internal::transport::relay::{Quotas, Relay};
use panzer::internal::transport::{Socket, Target};
use panzer::{Client, ClientConfig, ClientEvent, Schema, ServerConfig};
use panzer_sim::{Player, Stage};

use crate::script::{seconds, step, steps};
use crate::steady_link;
use crate::wiretap::Tapped;

const RELAY: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::new(192, 0, 2, 1), 2811));
/// Virtual seconds after which a script is cut short: enough for the relay to forget a host.
const MAX_SECONDS: f64 = 15.0;
/// What a relay puts before a player's datagram that it forwards to an IPv4 host.
const FORWARD_HEADER: usize = 16;

#[derive(Clone, Copy)]
enum Action {
    StrangerToServer,
    StrangerToRelay,
    ServerToRelay,
    RelayToServer,
    RelayToPlayer,
    Wait,
}

use Action::*;

const ACTIONS: [Action; 6] =
    [StrangerToServer, StrangerToRelay, ServerToRelay, RelayToServer, RelayToPlayer, Wait];

struct Town {
    stage: Stage,
    relay: Relay,
    tap: Tapped,
}

impl Town {
    /// The honest player has joined directly, and the subject by a code.
    fn new() -> Result<Self, panzer::Error> {
        let config = ServerConfig::default().max_clients(4).relay(RELAY.to_string());
        let mut stage = Stage::new(Schema::tanks(), config, 1)?;
        stage.tick = Duration::from_millis(15);
        stage.add(steady_link(), ClientConfig::default())?;
        let tap = Tapped::new(stage.network.listen(RELAY)?.0);
        let mut town =
            Self { stage, relay: Relay::new(Box::new(tap.clone()), Quotas::default()), tap };
        town.wait(0.1);
        let trust = Target::read(&town.stage.server.code().expect("the relay has answered"))?.trust;
        let (socket, line) = town.stage.network.socket(None);
        let client = Client::on_socket(
            Box::new(socket),
            RELAY,
            Schema::tanks(),
            ClientConfig::default().trust(trust),
        )?;
        let player =
            Player { client, line, events: Vec::new(), frame: town.stage.tick, frozen: false };
        town.stage.seat(player, Duration::ZERO);
        town.wait(0.3);
        assert_eq!(town.stage.server.stats().clients, 2);
        Ok(town)
    }

    fn wait(&mut self, seconds: f64) {
        let seconds = seconds.min(MAX_SECONDS - self.stage.now()).max(0.0);
        self.stage.run_with(seconds, |_, _| self.relay.update());
        let events = &self.stage.players[0].events;
        assert!(
            events.iter().all(|it| matches!(it, ClientEvent::Joined)),
            "the honest client got {events:?}"
        );
    }
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let town = Town::new().expect("the settings are valid");
    let tap = town.tap.lock();
    let script = |action: Action, datagrams: &[Vec<u8>], skip: usize| {
        let each = datagrams.iter().take(12).filter_map(|it| it.get(skip..));
        each.flat_map(|it| [step(action as u8, it), step(Wait as u8, &[10])].concat()).collect()
    };
    vec![
        script(StrangerToServer, &tap.sent, FORWARD_HEADER),
        script(StrangerToRelay, &tap.received, 0),
        script(ServerToRelay, &tap.received, 0),
        script(RelayToServer, &tap.sent, 0),
        script(RelayToPlayer, &tap.sent, 0),
    ]
}

pub(super) fn run(script: &[u8]) {
    let mut town = Town::new().expect("the settings are valid");
    let (server, player) = (town.stage.server.local_addr(), town.stage.players[1].line.address());
    let mut stranger = town.stage.network.socket(None).0;
    for (action, bytes) in steps(script, &ACTIONS) {
        match action {
            StrangerToServer => _ = stranger.send(server, bytes),
            StrangerToRelay => _ = stranger.send(RELAY, bytes),
            ServerToRelay => town.tap.lock().forged.push_back((server, bytes.into())),
            RelayToServer => _ = town.tap.send(server, bytes),
            RelayToPlayer => _ = town.tap.send(player, bytes),
            Wait => town.wait(seconds(bytes)),
        }
    }
    town.wait(0.1);
}
