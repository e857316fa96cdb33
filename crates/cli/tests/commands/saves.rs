//! `serve --state` and `--record`, `inspect`, and `check --against`.

use std::fs;
use std::path::Path;

use crate::harness::{file, panzer, run, serve};

const VOYAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../panzer/tests/released/voyage");
const OLD: &str = "typedef struct { float x, y; /* @position */ int hp; } hero; // @entity";

fn inspect(path: impl AsRef<Path>, flags: &str) -> crate::harness::Ended {
    run(panzer(&format!("inspect {flags}")).arg(path.as_ref()))
}

#[test]
fn inspect_prints_any_instant_and_names_what_is_wrong_with_a_file() {
    let (save, recording) = (format!("{VOYAGE}.save"), format!("{VOYAGE}.recording"));
    assert!(inspect(&save, "").stdout.contains(r#"name="Zoë" pin=1234 gold=40"#));
    let early = inspect(&recording, "--json --at 0.5").json(0);
    assert_eq!(early["rooms"][0]["entities"][0]["fields"]["count"], 2);
    inspect(&recording, "--at 99").assert_fails(2, "only 35.00 s long");
    inspect(&save, "--at 1").assert_fails(2, "--at is for a recording");
    inspect(format!("{VOYAGE}.h"), "").assert_fails(2, "neither a save nor a recording");

    let mut bytes = fs::read(save).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    let (_folder, damaged) = file("damaged", bytes);
    inspect(damaged, "").assert_fails(2, "checksum");
}

#[test]
fn check_against_succeeds_only_if_the_two_can_play_together() {
    let check = |field: &str| {
        let [old, new] = [OLD.into(), OLD.replace("int hp;", field)].map(|it| file("game.h", it));
        run(panzer("check").arg(&new.1).arg("--against").arg(&old.1))
    };
    let grown = check("int hp; int mana; /* @since 2 */");
    assert!(
        grown.code == Some(0) && grown.stdout.contains("play together, at version 1"),
        "{grown:?}"
    );
    let forgotten = check("int hp; int mana;");
    assert!(forgotten.code == Some(1) && forgotten.stdout.contains("mana"), "{forgotten:?}");
    assert!(check("").stdout.contains("would lose a value of `hero.hp`"));
}

#[test]
fn every_room_is_recorded() {
    let folder = tempfile::tempdir().unwrap();
    run(serve("--bots 2 --duration 2 --record").arg(folder.path())).json(0);
    let recording = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    let duration = inspect(&recording, "--json").json(0)["duration"].as_f64().unwrap();
    let middle = inspect(&recording, &format!("--json --at {}", duration / 2.0)).json(0);
    assert_eq!(middle["rooms"][0]["entities"].as_array().unwrap().len(), 2);
}

#[test]
fn a_damaged_state_stops_the_start_and_is_left_alone() {
    let (folder, state) = file("state", "panzer\r\n\x01\0\x03 and then nonsense");
    let before = fs::read(&state).unwrap();
    run(serve("--state").arg(folder.path())).assert_fails(2, "It is left as it is");
    assert_eq!(fs::read(state).unwrap(), before);
}

#[cfg(unix)]
mod signals {
    use std::os::unix::fs::PermissionsExt;
    use std::process::Command;

    use panzer::{Client, ClientConfig, ClientEvent, EntityId, Schema};

    use super::*;
    use crate::harness::{Running, eventually, join, next_event};

    fn entities_in(state: &Path) -> usize {
        let rooms = &inspect(state, "--json").json(0)["rooms"];
        rooms[0]["entities"].as_array().map_or(0, Vec::len)
    }

    fn spawn_tank(client: &mut Client) -> EntityId {
        client.spawn(&Schema::tanks().record("tank").unwrap()).unwrap()
    }

    #[test]
    fn a_player_carries_on_after_a_stop_and_after_a_kill() {
        let folder = tempfile::tempdir().unwrap();
        let start = |listen: &str| {
            Running::start(serve("--state").arg(folder.path()).args(["--listen", listen]))
        };
        let mut server = start("127.0.0.1:0");
        let address = server.address();
        let mut client = join(&address, ClientConfig::default()).unwrap();
        let (id, tank) = (client.id(), spawn_tank(&mut client));
        eventually(|| {
            client.update();
            (entities_in(folder.path()) == 1).then_some(())
        });
        run(serve("--state").arg(folder.path())).assert_fails(1, "another server is using it");

        for signal in ["TERM", "KILL"] {
            server.signal(signal);
            assert_eq!(server.end().code, (signal == "TERM").then_some(0));
            server = start(&address);
            next_event(&mut client, |event| match event {
                ClientEvent::Disconnected(reason) => panic!("{reason}"),
                event => matches!(event, ClientEvent::Reconnected).then_some(()),
            });
            assert_eq!((client.id(), client.entity(tank).and_then(|it| it.owner())), (id, id));
        }
        for name in ["state", "key"] {
            assert_eq!(
                folder.path().join(name).metadata().unwrap().permissions().mode() & 0o777,
                0o600
            );
        }
    }

    #[test]
    fn a_full_disk_leaves_the_last_good_state_and_the_match_goes_on() {
        let (folder, mut limited) = (tempfile::tempdir().unwrap(), Command::new("sh"));
        let server = serve("--state");
        limited.args(["-c", r#"trap '' XFSZ; ulimit -f 12; exec "$@""#, "sh"]);
        limited.arg(server.get_program()).args(server.get_args()).arg(folder.path());
        limited.envs(server.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let mut server = Running::start(&mut limited);
        let address = server.address();
        let mut client = join(&address, ClientConfig::default()).unwrap();
        (0..100).for_each(|_| _ = spawn_tank(&mut client));
        let mut witness = join(&address, ClientConfig::default()).unwrap();
        eventually(|| {
            client.update();
            witness.update();
            (witness.all_entities().count() == 100).then_some(())
        });

        server.log("cannot save the state, so the last save stays");
        assert!(
            entities_in(folder.path()) < 100 && join(&address, ClientConfig::default()).is_ok()
        );
        server.signal("TERM");
        assert_eq!(server.end().code, Some(1));
    }
}
