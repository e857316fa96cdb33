//! The client that a game holds.

mod closing;
mod matches;
mod replay;
mod update;

use std::fmt;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use panzer_core::driver::{Driver, Endpoint};
use panzer_transport::socket::{Candidates, Conditioner, Line};
use panzer_transport::{Dialler, Lookup, Socket, Target, Traffic, Transport, Trust};

pub(crate) use self::closing::LINGER;
pub use self::replay::Replay;
use crate::local_servers::LocalClient;
use crate::tick::Functions;
use crate::{
    Cause, ClientConfig, ClientEvent, ClientId, Encode, EntityId, EntityRef, Error, LinkProfile,
    LinkStats, Reason, RequestId, Schema, Smoothing, Status, Struct, View,
};

/// One player's connection to a server.
///
/// Each frame: [`set`](Self::set) what you own, [`update`](Self::update), handle
/// [`poll_event`](Self::poll_event) until it is empty, and draw [`entities`](Self::entities).
/// None of these blocks. Dropping a client calls [`close_and_wait`](Self::close_and_wait), which does.
pub struct Client {
    core: panzer_core::client::Client,
    functions: Functions,
    driver: Driver,
    /// Where a function leaves its result.
    tick: panzer_core::Tick,
    /// The look-up of the server's name, and when to give up on it.
    lookup: Option<(Lookup, Instant)>,
    trust: Trust,
    transport: Option<Box<dyn Transport + Sync>>,
    link: Arc<Mutex<Option<LinkProfile>>>,
    /// On a virtual network, which has the pretend link in its own hands: the line, and the server's address.
    line: Option<(Line, SocketAddr)>,
    network: Option<crate::Network>,
    local: Option<LocalClient>,
}

impl Client {
    /// Starts to join the server at `address`. That is an [invite](crate::Server::invite), a
    /// [code](crate::Server::code), or a bare address: a name or number with an optional port.
    ///
    /// The link is always encrypted. A bare address does not say who the server is, so a client that
    /// has a password, a token or a ticket disconnects without sending anything, unless the address is loopback.
    ///
    /// It returns at once. A [`Joined`](ClientEvent::Joined) or
    /// [`Disconnected`](ClientEvent::Disconnected) event tells how it went.
    pub fn connect(address: &str, schema: Schema, config: ClientConfig) -> Result<Self, Error> {
        let (deadline, link, network) =
            (config.deadline(), config.settings.link, config.network.clone());
        let Target { place, trust, .. } = Target::read(address)?;
        let config = if trust == Trust::Unverified { config } else { config.trust(trust) };
        let mut client = Self::unconnected(schema, config)?;
        if let Some(network) = network {
            let (socket, line) = network.0.socket(link.or(Some(LinkProfile::PERFECT)));
            let (server, trust) = (place.on_virtual_network(), client.trust.clone());
            client.transport = Some(Box::new(Dialler::new(Box::new(socket), server, trust)?));
            client.line = Some((line, server));
            client.network = Some(network);
            return Ok(client);
        }
        match Lookup::start(&place)? {
            Lookup::Literal(server) => client.open_any(&[server])?,
            lookup => client.lookup = Some((lookup, deadline)),
        }
        Ok(client)
    }

    /// Like `connect`, for a name that has been looked up already.
    #[doc(hidden)]
    pub fn connect_to_any(
        addresses: &[SocketAddr],
        schema: Schema,
        config: ClientConfig,
    ) -> Result<Self, Error> {
        let mut client = Self::unconnected(schema, config)?;
        client.open_any(addresses)?;
        Ok(client)
    }

    #[doc(hidden)]
    pub fn on_socket(
        socket: Box<dyn Socket>,
        server: SocketAddr,
        schema: Schema,
        config: ClientConfig,
    ) -> Result<Self, Error> {
        let mut client = Self::unconnected(schema, config)?;
        client.open(socket, server)?;
        Ok(client)
    }

    /// For tests that read or write its packets, which on the socket are encrypted.
    #[doc(hidden)]
    pub fn on_transport(
        transport: Box<dyn Transport + Sync>,
        schema: Schema,
        config: ClientConfig,
    ) -> Result<Self, Error> {
        let mut client = Self::unconnected(schema, config)?;
        client.transport = Some(transport);
        Ok(client)
    }

    fn unconnected(schema: Schema, config: ClientConfig) -> Result<Self, Error> {
        let (link, trust) = (Arc::new(Mutex::new(config.settings.link)), config.trust.clone());
        let settings = config.checked()?;
        let mut core = panzer_core::client::Client::new(schema, settings);
        if let Trust::Code(_) = trust {
            core.note_relay();
        }
        let mut client = Self::around(core);
        client.trust = trust;
        client.link = link;
        Ok(client)
    }

