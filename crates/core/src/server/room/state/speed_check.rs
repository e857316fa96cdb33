//! The speed check of `@max-speed`.
//!
//! Distance is judged against the samples' own times, and not against their arrival, so loss and
//! jitter raise no alarm. Those times are clamped, so an owner cannot claim more time than has
//! passed.
//!
//! An entity that moves below its limit saves up *credit*, a distance. A *dash*, which is any time
//! above the limit, spends it.

use glam::DVec3;
use panzer_schema::model::StructDef;

use crate::motion::{Motion, position_quantity};
use crate::publisher::Publisher;
use crate::replica::Received;
use crate::riding::ParentFrame;
use crate::time::Seconds;
use crate::wire::motion_header::MotionHeader;
use crate::wire::payload;
use crate::wire::sample::Sample;

/// Allows for a client's clock slewing, and for uneven frames.
const MARGIN: f64 = 1.06;
/// The most credit, in seconds at full speed.
const MAX_CREDIT: Seconds = 1.3;
/// An update could have been delayed by this much while the owner's other packets arrived. Before
/// that the entity was as predicted, so standing still earns no more than the most credit.
const MAX_UPDATE_DELAY: Seconds = 1.0;
/// A speed above the limit must be affordable for this long.
const SHORTEST_DASH: Seconds = 0.1;
/// How long the update that ends a dash may be delayed by its rate, or by loss.
const DASH_GRACE: Seconds = 0.1;

/// An owner may be this late in where it draws a parent that it boards or leaves.
const PARENT_LAG: Seconds = 0.5;

/// A change of parent: where the old and the new one are as of the owner's update.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Boarding {
    pub from: ParentFrame,
    pub to: ParentFrame,
}

/// How far one entity may still move, beyond what time allows.
#[derive(Debug)]
pub(super) struct SpeedCheck {
    credit: f64,
    /// While it goes faster than the limit: when that will have used up its credit.
    spent_at: Option<Seconds>,
    /// Before this the server did not know the entity, and so refused any update.
    since: Seconds,
    /// When it last changed its parent.
    boarded_at: Seconds,
    /// When an earlier run of the server last knew where it was.
    unseen_since: Option<Seconds>,
}

impl SpeedCheck {
    /// For an entity that the server hears of `now`.
    pub fn new(now: Seconds) -> Self {
        Self {
            credit: f64::INFINITY,
            spent_at: None,
            since: now,
            boarded_at: f64::NEG_INFINITY,
            unseen_since: None,
        }
    }

    /// Lets the next update be as far off as the owner could have gone since a time, while the server restarted.
    pub fn excuse_since(&mut self, time: Seconds) {
        self.unseen_since = Some(time);
    }

