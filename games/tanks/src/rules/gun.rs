//! Judging shots. The shooter says what it saw; the server checks that it could have.

use glam::{Vec2, vec2};

use crate::game::{Cover, Fire, Tank};
use crate::shell::Trajectory;
use crate::{RELOAD, TANK_RADIUS, arena};

/// Allows for a client's clock slewing between two events, in seconds.
const CLOCK_SLACK: f64 = 0.03;
/// How far from its tank a shell may start, since the tank's last update may have been lost.
/// Any more would let it start on the far side of a wall.
const ORIGIN_SLACK: f32 = TANK_RADIUS + arena::THINNEST / 2.0;
/// How far the server's picture of the shooter's screen may be out.
const AIM_SLACK: f32 = 0.25;
/// A claim is about the stretch that the shell flew in one frame, which may be this slow.
const LONGEST_FRAME: f64 = 0.25;
/// No flight lasts this long, with its claim's delay included.
const FORGET_AFTER: f64 = 3.0;

/// What the server knows of one tank's gun.
#[derive(Debug, Default)]
pub(super) struct Gun {
    loaded_at: f64,
    trajectories: Vec<Trajectory>,
}

impl Gun {
    /// Takes a shot that `tank` fired at `time`, or returns false if it could not have.
    pub fn fire(&mut self, fire: &Fire, time: f64, tank: &Tank, covers: &[Cover]) -> bool {
        let from_the_tank = vec2(fire.x, fire.y).distance(tank.position()) <= ORIGIN_SLACK;
        let loaded = time >= self.loaded_at - CLOCK_SLACK;
        if !(tank.is_alive() && loaded && from_the_tank && fire.angle.is_finite()) {
            return false;
        }
        self.loaded_at = time + RELOAD;
        self.trajectories.retain(|trajectory| time - trajectory.fired_at < FORGET_AFTER);
        self.trajectories.push(Trajectory::new(fire, time, covers));
        true
    }

    /// Where a shell struck `target` at `time`, if it did. Either way, the shell is spent.
    pub fn judge(&mut self, shell: u16, time: f64, target: &Tank) -> Option<Vec2> {
        let index = self.trajectories.iter().position(|trajectory| trajectory.shell == shell)?;
        let frame = (time - LONGEST_FRAME, time + CLOCK_SLACK);
        let struck = self.trajectories.remove(index).meets(frame, target.position(), AIM_SLACK);
        struck.filter(|_| target.is_alive())
    }
}
