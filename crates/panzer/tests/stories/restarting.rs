//! A server that keeps its state is stopped or killed, and another carries on.

use std::fs;

use panzer::{ClientId, Error, Network, RoomOptions, Schema, Server};
use tempfile::TempDir;

use crate::arcade::{self, Hopper, Rival, Walker};
use crate::camp::{self, *};
use crate::growing::{self, numbers, record, seen, write};
use crate::harness::*;
use crate::saving::contents;

/// Where a stage's servers keep their state.
pub struct Keeper {
    folder: TempDir,
    config: ServerConfig,
    address: String,
}

impl Keeper {
    pub fn new(schema: Schema, config: ServerConfig, seed: u64) -> (Self, Stage) {
        let mut stage = empty(schema.clone(), ServerConfig::default(), seed);
        let folder = tempfile::tempdir().unwrap();
        let config = config.state(folder.path()).network(&Network::around(stage.network.clone()));
        let keeper = Self { folder, config, address: "10.9.9.9:2809".into() };
        keeper.start(&mut stage, schema).unwrap();
        (keeper, stage)
    }

    pub fn file(&self) -> std::path::PathBuf {
        self.folder.path().join("state")
    }

    pub fn start(&self, stage: &mut Stage, schema: Schema) -> Result<(), Error> {
        let address = self.address.parse().unwrap();
        let (socket, line) = stage.network.listen(address).unwrap();
        stage.server = Server::on_socket(Box::new(socket), address, schema, self.config.clone())?;
        stage.server_line = line;
        stage.events.clear();
        Ok(())
    }

    /// Leaves a server on the stage that nobody can reach.
    pub fn stop(&self, stage: &mut Stage) {
        stage.server.shut_down("upgrading");
        stage.until(3.0, |stage| stage.server.is_empty());
        stage.server = empty(Schema::tanks(), config(), 0).server;
    }

    pub fn kill(&self, stage: &mut Stage) {
        let last_save = fs::read(self.file()).unwrap();
        stage.server_line.cut(true, true);
        stage.server = empty(Schema::tanks(), config(), 0).server;
        fs::write(self.file(), last_save).unwrap();
    }

    /// Starts the next server, and runs until every player is back.
    pub fn resume(&self, stage: &mut Stage, schema: Schema) {
        self.start(stage, schema).unwrap();
        stage.run(4.0);
        assert!(stage.players.iter().all(|it| it.client.status() == panzer::Status::Joined));
    }
}

fn camp(players: usize, link: LinkProfile) -> (Keeper, Stage) {
    let (keeper, stage) = Keeper::new(camp::structs::schema(), config(), 1);
    (keeper, seated(stage, players, link))
}

fn names(events: &[impl std::fmt::Debug]) -> Vec<String> {
    events.iter().map(|it| format!("{it:?}").split(['(', ' ']).next().unwrap().into()).collect()
}

fn trail(number: f32) -> Trail {
    let mut trail = Trail { count: 1, ..Trail::default() };
    trail.xs[0] = number;
    trail
}

#[test]
fn players_carry_on_with_the_same_ids_and_see_nothing_come_or_go() {
    let (keeper, mut stage) = camp(2, FAR);
    let sled = placed(&mut stage, &Sled::of(&[1, 2]));
    let camper = stage.client(0).spawn(&Camper::default()).unwrap();
    stage.run(1.0);
    let (before, invite, time) =
        (contents(&stage.server, "lobby"), stage.server.invite(), stage.server.time());
    stage.players.iter_mut().for_each(|player| player.events.clear());
    stage.events.clear();

    stage.server.shut_down("upgrading");
    stage.until(1.0, |stage| stage.server.is_empty());
    assert_eq!(names(&stage.events), [""; 0]);
    keeper.stop(&mut stage);
    stage.run(3.0);
    keeper.start(&mut stage, camp::structs::schema()).unwrap();
    assert!((3.0..4.0).contains(&(stage.server.time() - time).as_secs_f64()));
    stage.run_with(2.0, |stage, _| {
        assert!(stage.sees::<Sled>(1, sled).is_some() && stage.sees::<Camper>(1, camper).is_some())
    });

    assert_eq!(names(&stage.events), ["RoomLoaded", "Rejoined", "Rejoined"]);
    for player in &stage.players {
        assert_eq!(names(&player.events), ["Reconnecting", "Reconnected"]);
        assert!(
            (player.client.server_time().as_secs_f64() - stage.server.time().as_secs_f64()).abs()
                < 0.05
        );
    }
    assert_eq!((contents(&stage.server, "lobby"), stage.server.invite()), (before, invite));
    stage.run(15.0);
    assert_eq!(stage.server.clients().count(), 2);
}