    fn around(core: panzer_core::client::Client) -> Self {
        Self {
            core,
            functions: Functions::default(),
            driver: Driver::default(),
            tick: panzer_core::Tick::default(),
            lookup: None,
            trust: Trust::default(),
            transport: None,
            link: Arc::default(),
            line: None,
            network: None,
            local: None,
        }
    }

    fn open(&mut self, socket: Box<dyn Socket>, server: SocketAddr) -> Result<(), Error> {
        let socket = Conditioner::new(socket, self.link.clone());
        self.transport =
            Some(Box::new(Dialler::new(Box::new(socket), server, self.trust.clone())?));
        Ok(())
    }

    fn open_any(&mut self, addresses: &[SocketAddr]) -> Result<(), Error> {
        let is_local = addresses.iter().all(|address| address.ip().to_canonical().is_loopback());
        if self.trust == Trust::Unverified && !is_local {
            self.core.distrust_server();
        }
        if self.core.is_closed() {
            return Ok(());
        }
        let (socket, server) = Candidates::towards(addresses)?;
        self.local = addresses.iter().find_map(|&address| LocalClient::of(address));
        self.open(socket, server)
    }

    fn finish_lookup(&mut self) {
        let over = |(lookup, deadline): &mut (Lookup, _)| {
            lookup.is_finished() || Instant::now() > *deadline
        };
        let Some((lookup, _)) = self.lookup.take_if(over) else { return };
        let silence = || Err(std::io::Error::other("the name service did not answer"));
        let addresses = if lookup.is_finished() { lookup.finish() } else { silence() };
        if let Err(error) = addresses.map_err(Error::from).and_then(|it| self.open_any(&it)) {
            self.core.fail(Reason::new(Cause::Unreachable, error.to_string()));
        }
    }

