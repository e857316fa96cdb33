//! The entities that one client has in view, and how much it has been told of each.

use std::collections::VecDeque;

use glam::DVec3;
use slab::Slab;

use crate::View;
use crate::limits::MAX_IN_VIEW;
use crate::server::keys::{EntityKey, Slot};
use crate::time::Seconds;

#[derive(Debug)]
struct Held {
    /// `None` once the entity has gone, until the client is known to have heard so.
    entity: Option<EntityKey>,
    /// `None` until the client has been told of the entity.
    shown_at: Option<Seconds>,
    /// Whether a show is owed, the first or a correction, and waits for space in the stream.
    owed: bool,
    /// Where its first show ends in the stream.
    introduced_by: u64,
    /// Likewise the last that told of a change of owner which was not its own doing.
    handed_by: u64,
    distance: f64,
}

#[derive(Debug, Default)]
pub(in crate::server) struct Viewer {
    /// False until the rules have had their chance to see the join.
    eyes_open: bool,
    view: View,
    /// Where the view was last centred. It stays there when its entity goes.
    centre: Option<DVec3>,
    /// Whether that is an `@owner-only` position.
    is_centre_secret: bool,
    /// The distance at which an entity's updates weigh a quarter of the nearest's.
    falloff: f64,
    slots: Slab<Held>,
    /// Slots to show, the weightiest last. Some may have been shown or emptied since.
    unshown: VecDeque<Slot>,
    /// Emptied slots, each with the end of its message in the stream.
    retired: VecDeque<(u64, Slot)>,
    /// Slots that were shown again, likewise.
    reshown: VecDeque<(u64, Slot)>,
}

impl Viewer {
    pub fn has_eyes_open(&self) -> bool {
        self.eyes_open
    }

    pub fn open_eyes(&mut self) {
        self.eyes_open = true;
    }

    /// Starts afresh, in another room.
    pub fn close_eyes(&mut self) {
        (self.eyes_open, self.centre) = (false, None);
    }

    pub fn view(&self) -> View {
        self.view
    }

    pub fn set_view(&mut self, view: View) {
        self.view = view;
    }

    pub fn centre(&self) -> Option<DVec3> {
        self.centre
    }

    pub fn recentre(&mut self, centre: DVec3, is_secret: bool) {
        self.centre = Some(centre);
        self.is_centre_secret = is_secret;
    }

    pub fn is_centre_secret(&self) -> bool {
        self.centre.is_some() && self.is_centre_secret
    }

