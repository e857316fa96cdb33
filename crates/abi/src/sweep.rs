//! Hit tests for shots.

use panzer::Sweep;

use crate::memory::numbers;
use crate::status::value_or;

const MISS: f64 = -1.0;

/// Moves a sphere of `radius`, or with 0 a ray, between two points. Returns the share of the way,
/// from 0 to 1, at which it first touches a sphere, or -1 for a miss. A point is three numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_sweep_hits_sphere(
    from: *const f64,
    to: *const f64,
    radius: f64,
    centre: *const f64,
    target_radius: f64,
) -> f64 {
    value_or(MISS, || {
        // SAFETY: the header asks for three numbers in each.
        let [from, to, centre] = [from, to, centre].map(|point| unsafe { numbers(point, "point") });
        Ok(Sweep::sphere(from?, to?, radius).hits_sphere(centre?, target_radius).unwrap_or(MISS))
    })
}

/// Like panzer_sweep_hits_sphere, against a box. `half_size` is three numbers. `rotation` is a
/// quaternion, as x, y, z and w, or NULL for none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_sweep_hits_box(
    from: *const f64,
    to: *const f64,
    radius: f64,
    centre: *const f64,
    half_size: *const f64,
    rotation: *const f64,
) -> f64 {
    value_or(MISS, || {
        let points = [from, to, centre, half_size];
        // SAFETY: the header asks for three numbers in each.
        let [from, to, centre, half_size] = points.map(|point| unsafe { numbers(point, "point") });
        // SAFETY: the header asks for four numbers or NULL.
        let rotation = unsafe { numbers(rotation, "rotation") }.unwrap_or([0.0, 0.0, 0.0, 1.0]);
        Ok(Sweep::sphere(from?, to?, radius)
            .hits_box(centre?, half_size?, rotation)
            .unwrap_or(MISS))
    })
}
