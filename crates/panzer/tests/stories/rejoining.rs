//! A game that is killed and started again: tickets, and tokens that replace a silent session.

use panzer::{Client, ClientId, RoomOptions, Server, Status};

use crate::camp::*;
use crate::harness::*;

const SECRET: [u8; 32] = [7; 32];

fn token(player: &str) -> ClientConfig {
    ClientConfig::default()
        .token(panzer::issue_token(&SECRET, player, None, Duration::from_secs(60)).unwrap())
}

fn with_ticket(stage: &mut Stage, player: usize) -> ClientConfig {
    ClientConfig::default().ticket(stage.client(player).ticket().unwrap())
}

fn has_rejoined(stage: &Stage, player: usize) -> bool {
    matches!(stage.players[player].events.first(), Some(ClientEvent::Rejoined))
}

fn id_of(stage: &Stage, player: usize) -> Option<ClientId> {
    stage.players[player].client.id()
}

#[test]
fn a_game_that_is_killed_at_any_moment_comes_back_with_all_that_it_owned_and_can_write_it() {
    for seed in 1..=6 {
        let link = [LAN, FAR, BAD][seed as usize % 3];
        let mut stage = seated(empty(structs::schema(), config().view_radius(50.0), seed), 2, link);
        let (mut rng, mut player, client) = (fastrand::Rng::with_seed(seed), 0, id_of(&stage, 0));
        let camper = stage.client(0).spawn(&Camper::default()).unwrap();
        let spy = stage
            .client(0)
            .spawn(&Spy { x: 999.0, diary: Text::new("dear").unwrap(), ..Spy::default() })
            .unwrap();
        stage.client(1).spawn(&Camper::default()).unwrap();
        stage.server.set_room("lobby", RoomOptions::default().locked(true).max_clients(2)).unwrap();
        let mut ids = vec![camper, spy];
        for round in 1..=4 {
            let doomed = stage.client(player).spawn(&Puck::default()).unwrap();
            assert!(!ids.contains(&doomed), "an id is never used twice");
            ids.push(doomed);
            stage.run(2.0);
            stage.client(player).despawn(doomed).unwrap();
            stage.run(2.0);
            let moving = Camper { vx: 1.0, ..stage.sees(player, camper).unwrap() };
            stage.client(player).set(camper, &moving).unwrap();
            stage.run(0.3 * rng.f64());
            stage.players[player].frozen = true;
            stage.run(3.0 * rng.f64());

            let config = with_ticket(&mut stage, player);
            player = stage.join(link, config);
            assert!(has_rejoined(&stage, player) && id_of(&stage, player) == client, "seed {seed}");
            assert_eq!(
                Vec::from_iter(stage.client(player).all_owned().map(|it| it.id())),
                [camper, spy]
            );
            assert_eq!(stage.sees::<Spy>(player, spy).unwrap().diary, "dear");
            let mut state =
                Camper { x: round.into(), vx: 0.0, ..stage.sees(player, camper).unwrap() };
            state.bag[usize::from(state.count)].what = round;
            state.count += 1;
            stage.client(player).set(camper, &state).unwrap();
        }
        stage.run(3.0);
        let seen = stage.sees::<Camper>(1, camper).unwrap();
        assert_eq!((seen.x.round(), seen.count, seen.bag[3].what), (4.0, 4, 4), "seed {seed}");
        assert_eq!(stage.count(1, |it| matches!(it, ClientEvent::Transferred { .. })), 0);
        assert!(!stage.events.iter().any(|it| matches!(it, ServerEvent::Leaving { .. })));
        assert_eq!(
            stage.events.iter().filter(|it| matches!(it, ServerEvent::Rejoined { .. })).count(),
            4
        );
    }
}

