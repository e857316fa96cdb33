//! Players who write only their inputs, and are moved by a function at every end.

use std::collections::VecDeque;

use glam::{DVec2, DVec3};
use panzer::{Client, EntityId, EntityRef, Server, Tick};

use super::Trial;
use crate::pose::TICK;
use crate::{Motion, Mover, Pose, jumper};

panzer::schema!(mod wire = "src/yardstick/simulated.h");

/// How the players of a trial are simulated.
#[derive(Debug, Clone, Copy, Default)]
pub struct Simulation {
    /// Whether the server takes only their inputs.
    pub authoritative: bool,
    /// Their `input_delay`, in seconds.
    pub input_delay: f64,
}

impl Simulation {
    pub(super) fn header(self) -> String {
        let header = include_str!("simulated.h");
        header.replace(
            "@simulated 60",
            if self.authoritative { "@simulated 60 @authoritative" } else { "@simulated 60" },
        )
    }
}

fn hop(state: &mut wire::Jumper, tick: &Tick) {
    let [at, velocity] =
        [[state.x, state.y], [state.vx, state.vy]].map(|it| DVec2::from(it.map(f64::from)));
    let mut jumper = jumper::Jumper { at, velocity, grounded: state.grounded };
    jumper.step(state.run.into(), state.jump, tick.dt());
    ([state.x, state.y], [state.vx, state.vy]) =
        (jumper.at.as_vec2().into(), jumper.velocity.as_vec2().into());
    state.grounded = jumper.grounded;
}

fn drive(tank: &mut wire::Tank, tick: &Tick) {
    let position = DVec3::new(tank.x.into(), tank.y.into(), 0.0);
    let mut pose = Pose {
        position,
        heading: tank.heading.into(),
        turret: tank.turret.into(),
        ..Pose::default()
    };
    pose.drive([tank.throttle, tank.turn, tank.slew].map(f64::from).into());
    *tank = posed(&pose.advanced(tick.dt()), *tank);
}

fn posed(pose: &Pose, tank: wire::Tank) -> wire::Tank {
    let ([x, y, _], [vx, vy, _]) =
        (pose.position.as_vec3().to_array(), pose.velocity.as_vec3().to_array());
    let [heading, turn_rate, turret, turret_rate] =
        [pose.heading, pose.turn_rate, pose.turret, pose.turret_rate].map(|it| it as f32);
    wire::Tank { x, y, vx, vy, heading, turn_rate, turret, turret_rate, ..tank }
}

/// `pose`, with the rates that a simulated player has.
pub(super) fn with_rates(pose: Pose, entity: &EntityRef) -> Option<Pose> {
    let velocity = |x: f32, y: f32| DVec3::new(x.into(), y.into(), 0.0);
    if let Some(jumper) = entity.get::<wire::Jumper>() {
        return Some(Pose { velocity: velocity(jumper.vx, jumper.vy), ..pose });
    }
    let tank = entity.get::<wire::Tank>()?;
    let (turn_rate, turret_rate) = (tank.turn_rate.into(), tank.turret_rate.into());
    Some(Pose { velocity: velocity(tank.vx, tank.vy), turn_rate, turret_rate, ..pose })
}

pub(super) fn teach_client(client: &mut Client) -> Result<(), panzer::Error> {
    client.simulate(hop).and(client.simulate(drive))
}

pub(super) fn teach_server(server: &mut Server) -> Result<(), panzer::Error> {
    server.simulate(hop).and(server.simulate(drive))
}

/// Writes one simulated player's inputs.
pub(super) struct Controller {
    mover: Mover,
    is_jumper: bool,
    ticked_until: Option<f64>,
}

impl Controller {
    pub fn new(trial: &Trial, seed: u64) -> Self {
        let (mover, is_jumper) = (
            Mover::new(trial.motion.clone(), 200.0, false, seed),
            matches!(trial.motion, Motion::Jumper),
        );
        Self { mover, is_jumper, ticked_until: None }
    }

    pub fn spawn(&self, client: &mut Client) -> Option<EntityId> {
        let tank = posed(&self.mover.pose, wire::Tank::default());
        let jumper = wire::Jumper { x: tank.x, grounded: true, ..Default::default() };
        if self.is_jumper { client.spawn(&jumper) } else { client.spawn(&tank) }.ok()
    }

    /// Writes the inputs as they are `now`.
    pub fn steer(&mut self, client: &mut Client, id: EntityId, now: f64) {
        let ticked_until = self.ticked_until.get_or_insert(now);
        while *ticked_until + TICK / 2.0 < now {
            self.mover.tick();
            *ticked_until += TICK;
        }
        let [first, second, third] = self.mover.target.to_array().map(|input| input as i8);
        // Either fails only while the client is out of the server, which the score shows.
        if let Some(jumper) = client.get::<wire::Jumper>(id) {
            client.set(id, &wire::Jumper { run: first, jump: second > 0, ..jumper }).ok();
        } else if let Some(tank) = client.get::<wire::Tank>(id) {
            client.set(id, &wire::Tank { throttle: first, turn: second, slew: third, ..tank }).ok();
        }
    }
}

/// A simulated player's true pose is what its owner draws, interpolated between the owner's frames.
/// So what a viewer has drawn is scored only at the owner's next frame.
pub(super) struct OwnerTruth(Vec<OwnerFrames>);

#[derive(Clone, Default)]
struct OwnerFrames {
    last: Option<(f64, Pose)>,
    /// When each viewer drew it, and where.
    sightings: VecDeque<(f64, usize, Pose)>,
}

impl OwnerTruth {
    pub fn new(players: usize) -> Self {
        Self(vec![OwnerFrames::default(); players])
    }

    pub fn sight(&mut self, now: f64, (viewer, subject): (usize, usize), drawn: &Pose) {
        self.0[subject].sightings.push_back((now, viewer, *drawn));
    }

    /// Takes an owner's frame, and hands over each sighting since its last, with the truth.
    pub fn confirm(
        &mut self,
        now: f64,
        owner: usize,
        pose: Pose,
        mut each: impl FnMut(f64, usize, &Pose, &Pose),
    ) {
        let OwnerFrames { last, sightings } = &mut self.0[owner];
        let (before, from) = last.replace((now, pose)).unwrap_or((now - TICK, pose));
        for (time, viewer, drawn) in sightings.drain(..) {
            each(time, viewer, &drawn, &from.towards(&pose, (time - before) / (now - before)));
        }
    }
}