#[test]
fn all_that_is_done_around_a_stop_counts_exactly_once() {
    for seed in 0..6 {
        let (keeper, stage) = Keeper::new(camp::structs::schema(), config(), seed);
        let mut stage = seated(stage, 2, FAR);
        let [chest, bag] =
            [&[1, 2, 3][..], &[]].map(|items| stage.client(0).spawn(&Sled::of(items)).unwrap());
        let doomed = stage.client(0).spawn(&Ball::default()).unwrap();
        stage.run(1.0);
        let mut sent = 0;
        let mut chatter = |stage: &mut Stage, seconds: f64| {
            stage.run_with(seconds, |stage, turn| {
                if turn == Turn::Player(0) {
                    sent += 1;
                    stage.client(0).send(&trail(sent as f32)).unwrap();
                }
            });
        };
        chatter(&mut stage, 0.5);
        stage.server.shut_down("upgrading");
        chatter(&mut stage, 0.5);
        keeper.stop(&mut stage);

        edit(&mut stage, 0, chest, |it: &mut Sled| *it = Sled { gold: 8, ..Sled::of(&[1, 3]) });
        edit(&mut stage, 0, bag, |it: &mut Sled| *it = Sled { gold: 9, ..Sled::of(&[2]) });
        stage.client(0).release(chest).unwrap();
        stage.client(0).despawn(doomed).unwrap();
        let cart = stage.client(0).spawn(&Cart::default()).unwrap();
        chatter(&mut stage, 0.5);
        keeper.start(&mut stage, camp::structs::schema()).unwrap();
        let gift = stage.server.get::<Sled>(bag).unwrap().with(|items| items.push(7));
        stage.server.set(bag, &gift).unwrap();
        stage.players[1].frozen = true;
        chatter(&mut stage, 2.0);
        stage.players[1].frozen = false;
        stage.run(3.0);

        let heard: Vec<_> = stage.heard::<Trail>(1).iter().map(|it| it.xs[0] as u32).collect();
        assert_eq!(heard, Vec::from_iter(1..=sent), "seed {seed}");
        for player in 0..2 {
            let [chest, bag] = [chest, bag].map(|id| stage.sees::<Sled>(player, id).unwrap());
            let mut items = bag.items();
            items.sort_unstable();
            assert_eq!(
                (chest.items(), chest.gold, items, bag.gold),
                (vec![1, 3], 8, vec![2, 7], 9)
            );
            assert!(
                stage.sees::<Ball>(player, doomed).is_none()
                    && stage.sees::<Cart>(player, cart).is_some()
            );
        }
        assert_eq!([chest, bag].map(|id| owner(&stage, id)), [None, Some(id_of(&stage, 0))]);
    }
}

#[test]
fn after_a_crash_the_room_goes_back_as_a_whole_and_no_id_or_time_is_used_again() {
    let (keeper, mut stage) = camp(2, BROADBAND);
    let chest = placed(&mut stage, &Sled::of(&[1]));
    let bag = stage.client(0).spawn(&Sled::of(&[])).unwrap();
    stage.run(4.0);
    let saved = fs::read(keeper.file()).unwrap();
    while fs::read(keeper.file()).unwrap() == saved {
        stage.run(0.05);
    }
    stage.server.set(chest, &Sled::of(&[])).unwrap();
    edit(&mut stage, 0, bag, |it: &mut Sled| *it = Sled { gold: 5, ..Sled::of(&[1]) });
    let (body, cart) = (
        stage.client(0).spawn(&Camper::default()).unwrap(),
        stage.client(0).spawn(&Cart::default()).unwrap(),
    );
    let lost = placed(&mut stage, &Ball::default());
    let late = stage.join(LAN, ClientConfig::default());
    let (late_id, time) = (id_of(&stage, late), stage.server.time());

    keeper.kill(&mut stage);
    keeper.start(&mut stage, camp::structs::schema()).unwrap();
    assert!(
        stage.server.time() > time && stage.server.spawn("lobby", &Ball::default()).unwrap() > lost
    );
    stage.run(5.0);
    for player in 0..2 {
        let [chest, bag] = [chest, bag].map(|id| stage.sees::<Sled>(player, id).unwrap());
        assert_eq!((chest.items(), bag.items(), bag.gold), (vec![1], vec![], 0));
        assert_eq!(
            [body, cart, lost].map(|id| stage.client(player).entity(id).is_some()),
            [true, false, false]
        );
    }
    assert_eq!(stage.count(0, |event| matches!(event, ClientEvent::Corrected { .. })), 1);
    assert_eq!(stage.reason(late).unwrap().cause(), Cause::TimedOut);
    let newcomer = stage.join(LAN, ClientConfig::default());
    assert!(id_of(&stage, newcomer) > late_id);
}

