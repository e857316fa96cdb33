//! Saving a room and loading it: in another server, under another schema, or from a bad file.

use panzer::{ClientId, Error, RoomOptions, Schema, Server};

use crate::arcade::{self, Bullet, Raft, Rider, Rival};
use crate::camp::*;
use crate::growing::{self, numbers, record};
use crate::harness::*;

const SECRET: [u8; 32] = [7; 32];

fn token(player: &str) -> ClientConfig {
    let token = panzer::issue_token(&SECRET, player, None, Duration::from_secs(60));
    ClientConfig::default().token(token.unwrap())
}

/// Every entity's id, owner and bytes.
pub fn contents(server: &Server, room: &str) -> Vec<(EntityId, Option<ClientId>, panzer::Record)> {
    let mut all: Vec<_> =
        server.all_entities(room).map(|it| (it.id(), it.owner(), it.record())).collect();
    all.sort_by_key(|it| it.0);
    all
}

fn loads(stage: &Stage) -> Vec<(&str, f64)> {
    let loads = stage.events.iter().filter_map(|event| match event {
        ServerEvent::RoomLoaded { room, seconds, .. } => Some((room.as_str(), *seconds)),
        _ => None,
    });
    loads.collect()
}

/// A save of a lobby in which the first player has a spy, with the ticket and the spy's id.
fn with_spy(config: ServerConfig, client: ClientConfig) -> (Vec<u8>, String, EntityId) {
    let mut stage = camp(config, 0, LAN, 1);
    stage.join(LAN, client);
    let spy = Spy { diary: Text::new("dear diary").unwrap(), ..Spy::default() };
    let spy = stage.client(0).spawn(&spy).unwrap();
    stage.run(1.0);
    (stage.server.save("lobby").unwrap(), stage.client(0).ticket().unwrap(), spy)
}

#[test]
fn a_load_keeps_options_layers_and_secrets_and_tells_how_far_the_clock_has_moved() {
    let mut old = camp(config(), 0, LAN, 1);
    let options = RoomOptions::default().max_clients(3).password("pw").info([("map", "cave")]);
    old.server.open_room("den", options).unwrap();
    let open = old.server.spawn("den", &Crate { code: 77, ..Crate::default() }).unwrap();
    let hidden = old.server.spawn("den", &Sled::of(&[1, 2])).unwrap();
    let red = old.server.layer("red").unwrap();
    old.server.set_entity_layers(hidden, red).unwrap();
    old.run(5.0);

    let mut new = camp(config(), 0, LAN, 2);
    let blue = new.server.layer("blue").unwrap();
    new.server.load("copy", &old.server.save("den").unwrap()).unwrap();
    assert_eq!(contents(&new.server, "copy"), contents(&old.server, "den"));
    let room = new.server.room("copy").unwrap();
    assert_eq!(
        (room.max_clients, room.has_password, &room.info["map"][..]),
        (Some(3), true, "cave")
    );
    let player = new.join(LAN, ClientConfig::default().room("copy").room_password("pw"));
    new.server.set_client_layers(id_of(&new, player), panzer::DEFAULT_LAYER | blue).unwrap();
    new.run(1.0);
    assert_eq!(
        (new.sees::<Crate>(player, open).unwrap().code, new.sees::<Sled>(player, hidden)),
        (0, None)
    );

    let red = new.server.layer("red").unwrap();
    new.server.set_client_layers(id_of(&new, player), red).unwrap();
    new.until(1.0, |stage| stage.sees::<Sled>(player, hidden).is_some());

    let [("copy", seconds)] = loads(&new)[..] else { panic!("{:?}", new.events) };
    assert!((seconds + 5.0).abs() < 0.01, "{seconds}");
    assert!(!new.events.iter().any(|event| matches!(event, ServerEvent::RoomOpened { .. })));
    assert!(new.server.spawn("copy", &Ball::default()).unwrap() > hidden);
}

