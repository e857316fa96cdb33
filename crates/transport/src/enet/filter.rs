//! Cuts out of each datagram the commands that ENet would mishandle. No honest peer sends them.
//!
//! ```text
//! datagram = flags:2 session:2 peer:12 [time:16] command…
//! command  = flags:4 type:4 channel:8 sequence:16 fields… [data]
//! ```

use super::sizes::{CHANNELS, MTU};

/// The bytes of data in every fragment but a packet's last, and the most in any command.
const FRAGMENT: usize = MTU as usize - 28;
/// ENet puts no more commands in a datagram.
const MAX_COMMANDS: usize = 32;
/// How far a reliable command may be ahead of those delivered; one beyond it counts as lost. ENet
/// would hold 28,000, and walk them all for each that comes.
const WINDOW: u16 = 1024;

const HAS_TIME: u8 = 0x80;
const VERIFY_CONNECT: u8 = 3;
const RELIABLE: u8 = 6;
const UNRELIABLE: u8 = 7;
const RELIABLE_FRAGMENT: u8 = 8;
const UNSEQUENCED: u8 = 9;
const UNRELIABLE_FRAGMENT: u8 = 12;
/// The size of each type of command, from 1, without its data.
const SIZES: [usize; 12] = [8, 48, 44, 8, 4, 6, 8, 24, 8, 12, 16, 24];

#[derive(Debug, Default)]
pub(super) struct CommandFilter {
    /// For each slot, the sequence number of the last reliable command that was delivered.
    delivered: Vec<u16>,
}

impl CommandFilter {
    /// A slot has a new connection.
    pub fn connected(&mut self, slot: usize) {
        self.delivered.resize(self.delivered.len().max(slot + 1), 0);
        self.delivered[slot] = 0;
    }

    /// A reliable packet of this length was delivered.
    pub fn delivered(&mut self, slot: usize, length: usize) {
        if let Some(sequence) = self.delivered.get_mut(slot) {
            *sequence = sequence.wrapping_add(length.div_ceil(FRAGMENT).max(1) as u16);
        }
    }

    /// Moves what is kept to the front of `datagram`, and returns its length.
    pub fn apply(&self, datagram: &mut [u8]) -> usize {
        let header = header_length(datagram);
        if datagram.len() < header {
            return 0;
        }
        let delivered = self.delivered.get(number(&datagram[..2]) % 4096).copied().unwrap_or(0);
        let (mut read, mut kept) = (header, header);
        for _ in 0..MAX_COMMANDS {
            let Some(command) = first_command(&datagram[read..]) else { break };
            let length = command.len();
            if is_safe(command, delivered) {
                datagram.copy_within(read..read + length, kept);
                kept += length;
            }
            read += length;
        }
        kept
    }
}

pub(super) fn header_length(datagram: &[u8]) -> usize {
    if datagram.first().is_some_and(|byte| byte & HAS_TIME != 0) { 4 } else { 2 }
}

fn number(big_endian: &[u8]) -> usize {
    big_endian.iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

/// The command at the front of `bytes`, with its data, if it is whole.
fn first_command(bytes: &[u8]) -> Option<&[u8]> {
    let kind = bytes.first()? & 0x0f;
    let size = *SIZES.get(usize::from(kind).checked_sub(1)?)?;
    let data = match kind {
        RELIABLE => bytes.get(4..6)?,
        UNRELIABLE | UNSEQUENCED | RELIABLE_FRAGMENT | UNRELIABLE_FRAGMENT => bytes.get(6..8)?,
        _ => &[],
    };
    bytes.get(..size + number(data))
}

fn is_safe(command: &[u8], delivered: u16) -> bool {
    let (channel, field) = (command[1], |at: usize, size: usize| number(&command[at..at + size]));
    // A connection's first commands can come before `delivered` is reset for it.
    let is_near = |sequence: usize| {
        sequence <= WINDOW.into()
            || (sequence as u16).wrapping_sub(delivered) as i16 <= WINDOW as i16
    };
    match command[0] & 0x0f {
        // Offered fewer channels than it asked for, ENet frees them with the wrong size.
        VERIFY_CONNECT => field(16, 4) == CHANNELS,
        RELIABLE => channel == 0 && is_near(field(2, 2)) && field(4, 2) <= FRAGMENT,
        // ENet only counts fragments, and would fill any gap between them with old memory.
        RELIABLE_FRAGMENT => {
            let [count, index, total, offset] = [8, 12, 16, 20].map(|at| field(at, 4));
            let tiles = count == total.div_ceil(FRAGMENT)
                && index.checked_mul(FRAGMENT) == Some(offset)
                && field(6, 2) == total.saturating_sub(offset).min(FRAGMENT);
            channel == 0 && is_near(field(4, 2)) && tiles
        }
        UNSEQUENCED => channel == 1,
        // What ENet holds for these escapes its limit on waiting data.
        UNRELIABLE | UNRELIABLE_FRAGMENT => false,
        _ => true,
    }
}
