//! Removing the `@owner-only` fields from a sample.

use panzer_schema::model::StructDef;

use super::motion_header::MotionHeader;
use super::payload;
use super::sample::Sample;

/// A group's sample with each `@owner-only` field at its default.
pub(crate) fn conceal(def: &StructDef, group: usize, sample: &Sample) -> Sample {
    let found = &def.groups[group];
    if found.is_secret() {
        // Even the time would tell when it last changed.
        let payload = payload::encode(def, group, &def.defaults, MotionHeader::default());
        return Sample { time: 0.0, payload };
    }
    let mut record = def.defaults.clone();
    let mut input_changes = payload::apply_with_inputs(def, group, &sample.payload, &mut record);
    for bytes in input_changes.iter_mut().map(|change| &mut change.inputs).chain([&mut record]) {
        found.secret.iter().for_each(|&leaf| def.leaves[leaf].copy(&def.defaults, bytes));
    }
    let header = MotionHeader::of(found, &sample.payload).unboosted();
    Sample {
        time: sample.time,
        payload: payload::encode_with_inputs(def, group, &record, header, &input_changes),
    }
}
