//! Rooms' options, quick joins and draining.

use panzer::{Error, RoomOptions, Server};

use crate::harness::*;

fn options() -> RoomOptions {
    RoomOptions::default()
}

fn quick(info: &[(&str, &str)]) -> ClientConfig {
    ClientConfig::default().quick_join(info)
}

fn named(room: &str, password: &str) -> ClientConfig {
    ClientConfig::default().room(room).room_password(password)
}

/// The room that a new client gets into, or why it does not.
fn enter(stage: &mut Stage, config: ClientConfig) -> Result<String, (Cause, String)> {
    let player = stage.join(LAN, config);
    match stage.reason(player) {
        Some(reason) => Err((reason.cause(), reason.to_string())),
        None => Ok(stage.client(player).room().unwrap().into()),
    }
}

fn sizes(server: &Server) -> Vec<usize> {
    let matches = server.rooms().filter(|&name| name != "lobby");
    let mut sizes: Vec<_> = matches.map(|name| server.room(name).unwrap().clients).collect();
    sizes.sort_unstable();
    sizes
}

fn four_a_room(server: &mut Server, event: ServerEvent) {
    match event {
        ServerEvent::RoomOpened { room, .. } if room != "lobby" => {
            server.set_room(&room, options().max_clients(4)).unwrap()
        }
        ServerEvent::JoinRequest(request) => _ = server.accept(request.client()),
        ServerEvent::Joined { room, .. } => {
            assert!(room == "lobby" || server.room(&room).unwrap().clients <= 4)
        }
        _ => {}
    }
}

#[test]
fn a_crowd_that_comes_at_once_fills_rooms_to_the_size_that_the_rules_then_give_them() {
    for (approves, is_moving, seed) in (0..8).map(|it| (it & 1 == 1, it & 2 == 2, it)) {
        let mut stage = empty(game::schema(), config().approve_joins(approves), seed);
        stage.tick = Duration::from_millis(50);
        let link = if seed < 4 { LAN } else { FAR };
        for _ in 0..14 {
            stage.add(link, if is_moving { ClientConfig::default() } else { quick(&[]) }).unwrap();
        }
        stage.rule(3.0, four_a_room);
        for player in (0..14).filter(|_| is_moving) {
            stage.client(player).quick_join(&[]).unwrap();
        }
        stage.rule(3.0, four_a_room);
        assert_eq!(sizes(&stage.server), [2, 4, 4, 4], "seed {seed}");
    }
}

#[test]
fn in_a_race_for_a_named_room_the_losers_are_told_that_it_is_full() {
    for (approves, is_moving) in [(false, false), (false, true), (true, false), (true, true)] {
        let mut stage = empty(game::schema(), config().approve_joins(approves), 1);
        stage.tick = Duration::from_millis(50);
        for _ in 0..6 {
            stage.add(LAN, named(if is_moving { "lobby" } else { "den" }, "")).unwrap();
        }
        stage.rule(2.0, four_a_room);
        for player in (0..6).filter(|_| is_moving) {
            stage.client(player).change_room("den").unwrap();
        }
        stage.rule(2.0, four_a_room);
        let is_told = |event: &ClientEvent| matches!(event, ClientEvent::Disconnected(reason) | ClientEvent::RoomRefused { reason, .. } if reason.cause() == Cause::Full);
        assert_eq!(sizes(&stage.server), [4]);
        assert_eq!((0..6).map(|player| stage.count(player, is_told)).sum::<usize>(), 2);
    }
}

