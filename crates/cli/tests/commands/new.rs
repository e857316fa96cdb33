use std::fs;

use crate::harness::{file, panzer, run};

#[test]
fn a_new_game_has_a_good_schema_the_whole_module_and_the_library() {
    let (folder, library) = file("library", "native code");
    let game = folder.path().join("my game");
    let report = run(panzer("new --json").arg(&game).env("PANZER_LIBRARY", library)).json(0);

    assert_eq!(fs::read(report["library"].as_str().unwrap()).unwrap(), b"native code");
    panzer::Schema::load(game.join("game.h")).unwrap();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/template/panzer")).unwrap() {
        let name = entry.unwrap().file_name();
        assert!(game.join("panzer").join(&name).is_file(), "{name:?} was not written");
    }
}

#[test]
fn a_users_file_is_never_overwritten() {
    let (folder, main) = file("main.lua", "-- mine");
    run(panzer("new").arg(folder.path())).assert_fails(2, "main.lua exists");
    assert_eq!(fs::read_to_string(main).unwrap(), "-- mine");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
