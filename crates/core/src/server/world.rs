//! Rooms, sessions and views together: each change to an entity, passed on to those who see it.

use std::collections::BTreeSet;

use panzer_schema::Encode;

use super::counters::Counters;
use super::departures::Departures;
use super::directory::Directory;
use super::events::ServerEvent;
use super::interest::Interest;
use super::keys::{EntityKey, RoomKey, SessionKey, Slot, Who};
use super::rooms::{Birth, Change, Rooms};
use super::sessions::Sessions;
use super::settings::Settings;
use crate::catalog::{Catalog, Kind};
use crate::checks::check_room_name;
use crate::outbox::{OutgoingUpdate, Writes};
use crate::publisher::{Publisher, WriteTime};
use crate::queue::EventQueue;
use crate::time::{Clocks, Seconds};
use crate::wire::message::RemoveCause;
use crate::{ClientId, EntityId, Error, Reason};

/// When no more than this many entities have writes waiting, a message follows their movement too.
const FEW_ENTITIES: usize = 8;
/// With more clients than this, time is scarcer than bytes.
const BUSY: usize = 512;

pub(super) struct World {
    pub rooms: Rooms,
    pub sessions: Sessions,
    pub interest: Interest,
    pub departures: Departures,
    pub directory: Directory,
    pub events: EventQueue<ServerEvent>,
    pub counters: Counters,
    /// The authoritative kinds of which it has been said that there is no function.
    pub unjudged: BTreeSet<Kind>,
    /// What the rules have spawned in this tick, and may still be setting up.
    own_spawns: Vec<EntityId>,
    scratch: Vec<u8>,
}

impl World {
    pub fn new(catalog: Catalog, settings: &Settings) -> Self {
        Self {
            rooms: Rooms::new(catalog, settings.fixed_tick, settings.view_radius),
            sessions: Sessions::default(),
            interest: Interest::new(settings.view_radius),
            departures: Departures::default(),
            directory: Directory::new(settings.list_rooms),
            events: EventQueue::default(),
            counters: Counters::default(),
            unjudged: BTreeSet::new(),
            own_spawns: Vec::new(),
            scratch: Vec::new(),
        }
    }

    /// An entity that the rules can see.
    pub fn find(&self, id: EntityId) -> Result<EntityKey, Error> {
        self.rooms.key(id).ok().filter(|&key| self.is_there(key)).ok_or(Error::NoSuchEntity(id))
    }

    /// Whether an entity has neither ended nor gone with a client that the rules have just kicked.
    pub fn is_there(&self, key: EntityKey) -> bool {
        let entity = &self.rooms[key];
        !entity.has_ended()
            && (entity.owner().is_none_or(|owner| !self.departures.is_hidden(owner.session))
                || self.rooms.outlasts_owner(key))
    }

    /// A client that can still be sent and given things.
    pub fn find_staying(&self, client: ClientId) -> Result<SessionKey, Error> {
        let session =
            self.sessions.key(client).ok().filter(|&key| !self.sessions[key].is_dismissed());
        session.ok_or(Error::NoSuchClient(client))
    }

    pub fn spawn(&mut self, room: &str, state: &dyn Encode) -> Result<EntityId, Error> {
        check_room_name(room)?;
        let catalog = self.rooms.catalog();
        let kind = catalog.encode(state, true, &mut self.scratch)?;
        let there = self.rooms.room_key(room).unwrap_or_default();
        self.rooms.localise(EntityId::new(0), kind, there, &mut self.scratch)?;
        let publisher = Publisher::new(catalog.def(kind), &self.scratch, self.rooms.now());
        // Rules that have yet to hear that a room has closed do not mean to open it again.
        let (id, room) =
            (self.rooms.next_id(), self.rooms.open(room, !self.departures.is_closed(room)));
        self.rooms.insert(Birth { id, kind, owner: None, publisher }, room);
        self.own_spawns.push(id);
        Ok(id)
    }

    pub fn set(
        &mut self,
        id: EntityId,
        state: &dyn Encode,
        teleport: bool,
        at: WriteTime,
    ) -> Result<(), Error> {
        let key = self.find(id)?;
        self.rooms.catalog().encode_as(state, self.rooms[key].kind(), &mut self.scratch)?;
        self.write_scratch(key, teleport, at)
    }

