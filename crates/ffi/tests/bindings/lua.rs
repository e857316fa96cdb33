//! The module under `luajit`, and in each form that a LÖVE game takes.

use std::fs;
use std::process::Command;

use crate::harness::{LIBRARIES, code_of, love, luajit, output, repository};

const NO_WINDOW: &str = "function love.conf(t) t.window = false
    for _, name in ipairs { 'window', 'graphics', 'audio', 'joystick' } do t.modules[name] = false end
    end";

#[test]
#[ignore = "needs luajit"]
fn the_modules_stories_pass_with_and_without_the_jit() {
    for jit in ["-jon", "-joff"] {
        for file in [
            "stories",
            "careless",
            "guards",
            "loss",
            "matches",
            "programs",
            "saves",
            "simulated",
            "things",
            "together",
        ]
        .map(|name| format!("lua/tests/{name}.lua"))
        {
            let printed = output(luajit().args([jit, &file]).current_dir(repository("")));
            assert!(printed.ends_with("all passed\n"), "{printed}");
        }
    }
}

#[test]
#[ignore = "needs luajit"]
fn the_reference_prints_what_it_says() {
    let page = "docs/lua.md";
    assert_eq!(output(luajit().arg("-e").arg(code_of(page, "lua"))), code_of(page, "text"));
}

#[test]
#[ignore = "needs love"]
fn the_simulation_page_prints_what_it_says() {
    let (page, game) = ("docs/simulation.md", tempfile::tempdir().unwrap());
    fs::write(game.path().join("conf.lua"), NO_WINDOW).unwrap();
    fs::write(game.path().join("main.lua"), code_of(page, "lua") + "love.event.quit()").unwrap();
    assert_eq!(output(love().arg(game.path())), code_of(page, "text"));
}

#[test]
#[ignore = "needs love and zip, on Linux"]
fn the_library_is_found_from_a_folder_a_love_file_and_a_fused_game() {
    let home = tempfile::tempdir().unwrap();
    let shell = |script: &str| {
        let mut sh = Command::new("sh");
        sh.args(["-ec", script]).current_dir(home.path()).env_remove("PANZER_LIBRARY");
        sh.env("MODULE", repository("lua/panzer")).env("BUILT", LIBRARIES.join("libpanzer.so"));
        // Cargo puts its target folder on the system's search path.
        sh.env_remove("LD_LIBRARY_PATH");
        output(sh.env("XDG_DATA_HOME", home.path().join("saves")))
    };
    shell(r#"mkdir -p game/lib; cp -R "$MODULE" game/lib; cp "$BUILT" game/lib/panzer"#);
    let main = "local ok, panzer = pcall(require, 'lib.panzer')
        print(ok and panzer.tanks():size('player_whois') or panzer) love.event.quit()";
    fs::write(home.path().join("game/conf.lua"), NO_WINDOW).unwrap();
    fs::write(home.path().join("game/main.lua"), main).unwrap();
    let pack = r#"rm -f game.love; (cd game; zip -qr0 ../game.love .)
        cat "$(command -v love)" game.love > fused; chmod +x fused"#;

    shell(pack);
    assert_eq!(shell("love game; love game.love; ./fused"), "4\n4\n4\n");
    shell(&format!("rm game/lib/panzer/libpanzer.so; {pack}"));
    assert!(shell("./fused").contains("Put it in the folder lib/panzer"));
    assert_eq!(shell(r#"cp "$BUILT" .; ./fused"#), "4\n");
}
