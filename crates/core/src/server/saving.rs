//! Saving a room, and loading one. A load is checked in full before it changes anything.
//!
//! A saved client that is not in the room gets a *held place*: a session and a member that have never had
//! a connection. Its ticket or its token's player can claim that, until it times out like any silent client.

use std::collections::{BTreeMap, BTreeSet};

use super::Server;
use super::deferred::DeferredCommand;
use super::events::ServerEvent;
use super::keys::RoomKey;
use super::room::Member;
use crate::checks::check_room_name;
use crate::recording::Recording;
use crate::save::{self, Identity, Save, SavedMember, SavedRoom};
use crate::wire::rooms::RoomMessage;
use crate::{ClientId, EntityId, Error, riding};

/// Each entity's id in the save, with the one that it has now.
pub type IdMap = BTreeMap<EntityId, EntityId>;

#[allow(missing_docs)]
impl Server {
    pub fn save(&self, room: &str) -> Result<Vec<u8>, Error> {
        let key = self.open_key(room).ok_or_else(|| Error::NoSuchRoom(room.into()))?;
        Save::of_room(&self.catalog, self.rooms[key].save()).to_bytes()
    }

    /// The map is empty unless it renumbers.
    pub fn load(&mut self, name: &str, bytes: &[u8], renumbers: bool) -> Result<IdMap, Error> {
        check_room_name(name)?;
        let Save { catalog, mut rooms, server } = Recording::read_as_save(bytes)?;
        let Some(mut saved) = rooms.pop().filter(|_| server.is_none()) else {
            return Err(Error::Invalid(
                "the file is a whole server's state, and not a room's save".into(),
            ));
        };
        save::convert(&mut saved.entities, &catalog, &self.catalog)?;
        let present = self.check_may_load(name, &saved, renumbers)?;
        let mut layer_names = self.layer_names();
        layer_names.adopt(&mut saved)?;

        self.set_layer_names(&layer_names);
        let key = self.open_key(name).unwrap_or_else(|| self.open_silently(name));
        let ids = if renumbers { self.renumber(&mut saved) } else { IdMap::new() };
        // What has lived out its `@lifetime` is kept for a second, under its id.
        for entity in &saved.entities {
            if let Some((room, ended)) = self.rooms.locate(EntityId::new(entity.id)) {
                self.in_room(room, |room| room.despawn(ended));
            }
        }
        self.install(key, saved, present);
        Ok(ids)
    }
}

impl Server {
    /// Returns the saved clients that are in the room, each with the id that it has there.
    fn check_may_load(
        &self,
        name: &str,
        saved: &SavedRoom,
        renumbers: bool,
    ) -> Result<BTreeMap<u32, ClientId>, Error> {
        let room = self.open_key(name).map(|key| &self.rooms[key]);
        let mut ids =
            saved.entities.iter().map(|entity| EntityId::new(entity.id)).filter(|_| !renumbers);
        let is_live = |&id: &EntityId| {
            self.rooms
                .locate(id)
                .is_some_and(|(room, key)| !self.rooms[room].state()[key].has_ended())
        };
        if room.is_some_and(|room| room.is_closing) {
            return Err(Error::Limit(format!(
                "room {name:?} is still closing: load it after its `room_close`"
            )));
        } else if room.is_some_and(|room| room.state().living_count() > 0) {
            return Err(Error::Limit(format!(
                "room {name:?} is in use: load into a new one, or despawn its entities first"
            )));
        } else if let Some(id) = ids.find(is_live) {
            return Err(Error::Limit(format!(
                "entity {id} exists already: load with `renumber`, to have new ids"
            )));
        }
        self.check_may_open(name)
            .map_err(|reason| Error::Limit(format!("room {name:?} cannot open: {reason}")))?;

        let mut others = room.map_or(Vec::new(), |room| room.saved_members());
        let mut present = BTreeMap::new();
        for is_same in [Identity::has_ticket_of, Identity::is_player_of] {
            for member in &saved.members {
                let index = others.iter().position(|it| is_same(&it.identity, &member.identity));
                if let Some(index) = index.filter(|_| !present.contains_key(&member.id)) {
                    present.insert(member.id, ClientId::new(others.remove(index).id));
                }
            }
        }
        let (absent, most) = (saved.members.len() - present.len(), self.settings.max_clients);
        if self.gateway.staying_count() + absent > most {
            return Err(Error::Limit(format!(
                "the server has no places for the save's {absent} clients: its `max_clients` is {most}"
            )));
        }
        Ok(present)
    }

