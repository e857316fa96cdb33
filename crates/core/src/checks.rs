//! Checks of what a game passes in, each with an error that says what would do.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::limits::{
    MAX_AS_OF_S, MAX_INFO_BYTES, MAX_INFO_ENTRIES, MAX_ROOM_NAME, MAX_ROOM_PASSWORD,
};
use crate::time::Seconds;
use crate::{Error, Info};

/// How long either end bears with the other's silence, unless it is told otherwise.
pub(crate) const DEFAULT_TIMEOUT: Seconds = 10.0;

/// Refuses a value that is outside its range.
pub fn check_range<T: PartialOrd + Display>(
    what: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), Error> {
    if range.contains(&value) {
        return Ok(());
    }
    let (least, most) = range.into_inner();
    Err(Error::Invalid(format!("{what} must be from {least} to {most}, not {value}")))
}

pub(crate) fn check_timeout(seconds: Seconds) -> Result<(), Error> {
    // Timestamps in state packets are ambiguous after half an hour.
    check_range("the timeout in seconds", seconds, 1.0..=600.0)
}

pub(crate) fn check_as_of(ago: Seconds) -> Result<(), Error> {
    check_range("how many seconds ago a write was true", ago, 0.0..=MAX_AS_OF_S)
}

/// Says what is wrong with a room's name, if anything is.
pub fn check_room_name(name: &str) -> Result<(), Error> {
    if (1..=MAX_ROOM_NAME).contains(&name.len()) && !name.contains(char::is_control) {
        return Ok(());
    }
    let rule = format!("a room's name is 1 to {MAX_ROOM_NAME} bytes, with no control characters");
    Err(Error::Invalid(rule))
}

pub(crate) fn check_room_password(password: &str) -> Result<(), Error> {
    check_range("the bytes of a room's password", password.len(), 0..=MAX_ROOM_PASSWORD)
}

pub(crate) fn check_info(info: &Info) -> Result<(), Error> {
    let bytes = info.iter().map(|(key, value)| key.len() + value.len()).sum();
    check_range("the entries of a room's info", info.len(), 0..=MAX_INFO_ENTRIES)?;
    check_range("the bytes of a room's info", bytes, 0..=MAX_INFO_BYTES)
}
