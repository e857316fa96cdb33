//! The fixed limits. `docs/security.md` explains each.

/// The most clients that one server can be set to take.
pub const MAX_CLIENTS: usize = 100_000;
/// The longest room name, in bytes.
pub const MAX_ROOM_NAME: usize = 64;
/// The longest password or token, in bytes.
pub const MAX_CREDENTIAL: usize = 4096;
/// The longest explanation of a disconnect, in bytes. A longer one is cut.
pub const MAX_REASON: usize = 512;
/// The largest packet: a greeting that lists the biggest schema.
pub const MAX_PACKET: usize = 32 << 10;
/// The largest message in the reliable stream.
pub const MAX_MESSAGE: usize = 32 << 10;
/// The largest reliable event once it is packed. The rest of a message says when it was sent.
pub const MAX_EVENT: usize = MAX_MESSAGE - (2 << 10);
/// The largest unreliable event, or group of an entity, once it is packed: it must fit a datagram.
pub const MAX_ITEM: usize = 1070;
/// Reliable bytes of a client's that may wait for the server's acknowledgement.
pub const MAX_QUEUED: usize = 1 << 20;
/// Reliable bytes that may wait for one client, before the server's own events are refused.
pub const MAX_QUEUED_FOR_CLIENT: usize = 16 << 20;
/// The most entities that one client has in view.
pub const MAX_IN_VIEW: usize = 1 << 16;
/// The most rooms that a client is told of. They are the busiest.
pub const MAX_LISTED_ROOMS: usize = 256;
/// The most bytes in that list.
pub const MAX_LISTING: usize = 30 << 10;
/// The most entries in a room's `info`.
pub const MAX_INFO_ENTRIES: usize = 16;
/// The most bytes in all their keys and values.
pub const MAX_INFO_BYTES: usize = 512;
/// The longest password of a room, in bytes.
pub const MAX_ROOM_PASSWORD: usize = 256;
/// The most requests that a client may have open.
pub const MAX_OPEN_REQUESTS: usize = 256;
/// The most timers that a server has.
pub const MAX_TIMERS: usize = 1024;
/// The largest save, or state of a server, in bytes.
pub const MAX_SAVE: usize = 256 << 20;
/// The largest recording, in bytes.
pub const MAX_RECORDING: usize = 1 << 30;
/// The furthest from 0 that any time in either can be, in seconds.
pub const MAX_TIME_S: f64 = 1e10;
/// The longest `history` of a client, in seconds.
pub const MAX_HISTORY_S: f64 = 120.0;
/// The most changes in it. With more, it is shorter.
pub const MAX_HISTORY_CHANGES: usize = 200_000;
/// The highest speed of a replay.
pub const MAX_REPLAY_SPEED: f64 = 64.0;
/// The largest magnitude of anything that moves or is quantised.
pub const MAX_MAGNITUDE: f64 = 1e12;

/// [`MAX_MAGNITUDE`], or less where a float could not tell one step from the next that far out.
pub(crate) fn stepped_limit(step: Option<f64>) -> f64 {
    step.map_or(MAX_MAGNITUDE, |step| MAX_MAGNITUDE.min(step * (1u64 << 53) as f64))
}

/// Packets a second that a client may send. Ours sends at most 128.
pub const PACKETS_PER_S: f64 = 400.0;
/// Bytes a second that a client may send. Ours sends at most 73,000.
pub const BYTES_PER_S: f64 = 131_072.0;
/// Reliable bytes a second that a client may send. Ours paces itself to half of it.
pub const RELIABLE_BYTES_PER_S: f64 = 32_768.0;
/// Bytes a second of lists that a client may edit, each edit counting as its list's length and 64. Ours keeps to half.
pub const PATCHED_BYTES_PER_S: f64 = 2_097_152.0;
/// Bytes a second of entities that a client may take, each counting as its size and 64 more.
pub const TAKEN_BYTES_PER_S: f64 = 16_384.0;
/// Changes of room that a client may ask for each second.
pub const ROOM_CHANGES_PER_S: f64 = 4.0;
/// Wrong passwords for rooms that one address may try at once, and then each second.
pub const PASSWORD_GUESSES: f64 = 5.0;
/// See [`PASSWORD_GUESSES`].
pub const PASSWORD_GUESSES_PER_S: f64 = 0.5;
/// For how many seconds' worth of each rate a client may burst.
pub const BURST_S: f64 = 4.0;

/// Seconds that a peer may stay connected without being admitted.
pub const ADMISSION_S: f64 = 5.0;
/// Seconds for which a request waits for its answer.
pub const REQUEST_TIMEOUT_S: f64 = 10.0;
/// The furthest back, in seconds, that an event may claim to have happened.
pub const MAX_REWIND_S: f64 = 1.0;
/// The longest `input_delay`, in seconds.
pub const MAX_INPUT_DELAY_S: f64 = 0.25;
/// The seconds that the game's simulating functions may take for one room in one update.
pub const MAX_SIMULATING_S: f64 = 0.25;
/// The share of all time that they may take for one room, in the long run.
pub const MAX_SIMULATING_SHARE: f64 = 0.75;
/// The most events that one call of such a function may emit.
pub const MAX_EMITS_PER_TICK: usize = 256;
/// The furthest back, in seconds, that a write may be dated.
pub const MAX_AS_OF_S: f64 = 1.0;
/// The most layers. A set of them has a bit for each.
pub const MAX_LAYERS: usize = 32;