#[test]
fn a_quick_join_takes_the_fullest_match_and_skips_rooms_that_are_not_for_it() {
    let mut stage = stage(config(), 1, LAN);
    let ctf = || options().info([("mode", "ctf"), ("map", "sea")]);
    for (name, options, clients) in [
        ("full", ctf().max_clients(2), 2),
        ("locked", ctf(), 2),
        ("secret", ctf(), 2),
        ("unlisted", ctf().listed(false), 2),
        ("other", options().info([("mode", "race")]), 2),
        ("plain", options(), 4),
        ("empty", ctf(), 0),
        ("busy", ctf(), 1),
    ] {
        stage.server.open_room(name, options).unwrap();
        (0..clients).for_each(|_| _ = enter(&mut stage, named(name, "")).unwrap());
    }
    stage.server.set_room("locked", options().locked(true)).unwrap();
    stage.server.set_room("secret", options().password("x")).unwrap();
    assert_eq!(enter(&mut stage, quick(&[("mode", "ctf")])).unwrap(), "busy");
    assert_eq!(
        enter(&mut stage, quick(&[("map", "sea"), ("mode", "ctf"), ("any", "")])).unwrap(),
        "busy"
    );
    assert_eq!(enter(&mut stage, quick(&[])).unwrap(), "busy");
    assert_eq!(enter(&mut stage, quick(&[("map", "sea"), ("mode", "race")])).unwrap(), "quick 1");
    assert_eq!(stage.server.room("quick 1").unwrap().info["map"], "sea");

    let last = stage.players.len() - 2;
    stage.client(last).quick_join(&[("mode", "ctf")]).unwrap();
    stage.run(0.5);
    assert_eq!(stage.client(last).room(), Some("empty"), "it leaves the room that it is in");
}

#[test]
fn a_quick_join_obeys_a_tokens_room() {
    let secret = [7; 32];
    let mut stage = empty(game::schema(), config().token_secret(secret), 1);
    let token =
        panzer::issue_token(&secret, "ann", Some("final"), Duration::from_secs(60)).unwrap();
    assert_eq!(enter(&mut stage, quick(&[]).token(token)).unwrap(), "final");
    stage.client(0).quick_join(&[]).unwrap();
    stage.until(1.0, |stage| {
        stage.count(0, |it| matches!(it, ClientEvent::RoomRefused { .. })) == 1
    });
}

#[test]
fn a_password_and_a_lock_stop_clients_but_not_the_rules() {
    let mut stage = stage(config(), 1, LAN);
    stage.server.open_room("den", options().password("sesame")).unwrap();
    stage.run(11.0);
    assert!(enter(&mut stage, named("den", "")).unwrap_err().1.contains("needs a password"));
    assert!(enter(&mut stage, named("den", "barley")).unwrap_err().1.contains("wrong password"));
    assert_eq!(enter(&mut stage, named("den", "sesame")).unwrap(), "den");
    assert!(matches!(stage.server.open_room("den", options()), Err(Error::Limit(_))));

    stage.server.set_room("den", options().locked(true)).unwrap();
    assert_eq!(
        enter(&mut stage, named("den", "sesame")).unwrap_err(),
        (Cause::Denied, "room \"den\" is locked".into())
    );
    let id = stage.client(0).id().unwrap();
    stage.server.change_room(id, "den").unwrap();
    stage.run(0.5);
    assert_eq!(stage.client(0).room(), Some("den"));
}

#[test]
fn guesses_at_a_password_are_limited_and_then_even_the_right_one_is_not_read() {
    let mut stage = stage(config(), 1, LAN);
    stage.server.open_room("den", options().password("sesame")).unwrap();
    for guess in ["a", "b", "c", "d", "e", "f", "sesame"] {
        stage.client(0).change_room_with_password("den", guess).unwrap();
    }
    stage.run(2.5);
    let causes = [Cause::Denied, Cause::Limit].map(|cause| {
        stage.count(
            0,
            |it| matches!(it, ClientEvent::RoomRefused { reason, .. } if reason.cause() == cause),
        )
    });
    assert_eq!((causes, stage.server.stats().dropped["password_guesses"]), ([5, 2], 2));
    stage.client(0).change_room_with_password("den", "sesame").unwrap();
    stage.run(0.5);
    assert_eq!(stage.client(0).room(), Some("den"));
}

