//! Adding up how far what is drawn is from the truth.

use std::f64::consts::TAU;

use glam::DVec3;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Trial;
use crate::{Error, Motion, Pose, jumper};

/// A float's bits below this are dropped to make its bin, which is then 0.1% wide.
const BIN_SHIFT: u32 = 13;
/// Points in the curve of error over time.
const CURVE_POINTS: usize = 300;

/// One player as another saw it: for each frame, the time, and x, y and heading, true then drawn.
pub type Film = Vec<[f32; 7]>;

/// How one method did in one trial.
#[derive(Debug, Clone, Serialize)]
pub struct Score {
    /// Metres from the drawn position to the true one at the same instant.
    pub mean_error: f64,
    /// The 99th percentile of the same.
    pub p99_error: f64,
    /// The drawn path's changes of velocity, over the true path's. 1 is as smooth as the truth.
    pub roughness: f64,
    /// To each player, with all headers.
    pub down_bytes_per_s: f64,
    /// From each player, likewise.
    pub up_bytes_per_s: f64,
    /// The share of a jumper's drawn frames that are over 5 cm inside the floor or a wall.
    pub sunk_share: f64,
    /// The mean error of the hull and the turret.
    pub mean_angle_error_degrees: f64,
    /// The mean error in each of equal parts of the trial, where anyone was in view.
    #[serde(skip)]
    pub error_over_time: Vec<Option<f32>>,
    /// A few players, as player 0 saw them.
    #[serde(skip)]
    pub films: Vec<Film>,
}

/// What one viewer last saw of one subject, drawn and true.
struct Trail {
    time: f64,
    positions: [DVec3; 2],
    velocities: Option<[DVec3; 2]>,
}

pub(super) struct Scorer {
    start: f64,
    duration: f64,
    frame: f64,
    bins: Vec<u64>,
    /// The sum of errors and their number, in each part of the trial.
    curve: Vec<(f64, u64)>,
    angle_errors: f64,
    /// `None` where there is nothing to sink into.
    sunk: Option<u64>,
    /// Changes of velocity, drawn and true.
    jolts: [f64; 2],
    trails: FxHashMap<(usize, usize), Trail>,
}

impl Scorer {
    pub fn new(trial: &Trial, start: f64) -> Self {
        Self {
            start,
            duration: trial.duration,
            frame: 1.0 / trial.fps,
            bins: vec![0; 1 << (31 - BIN_SHIFT)],
            curve: vec![(0.0, 0); CURVE_POINTS],
            angle_errors: 0.0,
            sunk: matches!(trial.motion, Motion::Jumper).then_some(0),
            jolts: [0.0; 2],
            trails: FxHashMap::default(),
        }
    }

    pub fn record(
        &mut self,
        now: f64,
        (viewer, subject): (usize, usize),
        drawn: &Pose,
        actual: &Pose,
    ) {
        let (time, error) = (now - self.start, drawn.position.distance(actual.position));
        self.bins[((error as f32).abs().to_bits() >> BIN_SHIFT) as usize] += 1;
        let (sum, count) = &mut self.curve
            [((time / self.duration * CURVE_POINTS as f64) as usize).min(CURVE_POINTS - 1)];
        (*sum, *count) = (*sum + error, *count + 1);
        for difference in [drawn.heading - actual.heading, drawn.turret - actual.turret] {
            self.angle_errors += (difference - (difference / TAU).round() * TAU).abs() / 2.0;
        }
        self.sunk = self.sunk.map(|count| count + u64::from(jumper::is_sunk(drawn.position)));
        self.follow(time, (viewer, subject), [drawn.position, actual.position]);
    }

    fn follow(&mut self, time: f64, pair: (usize, usize), positions: [DVec3; 2]) {
        let trail = self.trails.entry(pair).or_insert(Trail {
            time: f64::NEG_INFINITY,
            positions,
            velocities: None,
        });
        let elapsed = time - trail.time;
        let unbroken = elapsed < 1.5 * self.frame;
        let velocities = unbroken
            .then(|| [0, 1].map(|path| (positions[path] - trail.positions[path]) / elapsed));
        if let Some((now, before)) = velocities.zip(trail.velocities) {
            (0..2).for_each(|path| self.jolts[path] += now[path].distance(before[path]));
        }
        *trail = Trail { time, positions, velocities };
    }

    pub fn finish(self, down_bytes_per_s: f64, up_bytes_per_s: f64) -> Result<Score, Error> {
        let count: u64 = self.bins.iter().sum();
        let mut below = 0;
        let p99_bin = self.bins.iter().position(|bin| {
            below += bin;
            below > count * 99 / 100
        });
        let p99_bin = p99_bin.ok_or_else(|| {
            Error::Input("nobody saw anyone: the trial is too short, or the link too poor".into())
        })?;
        Ok(Score {
            mean_error: self.curve.iter().map(|(sum, _)| sum).sum::<f64>() / count as f64,
            p99_error: f32::from_bits((p99_bin as u32 + 1) << BIN_SHIFT).into(),
            // A truth that never changes velocity would make any jolt infinitely rough.
            roughness: self.jolts[0].max(1e-6) / self.jolts[1].max(1e-6),
            down_bytes_per_s,
            up_bytes_per_s,
            sunk_share: self.sunk.unwrap_or(0) as f64 / count as f64,
            mean_angle_error_degrees: (self.angle_errors / count as f64).to_degrees(),
            error_over_time: self
                .curve
                .iter()
                .map(|&(sum, count)| (count > 0).then(|| (sum / count as f64) as f32))
                .collect(),
            films: Vec::new(),
        })
    }
}

#[cfg(test)]
mod tests {
    use panzer::LinkProfile;

    use super::*;

    #[test]
    fn a_path_drawn_twice_as_large_has_known_errors_and_is_twice_as_rough() {
        let mut scorer = Scorer::new(&Trial::new(Motion::Tank, LinkProfile::LAN), 0.0);
        for frame in 0..1000 {
            let at = |scale: f64| Pose {
                position: DVec3::X * scale * f64::from(frame * frame),
                ..Pose::default()
            };
            scorer.record(
                f64::from(frame) / 60.0,
                (1, 2),
                &Pose { heading: TAU - 0.2, ..at(2.0) },
                &at(1.0),
            );
        }
        let score = scorer.finish(0.0, 0.0).unwrap();
        assert!((score.mean_error - 332_833.5).abs() < 0.1);
        assert!((score.p99_error / 990.0f64.powi(2) - 1.0).abs() < 0.002);
        assert!((score.roughness - 2.0).abs() < 1e-6);
        assert!((score.mean_angle_error_degrees - 0.1f64.to_degrees()).abs() < 1e-9);
    }
}
