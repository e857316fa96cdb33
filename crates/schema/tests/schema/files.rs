//! A header reads the same however it was saved.

use panzer_schema::Schema;

use crate::{EVERYDAY, fingerprints};

fn encodings(text: &str) -> Vec<Vec<u8>> {
    let mut files = Vec::new();
    for ending in ["\n", "\r\n", "\r"] {
        let text = text.replace('\n', ending);
        files.push(text.chars().map(|c| u8::try_from(c).unwrap()).collect());
        for text in [format!("\u{FEFF}{text}"), text] {
            files.push(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
            files.push(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
            files.push(text.into());
        }
    }
    files
}

#[test]
fn every_encoding_gives_the_same_schema() {
    let clean = fingerprints(&Schema::parse(EVERYDAY).unwrap());
    for file in encodings(EVERYDAY) {
        assert_eq!(fingerprints(&Schema::from_bytes("game.h", &file).unwrap()), clean);
    }
}

#[test]
fn every_encoding_gives_the_same_report() {
    let expected = "\
error: the size of `long` differs between platforms
 --> game.h:2:13
  |
2 | /* größe */ long n;
  | ^^^^
  |
  = help: use a fixed-width type: `int32_t`, `uint32_t`, `int64_t` or `uint64_t`"
        .replace("| ^", &format!("| {:12}^", ""));
    for file in encodings("struct a {\n/* größe */ long n;\n};\n") {
        assert_eq!(Schema::from_bytes("game.h", &file).unwrap_err().to_string(), expected);
    }
}

#[test]
fn a_file_loads_and_a_missing_one_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.h");
    let error = Schema::load(&path).unwrap_err().to_string();
    assert!(error.contains(&format!("cannot read {}", path.display())), "{error}");
    std::fs::write(&path, "struct a { int x; };").unwrap();
    assert_eq!(Schema::load(&path).unwrap().record("a").unwrap().bytes(), [0; 4]);
}
