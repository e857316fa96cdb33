//! Delta compression: a payload, coded against an earlier payload of the same group, the baseline.
//!
//! ```text
//! delta = [motion header] [guess] (unchanged fields, difference)… [unchanged fields] [tail]
//! ```
//!
//! It works on the integers that payloads hold, so that every platform gets the same result.

use panzer_schema::model::StructDef;
use smallvec::SmallVec;

use super::Malformed;
use super::bits::{BitReader, BitWriter};
use super::bytes::{Reader, unzigzag, zigzag};
use super::code::Code;
use super::motion_header::MotionHeader;
use super::payload::Payload;
use super::sample::Sample;
use super::tail;
use crate::time::{JIFFIES_PER_SECOND, Seconds, to_jiffies};

/// The fixed-point unit of [`Rate::ratio`].
const RATIO_UNIT: i128 = 1 << 16;

type Numbers = SmallVec<[i64; 24]>;

/// Encodes and decodes the deltas of one group.
#[derive(Debug, Clone)]
pub(crate) struct DeltaCodec {
    group: usize,
    fields: Vec<Field>,
}

#[derive(Debug, Clone, Copy)]
struct Field {
    code: Code,
    /// The order of the Exp-Golomb code for its differences.
    order: u32,
    rate: Option<Rate>,
}

/// The field that says how fast another changes.
#[derive(Debug, Clone, Copy)]
struct Rate {
    field: usize,
    /// How many steps from zero the rate is when its number is 0.
    origin: i64,
    /// The rate's step divided by the value's step, in [`RATIO_UNIT`]s.
    ratio: i64,
}

/// A payload, taken apart.
struct Parts {
    header: MotionHeader,
    numbers: Numbers,
    /// The tail of a simulated group, which is passed on as it is.
    tail: Option<BitWriter>,
}

/// How a value is assumed to have moved since the baseline. Only its difference from that guess is
/// sent.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Guess {
    /// At the mean of its old and new rates, which suits a stick or a steady acceleration.
    MeanRate,
    /// At its old rate, which suits a key that has only just been pressed.
    OldRate,
}

/// What a delta says: a payload's parts, with differences in place of numbers.
pub(crate) struct Delta {
    guess: Guess,
    parts: Parts,
}

impl DeltaCodec {
    /// `None` for a group that has a list or a text.
    pub fn new(def: &StructDef, group: usize) -> Option<Self> {
        let found = Some(&def.groups[group]).filter(|group| !group.is_list())?;
        let place = |leaf: usize| found.leaves.binary_search(&leaf).ok();
        let moved = || found.quantities.iter().flat_map(|it| it.value.iter().copied().zip(it.rate));
        let rate_of = |leaf: usize| {
            let rate = moved().find(|&(value, _)| value == leaf)?.1?;
            let (_, step) = Code::of(&def.leaves[leaf]).scale()?;
            let (origin, rate_step) = Code::of(&def.leaves[rate]).scale()?;
            let ratio = (rate_step / step * RATIO_UNIT as f64).round() as i64;
            let is_plain = moved().all(|(value, _)| value != rate);
            is_plain.then_some(Rate { field: place(rate)?, origin, ratio })
        };
        let fields = found.leaves.iter().map(|&leaf| {
            let (code, rate) = (Code::of(&def.leaves[leaf]), rate_of(leaf));
            let order = match code {
                Code::Text => return None,
                // A float that moves a little keeps its sign, its exponent and a few bits more.
                Code::Exact { bits } => bits - 14,
                _ if rate.is_some() => 1,
                _ if found.quantities.is_empty() => 2,
                _ => 6,
            };
            Some(Field { code, order: order.min(code.width().saturating_sub(1)), rate })
        });
        Some(Self { group, fields: fields.collect::<Option<_>>()? })
    }