#[test]
fn a_crash_loses_at_most_five_seconds() {
    for seconds in [0.5, 3.9, 4.1, 7.9, 11.0] {
        let (keeper, mut stage) = camp(0, LAN);
        stage.server.open_room("lobby", RoomOptions::default().keep(true)).unwrap();
        let (clock, began) = (stage.server.spawn("lobby", &Ball::default()).unwrap(), stage.now());
        stage.run(4.0);
        stage.run_with(seconds, |stage, _| {
            stage
                .server
                .set(
                    clock,
                    &Ball { kicks: (10.0 * (stage.now() - began)) as u16, ..Ball::default() },
                )
                .unwrap();
        });
        let kicks = stage.server.get::<Ball>(clock).unwrap().kicks;
        keeper.kill(&mut stage);
        keeper.start(&mut stage, camp::structs::schema()).unwrap();
        assert!(kicks - stage.server.get::<Ball>(clock).unwrap().kicks <= 50);
    }
}

#[test]
fn held_keys_go_on_moving_and_a_walk_during_the_restart_is_no_cheat() {
    let (keeper, stage) = Keeper::new(arcade::structs::schema(), config(), 1);
    let mut stage = seated(stage, 2, FAR);
    let teach = |server: &mut Server| {
        server.simulate(arcade::hop).and(server.simulate(arcade::compete)).unwrap()
    };
    teach(&mut stage.server);
    for player in 0..2 {
        stage
            .client(player)
            .simulate(arcade::hop)
            .and(stage.client(player).simulate(arcade::compete))
            .unwrap();
    }
    let hopper = stage.client(0).spawn(&Hopper { jump: true, ..Hopper::default() }).unwrap();
    let rival = stage.client(0).spawn(&Rival { jump: true, ..Rival::default() }).unwrap();
    let walker = stage.client(0).spawn(&Walker { vx: -5.0, ..Walker::default() }).unwrap();
    stage.run(1.0);
    keeper.stop(&mut stage);
    edit(&mut stage, 0, walker, |it: &mut Walker| it.vx = 5.0);
    edit(&mut stage, 0, rival, |it: &mut Rival| it.run = 1);
    stage.run(4.0);
    keeper.start(&mut stage, arcade::structs::schema()).unwrap();
    teach(&mut stage.server);
    stage.run(5.0);

    let jumps = |stage: &Stage| {
        [
            stage.sees::<Hopper>(1, hopper).unwrap().jumps,
            stage.sees::<Rival>(1, rival).unwrap().jumps,
        ]
    };
    let before = jumps(&stage);
    stage.run(2.1);
    assert!(jumps(&stage).iter().zip(before).all(|(now, then)| now - then >= 3));
    assert_eq!(
        [0, 1].map(|player| stage.sees::<Rival>(player, rival).unwrap().x),
        [arcade::WALL; 2]
    );
    let [own, seen] = [0, 1].map(|player| stage.sees::<Walker>(player, walker).unwrap().x);
    assert!(own > 45.0 && (own - seen).abs() < 0.3, "{own} {seen}");
    assert_eq!(stage.server.stats().speed_corrections, 0);
    assert_eq!(stage.server.stats().clients_peak, stage.players.len());
}

