//! The unit of replication: one group's value at one time.

use super::payload::Payload;
use crate::time::Seconds;

/// One group's value at one time.
#[derive(Debug, PartialEq)]
pub(crate) struct Sample {
    pub time: Seconds,
    pub payload: Payload,
}

/// A sample is copied for every viewer, and the derived `Clone` would copy it byte by byte.
impl Clone for Sample {
    #[inline]
    fn clone(&self) -> Self {
        Self { time: self.time, payload: Payload::from_slice(&self.payload) }
    }
}
