//! A first-person shooter whose server trusts no client's ray. `docs/results.md` defines it.

use std::collections::BTreeMap;
use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use panzer::{
    Client, ClientConfig, ClientEvent, ClientId, EntityId, LinkProfile, Server, ServerConfig,
    ServerEvent, Sweep, Tick,
};

use crate::{Error, Stage, Turn};

panzer::schema!(mod wire = "src/yardstick/shooter.h");
use wire::{Player, Shot};

const PLAYERS: usize = 12;
const HALF_WIDTH: f32 = 20.0;
const RANGE: f32 = 60.0;
const TARGET_RADIUS: f64 = 0.5;
const WARM_UP: f64 = 3.0;
const DURATION: f64 = 30.0;

/// What half a minute of shooting costs, and how fair it is.
#[derive(Debug, Clone, Copy)]
pub struct ShooterScore {
    /// From each player.
    pub up_bytes_per_s: f64,
    /// To each player.
    pub down_bytes_per_s: f64,
    /// Those that the shooters have heard.
    pub shots: usize,
    /// Those of them that have hit on the shooter's screen.
    pub hits: usize,
    /// The share of the shots on which the server's own ray gives the shooter's verdict.
    pub agreement: f64,
}

fn position(player: &Player) -> Vec3 {
    Vec3::new(player.x, player.y, player.z)
}

fn step(it: &mut Player, tick: &Tick) {
    let (dt, is_grounded) = (tick.dt() as f32, it.z == 0.0);
    let wish = Vec2::from_angle(it.yaw).rotate(Vec2::new(it.ahead.into(), (-it.side).into())) * 6.0;
    let run = Vec2::new(it.vx, it.vy).lerp(wish, if is_grounded { 12.0 } else { 2.0 } * dt);
    let rise = if it.jump && is_grounded { 7.5 } else { it.vz - 22.0 * dt };
    let corner = Vec3::new(HALF_WIDTH, HALF_WIDTH, f32::INFINITY);
    let at = (position(it) + run.extend(rise) * dt).clamp((-corner).with_z(0.0), corner);
    [it.x, it.y, it.z] = at.into();
    [it.vx, it.vy, it.vz] = run.extend(if at.z == 0.0 { 0.0 } else { rise }).into();
    if it.cooldown > 0 {
        it.cooldown -= 1;
    } else if it.fire {
        it.cooldown = 9;
        let number = (tick.time().as_secs_f64() / tick.dt()).round() as u32;
        tick.emit(&Shot { tick: number, x: it.x, y: it.y, z: it.z, yaw: it.yaw, pitch: it.pitch });
    }
}

/// The nearest of the players that a shot hits, other than the shooter.
fn victim(
    shot: &Shot,
    shooter: EntityId,
    players: impl Iterator<Item = (EntityId, Player)>,
) -> Option<EntityId> {
    let from = Vec3::new(shot.x, shot.y, shot.z);
    let direction = (Vec2::from_angle(shot.yaw) * shot.pitch.cos()).extend(shot.pitch.sin());
    let ray = Sweep::ray(from.as_dvec3().into(), (from + direction * RANGE).as_dvec3().into());
    let hit = |(id, player): (EntityId, Player)| {
        Some((ray.hits_sphere(position(&player).as_dvec3().into(), TARGET_RADIUS)?, id))
    };
    let hits = players.filter(|&(id, _)| id != shooter).filter_map(hit);
    hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id)| id)
}

/// A player's hand on its mouse: where it aims, and how fast that turns, in yaw and pitch.
#[derive(Default, Clone, Copy)]
struct Mouse {
    aim: Vec2,
    spin: Vec2,
}

