//! `@authoritative`: honest players do not notice it, and cheats gain nothing.

use std::net::SocketAddr;

use panzer::internal::transport::Socket;
use panzer::{Client, Correction};

use crate::arcade::*;
use crate::harness::*;

/// A socket whose clock runs three times too fast from some time on.
struct Racing {
    socket: Box<dyn Socket>,
    from: Duration,
}

impl Socket for Racing {
    fn now(&self) -> Duration {
        self.socket.now() + 2 * self.socket.now().saturating_sub(self.from)
    }

    fn send(&mut self, to: SocketAddr, datagram: &[u8]) -> bool {
        self.socket.send(to, datagram)
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)> {
        self.socket.receive(buffer)
    }

    fn random(&mut self, bytes: &mut [u8]) {
        self.socket.random(bytes);
    }

    fn wait(&mut self, most: Duration) -> bool {
        self.socket.wait(most)
    }
}

fn corrections(stage: &Stage, cause: Correction) -> usize {
    stage.count(0, |event| matches!(event, ClientEvent::Corrected { why, .. } if *why == cause))
}

/// Player 0 runs from the left wall while `cheat` has each of its turns. Whatever that does,
/// neither the rules nor player 1 may see it further on than an honest runner.
fn race(stage: &mut Stage, mut cheat: impl FnMut(&mut Stage, EntityId, f64)) -> EntityId {
    let id = stage.client(0).spawn(&Rival { x: -WALL, ..Rival::default() }).unwrap();
    stage.run(1.0);
    let began = stage.now();
    edit(stage, 0, id, |it: &mut Rival| it.run = 1);
    stage.run_with(3.0, |stage, turn| {
        let time = stage.now() - began;
        if turn == Turn::Player(0) {
            cheat(stage, id, time);
        }
        for seen in [stage.server.get::<Rival>(id), stage.sees(1, id)].into_iter().flatten() {
            assert!(
                seen.x <= -WALL + SPEED * (time as f32 + 0.04) && seen.y == 0.0,
                "{time} {seen:?}"
            );
        }
    });
    id
}

#[test]
fn an_honest_player_on_the_far_link_is_almost_never_corrected() {
    let corrected = (0..4).map(|seed| {
        let mut stage = arcade(2, FAR, seed);
        let id = stage.client(0).spawn(&Rival::default()).unwrap();
        stage.run_with(60.0, |stage, turn| {
            if turn == Turn::Player(0) {
                let held = keys(stage.now());
                edit(stage, 0, id, |it: &mut Rival| (it.run, it.jump) = held);
            }
        });
        assert!(stage.server.get::<Rival>(id).unwrap().jumps > 30);
        stage.count(0, |event| matches!(event, ClientEvent::Corrected { .. }))
    });
    let corrected: Vec<_> = corrected.collect();
    assert!(corrected.iter().sum::<usize>() <= 1, "{corrected:?}");
}

#[test]
fn a_client_that_writes_its_own_state_gains_nothing_and_is_told() {
    let mut stage = arcade(2, BROADBAND, 1);
    let id = race(&mut stage, |stage, id, time| {
        edit(stage, 0, id, |it: &mut Rival| (it.x, it.y, it.jumps) = (it.x + 1.0, 3.0, 99));
        if time > 1.0 {
            let lie = Rival { x: WALL, run: 1, ..Rival::default() };
            stage.client(0).teleport(id, &lie).unwrap();
        }
    });
    assert_eq!(stage.server.get::<Rival>(id).unwrap().jumps, 0);
    assert!(corrections(&stage, Correction::Overruled) > 0);
}

#[test]
fn a_client_with_another_function_gains_nothing_and_is_put_back() {
    let mut stage = arcade(2, BROADBAND, 1);
    stage.client(0).simulate(hopping!(Rival, 3.0 * SPEED)).unwrap();
    let id = race(&mut stage, |_, _, _| {});
    assert!(corrections(&stage, Correction::Mispredicted) > 2);
    edit(&mut stage, 0, id, |it: &mut Rival| it.run = 0);
    stage.run(2.0);
    let [own, truth] = [stage.sees::<Rival>(0, id), stage.server.get(id)].map(Option::unwrap);
    assert!((own.x - truth.x).abs() < 0.02, "{own:?} {truth:?}");
}

