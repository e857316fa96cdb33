//! What the game does to its client, and reads from it.

use panzer_schema::model::{Audience, Role, Tenure};
use panzer_schema::{Encode, Schema};

use super::connection::Membership;
use super::ticket::UNVERIFIED;
use super::{Client, ClientEvent, Smoothing, Status, exposed};
use crate::authority;
use crate::checks::{check_as_of, check_info, check_room_name, check_room_password};
use crate::groups::{Groups, copy_group};
use crate::limits::{MAX_MAGNITUDE, MAX_QUEUED};
use crate::replica::Frame;
use crate::simulation::{Coupling, rebase_write};
use crate::time::Seconds;
use crate::wire::catalog::{Kind, is_reliable};
use crate::wire::event;
use crate::wire::message::{ToServer, ViewState};
use crate::wire::rooms::{Destination, RoomRequest};
use crate::{ClientId, EntityId, EntityRef, Error, Info, LinkStats, RequestId, RoomInfo, View};

/// What the game does.
#[allow(missing_docs)]
impl Client {
    pub fn spawn(&mut self, state: &dyn Encode) -> Result<EntityId, Error> {
        let kind = self.catalog.encode_for_client(state, true, &mut self.scratch)?;
        let membership = self.ready_to_send()?;
        let me = membership.id;
        self.check_limits(kind, membership)?;
        let def = self.catalog.def(kind);
        for group in (0..def.groups.len()).filter(|&group| def.groups[group].server) {
            copy_group(def, group, &def.defaults, &mut self.scratch);
        }
        authority::reset_carried(def, &mut self.scratch);
        let mut local = self.scratch.clone();
        self.scene.localise(EntityId::new(0), kind, &mut local)?;
        let id = self.owned.spawn(kind, &mut local, |id| self.scene.contains(id));
        self.scene.add_own(id, kind, me, &local, self.owned.now());
        self.scene.draw_rider(id, Frame { time: 0.0, elapsed: 0.0, fade: 0.0 });
        Ok(id)
    }

    pub fn set(&mut self, id: EntityId, state: &dyn Encode) -> Result<(), Error> {
        self.write(id, state, Groups::ALL, None)
    }

    /// Like `set`, for some groups of a state that will be `age` old at the next frame. The
    /// others carry on as they were.
    pub fn set_groups(
        &mut self,
        id: EntityId,
        state: &dyn Encode,
        groups: &[usize],
        age: Seconds,
    ) -> Result<(), Error> {
        self.write(id, state, groups.iter().copied().collect(), Some(age))
    }

    pub fn teleport(&mut self, id: EntityId, state: &dyn Encode) -> Result<(), Error> {
        self.set(id, state).map(|()| self.owned.teleport(id))
    }

    pub fn as_of(&mut self, ago: Seconds) -> Result<(), Error> {
        check_as_of(ago).map(|()| self.owned.as_of(ago))
    }

    pub fn despawn(&mut self, id: EntityId) -> Result<(), Error> {
        let me = self.ready_to_send()?.id;
        let def = self.catalog.def(self.kind_of_own(id)?);
        if !authority::may_despawn(def, id, me) {
            return Err(Error::Invalid(format!(
                "`{}` is @authoritative, and this client did not spawn it, so only the rules can despawn it",
                def.name
            )));
        }
        self.scene.remove(id);
        self.owned.despawn(id);
        Ok(())
    }

    pub fn take(&mut self, id: EntityId) -> Result<bool, Error> {
        let membership = self.ready_to_send()?;
        let (tenure, holder) = self.tenure_of(id, Tenure::Shared, "@shared")?;
        if self.owned.kind(id).is_some() {
            return Ok(true);
        }
        let has_space =
            self.scene.drawn(id).is_some_and(|it| self.check_limits(it.kind, membership).is_ok());
        let (me, may) = (
            membership.id,
            has_space
                && !self.owned.is_restarting()
                && (holder.is_none() || tenure == Tenure::Stealable),
        );
        let behind = self.scene.lag(id);
        match self.scene.as_granted(id, self.owned.now() - behind).filter(|_| may) {
            Some(full_state) => {
                self.scene.assume_ownership(self.owned.take(full_state, behind), Some(me))
            }
            None => self.events.push(ClientEvent::Refused { entity: id }),
        }
        Ok(may)
    }

