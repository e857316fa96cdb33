//! The server's side of a match: deployment, damage, score and chat.

mod gun;

use std::collections::BTreeMap;

use glam::Vec2;
use panzer::{
    ClientId, EntityId, Error, GameEvent, Server, ServerConfig, ServerEvent, Struct, Text, To,
};

use self::gun::Gun;
use crate::game::{Chat, Claim, Cover, FULL_HP, Fire, Hit, KILLS_TO_WIN, Kill, Score, Tank};
use crate::{Totals, arena};

/// How far a player sees. The arena is several times as wide.
pub const VIEW_RADIUS: f64 = 38.0;
/// The most players and bots in a match.
pub const MAX_PLAYERS: usize = 64;
/// The hit points that a shell takes.
pub const DAMAGE: u8 = 34;
/// The seconds for which a destroyed tank is a wreck.
pub const RESPAWN_DELAY: f64 = 3.0;

/// The room that clients join unless they name another.
const ROOM: &str = "lobby";
/// A player may say this many lines at once, and then one a second.
const CHAT_BURST: f64 = 4.0;

/// The settings that the rules need of their server.
pub fn server_config() -> ServerConfig {
    ServerConfig::default()
        .view_radius(VIEW_RADIUS)
        .max_clients(MAX_PLAYERS)
        .max_rooms(1)
        .max_entities_per_owner(1)
}

/// A client that has spawned its tank.
#[derive(Debug)]
struct Entrant {
    tank: EntityId,
    score_id: EntityId,
    score: Score,
    gun: Gun,
    respawn_at: Option<f64>,
    /// When the lines that it has said are paid for.
    quiet_at: f64,
}

/// One match.
#[derive(Debug)]
pub struct Rules {
    entrants: BTreeMap<ClientId, Entrant>,
    covers: Vec<Cover>,
    totals: Totals,
}

impl Rules {
    /// Starts a match on a server made with [`server_config`].
    pub fn start(server: &mut Server) -> Result<Self, Error> {
        let covers: Vec<_> = arena::map().collect();
        for cover in &covers {
            server.spawn(ROOM, cover)?;
        }
        Ok(Self { entrants: BTreeMap::new(), covers, totals: Totals::default() })
    }

    /// Updates the server, and rules on all that has happened.
    pub fn tick(&mut self, server: &mut Server) -> Result<(), Error> {
        server.update();
        while let Some(event) = server.poll_event() {
            match event {
                ServerEvent::Spawned { entity, owner, .. } => self.enrol(server, owner, entity)?,
                ServerEvent::Left { client, .. } => self.strike_off(server, client)?,
                ServerEvent::Game(event) => self.hear(server, &event)?,
                _ => {}
            }
        }
        let now = server.time().as_secs_f64();
        for entrant in self.entrants.values_mut() {
            if entrant.respawn_at.take_if(|at| now >= *at).is_some() {
                deploy(server, entrant.tank)?;
            }
        }
        Ok(())
    }

    /// Every shot that the server has accepted.
    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// A client may spawn one tank, once. Anything else goes before the others have seen it.
    fn enrol(&mut self, server: &mut Server, client: ClientId, id: EntityId) -> Result<(), Error> {
        let Some(entity) = server.entity(id) else { return Ok(()) };
        let Some(tank) = entity.get::<Tank>().filter(|_| !self.entrants.contains_key(&client))
        else {
            return server.despawn(id);
        };
        let name = printable(&tank.name).unwrap_or(Text::truncated(&format!("Tank {client}")));
        let is_free = |paint: &u8| self.entrants.values().all(|other| other.score.paint != *paint);
        let paint = (0..u8::MAX).find(is_free).unwrap_or_default();
        let score = Score { tank: id.get(), name, paint, ..Score::default() };
        let score_id = server.spawn(ROOM, &score)?;
        let gun = Gun::default();
        let entrant = Entrant { tank: id, score_id, score, gun, respawn_at: None, quiet_at: 0.0 };
        self.entrants.insert(client, entrant);
        deploy(server, id)?;
        announce(server, &format!("{name} joined"))
    }

    fn strike_off(&mut self, server: &mut Server, client: ClientId) -> Result<(), Error> {
        let Some(entrant) = self.entrants.remove(&client) else { return Ok(()) };
        server.despawn(entrant.score_id)?;
        announce(server, &format!("{} left", entrant.score.name))
    }

