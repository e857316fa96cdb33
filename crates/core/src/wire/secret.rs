//! Removing the `@owner-only` fields from a sample.

use panzer_schema::model::StructDef;

use super::input_changes::Inputs;
use super::motion_header::MotionHeader;
use super::sample::Sample;
use super::{payload, tail};

/// A group's sample with each `@owner-only` field at its default.
pub(crate) fn conceal(def: &StructDef, group: usize, sample: &Sample) -> Sample {
    let found = &def.groups[group];
    if found.is_secret() {
        // Even the time would tell when it last changed.
        let payload = payload::encode(def, group, &def.defaults, MotionHeader::default());
        return Sample { time: 0.0, payload };
    }
    let mut record = def.defaults.clone();
    let mut tail = payload::apply_with_tail(def, group, &sample.payload, &mut record);
    let hide = |bytes: &mut [u8]| {
        found.secret.iter().for_each(|&leaf| def.leaves[leaf].copy(&def.defaults, bytes));
    };
    hide(&mut record);
    tail.exact.retain(|leaf| !found.secret.contains(leaf));
    if let Some(simulated) = tail::of_group(def, group) {
        let (mut last, mut scratch) = (record.clone(), record.clone());
        // Even its tick would tell of a change in which only secret inputs differ.
        tail.input_changes.retain_mut(|change| {
            simulated.pulses.iter().for_each(|&it| def.leaves[it].copy(&def.defaults, &mut last));
            change.inputs.write(def, simulated, &mut scratch);
            hide(&mut scratch);
            change.inputs = Inputs::of(def, simulated, &scratch);
            let is_public = scratch != last;
            last.copy_from_slice(&scratch);
            is_public
        });
    }
    let header = MotionHeader::of(found, &sample.payload).unboosted();
    let (payload, _) = payload::encode_with_tail(def, group, &record, header, &tail);
    Sample { time: sample.time, payload }
}
