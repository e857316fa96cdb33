//! `@parent`: what stands on a moving thing stays where it stands, on every screen.

use crate::arcade::*;
use crate::harness::*;

/// Where a rider is on a raft, along the raft's own axes.
fn offset(rider: Rider, raft: Raft) -> [f32; 2] {
    let ((sin, cos), x, y) = (raft.heading.sin_cos(), rider.x - raft.x, rider.y - raft.y);
    [x * cos + y * sin, y * cos - x * sin]
}

/// Has the rules swing a raft about in a way that nobody can predict.
fn swing(stage: &mut Stage, raft: EntityId) {
    let t = stage.now() as f32;
    let (x, vx) = (4.0 * (3.0 * t).sin(), 12.0 * (3.0 * t).cos());
    let state = Raft { x, vx, heading: t.sin(), turn: t.cos(), ..Raft::default() };
    stage.server.set(raft, &state).unwrap();
}

/// Player 0 puts a rider on a raft, 1 to the right of it.
fn aboard(stage: &mut Stage, raft: &Raft) -> [EntityId; 2] {
    let raft = stage.server.spawn("lobby", raft).unwrap();
    stage.run(0.5);
    let Raft { x, y, .. } = stage.sees(0, raft).unwrap();
    let rider = Rider { x: x + 1.0, y, on: raft.get(), ..Rider::default() };
    [raft, stage.client(0).spawn(&rider).unwrap()]
}

#[test]
fn a_rider_keeps_its_place_on_a_swinging_raft_everywhere_and_as_seen() {
    let mut stage = bare(config(), 2, FAR, 1);
    let [raft, rider] = aboard(&mut stage, &Raft::default());
    stage.run(0.5);
    stage.run_with(5.0, |stage, turn| {
        let [x, y] = match turn {
            Turn::Player(it) => {
                offset(stage.sees(it, rider).unwrap(), stage.sees(it, raft).unwrap())
            }
            Turn::Server => {
                swing(stage, raft);
                offset(stage.server.get(rider).unwrap(), stage.server.get(raft).unwrap())
            }
        };
        assert!((x - 1.0).hypot(y) < 0.01, "{turn:?} {x} {y}");
    });

    let drawn = stage.sees::<Rider>(1, rider).unwrap();
    stage.client(1).send(&Shot::default()).unwrap();
    let shot = next_shot(&mut stage);
    let seen = stage.server.as_seen(&shot, rider).unwrap().get::<Rider>().unwrap();
    assert!((seen.x - drawn.x).hypot(seen.y - drawn.y) < 0.03, "{seen:?} {drawn:?}");
}

#[test]
fn boarding_and_leaving_do_not_jump() {
    let mut stage = bare(config(), 2, FAR, 1);
    let raft = stage.server.spawn("lobby", &Raft { x: 50.0, vx: 3.0, ..Raft::default() }).unwrap();
    let rider = stage.client(0).spawn(&Rider { x: 55.0, ..Rider::default() }).unwrap();
    stage.run(1.0);
    let (began, mut frames) = (stage.now(), [Vec::new(), Vec::new()]);
    stage.run_with(4.0, |stage, turn| {
        let Turn::Player(player) = turn else { return };
        frames[player].push((stage.now(), stage.sees::<Rider>(player, rider).unwrap()));
        let on = if (1.0..3.0).contains(&(stage.now() - began)) { raft.get() } else { 0 };
        if player == 0 {
            edit(stage, 0, rider, |it: &mut Rider| it.on = on);
        }
    });
    for frames in frames {
        // A viewer learns of the boarding late, and makes up the distance while it adds the raft's
        // 3 m/s. So the peak grows with that one update's delay: it is 7.5 m/s after 8 frames, and
        // 10.7 m/s after 15, when the first copy is lost. A jump would be over 20 m/s.
        assert!(largest(rates(&frames, |it| it.x)) < 8.0, "{:?}", rates(&frames, |it| it.x));
        assert!((frames.last().unwrap().1.x - 61.0).abs() < 0.15, "{:?}", frames.last());
    }
}

#[test]
fn a_parent_comes_into_view_with_its_rider() {
    let mut stage = bare(config().view_radius(10.0), 1, LAN, 1);
    stage.client(0).spawn(&Rider::default()).unwrap();
    let raft = stage.server.spawn("lobby", &Raft { x: 100.0, ..Raft::default() }).unwrap();
    let rider = Rider { x: 5.0, on: raft.get(), ..Rider::default() };
    let rider = stage.server.spawn("lobby", &rider).unwrap();
    stage.run_with(1.0, |stage, _| {
        assert!(stage.sees::<Rider>(0, rider).is_none_or(|it| it.x == 5.0))
    });
    assert!(stage.sees::<Rider>(0, rider).is_some() && stage.sees::<Raft>(0, raft).is_some());
}

