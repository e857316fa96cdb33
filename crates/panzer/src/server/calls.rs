//! What the rules do to entities and clients.

use std::time::Duration;

use panzer_transport::Transport;

use super::Server;
use crate::{ClientId, Encode, EntityId, EntityRef, Error, GameEvent, Sight, Struct, To};

impl Server {
    /// Makes an entity that the server owns. Its room is opened if need be.
    pub fn spawn(&mut self, room: &str, state: &impl Encode) -> Result<EntityId, Error> {
        self.core.spawn(room, state)
    }

    /// Says what any entity is like as of the last [`update`](Self::update).
    ///
    /// A position that you write is yours to move, and one that you leave as you read it carries
    /// on by its velocity.
    ///
    /// For a client's entity, [`get`](Self::get) it, change it and set it within one tick. Its
    /// owner keeps each field that you left alone. A field that you changed beats the owner's
    /// updates in flight, and the owner gets a
    /// [`Corrected`](crate::ClientEvent::Corrected) event. So when you stop someone at a wall,
    /// zero the velocity too: an owner who is corrected at every tick can never move.
    pub fn set(&mut self, id: EntityId, state: &impl Encode) -> Result<(), Error> {
        let clock = self.clock();
        self.core.set(id, state, false, clock)
    }

    /// Like [`set`](Self::set), but clients see it snap there, however near.
    pub fn teleport(&mut self, id: EntityId, state: &impl Encode) -> Result<(), Error> {
        let clock = self.clock();
        self.core.set(id, state, true, clock)
    }

    /// Says that what is set from here to the next [`update`](Self::update) was true this long
    /// ago, at most a second. Rules with a fixed step of their own give the time left over.
    pub fn as_of(&mut self, ago: Duration) -> Result<(), Error> {
        self.written_at = Some(self.transport.now());
        self.core.as_of(ago.as_secs_f64())
    }

    fn clock(&mut self) -> f64 {
        self.written_at.get_or_insert_with(|| self.transport.now()).as_secs_f64()
    }

    /// Gives an entity to a client in its room, or with `None` to the server. Like anything that
    /// a client owns, it despawns if that client leaves, unless it is `@persistent` or is
    /// transferred again at the [`Leaving`](crate::ServerEvent::Leaving) event.
    pub fn transfer(&mut self, id: EntityId, owner: Option<ClientId>) -> Result<(), Error> {
        self.core.transfer(id, owner)
    }

    /// Removes any entity.
    pub fn despawn(&mut self, id: EntityId) -> Result<(), Error> {
        self.core.despawn(id)
    }

    /// Sends an `@event`. Its `@to` is for clients, and does not count here.
    ///
    /// A reliable one arrives after what was set before it. If 16 MiB are already waiting for one
    /// of its receivers, nobody gets it, and this is an [`Error::Limit`].
    pub fn send(&mut self, to: To<'_>, event: &impl Encode) -> Result<(), Error> {
        self.core.send(to, event)
    }

    /// Answers a request with the struct that its `@reply` names, at once or within 10 s. The answer arrives after
    /// what was set before it. For a request that has ended, this is an [`Error::NoSuchClient`].
    pub fn reply(&mut self, request: &GameEvent, reply: &impl Encode) -> Result<(), Error> {
        self.core.reply(request, reply)
    }

    /// Like [`reply`](Self::reply), but says no, with a reason that the player can be shown.
    pub fn refuse(&mut self, request: &GameEvent, reason: &str) -> Result<(), Error> {
        self.core.refuse(request, reason)
    }

    /// Keeps a client's event from the other clients, if called before the next `update`. A request is refused.
    pub fn drop_event(&mut self, event: &GameEvent) {
        self.core.drop_event(event);
    }

    /// Keeps a client from getting an entity that it is taking, if called after its
    /// [`TakeRequest`](crate::ServerEvent::TakeRequest) and before the next event is polled.
    pub fn refuse_take(&mut self, id: EntityId, client: ClientId) {
        self.core.refuse_take(id, client);
    }