    fn write_scratch(
        &mut self,
        key: EntityKey,
        teleport: bool,
        at: WriteTime,
    ) -> Result<(), Error> {
        let entity = &self.rooms[key];
        self.rooms.localise(entity.id(), entity.kind(), entity.room(), &mut self.scratch)?;
        let change = self.rooms.edit(key).write(&mut self.scratch, teleport, at);
        self.publish(key);
        self.announce(key, change);
        Ok(())
    }

    pub fn transfer(&mut self, id: EntityId, owner: Option<ClientId>) -> Result<(), Error> {
        let key = self.find(id)?;
        // One whose own `Leaving` is still to come can take it, and pass it on then.
        let untold =
            |client| self.sessions.key(client).ok().filter(|&it| self.departures.is_untold(it));
        let heir = owner
            .map(|client| untold(client).map_or_else(|| self.find_staying(client), Ok))
            .transpose()?;
        let room = self.rooms[key].room();
        if let Some(heir) = heir.filter(|&heir| self.rooms.room_of(heir) != room) {
            let is_awaited = self.departures.add_gift(heir, self.rooms[room].name(), id);
            let elsewhere =
                || Error::Invalid(format!("entity {id} is not in its new owner's room"));
            return is_awaited.then_some(()).ok_or_else(elsewhere);
        }
        if self.rooms[key].owner_id() != owner {
            self.hand_over(key, heir, None);
        }
        Ok(())
    }

    /// Changes an entity's owner to a member of its room, who may have `taken` it after its packet
    /// with that number, or to the server.
    pub fn hand_over(&mut self, key: EntityKey, heir: Option<SessionKey>, taken: Option<i64>) {
        // Its creator must hear of the transfer even if it would not otherwise have it in view.
        if self.rooms[key].owner().is_some() {
            self.interest.reveal(key, &mut self.sessions, &mut self.rooms);
        }
        self.carry_to_viewers(key, None);
        let giver = self.rooms[key].owner().filter(|_| heir.is_none()).map(|who| who.session);
        self.rooms.transfer(key, heir.map(|heir| self.sessions[heir].who()), taken);
        self.interest.show_again(key, true, &mut self.sessions, &mut self.rooms);
        let is_told = |it: &(SessionKey, Slot)| ![giver, heir].contains(&Some(it.0));
        for (viewer, slot) in self.rooms[key].viewers().filter(is_told) {
            let session = &mut self.sessions[viewer];
            let end = session.link().channel.stream_out.end();
            session.viewer_mut().note_handed(slot, end);
        }
    }

    /// Tells the rules that a client is leaving its room, for another or for good.
    pub fn begin_departure(
        &mut self,
        key: SessionKey,
        reason: Reason,
        destination: Option<String>,
    ) {
        let (who, room) = (self.sessions[key].who(), self.rooms[self.rooms.room_of(key)].name());
        if self.departures.begin(who, reason.clone(), destination) {
            self.events.push(ServerEvent::Leaving {
                client: who.client,
                room: room.into(),
                reason,
            });
        }
    }

    pub fn despawn(&mut self, id: EntityId) -> Result<(), Error> {
        let key = self.find(id)?;
        let room = self.rooms[key].room();
        self.remove(key, None);
        if self.rooms[room].is_made_by_server() {
            self.close_if_deserted(room);
        }
        Ok(())
    }

    /// Carries out a client's despawn as of `time`, unless the entity has changed hands meanwhile.
    pub fn despawn_for(&mut self, id: EntityId, client: ClientId, time: Option<Seconds>) {
        if let Ok(key) = self.rooms.key(id)
            && self.rooms[key].owner_id() == Some(client)
        {
            time.inspect(|&time| self.rooms.edit(key).end_at(time));
            self.remove_and_report(key);
        }
    }

    /// Lets a new entity be seen, if it is still there.
    pub fn reveal(&mut self, id: EntityId) {
        let is_staying = |owner: Who| !self.sessions[owner.session].is_dismissed();
        if let Ok(key) = self.rooms.key(id)
            && self.rooms[key].owner().is_none_or(is_staying)
        {
            self.interest.reveal(key, &mut self.sessions, &mut self.rooms);
        }
    }

    /// Keeps a long tick from ageing what the rules spawned in it.
    pub fn postpone_own_spawns(&mut self) {
        for &id in &self.own_spawns {
            self.rooms.key(id).into_iter().for_each(|key| self.rooms.postpone(key));
        }
    }

