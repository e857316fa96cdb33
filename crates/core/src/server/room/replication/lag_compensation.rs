//! Lag compensation: redrawing the frame that a client had on screen when it sent an event.
//!
//! The server remembers which sample went in which packet, and the event says which packets the
//! client had applied, and when. Feeding the same samples to the same [`Replica`] gives the same
//! picture, fading corrections and all.

use std::collections::VecDeque;

use panzer_schema::model::StructDef;

use super::entity::ReplicatedEntity;
use super::history::{HISTORY, HistoryEntry};
use super::member::Member;
use super::sent_log::SentSample;
use crate::game_event::SenderView;
use crate::groups::copy_group;
use crate::limits::MAX_REWIND_S;
use crate::replica::{Frame, Received, Replica, Screen, Style};
use crate::server::keys::EntityKey;
use crate::server::room::state::State;
use crate::simulation::{ReceivedSamples, SimulatedKind};
use crate::time::{Seconds, remaining};
use crate::wire::message::{MAX_RECEIPTS, RECEIPT_LIFE, ViewState};
use crate::wire::payload;

/// A sample that was published this long ago counts as seen, whatever the client claims.
const MUST_HAVE_SEEN: Seconds = 1.0;
/// By how much a client's clock may be behind, so that it saw something before it was sent.
const CLOCK_ERROR: Seconds = 0.25;

/// Redraws one entity as one client drew it.
struct Replay<'a> {
    def: &'a StructDef,
    replica: Replica,
    record: Vec<u8>,
    style: Style,
    half_life: Seconds,
    /// When the client was first sent the entity.
    entered_at: Seconds,
}