#[test]
fn a_client_whose_clock_races_sends_inputs_too_fast_and_gains_nothing() {
    let mut stage = arcade(2, BROADBAND, 1);
    let (socket, line) = stage.network.socket(Some(BROADBAND));
    let socket_time = socket.now();
    let racing = Racing { socket: Box::new(socket), from: socket_time + Duration::from_secs(3) };
    let (address, schema) = (stage.server.local_addr(), structs::schema());
    let client = Client::on_socket(Box::new(racing), address, schema, ClientConfig::default());
    (stage.players[0].client, stage.players[0].line) = (client.unwrap(), line);
    stage.client(0).simulate(compete).unwrap();
    stage.run(2.0);
    let mut lead = 0.0_f32;
    race(&mut stage, |stage, id, _| {
        let [own, truth] = [stage.sees::<Rival>(0, id), stage.server.get(id)].map(Option::unwrap);
        lead = lead.max(own.x - truth.x);
    });
    assert!(lead > 1.0, "it did try: {lead}");
}

#[test]
fn a_client_that_holds_its_inputs_back_cannot_change_the_past() {
    let mut stage = arcade(2, BROADBAND, 1);
    race(&mut stage, |stage, _, time| stage.players[0].line.cut(time % 1.0 < 0.8, false));

    // Its jump of 1.2 s ago is made, but only when that arrives.
    let id = stage.client(0).spawn(&Rival { x: -WALL, run: 1, ..Rival::default() }).unwrap();
    stage.run(0.5);
    stage.players[0].line.cut(true, false);
    for (jump, seconds) in [(true, 0.1), (false, 1.1)] {
        edit(&mut stage, 0, id, |it: &mut Rival| it.jump = jump);
        stage.run(seconds);
    }
    assert_eq!(stage.server.get::<Rival>(id).unwrap().jumps, 0);
    stage.players[0].line.cut(false, false);
    stage.until(0.3, |stage| stage.server.get::<Rival>(id).unwrap().jumps == 1);
    assert!(stage.server.get::<Rival>(id).unwrap().vy > 0.0);
    stage.run(1.5);
    assert_eq!([0, 1].map(|player| stage.sees::<Rival>(player, id).unwrap().jumps), [1, 1]);
}

#[test]
fn a_push_from_the_rules_reaches_the_owner_and_fades_in() {
    let mut stage = arcade(2, FAR, 1);
    let id = stage.client(0).spawn(&Rival { x: -9.0, run: 1, ..Rival::default() }).unwrap();
    stage.run(1.0);
    let before = stage.server.get::<Rival>(id).unwrap();
    stage.server.set(id, &Rival { vy: 12.0, ..before }).unwrap();
    let mut frames = Vec::new();
    stage.run_with(1.5, |stage, turn| {
        if turn == Turn::Player(0) {
            frames.push((stage.now(), stage.sees::<Rival>(0, id).unwrap()));
        }
    });
    assert!(largest(frames.iter().map(|(_, it)| f64::from(it.y))) > 1.9);
    assert!(largest(rates(&frames, |it| it.y)) < 30.0);
    assert!(largest(rates(&frames, |it| it.x).iter().map(|rate| rate - 6.0)) < 0.5);
    assert_eq!(corrections(&stage, Correction::Overruled), 1);
    assert_eq!(corrections(&stage, Correction::Mispredicted), 0);
}

#[test]
fn a_respawn_snaps_and_the_owner_plays_on_from_there() {
    let mut stage = arcade(2, FAR, 1);
    let id = stage.client(0).spawn(&Rival { run: 1, ..Rival::default() }).unwrap();
    stage.run(1.0);
    stage.server.teleport(id, &Rival { x: -9.0, ..Rival::default() }).unwrap();
    stage.run_with(1.0, |stage, _| {
        assert!(
            (0..2).all(|player| !(-2.0..5.0).contains(&stage.sees::<Rival>(player, id).unwrap().x))
        );
    });
    assert!(stage.sees::<Rival>(0, id).unwrap().x > -4.0);
    // The rules read the room's last tick, which is behind the owner's. So both are compared at rest.
    edit(&mut stage, 0, id, |it: &mut Rival| it.run = 0);
    stage.run(0.5);
    assert_eq!(stage.sees::<Rival>(0, id), stage.server.get(id));
    assert_eq!(corrections(&stage, Correction::Mispredicted), 0);
}

#[test]
fn a_server_with_no_function_moves_nothing_on_trust() {
    let mut stage = bare(config(), 2, BROADBAND, 1);
    stage.client(0).simulate(compete).unwrap();
    stage.client(1).simulate(compete).unwrap();
    let id = stage.client(0).spawn(&Rival { vx: 50.0, run: 1, ..Rival::default() }).unwrap();
    stage.run(3.0);
    let seen = [stage.server.get::<Rival>(id), stage.sees(1, id)];
    assert!(seen.iter().all(|it| it.unwrap().x.abs() < 0.02), "{seen:?}");
}