    /// Checks an owner's new sample against the last. If it is too fast, returns the nearest state
    /// that is not. The owner's previous packet came at `last_heard`.
    pub fn restrain(
        &mut self,
        def: &StructDef,
        publisher: &Publisher,
        sample: Received,
        last_heard: Seconds,
        boarding: Option<Boarding>,
    ) -> Option<Vec<u8>> {
        let Received { group, time, payload, record } = sample;
        let (_, quantity) = position_quantity(def).filter(|&(at, _)| at == group)?;
        let max_speed = quantity.max_speed?;
        let (last, allowed_speed) = (publisher.sample(group).time, max_speed * MARGIN);
        let known_at = Some(last_heard - MAX_UPDATE_DELAY)
            .filter(|&at| at > self.since)
            .map_or(last, |at| at.min(time).max(last));
        let mut known = publisher.motion(def, group, quantity, known_at);
        let claimed = Motion::of_sample(
            def,
            quantity,
            record,
            MotionHeader::of(&def.groups[group], payload).boost,
        );

        // The speed of the parents, and the distance that a late view of them explains.
        let (mut parent_speed, mut excused) = (0.0, 0.0);
        if let Some(Boarding { from, to }) = boarding {
            let place = known.value.truncate();
            known.value = from.convert(place, to).extend(0.0);
            parent_speed = from.speed_at(place) + to.speed_at(known.value.truncate());
            excused =
                parent_speed * PARENT_LAG.min(time - std::mem::replace(&mut self.boarded_at, time));
        }

        // Meanwhile, dead reckoning may have taken it as far the other way.
        excused += self
            .unseen_since
            .take()
            .map_or(0.0, |since| 2.0 * allowed_speed * (time - since).max(0.0));
        let most = max_speed * MAX_CREDIT + 2.0 * quantity.tolerance.unwrap_or(0.0);
        let coasting = (allowed_speed - known.rate.length()) * (known_at - last);
        let saved = (self.credit + coasting).clamp(0.0, most);
        let earned = allowed_speed * (time - known_at);
        // What is earned while an update may have been delayed counts towards the most credit.
        let reach = (saved + earned).min(most.max(most - max_speed * MAX_UPDATE_DELAY + earned));
        let moved = claimed.offset_from(&known);
        let moved = moved - moved.clamp_length_max(excused);
        self.credit = (saved + earned - moved.length()).clamp(0.0, most);

        let excess = top_speed(&claimed) - allowed_speed - parent_speed;
        self.spent_at = (excess > 0.0).then(|| time + self.credit / excess);
        // The first moments of a dash pay for its last, which may be shorter than any.
        let affordable = excess * SHORTEST_DASH <= self.credit
            || top_speed(&claimed) <= known.rate.length() * MARGIN;
        if moved.length() <= reach && affordable {
            return None;
        }
        self.spent_at = None;
        let rate = claimed.rate.clamp_length_max(max_speed);
        let allowed =
            known.shifted(if reach > 0.0 { moved.clamp_length_max(reach) } else { DVec3::ZERO });
        let mut record = record.to_vec();
        Motion { rate, ..allowed }.write(def, quantity, &mut record);
        Some(record)
    }

    pub fn is_dashing(&self) -> bool {
        self.spent_at.is_some()
    }

    /// Stops counting a dash, since the server has given the entity its own speed.
    pub fn end_dash(&mut self) {
        self.spent_at = None;
    }

    /// A dash goes on by dead reckoning, with no further update to check. If it has used up its
    /// credit by `known_until`, this returns its group as it would be at `now` had it slowed then.
    pub fn enforce_max_speed(
        &mut self,
        def: &StructDef,
        publisher: &Publisher,
        known_until: Seconds,
        now: Seconds,
    ) -> Option<(usize, Vec<u8>)> {
        let spent_at = self.spent_at.take_if(|spent_at| known_until > *spent_at + DASH_GRACE)?;
        let (group, quantity) = position_quantity(def)?;
        let spent = publisher.motion(def, group, quantity, spent_at);
        let slowed = Motion { rate: spent.rate.clamp_length_max(quantity.max_speed?), ..spent };
        let mut record = def.defaults.clone();
        publisher.read(def, group, now, &mut record);
        slowed.advanced(now - spent_at).write(def, quantity, &mut record);
        self.credit = 0.0;
        Some((group, record))
    }
}

fn top_speed(motion: &Motion) -> f64 {
    motion.rate.length().max((motion.rate + motion.boost).length())
}

/// Slows an entity that is spawned too fast, or it could coast for ever without an update.
pub(super) fn restrain_spawn(def: &StructDef, publisher: &mut Publisher, time: Seconds) {
    let Some((group, quantity)) = position_quantity(def) else { return };
    let claimed = Motion {
        boost: publisher.motion_header(group).boost,
        ..publisher.motion(def, group, quantity, time)
    };
    if let Some(max_speed) = quantity.max_speed.filter(|most| top_speed(&claimed) > most * MARGIN) {
        let mut record = def.defaults.clone();
        publisher.read(def, group, time, &mut record);
        Motion { rate: claimed.rate.clamp_length_max(max_speed), ..claimed }.write(
            def,
            quantity,
            &mut record,
        );
        publisher.adopt(
            def,
            group,
            Sample { time, payload: payload::encode(def, group, &record, MotionHeader::default()) },
        );
    }
}
