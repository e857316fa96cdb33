//! One client's look around: what leaves its view, and what enters.

use std::collections::BTreeSet;

use slotmap::SecondaryMap;

use super::Interest;
use crate::View;
use crate::limits::MAX_IN_VIEW;
use crate::server::keys::{EntityKey, Slot};
use crate::server::rooms::Rooms;
use crate::server::sessions::Session;

/// An entity enters at the radius and leaves at this multiple of it, so the edge does not flicker.
const HYSTERESIS: f64 = 1.1;

/// What a look works with, kept for the next.
#[derive(Default)]
pub(super) struct Look {
    count: u64,
    /// For each entity, the last look that has dealt with it.
    met_in: SecondaryMap<EntityKey, u64>,
    candidates: Vec<EntityKey>,
    /// Each with its distance.
    staying: Vec<(f64, Slot)>,
    entering: Vec<(f64, EntityKey)>,
}

impl Look {
    /// Lets in as many as there are slots for. A full view holds the nearest.
    fn admit(&mut self, session: &mut Session, rooms: &mut Rooms) {
        if session.viewer().len() + self.entering.len() > MAX_IN_VIEW {
            self.entering.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            self.staying.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            // Slots that are emptied now are free at a later look, once the client has heard.
            let waiting = self.entering.iter().skip(MAX_IN_VIEW - self.staying.len());
            for (near, far) in waiting.zip(&self.staying) {
                if near.0 * HYSTERESIS < far.0 {
                    session.evict(far.1, rooms);
                }
            }
        }
        self.staying.clear();
        self.entering.drain(..).for_each(|(distance, key)| _ = session.admit(key, distance, rooms));
    }
}

impl Interest {
    pub(super) fn look(&mut self, session: &mut Session, rooms: &mut Rooms) {
        self.recentre(session, rooms);
        if !session.viewer().has_eyes_open() {
            return;
        }
        let mut look = std::mem::take(&mut self.look);
        look.count += 1;
        session.follow_up(rooms);
        session.viewer_mut().begin_look();

        let riders = rooms.has_riders().then(|| session.viewer().entities()).into_iter().flatten();
        let carrying: BTreeSet<_> =
            riders.flat_map(|key| self.parents(session, key, rooms)).collect();
        let or_carries =
            |distance: Option<f64>, key| distance.or(carrying.contains(&key).then_some(0.0));
        for slot in session.viewer().slots() {
            let Some(key) = session.viewer().entity(slot) else { continue };
            let Some(distance) = or_carries(self.sees(session, key, HYSTERESIS, rooms), key) else {
                let from = session.link().channel.stream_out.end();
                session.evict(slot, rooms);
                // One that has only gone out of range is hardly on screen.
                if !self.is_selective() {
                    session.link_mut().channel.lower_priority(from, rooms.now());
                }
                continue;
            };
            look.met_in.insert(key, look.count);
            look.staying.push((distance, slot));
            session.viewer_mut().keep(slot, distance);
        }
        rooms.near(rooms.room_of(session.key()), session.viewer().centre(), &mut look.candidates);
        for &key in look.candidates.iter().chain(&carrying) {
            if look.met_in.insert(key, look.count) != Some(look.count)
                && !rooms[key].has_ended()
                && let Some(distance) = or_carries(self.sees(session, key, 1.0, rooms), key)
            {
                look.entering.push((distance, key));
            }
        }
        let farthest = look.staying.iter().map(|it| it.0).fold(0.0, f64::max);
        look.admit(session, rooms);
        session.viewer_mut().end_look(self.radius.unwrap_or(farthest), |key| rooms.priority(key));
        self.look = look;
    }

    fn recentre(&self, session: &mut Session, rooms: &mut Rooms) {
        let (me, room) = (session.key(), rooms.room_of(session.key()));
        // Following an entity that is hidden, or whose position is secret, would give away where it is.
        let may_follow =
            |&key: &EntityKey| self.allows(session, key, rooms) && rooms.may_locate(key, me);
        let follow = |focus: Option<EntityKey>| {
            let key = focus.filter(may_follow)?;
            Some((rooms.position(key)?, rooms.is_position_secret(key)))
        };
        let centre = match session.viewer().view() {
            View::Own => follow(rooms.avatar(me)),
            View::Entity(id) => follow(rooms.key(id).ok().filter(|&key| rooms[key].room() == room)),
            View::Point(point) => Some((point.into(), false)),
        };
        if let Some((centre, is_secret)) = centre {
            session.viewer_mut().recentre(centre, is_secret);
            rooms.centre_view(me, centre);
        }
    }
}