#[test]
fn riders_lifetimes_and_simulated_state_go_on_from_where_they_were() {
    let mut old = arcade::arcade(0, LAN, 1);
    let raft = old.server.spawn("lobby", &Raft { vx: 2.0, ..Raft::default() }).unwrap();
    let rider =
        old.server.spawn("lobby", &Rider { x: 1.0, on: raft.get(), ..Rider::default() }).unwrap();
    let rival =
        old.server.spawn("lobby", &Rival { run: 1, jump: true, ..Rival::default() }).unwrap();
    let bullet = old.server.spawn("lobby", &Bullet::default()).unwrap();
    old.run(0.9);

    let mut new = arcade::arcade(0, LAN, 2);
    new.run(3.0);
    let ids = new.server.load_renumbered("copy", &old.server.save("lobby").unwrap()).unwrap();
    assert!(ids.len() == 4 && ids.iter().all(|(old, new)| new > old));
    assert_eq!(new.server.get::<Rival>(ids[&rival]), old.server.get(rival));
    for (seconds, lives) in [(0.5, true), (0.55, true), (0.1, false)] {
        old.run(seconds);
        new.run(seconds);
        assert_eq!(
            [old.server.entity(bullet).is_some(), new.server.entity(ids[&bullet]).is_some()],
            [lives; 2]
        );
        let (was, is) = (
            old.server.get::<Rider>(rider).unwrap(),
            new.server.get::<Rider>(ids[&rider]).unwrap(),
        );
        assert!((was.x - is.x).abs() < 0.01 && is.on == ids[&raft].get(), "{was:?} {is:?}");
        let (was, is) = (
            old.server.get::<Rival>(rival).unwrap(),
            new.server.get::<Rival>(ids[&rival]).unwrap(),
        );
        assert!((was.x - is.x).abs() < 0.21 && was.jumps == is.jumps, "{was:?} {is:?}");
    }
}

#[test]
fn a_place_goes_to_its_ticket_and_never_to_a_stranger_with_its_id() {
    let folder = tempfile::tempdir().unwrap();
    let config = || config().key_file(folder.path().join("key"));
    let (save, ticket, spy) = with_spy(config(), ClientConfig::default());
    let secret = ticket.split('.').nth(2).unwrap();
    let bytes = u128::from_str_radix(secret, 16).unwrap().to_be_bytes();
    assert!(!save.windows(16).any(|it| it == bytes));

    let mut stage = camp(config(), 1, LAN, 2);
    stage.server.load("lobby", &save).unwrap();
    stage.run(1.0);
    assert_eq!(id_of(&stage, 0), ClientId::new(1));
    assert_ne!(stage.server.entity(spy).unwrap().owner(), Some(id_of(&stage, 0)));
    assert_eq!(stage.sees::<Spy>(0, spy).unwrap().diary, "");
    let own = stage.client(0).spawn(&Ball::default()).unwrap();

    let back = stage.join(LAN, ClientConfig::default().ticket(ticket));
    stage.run(1.0);
    assert!(matches!(stage.players[back].events[0], ClientEvent::Rejoined));
    assert_eq!(
        stage
            .client(back)
            .owned::<Spy>()
            .map(|(id, it)| (id, it.diary.to_string()))
            .collect::<Vec<_>>(),
        [(spy, "dear diary".into())]
    );
    assert!(own != spy && stage.server.entity(own).is_some());
}

#[test]
fn a_place_goes_to_its_tokens_player_or_else_times_out() {
    let config = || config().token_secret(SECRET).timeout(Duration::from_secs(3));
    let (save, _, spy) = with_spy(config(), token("ann"));
    for (player, keeps) in [("ann", true), ("bo", false)] {
        let mut stage = camp(config(), 0, LAN, 2);
        stage.server.load("lobby", &save).unwrap();
        stage.join(LAN, token(player));
        stage.run(4.0);
        let me = stage.client(0).id();
        assert_eq!(stage.server.entity(spy).map(|it| it.owner()), keeps.then_some(me));
        assert_eq!(stage.server.clients().count(), 1);
    }
}

#[test]
fn a_player_who_is_there_or_comes_from_another_room_gets_what_was_theirs() {
    let mut stage = camp(config(), 2, LAN, 1);
    let balls = [0, 1].map(|player| stage.client(player).spawn(&Ball::default()).unwrap());
    stage.server.set_room("lobby", RoomOptions::default().max_clients(2).locked(true)).unwrap();
    stage.run(1.0);
    let save = stage.server.save("lobby").unwrap();
    stage.client(1).change_room("hall").unwrap();
    stage.run(1.0);
    balls.iter().for_each(|&ball| stage.server.despawn(ball).unwrap());

    stage.server.load("lobby", &save).unwrap();
    stage.run(1.0);
    stage.events.clear();
    stage.client(1).change_room("lobby").unwrap();
    stage.run(1.0);
    let arrivals = stage.events.iter().filter_map(|event| match event {
        ServerEvent::Joined { .. } => Some("join"),
        ServerEvent::Rejoined { .. } => Some("rejoin"),
        _ => None,
    });
    assert_eq!(
        arrivals.collect::<Vec<_>>(),
        ["rejoin"],
        "the rules must not give it a second body"
    );
    assert_eq!(
        balls.map(|ball| owner(&stage, ball)),
        [0, 1].map(|player| Some(id_of(&stage, player)))
    );
    assert_eq!(stage.server.clients().count(), 2);
    edit(&mut stage, 1, balls[1], |ball: &mut Ball| ball.kicks = 5);
    stage.run(1.0);
    assert_eq!(stage.sees::<Ball>(0, balls[1]).unwrap().kicks, 5);
}