    /// Gives each entity a new id of the server's own. Riders keep their parents.
    fn renumber(&mut self, saved: &mut SavedRoom) -> IdMap {
        let mut ids = IdMap::new();
        // An old id that the game fails to map must not name another entity.
        saved.entities.iter().for_each(|entity| self.rooms.skip_past(EntityId::new(entity.id)));
        for entity in &mut saved.entities {
            let new = self.rooms.next_id();
            ids.insert(EntityId::new(std::mem::replace(&mut entity.id, new.get())), new);
        }
        for entity in &mut saved.entities {
            let def = self.catalog.def(entity.kind.into());
            if let Some((leaf, parent)) =
                def.traits.parent.zip(riding::parent_of(def, &entity.record))
            {
                let parent = ids.get(&parent).map_or(0, |it| it.get());
                def.leaves[leaf].set_integer(&mut entity.record, parent.into());
            }
        }
        ids
    }

    /// Fills an empty room from a save that has been checked and converted. `clients` has those of the saved
    /// ones that are in it.
    pub(super) fn install(
        &mut self,
        key: RoomKey,
        saved: SavedRoom,
        mut clients: BTreeMap<u32, ClientId>,
    ) {
        let SavedRoom { time, options, members, entities, .. } = saved;
        let (room, seconds) = (self.rooms[key].name().to_owned(), self.now() - time);
        self.emit(ServerEvent::RoomLoaded { room, seconds });
        self.rooms.change_options(key, options.into()).ok();

        let mut creators = BTreeSet::new();
        for id in entities.iter().map(|entity| EntityId::new(entity.id)) {
            self.rooms.skip_past(id);
            creators.extend(id.creator());
        }
        for client in members.iter().map(|member| ClientId::new(member.id)).chain(creators.clone())
        {
            self.gateway.skip_past(client);
        }
        for SavedMember { id, identity, layers } in members {
            let client = *clients
                .entry(id)
                .or_insert_with(|| self.hold_place(key, ClientId::new(id), identity));
            if let Some((layers, member)) = layers.zip(self.rooms[key].member_key(client)) {
                self.rooms[key].set_member_layers(member, layers);
            }
        }
        self.rooms.reindex(key);

        let present = |saved: &u32| clients.get(saved).map(|client| client.get());
        for mut entity in entities {
            entity.owner = entity.owner.as_ref().and_then(present);
            if let Some(visibility) = &mut entity.visibility {
                let kept = visibility
                    .exceptions
                    .iter()
                    .filter_map(|(id, &sees)| Some((present(id)?, sees)));
                visibility.exceptions = kept.collect();
            }
            self.rooms[key].load_entity(entity);
        }
        self.collect_output(key);

        // A client that has the number of a saved entity's creator must not make that id again.
        for creator in creators {
            if let Some((room, member)) = self.find_member(creator) {
                let message = RoomMessage::SkipIds(self.rooms.last_loaded_by(creator));
                self.rooms[room].member_mut(member).send_room_message(&message);
            }
        }
    }

    /// Returns the place's client id, which is the `wanted` one unless another client has that.
    fn hold_place(&mut self, room: RoomKey, wanted: ClientId, identity: Identity) -> ClientId {
        let client = self.gateway.hold(wanted, &identity, room, self.catalog.version());
        let member =
            Member::new(client, identity, self.catalog.clone(), &self.settings, self.now());
        self.rooms[room].hold_place(member);
        client
    }

    /// The place that a room holds for a client that is elsewhere in the server.
    pub(super) fn place_held_for(&self, client: ClientId, room: &str) -> Option<ClientId> {
        let (room, identity) = (self.open_key(room)?, &self.gateway.session(client)?.identity);
        let by_ticket =
            identity.ticket.iter().flat_map(|ticket| self.gateway.clients_with_ticket(ticket));
        let by_player = identity.player.iter().flat_map(|player| self.gateway.clients_of(player));
        by_ticket.chain(by_player).filter(|&place| place != client).find(|&place| {
            self.gateway
                .session(place)
                .is_some_and(|it| it.is_held() && it.room_if_staying() == Some(room))
        })
    }

    /// Gives a client that has just entered a room all that its held place there has.
    pub(super) fn claim_place(&mut self, client: ClientId, room: RoomKey) {
        if let Some(place) = self.place_held_for(client, self.rooms[room].name()) {
            self.in_room(room, |room| room.hand_over_place(place, client));
            self.deferred.push(place, DeferredCommand::Leave);
        }
    }
}
