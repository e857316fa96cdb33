//! Interest management: the periodic relevance scan, which decides the entities that leave each
//! member's view, and those that enter it.

use std::collections::BTreeSet;

use super::Replication;
use super::entity::ReplicatedEntities;
use super::member::Member;
use super::positions::ScanScratch;
use crate::View;
use crate::limits::MAX_IN_VIEW;
use crate::server::keys::{EntityKey, MemberKey};
use crate::server::room::state::State;

/// An entity enters at the radius and leaves at this multiple of it, so the edge does not flicker.
const HYSTERESIS: f64 = 1.1;

impl Replication {
    /// Locates the entities that are awake, and brings every member's view up to date.
    pub fn scan(&mut self, state: &State) {
        for key in state.awake().filter(|&key| !state[key].is_pending()) {
            self.positions.locate(key, &mut self.entities, state);
        }
        for member in self.members.keys().collect::<Vec<_>>() {
            self.scan_view(state, member);
        }
    }

    /// Fills the view of a member that has just joined.
    pub fn activate_view(&mut self, state: &State, member: MemberKey) {
        self.members[member].view.activate();
        self.scan_view(state, member);
    }

    fn scan_view(&mut self, state: &State, me: MemberKey) {
        self.recentre(state, me);
        let Self { members, entities, rules, positions, scratch, .. } = self;
        let (member, radius) = (&mut members[me], positions.radius);
        if !member.view.is_active() {
            return;
        }
        member.process_acknowledged(state);
        member.view.begin_scan();
        scratch.number += 1;

        // Whatever an entity in view rides on is in view too, at any distance.
        let riders = state.has_riders().then(|| member.view.entities()).into_iter().flatten();
        let parents: BTreeSet<_> =
            riders.flat_map(|key| member.visible_parents(key, rules, state)).collect();
        let distance_within = |radius, key, member: &Member, entities: &ReplicatedEntities| {
            let distance = member.distance_if_visible(key, radius, rules, entities, state);
            distance.or(parents.contains(&key).then_some(0.0))
        };

        let exit_radius = radius.map(|radius| radius * HYSTERESIS);
        for slot in member.view.slots() {
            let Some(key) = member.view.entity(slot) else { continue };
            if let Some(distance) = distance_within(exit_radius, key, member, entities) {
                entities[key].last_scan = scratch.number;
                scratch.staying.push((distance, slot));
                member.view.keep(slot, distance);
                continue;
            }
            let from = member.channel().stream_out.end();
            member.exit_view(slot, entities, state);
            // An entity that has only gone out of range is hardly on screen, so its removal can wait.
            if !rules.is_used() {
                member.channel_mut().lower_priority(from, state.now());
            }
        }

        scratch.candidates.clear();
        positions.entities.query(member.view.centre(), &mut scratch.candidates);
        for &key in scratch.candidates.iter().chain(&parents) {
            if std::mem::replace(&mut entities[key].last_scan, scratch.number) != scratch.number
                && !state[key].has_ended()
                && let Some(distance) = distance_within(radius, key, member, entities)
            {
                scratch.entering.push((distance, key));
            }
        }
        let farthest = scratch.staying.iter().map(|it| it.0).fold(0.0, f64::max);
        scratch.admit_entering(member, entities, state);
        member.view.end_scan(radius.unwrap_or(farthest), |key| state.def(key).priority());
    }

    /// Moves the centre of a member's view to whatever it follows.
    fn recentre(&mut self, state: &State, me: MemberKey) {
        let member = &mut self.members[me];
        let follow = |focus: Option<EntityKey>| {
            // Following an entity that is hidden, or whose position is secret, would give it away.
            let key = focus.filter(|&key| {
                self.rules.allow(member, key, state) && state.may_locate(key, member.id())
            })?;
            Some((state.position(key)?, state.is_position_secret(key)))
        };
        let centre = match member.view.focus {
            View::Own => follow(state.avatar(member.id())),
            View::Entity(id) => follow(state.key(id)),
            View::Point(point) => Some((point.into(), false)),
        };
        if let Some((centre, is_secret)) = centre {
            member.view.recentre(centre, is_secret);
            self.positions.views.put(me, Some(centre));
        }
    }
}

impl ScanScratch {
    /// Gives slots to as many of the entering entities as fit. A full view keeps the nearest.
    fn admit_entering(
        &mut self,
        member: &mut Member,
        entities: &mut ReplicatedEntities,
        state: &State,
    ) {
        if member.view.len() + self.entering.len() > MAX_IN_VIEW {
            self.entering.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            self.staying.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            // Slots that are emptied now are free at a later scan, once the client has acknowledged it.
            let waiting = self.entering.iter().skip(MAX_IN_VIEW - self.staying.len());
            for (near, far) in waiting.zip(&self.staying) {
                if near.0 * HYSTERESIS < far.0 {
                    member.exit_view(far.1, entities, state);
                }
            }
        }
        self.staying.clear();
        for (distance, key) in self.entering.drain(..) {
            member.add_to_view(key, distance, entities);
        }
    }
}