#[test]
fn an_upgrade_to_a_grown_schema_takes_old_and_new_clients_along() {
    let (keeper, mut stage) = Keeper::new(growing::schema(1), config(), 1);
    let [old, new] = [1, 2].map(|version| growing::seat(&mut stage, growing::schema(version), FAR));
    let first =
        stage.client(old).spawn(&record(&growing::schema(1), "hero", &[("hp", 1)])).unwrap();
    let second = record(&growing::schema(2), "hero", &[("armour", 2), ("gems", 1), ("gem[0]", 3)]);
    let second = stage.client(new).spawn(&second).unwrap();
    stage.run(1.0);
    keeper.stop(&mut stage);
    write(&mut stage, old, first, &[("hp", 4)]);
    keeper.resume(&mut stage, growing::schema(2));

    assert_eq!([old, new].map(|player| stage.client(player).schema_version()), [Some(1), Some(2)]);
    assert_eq!(numbers(&seen(&stage, new, first), ["hp", "armour"]), [4, 7]);
    assert_eq!(
        numbers(&stage.server.entity(second).unwrap().record(), ["armour", "gem[0]"]),
        [2, 3]
    );

    keeper.stop(&mut stage);
    let refusal = keeper.start(&mut stage, growing::schema(1)).unwrap_err().to_string();
    assert!(refusal.contains("`hero.armour` is 2"), "{refusal}");
    let keeper = Keeper { config: keeper.config.clone().oldest_schema(2), ..keeper };
    keeper.start(&mut stage, growing::schema(2)).unwrap();
    stage.run(3.0);
    assert_eq!(
        [old, new].map(|player| stage.reason(player).map(|it| it.cause())),
        [Some(Cause::Schema), None]
    );
}

#[test]
fn rules_that_build_their_world_at_the_start_do_not_build_it_twice() {
    let (keeper, mut stage) = Keeper::new(camp::structs::schema(), config(), 1);
    let build = |server: &mut Server, balls: usize| {
        server.open_room("yard", RoomOptions::default().info([("phase", "waiting")])).unwrap();
        (0..balls).map(|_| server.spawn("yard", &Ball::default()).unwrap()).collect::<Vec<_>>()
    };
    let balls = build(&mut stage.server, 2);
    stage.run(0.1);
    stage.server.set(balls[0], &Ball { kicks: 3, ..Ball::default() }).unwrap();
    stage.server.despawn(balls[1]).unwrap();
    stage.server.set_room("yard", RoomOptions::default().info([("phase", "playing")])).unwrap();
    keeper.stop(&mut stage);

    keeper.start(&mut stage, camp::structs::schema()).unwrap();
    let again = build(&mut stage.server, 3);
    assert_eq!(again[..2], balls);
    let kicks: Vec<_> =
        stage.server.entities::<Ball>("yard").map(|(id, it)| (id, it.kicks)).collect();
    assert_eq!(kicks, [(balls[0], 3), (again[2], 0)]);
    assert_eq!(stage.server.room("yard").unwrap().info["phase"], "playing");
}

#[test]
fn a_spawn_that_a_new_build_puts_among_the_old_ones_is_made_and_doubles_none() {
    let (keeper, mut stage) = Keeper::new(camp::structs::schema(), config(), 1);
    let builds: [(&[u16], &[u16]); 4] = [
        (&[10, 20, 30], &[10, 20, 30]),
        (&[5, 10, 20, 25, 30], &[5, 10, 20, 25, 30]),
        (&[30, 25, 20, 10, 5], &[5, 10, 20, 25, 30]),
        // As from rules that choose at random.
        (&[7, 5, 8, 30, 9], &[5, 10, 20, 25, 30]),
    ];
    for (spawned, world) in builds {
        for &kicks in spawned {
            stage.server.spawn("yard", &Ball { kicks, ..Ball::default() }).unwrap();
        }
        stage.run(0.1);
        let mut kicks: Vec<_> =
            stage.server.entities::<Ball>("yard").map(|(_, it)| it.kicks).collect();
        kicks.sort_unstable();
        assert_eq!(kicks, world);
        keeper.stop(&mut stage);
        keeper.start(&mut stage, camp::structs::schema()).unwrap();
    }
}

