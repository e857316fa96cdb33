//! Who sees what.

use super::grid::Grid;
use super::inspect::Sight;
use super::session::Session;
use super::world::World;
use super::{Filter, Server};
use crate::time::{Gate, Seconds};
use crate::{ClientId, EntityId, View};

const SCAN_PERIOD: Seconds = 0.1;
/// Beyond this many clients the period stretches, up to twice its length.
const BUSY: f64 = 128.0;
/// An entity enters at the radius and leaves at this multiple of it, so the edge does not flicker.
const HYSTERESIS: f64 = 1.1;

/// Buffers for the periodic scan.
#[derive(Debug, Default)]
pub(super) struct Scanner {
    gate: Gate,
    grid: Grid,
    /// The scanned room's entities that the grid does not hold.
    everywhere: Vec<usize>,
    candidates: Vec<usize>,
    looks: u64,
}

/// The terms on which a client sees an entity.
#[derive(Clone, Copy)]
pub(super) struct Optics<'a> {
    pub radius: Option<f64>,
    pub filter: Option<&'a Filter>,
}

impl Optics<'_> {
    /// How far away the entity is, if it is to be in view; `reach` scales the radius.
    fn sees(&self, session: &Session, key: usize, reach: f64, world: &World) -> Option<f64> {
        let entity = &world.entities[key];
        let distance = match (entity.place, session.viewer.centre) {
            _ if entity.owner == Some(session.id) => 0.0,
            (Some(place), Some(centre)) => place.distance(centre),
            (Some(_), None) if self.radius.is_some() => return None,
            _ => 0.0,
        };
        let in_range = self.radius.is_none_or(|radius| distance <= radius * reach);
        (in_range && self.allows(session, key, world)).then_some(distance)
    }

    pub fn allows(&self, session: &Session, key: usize, world: &World) -> bool {
        self.filter.is_none_or(|filter| {
            world.entities[key].owner == Some(session.id) || filter(&Sight { world, session, key })
        })
    }

    /// Shows an entity that is in view and has not been shown, unless the filter now forbids it.
    /// Returns whether the client knows of it afterwards.
    pub fn show_now(
        &self,
        session: &mut Session,
        me: usize,
        slot: usize,
        world: &mut World,
    ) -> bool {
        let Some(held) = session.viewer.slots.get(slot) else { return false };
        let (Some(key), owed) = (held.entity, held.owed) else { return false };
        if !self.allows(session, key, world) {
            session.evict(me, slot, false, world);
            return false;
        }
        if owed {
            session.show(slot, world);
        }
        true
    }
}

impl Server {
    pub(super) fn scan_when_due(&mut self) {
        if !self.scanner.gate.is_open(self.world.now) {
            return;
        }
        let period = SCAN_PERIOD * (self.sessions.len() as f64 / BUSY).clamp(1.0, 2.0);
        self.scanner.gate.pass(self.world.now, period, 0.0);
        let occupied = self.world.rooms.iter().filter(|(_, room)| !room.members.is_empty());
        for room in occupied.map(|(key, _)| key).collect::<Vec<_>>() {
            self.index_room(room);
            for me in self.world.rooms[room].members.iter().copied().collect::<Vec<_>>() {
                self.recentre(me);
                let Scanner { grid, everywhere, candidates, .. } = &mut self.scanner;
                candidates.clone_from(everywhere);
                if let Some(centre) = self.sessions[me].viewer.centre {
                    grid.query(centre, |key| candidates.push(key));
                }
                self.look(me);
            }
        }
    }

    fn index_room(&mut self, room: usize) {
        let Scanner { grid, everywhere, .. } = &mut self.scanner;
        everywhere.clear();
        everywhere.extend(&self.world.rooms[room].entities);
        everywhere.iter().for_each(|&key| self.world.locate(key));
        if let Some(radius) = self.settings.view_radius {
            let place = |key: usize| self.world.entities[key].place;
            grid.rebuild(radius, everywhere.iter().filter_map(|&key| Some((place(key)?, key))));
            everywhere.retain(|&key| place(key).is_none());
        }
    }

    /// Gives a client that has just joined its first look.
    pub(super) fn open_eyes(&mut self, client: ClientId) {
        if let Ok(me) = self.session_key(client) {
            self.sessions[me].viewer.eyes_open = true;
            self.look_at_whole_room(me);
        }
    }

    fn look_at_whole_room(&mut self, me: usize) {
        self.recentre(me);
        self.scanner.candidates.clear();
        self.scanner.candidates.extend(&self.world.rooms[self.sessions[me].room].entities);
        self.look(me);
    }

