//! Hit tests for shots.

use glam::{DQuat, DVec3, DVec4};

/// Halvings and thirdings enough to exhaust a float's precision.
const SEARCH_STEPS: usize = 64;
/// Lets a ray hit a box that has no thickness.
const SKIN: f64 = 1e-7;

/// A point or a sphere that travels along a line segment. In two dimensions, leave z at 0.
///
/// Each test gives the share of the way, from 0 to 1, at which it first touches the target.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sweep {
    from: DVec3,
    path: DVec3,
    radius: f64,
}

impl Sweep {
    /// A ray from one point to another.
    pub fn ray(from: [f64; 3], to: [f64; 3]) -> Self {
        Self::sphere(from, to, 0.0)
    }

    /// A sphere whose centre goes from one point to another.
    pub fn sphere(from: [f64; 3], to: [f64; 3], radius: f64) -> Self {
        Self { from: from.into(), path: DVec3::from(to) - DVec3::from(from), radius }
    }

    /// Where it first touches a sphere.
    pub fn hits_sphere(&self, centre: [f64; 3], radius: f64) -> Option<f64> {
        let offset = self.from - DVec3::from(centre);
        let outside = offset.length_squared() - (radius + self.radius).powi(2);
        if outside <= 0.0 {
            return Some(0.0);
        }
        let (approach, length_squared) = (-offset.dot(self.path), self.path.length_squared());
        let share =
            (approach - (approach * approach - length_squared * outside).sqrt()) / length_squared;
        // A miss takes the root of a negative number, which no range contains.
        (0.0..=1.0).contains(&share).then_some(share)
    }

    /// Where it first touches a box. `rotation` is a quaternion, x, y, z, w: `[0.0, 0.0, 0.0, 1.0]`
    /// for none, and `[0.0, 0.0, (a / 2.0).sin(), (a / 2.0).cos()]` for an angle `a` about z.
    pub fn hits_box(
        &self,
        centre: [f64; 3],
        half_size: [f64; 3],
        rotation: [f64; 4],
    ) -> Option<f64> {
        let into_box = DQuat::from_vec4(DVec4::from(rotation).normalize_or(DVec4::W)).conjugate();
        let (from, path) = (into_box * (self.from - DVec3::from(centre)), into_box * self.path);
        if !(from.is_finite() && path.is_finite() && DVec3::from(half_size).is_finite()) {
            return None;
        }
        let gap = |share: f64| {
            ((from + path * share).abs() - DVec3::from(half_size)).max(DVec3::ZERO).length()
        };
        let touches = |share: f64| gap(share) <= self.radius + SKIN;

        // The gap is convex along the path: find its least, then the first touch before that.
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..SEARCH_STEPS {
            let third = (high - low) / 3.0;
            if gap(low + third) <= gap(high - third) { high -= third } else { low += third }
        }
        if !touches(high) {
            return None;
        }
        low = 0.0;
        for _ in 0..SEARCH_STEPS {
            let middle = (low + high) / 2.0;
            if touches(middle) { high = middle } else { low = middle }
        }
        Some(if touches(0.0) { 0.0 } else { high })
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::{FRAC_PI_8, SQRT_2};

    use proptest::prelude::*;

    use super::*;

    const UPRIGHT: [f64; 4] = [0.0, 0.0, 0.0, 1.0];

    #[test]
    fn a_ray_meets_a_turned_box_at_its_corner() {
        let ray = Sweep::ray([-10.0, 0.0, 0.0], [0.0; 3]);
        let share =
            ray.hits_box([0.0; 3], [1.0, 1.0, 0.0], [0.0, 0.0, FRAC_PI_8.sin(), FRAC_PI_8.cos()]);
        assert!((share.unwrap() - (10.0 - SQRT_2) / 10.0).abs() < 1e-6);
    }

    #[test]
    fn a_sphere_passes_a_corner_that_a_grown_box_would_catch() {
        let past = |gap: f64| {
            Sweep::sphere([1.0 + gap, 1.0 + gap, -9.0], [1.0 + gap, 1.0 + gap, 9.0], 1.0)
        };
        assert!(past(0.7).hits_box([0.0; 3], [1.0; 3], UPRIGHT).is_some());
        assert!(past(0.8).hits_box([0.0; 3], [1.0; 3], UPRIGHT).is_none());
    }

    #[test]
    fn nonsense_hits_nothing() {
        let ray = Sweep::ray([f64::NAN; 3], [0.0; 3]);
        assert_eq!(
            (ray.hits_sphere([0.0; 3], 1.0), ray.hits_box([0.0; 3], [1.0; 3], UPRIGHT)),
            (None, None)
        );
    }

    proptest! {
        #[test]
        fn both_tests_agree_on_a_point(ends in prop::array::uniform2(prop::array::uniform3(-5.0..5.0)), radius in 0.1..4.0) {
            let sweep = Sweep::sphere(ends[0], ends[1], radius);
            match (sweep.hits_sphere([0.0; 3], 0.0), sweep.hits_box([0.0; 3], [0.0; 3], UPRIGHT)) {
                (Some(a), Some(b)) => prop_assert!((a - b).abs() < 1e-3),
                (a, b) => prop_assert_eq!(a, b),
            }
        }
    }
}
