//! Lag compensation: redrawing the frame that a client had on screen when it sent an event.
//!
//! The server remembers which sample went in which packet, and the event says which packets the
//! client had applied, and when. Feeding the same samples to the same [`Replica`] gives the same
//! picture, fading corrections and all.

use std::collections::VecDeque;

use panzer_schema::model::StructDef;

use super::Server;
use super::entity::Past;
use crate::catalog::copy_group;
use crate::limits::MAX_REWIND_S;
use crate::link::{Key, News};
use crate::replica::{Frame, Replica, Style};
use crate::time::{Seconds, from_ticks, remaining, to_ticks};
use crate::wire::bytes::unwrap;
use crate::wire::message::{Moment, RECEIPT_LIFE};
use crate::wire::payload;
use crate::{EntityId, EntityRef, GameEvent};

/// How long samples and sent packets are remembered: the furthest rewind, and what led up to it.
pub(super) const HISTORY: Seconds = MAX_REWIND_S + 1.0;
/// A sample that has been out for this long counts as seen, whatever the client claims.
const MUST_HAVE_SEEN: Seconds = 1.0;
/// By how much a client's clock may be behind, so that it saw something before it was sent.
const CLOCK_ERROR: Seconds = 0.25;

/// One update in one packet. There are hundreds for each client, so counters keep their low bits.
#[derive(Debug, Clone, Copy)]
struct Sent {
    sequence: u32,
    ticks: u32,
    version: u32,
    slot: u16,
    group: u8,
}

impl Sent {
    fn at(&self, now: Seconds) -> Seconds {
        now - from_ticks((to_ticks(now) as u32).wrapping_sub(self.ticks).into())
    }
}

/// A sample's place in a packet.
#[derive(Debug, Clone, Copy)]
struct Carried {
    sequence: i64,
    at: Seconds,
    version: u32,
}

/// The samples that one client was sent lately.
#[derive(Debug, Default)]
pub(super) struct SentLog(VecDeque<Sent>);

impl SentLog {
    pub fn record<'a>(
        &mut self,
        sequence: i64,
        now: Seconds,
        updates: impl Iterator<Item = (Key, &'a News)>,
    ) {
        let (sequence, ticks) = (sequence as u32, to_ticks(now) as u32);
        let oldest = to_ticks(HISTORY) as u32;
        while self.0.pop_front_if(|sent| ticks.wrapping_sub(sent.ticks) > oldest).is_some() {}
        self.0.extend(updates.map(|((slot, group), news)| Sent {
            sequence,
            ticks,
            version: news.edition,
            slot: slot as u16,
            group: group as u8,
        }));
    }

    /// What was sent of one group of the entity that has been in `slot` since `shown_at`.
    fn of(
        &self,
        (slot, group): (usize, usize),
        shown_at: Seconds,
        (now, last_sequence): (Seconds, i64),
    ) -> Vec<Carried> {
        let sent =
            self.0.iter().filter(|sent| (sent.slot.into(), sent.group.into()) == (slot, group));
        let carried = sent.map(|sent| Carried {
            sequence: unwrap(sent.sequence, 32, last_sequence),
            at: sent.at(now),
            version: sent.version,
        });
        carried.filter(|carried| carried.at >= shown_at).collect()
    }
}

/// What one client had of one entity at one moment.
struct Replay<'a> {
    def: &'a StructDef,
    replica: Replica,
    record: Vec<u8>,
    style: Style,
    half_life: Seconds,
}

impl Replay<'_> {
    /// Applies `steps`, each a sample and the frame before it came, and draws `time`.
    fn run<'a>(
        &mut self,
        group: usize,
        steps: impl Iterator<Item = (&'a Past, Seconds)>,
        time: Seconds,
    ) {
        let mut drawn_at = f64::NEG_INFINITY;
        for (past, came_after) in steps {
            self.draw(group, &mut drawn_at, came_after.min(time));
            payload::apply(self.def, group, &past.sample.payload, &mut self.record);
            let stamp = (past.sample.time, &past.sample.payload[..]);
            self.replica.apply((self.def, group), &self.record, stamp, (self.style, drawn_at));
        }
        self.draw(group, &mut drawn_at, time);
    }

    fn draw(&mut self, group: usize, drawn_at: &mut Seconds, time: Seconds) {
        let elapsed = (time - *drawn_at).max(0.0);
        *drawn_at = drawn_at.max(time);
        let fade = if elapsed > 0.0 { remaining(elapsed, self.half_life) } else { 1.0 };
        self.replica.draw(self.def, group, self.style, Frame { time: *drawn_at, elapsed, fade });
    }
}

