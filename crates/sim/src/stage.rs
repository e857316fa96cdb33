//! A server and its players, each taking turns on virtual time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use panzer::{
    Client, ClientConfig, ClientEvent, LinkProfile, Schema, Server, ServerConfig, ServerEvent,
};

use crate::{Line, Network};

/// Whose turn it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    /// The server's tick.
    Server,
    /// A frame of the player with this index.
    Player(usize),
}

/// Turns, in the order in which they are due.
#[derive(Debug, Default)]
pub(crate) struct Schedule(BinaryHeap<Reverse<(Duration, Turn)>>);

impl Schedule {
    pub fn add(&mut self, at: Duration, turn: Turn) {
        self.0.push(Reverse((at, turn)));
    }

    /// Moves the network's time to the next turn, or to `end` if that comes first. The turn comes
    /// again after its `period`.
    pub fn next_before(
        &mut self,
        end: Duration,
        network: &Network,
        period: impl FnOnce(Turn) -> Duration,
    ) -> Option<Turn> {
        let Some(mut next) = self.0.peek_mut().filter(|next| next.0.0 < end) else {
            network.advance_to(end);
            return None;
        };
        let (at, turn) = next.0;
        network.advance_to(at);
        next.0.0 = network.now() + period(turn);
        Some(turn)
    }
}

/// A client on a [`Stage`].
pub struct Player {
    /// The real client.
    pub client: Client,
    /// Its connection to the network.
    pub line: Line,
    /// Every event so far, unless someone has taken them. Those about the leader are left out.
    pub events: Vec<ClientEvent>,
    /// The time between its frames.
    pub frame: Duration,
    /// While set, its turns are skipped.
    pub frozen: bool,
}

impl Player {
    /// A player at 60 frames a second.
    pub fn new(client: Client, line: Line) -> Self {
        Self { client, line, events: Vec::new(), frame: Duration::from_secs(1) / 60, frozen: false }
    }
}

/// A real server and real clients on a virtual network.
pub struct Stage {
    /// The network.
    pub network: Network,
    /// The real server.
    pub server: Server,
    /// The server's connection to the network.
    pub server_line: Line,
    /// Every server event so far, unless someone has taken them.
    pub events: Vec<ServerEvent>,
    /// The time between the server's ticks: 1 ms, as in `Server::wait`.
    pub tick: Duration,
    /// The players, in the order added.
    pub players: Vec<Player>,
    schedule: Schedule,
    rng: fastrand::Rng,
}

impl Stage {
    /// A server with no players yet.
    pub fn new(schema: Schema, config: ServerConfig, seed: u64) -> Result<Self, panzer::Error> {
        let network = Network::new(seed);
        let (socket, server_line) = network.socket(None);
        let server = Server::on_socket(Box::new(socket), server_line.address(), schema, config)?;
        let mut schedule = Schedule::default();
        schedule.add(Duration::ZERO, Turn::Server);
        let (tick, rng) = (Duration::from_millis(1), fastrand::Rng::with_seed(!seed));
        Ok(Self {
            network,
            server,
            server_line,
            events: Vec::new(),
            tick,
            players: Vec::new(),
            schedule,
            rng,
        })
    }

    /// Adds a player at 60 frames a second, with a frame phase of its own, and returns its index.
    /// It joins as time passes.
    pub fn add(&mut self, link: LinkProfile, config: ClientConfig) -> Result<usize, panzer::Error> {
        let player = self.player(self.server.schema().clone(), link, config)?;
        let phase = Duration::from_secs_f64(self.rng.f64() / 30.0);
        Ok(self.seat(player, phase))
    }

    /// A player that is not on the stage yet.
    pub fn player(
        &self,
        schema: Schema,
        link: LinkProfile,
        config: ClientConfig,
    ) -> Result<Player, panzer::Error> {
        let (socket, line) = self.network.socket(Some(link));
        let config = config.trust(self.server.local_invite().trust);
        let client = Client::on_socket(Box::new(socket), self.server.local_addr(), schema, config)?;
        Ok(Player::new(client, line))
    }

    /// Gives a player turns, the first after `phase`, and returns its index.
    pub fn seat(&mut self, player: Player, phase: Duration) -> usize {
        self.schedule.add(self.network.now() + phase, Turn::Player(self.players.len()));
        self.players.push(player);
        self.players.len() - 1
    }

    /// The true time, in seconds.
    pub fn now(&self) -> f64 {
        self.network.now().as_secs_f64()
    }

    /// Moves time to the next turn before `end`, in seconds, without playing it.
    pub fn next_turn(&mut self, end: f64) -> Option<Turn> {
        loop {
            let period = |turn| match turn {
                Turn::Server => self.tick,
                Turn::Player(index) => self.players[index].frame,
            };
            match self.schedule.next_before(Duration::from_secs_f64(end), &self.network, period)? {
                Turn::Player(index) if self.players[index].frozen => {}
                turn => return Some(turn),
            }
        }
    }

    /// Updates the one whose turn it is, and collects its events.
    pub fn play(&mut self, turn: Turn) {
        match turn {
            Turn::Server => {
                self.server.update();
                self.events.extend(std::iter::from_fn(|| self.server.poll_event()));
            }
            Turn::Player(index) => {
                let Player { client, events, .. } = &mut self.players[index];
                client.update();
                let polled = std::iter::from_fn(|| client.poll_event());
                events.extend(polled.filter(|event| !matches!(event, ClientEvent::Leader { .. })));
            }
        }
    }

    /// Plays every turn for this long.
    pub fn run(&mut self, seconds: f64) {
        self.run_with(seconds, |_, _| {});
    }

    /// Plays every turn for this long, and calls `after` when each has been played.
    pub fn run_with(&mut self, seconds: f64, mut after: impl FnMut(&mut Self, Turn)) {
        let end = self.now() + seconds;
        while let Some(turn) = self.next_turn(end) {
            self.play(turn);
            after(self, turn);
        }
    }
}
