//! Any packets from a plain peer, and any state and events from a native player, beside an honest
//! plain peer that is as fussy as the original game.

use std::time::Duration;

use panzer::{ClientConfig, Schema, ServerConfig};

use super::script::{seconds, step, steps};
use super::{check_entity, steady_link};
use panzer_sim::Stage;
use panzer_sim::plain::{Original, PlainStage};

/// Virtual seconds after which a script is cut short.
const MAX_SECONDS: f64 = 4.0;

#[derive(Clone, Copy)]
enum Action {
    Packet,
    Wait,
    Rejoin,
    /// The native player's tank, as C bytes. With too few, it despawns.
    NativeState,
    NativeEvent,
}

const ACTIONS: [Action; 5] =
    [Action::Packet, Action::Wait, Action::Rejoin, Action::NativeState, Action::NativeEvent];

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let tank = Schema::tanks().record("tank").expect("it is built in");
    let script = [
        (Action::Packet, Original::name(b"Alice")),
        (Action::Packet, Original::fast_update(3.0, 9.0)),
        (Action::Packet, Original::slow_update(1, 0.5)),
        (Action::Packet, Original::action(2, 1)),
        (Action::NativeState, tank.bytes().to_vec()),
        (Action::NativeEvent, Original::action(1, 1)),
        (Action::Wait, vec![120]),
        (Action::Rejoin, vec![]),
        (Action::NativeState, vec![]),
    ];
    let steps = script.map(|(action, bytes)| step(action as u8, &bytes));
    vec![steps.concat(), steps[..4].concat()]
}

pub(super) fn run(script: &[u8]) {
    let (mut stage, mut tank) = (joined().expect("the settings are valid"), None);
    for (action, bytes) in steps(script, &ACTIONS) {
        let (subject, native) = (stage.peers.len() - 1, &mut stage.stage.players[0].client);
        match (action, Schema::tanks().decode("tank", bytes), tank) {
            (Action::Packet, ..) => stage.peers[subject].send(bytes),
            (Action::Wait, ..) => {
                stage.run(seconds(bytes).min(MAX_SECONDS - stage.stage.now()).max(0.0))
            }
            (Action::Rejoin, ..) if subject < 4 => {
                stage.peers[subject].leave();
                stage.add(steady_link(), Some(Original::default()));
            }
            (Action::NativeState, Ok(state), None) => tank = native.spawn(&state).ok(),
            (Action::NativeState, Ok(state), Some(id)) => _ = native.set(id, &state),
            (Action::NativeState, Err(_), _) => _ = tank.take().map(|id| native.despawn(id)),
            (Action::NativeEvent, ..) => {
                _ = Schema::tanks().decode("player_action", bytes).map(|event| native.send(&event));
            }
            (Action::Rejoin, ..) => {}
        }
        check(&stage);
    }
    stage.run(0.15);
    check(&stage);
}

/// A native player, the honest peer and the subject.
fn joined() -> Result<PlainStage, panzer::Error> {
    let config = ServerConfig::default().max_clients(8).view_radius(100.0);
    let mut stage = Stage::new(Schema::tanks(), config, 1)?;
    stage.tick = Duration::from_millis(16);
    stage.add(steady_link(), ClientConfig::default())?;
    let mut stage = PlainStage::new(stage, ClientConfig::default())?;
    (0..2).for_each(|_| _ = stage.add(steady_link(), Some(Original::default())));
    stage.run(0.3);
    assert_eq!(stage.gateway.stats().joins, 2, "the handshake failed");
    Ok(stage)
}

fn check(stage: &PlainStage) {
    let (native, honest) = (&stage.stage.players[0].client, &stage.peers[0]);
    assert!(native.id().is_some(), "the native player was disconnected");
    assert!(honest.connected, "the honest peer was disconnected");
    native.all_entities().for_each(|entity| check_entity(native.schema(), &entity));
    let mut tanks = honest.game.iter().flat_map(|game| game.tanks.values());
    assert!(tanks.all(|tank| tank.hp == 100), "a client wrote `hp`");
}