    /// How many slots are in use.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// Every slot that may be in use.
    pub fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        (0..self.slots.capacity().min(MAX_IN_VIEW)).map(|slot| Slot(slot as u16))
    }

    pub fn entity(&self, slot: Slot) -> Option<EntityKey> {
        self.slots.get(slot.0.into())?.entity
    }

    /// The entities in view, shown or not.
    pub fn entities(&self) -> impl Iterator<Item = EntityKey> {
        self.slots.iter().filter_map(|(_, held)| held.entity)
    }

    /// Those of them that the client has been told of.
    pub fn shown(&self) -> impl Iterator<Item = EntityKey> {
        self.slots.iter().filter_map(|(_, held)| held.entity.filter(|_| held.shown_at.is_some()))
    }

    pub fn shown_at(&self, slot: Slot) -> Option<Seconds> {
        self.held(slot).shown_at
    }

    /// Whether the client has been told of the slot's entity. It seldom needs to look.
    pub fn knows(&self, slot: Slot) -> bool {
        self.unshown.is_empty() || self.shown_at(slot).is_some()
    }

    /// Whether the slot's first show is within the first `bytes` of the stream.
    pub fn is_introduced_by(&self, slot: Slot, bytes: u64) -> bool {
        self.held(slot).introduced_by <= bytes
    }

    /// Notes that the first `bytes` of the stream tell of a change of the slot's owner.
    pub fn note_handed(&mut self, slot: Slot, bytes: u64) {
        self.held_mut(slot).handed_by = bytes;
    }

    /// Whether a client that has the first `bytes` of the stream knows of every change of its owner.
    pub fn knows_owner(&self, slot: Slot, bytes: u64) -> bool {
        self.held(slot).handed_by <= bytes
    }

    /// Whether any entity waits to be shown.
    pub fn has_unshown(&self) -> bool {
        !self.unshown.is_empty()
    }

    pub fn is_owed(&self, slot: Slot) -> bool {
        self.held(slot).owed
    }

    /// How much the slot's updates matter, for its distance.
    pub fn weight(&self, slot: Slot) -> f64 {
        let distance = self.held(slot).distance;
        let nearness = self.falloff / (self.falloff + distance);
        if distance > 0.0 { (nearness * nearness).max(0.01) } else { 1.0 }
    }

    /// Whether the slot's entity is nearly as far away as can be seen.
    pub fn is_at_the_edge(&self, slot: Slot) -> bool {
        self.held(slot).distance > 3.5 * self.falloff
    }

    /// Starts a look, in which every entity that stays is given to [`Self::keep`].
    pub fn begin_look(&mut self) {
        self.unshown.clear();
    }

    pub fn keep(&mut self, slot: Slot, distance: f64) {
        let held = self.held_mut(slot);
        held.distance = distance;
        if held.owed {
            self.unshown.push_back(slot);
        }
    }

    /// Ends a look that reached this far, among entities that each have a `priority`.
    pub fn end_look(&mut self, reach: f64, priority: impl Fn(EntityKey) -> f64) {
        self.falloff = reach / 4.0;
        let mut unshown = std::mem::take(&mut self.unshown);
        let rank = |&slot: &Slot| {
            let weight = self.entity(slot).map_or(0.0, &priority) * self.weight(slot);
            (weight, -self.held(slot).distance)
        };
        unshown.make_contiguous().sort_unstable_by(|a, b| {
            let (a, b) = (rank(a), rank(b));
            a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1))
        });
        self.unshown = unshown;
    }

    /// Notes that the slot is to be shown again when there is space.
    pub fn owe(&mut self, slot: Slot) {
        if !std::mem::replace(&mut self.held_mut(slot).owed, true) {
            self.unshown.push_back(slot);
        }
    }

    pub fn next_unshown(&mut self) -> Option<Slot> {
        self.unshown.pop_back()
    }

    /// Gives an entity a slot, unless the view is full.
    pub(super) fn admit(&mut self, key: EntityKey, distance: f64) -> Option<Slot> {
        if self.slots.len() >= MAX_IN_VIEW {
            return None;
        }
        let held = Held {
            entity: Some(key),
            shown_at: None,
            owed: true,
            introduced_by: 0,
            handed_by: 0,
            distance,
        };
        let slot = Slot(self.slots.insert(held) as u16);
        self.unshown.push_front(slot);
        Some(slot)
    }

    /// The slot's show ends at `end` in the stream.
    pub(super) fn note_shown(&mut self, slot: Slot, end: u64, now: Seconds) {
        let held = self.held_mut(slot);
        held.owed = false;
        match held.shown_at {
            Some(_) => self.reshown.push_back((end, slot)),
            None => (held.shown_at, held.introduced_by) = (Some(now), end),
        }
    }

    /// Empties a slot. If the client knew of its entity, `hidden` is the end of the message that
    /// says it has gone.
    pub(super) fn vacate(&mut self, slot: Slot, hidden: Option<u64>) {
        self.held_mut(slot).entity = None;
        match hidden {
            Some(end) => self.retired.push_back((end, slot)),
            None => _ = self.slots.remove(slot.0.into()),
        }
    }

    /// A slot that was shown again within the first `heard` bytes of the stream.
    pub(super) fn next_reshown(&mut self, heard: u64) -> Option<Slot> {
        self.reshown.pop_front_if(|(end, _)| *end <= heard).map(|(_, slot)| slot)
    }

    /// Frees the slots about which no update can be mistaken any more.
    pub(super) fn free_retired(&mut self, heard: u64) {
        while let Some((_, slot)) = self.retired.pop_front_if(|(end, _)| *end <= heard) {
            self.slots.remove(slot.0.into());
        }
    }

    fn held(&self, slot: Slot) -> &Held {
        &self.slots[slot.0.into()]
    }

    fn held_mut(&mut self, slot: Slot) -> &mut Held {
        &mut self.slots[slot.0.into()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_not_reused_until_the_client_has_heard_that_it_is_empty() {
        let (mut viewer, key) = (Viewer::default(), EntityKey::default());
        let first = viewer.admit(key, 0.0).unwrap();
        viewer.note_shown(first, 10, 0.0);
        viewer.vacate(first, Some(20));
        viewer.free_retired(19);
        assert_ne!(viewer.admit(key, 0.0), Some(first));
        viewer.free_retired(20);
        assert_eq!(viewer.admit(key, 0.0), Some(first));
    }

    #[test]
    fn the_nearest_is_shown_first_and_weighs_most() {
        let mut viewer = Viewer::default();
        let [middle, near, far] =
            [25.0, 0.0, 100.0].map(|distance| viewer.admit(Default::default(), distance).unwrap());
        viewer.end_look(100.0, |_| 1.0);
        let order: Vec<_> = std::iter::from_fn(|| viewer.next_unshown()).collect();
        assert_eq!(order, [near, middle, far]);
        assert_eq!([near, middle].map(|slot| viewer.weight(slot)), [1.0, 0.25]);
    }
}
