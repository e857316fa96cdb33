//! Counts the memory that ENet holds for one peer, since ENet neither limits nor reports it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// What ENet is reckoned to spend on a packet besides its contents.
const OVERHEAD: usize = 192;

/// The memory of the reliable packets that one peer has not acknowledged.
#[derive(Debug, Default)]
pub struct Backlog(Arc<AtomicUsize>);

impl Backlog {
    /// How much that is.
    pub fn bytes(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    pub(super) fn count(&self, bytes: Vec<u8>) -> Counted {
        self.0.fetch_add(bytes.len() + OVERHEAD, Ordering::Relaxed);
        Counted { bytes, total: self.0.clone() }
    }
}

/// A packet's contents, which count until ENet drops them.
pub(super) struct Counted {
    bytes: Vec<u8>,
    total: Arc<AtomicUsize>,
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes.len() + OVERHEAD, Ordering::Relaxed);
    }
}
