//! A plain gateway on a [`Stage`], with peers that are as fussy as the original game.

mod original;

use std::time::Duration;

pub use original::{Original, Sighting};
use panzer::internal::Gateway;
use panzer::internal::transport::enet::Host;
use panzer::internal::transport::{Command, Delivery, Incoming, Transport};
use panzer::{Client, ClientConfig, Error, LinkProfile};

use crate::{Line, Stage, Turn};

const FRAME: Duration = Duration::from_micros(16_667);

/// A program that speaks stock ENet to the gateway.
pub struct PlainPeer {
    host: Host,
    next_frame: Duration,
    /// Its connection to the network.
    pub line: Line,
    /// The packets of each frame in which any came, unless someone has taken them.
    pub frames: Vec<Vec<Vec<u8>>>,
    /// If set, it is shown every packet.
    pub game: Option<Original>,
    /// Whether ENet has connected, and has not disconnected since.
    pub connected: bool,
}

impl PlainPeer {
    /// Sends a reliable packet at once.
    pub fn send(&mut self, packet: &[u8]) {
        self.host.send_to_server(Delivery::Reliable, packet);
        self.host.flush();
    }

    /// Leaves, by an ENet disconnect.
    pub fn leave(&mut self) {
        self.host.run(Command::Quit);
        self.connected = false;
    }

    fn play(&mut self) {
        let mut packets = Vec::new();
        self.host.poll(&mut |event| match event {
            Incoming::Connected(_) => self.connected = true,
            Incoming::Disconnected(_) => self.connected = false,
            Incoming::Packet(_, _, bytes) => packets.push(bytes.to_vec()),
        });
        if let Some(game) = &mut self.game {
            game.frame(&packets);
        }
        self.frames.extend((!packets.is_empty()).then_some(packets));
    }
}

/// A stage with a gateway beside its server.
pub struct PlainStage {
    /// The real gateway.
    pub gateway: Gateway,
    /// The server and its ordinary players.
    pub stage: Stage,
    /// The plain peers, in the order added.
    pub peers: Vec<PlainPeer>,
}

impl PlainStage {
    /// Puts a gateway, whose clients have this `config`, on a stage.
    pub fn new(stage: Stage, config: ClientConfig) -> Result<Self, Error> {
        let (network, server) = (stage.network.clone(), stage.server.local_addr());
        let (schema, (socket, line)) = (stage.server.schema(), network.socket(None));
        let clients_schema = schema.clone();
        let dial = move |config| {
            let socket = Box::new(network.socket(None).0);
            Client::on_socket(socket, server, clients_schema.clone(), config)
        };
        let gateway = Gateway::on_socket(
            Box::new(socket),
            line.address(),
            schema.clone(),
            Box::new(move |_| config.clone()),
            Box::new(dial),
        )?;
        Ok(Self { gateway, stage, peers: Vec::new() })
    }

    /// Adds a peer at 60 frames a second, and returns its index. It connects as time passes.
    pub fn add(&mut self, link: LinkProfile, game: Option<Original>) -> usize {
        let (socket, line) = self.stage.network.socket(Some(link));
        let mut host = Host::towards(Box::new(socket), self.gateway.local_addr());
        host.run(Command::Dial);
        let (next_frame, frames) = (self.stage.network.now(), Vec::new());
        self.peers.push(PlainPeer { host, next_frame, line, frames, game, connected: false });
        self.peers.len() - 1
    }

    /// Plays every turn for this long. The gateway's turn follows the server's.
    pub fn run(&mut self, seconds: f64) {
        let (end, network) = (self.stage.now() + seconds, self.stage.network.clone());
        while let Some(turn) = self.stage.next_turn(end) {
            self.stage.play(turn);
            if turn != Turn::Server {
                continue;
            }
            self.gateway.update();
            let now = network.now();
            for peer in self.peers.iter_mut().filter(|peer| peer.next_frame <= now) {
                peer.next_frame += FRAME;
                peer.play();
            }
        }
    }
}
