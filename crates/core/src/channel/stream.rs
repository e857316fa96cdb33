//! The reliable, ordered stream of messages.
//!
//! It travels in segments, inside state packets. The sender keeps whatever is unacknowledged, so a
//! new connection continues from the exact byte where the old one broke.

use std::collections::VecDeque;
use std::ops::Range;

use crate::limits::MAX_MESSAGE;
use crate::wire::Malformed;
use crate::wire::bytes::{Put, Reader, unwrap};

/// The most bytes in flight. A 16-bit acknowledgement must be unambiguous within it.
const WINDOW: u64 = 32_000;

#[derive(Debug, Default)]
pub(crate) struct StreamOut {
    /// Everything from `acknowledged` on.
    bytes: VecDeque<u8>,
    acknowledged: u64,
    sent: u64,
}

impl StreamOut {
    pub fn push(&mut self, message: &[u8]) {
        let mut framed = Vec::with_capacity(message.len() + 3);
        framed.put_counted(message);
        self.bytes.extend(framed);
    }

    pub fn acknowledged(&self) -> u64 {
        self.acknowledged
    }

    /// How many bytes have been sent at least once.
    pub fn sent(&self) -> u64 {
        self.sent
    }

    /// The length of everything ever pushed.
    pub fn end(&self) -> u64 {
        self.acknowledged + self.bytes.len() as u64
    }

    pub fn unacknowledged(&self) -> usize {
        self.bytes.len()
    }

    pub fn unsent(&self) -> usize {
        (self.end() - self.sent) as usize
    }

    pub fn sendable(&self) -> usize {
        self.unsent().min((self.acknowledged + WINDOW).saturating_sub(self.sent) as usize)
    }

    /// The next `count` unsent bytes, which are sent from then on.
    pub fn take(&mut self, count: usize) -> Range<u64> {
        self.sent += count as u64;
        self.sent - count as u64..self.sent
    }

    /// Some bytes that are not yet acknowledged.
    pub fn read(&self, Range { start, end }: Range<u64>) -> Vec<u8> {
        let index = |offset| (offset - self.acknowledged) as usize;
        self.bytes.range(index(start)..index(end)).copied().collect()
    }

    /// Handles the low bits of the count in the peer's newest packet.
    pub fn acknowledge(&mut self, received: u16) {
        let received = unwrap(received.into(), 16, self.acknowledged as i64);
        // After a resume, a packet of the old connection may speak of bytes that are unsent again.
        let received = (received.max(0) as u64).clamp(self.acknowledged, self.sent);
        self.forget_until(received);
    }

    /// Starts again, on a new connection, from what the peer says that it has.
    pub fn resume(&mut self, received: u64) -> Result<(), Malformed> {
        if !(self.acknowledged..=self.end()).contains(&received) {
            return Err(Malformed("a resumption from an impossible place"));
        }
        self.forget_until(received);
        self.sent = received;
        Ok(())
    }