    /// The next thing that happened, oldest first.
    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        self.core.poll_event()
    }

    /// Makes an entity that this client owns. It exists at once, and goes when the client leaves
    /// the room, unless it is `@persistent`. Its `@server` fields start at their defaults, and so do
    /// the `@carried` fields of an `@authoritative` one.
    pub fn spawn(&mut self, state: &impl Encode) -> Result<EntityId, Error> {
        self.core.spawn(state)
    }

    /// Says what one of this client's entities is like as of the next [`update`](Self::update).
    ///
    /// Call it as often as you like: only changes are sent. `@server` fields are ignored. A position
    /// that you write is yours to move. One that you leave as you read it, or do not set again,
    /// carries on by its velocity, here and everywhere.
    pub fn set(&mut self, id: EntityId, state: &impl Encode) -> Result<(), Error> {
        self.core.set(id, state)
    }

    /// Says that all that is set in this frame was true this long before the next
    /// [`update`](Self::update), at most a second. A game with a fixed step of its own gives the
    /// time left over, and the others then see even movement.
    pub fn as_of(&mut self, ago: Duration) -> Result<(), Error> {
        self.core.as_of(ago.as_secs_f64())
    }

    /// Like `set`, for some groups of a state that was true `age` ago.
    #[cfg(feature = "plain")]
    pub(crate) fn set_as_of(
        &mut self,
        id: EntityId,
        state: &impl Encode,
        groups: &[usize],
        age: Duration,
    ) -> Result<(), Error> {
        self.core.set_groups(id, state, groups, age.as_secs_f64())
    }

    /// Like [`set`](Self::set), but the others see it snap there, however near. A jump that its
    /// speed cannot explain snaps without this. Under `@max-speed`, only the server can teleport.
    pub fn teleport(&mut self, id: EntityId, state: &impl Encode) -> Result<(), Error> {
        self.core.teleport(id, state)
    }

    /// Removes one of this client's entities. An `@authoritative` one must be one that it spawned.
    pub fn despawn(&mut self, id: EntityId) -> Result<(), Error> {
        self.core.despawn(id)
    }

    /// Makes a `@shared` entity this client's at once, provisionally. The server picks one winner, who
    /// gets a [`Transferred`](ClientEvent::Transferred) event. A loser gets
    /// [`Refused`](ClientEvent::Refused), and the entity fades back.
    ///
    /// It returns false, and is refused at once, if someone else is known to hold the entity and it
    /// cannot be stolen, or if this client owns as many as it may.
    pub fn take(&mut self, id: EntityId) -> Result<bool, Error> {
        self.core.take(id)
    }

    /// Gives one of this client's `@shared` or `@persistent` entities to the server, with the values
    /// last set. One that has a velocity carries on by it.
    pub fn release(&mut self, id: EntityId) -> Result<(), Error> {
        self.core.release(id)
    }

    /// Sends an `@event` to the server and, as its `@to` says, to the other clients. It is dated
    /// to the frame last drawn, for [`Server::as_seen`](crate::Server::as_seen). A reliable one
    /// arrives after what was set before it.
    pub fn send(&mut self, event: &impl Encode) -> Result<(), Error> {
        self.core.send(event)
    }

    /// Sends an `@event` that has a `@reply` to the rules alone. Exactly one [`Replied`](ClientEvent::Replied)
    /// event follows, with their answer or why there is none. At most 256 may be open at once.
    pub fn request(&mut self, event: &impl Encode) -> Result<RequestId, Error> {
        self.core.request(event)
    }

    /// Every `T` that this client owns, in the order of their ids.
    pub fn owned<T: Struct>(&self) -> impl Iterator<Item = (EntityId, T)> {
        self.core.owned(Some(T::NAME)).filter_map(|entity| Some((entity.id(), entity.get()?)))
    }

    /// Like [`owned`](Self::owned), for every kind.
    pub fn all_owned(&self) -> impl Iterator<Item = EntityRef<'_>> {
        self.core.owned(None)
    }

    /// Every `T` in view, smoothed for this frame, one's own included, in the order of their ids.
    pub fn entities<T: Struct>(&self) -> impl Iterator<Item = (EntityId, T)> {
        self.core.entities(Some(T::NAME)).filter_map(|entity| Some((entity.id(), entity.get()?)))
    }

    /// One entity, smoothed for this frame, if it is in view and is a `T`.
    pub fn get<T: Struct>(&self, id: EntityId) -> Option<T> {
        self.entity(id)?.get()
    }

    /// Like [`entities`](Self::entities), for every kind.
    pub fn all_entities(&self) -> impl Iterator<Item = EntityRef<'_>> {
        self.core.entities(None)
    }

    /// Like [`get`](Self::get), for any kind, and with its owner.
    pub fn entity(&self, id: EntityId) -> Option<EntityRef<'_>> {
        self.core.entity(id)
    }

    /// One entity as it was last received, neither predicted nor smoothed.
    pub fn newest(&self, id: EntityId) -> Option<EntityRef<'_>> {
        self.core.newest(id)
    }

    /// Chooses how entities of the struct called `kind` are drawn, from now on.
    pub fn set_smoothing(&mut self, kind: &str, smoothing: Smoothing) -> Result<(), Error> {
        self.core.set_smoothing(kind, smoothing)
    }

    /// Chooses the centre of this client's area of interest. It may be called every frame.
    pub fn set_view(&mut self, view: View) -> Result<(), Error> {
        self.core.set_view(view)
    }

    /// Changes or removes the pretend link of [`ClientConfig::link`] while playing.
    pub fn set_link(&mut self, link: Option<LinkProfile>) {
        *self.link.lock().unwrap_or_else(PoisonError::into_inner) = link;
        if let Some((line, _)) = &self.line {
            line.set_link(link.unwrap_or(LinkProfile::PERFECT));
        }
    }

    /// Starts to leave for good. Keep calling [`update`](Self::update) until the
    /// [`Disconnected`](ClientEvent::Disconnected) event, or drop the client; either way, the
    /// writes and reliable events so far go first.
    pub fn close(&mut self) {
        self.core.close();
    }

    /// Hangs up without a goodbye, so that dropping it does not wait.
    #[doc(hidden)]
    pub fn abandon(&mut self) {
        self.core.fail(Reason::new(Cause::Left, "left the server"));
    }

    /// How its connection stands.
    pub fn status(&self) -> Status {
        self.core.status()
    }

    /// Its id, from the join until it disconnects.
    pub fn id(&self) -> Option<ClientId> {
        self.core.id()
    }

    /// The room that it is in.
    pub fn room(&self) -> Option<&str> {
        self.core.room()
    }

    /// The client that has been in its room longest.
    pub fn leader(&self) -> Option<ClientId> {
        self.core.leader()
    }

    /// How far the server lets it see, if there is a limit.
    pub fn view_radius(&self) -> Option<f64> {
        self.core.view_radius()
    }

    /// The server's time in this frame, which never runs backwards. It is 0 before the join.
    pub fn server_time(&self) -> Duration {
        Duration::try_from_secs_f64(self.core.server_time()).unwrap_or_default()
    }

    /// How its link is doing.
    pub fn stats(&self) -> LinkStats {
        self.core.stats()
    }

    /// Its schema.
    pub fn schema(&self) -> &Schema {
        self.core.schema()
    }

    /// The version of the schema that it plays at: the lower of its own and the server's. Newer fields keep
    /// their defaults at the other end, and to spawn or send a newer struct is an [`Error::TooNew`].
    pub fn schema_version(&self) -> Option<u16> {
        self.core.schema_version()
    }

    /// For bots, which take in every update but never look at the result.
    #[doc(hidden)]
    pub fn stop_drawing(&mut self) {
        self.core.stop_drawing();
    }

    #[doc(hidden)]
    pub fn traffic(&self) -> Traffic {
        self.transport.as_deref().map(|it| it.traffic()).unwrap_or_default()
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("id", &self.id())
            .field("room", &self.room())
            .finish_non_exhaustive()
    }
}
