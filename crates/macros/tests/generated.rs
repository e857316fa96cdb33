//! The structs from `schema!` behave like records of the same header.
#![deny(warnings, missing_docs)]

// Generated code names the `panzer` crate, which depends on this one. These lines stand in for it.
extern crate self as panzer;
pub use panzer_schema::{Encode, RecordError, Schema, Struct, Text};
mod internal {
    pub use panzer_schema as schema;
}

panzer_macros::schema!(pub mod game = "tests/game.h");
panzer_macros::schema!(mod unused_and_beside_this_file = "game.h");

use game::{RaceCar, Vec2};

fn busy_car() -> RaceCar {
    let mut car = RaceCar {
        braking: true,
        gear: -4,
        lap: 0xF_FFFF,
        account: u64::MAX,
        self_: 0.1,
        r#match: -2.0,
        ..RaceCar::default()
    };
    car.path[1][2] = Vec2 { x: 0.0, y: 7.5 };
    car.crew[1] = Text::new("Anna").unwrap();
    car
}

#[test]
fn defaults_and_constants_come_from_the_header() {
    let car = RaceCar::default();
    assert_eq!((car.hp, car.r#type, car.account), (100, game::LEFT, 0));
    assert_eq!(car.name, "No one");
    assert_eq!((game::SEATS, game::DEPTH, game::RIGHT), (2u32, -3i32, 1i32));
    assert_eq!(RaceCar::NAME, "race_car");
}

#[test]
fn a_struct_has_the_bytes_of_its_record() -> Result<(), RecordError> {
    let mut record = game::schema().record("race_car")?;
    record.set("braking", true)?.set("gear", -4)?.set("lap", 0xF_FFFF)?.set("account", u64::MAX)?;
    record.set("self", 0.1)?.set("match", -2)?.set("path[1][2].y", 7.5)?.set("crew[1]", "Anna")?;
    assert_eq!(busy_car().to_bytes()?, record.bytes());
    assert_eq!(RaceCar::from_bytes(record.bytes())?, busy_car());
    assert_eq!(RaceCar::SIZE, record.bytes().len());
    Ok(())
}

#[test]
fn a_bit_field_that_overflows_is_an_error() {
    let car: &dyn Encode = &RaceCar { gear: 4, ..busy_car() };
    let error = car.to_bytes().unwrap_err().to_string();
    assert_eq!(error, "4 does not fit `gear`, which holds whole numbers from -4 to 3");
}

#[test]
fn a_short_buffer_is_an_error_and_a_long_one_is_not() {
    assert!(matches!(Vec2::from_bytes(&[0; 7]), Err(RecordError::ShortBuffer { .. })));
    assert_eq!(Vec2::from_bytes(&[0; 9]), Ok(Vec2::default()));
}
