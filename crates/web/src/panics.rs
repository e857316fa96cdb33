//! A panic ends in a trap, which says nothing. This keeps its message for JavaScript to throw.

use std::cell::RefCell;
use std::sync::Once;

thread_local!(static MESSAGE: RefCell<String> = RefCell::default());

/// From now on, the first panic's message is kept.
pub fn watch() {
    static START: Once = Once::new();
    let keep = |panic: &std::panic::PanicHookInfo| {
        MESSAGE.with_borrow_mut(|message| message.extend([panic.to_string().as_str(), "\0"]))
    };
    START.call_once(|| std::panic::set_hook(Box::new(keep)));
}

/// That message, which ends with a NUL.
pub fn message() -> *const u8 {
    MESSAGE.with_borrow(
        |message| if message.is_empty() { c"".as_ptr().cast() } else { message.as_ptr() },
    )
}