impl Mouse {
    /// One frame: it tracks its foe with a shaky hand, fires when it is nearly on it, and dodges.
    fn play(
        &mut self,
        client: &mut Client,
        [me, foe]: [EntityId; 2],
        fires: bool,
        rng: &mut fastrand::Rng,
    ) -> Option<()> {
        let (mut player, foe) = (client.get::<Player>(me)?, client.get::<Player>(foe)?);
        if rng.f32() < 1.0 / 30.0 {
            player.ahead = rng.i8(-1..=1);
            player.side = rng.i8(-1..=1);
            player.jump = rng.f32() < 0.15;
        }
        let (to_foe, wrap) =
            (position(&foe) - position(&player), |it: f32| (it + PI).rem_euclid(TAU) - PI);
        let wanted =
            Vec2::new(to_foe.truncate().to_angle(), to_foe.z.atan2(to_foe.truncate().length()));
        let off = (wanted - self.aim).with_x(wrap(wanted.x - self.aim.x));
        let shake = (2.0 * Vec2::new(rng.f32(), rng.f32()) - 1.0) * Vec2::new(0.3, 0.1);
        self.spin =
            self.spin.lerp((8.0 * off).clamp(Vec2::splat(-6.0), Vec2::splat(6.0)), 0.25) + shake;
        self.aim += self.spin / 60.0;
        self.aim = Vec2::new(wrap(self.aim.x), self.aim.y.clamp(-1.4, 1.4));
        let fire = fires && off.x.abs() < 0.12;
        client.set(me, &Player { yaw: self.aim.x, pitch: self.aim.y, fire, ..player }).ok()
    }
}

/// Each shot's victim, by its shooter and its tick.
type Verdicts = BTreeMap<(ClientId, u32), Option<EntityId>>;

fn judge(
    server: &Server,
    event: &ServerEvent,
    bodies: &BTreeMap<ClientId, EntityId>,
    verdicts: &mut Verdicts,
) {
    if let ServerEvent::Game(event) = event
        && let Some((shot, shooter)) = event.get::<Shot>().zip(event.sender())
    {
        let seen = server.all_as_seen(event).filter_map(|it| Some((it.id(), it.get()?)));
        verdicts.insert((shooter, shot.tick), victim(&shot, bodies[&shooter], seen));
    }
}

/// Has twelve players on this link shoot at each other.
pub fn shooter(link: LinkProfile, seed: u64) -> Result<ShooterScore, Error> {
    let mut stage = Stage::new(wire::schema(), ServerConfig::default(), seed)?;
    let mut rng = fastrand::Rng::with_seed(seed);
    stage.server.simulate(step)?;
    for _ in 0..PLAYERS {
        let player = stage.add(link, ClientConfig::default())?;
        stage.players[player].client.simulate(step)?;
    }
    stage.run(WARM_UP);
    let (mut clients, mut bodies) = (Vec::new(), BTreeMap::new());
    for player in &stage.players {
        let client = player.client.id().ok_or(panzer::Error::NotJoined)?;
        let [x, y] = [(); 2].map(|()| 36.0 * rng.f32() - 18.0);
        let body = stage.server.spawn("lobby", &Player { x, y, ..Player::default() })?;
        stage.server.transfer(body, Some(client))?;
        clients.push(client);
        bodies.insert(client, body);
    }
    stage.run(1.0);

    let (mut claimed, mut judged) = (Verdicts::new(), Verdicts::new());
    let (mut mice, mut up, mut down, mut frames) = ([Mouse::default(); PLAYERS], 0.0, 0.0, 0.0);
    let ceasefire = stage.now() + DURATION;
    stage.run_with(DURATION + 2.0, |stage, turn| {
        let Turn::Player(index) = turn else {
            stage
                .events
                .drain(..)
                .for_each(|event| judge(&stage.server, &event, &bodies, &mut judged));
            return;
        };
        let (fires, crate::Player { client, events, .. }) =
            (stage.now() < ceasefire, &mut stage.players[index]);
        let [me, foe] = [index, (index + PLAYERS / 2) % PLAYERS].map(|it| bodies[&clients[it]]);
        for event in events.drain(..) {
            if let ClientEvent::Game(event) = event
                && let Some(shot) = event.get::<Shot>()
            {
                claimed.insert((clients[index], shot.tick), victim(&shot, me, client.entities()));
            }
        }
        mice[index].play(client, [me, foe], fires, &mut rng);
        up += client.stats().up_bytes_per_s;
        down += client.stats().down_bytes_per_s;
        frames += 1.0;
    });
    let agreed = claimed.iter().filter(|&(key, victim)| judged.get(key) == Some(victim)).count();
    Ok(ShooterScore {
        up_bytes_per_s: up / frames,
        down_bytes_per_s: down / frames,
        shots: claimed.len(),
        hits: claimed.values().flatten().count(),
        agreement: agreed as f64 / claimed.len().max(1) as f64,
    })
}
