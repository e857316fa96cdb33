//! Brings a trace in map coordinates near zero, where a game's `float` can hold it.
//!
//! At 5,400,000 m, one `float` is half a metre from the next.

use glam::DVec3;

/// Metres from zero within which a trace stays where it is.
const NEAR: f64 = 1000.0;
/// Metres from the others at which a track gets an origin of its own.
const APART: f64 = 10_000.0;
/// Origins are multiples of this many metres, so that a round offset is taken out exactly.
const GRID: f64 = 200.0;
/// Parts of a metre that survive being read as map coordinates.
const PRECISION: f64 = 1e8;

/// An origin for each of the tracks that start at these places.
pub(super) fn choose(starts: &[DVec3]) -> Vec<DVec3> {
    let median = |axis: usize| {
        let mut values: Vec<_> = starts.iter().map(|start| start[axis]).collect();
        *values.select_nth_unstable_by(starts.len() / 2, f64::total_cmp).1
    };
    let shared = beside([0, 1, 2].map(median).into());
    let own = |&start: &DVec3| if start.distance(shared) < APART { shared } else { beside(start) };
    starts.iter().map(own).collect()
}

fn beside(place: DVec3) -> DVec3 {
    place.map(|value| if value.abs() < NEAR { 0.0 } else { (value / GRID).round() * GRID })
}

/// `position` as seen from `origin`, without the rounding error of its large numbers.
pub(super) fn relative(position: DVec3, origin: DVec3) -> DVec3 {
    let shifted = ((position - origin) * PRECISION).round() / PRECISION;
    DVec3::select(origin.cmpeq(DVec3::ZERO), position, shifted)
}
