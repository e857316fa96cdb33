//! The real rules, players and bots on the virtual network.

use glam::Vec2;
use panzer::{Client, ClientConfig, EntityId, LinkProfile};
use panzer_sim::{Stage, Turn};
use panzer_tanks::bot::Bot;
use panzer_tanks::driving::Controls;
use panzer_tanks::game::{self, Fire, Tank};
use panzer_tanks::player::{News, Player, Status};
use panzer_tanks::rules::{self, Rules};

pub const FULL_HP: u8 = game::FULL_HP as u8;

/// Two places in the open, 20 m apart: the second is along x from the first.
pub const OPEN: [[f32; 2]; 2] = [[-10.0, 0.0], [10.0, 0.0]];
/// The same, with a wall between them.
pub const WALLED: [[f32; 2]; 2] = [[35.0, -9.0], [55.0, -9.0]];

/// The players come first on the stage, then the bots, then any bare clients.
pub struct Field {
    pub stage: Stage,
    pub rules: Rules,
    pub players: Vec<Player>,
    pub controls: Vec<Controls>,
    pub bots: Vec<Bot>,
}

impl Field {
    pub fn new(names: &[&str], bots: usize, link: LinkProfile) -> Self {
        let mut stage = Stage::new(game::schema(), rules::server_config(), 1).unwrap();
        let rules = Rules::start(&mut stage.server).unwrap();
        for _ in 0..names.len() + bots {
            stage.add(link, ClientConfig::default()).unwrap();
        }
        let players = names.iter().map(|name| Player::new(name)).collect();
        let bots = (0..bots).map(|number| Bot::new(number, 1)).collect();
        let controls = vec![Controls::default(); names.len()];
        let mut field = Self { stage, rules, players, controls, bots };
        field.run(3.0);
        // On the bad link, a join can take longer than that.
        while field.players.iter().any(|player| player.status == Status::Joining) {
            assert!(field.stage.now() < 15.0, "a player was never deployed");
            field.run(1.0);
        }
        field
    }

    /// Ann and Bob at these places, facing along x.
    pub fn duel(places: [[f32; 2]; 2], link: LinkProfile) -> Self {
        let mut field = Self::new(&["Ann", "Bob"], 0, link);
        for (player, [x, y]) in places.into_iter().enumerate() {
            field.rewrite(player, |tank| Tank { x, y, heading: 0.0, turret: 0.0, ..tank });
        }
        field.run(1.5);
        field
    }

    /// Adds a client that does nothing by itself, and runs until it has had its answer.
    pub fn add_bare_client(&mut self, config: ClientConfig) -> usize {
        let index = self.stage.add(LinkProfile::LAN, config).unwrap();
        self.run(1.0);
        index
    }

    pub fn run(&mut self, seconds: f64) {
        let end = self.stage.now() + seconds;
        while let Some(turn) = self.stage.next_turn(end) {
            let Turn::Player(index) = turn else {
                self.rules.tick(&mut self.stage.server).unwrap();
                continue;
            };
            let seat = &mut self.stage.players[index];
            let dt = seat.frame.as_secs_f32();
            if let Some(player) = self.players.get_mut(index) {
                player.frame(&mut seat.client, self.controls[index], dt).unwrap();
            } else if let Some(bot) = self.bots.get_mut(index - self.players.len()) {
                bot.frame(&mut seat.client, dt).unwrap();
            } else {
                self.stage.play(turn);
            }
        }
    }

    /// Has Ann fire `count` shells, and waits for the last to be judged.
    pub fn shoot(&mut self, count: u32) {
        let goal = self.players[0].totals.shots + count;
        self.controls[0].trigger = true;
        for _ in 0..20 * count {
            self.controls[0].trigger &= self.players[0].totals.shots < goal;
            self.run(0.05);
        }
        self.controls[0].trigger = false;
        self.run(1.0);
    }

    pub fn client(&mut self, index: usize) -> &mut Client {
        &mut self.stage.players[index].client
    }

    pub fn id(&self, player: usize) -> EntityId {
        self.players[player].id().unwrap()
    }

    /// A player's tank as the server has it.
    pub fn tank(&self, player: usize) -> Tank {
        self.stage.server.get(self.id(player)).unwrap()
    }

    /// Changes a player's tank on the server.
    pub fn rewrite(&mut self, player: usize, change: impl FnOnce(Tank) -> Tank) {
        let (id, tank) = (self.id(player), change(self.tank(player)));
        self.stage.server.teleport(id, &tank).unwrap();
    }

    /// A shot along x from where Ann is.
    pub fn honest_fire(&self, shell: u16) -> Fire {
        let Vec2 { x, y } = self.players[0].tank().position();
        Fire { shell, x, y, angle: 0.0 }
    }

    pub fn count(&self, player: usize, test: impl Fn(&News) -> bool) -> usize {
        self.players[player].news.iter().filter(|news| test(news)).count()
    }

    /// The chat that a player has heard, as each speaker's tank and text.
    pub fn chat(&self, player: usize) -> Vec<(u64, String)> {
        let line = |news: &News| match news {
            News::Chat(chat) => Some((chat.speaker, chat.text.to_string())),
            _ => None,
        };
        self.players[player].news.iter().filter_map(line).collect()
    }
}
