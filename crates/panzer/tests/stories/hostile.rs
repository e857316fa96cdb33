//! Peers that break the rules, and everyone else playing on.

use panzer::To;
use panzer::internal::transport::{
    Command, Delivery, Identity, Incoming, Listener, Socket, Transport,
};
use panzer_sim::{Motion, Mover};

use crate::harness::*;
use crate::rogue::*;

/// The numbers of two kinds, and the tag of a message.
const CHAT: u64 = 0;
const CURSOR: u64 = 1;
const ARRIVED: u8 = 10;

fn spawn_cursor(rogue: &mut Rogue, serial: u64) {
    rogue.send_message(
        &[varints(&[1, rogue.entity(serial), CURSOR, 0]), cursor_payload(1.0)].concat(),
    );
}

#[track_caller]
fn assert_told(rogue: &Rogue, cause: Cause, words: &str) {
    let (code, text) = rogue.goodbye().expect("a goodbye");
    assert!(code == cause as u8 && text.contains(words), "{code}: {text}");
}

#[test]
fn a_peer_that_never_says_hello_gets_no_state_and_is_soon_cut_off() {
    let mut stage = stage(config(), 1, LAN);
    stage.client(0).spawn(&Flag::default()).unwrap();
    let mut rogue = Rogue::lurk(&mut stage);
    rogue.send_state(&[]);
    rogue.run(&mut stage, 7.2);
    assert_eq!((rogue.inbox.len(), rogue.state_packets, rogue.connection), (0, 0, None));
}

#[test]
fn a_peer_whose_join_is_never_approved_gets_no_state_and_is_told_why() {
    let mut stage = stage(config().approve_joins(true), 0, LAN);
    stage.server.spawn("lobby", &Flag::default()).unwrap();
    let mut rogue = Rogue::greet(&mut stage);
    rogue.send_state(&[]);
    rogue.run(&mut stage, 7.2);
    assert_told(&rogue, Cause::TimedOut, "not admitted");
    assert_eq!((rogue.inbox.len(), rogue.state_packets, rogue.connection), (1, 0, None));
}

#[test]
fn another_version_and_a_guessed_resume_secret_are_refused() {
    let mut stage = stage(config(), 1, LAN);
    let guess = [&[1, 2, 0, 0, 0, 0, 0, 0, 0, 1][..], &[0; 16], &[0, 0]].concat();
    for (hello, cause, words) in [
        (vec![1, 1, 31], Cause::Version, "protocol 1"),
        (vec![1, 3, 255], Cause::Version, "protocol 3"),
        (guess, Cause::TimedOut, "restarted"),
    ] {
        let mut rogue = Rogue::lurk(&mut stage);
        rogue.send(Delivery::Reliable, &hello);
        rogue.run(&mut stage, 0.1);
        assert_told(&rogue, cause, words);
    }
    assert_eq!(stage.players[0].events.len(), 1);
}

#[test]
fn numbers_that_are_not_finite_or_absurd_never_reach_another_client() {
    for x in [f32::NAN, f32::INFINITY, 1e30] {
        let mut stage = stage(config(), 1, LAN);
        let mut rogue = Rogue::join(&mut stage);
        spawn_cursor(&mut rogue, 1);
        rogue.run(&mut stage, 0.1);
        assert_eq!(stage.client(0).entities::<Cursor>().count(), 1);
        rogue.send_update(rogue.entity(1), CURSOR_POSITION, 0, &cursor_payload(x));
        stage.run_with(0.5, |stage, _| {
            rogue.pump();
            assert!(stage.client(0).entities::<Cursor>().all(|(_, cursor)| cursor.x == 1.0));
        });
        assert_told(&rogue, Cause::Protocol, "outside its range");
    }
}

#[test]
fn a_timestamp_from_the_far_future_is_brought_back_to_the_present() {
    let mut stage = stage(config(), 1, LAN);
    let mut rogue = Rogue::join(&mut stage);
    spawn_cursor(&mut rogue, 1);
    rogue.run(&mut stage, 0.1);
    // An interpolating viewer would otherwise wait eight years to draw this.
    rogue.send_update(rogue.entity(1), CURSOR_POSITION, (1 << 41) + 1, &cursor_payload(2.0));
    rogue.run(&mut stage, 2.0);
    assert_eq!(stage.sees::<Cursor>(0, EntityId::new(rogue.entity(1))).unwrap().x, 2.0);
}

