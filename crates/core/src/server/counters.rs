//! The server's totals.

use std::collections::BTreeMap;

use crate::Cause;
use crate::dropped::{DropCounter, Dropped};

/// What has happened since the server started.
#[derive(Debug, Clone, Default)]
#[allow(missing_docs)]
pub struct Counters {
    pub clients_peak: usize,
    pub joins: u64,
    pub resumes: u64,
    pub rejoins: u64,
    /// Clients refused or disconnected, by cause.
    pub disconnects: BTreeMap<Cause, u64>,
    pub refused_spawns: u64,
    pub refused_writes: u64,
    pub speed_corrections: u64,
    pub dropped: DropCounter,
}

impl Counters {
    pub(super) fn count_disconnect(&mut self, cause: Cause) {
        *self.disconnects.entry(cause).or_default() += 1;
        match cause {
            Cause::Full => self.dropped.add(Dropped::JOINS, 1),
            Cause::Limit => self.dropped.add(Dropped::CLIENTS, 1),
            _ => {}
        }
    }
}
