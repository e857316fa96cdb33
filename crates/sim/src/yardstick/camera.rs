//! Filming a few players, for the report's replay.

use std::collections::BTreeMap;

use super::Film;
use crate::Pose;

const FILMED_PLAYERS: usize = 6;
/// From when each is first seen, since a trace's tracks may start at any time.
const FILMED_SECONDS: f32 = 20.0;

/// Keeps the first players by number that are ever seen, so that every method films the same ones.
#[derive(Default)]
pub(super) struct Camera(BTreeMap<usize, Film>);

impl Camera {
    /// `time` is from the end of the warm-up.
    pub fn record(
        &mut self,
        time: f64,
        (viewer, subject): (usize, usize),
        drawn: &Pose,
        actual: &Pose,
    ) {
        // Player 0 films the others. It comes last itself, and player 1 films it.
        if viewer != usize::from(subject == 0) {
            return;
        }
        let film = self.0.entry(subject.wrapping_sub(1)).or_default();
        if film.first().is_none_or(|first| time as f32 - first[0] < FILMED_SECONDS) {
            let (a, d) = (actual.position, drawn.position);
            film.push(
                [time, a.x, a.y, actual.heading, d.x, d.y, drawn.heading].map(|value| value as f32),
            );
        }
        if self.0.len() > FILMED_PLAYERS {
            self.0.pop_last();
        }
    }

    pub fn into_films(self) -> Vec<Film> {
        self.0.into_values().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_six_players_are_each_filmed_from_when_they_appear() {
        let (mut camera, pose) = (Camera::default(), Pose::default());
        // Player 1 appears late, and player 2 never.
        let appears_at = [40, 30, 100, 0, 1, 2, 3, 4, 5];
        for second in 0..100 {
            for subject in (0..9).filter(|&subject| second >= appears_at[subject]) {
                for viewer in (0..9).filter(|&viewer| viewer != subject) {
                    camera.record(f64::from(second), (viewer, subject), &pose, &pose);
                }
            }
        }
        let spans: Vec<_> =
            camera.into_films().iter().map(|film| (film[0][0], film.len())).collect();
        assert_eq!(spans, [30.0, 0.0, 1.0, 2.0, 3.0, 4.0].map(|start| (start, 20)));
    }
}
