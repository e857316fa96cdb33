//! Changes of input, each delta coded against the one before.
//!
//! ```text
//! change = gap residual… others:1 [(changed:1 [value])…]
//! ```
//!
//! An analogue input that changed a moment ago, such as a mouse's angle, is *moving*. It is expected
//! to change by as much again, and only the residual is sent. The other inputs cost one bit in all,
//! unless one of them changes.

use panzer_schema::model::{Leaf, Simulated, StructDef};
use smallvec::SmallVec;

use super::Malformed;
use super::bits::{BitReader, BitWriter};
use super::bytes::{unzigzag, zigzag};
use super::code::Code;
use super::leaf::{quantise, store};

pub(crate) const MAX_CHANGES: usize = 128;
/// No change is further than this many ticks from the last.
const MAX_GAP: i64 = 1 << 16;
/// An input counts as moving only if the next change comes within this many ticks.
const MAX_MOVING_GAP: i64 = 4;
/// The Exp-Golomb orders for a moving input's residual, and for the first difference of one that
/// starts to move.
const RESIDUAL_ORDER: u32 = 1;
const START_ORDER: u32 = 4;

/// The value of each of an entity's inputs, in the schema's order. A float is there as its bits.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Inputs(pub SmallVec<[i64; 8]>);

impl Inputs {
    pub fn of(def: &StructDef, simulated: &Simulated, record: &[u8]) -> Self {
        Self(simulated.inputs.iter().map(|&leaf| def.leaves[leaf].integer(record) as i64).collect())
    }

    pub fn write(&self, def: &StructDef, simulated: &Simulated, record: &mut [u8]) {
        for (&leaf, &value) in simulated.inputs.iter().zip(&self.0) {
            def.leaves[leaf].set_integer(record, value.into());
        }
    }
}

/// The inputs from one tick on. A `@pulse` lasts for that tick alone.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct InputChange {
    pub tick: i64,
    pub inputs: Inputs,
}

/// One input, as the last change left it.
struct Input<'a> {
    leaf: &'a Leaf,
    code: Code,
    number: i64,
    /// By how much the last change moved it, if it is analogue.
    difference: i64,
}

impl Input<'_> {
    fn is_analogue(&self) -> bool {
        self.leaf.is_float() || self.leaf.wraps
    }

    fn is_moving(&self, gap: i64) -> bool {
        self.difference != 0 && gap <= MAX_MOVING_GAP
    }

    fn order(&self, order: u32) -> u32 {
        match self.code {
            // A float that moves a little keeps its sign, its exponent and a few bits more.
            Code::Exact { bits } => bits - 14,
            _ => order,
        }
    }

    fn set(&mut self, number: i64) {
        let difference = self.code.difference(number, self.number);
        self.difference = if self.is_analogue() { difference } else { 0 };
        self.number = number;
    }
}

/// Writes or reads the changes of input that follow a record's tick, which counts as tick 0.
pub(super) struct ChangeCodec<'a> {
    def: &'a StructDef,
    simulated: &'a Simulated,
    /// Where the inputs are converted to and from the wire's integers.
    record: Vec<u8>,
    inputs: SmallVec<[Input<'a>; 8]>,
    tick: i64,
}

impl<'a> ChangeCodec<'a> {
    pub fn new(def: &'a StructDef, simulated: &'a Simulated, record: &[u8]) -> Self {
        let group = &def.groups[simulated.group];
        let input = |&leaf: &usize| {
            let leaf = &def.leaves[leaf];
            Input {
                leaf,
                code: Code::of(leaf),
                number: quantise(leaf, group, record),
                difference: 0,
            }
        };
        let inputs = simulated.inputs.iter().map(input).collect();
        Self { def, simulated, record: record.to_vec(), inputs, tick: 0 }
    }

    /// Appends as many of `changes` as leave `bits` within `most`, and returns how many that is.
    pub fn write(mut self, changes: &[InputChange], most: usize, bits: &mut BitWriter) -> usize {
        for (count, change) in changes.iter().enumerate() {
            let gap = change.tick - self.tick;
            if count == MAX_CHANGES || !(1..=MAX_GAP).contains(&gap) {
                return count;
            }
            let encoded = self.encode(gap, &change.inputs);
            if bits.len() + encoded.len() > most {
                return count;
            }
            bits.append(&encoded);
        }
        changes.len()
    }

    /// Reads changes up to the bit position `end`.
    pub fn read(mut self, bits: &mut BitReader, end: usize) -> Result<Vec<InputChange>, Malformed> {
        let mut changes = Vec::new();
        while bits.bits_read() < end && changes.len() < MAX_CHANGES {
            self.decode(bits)?;
            for input in &self.inputs {
                let group = &self.def.groups[self.simulated.group];
                store(input.code, input.leaf, group, input.number, &mut self.record)?;
            }
            let inputs = Inputs::of(self.def, self.simulated, &self.record);
            changes.push(InputChange { tick: self.tick, inputs });
        }
        (bits.bits_read() == end).then_some(changes).ok_or(ABSURD)
    }