    pub fn reveal_own_spawns(&mut self) {
        std::mem::take(&mut self.own_spawns).into_iter().for_each(|id| self.reveal(id));
    }

    /// Announces whatever is news in the groups of an entity that the server writes.
    pub fn publish(&mut self, key: EntityKey) {
        let news = self.rooms.publish(key);
        self.announce(key, news.into());
    }

    /// Hands an entity's new samples to its viewers. An owner who is overruled is shown it again.
    pub fn announce(&mut self, key: EntityKey, change: Change) {
        let (entity, def, now) = (&self.rooms[key], self.rooms.def(key), self.rooms.now());
        for group in change.news.iter().filter(|_| entity.viewers().len() > 0) {
            // An owner who only predicts is told the truth like anyone else.
            let is_judged = def
                .traits
                .simulated
                .as_ref()
                .is_some_and(|it| it.authoritative && it.group == group);
            let writer = entity
                .owner()
                .filter(|_| !def.groups[group].server && (!is_judged || change.overruled));
            let (writer, found) = (writer.map(|writer| writer.session), &def.groups[group]);
            // Each form is made once: the whole, and the one without secrets.
            let (list, urgency) = (entity.list_news(def, group), entity.urgency(def, group));
            let is_busy = self.sessions.len() > BUSY;
            let news =
                if is_busy { entity.plain_news(def, group) } else { entity.news(def, group) };
            let news = OutgoingUpdate { urgency, ..news };
            let concealed = (!found.secret.is_empty() && !found.is_secret())
                .then(|| entity.concealed_news(def, group));
            for (viewer, slot) in entity.viewers().filter(|it| Some(it.0) != writer) {
                let is_trusted = found.secret.is_empty() || entity.is_owned_by(viewer);
                let session = &mut self.sessions[viewer];
                let form = if is_trusted { Some(&news) } else { concealed.as_ref() };
                let Some(form) = form.filter(|_| session.viewer().knows(slot)) else { continue };
                let (link, key) = (session.link_mut(), (slot.handle(), group));
                match &list {
                    Some(list) => link.outbox.lists.insert(key, list.clone()),
                    None => link.outbox.push(
                        key,
                        form.clone(),
                        &mut link.channel,
                        self.rooms.catalog(),
                        Clocks::on_server(now),
                    ),
                }
            }
        }
        if change.overruled {
            self.interest.show_again(key, false, &mut self.sessions, &mut self.rooms);
        }
    }

    /// Announces what the server's function has made of its entities.
    pub fn publish_simulated(&mut self) {
        for key in self.rooms.simulated() {
            let news = self.rooms.edit(key).publish_simulation(false);
            self.announce(key, news.into());
        }
    }

    /// Leaves the server's riders whose parent has gone where they are in the world. A client does
    /// so for its own.
    pub fn dismount_the_stranded(&mut self) {
        for key in self
            .rooms
            .stranded()
            .into_iter()
            .filter(|&key| self.rooms[key].owner().is_none())
            .collect::<Vec<_>>()
        {
            let (read_time, now) = (self.rooms.read_time(), self.rooms.now());
            self.scratch = self.rooms.view(key).bytes().to_vec();
            self.write_scratch(key, false, WriteTime { read_time, step_time: now, time: now }).ok();
        }
    }

    /// Lets go of the entities whose lifetime is over.
    pub fn end_lifetimes(&mut self) {
        while let Some(key) = self.rooms.next_ended() {
            self.report_despawn(key);
            for (viewer, slot) in self.rooms[key].viewers() {
                self.sessions[viewer].link_mut().forget(slot.handle());
            }
        }
        while let Some(key) = self.rooms.next_forgotten() {
            let room = self.rooms[key].room();
            self.remove(key, None);
            if self.rooms[room].is_made_by_server() {
                self.close_if_deserted(room);
            }
        }
    }

    /// Stops a silent client's entities where they have coasted to, or lets them carry on.
    pub fn set_halted(&mut self, session: SessionKey, halted: bool) {
        self.sessions[session].set_halted(halted);
        for key in self.rooms.owned(session).to_vec() {
            let mut entity = self.rooms.edit(key);
            let change = if halted { entity.halt() } else { entity.unhalt() };
            self.announce(key, change);
        }
    }

