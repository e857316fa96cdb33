//! A natural cubic spline through points at uneven times.

use glam::DVec3;

#[derive(Debug, PartialEq)]
pub(crate) struct Spline {
    /// At least two, at increasing times.
    knots: Vec<(f64, DVec3)>,
    /// The second derivative at each knot.
    bends: Vec<DVec3>,
}

impl Spline {
    pub fn through(knots: Vec<(f64, DVec3)>) -> Self {
        let span = |i: usize| knots[i + 1].0 - knots[i].0;
        let slope = |i: usize| (knots[i + 1].1 - knots[i].1) / span(i);
        // The tridiagonal system for the bends, solved by elimination and back-substitution.
        let (mut bends, mut factors) = (vec![DVec3::ZERO; knots.len()], vec![0.0; knots.len()]);
        for i in 1..knots.len() - 1 {
            let pivot = 2.0 * (span(i - 1) + span(i)) - span(i - 1) * factors[i - 1];
            factors[i] = span(i) / pivot;
            bends[i] = (6.0 * (slope(i) - slope(i - 1)) - span(i - 1) * bends[i - 1]) / pivot;
        }
        for i in (1..knots.len() - 1).rev() {
            bends[i] = bends[i] - factors[i] * bends[i + 1];
        }
        Self { knots, bends }
    }

    /// The first knot and the last.
    pub fn ends(&self) -> [(f64, DVec3); 2] {
        [self.knots[0], self.knots[self.knots.len() - 1]]
    }

    pub fn at(&self, time: f64) -> DVec3 {
        let next = self.knots.partition_point(|knot| knot.0 <= time).clamp(1, self.knots.len() - 1);
        let ((start, from), (end, to)) = (self.knots[next - 1], self.knots[next]);
        let after = (time - start) / (end - start);
        let before = 1.0 - after;
        let bend = (before.powi(3) - before) * self.bends[next - 1]
            + (after.powi(3) - after) * self.bends[next];
        from * before + to * after + bend * (end - start).powi(2) / 6.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_a_sine_between_uneven_knots() {
        let times = (0..40).map(|i| f64::from(i) * 0.2 + f64::from(i % 3) * 0.04);
        let knots: Vec<_> = times.map(|time| (time, DVec3::X * time.sin())).collect();
        let spline = Spline::through(knots);
        for time in (100..600).map(|i| f64::from(i) / 100.0) {
            assert!((spline.at(time).x - time.sin()).abs() < 1e-4);
        }
    }
}
