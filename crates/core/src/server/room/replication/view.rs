//! The entities that one client has in view, and what it has been sent of each.

use std::collections::VecDeque;

use glam::DVec3;
use slab::Slab;

use crate::View;
use crate::limits::MAX_IN_VIEW;
use crate::server::keys::{EntityKey, Slot};
use crate::time::Seconds;

#[derive(Debug)]
struct ViewEntry {
    /// `None` once the entity has left the view, until the client acknowledges that.
    entity: Option<EntityKey>,
    /// When its first full state was queued.
    entered_at: Option<Seconds>,
    /// Whether a full state, the first or a correction, waits for space in the stream.
    needs_full_state: bool,
    /// The stream offset at which its first full state ends.
    first_full_state_end: u64,
    /// The stream offset of the last ownership change that this client did not request.
    owner_change_end: u64,
    distance: f64,
}

#[derive(Debug, Default)]
pub(crate) struct ClientView {
    /// False until the update after the join, so that the rules can first set what the client may
    /// see.
    is_active: bool,
    /// What the client has asked it to follow.
    pub focus: View,
    /// Where the view was last centred. It stays there when its entity goes.
    centre: Option<DVec3>,
    /// Whether that is an `@owner-only` position.
    is_centre_secret: bool,
    /// The distance at which an entity's updates weigh a quarter of the nearest's.
    falloff: f64,
    slots: Slab<ViewEntry>,
    /// The slots that wait for a full state, the most important last. Some may have been sent or
    /// emptied since.
    waiting: VecDeque<Slot>,
    /// Emptied slots, each with the stream offset at which its removal ends.
    removed: VecDeque<(u64, Slot)>,
    /// Slots whose full state was sent again, each with the offset at which that ends.
    repeated: VecDeque<(u64, Slot)>,
}

impl ClientView {
    pub fn is_active(&self) -> bool {
        self.is_active
    }

    pub fn activate(&mut self) {
        self.is_active = true;
    }

    /// Starts again, for another room.
    pub fn deactivate(&mut self) {
        self.is_active = false;
        self.centre = None;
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

    pub fn is_full(&self) -> bool {
        self.slots.len() >= MAX_IN_VIEW
    }

    /// Every slot that may be in use.
    pub fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        (0..self.slots.capacity().min(MAX_IN_VIEW)).map(|slot| Slot(slot as u16))
    }

    pub fn entity(&self, slot: Slot) -> Option<EntityKey> {
        self.slots.get(slot.0.into())?.entity
    }

    /// The entities in view, whether or not their full state has been sent.
    pub fn entities(&self) -> impl Iterator<Item = EntityKey> {
        self.slots.iter().filter_map(|(_, entry)| entry.entity)
    }

    /// The entities whose full state has been sent.
    pub fn entered(&self) -> impl Iterator<Item = EntityKey> {
        self.slots
            .iter()
            .filter_map(|(_, entry)| entry.entity.filter(|_| entry.entered_at.is_some()))
    }

    pub fn entered_at(&self, slot: Slot) -> Option<Seconds> {
        self.entry(slot).entered_at
    }

    /// Whether the slot's first full state has been sent. Usually none waits, which saves a lookup.
    pub fn has_full_state(&self, slot: Slot) -> bool {
        self.waiting.is_empty() || self.entered_at(slot).is_some()
    }

    /// Whether the slot's first full state ends by this offset in the stream.
    pub fn has_entered_by(&self, slot: Slot, offset: u64) -> bool {
        self.entry(slot).first_full_state_end <= offset
    }

    /// Notes that a change of the entity's owner ends at this offset in the stream.
    pub fn note_owner_change(&mut self, slot: Slot, offset: u64) {
        self.entry_mut(slot).owner_change_end = offset;
    }

    /// Whether a client that has the stream up to this offset knows of every change of the entity's
    /// owner.
    pub fn knows_owner(&self, slot: Slot, offset: u64) -> bool {
        self.entered_at(slot).is_some() && self.entry(slot).owner_change_end <= offset
    }

    /// Whether any entity waits for its full state.
    pub fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn needs_full_state(&self, slot: Slot) -> bool {
        self.entry(slot).needs_full_state
    }

    /// How much the slot's updates matter, for its distance.
    pub fn weight(&self, slot: Slot) -> f64 {
        let distance = self.entry(slot).distance;
        let nearness = self.falloff / (self.falloff + distance);
        if distance > 0.0 { (nearness * nearness).max(0.01) } else { 1.0 }
    }

    /// Whether the slot's entity is nearly as far away as can be seen.
    pub fn is_at_the_edge(&self, slot: Slot) -> bool {
        self.entry(slot).distance > 3.5 * self.falloff
    }

