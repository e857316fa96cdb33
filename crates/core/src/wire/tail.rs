//! What follows the fields of a simulated group: exact values, and the changes of input after its tick.
//!
//! ```text
//! tail = length [has_exact:1 [(is_exact:1 [float])…] change…]     the length is in bits
//! ```

use panzer_schema::model::{Simulated, StructDef};

use super::Malformed;
use super::bits::{BitReader, BitWriter};
use super::code::Code;
use super::input_changes::{ChangeCodec, InputChange};
use super::leaf::store;

/// The longest tail, so that its group still fits a datagram.
pub(super) const MAX_BITS: usize = 8 * 400;
/// Exact values leave at least half of that to the changes.
const MAX_EXACT_BITS: usize = MAX_BITS / 2;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Tail {
    /// The leaves of the state that are sent as they are, whatever their `@step`.
    pub exact: Vec<usize>,
    /// Their ticks count from the sample's own.
    pub input_changes: Vec<InputChange>,
}

/// The part of a struct that is simulated, if that is this group.
pub(super) fn of_group(def: &StructDef, group: usize) -> Option<&Simulated> {
    def.traits.simulated.as_ref().filter(|simulated| simulated.group == group)
}

/// The leaves of the state that the wire rounds, each with the code for its exact value.
fn rounded(def: &StructDef, simulated: &Simulated) -> impl Iterator<Item = (usize, Code)> {
    let leaves = simulated.state.iter().map(|&index| (index, &def.leaves[index]));
    leaves
        .filter(|(_, leaf)| leaf.is_float() && leaf.step.is_some())
        .map(|(index, leaf)| (index, Code::Exact { bits: 8 * leaf.span().len() as u32 }))
}

impl Tail {
    /// Writes as much of it as fits, and returns how many of the changes that is.
    pub(super) fn write(
        &self,
        def: &StructDef,
        simulated: &Simulated,
        record: &[u8],
        writer: &mut BitWriter,
    ) -> usize {
        let (mut bits, mut count) = (BitWriter::default(), 0);
        if *self != Self::default() {
            bits.put((!self.exact.is_empty()).into(), 1);
            for (leaf, code) in rounded(def, simulated).filter(|_| !self.exact.is_empty()) {
                let is_exact = self.exact.contains(&leaf) && bits.len() < MAX_EXACT_BITS;
                bits.put(is_exact.into(), 1);
                if is_exact {
                    bits.put(def.leaves[leaf].integer(record) as u64, code.width());
                }
            }
            let codec = ChangeCodec::new(def, simulated, record);
            count = codec.write(&self.input_changes, MAX_BITS, &mut bits);
        }
        writer.put_counted(&bits);
        count
    }

    /// Reads it, and puts its exact values into `record`, which has the group's fields.
    pub(super) fn read(
        def: &StructDef,
        simulated: &Simulated,
        bits: &mut BitReader,
        record: &mut [u8],
    ) -> Result<Self, Malformed> {
        let (end, mut exact) = (bits.take_length(MAX_BITS)?, Vec::new());
        if bits.bits_read() == end {
            return Ok(Self::default());
        }
        let (group, has_exact) = (&def.groups[simulated.group], bits.take(1)? == 1);
        for (index, code) in rounded(def, simulated).filter(|_| has_exact) {
            if bits.take(1)? == 1 {
                store(code, &def.leaves[index], group, bits.take(code.width())? as i64, record)?;
                exact.push(index);
            }
        }
        let input_changes = ChangeCodec::new(def, simulated, record).read(bits, end)?;
        Ok(Self { exact, input_changes })
    }
}