#[test]
fn a_game_that_restarts_too_comes_back_by_its_ticket() {
    let (keeper, mut stage) = camp(1, LAN);
    let (ball, ticket) =
        (stage.client(0).spawn(&Ball::default()).unwrap(), stage.client(0).ticket().unwrap());
    stage.run(5.0);
    stage.players[0].frozen = true;
    keeper.kill(&mut stage);
    keeper.start(&mut stage, camp::structs::schema()).unwrap();
    let back = stage.join(LAN, ClientConfig::default().ticket(ticket));
    assert_eq!(
        (id_of(&stage, back), stage.client(back).owned::<Ball>().count()),
        (ClientId::new(1), 1)
    );
    assert!(stage.client(back).spawn(&Ball::default()).unwrap() > ball);
}

#[test]
fn a_request_is_answered_by_the_next_server_or_ends_with_the_last() {
    let schema = Schema::parse(
        "typedef struct { int n; } yes;\n// @event @reply yes\ntypedef struct { int n; } ask;",
    )
    .unwrap();
    let (keeper, stage) = Keeper::new(schema.clone(), config(), 1);
    let mut stage = seated(stage, 1, FAR);
    let unanswered = stage.client(0).request(&record(&schema, "ask", &[])).unwrap();
    stage.run(0.5);
    keeper.stop(&mut stage);
    let unsent = stage.client(0).request(&record(&schema, "ask", &[])).unwrap();
    keeper.start(&mut stage, schema.clone()).unwrap();
    stage.rule(3.0, |server, event| {
        if let ServerEvent::Game(event) = event {
            server.reply(&event, &record(&schema, "yes", &[])).unwrap();
        }
    });
    let ends = stage.players[0].events.iter().filter_map(|event| match event {
        ClientEvent::Replied { request, reply, .. } => {
            Some((*request, reply.as_ref().err().map(|it| it.cause())))
        }
        _ => None,
    });
    assert_eq!(ends.collect::<Vec<_>>(), [(unanswered, Some(Cause::Shutdown)), (unsent, None)]);
}

#[test]
fn a_damaged_state_is_an_error_and_is_never_replaced() {
    let (keeper, mut stage) = camp(1, LAN);
    keeper.stop(&mut stage);
    let whole = fs::read(keeper.file()).unwrap();
    let mut flipped = whole.clone();
    *flipped.last_mut().unwrap() ^= 1;
    for bytes in [&flipped[..], &whole[..whole.len() - 1], &[]] {
        fs::write(keeper.file(), bytes).unwrap();
        let refusal = keeper.start(&mut stage, camp::structs::schema()).unwrap_err().to_string();
        assert!(refusal.contains("It is left as it is"), "{refusal}");
        assert_eq!(fs::read(keeper.file()).unwrap(), bytes);
    }
}

#[test]
fn a_folder_serves_one_server_and_only_its_owner_can_read_it() {
    let (keeper, stage) = camp(1, LAN);
    let second = Server::bind("10.9.9.8:2809", Schema::tanks(), keeper.config.clone());
    assert!(second.unwrap_err().to_string().contains("another server is using it"));
    #[cfg(unix)]
    for entry in keeper.folder.path().read_dir().unwrap() {
        let permissions = entry.unwrap().metadata().unwrap().permissions();
        assert_eq!(std::os::unix::fs::PermissionsExt::mode(&permissions) & 0o077, 0);
    }
    drop(stage);
}

#[test]
fn a_disk_that_fails_leaves_the_last_save_and_the_match_goes_on() {
    let (keeper, mut stage) = camp(1, LAN);
    let (saved, obstacle) = (fs::read(keeper.file()).unwrap(), keeper.file().with_extension("new"));
    fs::create_dir(&obstacle).unwrap();
    let ball = placed(&mut stage, &Ball::default());
    stage.run(9.0);
    assert!(stage.sees::<Ball>(0, ball).is_some() && stage.server.stats().dropped["saves"] >= 2);
    assert_eq!(fs::read(keeper.file()).unwrap(), saved);
    fs::remove_dir(obstacle).unwrap();
    stage.run(4.1);
    assert_ne!(fs::read(keeper.file()).unwrap(), saved);
}

#[test]
fn the_rules_can_move_a_player_who_is_not_back_yet() {
    let (keeper, mut stage) = camp(1, LAN);
    let client = id_of(&stage, 0);
    keeper.stop(&mut stage);
    keeper.start(&mut stage, camp::structs::schema()).unwrap();
    stage.server.change_room(client, "cave").unwrap();
    stage.run(4.0);
    let player = stage.client(0);
    assert_eq!((player.id(), player.room()), (Some(client), Some("cave")));
}
