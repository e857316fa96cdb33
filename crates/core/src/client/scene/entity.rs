//! One entity in view.

use std::collections::VecDeque;

use panzer_schema::model::StructDef;

use super::attachment::Attachment;
use crate::ClientId;
use crate::groups::{Groups, copy_group};
use crate::motion::{advance_group, is_group_at_rest};
use crate::replica::{Frame, Received, Replica, Screen, Style};
use crate::riding::parent_of;
use crate::simulation::{Follower, SimulatedKind};
use crate::time::Seconds;
use crate::wire::catalog::Kind;
use crate::wire::payload::{self, Payload};
use crate::wire::sample::Sample;

/// The most changes of timed fields that wait to be drawn. Beyond that the oldest is skipped.
const MAX_TIMED: usize = 64;

/// A take or release that this client acts on before the server has answered.
#[derive(Debug, Clone, Copy)]
pub(super) struct PendingOwnership {
    /// The serial number of the last request.
    pub serial: u64,
    /// Once the last request is answered, the next full state names the true owner.
    pub is_answered: bool,
    /// The owner that the game's events last reported.
    pub reported_owner: Option<ClientId>,
}

#[derive(Debug)]
pub(super) struct SceneEntity {
    pub kind: Kind,
    pub owner: Option<ClientId>,
    pub pending: Option<PendingOwnership>,
    /// The payload of each list, by its group, as the stream last had it.
    pub lists: Vec<(usize, Payload)>,
    /// `None` for this client's own spawn, until the server sends its full state.
    pub slot: Option<usize>,
    pub replica: Replica,
    /// For each group, the server's packet that brought its value.
    pub sequences: Vec<i64>,
    /// The groups that this client writes, which are drawn from its owned entity.
    pub own: Groups,
    /// Whether it has left the view, and is kept only until the game polls that event.
    pub gone: bool,
    /// The time of its earliest sample, or of its spawn.
    pub appeared_at: Seconds,
    pub ends_at: Option<Seconds>,
    /// If its kind is simulated, once it has had a sample.
    pub follower: Option<Box<Follower>>,
    /// If its kind has a parent.
    pub attachment: Option<Box<Attachment>>,
    /// The samples of timed groups that have yet to be drawn, in order.
    timed: VecDeque<(usize, Sample)>,
}

impl SceneEntity {
    pub fn new(def: &StructDef, kind: Kind, owner: Option<ClientId>, record: &[u8]) -> Self {
        Self {
            kind,
            owner,
            pending: None,
            lists: Vec::new(),
            slot: None,
            replica: Replica::new(def, record),
            sequences: vec![0; def.groups.len()],
            own: Groups::default(),
            gone: false,
            appeared_at: f64::INFINITY,
            ends_at: None,
            follower: None,
            attachment: def.traits.parent.map(|_| Box::new(Attachment::new(record))),
            timed: VecDeque::new(),
        }
    }

    /// As the game reads it.
    pub fn drawn(&self) -> &[u8] {
        self.attachment.as_ref().map_or(&self.replica.drawn, |attachment| &attachment.world)
    }

    /// Applies a sample, and returns whether it was new.
    pub fn apply(&mut self, def: &StructDef, received: Received, screen: Screen) -> bool {
        let (group, sample) =
            (received.group, || Sample { time: received.time, payload: received.payload.into() });
        if def.groups[group].timed && self.replica.sampled_at(group).is_some() {
            copy_group(def, group, received.record, &mut self.replica.newest);
            if self.timed.len() == MAX_TIMED {
                self.apply_timed(def, 0);
            }
            self.timed.push_back((group, sample()));
            return true;
        }
        let is_new = self.replica.apply(def, received, screen);
        self.appeared_at = self.appeared_at.min(received.time);
        if let Some(sim) = SimulatedKind::of(def).filter(|sim| sim.group() == group) {
            match &mut self.follower {
                Some(follower) => follower.receive(sim, &sample()),
                None => self.follower = Some(Box::new(Follower::new(sim, &sample()))),
            }
        }
        is_new
    }

    /// Brings all that others write to this frame. What is `simulated` has had its ticks.
    pub fn draw(&mut self, def: &StructDef, style: Style, frame: Frame, simulated: bool) {
        let (time, mut skipped) = (frame.time - style.lag(), self.own);
        if let Some((sim, follower)) = SimulatedKind::of(def)
            .filter(|it| simulated && !skipped.contains(it.group()))
            .zip(self.follower.as_mut())
        {
            follower.fade(frame.fade);
            follower.draw(sim, time, &mut self.replica.drawn);
            skipped = skipped.union(Groups::simulated(def));
        }
        for group in (0..def.groups.len()).filter(|&group| !skipped.contains(group)) {
            self.replica.draw(def, group, style, frame);
        }
        // Each group shows one change a frame.
        let mut changed = Groups::default();
        while let Some(index) = self
            .timed
            .iter()
            .position(|(group, sample)| sample.time <= time && !changed.contains(*group))
        {
            changed = changed.union(Groups::only(self.timed[index].0));
            self.apply_timed(def, index);
        }
    }

    /// Writes one of the groups that others write, as dead reckoning has it at a time.
    pub fn read_group(&self, def: &StructDef, group: usize, time: Seconds, record: &mut [u8]) {
        if let Some(sampled_at) = self.replica.sampled_at(group).filter(|it| it.is_finite()) {
            copy_group(def, group, &self.replica.newest, record);
            let boost = self.replica.motion_header(group).boost;
            advance_group(def, group, record, boost, time - sampled_at);
        }
    }

    /// Whether it has been drawn as it will stay until it next gets a sample.
    pub fn is_resting(&self, def: &StructDef) -> bool {
        self.own.is_empty()
            && def.traits.simulated.is_none()
            && self.timed.is_empty()
            && self.replica.is_still()
            && parent_of(def, &self.replica.drawn).is_none()
    }

    /// Its final state, however far behind it is drawn. Moving groups are dead reckoned to `time`,
    /// if that is known.
    pub fn last(&self, def: &StructDef, time: Option<Seconds>) -> Vec<u8> {
        let (mut last, newest) = (self.replica.drawn.clone(), &self.replica.newest);
        for group in Groups::all_of(def).without(self.own).iter() {
            let age = time
                .zip(self.replica.sampled_at(group))
                .map(|(time, sampled_at)| time - sampled_at);
            let age = age.filter(|age| age.is_finite() && !Groups::simulated(def).contains(group));
            if age.is_some() || is_group_at_rest(def, group, newest) {
                copy_group(def, group, newest, &mut last);
                advance_group(
                    def,
                    group,
                    &mut last,
                    self.replica.motion_header(group).boost,
                    age.unwrap_or(0.0),
                );
            }
        }
        self.attachment.as_ref().map(|attachment| attachment.in_world(def, &last)).unwrap_or(last)
    }

    fn apply_timed(&mut self, def: &StructDef, index: usize) {
        if let Some((group, sample)) =
            self.timed.remove(index).filter(|(group, _)| !self.own.contains(*group))
        {
            payload::apply(def, group, &sample.payload, &mut self.replica.drawn);
        }
    }
}
