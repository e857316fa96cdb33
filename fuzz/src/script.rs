//! An input as a series of steps: `action:8 length:16 bytes…`. Any bytes are a script.

/// Enough for a session, and few enough that a run is quick.
const MAX_STEPS: usize = 400;
/// No datagram that ENet reads is longer.
const MAX_LENGTH: usize = 4096;

/// Each step's action, out of `actions`, and its bytes.
pub(super) fn steps<'a, A: Copy>(
    mut script: &'a [u8],
    actions: &'a [A],
) -> impl Iterator<Item = (A, &'a [u8])> {
    let next = move || {
        let (&[action, low, high], rest) = script.split_first_chunk()?;
        let length = usize::from(u16::from_le_bytes([low, high])) % MAX_LENGTH;
        let bytes;
        (bytes, script) = rest.split_at(length.min(rest.len()));
        Some((actions[usize::from(action) % actions.len()], bytes))
    };
    std::iter::from_fn(next).take(MAX_STEPS)
}

/// One step, whose action has this place in its list.
pub(super) fn step(action: u8, bytes: &[u8]) -> Vec<u8> {
    [&[action], &(bytes.len() as u16).to_le_bytes()[..], bytes].concat()
}

/// The seconds that a step's bytes ask to wait: its first in milliseconds, or up to 14 s.
pub(super) fn seconds(bytes: &[u8]) -> f64 {
    match bytes.first().copied().unwrap_or(0) {
        long @ 242.. => f64::from(long - 241),
        milliseconds => f64::from(milliseconds) / 1000.0,
    }
}