    /// Takes out of a client's view what has left it, and brings in those candidates that enter.
    fn look(&mut self, me: usize) {
        let optics = Optics { radius: self.settings.view_radius, filter: self.filter.as_ref() };
        let (session, world) = (&mut self.sessions[me], &mut self.world);
        if !session.viewer.eyes_open {
            return;
        }
        self.scanner.looks += 1;
        session.follow_up(world);
        session.viewer.unshown.clear();

        let mut farthest = 0.0f64;
        for slot in 0..session.viewer.slots.capacity() {
            let Some(key) = session.viewer.slots.get(slot).and_then(|slot| slot.entity) else {
                continue;
            };
            let Some(distance) = optics.sees(session, key, HYSTERESIS, world) else {
                session.evict(me, slot, false, world);
                continue;
            };
            world.entities[key].look = self.scanner.looks;
            farthest = farthest.max(distance);
            let held = &mut session.viewer.slots[slot];
            held.distance = distance;
            if held.owed {
                session.viewer.unshown.push(slot);
            }
        }
        for &key in &self.scanner.candidates {
            let entity = &world.entities[key];
            if entity.look != self.scanner.looks
                && entity.revealed
                && let Some(distance) = optics.sees(session, key, 1.0, world)
            {
                session.admit(me, key, distance, world);
            }
        }

        let viewer = &mut session.viewer;
        viewer.falloff = optics.radius.unwrap_or(farthest) / 4.0;
        let distance = |&slot: &usize| viewer.slots[slot].distance;
        viewer.unshown.sort_unstable_by(|a, b| distance(b).total_cmp(&distance(a)));
    }

    /// Lets a new entity be seen at once, without waiting for a scan.
    pub(super) fn reveal(&mut self, id: EntityId) {
        let Some(key) = self.world.key(id).ok().filter(|&key| !self.world.entities[key].revealed)
        else {
            return;
        };
        self.world.locate(key);
        self.world.entities[key].revealed = true;

        let optics = Optics { radius: self.settings.view_radius, filter: self.filter.as_ref() };
        let (room, owner) = (self.world.entities[key].room, self.world.entities[key].owner);
        for me in self.world.rooms[room].members.iter().copied().collect::<Vec<_>>() {
            let session = &mut self.sessions[me];
            let owns = owner == Some(session.id);
            if (session.viewer.eyes_open || owns)
                && let Some(distance) = optics.sees(session, key, 1.0, &self.world)
                && let Some(slot) = session.admit(me, key, distance, &mut self.world)
                && (owns || session.has_room_for_spawn())
            {
                session.show(slot, &self.world);
            }
        }
    }

    /// Sends an entity's whole state to its owner, and to everyone who knows of it if `to_all`.
    pub(super) fn show_again(&mut self, key: usize, to_all: bool) {
        let entity = &self.world.entities[key];
        let owner = entity.owner.and_then(|owner| self.session_key(owner).ok());
        if !entity.revealed {
            return;
        }
        if let Some(owner) =
            owner.filter(|&owner| entity.viewers.iter().all(|&(me, _)| me != owner))
        {
            self.sessions[owner].admit(owner, key, 0.0, &mut self.world);
        }
        let optics = Optics { radius: self.settings.view_radius, filter: self.filter.as_ref() };
        for (me, slot) in self.world.entities[key].viewers.clone() {
            let session = &mut self.sessions[me];
            let knows = session.viewer.slots[slot].shown_at.is_some();
            if !optics.allows(session, key, &self.world) {
                session.evict(me, slot, false, &mut self.world);
            } else if Some(me) == owner && !to_all && !session.has_room_to_show() {
                // Rules that correct an owner at every tick must not bury it in corrections.
                if !std::mem::replace(&mut session.viewer.slots[slot].owed, true) {
                    session.viewer.unshown.push(slot);
                }
            } else if Some(me) == owner || (to_all && knows) {
                session.show(slot, &self.world);
            }
        }
    }

    fn recentre(&mut self, me: usize) {
        let optics = Optics { radius: self.settings.view_radius, filter: self.filter.as_ref() };
        let (session, world) = (&self.sessions[me], &self.world);
        // Following a hidden entity would give away where it is.
        let focus = session.focus(world).filter(|&key| optics.allows(session, key, world));
        let centre = match session.viewer.view {
            View::Point(point) => Some(point.into()),
            _ => focus.and_then(|key| world.entities[key].position(world.def(key), world.now)),
        };
        self.sessions[me].viewer.centre = centre.or(session.viewer.centre);
    }
}
