//! What the owner of an `@authoritative` entity sends in place of its simulated group.
//!
//! ```text
//! report = ticks input… length change… padding to a byte      the ticks are sized, and the length is in bits
//! ```

use panzer_schema::model::{Simulated, StructDef};

use super::Malformed;
use super::bits::{BitReader, BitWriter, Payload};
use super::bytes::Reader;
use super::input_changes::{ChangeCodec, InputChange, Inputs};
use super::leaf::{decode_leaf, encode_leaf};

/// The most that a report's changes may take.
const MAX_BITS: usize = 8 * 600;
const MAX_TICKS: u64 = 1 << 24;

/// An entity's inputs from one tick on. All ticks count from that one.
#[derive(Debug, PartialEq)]
pub(crate) struct InputReport {
    /// The inputs of tick 0, and then each change. With an input delay, some are beyond `until`.
    pub changes: Vec<InputChange>,
    /// The first tick that the owner has not run. Every change before it is here.
    pub until: i64,
}

/// How a group is simulated, if its owner sends reports for it.
pub(crate) fn of_group(def: &StructDef, group: usize) -> Option<&Simulated> {
    def.authoritative().filter(|simulated| simulated.group == group)
}

impl InputReport {
    /// Packs as many changes as fit. Returns the payload, and the `until` that is true of it.
    pub fn encode(&self, def: &StructDef, simulated: &Simulated) -> (Payload, i64) {
        let (first, later) = (&mut def.defaults.clone(), &self.changes[1..]);
        self.changes[0].inputs.write(def, simulated, first);
        let (mut bits, mut changes) = (BitWriter::default(), BitWriter::default());
        let count = ChangeCodec::new(def, simulated, first).write(later, MAX_BITS, &mut changes);
        let until = later.get(count).map_or(self.until, |left_out| left_out.tick.min(self.until));
        let until = until.clamp(0, MAX_TICKS as i64);
        bits.put_sized(until as u64);
        for &leaf in &simulated.inputs {
            encode_leaf(&def.leaves[leaf], &def.groups[simulated.group], first, &mut bits);
        }
        bits.put_counted(&changes);
        (bits.finish(), until)
    }

    /// Reads one from the front of `reader`, and also returns the bytes that it took.
    pub fn read<'a>(
        def: &StructDef,
        simulated: &Simulated,
        reader: &mut Reader<'a>,
    ) -> Result<(Self, &'a [u8]), Malformed> {
        let (bits, mut inputs) = (&mut BitReader::new(reader.0), def.defaults.clone());
        let until = Some(bits.take_sized()?).filter(|&ticks| ticks <= MAX_TICKS);
        let until = until.ok_or(Malformed("an absurd time"))? as i64;
        for &leaf in &simulated.inputs {
            decode_leaf(&def.leaves[leaf], &def.groups[simulated.group], bits, &mut inputs)?;
        }
        let end = bits.take_length(MAX_BITS)?;
        let mut changes = ChangeCodec::new(def, simulated, &inputs).read(bits, end)?;
        changes.insert(0, InputChange { tick: 0, inputs: Inputs::of(def, simulated, &inputs) });
        Ok((Self { changes, until }, reader.take(bits.bytes_read())?))
    }
}