#[test]
fn closing_a_room_kicks_those_in_it_or_on_their_way_but_not_those_moved_out() {
    let mut stage = stage(config(), 1, LAN);
    stage.server.open_room("den", options().keep(true)).unwrap();
    (0..2).for_each(|_| _ = enter(&mut stage, named("den", "")));
    let [coming, going] = [0, 1].map(|player| stage.client(player).id().unwrap());
    stage.server.change_room(coming, "den").unwrap();
    stage.server.change_room(going, "attic").unwrap();
    stage.server.close_room("den", "over").unwrap();
    stage.run(0.5);
    let reasons = [0, 1, 2].map(|player| stage.reason(player).map(|it| it.to_string()));
    assert_eq!(reasons, [Some("over".into()), None, Some("over".into())]);
    assert_eq!(Vec::from_iter(stage.server.rooms()), ["attic"]);
    assert!(matches!(stage.server.close_room("den", ""), Err(Error::NoSuchRoom(_))));
}

#[test]
fn a_room_that_is_closed_and_opened_again_at_once_has_its_events_in_order() {
    let mut stage = stage(config(), 0, LAN);
    stage.server.open_room("den", options()).unwrap();
    stage.server.close_room("den", "").unwrap();
    stage.server.open_room("den", options().keep(true)).unwrap();
    stage.run(11.0);
    let are_openings = stage.events.iter().map(|it| matches!(it, ServerEvent::RoomOpened { .. }));
    assert_eq!(Vec::from_iter(are_openings), [true, false, true]);
    assert!(stage.server.room("den").is_some());
}

#[test]
fn the_list_fits_its_message_however_much_the_rooms_say() {
    let mut stage = stage(config().list_rooms(true), 1, LAN);
    for number in 0..300 {
        let info = [("motto", "x".repeat(500))];
        stage.server.open_room(&format!("{number:064}"), options().keep(true).info(info)).unwrap();
    }
    stage.run_with(4.0, |stage, _| _ = stage.client(0).rooms());
    let listed = stage.client(0).rooms();
    assert!((50..256).contains(&listed.len()) && listed.last().unwrap().name == "lobby");
    let before = stage.server.stats().bytes_out;
    stage.run_with(4.0, |stage, _| _ = stage.client(0).rooms());
    assert!(
        stage.server.stats().bytes_out - before < 10_000,
        "a list that is the same is not sent again"
    );
}

#[test]
fn a_draining_server_opens_no_room_but_fills_those_that_it_has() {
    let mut stage = stage(config(), 0, LAN);
    enter(&mut stage, quick(&[("mode", "ctf")])).unwrap();
    stage.server.drain();
    assert_eq!(enter(&mut stage, quick(&[("mode", "ctf")])).unwrap(), "quick 1");
    for config in [quick(&[("mode", "race")]), named("den", "")] {
        let (cause, text) = enter(&mut stage, config).unwrap_err();
        assert!(cause == Cause::Shutdown && text.contains("draining"), "{text}");
    }
    assert!(stage.server.open_room("den", options()).is_err() && stage.server.is_draining());
}

#[test]
fn endpoints_can_be_shared_between_threads_and_structs_take_more_derives() {
    use serde::Serialize;
    panzer::schema!(#[derive(serde::Serialize, serde::Deserialize, Clone)] mod saved = "examples/game.h");
    fn is_shared<T: Send + Sync + 'static>() {}
    fn to_json(value: &impl Serialize) -> String {
        serde_json::to_string(value).unwrap()
    }

    is_shared::<(panzer::Client, Server)>();
    let chat = saved::Chat { text: Text::new("Zoë").unwrap() };
    assert_eq!(to_json(&chat), r#"{"text":"Zoë"}"#);
    assert_eq!(serde_json::from_str::<saved::Chat>(&to_json(&chat)).unwrap(), chat);
}
