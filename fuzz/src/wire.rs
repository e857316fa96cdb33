//! A game in which one direction of one client's link is replaced by a script.

use std::sync::LazyLock;

use panzer::internal::transport::Delivery;
use panzer::{EntityId, Schema, Smoothing, View};

use super::rig::{FRAME, HONEST, Packets, Rig, SUBJECT};
use super::script::{seconds, step, steps};
use super::{def, exact_leaves};

/// Every way that a field or an event can travel.
pub(super) const HEADER: &str = "
// @entity
typedef struct {
    float x, y;    // @position @step 0.01 @max-speed 12
    float vx, vy;  // @velocity x @step 0.01
    float heading; // @angle
    float turn;    // @velocity heading @steers vx
    uint16_t hp;   // @server @default 100
    int32_t ammo; bool lit; char name[4];
} tank;
// @entity
typedef struct {
    float position[3]; // @position
    float velocity[3]; // @velocity position
    float rotation[4]; // @quaternion
    float spin[3];     // @velocity rotation
} ship;
// @entity @global
typedef struct {
    double x, y;   // @position
    uint8_t level; // @range 1 5 @default 1
} cursor;
// @entity @simulated 60 @authoritative
typedef struct {
    float x, y;   // @position @step 0.01
    float vx, vy; // @velocity x
    bool up;      // @carried
    int8_t run;   // @input @range -1 1
    float yaw;    // @input @angle
    bool kick;    // @input @pulse
    uint64_t on;  // @parent
} hopper;
// @entity @simulated 30 @lifetime 60
typedef struct { float x, y; /* @position */ float aim; /* @input */ uint8_t pose; /* @timed */ } drone;
// @entity @shared
typedef struct { uint8_t code; /* @owner-only */ uint8_t n; uint16_t loot[9]; /* @length n */ } chest;
// @event @to near @timed
typedef struct { float x; uint64_t target; } fire;
// @event @server
typedef struct { uint8_t n; } thud;
// @event @unreliable
typedef struct { uint8_t n; char text[6][3]; /* @length n */ } ping;
";

/// Beyond this a script only waits, and waiting longer finds nothing new.
const MAX_TICKS: usize = 300;
/// The longest tick. A longer silence would rightly worry the honest client.
const MAX_TICK: f64 = 0.4;

#[derive(Clone, Copy)]
enum Action {
    Unreliable,
    Reliable,
    Wait,
    Reconnect,
}

const ACTIONS: [Action; 4] =
    [Action::Unreliable, Action::Reliable, Action::Wait, Action::Reconnect];

/// Which of the subject's directions the script stands in for.
#[derive(Clone, Copy)]
enum Towards {
    Server,
    Client,
}

struct Game {
    rig: Rig,
    towards: Towards,
    ticks: usize,
    /// What each client has spawned.
    owned: [Vec<EntityId>; 2],
    /// What the server has.
    prize: Option<EntityId>,
    chest: Option<EntityId>,
}

impl Game {
    fn new(towards: Towards) -> Self {
        static SCHEMA: LazyLock<Schema> =
            LazyLock::new(|| Schema::parse(HEADER).expect("it is valid"));
        let rig = Rig::new(SCHEMA.clone(), Some(50.0));
        Self { rig, towards, ticks: 0, owned: Default::default(), prize: None, chest: None }
    }

    fn tapped(&mut self) -> &mut Packets {
        match self.towards {
            Towards::Server => &mut self.rig.up[SUBJECT],
            Towards::Client => &mut self.rig.down[SUBJECT],
        }
    }

    fn reconnect(&mut self) {
        self.rig.connect(SUBJECT);
        self.rig.disconnect(SUBJECT);
    }

    fn tick(&mut self, seconds: f64) {
        self.ticks += 1;
        [HONEST, SUBJECT].into_iter().for_each(|peer| self.play(peer));
        self.rule();
        self.rig.tick(seconds);
        self.check_honest_entities();
    }

    /// Calls may fail: the subject may be in any state.
    fn play(&mut self, peer: usize) {
        let value = (self.ticks / 8 + 1) as f64;
        let (rig, owned) = (&mut self.rig, &mut self.owned[peer]);
        let records = rig.records(self.ticks % 8 != 5, 6, || value);
        let client = &mut rig.clients[peer];
        match (self.ticks, self.ticks % 8) {
            (1, _) => owned.extend(records.iter().filter_map(|state| client.spawn(state).ok())),
            (10, _) => _ = client.set_view(View::Point([value; 3])),
            (18, _) => _ = client.set_smoothing("ship", Smoothing::Classic),
            (11 | 27, _) if peer == SUBJECT => _ = self.chest.map(|id| client.take(id)),
            (14 | 34, _) if peer == SUBJECT => _ = self.chest.map(|id| client.release(id)),
            (15, _) => _ = client.rooms(),
            (38, _) if peer == SUBJECT => _ = client.change_room("cave", "open sesame"),
            (42, _) if peer == SUBJECT => {
                _ = client.quick_join([("mode".into(), "duel".into())].into())
            }
            (16, _) => _ = client.ticket(),
            (20, _) => _ = owned.pop().map(|id| client.despawn(id)),
            (_, 5) => records.iter().for_each(|event| {
                _ = client.send(event).or_else(|_| client.request(event).map(drop))
            }),
            (_, 0) if peer == SUBJECT => {
                owned.iter().zip(&records).for_each(|(&id, state)| _ = client.set(id, state));
                self.prize.inspect(|&id| _ = client.set(id, &records[0]));
                self.chest.inspect(|&id| _ = client.set(id, &records[5]));
            }
            _ => {}
        }
    }