#[test]
fn other_peoples_entities_and_server_fields_cannot_be_written() {
    let mut stage = stage(config(), 1, LAN);
    let victim = stage.client(0).spawn(&Tank::default()).unwrap();
    let mut rogue = Rogue::join(&mut stage);
    let own = stage.server.spawn("lobby", &Tank::default()).unwrap();
    let rogue_id = stage.server.clients().last().unwrap().id();
    stage.server.transfer(own, Some(rogue_id)).unwrap();

    rogue.send_update(victim.get(), TANK_AMMO, 0, &[1]);
    rogue.send_update(own.get(), TANK_HP, 0, &[1]);
    rogue.send_message(&varints(&[2, victim.get(), 0]));
    rogue.run(&mut stage, 0.3);
    assert_eq!([victim, own].map(|id| stage.server.get(id)), [Some(Tank::default()); 2]);
    assert_eq!(stage.server.stats().refused_writes, 2);

    rogue.send_message(&[varints(&[1, victim.get() + 1, CURSOR, 0]), cursor_payload(1.0)].concat());
    rogue.run(&mut stage, 0.1);
    assert_told(&rogue, Cause::Protocol, "someone else's id");
}

#[test]
fn a_client_that_never_confirms_its_move_reaches_its_old_room_only_until_the_timeout() {
    let mut stage = stage(config().timeout(Duration::from_secs(3)), 1, LAN);
    let neighbour = stage.join(LAN, ClientConfig::default().room("cave"));
    let mut rogue = Rogue::join(&mut stage);
    let rogue_id = stage.server.clients().last().unwrap().id();
    stage.server.change_room(rogue_id, "cave").unwrap();
    rogue.run(&mut stage, 0.25);
    let chat = [varints(&[3, CHAT]), vec![0, 0]].concat();
    for _ in 0..12 {
        rogue.send_message(&chat);
        rogue.run(&mut stage, 0.5);
    }
    let heard = |stage: &Stage| [0, neighbour].map(|player| stage.heard::<Chat>(player).len());
    assert_eq!((heard(&stage), stage.server.stats().refused_writes), ([6, 0], 6));

    rogue.send_message(&[ARRIVED]);
    rogue.send_message(&chat);
    rogue.run(&mut stage, 0.5);
    assert_eq!(heard(&stage), [6, 1]);
}

#[test]
fn passing_a_limit_is_refused_with_its_reason_and_counted() {
    let mut stage = stage(config().max_entities_per_owner(3), 0, LAN);
    let mut rogue = Rogue::join(&mut stage);
    (1..=10).for_each(|serial| spawn_cursor(&mut rogue, serial));
    rogue.run(&mut stage, 0.1);
    assert_eq!((stage.server.stats().entities, stage.server.stats().refused_spawns), (3, 7));
    rogue.send_stream(&varints(&[1 << 20]));
    rogue.run(&mut stage, 0.1);
    assert_told(&rogue, Cause::Protocol, "oversized message");

    type Flood = fn(&mut Rogue);
    let floods: [(Flood, &str); 2] = [
        (|rogue| rogue.send_state(&[]), "packets"),
        (|rogue| rogue.send_stream(&framed(&[4, 0]).repeat(40)), "reliable bytes"),
    ];
    for (flood, unit) in floods {
        let mut rogue = Rogue::join(&mut stage);
        for _ in 0..3000 {
            flood(&mut rogue);
            rogue.run(&mut stage, 0.001);
        }
        assert_told(&rogue, Cause::Limit, unit);
    }
    assert_eq!(stage.server.stats().disconnects[&Cause::Limit], 2);
}

#[test]
fn an_entity_that_coasts_beyond_the_limit_can_still_be_set() {
    let mut stage = stage(config(), 1, LAN);
    let id = stage.client(0).spawn(&Tank { vx: 9e11, ..tank_at(9e11, 0.0) }).unwrap();
    stage.run(2.0);
    let tank: Tank = stage.server.get(id).unwrap();
    stage.server.set(id, &Tank { hp: 1, ..tank }).unwrap();
    stage.run(0.1);
    assert_eq!(stage.sees::<Tank>(0, id).unwrap().hp, 1);
}

#[test]
fn an_honest_client_that_sends_all_it_can_is_paced_and_never_thrown_out() {
    let mut stage = stage(config(), 2, BROADBAND);
    let long = Chat { number: 0, text: Text::new(&"x".repeat(4000)).unwrap() };
    let sent = (0..).take_while(|_| stage.client(0).send(&long).is_ok()).count();
    assert!((250..270).contains(&sent));
    stage.run(70.0);
    assert_eq!(stage.heard::<Chat>(1).len(), sent);
}

