//! Requests, and the rules' answers.

use std::ffi::c_void;

use crate::RequestId;
use crate::client::Client;
use crate::event::{Event, game};
use crate::memory::{RawStruct, Text, need};
use crate::server::{Server, change};
use crate::status::{Status, value_or};

/// Sends an @event that has a @reply to the rules alone. Exactly one REPLIED event follows, with the number
/// that this returns. At most 256 may be open at once. 0 on failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_client_request(
    client: Option<&mut Client>,
    kind: Text,
    contents: *const c_void,
    size: usize,
) -> RequestId {
    value_or(0, || {
        // SAFETY: the header asks for `size` bytes.
        let request = unsafe { RawStruct::new(&kind, contents, size) }?;
        Ok(need(client, "client")?.inner.request(&request)?.get())
    })
}

/// Answers a request, at once or within 10 s. To answer later, keep its event and poll into another. For a
/// request that has ended, it fails with PANZER_NO_SUCH_CLIENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_server_reply(
    server: Option<&mut Server>,
    event: Option<&Event>,
    kind: Text,
    contents: *const c_void,
    size: usize,
) -> Status {
    change(server, |server| {
        // SAFETY: the header asks for `size` bytes.
        server.reply(game(event)?, &unsafe { RawStruct::new(&kind, contents, size) }?)
    })
}

/// Like panzer_server_reply, but says no, with a reason that the player can be shown.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_server_refuse(
    server: Option<&mut Server>,
    event: Option<&Event>,
    reason: Text,
) -> Status {
    change(server, |server| server.refuse(game(event)?, &need(reason.lossy(), "reason")?))
}