    /// Starts a scan, which calls [`Self::keep`] for every entity that stays.
    pub fn begin_scan(&mut self) {
        self.waiting.clear();
    }

    pub fn keep(&mut self, slot: Slot, distance: f64) {
        let entry = self.entry_mut(slot);
        entry.distance = distance;
        if entry.needs_full_state {
            self.waiting.push_back(slot);
        }
    }

    /// Ends a scan that reached this far, and sorts the waiting entities by their `priority` and
    /// distance.
    pub fn end_scan(&mut self, reach: f64, priority: impl Fn(EntityKey) -> f64) {
        self.falloff = reach / 4.0;
        let mut waiting = std::mem::take(&mut self.waiting);
        let rank = |&slot: &Slot| {
            let weight = self.entity(slot).map_or(0.0, &priority) * self.weight(slot);
            (weight, -self.entry(slot).distance)
        };
        waiting.make_contiguous().sort_unstable_by(|a, b| {
            let (a, b) = (rank(a), rank(b));
            a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1))
        });
        self.waiting = waiting;
    }

    /// Has the slot's full state sent again when there is space.
    pub fn request_full_state(&mut self, slot: Slot) {
        if !std::mem::replace(&mut self.entry_mut(slot).needs_full_state, true) {
            self.waiting.push_back(slot);
        }
    }

    pub fn next_waiting(&mut self) -> Option<Slot> {
        self.waiting.pop_back()
    }

    /// Gives an entity a slot, unless the view is full.
    pub(super) fn insert(&mut self, key: EntityKey, distance: f64) -> Option<Slot> {
        if self.is_full() {
            return None;
        }
        let entry = ViewEntry {
            entity: Some(key),
            entered_at: None,
            needs_full_state: true,
            first_full_state_end: 0,
            owner_change_end: 0,
            distance,
        };
        let slot = Slot(self.slots.insert(entry) as u16);
        self.waiting.push_front(slot);
        Some(slot)
    }

    /// Notes that a full state of the slot ends at offset `end` in the stream.
    pub(super) fn note_full_state(&mut self, slot: Slot, end: u64, now: Seconds) {
        let entry = self.entry_mut(slot);
        entry.needs_full_state = false;
        match entry.entered_at {
            Some(_) => self.repeated.push_back((end, slot)),
            None => {
                entry.entered_at = Some(now);
                entry.first_full_state_end = end;
            }
        }
    }

    /// Empties a slot. If the client is sent a removal, the slot stays reserved until it
    /// acknowledges `message_end`.
    pub(super) fn remove(&mut self, slot: Slot, message_end: Option<u64>) {
        self.entry_mut(slot).entity = None;
        match message_end {
            Some(end) => self.removed.push_back((end, slot)),
            None => _ = self.slots.remove(slot.0.into()),
        }
    }

    /// A slot whose repeated full state the client has acknowledged.
    pub(super) fn next_repeated(&mut self, acknowledged: u64) -> Option<Slot> {
        self.repeated.pop_front_if(|(end, _)| *end <= acknowledged).map(|(_, slot)| slot)
    }

    /// Frees the slots whose removal the client has acknowledged, so that no update can be misread.
    pub(super) fn free_removed(&mut self, acknowledged: u64) {
        while let Some((_, slot)) = self.removed.pop_front_if(|(end, _)| *end <= acknowledged) {
            self.slots.remove(slot.0.into());
        }
    }

    fn entry(&self, slot: Slot) -> &ViewEntry {
        &self.slots[slot.0.into()]
    }

    fn entry_mut(&mut self, slot: Slot) -> &mut ViewEntry {
        &mut self.slots[slot.0.into()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_not_reused_until_the_client_has_heard_that_it_is_empty() {
        let (mut view, key) = (ClientView::default(), EntityKey::default());
        let first = view.insert(key, 0.0).unwrap();
        view.note_full_state(first, 10, 0.0);
        view.remove(first, Some(20));
        view.free_removed(19);
        assert_ne!(view.insert(key, 0.0), Some(first));
        view.free_removed(20);
        assert_eq!(view.insert(key, 0.0), Some(first));
    }

    #[test]
    fn the_nearest_is_sent_first_and_weighs_most() {
        let mut view = ClientView::default();
        let [middle, near, far] =
            [25.0, 0.0, 100.0].map(|distance| view.insert(Default::default(), distance).unwrap());
        view.end_scan(100.0, |_| 1.0);
        let order: Vec<_> = std::iter::from_fn(|| view.next_waiting()).collect();
        assert_eq!(order, [near, middle, far]);
        assert_eq!([near, middle].map(|slot| view.weight(slot)), [1.0, 0.25]);
    }
}