/// The mean error of eight tanks over 40 s, while `each_tick` does its worst.
fn mean_error(stage: &mut Stage, mut each_tick: impl FnMut(&mut Stage)) -> f64 {
    let mut movers: Vec<_> =
        (0..8).map(|seed| (Mover::new(Motion::Tank, 50.0, false, seed), stage.now())).collect();
    let ids: Vec<_> =
        (0..8).map(|player| stage.client(player).spawn(&Tank::default()).unwrap()).collect();
    let (end, mut errors) = (stage.now() + 42.0, Vec::new());
    while let Some(turn) = stage.next_turn(end) {
        let Turn::Player(player) = turn else {
            stage.play(turn);
            each_tick(stage);
            continue;
        };
        let now = stage.now();
        movers[player].0.tick();
        movers[player].1 = now;
        let [at, velocity] = [movers[player].0.pose.position, movers[player].0.pose.velocity]
            .map(|vector| vector.as_vec3());
        stage
            .client(player)
            .set(ids[player], &Tank { vx: velocity.x, vy: velocity.y, ..tank_at(at.x, at.y) })
            .unwrap();
        stage.play(turn);
        stage.players[player].events.clear();
        for other in (0..8).filter(|&other| other != player && now > end - 40.0) {
            let (truth, drawn) = (
                movers[other].0.pose.advanced(now - movers[other].1).position,
                stage.sees::<Tank>(player, ids[other]).unwrap(),
            );
            errors.push((truth.x - f64::from(drawn.x)).hypot(truth.y - f64::from(drawn.y)));
        }
    }
    errors.iter().sum::<f64>() / errors.len() as f64
}

#[test]
fn eight_players_keep_their_accuracy_beside_a_flood_garbage_and_a_peer_that_never_acknowledges() {
    let calm = mean_error(&mut stage(config(), 8, BROADBAND), |_| {});

    let mut stage = stage(config(), 8, BROADBAND);
    let [mut flooder, mut babbler, mut deaf] = [(); 3].map(|()| Rogue::join(&mut stage));
    let deaf_id = stage.server.clients().last().unwrap().id();
    let (mut raw, mut rng) = (stage.network.socket(None).0, fastrand::Rng::with_seed(1));
    let long = Chat { number: 0, text: Text::new(&"x".repeat(4000)).unwrap() };
    let mut ticks = 0;
    let stormy = mean_error(&mut stage, |stage| {
        ticks += 1;
        for _ in 0..20 {
            let garbage: Vec<u8> = (0..rng.usize(..60)).map(|_| rng.u8(..)).collect();
            flooder.send_state(&[]);
            babbler.send(Delivery::Unreliable, &garbage);
            raw.send(stage.server.local_addr(), &garbage);
        }
        if ticks % 100 == 0 {
            deaf.send_state(&[]);
            stage.server.send(To::Client(deaf_id), &long).ok();
        }
        [&mut flooder, &mut babbler, &mut deaf].into_iter().for_each(Rogue::pump);
    });

    println!("mean error: {:.2} cm in calm, {:.2} cm under attack", calm * 100.0, stormy * 100.0);
    assert!(stormy < calm * 1.1);
    assert_told(&flooder, Cause::Limit, "packets a second");
    assert_told(&babbler, Cause::Protocol, "protocol error");
    assert!(deaf.connection.is_none());
    assert_eq!(stage.server.stats().clients, 8);
}

#[test]
fn a_client_survives_a_broken_server_and_says_why_it_left() {
    let welcome =
        [&[2, 1][..], &[0; 16], &[0, 0, 1, 1], &[0; 8], &[1, b'r', 0, 0, 1, 0, 0, 0]].concat();
    let show =
        |slot, x| [varints(&[1, 5, CURSOR, slot, 0, 0, 0, 0]), cursor_payload(x), vec![0]].concat();
    for (message, words) in [
        (show(0, f32::NAN), "outside its range"),
        (show(1 << 40, 1.0), "beyond its limit"),
        (vec![3, 77], "unknown kind"),
        (vec![99], "unknown type"),
    ] {
        let network = panzer_sim::Network::new(1);
        let (socket, line) = network.socket(None);
        let identity = Identity::pinned(&Identity::new_key().unwrap()).unwrap();
        let mut server = Listener::new(Box::new(socket), 1, identity, Default::default(), None);
        let socket = Box::new(network.socket(Some(LAN)).0);
        let mut client = panzer::Client::on_socket(
            socket,
            line.address(),
            game::schema(),
            ClientConfig::default(),
        )
        .unwrap();
        for frame in 0..20 {
            network.advance_to(std::time::Duration::from_millis(16 * frame));
            client.update();
            let mut greeted = None;
            server.poll(&mut |incoming| {
                if let Incoming::Packet(from, Delivery::Reliable, [1, ..]) = incoming {
                    greeted = Some(from);
                }
            });
            if let Some(to) = greeted {
                let state = state_packet(1, &piece(0, &framed(&message)));
                server.run(Command::Send(to, Delivery::Reliable, &welcome));
                server.run(Command::Send(to, Delivery::Unreliable, &state));
            }
            server.flush();
        }
        let events: Vec<_> = std::iter::from_fn(|| client.poll_event()).collect();
        assert!(
            matches!(&events[..], [ClientEvent::Joined, ClientEvent::Disconnected(reason)] if reason.to_string().contains(words)),
            "{events:?}"
        );
    }
}
