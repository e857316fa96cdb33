//! What the rules do to their server.

use std::sync::{Arc, Mutex};

use panzer_schema::Encode;

use super::gateway::Phase;
use super::{Filter, Server, TimerId, To};
use crate::checks::{check_as_of, check_room_name};
use crate::publisher::WriteTime;
use crate::simulation::rebase_write;
use crate::time::Seconds;
use crate::{Cause, ClientId, EntityId, Error, GameEvent, Reason};

#[allow(missing_docs)]
impl Server {
    pub fn spawn(&mut self, room: &str, state: &dyn Encode) -> Result<EntityId, Error> {
        check_room_name(room)?;
        let kind = self.catalog.encode(state, true, &mut self.scratch)?;
        let room = self.open_for_spawn(room)?;
        self.spawn_once(room, kind)
    }

    /// Writes an entity while the clock reads `clock`, which is later than the update began.
    pub fn set(
        &mut self,
        id: EntityId,
        state: &dyn Encode,
        teleport: bool,
        clock: Seconds,
    ) -> Result<(), Error> {
        let (room, key) = self.find_entity(id)?;
        let read = self.running_tick().and_then(|scope| self.entity_at(scope, id));
        let rebased =
            read.map(|read| rebase_write(state, &read, &self.rooms[room].state().read(key)));
        let rebased = rebased.transpose()?;
        let state = rebased.as_ref().map_or(state, |record| record);
        let (read_time, clock) = (self.rooms[room].state().read_time(), clock.max(self.now()));
        let stated = self.as_of.map(|ago| clock - ago).or(self.step);
        let at = WriteTime {
            read_time,
            step_time: stated.unwrap_or(clock),
            time: stated.unwrap_or(read_time.now),
        };
        self.in_room(room, |room| room.set(key, state, teleport, at))
    }

    pub fn as_of(&mut self, ago: Seconds) -> Result<(), Error> {
        check_as_of(ago)?;
        self.as_of = Some(ago);
        Ok(())
    }

    pub fn transfer(&mut self, id: EntityId, owner: Option<ClientId>) -> Result<(), Error> {
        let (room, key) = self.find_entity(id)?;
        if let Some(client) = owner {
            // A client whose own `Leaving` is still to come can be given it, to pass it on then.
            let unannounced =
                self.find_member(client).filter(|_| self.gateway.departures.is_unannounced(client));
            let (present, member) = unannounced.map_or_else(|| self.find_staying(client), Ok)?;
            self.rooms[present]
                .member(member)
                .catalog()
                .check_known(self.rooms[room].state()[key].kind())?;
            if present != room {
                return self.transfer_after_move(id, client, self.rooms[room].name().to_owned());
            }
        }
        self.in_room(room, |room| room.transfer(key, owner));
        Ok(())
    }

    pub fn despawn(&mut self, id: EntityId) -> Result<(), Error> {
        let (room, key) = self.find_entity_as_of_event(id)?;
        self.in_room(room, |room| room.despawn(key));
        Ok(())
    }

    pub fn send(&mut self, to: To, event: &dyn Encode) -> Result<(), Error> {
        let mut record = Vec::new();
        let kind = self.catalog.encode(event, false, &mut record)?;
        match to {
            To::Client(client) => {
                let (room, member) = self.find_staying(client)?;
                self.in_room(room, |room| room.send_to_member(member, kind, &record))
            }
            To::Room(name) => match self.rooms.key(name) {
                Some(room) => self.in_room(room, |room| room.send_to_all(kind, &record)),
                None => Ok(()),
            },
            To::Near(id) => {
                let (room, key) = self.find_entity(id)?;
                self.in_room(room, |room| room.send_to_viewers(key, kind, &record))
            }
        }
    }

    pub fn drop_event(&mut self, event: &GameEvent) {
        if let Some(serial) = event.serial {
            self.deferred.drop_event(serial);
            self.refuse(event, "the server's rules have dropped the request").ok();
        }
    }

    pub fn refuse_take(&mut self, id: EntityId, client: ClientId) {
        if let Some((room, _)) = self.rooms.locate(id) {
            self.rooms[room].refuse_take(id, client);
        }
    }

    pub fn change_room(&mut self, client: ClientId, room: &str) -> Result<(), Error> {
        check_room_name(room)?;
        self.find_staying(client)?;
        self.move_client(client, room).map_err(into_limit)
    }