    /// Codes a sample against a baseline. Both payloads must be valid.
    pub fn encode(&self, def: &StructDef, base: &Sample, sample: &Sample) -> Option<Payload> {
        let (old, new) = (self.parts(def, base).ok()?.numbers, self.parts(def, sample).ok()?);
        let (elapsed, mut bits) = (elapsed(base, sample.time), BitWriter::default());
        new.header.write(&def.groups[self.group], &mut bits);
        let difference = |index: usize, guess: Guess| {
            let field = &self.fields[index];
            let expected = field.expect(old[index], guess.samples(&old, &new.numbers), elapsed);
            zigzag(field.code.difference(new.numbers[index], expected))
        };
        let bits_of_differences = |&guess: &Guess| -> u32 {
            let moved = (0..self.fields.len()).filter(|&index| self.fields[index].rate.is_some());
            moved.map(|index| u64::BITS - difference(index, guess).leading_zeros()).sum()
        };
        let guess = std::cmp::min_by_key(Guess::MeanRate, Guess::OldRate, bits_of_differences);
        if self.has_rates() {
            bits.put((guess == Guess::OldRate).into(), 1);
        }
        let mut unchanged = 0;
        for (index, field) in self.fields.iter().enumerate() {
            match difference(index, guess).checked_sub(1) {
                None => unchanged += 1,
                Some(difference) => {
                    bits.put_golomb(std::mem::take(&mut unchanged), 0);
                    bits.put_golomb(difference, field.order);
                }
            }
        }
        if unchanged > 0 {
            bits.put_golomb(unchanged, 0);
        }
        Some(new.finish(bits))
    }

    /// Reads a delta from the front of `reader`. The baseline is not needed for that.
    pub fn read(&self, def: &StructDef, reader: &mut Reader) -> Result<Delta, Malformed> {
        let bits = &mut BitReader::new(reader.0);
        let (header, mut numbers) =
            (MotionHeader::read(&def.groups[self.group], bits)?, Numbers::new());
        let is_old_rate = self.has_rates() && bits.take(1)? == 1;
        let guess = if is_old_rate { Guess::OldRate } else { Guess::MeanRate };
        while numbers.len() < self.fields.len() {
            let unchanged = bits.take_golomb(0)?;
            if unchanged > (self.fields.len() - numbers.len()) as u64 {
                return Err(Malformed("a delta with too many fields"));
            }
            numbers.resize(numbers.len() + unchanged as usize, 0);
            if let Some(field) = self.fields.get(numbers.len()) {
                numbers.push(unzigzag(bits.take_golomb(field.order)?.wrapping_add(1)));
            }
        }
        let tail = self.read_tail(def, bits)?;
        reader.take(bits.bytes_read())?;
        Ok(Delta { guess, parts: Parts { header, numbers, tail } })
    }

    /// Rebuilds the payload of the sample at `time`. The caller must still validate it.
    pub fn apply(
        &self,
        def: &StructDef,
        base: &Sample,
        Delta { guess, parts: mut new }: Delta,
        time: Seconds,
    ) -> Result<Payload, Malformed> {
        let (old, elapsed) = (self.parts(def, base)?.numbers, elapsed(base, time));
        // Rates come first, since their values follow from them.
        for has_rate in [false, true] {
            let fields = self.fields.iter().enumerate();
            for (index, field) in fields.filter(|(_, field)| field.rate.is_some() == has_rate) {
                let expected = field.expect(old[index], guess.samples(&old, &new.numbers), elapsed);
                new.numbers[index] = field.code.sum(expected, new.numbers[index]);
            }
        }
        let mut bits = BitWriter::default();
        new.header.write(&def.groups[self.group], &mut bits);
        let fields = self.fields.iter().zip(&new.numbers);
        fields.for_each(|(field, &number)| field.code.put(number, &mut bits));
        Ok(new.finish(bits))
    }

    fn has_rates(&self) -> bool {
        self.fields.iter().any(|field| field.rate.is_some())
    }

    fn parts(&self, def: &StructDef, sample: &Sample) -> Result<Parts, Malformed> {
        let bits = &mut BitReader::new(&sample.payload);
        let (header, mut numbers) =
            (MotionHeader::read(&def.groups[self.group], bits)?, Numbers::new());
        for field in &self.fields {
            numbers.push(field.code.take(bits)?);
        }
        Ok(Parts { header, numbers, tail: self.read_tail(def, bits)? })
    }

    fn read_tail(
        &self,
        def: &StructDef,
        bits: &mut BitReader,
    ) -> Result<Option<BitWriter>, Malformed> {
        tail::of_group(def, self.group).map(|_| bits.take_counted(tail::MAX_BITS)).transpose()
    }
}