#[test]
fn a_rider_whose_parent_goes_stays_where_it_was() {
    let mut stage = bare(config(), 2, FAR, 1);
    let [raft, rider] = aboard(&mut stage, &Raft { x: 50.0, ..Raft::default() });
    stage.run(1.0);
    stage.server.despawn(raft).unwrap();
    stage.run_with(2.0, |stage, _| {
        let seen = [stage.sees::<Rider>(0, rider), stage.sees(1, rider), stage.server.get(rider)];
        assert!(seen.iter().all(|it| (it.unwrap().x - 51.0).abs() < 0.01), "{seen:?}");
    });
    assert_eq!(stage.sees::<Rider>(1, rider).unwrap().on, 0);
}

#[test]
fn a_cycle_is_refused_and_one_made_by_a_race_harms_nobody() {
    let mut stage = bare(config(), 2, FAR, 1);
    let ids = [0, 1]
        .map(|it| stage.client(it).spawn(&Rider { x: it as f32, ..Rider::default() }).unwrap());
    stage.run(1.0);
    let on_itself = Rider { on: ids[0].get(), ..Rider::default() };
    assert!(stage.client(0).set(ids[0], &on_itself).unwrap_err().to_string().contains("cycle"));

    for player in 0..2 {
        edit(&mut stage, player, ids[player], |it: &mut Rider| it.on = ids[1 - player].get());
    }
    stage.run(2.0);
    for player in 0..2 {
        let seen = ids.map(|id| stage.sees::<Rider>(player, id).unwrap());
        assert!(seen[0].on == 0 || seen[1].on == 0, "{seen:?}");
        assert!(seen[0].x.abs() < 0.05 && (seen[1].x - 1.0).abs() < 0.05, "{seen:?}");
    }
}

#[test]
fn boarding_and_leaving_a_fast_parent_raises_no_false_alarm() {
    for seed in 0..5 {
        let mut stage = bare(config(), 1, FAR, seed);
        let raft =
            stage.server.spawn("lobby", &Raft { x: -80.0, vx: 40.0, ..Raft::default() }).unwrap();
        let walker = stage.client(0).spawn(&Walker::default()).unwrap();
        for on in [raft.get(), 0, raft.get(), 0] {
            stage.run(2.0);
            edit(&mut stage, 0, walker, |it: &mut Walker| it.on = on);
        }
        stage.run(1.0);
        assert!(stage.server.get::<Walker>(walker).unwrap().x > 150.0);
        assert_eq!(stage.server.stats().speed_corrections, 0);
    }
}

#[test]
fn changing_parent_is_no_way_round_the_speed_limit() {
    let mut stage = bare(config(), 1, LAN, 1);
    let raft = stage.server.spawn("lobby", &Raft::default()).unwrap();
    let walker = stage.client(0).spawn(&Walker::default()).unwrap();
    for hop in 0..40 {
        stage.run(0.1);
        edit(&mut stage, 0, walker, |it: &mut Walker| {
            it.on = if hop % 2 == 0 { raft.get() } else { 0 };
            it.x += 50.0;
        });
    }
    stage.run(0.1);
    // Four seconds at 5.3 m/s, and 1.3 s in hand.
    let x = stage.server.get::<Walker>(walker).unwrap().x;
    assert!(x < 29.0 && stage.server.stats().speed_corrections > 10, "{x}");
}

#[test]
fn a_rider_is_hidden_with_its_parent_and_its_owner_keeps_its_place() {
    let mut stage = bare(config(), 2, BROADBAND, 1);
    let ids = [0, 1].map(|player| stage.client(player).id().unwrap());
    let raft = stage.server.spawn("lobby", &Raft { x: 500.0, ..Raft::default() }).unwrap();
    stage.server.set_visibility(ids[1], raft, Some(false)).unwrap();
    stage.run(1.0);
    let aboard = Rider { x: 502.0, on: raft.get(), ..Rider::default() };
    let (rider, given) =
        (stage.client(0).spawn(&aboard).unwrap(), stage.server.spawn("lobby", &aboard).unwrap());
    stage.server.transfer(given, Some(ids[1])).unwrap();
    stage.run_with(1.0, |stage, _| {
        let client = &stage.players[1].client;
        assert!(
            client.all_entities().all(|it| it.id() == given && it.position().unwrap()[0] == 502.0)
        );
    });
    assert_eq!(stage.server.get::<Rider>(given).unwrap().x, 502.0);
    stage.server.set_visibility(ids[1], raft, None).unwrap();
    stage.run(1.0);
    assert_eq!(stage.sees::<Rider>(1, rider).unwrap().x, 502.0);
}
