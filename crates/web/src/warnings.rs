//! The core's warnings, kept for the page's console.

use std::cell::RefCell;
use std::fmt::Debug;
use std::sync::Once;

use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

thread_local!(static COLLECTED: RefCell<Option<String>> = RefCell::default());

/// The warnings since the last call, each ended by a NUL. The first call starts collecting them.
pub fn take() -> Option<String> {
    static START: Once = Once::new();
    START.call_once(|| _ = tracing::subscriber::set_global_default(Collector));
    COLLECTED.take()
}

pub fn add(warning: String) {
    COLLECTED
        .with_borrow_mut(|collected| collected.get_or_insert_default().extend([&warning, "\0"]));
}

/// The core opens no spans, and its warnings have only a message.
struct Collector;

impl Subscriber for Collector {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.is_event() && *metadata.level() <= Level::WARN
    }

    fn event(&self, event: &Event) {
        event.record(&mut |_: &Field, message: &dyn Debug| add(format!("{message:?}")));
    }

    fn new_span(&self, _: &Attributes) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}