    /// Every `T` in a room, as it is predicted to be now.
    pub fn entities<T: Struct>(
        &self,
        room: &str,
    ) -> impl Iterator<Item = (EntityId, T)> + use<'_, T> {
        self.core
            .entities(room, Some(T::NAME))
            .filter_map(|entity| Some((entity.id(), entity.get()?)))
    }

    /// One entity, if it is a `T`. One that the server simulates is as the last tick left it, and any
    /// other as it is predicted to be now.
    pub fn get<T: Struct>(&self, id: EntityId) -> Option<T> {
        self.entity(id)?.get()
    }

    /// Like [`entities`](Self::entities), for every kind.
    pub fn all_entities(&self, room: &str) -> impl Iterator<Item = EntityRef<'_>> + use<'_> {
        self.core.entities(room, None)
    }

    /// Like [`get`](Self::get), for any kind, and with its owner.
    pub fn entity(&self, id: EntityId) -> Option<EntityRef<'_>> {
        self.core.entity(id)
    }

    /// One entity as its owner last reported it, where [`get`](Self::get) predicts and so may have
    /// it inside a wall.
    pub fn newest(&self, id: EntityId) -> Option<EntityRef<'_>> {
        self.core.newest(id)
    }

    /// The room that an entity is in.
    pub fn room_of(&self, id: EntityId) -> Option<&str> {
        self.core.room_of(id)
    }

    /// Adds a rule of your own, such as teams or fog of war, to the view radius.
    ///
    /// It is asked up to ten times a second about each entity in range of each client, and again before
    /// anything is sent, so what it forbids never reaches that client. Owners always see their own.
    pub fn set_filter(&mut self, may_see: impl Fn(&Sight<'_>) -> bool + Send + 'static) {
        self.core.set_filter(Box::new(may_see));
    }

    /// The bit of the layer with this name, of at most 64 bytes. Each new name gets the next of the 32, and "default" has the first. Unlike a
    /// bit that the game chooses, a name keeps its meaning in a server that has other layers and loads a save.
    pub fn layer(&mut self, name: &str) -> Result<u32, Error> {
        self.core.layer(name)
    }

    /// Puts every entity of a kind, now and to come, on these layers unless it has its own.
    ///
    /// `layers` has a bit for each of 32. A client sees an entity only if they share one, and both
    /// start on [`DEFAULT_LAYER`](crate::DEFAULT_LAYER) alone. With 0, such an entity is hidden
    /// from its first moment, until you say who may see it. Owners always see their own, and the
    /// view radius and the filter still apply.
    pub fn set_kind_layers(&mut self, kind: &str, layers: u32) -> Result<(), Error> {
        self.core.set_kind_layers(kind, layers)
    }

    /// Puts one entity on these [layers](Self::set_kind_layers).
    pub fn set_entity_layers(&mut self, id: EntityId, layers: u32) -> Result<(), Error> {
        self.core.set_entity_layers(id, layers)
    }

    /// Chooses the [layers](Self::set_kind_layers) that a client sees.
    pub fn set_client_layers(&mut self, client: ClientId, layers: u32) -> Result<(), Error> {
        self.core.set_client_layers(client, layers)
    }

    /// Shows or hides one entity for one client, whatever the layers, or with `None` goes by them
    /// again.
    pub fn set_visibility(
        &mut self,
        client: ClientId,
        id: EntityId,
        visible: Option<bool>,
    ) -> Result<(), Error> {
        self.core.set_visibility(client, id, visible)
    }

    /// Lets in a client that has made a [`JoinRequest`](crate::ServerEvent::JoinRequest). If its place has
    /// been taken meanwhile, it is refused, and this is an [`Error::Limit`].
    pub fn accept(&mut self, client: ClientId) -> Result<(), Error> {
        self.core.accept(client)
    }

    /// Refuses a client's [`JoinRequest`](crate::ServerEvent::JoinRequest), and tells it the reason. One
    /// that asked to change room stays where it is. One that was accepted since the last poll is
    /// disconnected. With no request waiting, this is an [`Error::NoSuchClient`].
    pub fn deny(&mut self, client: ClientId, reason: &str) -> Result<(), Error> {
        self.core.deny(client, reason)
    }

    /// For bindings that know the rules' handlers: one for join requests turns approval on.
    #[doc(hidden)]
    pub fn set_handles_join_requests(&mut self, handles: bool) {
        self.core.set_handles_join_requests(handles);
    }

    /// Disconnects a client, even one that waits for approval, and tells it the reason.
    pub fn kick(&mut self, client: ClientId, reason: &str) -> Result<(), Error> {
        self.core.kick(client, reason)
    }
}