    fn encode(&mut self, gap: i64, inputs: &Inputs) -> BitWriter {
        inputs.write(self.def, self.simulated, &mut self.record);
        let (mut bits, mut others) = (BitWriter::default(), BitWriter::default());
        let mut have_others_changed = false;
        bits.put_golomb(gap as u64 - 1, 0);
        for input in &mut self.inputs {
            let number = quantise(input.leaf, &self.def.groups[self.simulated.group], &self.record);
            let difference = input.code.difference(number, input.number);
            if input.is_moving(gap) {
                let residual = difference.wrapping_sub(input.difference);
                bits.put_golomb(zigzag(residual), input.order(RESIDUAL_ORDER));
            } else {
                others.put((difference != 0).into(), 1);
                have_others_changed |= difference != 0;
                match input.code {
                    Code::Flag => {}
                    _ if difference == 0 => {}
                    Code::Angle { .. } | Code::Stepped { .. } if input.is_analogue() => {
                        others.put_golomb(zigzag(difference), START_ORDER)
                    }
                    code => code.put(number, &mut others),
                }
            }
            input.set(number);
        }
        bits.put(have_others_changed.into(), 1);
        if have_others_changed {
            bits.append(&others);
        }
        self.tick += gap;
        bits
    }

    fn decode(&mut self, bits: &mut BitReader) -> Result<(), Malformed> {
        let skipped = Some(bits.take_golomb(0)?).filter(|&ticks| ticks < MAX_GAP as u64);
        let gap = skipped.ok_or(ABSURD)? as i64 + 1;
        let (moving, others): (SmallVec<[_; 8]>, SmallVec<[_; 8]>) =
            self.inputs.iter_mut().partition(|input| input.is_moving(gap));
        for input in moving {
            let residual = unzigzag(bits.take_golomb(input.order(RESIDUAL_ORDER))?);
            input.set(input.code.sum(input.number, input.difference.wrapping_add(residual)));
        }
        let have_others_changed = bits.take(1)? == 1;
        for input in others {
            let has_changed = have_others_changed && bits.take(1)? == 1;
            input.set(match input.code {
                _ if !has_changed => input.number,
                Code::Flag => input.number ^ 1,
                Code::Angle { .. } | Code::Stepped { .. } if input.is_analogue() => {
                    input.code.sum(input.number, unzigzag(bits.take_golomb(START_ORDER)?))
                }
                code => code.take(bits)?,
            });
        }
        self.tick += gap;
        Ok(())
    }
}

const ABSURD: Malformed = Malformed("absurd changes of input");

#[cfg(test)]
mod tests {
    use panzer_schema::Schema;
    use proptest::prelude::*;

    use super::*;
    use crate::wire::bytes::Reader;
    use crate::wire::input_report::InputReport;
    use crate::wire::leaf::round;
    use crate::wire::payload;

    const HEADER: &str = "
        // @entity @simulated 60
        typedef struct {
            float x, y;    // @position
            float yaw;     // @input @angle
            float pitch;   // @input @range -1.5 1.5 @step 0.0015
            float zoom;    // @input @step 0.1
            float exact;   // @input
            int8_t run;    // @input @range -1 1
            uint16_t keys; // @input
            bool fire;     // @input
        } player;";

    /// The bits that changes take, each of which has a gap and a value for each input.
    fn round_trip(changes: &[(i64, [f64; 7])]) -> usize {
        let schema = Schema::parse(HEADER).unwrap();
        let def = &schema.model().structs[0];
        let (simulated, mut tick) = (def.traits.simulated.as_ref().unwrap(), 0);
        let change = |(gap, values): &(i64, [f64; 7])| {
            let mut inputs = def.defaults.clone();
            for (&leaf, &value) in simulated.inputs.iter().zip(values) {
                def.leaves[leaf].set_number(&mut inputs, value);
                round(&def.leaves[leaf], &def.groups[simulated.group], &mut inputs);
            }
            tick += gap;
            InputChange { tick, inputs: Inputs::of(def, simulated, &inputs) }
        };
        let changes: Vec<_> = changes.iter().map(change).collect();
        let (codec, mut bits) =
            (|| ChangeCodec::new(def, simulated, &def.defaults), BitWriter::default());
        assert_eq!(codec().write(&changes, usize::MAX, &mut bits), changes.len());
        let (length, bytes) = (bits.len(), bits.finish());
        assert_eq!(codec().read(&mut BitReader::new(&bytes), length), Ok(changes));
        length
    }

    #[test]
    fn a_mouse_that_turns_steadily_costs_about_a_byte_a_tick() {
        let turn =
            |tick: i32| (1, [0.05 * f64::from(tick), 0.01 * f64::from(tick), 0., 0., 0., 0., 0.]);
        assert!(round_trip(&(1..=100).map(turn).collect::<Vec<_>>()) < 800);
    }

    proptest! {
        #[test]
        fn no_tail_or_report_panics(bytes in prop::collection::vec(any::<u8>(), 0..200), mask: u8) {
            let schema = Schema::parse(HEADER).unwrap();
            let (def, bytes) = (&schema.model().structs[0], bytes.iter().map(|it| it & mask).collect::<Vec<_>>());
            let (simulated, mut record) = (def.traits.simulated.as_ref().unwrap(), def.defaults.clone());
            if let Ok((report, _)) = InputReport::read(def, simulated, &mut Reader(&bytes)) {
                prop_assert!(report.changes.is_sorted_by(|a, b| a.tick < b.tick));
            }
            if payload::decode(def, simulated.group, &mut Reader(&bytes), &mut record).is_ok() {
                prop_assert!(payload::prepare(def, &mut record).is_ok());
            }
        }

        #[test]
        fn any_changes_come_back(
            changes in prop::collection::vec((1..7i64, prop::array::uniform7(prop_oneof![Just(0.0), -9.0..9.0])), 0..20)
        ) {
            round_trip(&changes);
        }
    }
}
