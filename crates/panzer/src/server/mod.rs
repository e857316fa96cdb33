//! The server that a game with rules embeds, and that `panzer serve` runs.

mod update;

use std::fmt;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use panzer_transport::socket::Udp;
use panzer_transport::{Socket, Transport, resolve};

use crate::client::LINGER;
use crate::tick::{Functions, Round};
use crate::{
    ClientId, ClientRef, DEFAULT_PORT, Encode, EntityId, EntityRef, Error, GameEvent, Schema,
    ServerConfig, ServerEvent, ServerStats, Sight, Struct, To,
};

/// The longest that an empty server sleeps.
const IDLE_WAIT: Duration = Duration::from_millis(50);

/// Each tick costs a scan of every client, so the more there are, the fewer ticks.
pub fn tick_period(clients: usize) -> Duration {
    Duration::from_micros(1000 + 2 * clients.min(2000) as u64)
}

/// A relay between clients that also runs the game's rules.
///
/// Each tick: [`update`](Self::update), handle [`poll_event`](Self::poll_event) until it is empty,
/// apply your rules, and [`wait`](Self::wait). A listen server skips the wait, and is updated once
/// a frame beside its [`Client`](crate::Client). Dropping a server shuts it down, and waits up to
/// 0.4 s for its clients to hear.
///
/// ```no_run
/// # use panzer::{Server, ServerConfig, ServerEvent};
/// # panzer::schema!(mod game = "examples/game.h");
/// # fn main() -> Result<(), panzer::Error> {
/// let mut server = Server::bind("0.0.0.0:2809", game::schema(), ServerConfig::default())?;
/// loop {
///     server.update();
///     while let Some(event) = server.poll_event() {
///         if let ServerEvent::Game(event) = event
///             && event.get::<game::Chat>().is_some_and(|chat| chat.text == "spoiler")
///         {
///             server.drop_event(&event);
///         }
///     }
///     server.wait();
/// }
/// # }
/// ```
pub struct Server {
    core: panzer_core::server::Server,
    functions: Functions,
    round: Round,
    transport: Box<dyn Transport>,
    address: SocketAddr,
    ticks: u64,
    tick_time: Duration,
    /// The clock at the first write since the last update, so that all of them have one time.
    written_at: Option<Duration>,
}

impl Server {
    /// Listens on `address`, such as `"0.0.0.0:2809"`. Port 0 takes any that is free.
    pub fn bind(address: &str, schema: Schema, config: ServerConfig) -> Result<Self, Error> {
        let socket = Udp::listen(resolve(address, DEFAULT_PORT)?)?;
        let address = socket.local_addr()?;
        Self::on_socket(Box::new(socket), address, schema, config)
    }

    #[doc(hidden)]
    pub fn on_socket(
        socket: Box<dyn Socket>,
        address: SocketAddr,
        schema: Schema,
        config: ServerConfig,
    ) -> Result<Self, Error> {
        let (settings, doorman) = config.checked()?;
        let transport = panzer_transport::listen(socket, settings.max_clients);
        let core = panzer_core::server::Server::new(schema, settings, doorman);
        Ok(Self {
            core,
            functions: Functions::default(),
            round: Round::default(),
            transport,
            address,
            ticks: 0,
            tick_time: Duration::ZERO,
            written_at: None,
        })
    }

    /// Sleeps until the next [`update`](Self::update) is worth it: 1 to 5 ms after the last, the
    /// longer the more clients there are, or up to 50 ms while there are none.
    pub fn wait(&mut self) {
        if self.core.is_empty() {
            self.transport.wait(IDLE_WAIT);
            return;
        }
        let period = tick_period(self.core.client_count());
        std::thread::sleep((self.time() + period).saturating_sub(self.transport.now()));
    }

    /// The next thing that happened, oldest first.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.core.poll_event()
    }

    /// Makes an entity that the server owns. A room that this makes stays while it has entities.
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
    /// a client owns, it despawns if that client leaves, unless it is transferred
    /// again at the [`Leaving`](ServerEvent::Leaving) event.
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

    /// Keeps a client's event from the other clients, if called before the next `update`.
    pub fn drop_event(&mut self, event: &GameEvent) {
        self.core.drop_event(event);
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

    /// One entity, as it is predicted to be now, if it is a `T`.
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

    /// Lets in a client that has made a [`JoinRequest`](ServerEvent::JoinRequest). If its place has
    /// been taken meanwhile, it is refused, and this is an [`Error::Limit`].
    pub fn accept(&mut self, client: ClientId) -> Result<(), Error> {
        self.core.accept(client)
    }

    /// Removes a client, or refuses its join request. It is told the reason.
    pub fn kick(&mut self, client: ClientId, reason: &str) -> Result<(), Error> {
        self.core.kick(client, reason)
    }

    /// Stops admitting clients, and disconnects all with this reason. Keep calling
    /// [`update`](Self::update) until [`is_empty`](Self::is_empty), which takes at most two
    /// seconds, or drop the server.
    pub fn shut_down(&mut self, reason: &str) {
        self.core.shut_down(reason);
    }

    /// Whether nobody is in the server, or on the way in or out.
    pub fn is_empty(&self) -> bool {
        self.core.is_empty()
    }

    /// Every client.
    pub fn clients(&self) -> impl Iterator<Item = ClientRef<'_>> {
        self.core.clients()
    }

    /// One client.
    pub fn client(&self, id: ClientId) -> Option<ClientRef<'_>> {
        self.core.client(id)
    }

    /// The names of the rooms, in order.
    pub fn rooms(&self) -> impl Iterator<Item = &str> {
        self.core.rooms()
    }

    /// How far clients see, if there is a limit.
    pub fn view_radius(&self) -> Option<f64> {
        self.core.settings().view_radius
    }

    /// Server time at the last [`update`](Self::update). It starts at 0.
    pub fn time(&self) -> Duration {
        Duration::from_secs_f64(self.core.now())
    }

    /// The address that it listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// Its schema.
    pub fn schema(&self) -> &Schema {
        self.core.schema()
    }

    /// What it holds, and what it has done.
    pub fn stats(&self) -> ServerStats {
        let (traffic, counters) = (self.transport.traffic(), self.core.counters());
        ServerStats {
            clients: self.core.client_count(),
            clients_peak: counters.clients_peak,
            rooms: self.core.rooms().len(),
            entities: self.core.entity_count(),
            datagrams_in: traffic.datagrams_in,
            datagrams_out: traffic.datagrams_out,
            bytes_in: traffic.bytes_in,
            bytes_out: traffic.bytes_out,
            send_errors: traffic.send_errors,
            throttled_connections: traffic.throttled_connections,
            joins: counters.joins,
            reconnects: counters.resumes,
            disconnects: counters.partings.clone(),
            refused_spawns: counters.refused_spawns,
            refused_writes: counters.refused_writes,
            speed_corrections: counters.speed_corrections,
            ticks: self.ticks,
            tick_time: self.tick_time,
        }
    }
}

/// What a monitor reads at every tick, for which [`Server::stats`] would cost too much.
#[cfg(feature = "monitor")]
impl Server {
    pub(crate) fn ticks(&self) -> (u64, Duration) {
        (self.ticks, self.tick_time)
    }

    pub(crate) fn is_shutting_down(&self) -> bool {
        self.core.is_shutting_down()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        self.shut_down("the server has stopped");
        let began = Instant::now();
        while !self.is_empty() && began.elapsed() < LINGER {
            self.begin_update();
            self.end_update(None);
            while self.poll_event().is_some() {}
            if !self.transport.wait(Duration::from_millis(2)) {
                break;
            }
        }
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}
