//! Clients' requests that wait for the rules' answer.

use std::collections::BTreeMap;

use panzer_schema::Encode;
use rustc_hash::FxHashMap;

use super::Server;
use crate::dropped::Dropped;
use crate::limits::{MAX_OPEN_REQUESTS, REQUEST_TIMEOUT_S};
use crate::time::Seconds;
use crate::{Cause, ClientId, Error, GameEvent, Reason, RequestId};

#[derive(Debug, Clone, Copy)]
struct OpenRequest {
    client: ClientId,
    id: RequestId,
    since: Seconds,
}

#[derive(Debug, Default)]
pub(super) struct OpenRequests {
    /// By their events' serial numbers, and so oldest first.
    open: BTreeMap<u64, OpenRequest>,
    /// How many each client has, if any.
    counts: FxHashMap<ClientId, usize>,
}

impl OpenRequests {
    pub fn has_space_for(&self, client: ClientId) -> bool {
        self.counts.get(&client).is_none_or(|&count| count < MAX_OPEN_REQUESTS)
    }

    pub fn insert(&mut self, serial: u64, client: ClientId, id: RequestId, since: Seconds) {
        *self.counts.entry(client).or_default() += 1;
        self.open.insert(serial, OpenRequest { client, id, since });
    }

    /// Drops those of a client that could not be answered.
    pub fn forget(&mut self, client: ClientId) {
        if self.counts.remove(&client).is_some_and(|count| count > 0) {
            self.open.retain(|_, request| request.client != client);
        }
    }

    fn remove(&mut self, serial: u64) {
        if let Some(count) =
            self.open.remove(&serial).and_then(|it| self.counts.get_mut(&it.client))
        {
            *count -= 1;
        }
    }
}

/// The rules' calls.
#[allow(missing_docs)]
impl Server {
    pub fn reply(&mut self, event: &GameEvent, reply: &dyn Encode) -> Result<(), Error> {
        let (expected, given) = (reply_kind(event)?, reply.struct_name());
        if expected != given {
            return Err(Error::Invalid(format!(
                "the reply to `{}` is a `{expected}`, not a `{given}`",
                event.kind()
            )));
        }
        let mut record = Vec::new();
        let kind = self.catalog.encode(reply, false, &mut record)?;
        let (serial, request) = self.find_request(event)?;
        let (room, member) = self.find_staying(request.client)?;
        self.in_room(room, |room| room.reply(member, request.id, kind, &record))?;
        self.requests.remove(serial);
        Ok(())
    }

    pub fn refuse(&mut self, event: &GameEvent, text: &str) -> Result<(), Error> {
        reply_kind(event)?;
        let (serial, request) = self.find_request(event)?;
        self.requests.remove(serial);
        self.send_refusal(request.client, request.id, Reason::new(Cause::Denied, text));
        Ok(())
    }
}

impl Server {
    /// Refuses a request that the rules never get.
    pub(super) fn turn_request_away(&mut self, client: ClientId, id: RequestId) {
        self.counters.dropped.add(Dropped::REQUESTS, 1);
        self.send_refusal(
            client,
            id,
            Reason::new(Cause::Limit, "the server cannot take this request now"),
        );
    }

    pub(super) fn refuse_overdue_requests(&mut self) {
        while let Some((&serial, &request)) = self.requests.open.first_key_value()
            && self.now() - request.since > REQUEST_TIMEOUT_S
        {
            self.requests.remove(serial);
            self.counters.dropped.add(Dropped::REQUESTS, 1);
            let text = format!("the server did not answer within {REQUEST_TIMEOUT_S} s");
            self.send_refusal(request.client, request.id, Reason::new(Cause::TimedOut, text));
        }
    }

    fn find_request(&self, event: &GameEvent) -> Result<(u64, OpenRequest), Error> {
        let found =
            event.serial.and_then(|serial| Some((serial, *self.requests.open.get(&serial)?)));
        found.ok_or(Error::NoSuchClient(event.sender().unwrap_or(ClientId::new(0))))
    }

    fn send_refusal(&mut self, client: ClientId, id: RequestId, reason: Reason) {
        if let Ok((room, member)) = self.find_staying(client) {
            self.in_room(room, |room| room.refuse_request(member, id, reason));
        }
    }
}

fn reply_kind(event: &GameEvent) -> Result<&str, Error> {
    let mistake =
        || format!("`{}` is no request: add `@reply NAME` beside its @event", event.kind());
    event.reply_kind().ok_or_else(|| Error::Invalid(mistake()))
}