impl Replay<'_> {
    /// Applies `steps`, and draws `time`. Each step is a sample, and the last frame before it
    /// arrived.
    fn run<'a>(
        &mut self,
        group: usize,
        steps: impl Iterator<Item = (&'a HistoryEntry, Seconds)>,
        time: Seconds,
    ) {
        let mut drawn_at = f64::NEG_INFINITY;
        for (index, (entry, previous_frame)) in steps.enumerate() {
            self.draw(group, &mut drawn_at, previous_frame.min(time));
            payload::apply(self.def, group, &entry.sample.payload, &mut self.record);
            let sample = Received::of(group, &entry.sample, &self.record);
            self.replica.apply(self.def, sample, Screen { style: self.style, shown: drawn_at });
            // The client had earlier samples, so it did not ease this one in as a first appearance.
            if index == 0 && entry.published_at > self.entered_at {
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

/// When `member` first had an entity, if it had that on screen at `time`.
pub(crate) fn seen_since(
    state: &State,
    replicated: &ReplicatedEntity,
    member: &Member,
    time: Seconds,
    key: EntityKey,
) -> Option<Seconds> {
    let is_owner = state[key].is_owned_by(member.id());
    let entered_at = replicated.slot_in(member.key()).and_then(|it| member.view.entered_at(it));
    // A client sees its own spawn before the server has sent it the full state.
    let entered_at = entered_at.or(is_owner.then_some(time))?;
    let has_ended = state[key].ends_at().is_some_and(|end| end <= time);
    ((entered_at <= time + CLOCK_ERROR || is_owner) && !has_ended).then_some(entered_at)
}

/// An entity as `member` had it on screen in a `view`, but still relative to any parent. A simulated
/// group is only dead reckoned here. It comes with the samples from which to simulate it again.
pub(crate) fn as_seen(
    state: &State,
    replicated: &ReplicatedEntity,
    member: &Member,
    view: &SenderView,
    key: EntityKey,
) -> Option<(Vec<u8>, Option<ReceivedSamples>)> {
    let (entity, def) = (&state[key], state.def(key));
    let (time, view_state) = (view.time, &*view.state);
    let entered_at = seen_since(state, replicated, member, time, key)?;
    let slot = replicated.slot_in(member.key()).filter(|&it| member.view.entered_at(it).is_some());

    let (mut seen, mut received) = (entity.record(def, state.read_time()), None);
    let lag = view_state.lags.iter().find(|&&(kind, _)| kind == entity.kind());
    let style = lag.map_or(Style::Extrapolated, |&(_, lag)| Style::Interpolated {
        lag: lag.clamp(0.0, MAX_REWIND_S),
    });
    let (replica, record) = (Replica::new(def, &seen), def.defaults.clone());
    let half_life = view_state.half_life.clamp(0.0, 1.0);
    let mut replay = Replay { def, replica, record, style, half_life, entered_at };

    for group in (0..def.groups.len()).filter(|&group| !replicated.history(group).is_empty()) {
        let history = replicated.history(group);
        let is_owned = entity.is_owned_by(member.id()) && !def.groups[group].server;
        let is_predicted = is_owned && def.authoritative().is_some_and(|it| it.group == group);
        // A client draws what it writes as it is, and a timed field as of the entity's own time.
        let is_own = is_owned && !is_predicted;
        let style = if is_owned { Style::Extrapolated } else { style };
        let slot = slot.filter(|_| !is_own && !def.groups[group].timed);
        let steps = if let Some(slot) = slot {
            let sent = member.downlink.sent_log.of(slot, group, state.now());
            let sent: Vec<SentSample> = sent.filter(|sent| sent.at >= entered_at).collect();
            samples_received(history, &sent, view_state, entered_at, time)
        } else {
            let published_by =
                if is_own { f64::INFINITY } else { time - member.channel().meter.rtt() / 2.0 };
            let entry = history.iter().rfind(|entry| {
                entry.sample.time <= time - style.lag() && entry.published_at <= published_by
            });
            entry.or(history.front()).map(|entry| (entry, time)).into_iter().collect()
        };
        if SimulatedKind::of(def).is_some_and(|sim| sim.group() == group) {
            // Of the samples that came long ago, only the last has left any trace.
            let first = steps.iter().rposition(|&(_, frame)| frame <= time - HISTORY).unwrap_or(0);
            received = Some(ReceivedSamples {
                kind: entity.kind(),
                record: seen.clone(),
                samples: steps[first..]
                    .iter()
                    .map(|&(entry, frame)| (entry.sample.clone(), frame))
                    .collect(),
                lag: style.lag(),
                own_inputs: entity.track().filter(|_| is_owned).cloned(),
                fades: !is_own,
            });
        }
        replay.style = style;
        replay.run(group, steps.into_iter(), time);
        copy_group(def, group, &replay.replica.drawn, &mut seen);
    }
    Some((seen, received))
}

/// The samples of one group that a client had by `time`, in order, each with the frame before it.
fn samples_received<'a>(
    history: &'a VecDeque<HistoryEntry>,
    sent: &[SentSample],
    view_state: &ViewState,
    entered_at: Seconds,
    time: Seconds,
) -> Vec<(&'a HistoryEntry, Seconds)> {
    // Packets that are too old to be listed are taken to have come, their corrections long faded.
    // Any other that is missing from the list was lost.
    let first_listed = view_state.receipts.iter().map(|&(sequence, _)| sequence).min();
    let is_too_old = |copy: &SentSample| {
        first_listed.is_none_or(|first| copy.sequence < first)
            && (copy.at < time - RECEIPT_LIFE || view_state.receipts.len() == MAX_RECEIPTS)
    };
    let came_early = |entry: &HistoryEntry| {
        let first_copy = sent.iter().find(|sent| sent.version == entry.version);
        entry.published_at <= entered_at.max(time - MUST_HAVE_SEEN)
            || first_copy.is_some_and(is_too_old)
    };
    let early = history.iter().rposition(came_early).unwrap_or(0);
    let first =
        history.iter().rposition(|entry| entry.published_at <= entered_at).unwrap_or(0).min(early);
    let long_ago = time - HISTORY;
    let mut steps: Vec<_> = history.range(first..=early).map(|entry| (entry, long_ago)).collect();

    let mut newest = early;
    for &(sequence, previous_frame) in &view_state.receipts {
        let copy =
            sent.iter().find(|sent| sent.sequence == sequence && sent.at <= time + CLOCK_ERROR);
        let index =
            copy.and_then(|copy| history.iter().position(|entry| entry.version == copy.version));
        if let Some(index) = index.filter(|&index| index > newest) {
            newest = index;
            steps.push((&history[index], previous_frame.max(long_ago)));
        }
    }
    steps
}
