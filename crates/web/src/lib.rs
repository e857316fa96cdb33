//! The client as WebAssembly. `web/src/core.js` is its one caller, and is tested in a browser.
//!
//! JavaScript writes a call's name and [arguments](values) into [`input`], and makes the [`call`].

#![allow(unsafe_code, reason = "an export is an unsafe attribute, and there is no other")]

mod address;
mod client;
mod page;
mod panics;
mod transport;
mod values;
mod warnings;

use std::cell::RefCell;

use panzer_core::Error;

use crate::page::Page;
use crate::values::{Arguments, Results};

#[derive(Default)]
struct Exchange {
    input: Vec<u8>,
    output: Results,
    page: Page,
}

thread_local!(static EXCHANGE: RefCell<Exchange> = RefCell::default());

/// Where to write a call of at most so many bytes.
#[unsafe(no_mangle)]
pub extern "C" fn input(capacity: usize) -> *mut u8 {
    panics::watch();
    EXCHANGE.with_borrow_mut(|Exchange { input, .. }| {
        input.resize(capacity, 0);
        input.as_mut_ptr()
    })
}

/// Carries out a call of so many bytes. The answer is its length in 32 bits, and then values: the
/// results, any warnings as one text, and for a failure its message and its kind.
#[unsafe(no_mangle)]
pub extern "C" fn call(length: usize) -> *const u8 {
    EXCHANGE.with_borrow_mut(|Exchange { input, output, page }| {
        output.0.clear();
        output.0.extend([0; 4]);
        let error = page.call(&mut Arguments(&input[..length]), output).err();
        output.text(warnings::take().as_deref());
        output.text(error.as_ref().map(Error::to_string).as_deref());
        output.text(error.as_ref().map(kind_of));
        let length = output.0.len() as u32;
        output.0[..4].copy_from_slice(&length.to_le_bytes());
        output.0.as_ptr()
    })
}

/// After a trap: the message of the panic that caused it, which ends with a NUL.
#[unsafe(no_mangle)]
pub extern "C" fn panic_message() -> *const u8 {
    panics::message()
}

fn kind_of(error: &Error) -> &'static str {
    match error {
        Error::NoSuchEntity(_) => "gone",
        Error::NotOwner(_) => "notOwner",
        Error::NotJoined => "notJoined",
        Error::TooNew { .. } => "tooNew",
        _ => "invalid",
    }
}