    fn forget_until(&mut self, offset: u64) {
        self.bytes.drain(..(offset - self.acknowledged) as usize);
        self.acknowledged = offset;
        if self.bytes.is_empty() {
            self.bytes.shrink_to(1024);
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct StreamIn {
    /// The bytes that have come in order and are not yet read.
    bytes: VecDeque<u8>,
    received: u64,
    /// The bytes after those, some of which have come early.
    out_of_order: VecDeque<Option<u8>>,
    /// While the peer is paused: the count that it is told.
    paused_at: Option<u64>,
}

impl StreamIn {
    /// The count that the peer is told. It may send a window beyond that.
    pub fn acknowledged(&self) -> u64 {
        self.paused_at.unwrap_or(self.received)
    }

    /// Flow control: stops acknowledging, which stops the peer once its window is full.
    pub fn pause(&mut self) {
        self.paused_at = Some(self.acknowledged());
    }

    /// Like [`Self::pause`], at a count that the peer has been told already.
    pub fn pause_at(&mut self, count: u64) {
        self.paused_at = Some(count);
    }

    pub fn resume(&mut self) {
        self.paused_at = None;
    }

    /// Whether the peer has sent more than its window allows.
    pub fn is_overrun(&self) -> bool {
        self.received > self.acknowledged() + WINDOW
    }

    pub fn received(&self) -> u64 {
        self.received
    }

    /// How many of the bytes received have not been taken as messages.
    pub fn unread(&self) -> usize {
        self.bytes.len()
    }

    /// How many bytes have been taken as messages.
    pub fn read(&self) -> u64 {
        self.received - self.bytes.len() as u64
    }

    /// Handles a segment, which may come early, late or twice.
    pub fn place(&mut self, offset: u64, segment: &[u8]) -> Result<(), Malformed> {
        let segment = &segment[segment.len().min(self.received.saturating_sub(offset) as usize)..];
        let (gap, had) = (offset.saturating_sub(self.received), self.bytes.len());
        if gap == 0 {
            self.bytes.extend(segment);
            self.out_of_order.drain(..segment.len().min(self.out_of_order.len()));
        } else if gap + segment.len() as u64 <= WINDOW {
            self.out_of_order
                .resize(self.out_of_order.len().max(gap as usize + segment.len()), None);
            self.out_of_order
                .range_mut(gap as usize..)
                .zip(segment)
                .for_each(|(place, &byte)| *place = Some(byte));
        } else {
            return Err(Malformed("a segment beyond the window"));
        }
        self.bytes.extend(std::iter::from_fn(|| {
            self.out_of_order.pop_front_if(|byte| byte.is_some())?
        }));
        self.received += (self.bytes.len() - had) as u64;
        if self.out_of_order.is_empty() {
            self.out_of_order.shrink_to_fit();
        }
        Ok(())
    }

    /// The first byte of the next message, if that has come.
    pub fn peek(&self) -> Option<u8> {
        let end_of_length = self.bytes.iter().position(|&byte| byte < 0x80)?;
        self.bytes.get(end_of_length + 1).copied()
    }

    pub fn next_message(&mut self) -> Result<Option<Vec<u8>>, Malformed> {
        let bytes = self.bytes.make_contiguous();
        let length_is_incomplete = bytes.len() < 3 && bytes.iter().all(|&byte| byte >= 0x80);
        if length_is_incomplete {
            return Ok(None);
        }
        let mut reader = Reader(bytes);
        let length = reader.count(MAX_MESSAGE).map_err(|_| Malformed("an oversized message"))?;
        let Ok(message) = reader.take(length).map(<[u8]>::to_vec) else { return Ok(None) };
        let used = bytes.len() - reader.0.len();
        self.bytes.drain(..used);
        Ok(Some(message))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn messages_arrive_once_and_in_order_whatever_breaks(
            messages in prop::collection::vec(prop::collection::vec(any::<u8>(), 0..400), 0..20),
            seed: u64,
        ) {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut sender, mut receiver) = (StreamOut::default(), StreamIn::default());
            messages.iter().for_each(|message| sender.push(message));

            let mut arrived = Vec::new();
            while sender.unacknowledged() > 0 {
                let first = sender.take(rng.usize(..=sender.sendable().min(99)));
                let second = sender.take(rng.usize(..=sender.sendable().min(99)));
                if rng.f32() < 0.2 {
                    sender.resume(receiver.received()).unwrap();
                    continue;
                }
                let mut segments = [first.clone(), second.clone(), second, first.start..first.end.min(first.start + 9), first];
                rng.shuffle(&mut segments);
                for segment in segments {
                    receiver.place(segment.start, &sender.read(segment)).unwrap();
                }
                arrived.extend(std::iter::from_fn(|| receiver.next_message().unwrap()));
                if rng.bool() {
                    sender.acknowledge(receiver.received() as u16);
                }
            }
            prop_assert_eq!(arrived, messages);
        }
    }
}