    /// Starts a timer while the clock reads `clock`.
    pub fn every(&mut self, period: Seconds, clock: Seconds) -> Result<TimerId, Error> {
        self.timers.start(period, clock.max(self.now()))
    }

    pub fn cancel(&mut self, timer: TimerId) {
        self.timers.cancel(timer);
    }

    pub fn accept(&mut self, client: ClientId) -> Result<(), Error> {
        let result = if let Some(connection) = self.awaiting_approval(client) {
            self.approve_join(client)
                .inspect_err(|reason| self.refuse_connection(connection, reason))
        } else {
            let request = self.take_move_request(client)?;
            self.approve_move(client, request)
        };
        result.map_err(into_limit)?;
        self.just_accepted = Some(client);
        Ok(())
    }

    pub fn deny(&mut self, client: ClientId, text: &str) -> Result<(), Error> {
        let reason = Reason::new(Cause::Denied, text);
        if self.just_accepted == Some(client) || self.awaiting_approval(client).is_some() {
            return self.kick_with(client, reason);
        }
        let request = self.take_move_request(client)?;
        self.refuse_room_change(client, &request.destination, reason);
        Ok(())
    }

    pub fn set_handles_join_requests(&mut self, handles: bool) {
        self.settings.handles_join_requests = handles;
    }

    pub fn kick(&mut self, client: ClientId, text: &str) -> Result<(), Error> {
        self.kick_with(client, Reason::new(Cause::Kicked, text))
    }

    pub fn shut_down(&mut self, text: &str) {
        let reason = Reason::new(Cause::Shutdown, text);
        for connection in self.gateway.shut_down(&reason) {
            match self.settings.keeps_state {
                // It dials again, and finds the next server.
                true => self.gateway.announce_restart(connection, self.now(), &mut self.outgoing),
                false => self.refuse_connection(connection, &reason),
            }
        }
        if self.settings.keeps_state {
            return self.begin_stop();
        }
        for client in self.gateway.clients().collect::<Vec<_>>() {
            // It may be leaving already.
            self.kick_with(client, reason.clone()).ok();
        }
    }

    pub fn set_filter(&mut self, filter: Filter) {
        let filter = Arc::new(Mutex::new(filter));
        self.rooms.change_visibility(|rules| rules.set_filter(filter.clone()));
    }

    pub fn set_kind_layers(&mut self, kind: &str, layers: u32) -> Result<(), Error> {
        let kind = self.catalog.entity_kind(kind)?;
        self.rooms.change_visibility(|rules| rules.set_kind_layers(kind, layers));
        Ok(())
    }

    pub fn set_entity_layers(&mut self, id: EntityId, layers: u32) -> Result<(), Error> {
        let (room, key) = self.find_entity(id)?;
        self.rooms[room].set_entity_layers(key, layers);
        Ok(())
    }

    pub fn set_client_layers(&mut self, client: ClientId, layers: u32) -> Result<(), Error> {
        let (room, member) = self.find_staying(client)?;
        self.rooms[room].set_member_layers(member, layers);
        Ok(())
    }

    pub fn set_visibility(
        &mut self,
        client: ClientId,
        id: EntityId,
        visible: Option<bool>,
    ) -> Result<(), Error> {
        self.find_staying(client)?;
        let (room, key) = self.find_entity(id)?;
        self.rooms[room]
            .set_visibility(key, client, visible, |it| self.gateway.session(it).is_some());
        Ok(())
    }

    /// Disconnects a client, even one that waits for approval. To the rules it is gone at once.
    pub(super) fn kick_with(&mut self, client: ClientId, reason: Reason) -> Result<(), Error> {
        if let Some(connection) = self.awaiting_approval(client) {
            self.refuse_connection(connection, &reason);
            return Ok(());
        }
        self.find_staying(client)?;
        self.disconnect(client, reason);
        self.gateway.departures.hide(client);
        Ok(())
    }

    /// Keeps an entity for a client that is on its way to the entity's room.
    fn transfer_after_move(
        &mut self,
        id: EntityId,
        client: ClientId,
        room: String,
    ) -> Result<(), Error> {
        match self.gateway.session_mut(client).map(|session| &mut session.phase) {
            Some(Phase::Moving { destination, transfers, .. }) if *destination == room => {
                transfers.push(id);
                Ok(())
            }
            _ => Err(Error::Invalid(format!("entity {id} is not in its new owner's room"))),
        }
    }
}

/// A full room, or a token for another room, is a limit that the rules cannot foresee.
fn into_limit(reason: Reason) -> Error {
    Error::Limit(reason.to_string())
}
