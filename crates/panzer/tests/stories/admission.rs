//! Who gets in, and what the rest are told.

use panzer::{Schema, To};

use crate::harness::*;

fn refusal(stage: &mut Stage, config: ClientConfig) -> (Cause, String) {
    let player = stage.join(BROADBAND, config);
    let reason = stage.reason(player).expect("it was refused");
    assert_eq!(stage.players[player].events.len(), 1);
    (reason.cause(), reason.to_string())
}

#[test]
fn a_password_is_needed_and_must_be_right() {
    let mut stage = stage(config().password("sesame"), 0, LAN);
    stage.server.spawn("lobby", &Flag::default()).unwrap();
    assert_eq!(
        refusal(&mut stage, ClientConfig::default()),
        (Cause::Denied, "this server needs a password".into())
    );
    assert_eq!(
        refusal(&mut stage, ClientConfig::default().password("sesam")),
        (Cause::Denied, "wrong password".into())
    );
    let player = stage.join(BROADBAND, ClientConfig::default().password("sesame"));
    assert_eq!(stage.client(player).room(), Some("lobby"));
    assert_eq!(stage.server.stats().disconnects[&Cause::Denied], 2);
    assert!(
        !format!(
            "{:?}{:?}",
            config().password("sesame"),
            ClientConfig::default().password("sesame")
        )
        .contains("sesame")
    );
}

#[test]
fn a_token_names_the_player_and_holds_it_to_its_room() {
    let secret = [7; 32];
    let mut stage = stage(config().token_secret(secret), 0, LAN);
    let token =
        panzer::issue_token(&secret, "alice", Some("duel"), std::time::Duration::from_secs(3600))
            .unwrap();
    assert!(
        refusal(&mut stage, ClientConfig::default().token(&token).room("other")).1.contains("duel")
    );
    stage.join(BROADBAND, ClientConfig::default().token(token));
    let client = stage.server.clients().next().unwrap();
    assert_eq!((client.player(), client.room()), (Some("alice"), "duel"));
}

#[test]
fn a_schema_mismatch_names_the_struct_and_comments_do_not_count() {
    let header = include_str!("game.h");
    let mut stage = stage(config(), 0, LAN);
    let mut outcome = |header: String| {
        let player =
            stage.player(Schema::parse(&header).unwrap(), LAN, ClientConfig::default()).unwrap();
        let player = stage.seat(player, Default::default());
        stage.run(0.5);
        stage.reason(player).map(|reason| reason.to_string())
    };
    assert_eq!(outcome(format!("/* mine */\n\n{}", header.replace("    ", "\t"))), None);
    assert!(
        outcome(header.replace("int32_t ammo", "int16_t ammo"))
            .unwrap()
            .contains("`tank.ammo` has another type")
    );
    assert!(
        outcome(header.replace("} ping;", "} pong;")).unwrap().contains("the client has no `ping`")
    );
    let extra = "\n// @event\ntypedef struct { int n; } wave;";
    assert!(outcome(format!("{header}{extra}")).unwrap().contains("the server has no `wave`"));
}

#[test]
fn a_full_server_a_full_room_and_too_many_rooms_each_say_so() {
    let mut stage = stage(config().max_clients(3).max_clients_per_room(2).max_rooms(2), 2, LAN);
    let room = |name: &str| ClientConfig::default().room(name);
    assert_eq!(
        refusal(&mut stage, room("lobby")),
        (Cause::Full, "room \"lobby\" is full: it takes 2 clients".into())
    );
    stage.server.spawn("second", &Flag::default()).unwrap();
    assert!(refusal(&mut stage, room("third")).1.contains("no room to spare"));
    stage.join(LAN, room("second"));
    assert!(refusal(&mut stage, room("second")).1.contains("the server is full"));
}

#[test]
fn the_rules_accept_refuse_or_ignore_a_request() {
    let mut stage = stage(config().approve_joins(true), 0, LAN);
    for word in ["friend", "foe", "nobody"] {
        stage.add(BROADBAND, ClientConfig::default().password(word)).unwrap();
    }
    stage.run(1.0);
    assert!(stage.players.iter().all(|player| player.events.is_empty()));
    for event in std::mem::take(&mut stage.events) {
        let ServerEvent::JoinRequest(request) = event else { panic!("{event:?}") };
        match request.credential() {
            "friend" => stage.server.accept(request.client()).unwrap(),
            "foe" => stage.server.kick(request.client(), "not you").unwrap(),
            _ => {}
        }
    }
    stage.run(4.5);
    assert!(stage.client(0).id().is_some());
    assert_eq!(stage.reason(1).unwrap().to_string(), "not you");
    assert_eq!(stage.reason(2).unwrap().cause(), Cause::TimedOut);
}

#[test]
fn a_kick_and_a_shutdown_give_their_reasons_after_the_last_events() {
    let mut stage = stage(config(), 2, FAR);
    let first = stage.client(0).id().unwrap();
    stage.server.send(To::Room("lobby"), &chat(1)).unwrap();
    stage.server.kick(first, "be nice").unwrap();
    stage.server.shut_down("maintenance");
    stage.until(2.1, |stage| stage.server.is_empty());
    for (player, cause, text) in
        [(0, Cause::Kicked, "be nice"), (1, Cause::Shutdown, "maintenance")]
    {
        let reason = stage.reason(player).unwrap();
        assert_eq!(
            (reason.cause(), reason.to_string().as_str(), stage.heard::<Chat>(player).len()),
            (cause, text, 1)
        );
    }
    assert_eq!(refusal(&mut stage, ClientConfig::default()).0, Cause::Shutdown);
}

#[test]
fn rooms_are_made_on_demand_kept_apart_and_removed_when_empty() {
    let mut stage = stage(config(), 1, LAN);
    let other = stage.join(LAN, ClientConfig::default().room("duel"));
    stage.server.spawn("duel", &Flag::default()).unwrap();
    stage.client(other).spawn(&Tank::default()).unwrap();
    stage.client(other).send(&chat(1)).unwrap();
    stage.run(0.5);
    assert_eq!(stage.server.rooms().collect::<Vec<_>>(), ["duel", "lobby"]);
    assert_eq!((stage.players[0].events.len(), stage.client(other).all_entities().count()), (1, 2));

    stage.client(other).close();
    stage.run(0.5);
    assert_eq!(
        (stage.server.rooms().collect::<Vec<_>>(), stage.server.stats().entities),
        (vec!["lobby"], 0)
    );
    assert!(
        matches!(stage.events.last(), Some(ServerEvent::RoomClosed { room, .. }) if room == "duel")
    );
}

#[test]
fn the_most_clients_is_bounded_only_by_its_stated_limit() {
    assert!(Stage::new(game::schema(), config().max_clients(100_000), 1).is_ok());
    let error = Stage::new(game::schema(), config().max_clients(100_001), 1).err().unwrap();
    assert!(error.to_string().contains("100000"));
}

#[test]
fn a_password_and_a_token_together_are_refused_at_either_end() {
    let secret = "k".repeat(32);
    for both in [
        config().password("a").token_secret(&*secret),
        config().token_secret(&*secret).password("a"),
    ] {
        let error = Stage::new(game::schema(), both, 1).err().unwrap();
        assert!(error.to_string().contains("not both"), "{error}");
    }
    let error = stage(config(), 0, LAN).add(LAN, ClientConfig::default().token("a").password("b"));
    assert!(error.unwrap_err().to_string().contains("not both"));
}
