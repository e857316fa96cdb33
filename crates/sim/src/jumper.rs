//! The jumper: someone who runs and jumps in a room with ledges. `docs/results.md` defines it.

use glam::{DVec2, DVec3};

pub(crate) const WIDTH: f64 = 30.0;
/// The left end, right end and height of each. They hold only what comes from above.
const LEDGES: [(f64, f64, f64); 3] = [(4.0, 9.0, 1.5), (21.0, 26.0, 1.5), (12.0, 18.0, 3.0)];
pub(crate) const SPEED: f64 = 7.0;
const ACCELERATION: f64 = 60.0;
pub(crate) const JUMP_SPEED: f64 = 11.0;
const GRAVITY: f64 = 30.0;
/// A ledge holds what is this little below it, since the wire rounds.
const SLACK: f64 = 0.005;
/// Deeper than this in the floor or a wall, it counts as sunk.
const SUNK: f64 = 0.05;

/// In metres, with y up.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Jumper {
    pub at: DVec2,
    pub velocity: DVec2,
    pub grounded: bool,
}

impl Jumper {
    /// One tick, running from −1 to 1.
    pub fn step(&mut self, run: f64, jump: bool, dt: f64) {
        let Self { at, velocity, grounded } = self;
        velocity.x += (run * SPEED - velocity.x).clamp(-ACCELERATION * dt, ACCELERATION * dt);
        velocity.y = if jump && *grounded { JUMP_SPEED } else { velocity.y - GRAVITY * dt };
        let (from, to) = (*at, *at + *velocity * dt);
        at.x = to.x.clamp(0.0, WIDTH);
        velocity.x = if at.x == to.x { velocity.x } else { 0.0 };

        let under = LEDGES
            .iter()
            .filter(|&&(left, right, top)| (left..=right).contains(&at.x) && from.y >= top - SLACK);
        let ground = under.map(|&(.., top)| top).fold(0.0, f64::max);
        *grounded = to.y <= ground && velocity.y <= 0.0;
        (at.y, velocity.y) = if *grounded { (ground, 0.0) } else { (to.y, velocity.y) };
    }
}

/// Whether a place is well inside the floor or a wall.
pub(crate) fn is_sunk(at: DVec3) -> bool {
    at.y < -SUNK || !(-SUNK..=WIDTH + SUNK).contains(&at.x)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_jumps_through_a_ledge_lands_on_it_and_runs_off_into_the_wall() {
        let mut jumper = Jumper { at: DVec2::X * 5.0, grounded: true, ..Jumper::default() };
        (0..60).for_each(|tick| jumper.step(0.0, tick == 0, 1.0 / 60.0));
        assert_eq!((jumper.at, jumper.grounded), (DVec2::new(5.0, 1.5), true));
        (0..120).for_each(|_| jumper.step(-1.0, false, 1.0 / 60.0));
        assert_eq!((jumper.at, jumper.velocity), (DVec2::ZERO, DVec2::ZERO));
    }
}
