//! How often the server's verdict on a shot is the shooter's.

use glam::DVec3;
use panzer::{Client, EntityId, EntityRef, ServerEvent, Sweep};

use super::contenders::{Contender, PanzerContender};
use super::truth::Truth;
use super::{Method, Trial, WARM_UP, gather};
use crate::{Error, Turn};

const TARGET_RADIUS: f64 = 0.5;
const SHOTS_PER_S: f64 = 5.0;

panzer::schema!(mod wire = "src/yardstick/shot.h");

/// Shares of shots, from 0 to 1, on which the server agrees with the shooter's screen.
#[derive(Debug, Clone, Copy, Default)]
pub struct HitAgreement {
    /// How many were judged.
    pub shots: u32,
    /// Judging by [`panzer::Server::as_seen`].
    pub as_seen: f64,
    /// Judging by where the server has the target when the shot arrives.
    pub present: f64,
}

/// Every player fires rays at others, aimed anywhere within two radii of the drawn centre.
pub fn hit_agreement(trial: &Trial, method: Method) -> Result<HitAgreement, Error> {
    let (mut truth, mut rng) = (Truth::new(trial), fastrand::Rng::with_seed(trial.seed));
    let mut contender = PanzerContender::with_more(trial, &truth, method, include_str!("shot.h"))?;
    let start = gather(&mut contender, &mut truth)? + WARM_UP;

    let mut sums = HitAgreement::default();
    while let Some((now, turn)) = contender.play_next(start + trial.duration, &truth) {
        if let Turn::Player(index) = turn
            && now > start
            && rng.f64() < SHOTS_PER_S / trial.fps
        {
            let from = truth.reported(index, now).position;
            shoot(&mut contender.stage.players[index].client, from, &mut rng)?;
        }
        for event in &contender.stage.events {
            let ServerEvent::Game(event) = event else { continue };
            let Some(shot) = event.get::<wire::Shot>() else { continue };
            let agrees = |target| {
                f64::from(u8::from(hits(shot.from.into(), shot.to.into(), target) == shot.hit))
            };
            let (server, target) = (&contender.stage.server, EntityId::new(shot.target));
            sums.shots += 1;
            sums.as_seen += agrees(server.as_seen(event, target));
            sums.present += agrees(server.entity(target));
        }
    }
    let shots = f64::from(sums.shots);
    Ok(HitAgreement { as_seen: sums.as_seen / shots, present: sums.present / shots, ..sums })
}

fn hits(from: DVec3, to: DVec3, target: Option<EntityRef>) -> bool {
    let centre = target.and_then(|target| target.position());
    centre
        .and_then(|centre| Sweep::ray(from.into(), to.into()).hits_sphere(centre, TARGET_RADIUS))
        .is_some()
}

fn shoot(client: &mut Client, from: DVec3, rng: &mut fastrand::Rng) -> Result<(), panzer::Error> {
    let others: Vec<_> =
        client.all_entities().filter(|entity| entity.owner() != client.id()).collect();
    let Some(target) = rng.choice(others) else { return Ok(()) };
    let line = DVec3::from(target.position().unwrap_or_default()) - from;
    let sideways =
        line.cross(DVec3::Z).normalize_or_zero() * 2.0 * TARGET_RADIUS * (2.0 * rng.f64() - 1.0);
    let to = from + 2.0 * (line + sideways);

    let (id, hit) = (target.id().get(), hits(from, to, Some(target)));
    client.send(&wire::Shot { target: id, from: from.into(), to: to.into(), hit })
}
