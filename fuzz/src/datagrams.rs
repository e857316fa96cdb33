//! Raw datagrams into ENet: from a stranger, and forged on a live connection in either direction.

use std::time::Duration;

use panzer::internal::transport::Socket;
use panzer::{Client, ClientConfig, ClientEvent, Schema, ServerConfig};

use super::script::{seconds, step, steps};
use super::{check_entity, steady_link};
use crate::wiretap::{Tapped, Wiretap};
use panzer_sim::{Player, Stage};

/// Virtual seconds after which a script is cut short: enough for ENet to give up on a peer.
const MAX_SECONDS: f64 = 35.0;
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

/// The honest player and the subject, joined, each with a tank.
fn joined() -> Result<(Stage, Tapped), panzer::Error> {
    let mut stage = Stage::new(Schema::tanks(), ServerConfig::default().max_clients(4), 1)?;
    stage.add(steady_link(), ClientConfig::default())?;
    let (socket, line) = stage.network.socket(None);
    let tap = Tapped::new(socket);
    // A credential this long makes the greeting travel in fragments.
    let (config, server) =
        (ClientConfig::default().token("x".repeat(1200)), stage.server.local_addr());
    let client = Client::on_socket(Box::new(tap.clone()), server, Schema::tanks(), config)?;
    let player = Player { client, line, events: Vec::new(), frame: Duration::ZERO, frozen: false };
    stage.seat(player, Duration::ZERO);
    pace(&mut stage, 0.03);
    stage.run(0.25);
    let tank = Schema::tanks().record("tank")?;
    stage.players.iter_mut().try_for_each(|player| player.client.spawn(&tank).map(drop))?;
    Ok((stage, tap))
}

fn pace(stage: &mut Stage, seconds: f64) {
    stage.tick = Duration::from_secs_f64(seconds);
    stage.players.iter_mut().for_each(|player| player.frame = stage.tick);
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let (mut stage, tap) = joined().expect("the settings are valid");
    stage.run(0.1);
    let tap = tap.lock();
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
    let (mut stage, tap) = joined().expect("the settings are valid");
    let (mut stranger, server) = (stage.network.socket(None).0, stage.server.local_addr());
    let forge = |like: &[Vec<u8>], commands: &[u8]| {
        let last = like.last().expect("the handshake went both ways");
        [&[last[0] | HAS_TIME, last[1], 0, 0], commands].concat()
    };
    for (action, bytes) in steps(script, &ACTIONS) {
        match action {
            Action::Stranger => _ = stranger.send(server, bytes),
            Action::ToServer => {
                let Wiretap { socket, sent, .. } = &mut *tap.lock();
                socket.send(server, &forge(sent, bytes));
            }
            Action::ToClient => {
                let Wiretap { forged, received, .. } = &mut *tap.lock();
                forged.push_back((server, forge(received, bytes)));
            }
            Action::Wait => wait(&mut stage, seconds(bytes)),
        }
    }
    wait(&mut stage, 0.1);
}

fn wait(stage: &mut Stage, seconds: f64) {
    pace(stage, if seconds < 1.0 { 0.03 } else { 0.4 });
    stage.run(seconds.min(MAX_SECONDS - stage.now()).max(0.0));
    let Player { client, events, .. } = &stage.players[0];
    let is_trouble =
        |event| matches!(event, &ClientEvent::Disconnected(_) | &ClientEvent::Reconnecting);
    assert!(!events.iter().any(is_trouble), "the honest client got {events:?}");
    client.all_entities().for_each(|entity| check_entity(client.schema(), &entity));
}
