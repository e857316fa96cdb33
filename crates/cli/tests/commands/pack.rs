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

/// Likewise for macOS on Arm. As in every real one, a segment has no sections.
fn mach_o() -> Vec<u8> {
    let (header, segment) = ([0xfeed_facf_u32, 0x0100_000c, 0, 6, 1, 72, 0, 0], [0x19, 72]);
    header.into_iter().chain(segment).chain([0; 16]).flat_map(u32::to_le_bytes).collect()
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
            (
                "game/lib/panzer/libpanzer.so",
                &[&elf(62)[..], b"-----BEGIN PRIVATE KEY-----"].concat(),
            ),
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

/// Packs a game of these files. Returns what is listed as left out, and what of the game went in.
fn pack_game(folder: &Path, files: &[(&str, &[u8])]) -> (Vec<String>, Vec<String>) {
    write(folder, &[("game/main.lua", b""), ("libraries/libpanzer.so", &elf(62))]);
    write(&folder.join("game"), files);
    let mut command = panzer("pack game --out a.love --libraries libraries --json");
    let report = run(command.current_dir(folder)).json(0);
    let mut packed = names(&folder.join("a.love"));
    packed.retain(|name| !name.starts_with("panzer/") && name != "main.lua");
    (serde_json::from_value(report["left_out"].clone()).unwrap(), packed)
}

fn sorted(files: &[(&str, &[u8])]) -> Vec<String> {
    let mut names: Vec<String> = files.iter().map(|it| it.0.into()).collect();
    names.sort();
    names
}

#[test]
fn secrets_and_logs_are_left_out_and_listed_and_assets_with_such_names_go_in() {
    let key = rcgen::KeyPair::generate().unwrap();
    let (der, in_json) = (key.serialize_der(), json!({ "key": key.serialize_pem() }).to_string());
    let private: &[(&str, &[u8])] = &[
        ("secret.txt", b"two words"),
        ("Password.TXT", b"hunter2"),
        ("password.txt.bak", b"hunter2"),
        ("password_for_friday.txt", b"hunter2\r\n"),
        ("server/tokenSecret", b"abc"),
        ("invite.txt", b""),
        ("share", b"WERC8GMRZG@relay.example:2811\n"),
        ("s.dat", b"9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08\n"),
        ("alice", b"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhIn0.c2ln\n"),
        ("alice.json", br#"{"token":"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhIn0.c2ln"}"#),
        ("b64.txt", b"n4bQgYhMfWWaL+qgxVrQFaO/TxsrC4Is0V1sFbDwCgg=\n"),
        ("run.bat", b"panzer serve game.h --password hunter2"),
        ("secrets/prod.txt", b"hunter2"),
        ("pass.md", b"hunter2"),
        ("out.txt", b"INFO invite invite=panzer://192.0.2.7:2809#1.DCBX"),
        ("env.local", b"A=1"),
        ("prod.env", b"A=1"),
        (".env", b"A=1"),
        (".env.local", b"A=1"),
        ("server.log", b""),
        ("server.log.1.gz", b""),
        ("logs/friday.txt", b""),
        ("nohup.out", b""),
        ("identity.der", &der),
        ("account.json", in_json.as_bytes()),
        ("signing.p12", b"\x30"),
    ];
    let assets: &[(&str, &[u8])] = &[
        ("secret_level.png", b"\x89PNG"),
        ("secret_level.txt", b"###\n#.#\n###\n"),
        ("secrets/cave.txt", b"###\n#.#\n###\n"),
        ("run.sh", b"panzer serve --password-file password.txt"),
        ("secret.lua", b"return 1"),
        ("art/token.png", b"\x89PNG"),
        ("art/logs/oak.png", b"\x89PNG"),
        ("keys.json", b"{ \"jump\": \"space\" }"),
        ("changelog.txt", b"New levels"),
        ("dialog.txt", b"Hello"),
        ("map.txt", &[b'1'; 64]),
        ("credits.txt", b"zoe@example.org"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let (mut left_out, packed) = pack_game(folder.path(), &[private, assets].concat());
    left_out.sort();
    assert_eq!(left_out, sorted(private));
    assert_eq!(packed, sorted(assets));
}

#[test]
fn the_ignore_file_is_obeyed_however_it_is_saved_and_only_an_exact_path_lets_a_secret_in() {
    let text = "# Not for players\n*.PSD \n\"art\\raw\" \n./notes/\n!*.txt\n! levels\\secret.txt\n";
    let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for saved in
        [text.into(), windows.into(), text.replace('\n', "\r").into(), Vec::from_iter(utf16)]
    {
        let folder = tempfile::tempdir().unwrap();
        let names =
            ["art/a.psd", "art/a.png", "art/raw/b", "notes/c", "levels/secret.txt", "secret.txt"];
        let files = [&names.map(|name| (name, &b""[..]))[..], &[(".panzerignore", &saved)]];
        let (left_out, packed) = pack_game(folder.path(), &files.concat());
        assert_eq!(left_out, ["art/a.psd", "art/raw", "notes", "secret.txt"]);
        assert_eq!(packed, ["art/a.png", "levels/secret.txt"]);
    }
}

#[test]
fn a_faulty_ignore_file_stops_the_pack() {
    for (text, fault) in [("\n*.{a", ".panzerignore: line 2"), ("*.lua", "main.lua would be left")]
    {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), &[("main.lua", b""), (".panzerignore", text.as_bytes())]);
        run(panzer("pack . --out a.love").current_dir(&folder)).assert_fails(2, fault);
    }
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_folder_is_followed_only_if_the_ignore_file_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let outside = ["home/notes.md", "art/a.png", "lua/declarations.lua", "lua/library.lua"];
    write(folder.path(), &outside.map(|name| (name, &b""[..])));
    write(
        folder.path(),
        &[("game/lib/b.png", b""), ("game/.git/config", b""), ("game/raw/d", b"")],
    );
    for (link, target) in [
        ("home", "../home"),
        ("notes.md", "../home/notes.md"),
        ("art", "../art"),
        ("c.png", "lib/b.png"),
        ("settings", ".env"),
        ("history", ".git"),
        ("sources", "raw"),
        ("broken", "nowhere"),
        ("lib/up", ".."),
        ("lib/panzer", "../../lua"),
    ] {
        std::os::unix::fs::symlink(target, folder.path().join("game").join(link)).unwrap();
    }
    let raw = folder.path().canonicalize().unwrap().join("game/raw");
    let ignored = format!("!art/\n{}", raw.display());
    let (left_out, mut packed) =
        pack_game(folder.path(), &[(".panzerignore.txt", ignored.as_bytes()), (".env", b"A=1")]);
    assert_eq!(left_out.join(" "), ".env broken history home lib/up notes.md raw settings sources");
    assert!(packed.contains(&"lib/panzer/init.lua".into()), "{packed:?}");
    packed.retain(|name| !name.starts_with("lib/panzer/"));
    assert_eq!(packed, ["art/a.png", "c.png", "lib/b.png"]);
}