    fn rule(&mut self) {
        let (server, subject) = (&mut self.rig.server, self.rig.clients[SUBJECT].id());
        let tank = self.rig.schema.record("tank").expect("it is in the header");
        match (self.ticks % 24, self.prize) {
            (3, None) => self.prize = server.spawn("lobby", &tank).ok(),
            (4, _) if self.chest.is_none() => {
                self.chest = self
                    .rig
                    .schema
                    .record("chest")
                    .ok()
                    .and_then(|it| server.spawn("lobby", &it).ok());
            }
            (9, Some(prize)) => _ = server.transfer(prize, subject),
            (19, Some(prize)) => _ = server.set(prize, &tank, true, 0.0),
            (22, Some(prize)) => _ = server.transfer(prize, None),
            _ => {}
        }
    }

    fn check_honest_entities(&self) {
        let (client, server) = (&self.rig.clients[HONEST], &self.rig.server);
        for &id in self.owned[HONEST].iter().filter(|_| self.ticks > 3) {
            let (ours, theirs) = client.entity(id).zip(server.entity(id)).expect("it lives");
            assert_eq!(theirs.owner(), client.id(), "it was taken");
            for leaf in exact_leaves(def(&self.rig.schema, ours.kind()), false) {
                assert!(leaf.same(ours.bytes(), theirs.bytes()), "another wrote `{}`", leaf.path);
            }
        }
    }

    fn run(&mut self, script: &[u8]) {
        self.tapped().clear();
        for (action, bytes) in steps(script, &ACTIONS) {
            match action {
                Action::Unreliable => self.tapped().push((Delivery::Unreliable, bytes.to_vec())),
                Action::Reliable => self.tapped().push((Delivery::Reliable, bytes.to_vec())),
                Action::Reconnect => self.reconnect(),
                Action::Wait => self.wait(seconds(bytes)),
            }
        }
        (0..3).for_each(|_| self.wait(FRAME));
    }

    fn wait(&mut self, seconds: f64) {
        let ticks = (seconds / MAX_TICK).ceil().max(1.0);
        for _ in 0..(ticks as usize).min(MAX_TICKS - self.ticks) {
            self.tick(seconds / ticks);
            self.tapped().clear();
        }
    }

    /// The script of the game left alone, but for a reconnection.
    fn record(mut self, ticks: usize) -> Vec<u8> {
        let mut script = Vec::new();
        for tick in 0..ticks {
            if tick == 26 {
                script.extend(step(Action::Reconnect as u8, &[]));
                self.reconnect();
            }
            for (delivery, bytes) in self.tapped().iter() {
                let is_reliable = *delivery == Delivery::Reliable;
                let action = if is_reliable { Action::Reliable } else { Action::Unreliable };
                script.extend(step(action as u8, bytes));
            }
            script.extend(step(Action::Wait as u8, &[(FRAME * 1000.0) as u8]));
            self.tick(FRAME);
        }
        script
    }
}

pub(super) fn run_server(script: &[u8]) {
    Game::new(Towards::Server).run(script);
}

pub(super) fn run_client(script: &[u8]) {
    Game::new(Towards::Client).run(script);
}

pub(super) fn server_seeds() -> Vec<Vec<u8>> {
    [6, 16, 36, 44].map(|ticks| Game::new(Towards::Server).record(ticks)).into()
}

pub(super) fn client_seeds() -> Vec<Vec<u8>> {
    [8, 16, 36, 44].map(|ticks| Game::new(Towards::Client).record(ticks)).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_replays_as_a_whole_game() {
        for towards in [Towards::Server, Towards::Client] {
            let mut game = Game::new(towards);
            game.run(&Game::new(towards).record(36));
            // Five entities of each client's, and the server's two.
            let counts =
                [game.rig.server.entity_count(), game.rig.clients[SUBJECT].entities(None).count()];
            assert_eq!((counts, game.rig.server.counters().resumes), ([12, 12], 1));
        }
    }
}