impl Server {
    /// An entity as the sender of `event` had it on screen, if it did.
    pub fn as_seen(&self, event: &GameEvent, id: EntityId) -> Option<EntityRef<'_>> {
        let (me, key) = (self.session_key(event.sender()?).ok()?, self.world.key(id).ok()?);
        let (session, entity, def) =
            (&self.sessions[me], &self.world.entities[key], self.world.def(key));
        let &(_, slot) = entity.viewers.iter().find(|&&(viewer, _)| viewer == me)?;
        let shown_at = session.viewer.slots[slot].shown_at?;
        let (time, moment) = (event.time().as_secs_f64(), &event.origin.as_ref()?.1);
        let owns = entity.owner == Some(session.id);
        if shown_at > time + CLOCK_ERROR && !owns {
            return None;
        }

        let mut view = self.world.view(key);
        let lag = moment.lags.iter().find(|&&(kind, _)| kind == entity.kind);
        let style = lag.map_or(Style::Extrapolated, |&(_, lag)| Style::Interpolated {
            lag: lag.clamp(0.0, MAX_REWIND_S),
        });
        let (replica, record) = (Replica::new(def, &view.bytes), def.defaults.clone());
        let mut replay =
            Replay { def, replica, record, style, half_life: moment.half_life.clamp(0.0, 1.0) };

        for (group, ledger) in
            entity.ledgers.iter().enumerate().filter(|(_, ledger)| !ledger.history.is_empty())
        {
            if owns && !def.groups[group].server {
                // A client draws its own entity as it is.
                let past = ledger.history.iter().rfind(|past| past.sample.time <= time);
                replay.style = Style::Extrapolated;
                replay.run(
                    group,
                    past.or(ledger.history.front()).into_iter().map(|past| (past, time)),
                    time,
                );
            } else {
                let present = (self.world.now, session.link.last_sequence());
                let sent = session.sent.of((slot, group), shown_at, present);
                let steps = what_came(&ledger.history, &sent, moment, (shown_at, time));
                replay.style = style;
                replay.run(group, steps.into_iter(), time);
            }
            copy_group(def, group, &replay.replica.drawn, view.bytes.to_mut());
        }
        Some(view)
    }

    /// Every entity that the sender of `event` had on screen.
    pub fn all_as_seen(&self, event: &GameEvent) -> impl Iterator<Item = EntityRef<'_>> {
        let me = event.sender().and_then(|sender| self.session_key(sender).ok());
        let keys = me.into_iter().flat_map(|me| self.sessions[me].viewer.shown());
        keys.filter_map(|key| self.as_seen(event, self.world.entities[key].id))
    }
}

/// The samples of one group that a client had by `time`, in order, each with the frame before it.
fn what_came<'a>(
    history: &'a VecDeque<Past>,
    sent: &[Carried],
    moment: &Moment,
    (shown_at, time): (Seconds, Seconds),
) -> Vec<(&'a Past, Seconds)> {
    // Packets before the first listed are taken to have come, their corrections long faded.
    let first_listed = moment.receipts.iter().map(|&(sequence, _)| sequence).min();
    let came_early = |past: &Past| {
        let first_copy = sent.iter().find(|sent| sent.version == past.version);
        past.published_at <= shown_at.max(time - MUST_HAVE_SEEN)
            || first_copy.is_some_and(|copy| {
                first_listed.map_or(copy.at < time - RECEIPT_LIFE, |first| copy.sequence < first)
            })
    };
    let early = history.iter().rposition(came_early).unwrap_or(0);
    let long_ago = time - HISTORY;
    let mut steps: Vec<_> = history.iter().take(early + 1).map(|past| (past, long_ago)).collect();

    let mut newest = early;
    for &(sequence, came_after) in &moment.receipts {
        let copy =
            sent.iter().find(|sent| sent.sequence == sequence && sent.at <= time + CLOCK_ERROR);
        let index =
            copy.and_then(|copy| history.iter().position(|past| past.version == copy.version));
        if let Some(index) = index.filter(|&index| index > newest) {
            newest = index;
            steps.push((&history[index], came_after.max(long_ago)));
        }
    }
    steps
}
