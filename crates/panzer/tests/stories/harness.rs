//! What the stories share.

pub use std::time::Duration;

pub use panzer::{
    Cause, ClientConfig, ClientEvent, EntityId, LinkProfile, ServerConfig, ServerEvent, Text, To,
};
use panzer::{Client, Reason, Server, Struct};
pub use panzer_sim::{Stage, Turn};

panzer::schema!(pub mod game = "tests/stories/game.h");
pub use game::*;

pub const LAN: LinkProfile = LinkProfile::LAN;
pub const BROADBAND: LinkProfile = LinkProfile::BROADBAND;
pub const FAR: LinkProfile = LinkProfile::FAR;
pub const BAD: LinkProfile = LinkProfile::BAD;

pub fn config() -> ServerConfig {
    ServerConfig::default()
}

/// A server with nobody in it yet.
pub fn empty(schema: panzer::Schema, config: ServerConfig, seed: u64) -> Stage {
    Stage::new(schema, config, seed).unwrap()
}

/// A server with this many players in it, their clocks set.
pub fn stage(config: ServerConfig, players: usize, link: LinkProfile) -> Stage {
    seeded(config, players, link, 1)
}

pub fn seeded(config: ServerConfig, players: usize, link: LinkProfile, seed: u64) -> Stage {
    seated(empty(game::schema(), config, seed), players, link)
}

pub fn seated(mut stage: Stage, players: usize, link: LinkProfile) -> Stage {
    for _ in 0..players {
        stage.add(link, ClientConfig::default()).unwrap();
    }
    stage.until(9.0, |stage| stage.players.iter().all(|player| player.client.id().is_some()));
    stage.run(2.0);
    stage
}

pub fn tank_at(x: f32, y: f32) -> Tank {
    Tank { x, y, ..Tank::default() }
}

pub fn chat(number: u32) -> Chat {
    Chat { number, ..Chat::default() }
}

pub fn long_chat(number: u32, bytes: usize) -> Chat {
    Chat { number, text: Text::new(&"x".repeat(bytes)).unwrap() }
}

pub trait Story {
    fn client(&mut self, player: usize) -> &mut Client;
    /// Adds a player, and runs until it has joined or been refused.
    fn join(&mut self, link: LinkProfile, config: ClientConfig) -> usize;
    /// Runs until `done`, which must come within `seconds`, and returns how long it took.
    fn until(&mut self, seconds: f64, done: impl Fn(&Stage) -> bool) -> f64;
    fn sees<T: Struct>(&self, player: usize, id: EntityId) -> Option<T>;
    /// The events of this kind that a player has received.
    fn heard<T: Struct>(&self, player: usize) -> Vec<T>;
    fn count(&self, player: usize, test: impl Fn(&ClientEvent) -> bool) -> usize;
    fn reason(&self, player: usize) -> Option<Reason>;
    /// Runs for this long, and hands each of the server's events to `rules` as it is polled.
    fn rule(&mut self, seconds: f64, rules: impl FnMut(&mut Server, ServerEvent));
    /// Likewise for one player's events.
    fn react(&mut self, seconds: f64, player: usize, game: impl FnMut(&mut Client, ClientEvent));
    /// Runs while player 0 sets `id` to `script` of the time since now, and returns each frame
    /// of player 1: that time, and the entity as drawn.
    fn film<T: Struct>(
        &mut self,
        seconds: f64,
        id: EntityId,
        script: impl Fn(f64) -> T,
    ) -> Vec<(f64, T)>;
}

impl Story for Stage {
    fn client(&mut self, player: usize) -> &mut Client {
        &mut self.players[player].client
    }

    fn join(&mut self, link: LinkProfile, config: ClientConfig) -> usize {
        let player = self.add(link, config).unwrap();
        self.until(11.0, |stage| !stage.players[player].events.is_empty());
        player
    }

    #[track_caller]
    fn until(&mut self, seconds: f64, done: impl Fn(&Stage) -> bool) -> f64 {
        let began = self.now();
        while !done(self) {
            let Some(turn) = self.next_turn(began + seconds) else {
                panic!("not within {seconds} s")
            };
            self.play(turn);
        }
        self.now() - began
    }

    fn sees<T: Struct>(&self, player: usize, id: EntityId) -> Option<T> {
        self.players[player].client.get(id)
    }

    fn heard<T: Struct>(&self, player: usize) -> Vec<T> {
        let contents = |event: &ClientEvent| match event {
            ClientEvent::Game(event) => event.get(),
            _ => None,
        };
        self.players[player].events.iter().filter_map(contents).collect()
    }

    fn count(&self, player: usize, test: impl Fn(&ClientEvent) -> bool) -> usize {
        self.players[player].events.iter().filter(|event| test(event)).count()
    }

    fn reason(&self, player: usize) -> Option<Reason> {
        match self.players[player].events.last()? {
            ClientEvent::Disconnected(reason) => Some(reason.clone()),
            _ => None,
        }
    }

    fn rule(&mut self, seconds: f64, mut rules: impl FnMut(&mut Server, ServerEvent)) {
        let end = self.now() + seconds;
        while let Some(turn) = self.next_turn(end) {
            if turn != Turn::Server {
                self.play(turn);
                continue;
            }
            self.server.update();
            while let Some(event) = self.server.poll_event() {
                rules(&mut self.server, event);
            }
        }
    }

    fn react(
        &mut self,
        seconds: f64,
        player: usize,
        mut game: impl FnMut(&mut Client, ClientEvent),
    ) {
        let end = self.now() + seconds;
        while let Some(turn) = self.next_turn(end) {
            if turn != Turn::Player(player) {
                self.play(turn);
                continue;
            }
            let client = self.client(player);
            client.update();
            while let Some(event) = client.poll_event() {
                game(client, event);
            }
        }
    }

    fn film<T: Struct>(
        &mut self,
        seconds: f64,
        id: EntityId,
        script: impl Fn(f64) -> T,
    ) -> Vec<(f64, T)> {
        let (began, mut frames) = (self.now(), Vec::new());
        while let Some(turn) = self.next_turn(began + seconds) {
            let time = self.now() - began;
            if turn == Turn::Player(0) {
                self.client(0).set(id, &script(time)).unwrap();
            }
            self.play(turn);
            if turn == Turn::Player(1) {
                frames.extend(self.sees(1, id).map(|drawn| (time, drawn)));
            }
        }
        frames
    }
}

/// The change of `value` from each frame to the next, per second.
pub fn rates<T>(frames: &[(f64, T)], value: impl Fn(&T) -> f32) -> Vec<f64> {
    let rate = |pair: &[(f64, T)]| {
        f64::from(value(&pair[1].1) - value(&pair[0].1)) / (pair[1].0 - pair[0].0)
    };
    frames.windows(2).map(rate).collect()
}

pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().map(f64::abs).reduce(f64::max).expect("there are values")
}