    pub fn release(&mut self, id: EntityId) -> Result<(), Error> {
        self.ready_to_send()?;
        self.tenure_of(id, Tenure::Persistent, "@persistent or @shared")?;
        self.kind_of_own(id)?;
        self.scene.assume_ownership(self.owned.give_back(id), None);
        Ok(())
    }

    /// The password is empty if there is none.
    pub fn change_room(&mut self, room: &str, password: &str) -> Result<(), Error> {
        check_room_name(room)?;
        check_room_password(password)?;
        self.ready_to_send()?;
        if self.is_exposed && !password.is_empty() {
            self.events.push(ClientEvent::RoomRefused { room: room.into(), reason: exposed() });
        } else {
            self.owned
                .change_room(Destination::Named { room: room.into(), password: password.into() });
        }
        Ok(())
    }

    pub fn quick_join(&mut self, info: Info) -> Result<(), Error> {
        check_info(&info)?;
        self.ready_to_send()?;
        self.owned.change_room(Destination::Quick(info));
        Ok(())
    }

    /// Reading it tells the server that this client may come back.
    pub fn ticket(&mut self) -> Option<String> {
        let mut ticket = self.connection.membership()?.ticket.clone();
        if self.is_exposed {
            ticket.server_name = UNVERIFIED.into();
        } else if !std::mem::replace(&mut self.room_state.has_read_ticket, true) {
            self.connection.channel_mut().stream_out.push(&RoomRequest::HasTicket.to_bytes());
        }
        // A server that has been verified does not get to choose to whom its ticket may go.
        if let Some(name) = &self.settings.server_name {
            ticket.server_name.clone_from(name);
        }
        Some(ticket.to_string())
    }

    pub fn send(&mut self, event: &dyn Encode) -> Result<(), Error> {
        let kind = self.catalog.encode_for_client(event, false, &mut self.scratch)?;
        if self.catalog.reply_kind(kind).is_some() {
            return Err(Error::Invalid(format!(
                "`{}` has a @reply, so send it with `request`",
                event.struct_name()
            )));
        }
        self.ready_to_send()?;
        self.send_scratch(kind, None);
        Ok(())
    }

    pub fn request(&mut self, event: &dyn Encode) -> Result<RequestId, Error> {
        let kind = self.catalog.encode_for_client(event, false, &mut self.scratch)?;
        let reply = self.catalog.reply_kind(kind).ok_or_else(|| {
            Error::Invalid(format!(
                "`{}` has no reply: add `@reply NAME` beside its @event",
                event.struct_name()
            ))
        })?;
        self.ready_to_send()?;
        let request = self.requests.open(reply, self.frame_time.now)?;
        self.send_scratch(kind, Some(request));
        Ok(request)
    }

    /// Sends the event that is in `scratch`.
    fn send_scratch(&mut self, kind: Kind, request: Option<RequestId>) {
        let def = self.catalog.def(kind);
        let reliable = is_reliable(def);
        let whole = event::encode(def, &self.scratch);
        let payload = event::known_part(&self.catalog, kind, &whole);
        if !matches!(def.role, Role::Event { to: Audience::Server, .. }) {
            let me = self.id();
            self.scene.note_event(kind, &whole, me, self.timeline.shown);
        }
        let mut view_state = self.view_state();
        let mut message =
            self.sender.event(kind, payload.clone(), view_state.clone(), reliable, request);
        let space = self.connection.channel().space_for_event();
        if !reliable && message.len() > space {
            // Without these the server cannot rewind for the event, but it fits a datagram.
            view_state.receipts.clear();
            view_state.lags.clear();
            message = self.sender.event(kind, payload, view_state, reliable, request);
        }
        self.owned.send(
            message,
            reliable.then_some(ToServer::Event { kind, payload: whole, view_state: None, request }),
        );
    }

