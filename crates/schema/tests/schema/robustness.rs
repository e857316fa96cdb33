//! No header panics, and any that is accepted keeps the model's promises.

use panzer_schema::model::{Role, Shape, StructDef};
use panzer_schema::{Schema, TANKS};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::{EVERYDAY, MINIMAL, entity};

const FRAGMENTS: &str = "{ } ( ) [ ] ; , : * \" ' \\ \n \n#if \n#else \n#endif \n#define // /* */ @ é 日本 \t \0 struct enum \
    union typedef sizeof( __attribute__ long -1 0 1e999 0xFFFFFFFFFFFFFFFF << ? @default @range @entity @packet @velocity";
const FIELDS: [&str; 9] = [
    "float #",
    "float #",
    "float #[2]",
    "double #[3]",
    "float #[3]",
    "float #[4]",
    "int #",
    "float #_x, #_y",
    "char #[3]",
];
const NOTES: [&str; 19] = [
    "",
    "",
    "",
    "",
    "@position",
    "@angle",
    "@angle degrees",
    "@quaternion",
    "@velocity a",
    "@velocity b",
    "@velocity c",
    "@velocity a[1]",
    "@steers b",
    "@steers c xyz",
    "@tolerance 1",
    "@step 2",
    "@server",
    "@rate 7",
    "@position @max-speed 1",
];

fn assert_sound(def: &StructDef) {
    assert!(def.leaves.iter().all(|leaf| leaf.span().end <= def.size));
    let mut grouped: Vec<_> = def.groups.iter().flat_map(|group| group.leaves.clone()).collect();
    grouped.sort_unstable();
    assert!(def.role == Role::Record || grouped.into_iter().eq(0..def.leaves.len()));
    for group in &def.groups {
        let mut used = Vec::new();
        for quantity in &group.quantities {
            let sizes = match quantity.shape {
                Shape::Line => 1..=3,
                Shape::Angle { .. } => 1..=1,
                Shape::Quaternion => 4..=4,
            };
            assert!(sizes.contains(&quantity.value.len()));
            assert!(quantity.steer.iter().flatten().all(|(leaf, _)| group.leaves.contains(leaf)));
            for leaf in quantity.value.iter().chain(quantity.rate.iter().flatten()) {
                assert!(group.leaves.contains(leaf) && !used.contains(leaf));
                used.push(*leaf);
            }
        }
    }
}

fn assert_sound_or_explained(header: &[u8]) {
    match Schema::from_bytes("game.h", header) {
        Ok(schema) => schema.model().structs.iter().for_each(assert_sound),
        Err(error) => {
            assert!(error.to_string().contains("game.h:") && error.to_string().contains("help:"))
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn any_bytes_are_read_or_refused(bytes: Vec<u8>) {
        assert_sound_or_explained(&bytes);
    }

    #[test]
    fn a_damaged_header_is_read_or_refused(
        header in select(vec![EVERYDAY, MINIMAL, TANKS]),
        edits in prop::collection::vec((any::<Index>(), 0..12usize, select(FRAGMENTS.split(' ').collect::<Vec<_>>())), 1..4),
    ) {
        let mut bytes = header.as_bytes().to_vec();
        for (place, removed, fragment) in edits {
            let start = place.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + removed), format!("{fragment} ").bytes());
        }
        assert_sound_or_explained(&bytes);
    }

    #[test]
    fn any_mix_of_annotations_is_resolved_or_refused(
        fields in prop::collection::vec((select(&FIELDS), select(&NOTES), select(&NOTES)), 1..5),
    ) {
        let line = |((field, first, second), name): (&(&str, &str, &str), &str)| {
            format!("{}; // {first} {second}\n", field.replace('#', name))
        };
        let fields: String = fields.iter().zip(["a", "b", "c", "d"]).map(line).collect();
        assert_sound_or_explained(entity(&fields).as_bytes());
    }
}
