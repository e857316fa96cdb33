//! The client's requests, each of which ends exactly once.
//!
//! The server refuses one that its rules do not answer in time, so that both ends agree on how it went.
//! The client gives up by itself only if the server is silent.

use std::collections::BTreeMap;

use crate::limits::{MAX_OPEN_REQUESTS, REQUEST_TIMEOUT_S};
use crate::time::Seconds;
use crate::wire::catalog::Kind;
use crate::{Error, RequestId};

#[derive(Debug, Default)]
pub(super) struct OpenRequests {
    /// The kind of each one's reply, and when it was made.
    open: BTreeMap<RequestId, (Kind, Seconds)>,
    last: u64,
}

impl OpenRequests {
    pub fn open(&mut self, reply: Kind, now: Seconds) -> Result<RequestId, Error> {
        if self.open.len() == MAX_OPEN_REQUESTS {
            return Err(Error::Limit(format!(
                "a client may have {MAX_OPEN_REQUESTS} requests open: wait for their replies"
            )));
        }
        self.last += 1;
        self.open.insert(RequestId(self.last), (reply, now));
        Ok(RequestId(self.last))
    }

    /// The kind of a request's reply, if it is still open.
    pub fn reply_kind(&self, request: RequestId) -> Option<Kind> {
        self.open.get(&request).map(|&(kind, _)| kind)
    }

    /// Returns whether it was still open.
    pub fn end(&mut self, request: RequestId) -> bool {
        self.open.remove(&request).is_some()
    }

    pub fn all(&self) -> Vec<RequestId> {
        self.open.keys().copied().collect()
    }

    pub fn oldest(&self) -> Option<RequestId> {
        self.open.keys().next().copied()
    }

    /// One that has had nothing but `silence` from the server for too long.
    pub fn overdue(&self, silence: Seconds, now: Seconds) -> Option<RequestId> {
        let (&request, &(_, since)) = self.open.first_key_value()?;
        (silence.min(now - since) > REQUEST_TIMEOUT_S).then_some(request)
    }
}