impl Parts {
    /// Ends a payload or a delta with the tail.
    fn finish(&self, mut bits: BitWriter) -> Payload {
        if let Some(tail) = &self.tail {
            bits.put_counted(tail);
        }
        bits.finish()
    }
}

impl Guess {
    /// The two samples whose rates are averaged.
    fn samples<'a>(self, old: &'a Numbers, new: &'a Numbers) -> [&'a Numbers; 2] {
        match self {
            Self::MeanRate => [old, new],
            Self::OldRate => [old, old],
        }
    }
}

impl Field {
    /// The number that this field would have after moving from `from` at the mean of its rates in
    /// two samples.
    fn expect(&self, from: i64, samples: [&Numbers; 2], elapsed: i64) -> i64 {
        let Some(Rate { field, origin, ratio }) = self.rate else { return from };
        let rates: i128 = samples.iter().map(|it| i128::from(it[field]) + i128::from(origin)).sum();
        let unit = 2 * JIFFIES_PER_SECOND as i128 * RATIO_UNIT;
        let travel = rates.wrapping_mul(ratio.into()).wrapping_mul(elapsed.into());
        from.wrapping_add(travel.wrapping_add(unit / 2).div_euclid(unit) as i64)
    }
}

fn elapsed(base: &Sample, time: Seconds) -> i64 {
    to_jiffies(time).wrapping_sub(to_jiffies(base.time))
}

#[cfg(test)]
mod tests {
    use panzer_schema::Schema;
    use proptest::prelude::*;

    use super::*;
    use crate::wire::payload;

    const HEADER: &str = "
        // @entity
        typedef struct {
            float x, y;      // @position @step 0.01
            float vx;        // @velocity x @step 0.1 @range -20 20
            float heading;   // @angle
            float turn;      // @velocity heading
            float exact; double wide;
            int8_t small; uint64_t big; int64_t negative;
            uint8_t level;   // @range 10 13
            bool flag;
        } all;";

    /// A sample of the group, if these bytes start with a payload of it.
    fn sample(def: &StructDef, group: usize, bytes: &[u8], time: f64) -> Option<Sample> {
        let mut record = def.defaults.clone();
        payload::decode(def, group, &mut Reader(bytes), &mut record).ok()?;
        let header = MotionHeader::of(&def.groups[group], bytes);
        Some(Sample { time, payload: payload::encode(def, group, &record, header) })
    }

    fn sparse_bytes() -> impl Strategy<Value = Vec<u8>> {
        let bytes = (prop::collection::vec(any::<u8>(), 80), any::<u8>());
        bytes.prop_map(|(bytes, mask)| bytes.iter().map(|byte| byte & mask).collect())
    }

    proptest! {
        #[test]
        fn any_sample_comes_back_from_any_base(old in sparse_bytes(), new in sparse_bytes(), time in -1e6..1e6) {
            let schema = Schema::parse(HEADER).unwrap();
            let def = &schema.model().structs[0];
            for group in 0..def.groups.len() {
                let samples = sample(def, group, &old, 0.0).zip(sample(def, group, &new, time));
                let Some((base, sample)) = samples else { continue };
                let delta_codec = DeltaCodec::new(def, group).unwrap();
                let bytes = delta_codec.encode(def, &base, &sample).unwrap();
                let mut reader = Reader(&bytes);
                let delta = delta_codec.read(def, &mut reader).unwrap();
                prop_assert!(reader.is_empty());
                prop_assert_eq!(delta_codec.apply(def, &base, delta, time), Ok(sample.payload));
            }
        }

        #[test]
        fn no_delta_panics(old in sparse_bytes(), bytes in sparse_bytes(), time in -1e11..1e11) {
            let schema = Schema::parse(HEADER).unwrap();
            let def = &schema.model().structs[0];
            for group in 0..def.groups.len() {
                let delta_codec = DeltaCodec::new(def, group).unwrap();
                let delta = delta_codec.read(def, &mut Reader(&bytes)).ok();
                if let Some((base, delta)) = sample(def, group, &old, 0.0).zip(delta) {
                    prop_assert!(delta_codec.apply(def, &base, delta, time).is_ok());
                }
            }
        }
    }
}