    pub fn set_view(&mut self, view: View) -> Result<(), Error> {
        match view {
            View::Point(point) if !point.iter().all(|axis| axis.abs() <= MAX_MAGNITUDE) => {
                Err(Error::Invalid(format!("a view's point must be within ±{MAX_MAGNITUDE:e}")))
            }
            View::Entity(id) if !id.is_valid() => Err(Error::NoSuchEntity(id)),
            _ => {
                self.sender.set_view(view);
                Ok(())
            }
        }
    }

    pub fn set_smoothing(&mut self, kind: &str, smoothing: Smoothing) -> Result<(), Error> {
        let (name, kind) = (kind, self.catalog.entity_kind(kind)?);
        if self.functions.coupling(kind) == Coupling::Together
            && smoothing != Smoothing::Extrapolated
        {
            return Err(Error::Invalid(format!(
                "`{name}` is stepped together with other entities, so it is always drawn at the present"
            )));
        }
        self.scene.set_smoothing(kind, smoothing);
        Ok(())
    }

    pub fn close(&mut self) {
        if !self.connection.is_leaving() {
            self.owned.leave();
        }
        let transition = self.connection.leave(&mut self.outgoing);
        self.follow(transition);
    }

    /// What is on screen, for the server's lag compensation.
    pub(super) fn view_state(&self) -> ViewState {
        ViewState {
            time: self.timeline.shown,
            half_life: self.settings.half_life,
            lags: self.scene.lags().collect(),
            receipts: self.timeline.receipts().collect(),
        }
    }

    fn write(
        &mut self,
        id: EntityId,
        state: &dyn Encode,
        groups: Groups,
        age: Option<Seconds>,
    ) -> Result<(), Error> {
        self.connection.membership().ok_or(Error::NotJoined)?;
        let kind = self.kind_of_own(id)?;
        let read = self.ticker.running().and_then(|scope| self.entity_at(scope, id));
        let rebased = read
            .zip(self.scene.drawn(id))
            .map(|(read, present)| rebase_write(state, &read, &present));
        let rebased = rebased.transpose()?;
        let state = rebased.as_ref().map_or(state, |record| record);
        self.catalog.encode_as(state, kind, &mut self.scratch)?;
        self.write_scratch(id, kind, groups, age)
    }

    pub(super) fn write_scratch(
        &mut self,
        id: EntityId,
        kind: Kind,
        groups: Groups,
        age: Option<Seconds>,
    ) -> Result<(), Error> {
        if self.catalog.def(kind).traits.parent.is_some() {
            self.scene.localise(id, kind, &mut self.scratch)?;
        }
        let written = self.owned.write(id, groups, &mut self.scratch, age);
        self.scene.echo(id, written, &self.scratch);
        Ok(())
    }

    /// The tenure and the owner of an entity in view. If the tenure is below `least`, the error
    /// says that it must be `annotated`.
    fn tenure_of(
        &self,
        id: EntityId,
        least: Tenure,
        annotated: &str,
    ) -> Result<(Tenure, Option<ClientId>), Error> {
        let entity = self
            .scene
            .drawn(id)
            .filter(|_| self.scene.contains(id))
            .ok_or(Error::NoSuchEntity(id))?;
        let def = self.catalog.def(entity.kind);
        match def.traits.tenure {
            tenure if tenure >= least => Ok((tenure, entity.owner)),
            _ => Err(Error::Invalid(format!(
                "`{}` is not {annotated}: add that beside its @entity",
                def.name
            ))),
        }
    }

