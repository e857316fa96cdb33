//! Headers that users wrote for an earlier release open in this one, with the same meaning.
//!
//! `tests/released` holds headers that commit 71f53d1 reads. `fingerprints.txt` has the size and
//! the fingerprint that it gave each struct, which covers the layout and every annotation. Add to
//! these files at each release, and never edit them.

use std::path::Path;

use panzer_schema::Schema;

#[test]
fn every_released_header_opens_with_the_same_layout_and_annotations() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released");
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let mut headers: Vec<_> = files.filter_map(|name| name.into_string().ok()).collect();
    headers.retain(|name| name.ends_with(".h"));
    headers.sort();

    let mut found = Vec::new();
    for header in headers {
        for def in &Schema::load(folder.join(&header)).unwrap().model().structs {
            found.push(format!("{header} {} {} {:016x}", def.name, def.size, def.fingerprint));
        }
    }
    let expected = std::fs::read_to_string(folder.join("fingerprints.txt")).unwrap();
    assert_eq!(found, expected.lines().collect::<Vec<_>>());
}
