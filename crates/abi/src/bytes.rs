//! Bytes that the library has made for the caller.

use std::ffi::c_void;

use crate::status::free;

/// Bytes that last until they are freed, such as a save.
pub struct Bytes(pub(crate) Vec<u8>);

/// Where they are.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_bytes_data(bytes: Option<&Bytes>) -> *const c_void {
    bytes.map_or(std::ptr::null(), |bytes| bytes.0.as_ptr().cast())
}

/// How many there are.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_bytes_size(bytes: Option<&Bytes>) -> usize {
    bytes.map_or(0, |bytes| bytes.0.len())
}

/// Frees them.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_bytes_free(bytes: Option<Box<Bytes>>) {
    free(bytes);
}