    /// Fails if the server would not let this client have one more entity of a kind.
    fn check_limits(&self, kind: Kind, membership: &Membership) -> Result<(), Error> {
        let &Membership { entity_limit, controlled_limit, .. } = membership;
        let limit = if self.owned.len() as u64 >= entity_limit {
            format!("{entity_limit} entities")
        } else if self.catalog.def(kind).is_controlled()
            && self.owned.controlled() as u64 >= controlled_limit
        {
            format!(
                "{controlled_limit} @authoritative entities with inputs: see `max_controlled_per_owner`"
            )
        } else {
            return Ok(());
        };
        Err(Error::Limit(format!("this server lets a client own at most {limit}")))
    }

    fn kind_of_own(&self, id: EntityId) -> Result<Kind, Error> {
        self.owned.kind(id).ok_or_else(|| match self.scene.contains(id) {
            true => Error::NotOwner(id),
            false => Error::NoSuchEntity(id),
        })
    }

    fn ready_to_send(&self) -> Result<&Membership, Error> {
        if self.connection.channel().stream_out.unacknowledged() + self.owned.waiting_bytes()
            > MAX_QUEUED
        {
            let limit = format!("over {MAX_QUEUED} bytes of reliable data are waiting: send less");
            return Err(Error::Limit(limit));
        }
        self.connection
            .membership()
            .filter(|_| !self.connection.is_leaving())
            .ok_or(Error::NotJoined)
    }
}

/// What the game reads.
#[allow(missing_docs)]
impl Client {
    pub fn schema(&self) -> &Schema {
        &self.catalog.schema
    }

    pub fn schema_version(&self) -> Option<u16> {
        self.is_in_room().then(|| self.catalog.version())
    }

    pub fn check_entity_kind(&self, name: &str) -> Result<(), Error> {
        self.catalog.entity_kind(name).map(drop)
    }

    pub fn status(&self) -> Status {
        if self.playback.is_some() {
            Status::Joined
        } else if self.room_state.is_rejoining {
            Status::Connecting
        } else {
            self.connection.status()
        }
    }

    fn is_in_room(&self) -> bool {
        self.id().is_some() || self.playback.is_some()
    }

    pub fn is_closed(&self) -> bool {
        self.connection.is_closed()
    }

    pub fn id(&self) -> Option<ClientId> {
        Some(self.connection.membership()?.id)
    }

    pub fn room(&self) -> Option<&str> {
        self.is_in_room().then_some(&self.room_state.room)
    }

    pub fn leader(&self) -> Option<ClientId> {
        self.room_state.leader.filter(|_| self.is_in_room())
    }

    pub fn rooms(&mut self) -> &[RoomInfo] {
        self.room_state.read_rooms()
    }

    pub fn view_radius(&self) -> Option<f64> {
        self.connection.membership()?.view_radius
    }

    pub fn server_time(&self) -> Seconds {
        self.timeline.server_time
    }

    pub fn stats(&self) -> LinkStats {
        self.connection.channel().stats()
    }

    /// An entity as it is drawn, or while a tick is out, as it was when that began.
    pub fn entity(&self, id: EntityId) -> Option<EntityRef<'_>> {
        match self.ticker.running() {
            Some(scope) => self.entity_at(scope, id),
            None => self.scene.drawn(id),
        }
    }

    pub fn newest(&self, id: EntityId) -> Option<EntityRef<'_>> {
        self.scene.newest(id)
    }

    /// Like [`Self::entities`], for its own.
    pub fn owned<'a>(&'a self, kind: Option<&'a str>) -> impl Iterator<Item = EntityRef<'a>> {
        let own = self.owned.ids().filter_map(|id| self.entity(id));
        own.filter(move |it| kind.is_none_or(|kind| it.kind() == kind))
    }

    /// Like [`Self::entity`], for all in view; of one kind only, if it is named.
    pub fn entities<'a>(&'a self, kind: Option<&'a str>) -> impl Iterator<Item = EntityRef<'a>> {
        let scope = self.ticker.running();
        let chosen =
            self.scene.all_drawn().filter(move |it| kind.is_none_or(|kind| it.kind() == kind));
        chosen.filter_map(move |drawn| match scope {
            Some(scope) => self.entity_at(scope, drawn.id()),
            None => Some(drawn),
        })
    }
}
