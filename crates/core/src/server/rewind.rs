//! Lag compensation: redrawing the frame that a client had on screen when it sent an event.
//!
//! The server remembers which sample went in which packet, and the event says which packets the
//! client had applied, and when. Feeding the same samples to the same [`Replica`] gives the same
//! picture, fading corrections and all.

use std::collections::VecDeque;

use panzer_schema::model::StructDef;

use super::keys::EntityKey;
use super::rooms::{HISTORY, Past, Rooms};
use super::sessions::{SentSample, Session};
use crate::GameEvent;
use crate::catalog::copy_group;
use crate::limits::MAX_REWIND_S;
use crate::replica::{Frame, Received, Replica, Screen, Style};
use crate::simulation::{Rerun, SimulatedKind};
use crate::time::{Seconds, remaining};
use crate::wire::message::{MAX_RECEIPTS, RECEIPT_LIFE, ViewState};
use crate::wire::payload;

/// A sample that has been out for this long counts as seen, whatever the client claims.
const MUST_HAVE_SEEN: Seconds = 1.0;
/// By how much a client's clock may be behind, so that it saw something before it was sent.
const CLOCK_ERROR: Seconds = 0.25;

/// What one client had of one entity at one moment.
struct Replay<'a> {
    def: &'a StructDef,
    replica: Replica,
    record: Vec<u8>,
    style: Style,
    half_life: Seconds,
}

impl Replay<'_> {
    /// Applies `steps`, each a sample and the frame before it came, and draws `time`. The client
    /// first saw the entity at `shown_at`.
    fn run<'a>(
        &mut self,
        group: usize,
        steps: impl Iterator<Item = (&'a Past, Seconds)>,
        [shown_at, time]: [Seconds; 2],
    ) {
        let mut drawn_at = f64::NEG_INFINITY;
        for (index, (past, came_after)) in steps.enumerate() {
            self.draw(group, &mut drawn_at, came_after.min(time));
            payload::apply(self.def, group, &past.sample.payload, &mut self.record);
            let sample = Received::of(group, &past.sample, &self.record);
            self.replica.apply(self.def, sample, Screen { style: self.style, shown: drawn_at });
            if index == 0 && past.published_at > shown_at {
                self.replica.forget_appearance(self.def, group);
            }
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

/// An entity as `session` had it on screen when it sent `event`, if it did, but still relative to
/// any parent. What is simulated has been dead reckoned, and comes with what it takes to run it.
pub(super) fn as_seen(
    rooms: &Rooms,
    session: &Session,
    event: &GameEvent,
    key: EntityKey,
) -> Option<(Vec<u8>, Option<Rerun>)> {
    let (entity, def) = (&rooms[key], rooms.def(key));
    let shown =
        entity.slot_in(session.key()).and_then(|it| Some((it, session.viewer().shown_at(it)?)));
    let (time, view_state) = (event.time().as_secs_f64(), &event.origin.as_ref()?.1);
    let owns = entity.is_owned_by(session.key());
    // A client sees its own spawn before the server has shown it that.
    let shown_at = shown.map(|(_, at)| at).or(owns.then_some(time))?;
    if (shown_at > time + CLOCK_ERROR && !owns) || entity.ends_at().is_some_and(|end| end <= time) {
        return None;
    }

    let (mut seen, mut rerun) = (entity.record(def, rooms.read_time()), None);
    let lag = view_state.lags.iter().find(|&&(kind, _)| kind == entity.kind());
    let style = lag.map_or(Style::Extrapolated, |&(_, lag)| Style::Interpolated {
        lag: lag.clamp(0.0, MAX_REWIND_S),
    });
    let (replica, record) = (Replica::new(def, &seen), def.defaults.clone());
    let half_life = view_state.half_life.clamp(0.0, 1.0);
    let mut replay = Replay { def, replica, record, style, half_life };

    for group in (0..def.groups.len()).filter(|&group| !entity.history(group).is_empty()) {
        let history = entity.history(group);
        let is_own = owns && !def.groups[group].server;
        // A client draws its own entity as it is, and a timed field as of the entity's own time.
        let (style, half_life) =
            if is_own { (Style::Extrapolated, 0.0) } else { (style, half_life) };
        let slot = shown.map(|(slot, _)| slot).filter(|_| !is_own && !def.groups[group].timed);
        let steps = if let Some(slot) = slot {
            let sent = session.sent().of(slot, group, rooms.now());
            let sent: Vec<SentSample> = sent.filter(|carried| carried.at >= shown_at).collect();
            what_came(history, &sent, view_state, shown_at, time)
        } else {
            let came_by = if is_own {
                f64::INFINITY
            } else {
                time - session.link().channel.meter.rtt() / 2.0
            };
            let past = history.iter().rfind(|past| {
                past.sample.time <= time - style.lag() && past.published_at <= came_by
            });
            past.or(history.front()).map(|past| (past, time)).into_iter().collect()
        };
        if let Some(sim) = SimulatedKind::of(def).filter(|sim| sim.group() == group) {
            let samples = steps
                .iter()
                .map(|&(past, came_after)| (&past.sample, came_after.min(time) - style.lag()));
            rerun = Some(Rerun::new(sim, samples, time - style.lag(), half_life));
        }
        replay.style = style;
        replay.run(group, steps.into_iter(), [shown_at, time]);
        copy_group(def, group, &replay.replica.drawn, &mut seen);
    }
    Some((seen, rerun))
}

/// The samples of one group that a client had by `time`, in order, each with the frame before it.
fn what_came<'a>(
    history: &'a VecDeque<Past>,
    sent: &[SentSample],
    view_state: &ViewState,
    shown_at: Seconds,
    time: Seconds,
) -> Vec<(&'a Past, Seconds)> {
    // Packets that are too old to be listed are taken to have come, their corrections long faded.
    // Any other that is missing from the list was lost.
    let first_listed = view_state.receipts.iter().map(|&(sequence, _)| sequence).min();
    let is_too_old = |copy: &SentSample| {
        first_listed.is_none_or(|first| copy.sequence < first)
            && (copy.at < time - RECEIPT_LIFE || view_state.receipts.len() == MAX_RECEIPTS)
    };
    let came_early = |past: &Past| {
        let first_copy = sent.iter().find(|sent| sent.version == past.version);
        past.published_at <= shown_at.max(time - MUST_HAVE_SEEN)
            || first_copy.is_some_and(is_too_old)
    };
    let early = history.iter().rposition(came_early).unwrap_or(0);
    let shown =
        history.iter().rposition(|past| past.published_at <= shown_at).unwrap_or(0).min(early);
    let long_ago = time - HISTORY;
    let mut steps: Vec<_> = history.range(shown..=early).map(|past| (past, long_ago)).collect();

    let mut newest = early;
    for &(sequence, came_after) in &view_state.receipts {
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
