//! Inputs: each press counts once, at the value that the server gets, and before the events that follow it.

use crate::arcade::{edit, next_shot};
use crate::harness::*;
use crate::pitch::*;

fn presses(stage: &Stage, id: EntityId) -> [u16; 2] {
    [stage.sees::<Gunner>(0, id), stage.server.get(id)].map(|it| it.unwrap().presses)
}

#[test]
fn a_stick_is_predicted_with_the_value_that_the_server_gets() {
    let mut stage = pitch(&[FAR], 1);
    let id = deploy(&mut stage, 0, &Gunner::default());
    stage.run_with(10.0, |stage, _| {
        let push = 0.9 * (stage.now() as f32).sin();
        edit(stage, 0, id, |it: &mut Gunner| it.push = push);
        assert_eq!(stage.sees::<Gunner>(0, id).unwrap().push, push);
    });
    assert_eq!(corrections(&stage, 0), 0);
}

#[test]
fn no_outage_loses_a_press_while_the_mouse_moves() {
    for outage in [0.25, 1.0, 6.0] {
        let mut stage = pitch(&[BROADBAND], 1);
        let id = deploy(&mut stage, 0, &Gunner::default());
        stage.players[0].line.cut(true, true);
        let (mut frame, mut made) = (0, 0);
        stage.run_with(outage, |stage, turn| {
            if turn == Turn::Player(0) {
                // Two keys, whose presses overlap.
                let keys = [0, 1, 1, 3, 2, 2, 0][frame % 7];
                edit(stage, 0, id, |it: &mut Gunner| {
                    made += (keys & !it.keys).count_ones() as u16;
                    it.keys = keys;
                    it.yaw = 3.0 * (frame as f32 / 30.0).sin();
                });
                frame += 1;
            }
        });
        edit(&mut stage, 0, id, |it: &mut Gunner| it.keys = 0);
        stage.players[0].line.cut(false, false);
        stage.run(8.0);
        assert_eq!(presses(&stage, id), [made; 2], "{outage} s");
        assert_eq!(stage.heard::<Pressed>(0).len(), usize::from(made));
    }
}

#[test]
fn taps_between_two_updates_count_but_a_frames_arithmetic_does_not() {
    let mut stage = pitch(&[FAR], 1);
    let id = deploy(&mut stage, 0, &Gunner::default());
    for keys in [1, 0] {
        edit(&mut stage, 0, id, |it: &mut Gunner| it.keys = keys);
    }
    stage.run(1.0);
    assert_eq!(presses(&stage, id), [1; 2]);
    stage.run_with(1.0, |stage, turn| {
        for keys in [0, 1, 3].into_iter().filter(|_| turn == Turn::Player(0)) {
            edit(stage, 0, id, |it: &mut Gunner| it.keys = keys);
        }
    });
    assert_eq!(presses(&stage, id), [3; 2]);
}

#[test]
fn each_pulse_holds_for_one_tick_at_any_frame_rate() {
    for fps in [20, 59, 144] {
        let mut stage = pitch(&[FAR, FAR], 1);
        stage.players[0].frame = Duration::from_secs(1) / fps;
        let id = stage.client(0).spawn(&Car { honk: true, ..Car::default() }).unwrap();
        for burst in 0..20 {
            for _ in 0..burst % 4 {
                edit(&mut stage, 0, id, |it: &mut Car| it.honk = true);
                assert!(!stage.sees::<Car>(0, id).unwrap().honk);
            }
            stage.run(0.13);
        }
        stage.run(1.0);
        let seen = [stage.sees::<Car>(0, id), stage.sees(1, id), stage.server.get(id)];
        assert_eq!(seen.map(|it| it.unwrap().honks), [31; 3], "{fps}");
    }
}

#[test]
fn the_rules_pulse_their_own_entities_too() {
    let mut stage = pitch(&[FAR], 1);
    let id = stage.server.spawn("lobby", &Car { honk: true, ..Car::default() }).unwrap();
    for _ in 0..3 {
        stage.run(0.1);
        stage.server.set(id, &Car { honk: true, ..stage.server.get(id).unwrap() }).unwrap();
    }
    stage.run(1.0);
    assert_eq!((stage.sees::<Car>(0, id).unwrap().honks, stage.heard::<Honked>(0).len()), (4, 4));
}