#[test]
fn an_id_or_a_room_that_is_in_use_refuses_the_whole_load() {
    let mut stage = camp(config(), 0, LAN, 1);
    stage.server.spawn("a", &Ball::default()).unwrap();
    let save = stage.server.save("a").unwrap();
    let refusal = stage.server.load("b", &save).unwrap_err().to_string();
    assert!(refusal.contains("entity 1 exists already") && refusal.contains("renumber"));
    assert!(
        stage.server.load_renumbered("a", &save).unwrap_err().to_string().contains("is in use")
    );
    assert_eq!((stage.server.rooms().count(), stage.server.stats().entities), (1, 1));
    assert!(matches!(stage.server.save("b"), Err(Error::NoSuchRoom(_))));
}

#[test]
fn fields_are_matched_by_name_and_a_load_that_would_lose_data_is_refused() {
    let (header, schema) = (growing::header(1), growing::schema(1));
    let mut old = empty(schema.clone(), config(), 1);
    let hero = record(&schema, "hero", &[("x", 3), ("hp", 300), ("count", 3), ("item[2]", 9)]);
    let hero = old.server.spawn("lobby", &hero).unwrap();
    let save = old.server.save("lobby").unwrap();
    let load = |header: String| {
        let mut new = empty(Schema::parse(&header).unwrap(), config(), 1);
        let loaded = new.server.load("lobby", &save).map_err(|error| error.to_string());
        assert_eq!(new.server.rooms().count(), usize::from(loaded.is_ok()));
        loaded.map(|()| new.server.entity(hero).unwrap().record())
    };

    assert_eq!(
        numbers(&load(growing::header(2)).unwrap(), ["x", "hp", "item[2]", "armour"]),
        [3, 300, 9, 7]
    );
    for (from, to) in
        [("int hp, mana", "double hp"), ("hp, mana", "luck, mana, hp"), ("item[4]", "item[3]")]
    {
        assert_eq!(numbers(&load(header.replace(from, to)).unwrap(), ["hp", "item[2]"]), [300, 9]);
    }
    for (from, to, words) in [
        ("hp, mana", "mana", "`hero.hp` is 300, and the schema lacks"),
        ("int hp,", "uint8_t hp; int", "`hero.hp` is 300, and the schema cannot hold"),
        ("mana;", "mana; // @range 0 100", "`hero.hp` is 300"),
        ("item[4]", "item[2]", "`hero.item[2]` is 9"),
        ("} hero;", "} knight;", "no entity `hero`"),
    ] {
        let refusal = load(header.replace(from, to)).unwrap_err();
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[test]
fn a_damaged_foreign_newer_or_oversized_file_is_refused_with_the_cause() {
    let (save, ..) = with_spy(config(), ClientConfig::default());
    let mut stage = camp(config(), 0, LAN, 1);
    let mut refusal = |bytes: &[u8]| stage.server.load("lobby", bytes).unwrap_err().to_string();
    for at in (0..save.len()).filter(|&at| at < 40 || at > save.len() - 200 || at % 50 == 0) {
        let mut flipped = save.clone();
        flipped[at] ^= 1 << (at % 8);
        let words = ["damaged", "neither a save", "of version"];
        assert!(words.iter().any(|it| refusal(&flipped).contains(it)), "byte {at}");
        assert!(at == 0 || refusal(&save[..at]).contains("ends too soon"), "{at} bytes");
    }
    let mut newer = save.clone();
    newer[8] = 2;
    let mut oversized = vec![0; (256 << 20) + 1];
    oversized[..save.len()].copy_from_slice(&save);
    let as_text: Vec<u8> = save.iter().copied().filter(|&byte| byte != b'\r').collect();
    for (bytes, words) in [
        (&b""[..], "is empty"),
        (b"\x89PNG\r\n", "neither a save nor a recording"),
        (&newer, "of version 2, and this release reads version 1"),
        (&oversized, "larger than 256 MiB"),
        (&as_text, "as text"),
        (&[&save[..], b"!"].concat(), "goes on after"),
    ] {
        assert!(refusal(bytes).contains(words), "{}", refusal(bytes));
    }
    assert_eq!((stage.server.rooms().count(), stage.server.clients().count()), (0, 0));
}
