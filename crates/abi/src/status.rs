//! How calls fail, and the fence that keeps panics out of C.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use panzer::Error;
pub(crate) use panzer::internal::core::bindings::duration;

use crate::memory::{Outcome, c_string};

/// PANZER_OK, or why a call did nothing. Every failure is negative, and more may be added.
pub type Status = i32;

/// The call did what was asked.
pub const PANZER_OK: Status = 0;
/// An argument or a setting is out of place.
pub const PANZER_INVALID: Status = -1;
/// A header could not be read as a schema.
pub const PANZER_BAD_SCHEMA: Status = -2;
/// A limit has been reached.
pub const PANZER_LIMIT: Status = -3;
/// The client has not joined yet, or has left.
pub const PANZER_NOT_JOINED: Status = -4;
/// The entity has despawned, is out of view, or never was.
pub const PANZER_NO_SUCH_ENTITY: Status = -5;
/// The client has left, or never was.
pub const PANZER_NO_SUCH_CLIENT: Status = -6;
/// Someone else owns the entity.
pub const PANZER_NOT_OWNER: Status = -7;
/// The system refused a socket or a file.
pub const PANZER_IO: Status = -8;
/// A bug in Panzer. Free the handle that the call was given, and please report the message.
pub const PANZER_PANIC: Status = -9;
/// The room has closed, or never was.
pub const PANZER_NO_SUCH_ROOM: Status = -10;
/// The other end has an older version of the schema, which lacks this struct.
pub const PANZER_TOO_NEW: Status = -11;

thread_local! {
    static LAST_FAILURE: RefCell<(Status, CString)> = RefCell::default();
}

/// Why the last call that failed on this thread did so. The text lasts until the next failure.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_last_error() -> *const c_char {
    LAST_FAILURE.try_with(|last| last.borrow().1.as_ptr()).unwrap_or(c"".as_ptr())
}

/// The status of the last call that failed on this thread, for calls that return something else.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_last_status() -> Status {
    LAST_FAILURE.try_with(|last| last.borrow().0).unwrap_or(PANZER_OK)
}

/// Runs the body of a call that returns a value, which is `failed` if the body fails.
pub(crate) fn value_or<T>(failed: T, body: impl FnOnce() -> Outcome<T>) -> T {
    fence(body).unwrap_or(failed)
}

/// Runs the body of a call that returns a status.
pub(crate) fn status(body: impl FnOnce() -> Outcome<()>) -> Status {
    fence(body).err().unwrap_or(PANZER_OK)
}

/// Runs the body of a call that returns a count or a negative status.
pub(crate) fn count(body: impl FnOnce() -> Outcome<usize>) -> i32 {
    fence(body).map_or_else(|status| status, |count| count.try_into().unwrap_or(i32::MAX))
}

/// Runs the body of a call that returns a new handle or NULL.
pub(crate) fn handle<T>(body: impl FnOnce() -> Outcome<T>) -> Option<Box<T>> {
    fence(body).ok().map(Box::new)
}

/// Drops a handle. That may run a last update, so it needs the fence too.
pub(crate) fn free<T>(handle: Option<Box<T>>) {
    status(|| {
        drop(handle);
        Ok(())
    });
}

fn fence<T>(body: impl FnOnce() -> Outcome<T>) -> Result<T, Status> {
    let (status, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => (status_of(&error), error.to_string()),
        Err(panic) => (PANZER_PANIC, format!("a bug in Panzer: {}", panic_message(&*panic))),
    };
    // A thread that is exiting has nowhere to keep the message, but still gets the status.
    LAST_FAILURE.try_with(|last| last.replace((status, c_string(&message)))).ok();
    Err(status)
}

fn status_of(error: &Error) -> Status {
    match error {
        Error::Schema(_) => PANZER_BAD_SCHEMA,
        Error::Limit(_) => PANZER_LIMIT,
        Error::NotJoined => PANZER_NOT_JOINED,
        Error::NoSuchEntity(_) => PANZER_NO_SUCH_ENTITY,
        Error::NoSuchClient(_) => PANZER_NO_SUCH_CLIENT,
        Error::NoSuchRoom(_) => PANZER_NO_SUCH_ROOM,
        Error::NotOwner(_) => PANZER_NOT_OWNER,
        Error::TooNew { .. } => PANZER_TOO_NEW,
        Error::Io(_) => PANZER_IO,
        _ => PANZER_INVALID,
    }
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("it gave no message")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_with_its_message() {
        assert_eq!(status(|| panic!("{} went wrong", 2)), PANZER_PANIC);
        assert_eq!(panzer_last_status(), PANZER_PANIC);
        LAST_FAILURE.with_borrow(|last| assert_eq!(&*last.1, c"a bug in Panzer: 2 went wrong"));
    }
}