#[test]
fn an_event_follows_the_inputs_before_it_and_is_seen_with_their_aim() {
    for (fps, delay) in [(60, 0), (144, 0), (60, 100)] {
        let mut stage = pitch(&[FAR], 1);
        let me = stage
            .join(BROADBAND, ClientConfig::default().input_delay(Duration::from_millis(delay)));
        teach(stage.client(me));
        stage.players[me].frame = Duration::from_secs(1) / fps;
        deploy(&mut stage, 0, &Gunner { y: 9.0, ..Gunner::default() });
        let id = deploy(&mut stage, me, &Gunner::default());
        for shot in 1..=20 {
            let yaw = 0.1 * f32::from(shot);
            edit(&mut stage, me, id, |it: &mut Gunner| (it.yaw, it.fire) = (yaw, true));
            stage.run(if shot % 2 == 0 { 0.0 } else { 0.04 });
            stage.client(me).send(&Note { yaw }).unwrap();
            stage.events.clear();
            stage.until(1.0, |stage| !ruled::<Note>(stage).is_empty());
            let (note, now) = (ruled::<Note>(&stage)[0].1, stage.server.get::<Gunner>(id).unwrap());
            let seen: Gunner = stage.server.as_seen(note, id).unwrap().get().unwrap();
            assert!(now.ammo == 100 - shot && (now.yaw - yaw).abs() < 0.01, "{now:?}");
            assert!((seen.yaw - yaw).abs() < 0.01, "{seen:?} {yaw}");
        }
    }
}

#[test]
fn an_event_is_seen_with_its_senders_aim_when_the_client_has_authority_too() {
    let mut stage = pitch(&[FAR], 1);
    stage.server.simulate(|_: &mut Tourist, _| {}).unwrap();
    stage.client(0).simulate(|_: &mut Tourist, _| {}).unwrap();
    let id = stage.client(0).spawn(&Tourist::default()).unwrap();
    stage.run(1.0);
    for yaw in [0.5, -2.0, 1.0] {
        edit(&mut stage, 0, id, |it: &mut Tourist| it.yaw = yaw);
        stage.client(0).send(&Note { yaw }).unwrap();
        let note = next_shot(&mut stage);
        let read = [stage.server.as_seen(&note, id), stage.server.entity(id)];
        assert!(
            read.into_iter()
                .all(|it| (it.unwrap().get::<Tourist>().unwrap().yaw - yaw).abs() < 0.01)
        );
    }
}

#[test]
fn an_event_that_waits_for_inputs_still_follows_the_writes_to_a_trusted_entity() {
    let mut stage = pitch(&[FAR], 1);
    stage.server.simulate(|_: &mut Tourist, _| {}).unwrap();
    stage.client(0).simulate(|_: &mut Tourist, _| {}).unwrap();
    let id = stage.client(0).spawn(&Tourist::default()).unwrap();
    let gunner = deploy(&mut stage, 0, &Gunner::default());
    for x in [5.0, -3.0, 8.0] {
        edit(&mut stage, 0, gunner, |it: &mut Gunner| it.fire = true);
        edit(&mut stage, 0, id, |it: &mut Tourist| it.x = x);
        stage.client(0).send(&Note::default()).unwrap();
        stage.events.clear();
        stage.until(1.0, |stage| !ruled::<Note>(stage).is_empty());
        assert_eq!(stage.server.get::<Tourist>(id).unwrap().x, x);
        stage.run(0.5);
    }
}

#[test]
fn a_press_just_before_a_despawn_still_counts() {
    let mut stage = pitch(&[FAR], 1);
    let id = stage.client(0).spawn(&Gunner::default()).unwrap();
    stage.run(1.0);
    edit(&mut stage, 0, id, |it: &mut Gunner| it.fire = true);
    stage.client(0).despawn(id).unwrap();
    stage.until(0.4, |stage| stage.server.entity(id).is_none());
    stage.run(0.5);
    assert_eq!((ruled::<Bang>(&stage).len(), stage.heard::<Bang>(0).len()), (1, 1));
}

#[test]
fn events_wait_for_no_inputs_once_their_sender_has_gone() {
    let mut stage = pitch(&[FAR], 1);
    let id = deploy(&mut stage, 0, &Gunner::default());
    edit(&mut stage, 0, id, |it: &mut Gunner| it.yaw = 1.0);
    stage.client(0).send(&Note::default()).unwrap();
    stage.client(0).close();
    stage.until(1.0, |stage| stage.server.stats().clients == 0);
    assert_eq!(ruled::<Note>(&stage).len(), 1);
}
