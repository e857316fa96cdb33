//! `@max-speed`: holding an owner to what its entity could have done.
//!
//! Distance is judged against the samples' own times, never against when they arrive, so loss and
//! jitter raise no alarm. Those times are clamped, so they cannot buy more time than has passed.

use glam::DVec3;
use panzer_schema::model::StructDef;

use crate::motion::{Motion, position_channel};
use crate::replica::Received;
use crate::source::Source;
use crate::time::Seconds;
use crate::wire::lead::Lead;
use crate::wire::message::Sample;
use crate::wire::payload;

/// Allows for a client's clock slewing, and for uneven frames.
const MARGIN: f64 = 1.06;
/// The most unused movement that can be saved up, in seconds at full speed.
const CREDIT: Seconds = 0.3;
/// An update that differs from the prediction could have been delayed by this much while other
/// packets came. Before that, the entity was as predicted, so idling saves up no more.
const UNHEARD: Seconds = 1.0;

/// How far one entity may still move, beyond what time allows.
#[derive(Debug)]
pub(super) struct Leash {
    credit: f64,
}

impl Default for Leash {
    fn default() -> Self {
        Self { credit: f64::INFINITY }
    }
}

impl Leash {
    /// Checks an owner's new sample against what `source` has. If it is too fast, returns the
    /// nearest state that is not. The owner was `last_heard` before the packet that brought it.
    pub fn restrain(
        &mut self,
        def: &StructDef,
        source: &Source,
        claim: Received,
        last_heard: Seconds,
    ) -> Option<Vec<u8>> {
        let Received { group, time, payload, record } = claim;
        let (_, channel) = position_channel(def).filter(|&(at, _)| at == group)?;
        let max_speed = channel.max_speed?;
        let known_at = (last_heard - UNHEARD).min(time).max(source.sample(group).time);
        let known = source.motion(def, group, channel, known_at);
        let claimed =
            Motion::of_sample(def, channel, record, Lead::of(&def.groups[group], payload).boost);

        let most_credit = max_speed * CREDIT + 2.0 * channel.tolerance.unwrap_or(0.0);
        let reach = self.credit.min(most_credit) + max_speed * MARGIN * (time - known_at);
        let moved = claimed.offset_from(&known);
        self.credit = (reach - moved.length()).max(0.0);
        if moved.length() <= reach && top_speed(&claimed) <= max_speed * MARGIN {
            return None;
        }
        let rate = claimed.rate.clamp_length_max(max_speed);
        let allowed =
            known.shifted(if reach > 0.0 { moved.clamp_length_max(reach) } else { DVec3::ZERO });
        let mut record = record.to_vec();
        Motion { rate, ..allowed }.write(def, channel, &mut record);
        Some(record)
    }
}

fn top_speed(motion: &Motion) -> f64 {
    motion.rate.length().max((motion.rate + motion.boost).length())
}

/// Slows an entity that is spawned too fast, or it could coast for ever without an update.
pub(super) fn restrain_spawn(def: &StructDef, source: &mut Source, time: Seconds) {
    let Some((group, channel)) = position_channel(def) else { return };
    let claimed =
        Motion { boost: source.lead(group).boost, ..source.motion(def, group, channel, time) };
    if let Some(max_speed) = channel.max_speed.filter(|most| top_speed(&claimed) > most * MARGIN) {
        let mut record = def.defaults.clone();
        source.read(def, group, time, &mut record);
        Motion { rate: claimed.rate.clamp_length_max(max_speed), ..claimed }.write(
            def,
            channel,
            &mut record,
        );
        source.adopt(
            def,
            group,
            Sample { time, payload: payload::encode(def, group, &record, Lead::default()) },
        );
    }
}