#[test]
fn a_ticket_serves_one_connection_at_a_time() {
    let mut stage = stage(config(), 1, FAR);
    let (config, client) = (with_ticket(&mut stage, 0), id_of(&stage, 0));
    let thief = stage.join(FAR, config.clone());
    assert!(
        !has_rejoined(&stage, thief) && id_of(&stage, thief) != client && stage.reason(0).is_none()
    );

    stage.players[0].frozen = true;
    let rivals = [(); 3].map(|()| stage.add(LAN, config.clone()).unwrap());
    stage.run(4.0);
    assert_eq!(rivals.iter().filter(|&&it| id_of(&stage, it) == client).count(), 1);
    assert!(rivals.iter().all(|&it| stage.client(it).status() == Status::Joined));

    stage.players[0].frozen = false;
    stage.until(5.0, |stage| stage.reason(0).is_some());
    assert_eq!(stage.reason(0).unwrap().cause(), Cause::Replaced);
}

#[test]
fn a_ticket_that_has_expired_left_or_been_kicked_makes_an_ordinary_join() {
    let mut stage = stage(config(), 3, LAN);
    let configs = [0, 1, 2].map(|player| with_ticket(&mut stage, player));
    stage.client(1).close();
    stage.server.kick(id_of(&stage, 2).unwrap(), "out").unwrap();
    stage.players[0].frozen = true;
    stage.run(10.5);
    for config in configs {
        let player = stage.join(LAN, config);
        assert!(matches!(stage.players[player].events[0], ClientEvent::Joined));
    }
}

#[test]
fn a_ticket_needs_no_fresh_token_but_does_not_let_another_player_in() {
    let mut stage = empty(game::schema(), config().token_secret(SECRET), 1);
    stage.join(LAN, token("ann"));
    let ticket = stage.client(0).ticket().unwrap();
    stage.players[0].frozen = true;
    let bo = stage.join(LAN, token("bo").ticket(&ticket));
    let ann = stage.join(LAN, ClientConfig::default().token("expired").ticket(&ticket));
    assert!(!has_rejoined(&stage, bo) && has_rejoined(&stage, ann));
    assert_eq!(stage.server.client(id_of(&stage, ann).unwrap()).unwrap().player(), Some("ann"));
    let stranger = stage.join(LAN, ClientConfig::default().ticket(&ticket));
    assert_eq!(stage.reason(stranger).unwrap().cause(), Cause::Denied);
}

#[test]
fn a_tokens_player_replaces_its_silent_session_but_not_one_that_is_running() {
    let mut stage = empty(game::schema(), config().token_secret(SECRET).max_clients_per_room(1), 1);
    stage.join(FAR, token("ann"));
    let second = stage.join(FAR, token("ann"));
    assert_eq!((stage.reason(0), stage.reason(second).unwrap().cause()), (None, Cause::Full));

    stage.players[0].frozen = true;
    let third = stage.join(FAR, token("ann"));
    assert!(matches!(stage.players[third].events[0], ClientEvent::Joined));
    let was_replaced = |it: &ServerEvent| matches!(it, ServerEvent::Left { reason, .. } if reason.cause() == Cause::Replaced);
    assert!(stage.events.iter().any(was_replaced) && stage.server.stats().clients == 1);
}

#[test]
fn a_ticket_goes_to_no_bare_address_and_to_no_other_server() {
    let mut stage = stage(config(), 1, LAN);
    let ticket = stage.client(0).ticket().unwrap();
    let by_ticket = || ClientConfig::default().ticket(&ticket);
    for config in [by_ticket(), ClientConfig::default().room("den").room_password("x")] {
        assert!(!format!("{config:?}").contains(&ticket));
        let client = Client::connect("192.0.2.1:2809", game::schema(), config).unwrap();
        assert!(
            matches!(client.status(), Status::Disconnected(reason) if reason.cause() == Cause::Identity)
        );
    }

    // This server would take the secret, if it were sent.
    let other = Server::bind("127.0.0.1:0", game::schema(), config()).unwrap();
    let name = other.local_invite().trust.server_name().unwrap();
    let foreign = format!("{}.{name}", ticket.rsplit_once('.').unwrap().0);
    stage.players[0].frozen = true;
    let [first, second] = [ClientConfig::default().ticket(foreign), by_ticket()]
        .map(|config| stage.join(LAN, config));
    assert!(!has_rejoined(&stage, first) && has_rejoined(&stage, second));
}
