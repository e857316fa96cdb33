//! What the game asks of its client.

use panzer_schema::Encode;
use panzer_schema::model::Role;

use super::connection::Member;
use super::entity::{Entity, Owned};
use super::{Client, Smoothing};
use crate::catalog::copy_group;
use crate::limits::{MAX_MAGNITUDE, MAX_QUEUED};
use crate::time::Seconds;
use crate::wire::message::{Moment, ToServer};
use crate::wire::payload;
use crate::{EntityId, Error, View};

impl Client {
    /// Makes an entity that this client owns.
    pub fn spawn(&mut self, state: &dyn Encode) -> Result<EntityId, Error> {
        let kind = self.catalog.encode(state, true, &mut self.scratch)?;
        let &Member { id: me, entity_limit, .. } = self.ready_to_send()?;
        if self.owned.len() as u64 >= entity_limit {
            let limit = format!("this server lets a client own at most {entity_limit} entities");
            return Err(Error::Limit(limit));
        }
        let mut id = self.last_spawned.next();
        while self.entities.contains_key(&id) {
            id = id.next();
        }
        self.last_spawned = id;

        let (def, time) = (self.catalog.def(kind), self.timeline.server_time);
        for group in (0..def.groups.len()).filter(|&group| def.groups[group].server) {
            copy_group(def, group, &def.defaults, &mut self.scratch);
        }
        let owned = Owned::new(def, &self.scratch, time);
        let payloads =
            (0..def.groups.len()).map(|group| owned.source.sample(group).payload.clone());
        let spawn = ToServer::Spawn { entity: id, kind, time, payloads: payloads.collect() };
        self.link.send_as_barrier(&spawn.to_bytes());

        let entity =
            Entity { owned: Some(owned), ..Entity::new(def, kind, Some(me), &self.scratch) };
        self.entities.insert(id, entity);
        self.owned.insert(id);
        Ok(id)
    }

    /// Takes `state` as what an entity of ours will have been `age` before the next frame.
    pub fn set(&mut self, id: EntityId, state: &dyn Encode, age: Seconds) -> Result<(), Error> {
        self.set_groups(id, state, age, |_| true)
    }

    /// Like `set`, for the `chosen` groups alone. The others carry on as they were.
    pub fn set_groups(
        &mut self,
        id: EntityId,
        state: &dyn Encode,
        age: Seconds,
        chosen: impl Fn(usize) -> bool,
    ) -> Result<(), Error> {
        self.connection.member.as_ref().ok_or(Error::NotJoined)?;
        let entity = self.entities.get_mut(&id).ok_or(Error::NoSuchEntity(id))?;
        let owned = entity.owned.as_mut().ok_or(Error::NotOwner(id))?;
        self.catalog.encode_as(state, entity.kind, &mut self.scratch)?;
        let def = self.catalog.def(entity.kind);
        for group in owned.groups.iter().filter(|&group| chosen(group)) {
            copy_group(def, group, &self.scratch, &mut entity.replica.drawn);
            owned.staged_ages[group] = Some(age);
        }
        Ok(())
    }

    /// Like `set`, but viewers snap to it however near it is.
    pub fn teleport(&mut self, id: EntityId, state: &dyn Encode) -> Result<(), Error> {
        self.set(id, state, 0.0)?;
        if let Some(Entity { kind, owned: Some(owned), .. }) = self.entities.get_mut(&id) {
            owned.groups.iter().for_each(|group| owned.source.jump(self.catalog.def(*kind), group));
        }
        Ok(())
    }

    /// Removes an entity of ours.
    pub fn despawn(&mut self, id: EntityId) -> Result<(), Error> {
        self.ready_to_send()?;
        let entity = self.entities.get(&id).ok_or(Error::NoSuchEntity(id))?;
        entity.owned.as_ref().ok_or(Error::NotOwner(id))?;
        self.remove_entity(id);
        self.buried.insert(id);
        self.link.stream_out.push(&ToServer::Despawn { entity: id }.to_bytes());
        Ok(())
    }

    /// Sends an event, dated to the frame last drawn.
    pub fn send(&mut self, event: &dyn Encode) -> Result<(), Error> {
        let kind = self.catalog.encode(event, false, &mut self.scratch)?;
        self.ready_to_send()?;
        let def = self.catalog.def(kind);
        let reliable = matches!(def.role, Role::Event { reliable: true, .. });

        let mut moment = Some(Moment {
            time: self.timeline.shown,
            half_life: self.settings.half_life,
            lags: self.smoother.lags().collect(),
            receipts: self.timeline.receipts().collect(),
        });
        if reliable && std::mem::replace(&mut self.sender.stream_moment, moment.clone()) == moment {
            moment = None;
        }
        let payload = payload::encode(def, 0, &self.scratch, Default::default());
        self.link.send_event(&ToServer::Event { kind, payload, moment }.to_bytes(), reliable);
        Ok(())
    }

    /// Chooses the centre of the area of interest.
    pub fn set_view(&mut self, view: View) -> Result<(), Error> {
        match view {
            View::Point(point) if !point.iter().all(|axis| axis.abs() <= MAX_MAGNITUDE) => {
                Err(Error::Invalid(format!("a view's point must be within ±{MAX_MAGNITUDE:e}")))
            }
            View::Entity(id) if !id.is_valid() => Err(Error::NoSuchEntity(id)),
            _ => {
                self.sender.view = view;
                Ok(())
            }
        }
    }

    /// Chooses how one kind of entity is drawn.
    pub fn set_smoothing(&mut self, kind: &str, smoothing: Smoothing) -> Result<(), Error> {
        self.smoother.set(self.catalog.entity_kind(kind)?, smoothing);
        Ok(())
    }

    fn ready_to_send(&self) -> Result<&Member, Error> {
        if self.link.stream_out.unacknowledged() > MAX_QUEUED {
            let limit = format!("over {MAX_QUEUED} bytes of reliable data are waiting: send less");
            return Err(Error::Limit(limit));
        }
        self.connection.member.as_ref().filter(|_| !self.connection.leaving).ok_or(Error::NotJoined)
    }
}
