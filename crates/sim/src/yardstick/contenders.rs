//! The methods, each playing the same truth over the same kind of network.

use std::collections::BTreeMap;
use std::time::Duration;

use panzer::{ClientConfig, EntityId, Schema, ServerConfig, Smoothing};

use super::truth::Truth;
use super::{Method, Trial};
use crate::classic::{ClassicClient, ClassicRelay};
use crate::stage::Schedule;
use crate::{Error, Network, Player, Pose, Puppet, Stage, Turn};

pub(super) trait Contender {
    /// Plays the next turn before `end`, and returns its time.
    fn play_next(&mut self, end: f64, truth: &Truth) -> Option<(f64, Turn)>;
    fn all_joined(&self) -> bool;
    /// Tells where a player has each of the others on screen: its position and angles.
    fn drawn(&self, viewer: usize, each: impl FnMut(usize, &Pose));
    /// Bytes that all players together have received.
    fn bytes_down(&self) -> u64;
}

pub(super) struct PanzerContender {
    pub stage: Stage,
    puppet: Puppet,
    entities: Vec<Option<EntityId>>,
    players: BTreeMap<EntityId, usize>,
}

impl PanzerContender {
    pub fn new(trial: &Trial, truth: &Truth, method: Method) -> Result<Self, Error> {
        Self::with_schema(trial, truth, method, Schema::tanks())
    }

    pub fn with_schema(
        trial: &Trial,
        truth: &Truth,
        method: Method,
        schema: Schema,
    ) -> Result<Self, Error> {
        let mut config =
            ServerConfig::default().flush_hz(trial.flush_hz).max_clients(trial.players);
        if let Some((_, radius)) = trial.crowd {
            config = config.view_radius(radius);
        }
        let mut stage = Stage::new(schema.clone(), config, trial.seed)?;
        stage.tick = panzer::internal::tick_period(trial.players);
        for &phase in &truth.phases {
            let config = ClientConfig::default().fixed_tick(method != Method::Panzer);
            let mut player = stage.player(schema.clone(), trial.link, config)?;
            player.frame = Duration::from_secs_f64(1.0 / trial.fps);
            if method == Method::Interpolated {
                player
                    .client
                    .set_smoothing("tank", Smoothing::Interpolated(Duration::from_millis(100)))?;
            }
            stage.seat(player, phase);
        }
        Ok(Self {
            stage,
            puppet: Puppet::new(&schema)?,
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
            self.puppet.strike(&truth.reported(index, now));
            // Either fails only while the client is out of the server, which the score shows.
            match self.entities[index] {
                Some(entity) => _ = client.set(entity, &self.puppet),
                None if client.id().is_some() => {
                    self.entities[index] = client.spawn(&self.puppet).ok();
                    self.players.extend(self.entities[index].map(|entity| (entity, index)));
                }
                None => {}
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
            let ([heading, turret], subject) =
                (self.puppet.angles_in(entity.bytes()), self.players[&entity.id()]);
            if let Some(position) = entity.position().filter(|_| subject != viewer) {
                each(
                    subject,
                    &Pose { position: position.into(), heading, turret, ..Pose::default() },
                );
            }
        }
    }

    fn bytes_down(&self) -> u64 {
        self.stage.players.iter().map(|player| player.client.traffic().bytes_in).sum()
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

    fn bytes_down(&self) -> u64 {
        self.clients.iter().map(|client| client.traffic().bytes_in).sum()
    }
}