    /// Overrules the owners whose dashes have outrun their credit.
    pub fn rein_in_dashes(&mut self) {
        for key in self.rooms.dashing() {
            let owner = self.rooms[key].owner().map(|owner| &self.sessions[owner.session]);
            let Some(owner) = owner.filter(|owner| !owner.is_halted()) else { continue };
            let known_until =
                owner.link().channel.heard_at - owner.link().channel.meter.rtt() / 2.0;
            let change = self.rooms.edit(key).enforce_max_speed(known_until);
            self.announce_claim(key, change);
        }
    }

    /// Like [`Self::announce`], for what an owner has done: if it is overruled, it was too fast.
    pub fn announce_claim(&mut self, key: EntityKey, change: Change) {
        if let Some(owner) = self.rooms[key].owner_id().filter(|_| change.overruled) {
            self.counters.speed_corrections += 1;
            self.events.push(ServerEvent::TooFast { entity: self.rooms[key].id(), owner });
        }
        self.announce(key, change);
    }

    /// Publishes what the rules have written, whatever the rates, so that a message can follow it.
    pub fn hurry(&mut self) {
        let held_back = self.rooms.take_held_back();
        for &key in &held_back {
            self.hurry_one(key, held_back.len() <= FEW_ENTITIES);
        }
    }

    fn hurry_one(&mut self, key: EntityKey, moving: bool) {
        let change = self.rooms.edit(key).hurry(moving);
        self.announce(key, change);
    }

    /// Keeps the next message to each of an entity's viewers behind what `writer` has written.
    fn carry_to_viewers(&mut self, key: EntityKey, writer: Option<ClientId>) {
        if writer.is_none() {
            self.hurry();
        }
        self.hurry_one(key, true);
        for (viewer, _) in self.rooms[key].viewers().collect::<Vec<_>>() {
            if self.sessions[viewer].is_dismissed() {
                continue;
            }
            self.interest.drop_the_hidden_of(writer, &mut self.sessions[viewer], &mut self.rooms);
            self.sessions[viewer].carry(Writes::By(writer), &self.rooms);
        }
    }

    /// Removes a room if nothing keeps it open, and all that is in it.
    pub fn close_if_deserted(&mut self, room: RoomKey) {
        if !self.rooms[room].is_deserted() {
            return;
        }
        for entity in self.rooms[room].entities().collect::<Vec<_>>() {
            self.remove_and_report(entity);
        }
        if let Some(room) = self.rooms.close(room).filter(|room| !room.is_made_by_server()) {
            self.departures.note_closed(room.name());
            self.events.push(ServerEvent::RoomClosed { room: room.name().to_owned() });
        }
    }

    /// Does away with whatever the rules have put in a room between its closing and now.
    pub fn bury_room(&mut self, name: &str) {
        if self.departures.forget_closed(name)
            && let Some(room) = self.rooms.room_key(name)
        {
            self.rooms[room]
                .entities()
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|key| self.rooms.remove(key));
            self.rooms.close(room);
        }
    }

    pub fn remove_and_report(&mut self, key: EntityKey) {
        if !self.rooms[key].has_ended() {
            self.report_despawn(key);
        }
        self.remove(key, self.rooms[key].owner_id());
    }

    fn report_despawn(&mut self, key: EntityKey) {
        let (entity, last) = (self.rooms[key].id(), self.rooms.view(key).record());
        let size = last.bytes().len();
        self.events.push_sized(
            ServerEvent::Despawned { entity, kind: last.name().to_owned(), last },
            size,
        );
    }

    /// Removes an entity, behind what was written by whoever `ended` it.
    fn remove(&mut self, key: EntityKey, ended: Option<ClientId>) {
        if !self.rooms[key].has_ended() {
            self.carry_to_viewers(key, ended);
        }
        let entity = &self.rooms[key];
        // A creator knows of its entity before it is shown.
        if let Some(owner) = entity.owner().filter(|_| !entity.is_revealed() && !entity.has_ended())
        {
            self.sessions[owner.session].send_hide(entity.id(), RemoveCause::Refused, None);
        }
        for (viewer, slot) in entity.viewers() {
            self.sessions[viewer].hide(slot, key, RemoveCause::Despawned, &self.rooms);
        }
        self.rooms.remove(key);
    }
}
