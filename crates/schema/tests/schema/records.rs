//! Records: named fields in, exact C bytes out, and back.

use panzer_schema::model::{LeafType, Scalar};
use panzer_schema::{Encode, Record, RecordError, Schema, Text, Value};
use proptest::prelude::*;

use crate::{EVERYDAY, POSTS, generator};

fn car() -> Record {
    Schema::parse(EVERYDAY).unwrap().record("car").unwrap()
}

#[test]
fn omitted_fields_and_padding_are_zero() -> Result<(), RecordError> {
    let schema = Schema::parse(POSTS).unwrap();
    let mut record = schema.record("player_create")?;
    record.set("type", 1)?.set("id", 123)?.set("hp", 50)?;
    let mut expected = [0; 156];
    (expected[0], expected[2], expected[24]) = (1, 123, 50);
    assert_eq!(record.to_bytes()?, expected);
    expected[1] = 0xAA;
    assert_eq!(schema.decode("player_create", &[&expected[..], b"more"].concat())?, record);
    assert_eq!(record.get("flags")?, Value::Integer(0));
    Ok(())
}

#[test]
fn a_record_starts_from_its_defaults() -> Result<(), RecordError> {
    let tank = Schema::tanks().record("tank")?;
    assert_eq!(
        [tank.get("hp")?, tank.get("model")?, tank.get("scale_z")?],
        [100.into(), 0x01FF_FFFF.into(), 1.0.into()]
    );
    assert_eq!(Schema::tanks().record("player_action")?.bytes(), [4, 0, 0, 0, 0, 0]);
    Ok(())
}

#[test]
fn a_value_that_does_not_suit_is_named_and_changes_nothing() {
    let cases: [(&str, Value, &str); 12] = [
        (
            "held",
            65536.into(),
            "65536 does not fit `held`, which holds whole numbers from 0 to 65535",
        ),
        ("held", (-1).into(), "does not fit"),
        ("held", 1.5.into(), "does not fit"),
        ("held", f64::NAN.into(), "does not fit"),
        ("account", 2f64.powi(64).into(), "does not fit"),
        ("braking", 2.into(), "from 0 to 1"),
        ("position.x", 1e39.into(), "1e39 does not fit `position.x`"),
        ("name", "x".repeat(26).into(), "26 bytes does not fit `name`, which holds 25"),
        ("name", "a\0b".into(), "NUL"),
        ("name", 1.into(), "`name` holds text, not a number"),
        ("lap", "1".into(), "`lap` holds a number, not text"),
        ("lap", true.into(), "not a bool"),
    ];
    for (path, value, expected) in cases {
        let mut record = car();
        let error = record.set(path, value).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
        assert_eq!(record, car());
    }
}

#[test]
fn extreme_values_that_fit_come_back() -> Result<(), RecordError> {
    let cases = [
        ("account", u64::MAX.into()),
        ("name", "x".repeat(25).into()),
        ("name", "é".into()),
        ("lights", true.into()),
        ("wheels[3].spin", Value::from(f32::INFINITY)),
    ];
    let mut record = car();
    for (path, value) in cases {
        assert_eq!(record.set(path, value.clone())?.get(path)?, value);
    }
    assert_eq!(record.set("held", 7.0)?.get("held")?, Value::Integer(7));
    Ok(())
}

#[test]
fn unknown_names_and_short_buffers_are_explained() {
    let schema = Schema::tanks();
    let errors = [
        schema.record("tnak").unwrap_err(),
        schema.decode("player_whois", &[1, 0, 0]).unwrap_err(),
        car().get("bost").unwrap_err(),
        car().get("wheels[1]").unwrap_err(),
    ];
    let expected = [
        "the schema has no struct `tnak`; did you mean `tank`?",
        "`player_whois` takes 4 bytes, but only 3 were given",
        "`car` has no field `bost`; did you mean `boost`?",
        "`car` has no field `wheels[1]`; did you mean `wheels[1].spin`?",
    ];
    assert_eq!(errors.map(|error| error.to_string()), expected);
}

#[test]
fn text_fills_its_array_and_is_cut_between_characters() {
    assert_eq!(Text::<4>::new("four").unwrap(), "four");
    assert!(matches!(
        Text::<4>::try_from("fives"),
        Err(RecordError::TextTooLong { length: 5, .. })
    ));
    assert_eq!(Text::<4>::truncated("aaaé"), "aaa");
    assert_eq!(format!("{0:>3}{0:?}", Text::<9>::truncated("hi")), " hi\"hi\"");
}

proptest! {
    #[test]
    fn any_record_survives_a_trip_through_bytes(seed: u64) {
        let schema = Schema::parse(&(generator::PRELUDE.to_string() + &generator::structs(seed)));
        prop_assume!(schema.is_ok());
        let schema = schema.unwrap();
        let mut rng = fastrand::Rng::with_seed(seed);
        let def = schema.model().structs.last().unwrap();
        let mut record = schema.record(&def.name)?;
        let mut written = Vec::new();
        for leaf in &def.leaves {
            let value: Value = match leaf.ty {
                LeafType::Text(length) => (0..rng.usize(..=length)).map(|_| rng.alphabetic()).collect::<String>().into(),
                LeafType::Number(Scalar::Bool) => rng.bool().into(),
                _ if leaf.is_float() => (rng.f32() - 0.5).into(),
                _ => rng.i128(leaf.integer_bounds().0..=leaf.integer_bounds().1).into(),
            };
            record.set(&leaf.path, value.clone())?;
            written.push(value);
        }
        let decoded = schema.decode(&def.name, record.bytes())?;
        let read: Result<Vec<_>, _> = def.leaves.iter().map(|leaf| decoded.get(&leaf.path)).collect();
        prop_assert_eq!(read?, written);
        prop_assert_eq!(decoded, record);
    }
}
