//! `panzer pack`. The bindings' tests run what it makes.

use std::fs::{self, File};
use std::path::Path;

use serde_json::json;

use crate::harness::*;

/// The header of a 64-bit library for Linux, on the processor with this number.
fn elf(machine: u8) -> Vec<u8> {
    let mut header = [&b"\x7fELF\x02\x01\x01"[..], &[0; 57]].concat();
    (header[16], header[18], header[20]) = (3, machine, 1);
    header
}

/// Likewise for macOS on Arm.
fn mach_o() -> Vec<u8> {
    [0xfeed_facf_u32, 0x0100_000c, 0, 6, 0, 0, 0, 0]
        .iter()
        .flat_map(|it| it.to_le_bytes())
        .collect()
}

fn write(folder: &Path, files: &[(&str, &[u8])]) {
    for (name, bytes) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), bytes).unwrap();
    }
}

fn names(pack: &Path) -> Vec<String> {
    let zip = zip::ZipArchive::new(File::open(pack).unwrap()).unwrap();
    let mut names: Vec<_> = zip.file_names().map(String::from).collect();
    names.sort();
    names
}

#[test]
fn it_packs_the_game_with_each_library_by_its_platform_and_leaves_out_what_is_not_for_players() {
    let folder = tempfile::tempdir().unwrap();
    let key = include_bytes!("../../../panzer/tests/released/server.key");
    write(
        folder.path(),
        &[
            ("game/main.lua", b""),
            ("game/art/Zo\u{eb}.png", b"\x89PNG"),
            ("game/.git/config", b""),
            ("game/identity.txt", key),
            ("game/lib/panzer/declarations.lua", b""),
            ("game/lib/panzer/library.lua", b""),
            ("game/lib/panzer/libpanzer.so", &elf(62)),
            ("more/misnamed/libpanzer.so", &elf(183)),
            ("more/libpanzer.dylib", &mach_o()),
            ("more/NOTICES.txt", b""),
        ],
    );
    for _ in 0..2 {
        let report =
            run(panzer("pack game --out game/game.love --libraries more --json")
                .current_dir(&folder))
            .json(0);
        assert_eq!(report["left_out"], json!(["identity.txt"]));
        assert!(report["missing"].as_array().unwrap().contains(&json!("osx-x64")), "{report}");
        let mut packed = names(&folder.path().join("game/game.love"));
        // This machine's own library is added if it is of yet another platform.
        packed.retain(|name| !name.contains("windows"));
        let module = [
            "NOTICES.txt",
            "declarations.lua",
            "library.lua",
            "linux-arm64/libpanzer.so",
            "linux-x64/libpanzer.so",
            "osx-arm64/libpanzer.dylib",
        ];
        assert_eq!(
            packed.join(" "),
            format!("art/Zoë.png lib/panzer/{} main.lua", module.join(" lib/panzer/"))
        );
    }
}

#[test]
fn a_game_with_no_module_gets_one_and_a_failure_leaves_the_last_pack_whole() {
    let folder = tempfile::tempdir().unwrap();
    write(
        folder.path(),
        &[("game/main.lua", b""), ("good/libpanzer.so", &elf(62)), ("bad/panzer.dll", b"<html>")],
    );
    let pack = |words: &str| run(panzer(&format!("pack {words}")).current_dir(&folder));
    assert!(pack("game --out a.love --libraries good").stdout.contains("no library for: "));
    for (words, fault) in [
        ("game --out a.love --libraries bad", "cannot use the library"),
        ("game --out a.love --libraries game", "holds none"),
        ("good --out a.love", "no main.lua"),
        ("game --out game/main.lua", "ends in .love"),
    ] {
        pack(words).assert_fails(2, fault);
    }
    assert!(names(&folder.path().join("a.love")).contains(&"panzer/init.lua".into()));
}
