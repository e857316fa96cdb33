//! The methods, each playing the same truth over the same kind of network.

use std::collections::BTreeMap;
use std::time::Duration;

use panzer::internal::schema::TANKS;
use panzer::internal::transport::Traffic;
use panzer::{Client, ClientConfig, EntityId, EntityRef, Schema, ServerConfig, Smoothing};

use super::simulated::{self, Controller};
use super::truth::Truth;
use super::websocket::WebSocket;
use super::{Method, Trial};
use crate::classic::{ClassicClient, ClassicRelay};
use crate::stage::Schedule;
use crate::{Error, Network, Player, Pose, PoseWriter, Stage, Turn};

pub(super) trait Contender {
    /// Plays the next turn before `end`, and returns its time.
    fn play_next(&mut self, end: f64, truth: &Truth) -> Option<(f64, Turn)>;
    fn all_joined(&self) -> bool;
    /// Tells where a player has each of the others on screen: its position and angles.
    fn drawn(&self, viewer: usize, each: impl FnMut(usize, &Pose));
    /// Where a player has itself on screen, if that and not the [`Truth`] is the truth.
    fn own(&self, _player: usize) -> Option<Pose> {
        None
    }
    /// Bytes that all players together have received and sent.
    fn bytes(&self) -> [u64; 2];
}

pub(super) struct PanzerContender {
    pub stage: Stage,
    pose_writer: PoseWriter,
    entities: Vec<Option<EntityId>>,
    players: BTreeMap<EntityId, usize>,
    /// Empty unless the players are simulated.
    controllers: Vec<Controller>,
}

impl PanzerContender {
    pub fn new(trial: &Trial, truth: &Truth, method: Method) -> Result<Self, Error> {
        Self::with_more(trial, truth, method, "")
    }

    fn pose(&self, entity: &EntityRef) -> Option<Pose> {
        let [heading, turret] = if entity.kind() == "tank" {
            self.pose_writer.angles_in(entity.bytes())
        } else {
            [0.0; 2]
        };
        Some(Pose { position: entity.position()?.into(), heading, turret, ..Pose::default() })
    }

    /// With `more` at the end of its schema.
    pub fn with_more(
        trial: &Trial,
        truth: &Truth,
        method: Method,
        more: &str,
    ) -> Result<Self, Error> {
        let simulation = trial.simulation.filter(|_| method == Method::Panzer);
        let header = simulation.map_or(TANKS.into(), |simulation| simulation.header()) + more;
        let schema = Schema::parse(&header).map_err(panzer::Error::from)?;
        let mut config =
            ServerConfig::default().flush_hz(trial.flush_hz).max_clients(trial.players);
        if let Some((_, radius)) = trial.crowd {
            config = config.view_radius(radius);
        }
        let mut stage = Stage::new(schema.clone(), config, trial.seed)?;
        simulation.map(|_| simulated::teach_server(&mut stage.server)).transpose()?;
        stage.tick = panzer::internal::tick_period(trial.players, trial.flush_hz);
        let websocket =
            trial.websocket.then(|| WebSocket::server(&stage.network, trial.link, trial.seed));
        for &phase in &truth.phases {
            let delay = Duration::from_secs_f64(simulation.map_or(0.0, |it| it.input_delay));
            let config =
                ClientConfig::default().fixed_tick(method != Method::Panzer).input_delay(delay);
            let mut player = match &websocket {
                Some(server) => {
                    let (socket, line) = stage.network.socket(Some(trial.link));
                    let transport = Box::new(server.client(socket));
                    Player::new(Client::on_transport(transport, schema.clone(), config)?, line)
                }
                None => stage.player(schema.clone(), trial.link, config)?,
            };
            simulation.map(|_| simulated::teach_client(&mut player.client)).transpose()?;
            player.frame = Duration::from_secs_f64(1.0 / trial.fps);
            if method == Method::Interpolated {
                player
                    .client
                    .set_smoothing("tank", Smoothing::Interpolated(Duration::from_millis(100)))?;
            }
            stage.seat(player, phase);
        }
        if let Some(websocket) = websocket {
            stage.server.add_model(Box::new(websocket));
        }
        let mut seeds = fastrand::Rng::with_seed(trial.seed);
        let controllers = simulation
            .iter()
            .flat_map(|_| 0..trial.players)
            .map(|_| Controller::new(trial, seeds.u64(..)));
        Ok(Self {
            stage,
            controllers: controllers.collect(),
            pose_writer: PoseWriter::of_kind(&schema, Some("tank"))?,
            entities: vec![None; trial.players],
            players: BTreeMap::new(),
        })
    }
}

