//! A queue of packets in two buffers, which are reused.

use std::collections::VecDeque;
use std::ops::Range;

/// Packets, each with a label.
#[derive(Debug)]
pub(crate) struct Batch<Label> {
    bytes: Vec<u8>,
    packets: VecDeque<(Label, Range<usize>)>,
}

impl<Label> Default for Batch<Label> {
    fn default() -> Self {
        Self { bytes: Vec::new(), packets: Default::default() }
    }
}

impl<Label: Copy> Batch<Label> {
    pub fn push(&mut self, label: Label, parts: &[&[u8]]) {
        if self.packets.is_empty() {
            self.bytes.clear();
        }
        let start = self.bytes.len();
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.packets.push_back((label, start..self.bytes.len()));
    }

    /// Whether it should be emptied before more is added.
    pub fn is_full(&self) -> bool {
        !self.packets.is_empty() && self.bytes.len() >= 256 << 10
    }

    pub fn is_empty(&self) -> bool {
        self.packets.is_empty()
    }

    pub fn pop(&mut self) -> Option<(Label, &[u8])> {
        self.take(|_, _| true)
    }

    /// Removes the first packet that passes `test`.
    pub fn take(&mut self, test: impl Fn(Label, &[u8]) -> bool) -> Option<(Label, &[u8])> {
        let index = self
            .packets
            .iter()
            .position(|(label, packet)| test(*label, &self.bytes[packet.clone()]))?;
        self.packets.remove(index).map(|(label, packet)| (label, &self.bytes[packet]))
    }
}
