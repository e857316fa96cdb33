//! Making any bytes safe to show.

use std::ffi::{c_char, c_void};

use crate::memory::{bytes, write_text};
use crate::status::count;

/// Writes `size` bytes that a player may have chosen as valid UTF-8, cut between characters to fit,
/// and returns the whole length. What is not UTF-8, and any NUL, becomes U+FFFD. For a text field,
/// `size` is its strnlen.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_text(
    source: *const c_void,
    size: usize,
    text: *mut c_char,
    capacity: usize,
) -> i32 {
    count(|| {
        // SAFETY: the header asks for `size` bytes.
        let valid = panzer::text(unsafe { bytes(source, size, "source") }?, usize::MAX);
        // SAFETY: the header asks for `capacity` bytes.
        Ok(unsafe { write_text(&valid, text, capacity) })
    })
}
