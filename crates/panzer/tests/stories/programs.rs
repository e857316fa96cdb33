//! Random programs: any call, from any handler, at any stage, with stalls, kicks and leaves.
//!
//! Only real mistakes fail, nobody goes unless sent, and in the end everyone agrees.

use std::collections::BTreeSet;

use fastrand::Rng;
use panzer::{Client, ClientId, Error, Server, Smoothing, Status, View};

use crate::convergence::{any_tank, assert_agrees};
use crate::harness::*;

const MAX_PLAYERS: usize = 12;

/// All the ids that the program has ever heard of, gone or not.
struct Program {
    rng: Rng,
    entities: Vec<EntityId>,
    clients: Vec<ClientId>,
    /// Those that it has kicked, or that have asked to leave.
    sent_away: BTreeSet<ClientId>,
    /// What a client has despawned itself.
    despawned: BTreeSet<EntityId>,
    acting: bool,
}

impl Program {
    fn entity(&mut self) -> EntityId {
        let recent = self.entities.len().saturating_sub(12);
        self.rng.choice(&self.entities[recent..]).copied().unwrap_or(EntityId::new(0))
    }

    fn client(&mut self) -> ClientId {
        self.rng.choice(&self.clients).copied().unwrap_or(ClientId::new(0))
    }

    fn play(&mut self, client: &mut Client) {
        let (id, tank) = (self.entity(), any_tank(&mut self.rng));
        let outcome = match self.rng.u16(..400) {
            0 if client.id().is_some() => {
                self.sent_away.extend(client.id());
                return client.close();
            }
            0..60 => client.spawn(&tank).map(|id| self.entities.push(id)),
            60..180 => client.set(id, &tank),
            180..220 => client.teleport(id, &tank),
            220..280 => client.despawn(id).map(|()| _ = self.despawned.insert(id)),
            280..310 => client.send(&chat(0)),
            310..330 => client.send(&Shout::default()).and(client.send(&Ping::default())),
            330..350 => client.send(&Order { target: id.get() }),
            350..370 => client.set_view(if self.rng.bool() { View::Own } else { View::Entity(id) }),
            370..390 => client.as_of(Duration::from_millis(self.rng.u64(..50))),
            _ => client.set_smoothing(
                "tank",
                if self.rng.bool() { Smoothing::Adaptive } else { Smoothing::Extrapolated },
            ),
        };
        assert!(
            matches!(
                outcome,
                Ok(()) | Err(Error::NotJoined | Error::NotOwner(_) | Error::NoSuchEntity(_))
            ),
            "{outcome:?}"
        );
    }

    fn rule(&mut self, server: &mut Server) {
        let (id, client, tank) = (self.entity(), self.client(), any_tank(&mut self.rng));
        let outcome = match self.rng.u16(..400) {
            0..3 => server.kick(client, "out").map(|()| _ = self.sent_away.insert(client)),
            3..40 => server.spawn("lobby", &tank).map(|id| self.entities.push(id)),
            40..90 => server.set(id, &Tank { hp: self.rng.u16(..), ..tank }),
            90..140 => {
                server.get(id).map_or(Ok(()), |now| server.set(id, &Tank { y: tank.y, ..now }))
            }
            140..170 => server.teleport(id, &tank),
            170..210 => server.despawn(id),
            210..300 => server.transfer(id, Some(client).filter(|_| self.rng.u8(..4) > 0)),
            300..330 => server.send(To::Client(client), &Order { target: id.get() }),
            330..360 => server.send(To::Near(id), &chat(0)),
            360..380 => server.send(To::Room("lobby"), &Ping::default()),
            _ => server.set_visibility(client, id, Some(true).filter(|_| self.rng.bool())),
        };
        assert!(
            matches!(outcome, Ok(()) | Err(Error::NoSuchClient(_) | Error::NoSuchEntity(_))),
            "{outcome:?}"
        );
    }

    fn maybe(&mut self, one_in: u8) -> bool {
        self.acting && self.rng.u8(..one_in) == 0
    }

    fn frame(&mut self, client: &mut Client) {
        client.update();
        while let Some(event) = client.poll_event() {
            match event {
                ClientEvent::Joined => assert!(client.id().is_some()),
                ClientEvent::Entered { entity, .. } => {
                    assert!(client.entity(entity).is_some() || self.despawned.contains(&entity));
                }
                _ => {}
            }
            while self.maybe(4) {
                self.play(client);
            }
        }
        while self.maybe(6) {
            self.play(client);
        }
    }

    fn tick(&mut self, server: &mut Server) {
        server.update();
        while let Some(event) = server.poll_event() {
            match event {
                ServerEvent::JoinRequest(request) => {
                    self.clients.push(request.client());
                    server.accept(request.client()).unwrap();
                }
                ServerEvent::Leaving { client, reason, .. } => {
                    assert!(self.sent_away.contains(&client), "{client} was a bystander: {reason}");
                    assert!(server.client(client).is_some());
                }
                ServerEvent::Game(event) => {
                    assert!(server.client(event.sender().unwrap()).is_some());
                    assert!(
                        server.all_as_seen(&event).all(|seen| server.entity(seen.id()).is_some())
                    );
                }
                _ => {}
            }
            while self.maybe(3) {
                self.rule(server);
            }
        }
        while self.maybe(12) {
            self.rule(server);
        }
    }

    fn run(&mut self, stage: &mut Stage, seconds: f64, stalled: Option<Turn>) {
        let end = stage.now() + seconds;
        while let Some(turn) = stage.next_turn(end) {
            match turn {
                _ if Some(turn) == stalled => {}
                Turn::Server => self.tick(&mut stage.server),
                Turn::Player(player) => self.frame(stage.client(player)),
            }
        }
    }
}

fn play_a_program(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let config = if rng.bool() { config().view_radius(50.0) } else { config() };
    let mut stage = empty(game::schema(), config.approve_joins(true), seed);
    stage.tick = Duration::from_millis(rng.u64(4..34));
    let (entities, clients, sent_away, despawned) = Default::default();
    let mut program =
        Program { rng: rng.fork(), entities, clients, sent_away, despawned, acting: true };
    for _ in 0..30 {
        if stage.players.len() < MAX_PLAYERS && rng.u8(..3) == 0 {
            stage.add([LAN, BROADBAND, FAR, BAD][rng.usize(..4)], ClientConfig::default()).unwrap();
        }
        program.run(&mut stage, rng.f64() * 0.5, None);
        if rng.u8(..5) == 0 {
            let stalled = rng.choice(0..stage.players.len()).filter(|_| rng.bool());
            program.run(
                &mut stage,
                rng.f64().powi(2) * 4.0,
                Some(stalled.map_or(Turn::Server, Turn::Player)),
            );
            program.run(&mut stage, 2.5, None);
        }
    }
    program.acting = false;
    stage.players.iter().for_each(|player| player.line.set_link(BROADBAND));
    program.run(&mut stage, 15.0, None);
    for player in 0..stage.players.len() {
        match stage.client(player).status() {
            Status::Disconnected(reason) => {
                assert!(matches!(reason.cause(), Cause::Left | Cause::Kicked), "{reason}")
            }
            _ => assert_agrees(&stage, player),
        }
    }
}

#[test]
fn no_program_breaks_an_endpoint_or_a_bystander_and_all_converge() {
    let programs = std::env::var("PANZER_PROGRAMS").map_or(40, |count| count.parse().unwrap());
    for seed in 0..programs {
        println!("program {seed}");
        play_a_program(seed);
    }
}