    fn hear(&mut self, server: &mut Server, event: &GameEvent) -> Result<(), Error> {
        let Some(sender) = event.sender().and_then(|client| self.entrants.get_mut(&client)) else {
            server.drop_event(event);
            return Ok(());
        };
        let time = event.time().as_secs_f64();
        if let Some(fire) = event.get::<Fire>() {
            let tank = as_seen(server, event, sender.tank);
            match tank.is_some_and(|tank| sender.gun.fire(&fire, time, &tank, &self.covers)) {
                true => self.totals.shots += 1,
                false => server.drop_event(event),
            }
        } else if let Some(Claim { shell, target }) = event.get() {
            let shooter = sender.tank.get();
            let seen = as_seen(server, event, EntityId::new(target)).filter(|_| target != shooter);
            if let Some(at) = seen.and_then(|tank| sender.gun.judge(shell, time, &tank)) {
                self.damage(server, Hit { shell, shooter, target, x: at.x, y: at.y, hp: 0 })?;
            }
        } else if let Some(chat) = event.get::<Chat>() {
            pass_on(server, sender, &chat)?;
        }
        Ok(())
    }

    fn damage(&mut self, server: &mut Server, hit: Hit) -> Result<(), Error> {
        let target = EntityId::new(hit.target);
        let Some(tank) = server.get::<Tank>(target) else { return Ok(()) };
        let hp = tank.hp.saturating_sub(DAMAGE);
        self.totals.hits += 1;
        server.set(target, &Tank { hp, ..tank })?;
        server.send(To::Near(target), &Hit { hp, ..hit })?;
        if hp == 0 {
            self.score(server, Kill { shooter: hit.shooter, target: hit.target })?;
        }
        Ok(())
    }

    fn score(&mut self, server: &mut Server, kill: Kill) -> Result<(), Error> {
        self.totals.kills += 1;
        server.send(To::Room(ROOM), &kill)?;
        for Entrant { score, respawn_at, .. } in self.entrants.values_mut() {
            if score.tank == kill.shooter {
                score.kills += 1;
            } else if score.tank == kill.target {
                score.deaths = score.deaths.saturating_add(1);
                *respawn_at = Some(server.time().as_secs_f64() + RESPAWN_DELAY);
            }
        }

        let mut scores = self.entrants.values().map(|entrant| entrant.score);
        if let Some(winner) = scores.find(|score| u32::from(score.kills) >= KILLS_TO_WIN) {
            announce(server, &format!("{} wins the round", winner.name))?;
            for Entrant { score, .. } in self.entrants.values_mut() {
                (score.kills, score.deaths) = (0, 0);
            }
        }
        self.entrants.values().try_for_each(|entrant| server.set(entrant.score_id, &entrant.score))
    }
}

/// An entity where the sender of `event` had it on screen.
fn as_seen<T: Struct>(server: &Server, event: &GameEvent, id: EntityId) -> Option<T> {
    server.as_seen(event, id)?.get()
}

/// Repairs a tank and puts it at the start that is furthest from its enemies. Panzer makes this
/// beat the updates that its owner has already sent.
fn deploy(server: &mut Server, id: EntityId) -> Result<(), Error> {
    let Some(Tank { name, .. }) = server.get(id) else { return Ok(()) };
    let safety = |start: &Vec2| {
        let living = server.entities::<Tank>(ROOM).filter(|(_, tank)| tank.is_alive());
        living.map(|(_, tank)| tank.position().distance(*start)).fold(f32::MAX, f32::min)
    };
    let start = arena::starts().max_by(|a, b| safety(a).total_cmp(&safety(b))).unwrap_or_default();
    let (Vec2 { x, y }, heading) = (start, (-start).to_angle());
    let hp = FULL_HP as u8;
    server.teleport(id, &Tank { x, y, heading, turret: heading, hp, name, ..Tank::default() })
}

fn pass_on(server: &mut Server, speaker: &mut Entrant, chat: &Chat) -> Result<(), Error> {
    let now = server.time().as_secs_f64();
    let quiet_at = speaker.quiet_at.max(now) + 1.0;
    let Some(text) = printable(&chat.text).filter(|_| quiet_at <= now + CHAT_BURST) else {
        return Ok(());
    };
    speaker.quiet_at = quiet_at;
    server.send(To::Room(ROOM), &Chat { speaker: speaker.tank.get(), text })
}

fn announce(server: &mut Server, text: &str) -> Result<(), Error> {
    server.send(To::Room(ROOM), &Chat { speaker: 0, text: Text::truncated(text) })
}

/// A stranger's text as one line of valid UTF-8, unless it is blank.
fn printable<const N: usize>(text: &Text<N>) -> Option<Text<N>> {
    let line = text.to_str().replace(char::is_control, " ");
    (!line.trim().is_empty()).then(|| Text::truncated(line.trim()))
}
