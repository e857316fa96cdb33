//! The entities that one client has in view, and the messages that keep it in step.

use std::collections::VecDeque;

use glam::DVec3;
use slab::Slab;

use super::session::Session;
use super::world::World;
use crate::View;
use crate::limits::MAX_IN_VIEW;
use crate::time::Seconds;
use crate::wire::message::{Show, ToClient};

/// More of the stream than this is not queued for entities that can wait, so that each is shown
/// in its newest state and events are not stuck behind thousands of them.
const SHOW_BACKLOG: usize = 2048;
/// A spawn waits only behind this much, since the next event may speak of it.
const SPAWN_BACKLOG: usize = 128 << 10;

#[derive(Debug)]
pub(super) struct Slot {
    /// `None` once the entity has gone, until the client is known to have heard so.
    pub entity: Option<usize>,
    /// `None` until the client has been told of the entity.
    pub shown_at: Option<Seconds>,
    /// Whether a show is owed, the first or a correction, and waits for room in the stream.
    pub owed: bool,
    pub distance: f64,
}

#[derive(Debug, Default)]
pub(super) struct Viewer {
    /// False until the rules have had their chance to see the join.
    pub eyes_open: bool,
    pub view: View,
    /// Where the view was last centred. It stays there when its entity goes.
    pub centre: Option<DVec3>,
    /// The distance at which an entity's updates weigh a quarter of the nearest's.
    pub falloff: f64,
    pub slots: Slab<Slot>,
    /// Slots to show, the nearest last. Some may have been shown or emptied since.
    pub unshown: Vec<usize>,
    /// Emptied slots, each with the end of its message in the stream.
    retired: VecDeque<(u64, usize)>,
    /// Slots that were shown again, likewise.
    reshown: VecDeque<(u64, usize)>,
}

impl Viewer {
    pub fn shown(&self) -> impl Iterator<Item = usize> {
        self.slots.iter().filter_map(|(_, slot)| slot.entity.filter(|_| slot.shown_at.is_some()))
    }

    pub fn knows(&self, slot: usize) -> bool {
        self.unshown.is_empty() || self.slots[slot].shown_at.is_some()
    }

    pub fn weight(&self, slot: &Slot) -> f64 {
        let nearness = self.falloff / (self.falloff + slot.distance);
        if slot.distance > 0.0 { (nearness * nearness).max(0.01) } else { 1.0 }
    }
}

impl Session {
    /// Puts an entity that is not in view into it, to be shown when there is room.
    pub fn admit(
        &mut self,
        me: usize,
        key: usize,
        distance: f64,
        world: &mut World,
    ) -> Option<usize> {
        if self.viewer.slots.len() >= MAX_IN_VIEW {
            return None;
        }
        let slot = self.viewer.slots.insert(Slot {
            entity: Some(key),
            shown_at: None,
            owed: true,
            distance,
        });
        self.viewer.unshown.push(slot);
        world.entities[key].viewers.push((me, slot));
        Some(slot)
    }

    pub fn has_room_to_show(&self) -> bool {
        self.link.stream_out.unsent() < SHOW_BACKLOG
    }

    pub fn has_room_for_spawn(&self) -> bool {
        self.link.stream_out.unsent() < SPAWN_BACKLOG
    }

    /// Sends an entity's whole state.
    pub fn show(&mut self, slot: usize, world: &World) {
        let Slot { entity: Some(key), shown_at, owed, .. } = &mut self.viewer.slots[slot] else {
            return;
        };
        let again = shown_at.is_some();
        shown_at.get_or_insert(world.now);
        *owed = false;
        let entity = &world.entities[*key];
        let groups = entity.ledgers.iter().enumerate();
        let show = Show {
            entity: entity.id,
            kind: entity.kind,
            slot,
            owner: entity.owner,
            sequence: self.link.last_sequence(),
            groups: groups
                .map(|(group, ledger)| (ledger.epoch, entity.source.sample(group).clone()))
                .collect(),
        };
        self.link.outbox.forget(slot as u64);
        self.link.send_as_barrier(&ToClient::Show(show).to_bytes());
        if again {
            self.viewer.reshown.push_back((self.link.stream_out.end(), slot));
        }
    }

    /// Takes an entity out of view. The client is told only if it knew of it.
    pub fn evict(&mut self, me: usize, slot: usize, despawned: bool, world: &mut World) {
        let Some(key) = self.viewer.slots[slot].entity.take() else { return };
        let entity = &mut world.entities[key];
        if let Some(index) = entity.viewers.iter().rposition(|&(viewer, _)| viewer == me) {
            entity.viewers.swap_remove(index);
        }
        if self.viewer.slots[slot].shown_at.is_none() {
            self.viewer.slots.remove(slot);
            return;
        }
        self.link.outbox.forget(slot as u64);
        self.link.stream_out.push(&ToClient::Hide { entity: entity.id, despawned }.to_bytes());
        self.viewer.retired.push_back((self.link.stream_out.end(), slot));
    }

    /// Acts on the messages that the client is now known to have.
    pub fn follow_up(&mut self, world: &World) {
        let heard = self.link.stream_out.acknowledged();
        // An update that overtook a change of owner may have been taken, and then undone by it.
        while let Some((_, slot)) = self.viewer.reshown.pop_front_if(|(end, _)| *end <= heard) {
            let Some(key) = self.viewer.slots[slot].entity else { continue };
            let (def, owns) = (world.def(key), world.entities[key].owner == Some(self.id));
            for group in (0..def.groups.len()).filter(|&group| !owns || def.groups[group].server) {
                self.link.outbox.mark(
                    (slot as u64, group),
                    world.entities[key].news(group),
                    world.now,
                );
            }
        }
        // No update can be mistaken about these slots any more.
        while let Some((_, slot)) = self.viewer.retired.pop_front_if(|(end, _)| *end <= heard) {
            self.viewer.slots.remove(slot);
        }
    }
}
