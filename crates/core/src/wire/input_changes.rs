//! The changes of input after a sample's tick. They follow the fields of a simulated group.
//!
//! ```text
//! changes = count (ticks since the last, input…)…     each number is sized
//! ```

use panzer_schema::model::{Simulated, StructDef};

use super::Malformed;
use super::bits::{BitReader, BitWriter};
use super::leaf::{decode_leaf, encode_leaf};

const MAX_CHANGES: usize = 64;
/// No change is further than this many ticks from the last.
const MAX_GAP: u64 = 1 << 12;
/// The most bytes that the changes may take, so that their group still fits a datagram.
const MAX_BYTES: usize = 400;

/// The inputs from one tick on.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct InputChange {
    pub tick: i64,
    /// A whole record, of which only the inputs count.
    pub inputs: Vec<u8>,
}

/// The most changes that one sample of this kind may have.
pub(crate) fn capacity(def: &StructDef, simulated: &Simulated) -> usize {
    let each =
        3 + simulated.inputs.iter().map(|&leaf| def.leaves[leaf].span().len() + 2).sum::<usize>();
    (MAX_BYTES / each).min(MAX_CHANGES)
}

/// The part of a struct that is simulated, if that is this group.
pub(super) fn of_group(def: &StructDef, group: usize) -> Option<&Simulated> {
    def.traits.simulated.as_ref().filter(|simulated| simulated.group == group)
}

/// Writes as many as fit of `changes`, whose ticks count from the sample's own.
pub(super) fn write(
    def: &StructDef,
    simulated: &Simulated,
    changes: &[InputChange],
    writer: &mut BitWriter,
) {
    let (changes, mut last) = (&changes[..changes.len().min(capacity(def, simulated))], 0);
    writer.put_sized(changes.len() as u64);
    for InputChange { tick, inputs } in changes {
        writer.put_sized(((tick - std::mem::replace(&mut last, *tick)).max(0) as u64).min(MAX_GAP));
        for &leaf in &simulated.inputs {
            encode_leaf(&def.leaves[leaf], &def.groups[simulated.group], inputs, writer);
        }
    }
}

pub(super) fn read(
    def: &StructDef,
    simulated: &Simulated,
    bits: &mut BitReader,
) -> Result<Vec<InputChange>, Malformed> {
    let within = |number: u64, most: u64| {
        (number <= most).then_some(number).ok_or(Malformed("absurd changes of input"))
    };
    let mut tick = 0;
    let changes = (0..within(bits.take_sized()?, capacity(def, simulated) as u64)?).map(|_| {
        let mut inputs = def.defaults.clone();
        tick += within(bits.take_sized()?, MAX_GAP)? as i64;
        for &leaf in &simulated.inputs {
            decode_leaf(&def.leaves[leaf], &def.groups[simulated.group], bits, &mut inputs)?;
        }
        Ok(InputChange { tick, inputs })
    });
    changes.collect()
}
