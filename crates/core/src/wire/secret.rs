//! A sample in the form that anyone may have.

use panzer_schema::model::StructDef;

use super::lead::Lead;
use super::message::Sample;
use super::payload;

/// A group's sample with each `@owner-only` field at its default.
pub(crate) fn conceal(def: &StructDef, group: usize, sample: &Sample) -> Sample {
    let found = &def.groups[group];
    if found.is_secret() {
        // Even the time would tell when it last changed.
        let payload = payload::encode(def, group, &def.defaults, Lead::default());
        return Sample { time: 0.0, payload };
    }
    let mut record = def.defaults.clone();
    let mut script = payload::apply_scripted(def, group, &sample.payload, &mut record);
    for bytes in script.iter_mut().map(|change| &mut change.inputs).chain([&mut record]) {
        found.secret.iter().for_each(|&leaf| def.leaves[leaf].copy(&def.defaults, bytes));
    }
    let lead = Lead::of(found, &sample.payload).unboosted();
    Sample {
        time: sample.time,
        payload: payload::encode_scripted(def, group, &record, lead, &script),
    }
}