impl Contender for PanzerContender {
    fn play_next(&mut self, end: f64, truth: &Truth) -> Option<(f64, Turn)> {
        let (turn, now) = (self.stage.next_turn(end)?, self.stage.now());
        self.stage.events.clear();
        if let Turn::Player(index) = turn {
            let Player { client, events, .. } = &mut self.stage.players[index];
            events.clear();
            self.pose_writer.strike(&truth.reported(index, now));
            // Either fails only while the client is out of the server, which the score shows.
            match (self.entities[index], self.controllers.get_mut(index)) {
                (Some(entity), Some(controller)) => controller.steer(client, entity, now),
                (Some(entity), None) => _ = client.set(entity, &self.pose_writer),
                (None, controller) if client.id().is_some() => {
                    self.entities[index] = match controller {
                        Some(controller) => controller.spawn(client),
                        None => client.spawn(&self.pose_writer).ok(),
                    };
                    self.players.extend(self.entities[index].map(|entity| (entity, index)));
                }
                (None, _) => {}
            }
        }
        self.stage.play(turn);
        Some((now, turn))
    }

    fn all_joined(&self) -> bool {
        self.players.len() == self.entities.len()
    }

    fn drawn(&self, viewer: usize, mut each: impl FnMut(usize, &Pose)) {
        for entity in self.stage.players[viewer].client.all_entities() {
            let subject = self.players[&entity.id()];
            self.pose(&entity).filter(|_| subject != viewer).inspect(|pose| each(subject, pose));
        }
    }

    fn own(&self, player: usize) -> Option<Pose> {
        let id = self.controllers.get(player).and(self.entities[player])?;
        let entity = self.stage.players[player].client.entity(id)?;
        simulated::with_rates(self.pose(&entity)?, &entity)
    }

    fn bytes(&self) -> [u64; 2] {
        total(self.stage.players.iter().map(|player| player.client.traffic()))
    }
}

pub(super) struct ClassicContender {
    network: Network,
    schedule: Schedule,
    relay: ClassicRelay,
    clients: Vec<ClassicClient>,
    frame: Duration,
}

impl ClassicContender {
    pub fn new(trial: &Trial, truth: &Truth) -> Result<Self, Error> {
        let (network, mut schedule, rtt) =
            (Network::new(trial.seed), Schedule::default(), trial.link.rtt());
        let (socket, line) = network.socket(None);
        schedule.add(Duration::ZERO, Turn::Server);
        let client = |(index, &phase): (usize, &Duration)| {
            schedule.add(phase, Turn::Player(index));
            ClassicClient::new(
                Box::new(network.socket(Some(trial.link)).0),
                line.address(),
                index as u16,
                rtt,
            )
        };
        let clients = truth.phases.iter().enumerate().map(client).collect();
        let relay = ClassicRelay::new(Box::new(socket), 2 * trial.players, rtt);
        Ok(Self {
            network,
            schedule,
            relay,
            clients,
            frame: Duration::from_secs_f64(1.0 / trial.fps),
        })
    }
}

impl Contender for ClassicContender {
    fn play_next(&mut self, end: f64, truth: &Truth) -> Option<(f64, Turn)> {
        let period =
            |turn| if turn == Turn::Server { Duration::from_secs(1) / 60 } else { self.frame };
        let turn =
            self.schedule.next_before(Duration::from_secs_f64(end), &self.network, period)?;
        let now = self.network.now().as_secs_f64();
        match turn {
            Turn::Server => self.relay.tick(),
            Turn::Player(index) => {
                self.clients[index].frame(&truth.reported(index, now), self.frame.as_secs_f64())
            }
        }
        Some((now, turn))
    }

    fn all_joined(&self) -> bool {
        self.clients.iter().all(ClassicClient::is_connected)
    }

    fn drawn(&self, viewer: usize, mut each: impl FnMut(usize, &Pose)) {
        self.clients[viewer].drawn().for_each(|(subject, pose)| each(subject, pose));
    }

    fn bytes(&self) -> [u64; 2] {
        total(self.clients.iter().map(ClassicClient::traffic))
    }
}

fn total(all: impl Iterator<Item = Traffic>) -> [u64; 2] {
    all.fold([0; 2], |[down, up], traffic| [down + traffic.bytes_in, up + traffic.bytes_out])
}
