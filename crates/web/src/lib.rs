//! The client as WebAssembly. `web/src/core.js` is its one caller, and is tested in a browser.
//!
//! JavaScript writes a request in JSON into [`input`], with any bytes after it, and makes a [`call`].

#![allow(unsafe_code, reason = "an export is an unsafe attribute, and there is no other")]

mod calls;
mod door;
mod events;
mod layout;
mod player;
mod requests;
mod warnings;
mod wire;

use std::cell::RefCell;

use panzer_core::Error;
use serde_json::{Value, json};

use crate::requests::World;

/// A request's result, but for its bytes.
type Outcome = Result<Value, Error>;

#[derive(Default)]
struct Exchange {
    input: Vec<u8>,
    output: Vec<u8>,
    world: World,
}

thread_local!(static EXCHANGE: RefCell<Exchange> = RefCell::default());

/// Where to write a request of so many bytes in all.
#[unsafe(no_mangle)]
pub extern "C" fn input(length: usize) -> *mut u8 {
    EXCHANGE.with_borrow_mut(|Exchange { input, .. }| {
        input.resize(length, 0);
        input.as_mut_ptr()
    })
}

/// Carries it out. The answer is two lengths of 32 bits, and then that much JSON and that many bytes.
#[unsafe(no_mangle)]
pub extern "C" fn call(json_length: usize) -> *const u8 {
    EXCHANGE.with_borrow_mut(|Exchange { input, output, world }| {
        let ((json, given), mut bytes) = (input.split_at(json_length), Vec::new());
        let request = serde_json::from_slice(json).map_err(misuse);
        let answer = match request.and_then(|request| world.answer(request, given, &mut bytes)) {
            Ok(value) => json!({ "value": value, "warnings": warnings::take() }),
            Err(error) => json!({ "error": error.to_string(), "why": why(&error), "warnings": [] }),
        };
        let json = answer.to_string();
        let lengths = [json.len(), bytes.len()].map(|length| (length as u32).to_le_bytes());
        *output = [lengths.as_flattened(), json.as_bytes(), &bytes].concat();
        output.as_ptr()
    })
}

/// A game has given a value of the wrong type, or a setting that there is not.
fn misuse(error: serde_json::Error) -> Error {
    let text = error.to_string();
    Error::Invalid(text.rsplit_once(" at line ").map_or(&*text, |(what, _)| what).into())
}

fn why(error: &Error) -> &'static str {
    match error {
        Error::NoSuchEntity(_) => "gone",
        Error::NotOwner(_) => "notOwner",
        Error::NotJoined => "notJoined",
        _ => "invalid",
    }
}
