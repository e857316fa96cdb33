//! Rollback: when one entity is rewound, so is everything that it may have affected since.

use super::entities::SimulatedEntities;
use super::follower::Follower;
use super::functions::{Coupling, Functions};
use super::kind::SimulatedKind;
use crate::EntityId;
use crate::time::Seconds;
use crate::wire::catalog::{Catalog, Kind};

/// Entities that are stepped together are sampled together, for as long as they move. So one whose
/// sample is this much older than the others' has been at rest, and need not be run from so far back.
const MAX_SAMPLE_SPREAD: Seconds = 0.25;

/// Rewinds those of these entities that depend on one which has been rewound.
pub(crate) fn roll_back(
    catalog: &Catalog,
    functions: &Functions,
    ids: &[EntityId],
    entities: &mut impl SimulatedEntities,
) {
    if !functions.has_coupling() {
        return;
    }
    let mut for_each = |visit: &mut dyn FnMut(Kind, SimulatedKind, &mut Follower)| {
        for &id in ids {
            if let Some(kind) = entities.kind(id)
                && let Some(sim) = SimulatedKind::of(catalog.def(kind))
                && let Some(follower) = entities.follower(id)
            {
                visit(kind, sim, follower);
            }
        }
    };

    // By each function's key: the tick of its newest sample, and the tick that it goes on from.
    let mut newest = vec![i64::MIN; catalog.defs().len()];
    let mut starts = vec![i64::MAX; catalog.defs().len()];
    let mut earliest_change = f64::INFINITY;
    for_each(&mut |kind, sim, follower| {
        let key = functions.key(kind);
        newest[key] = newest[key].max(follower.newest_tick(sim).min(follower.until()));
    });
    for_each(&mut |kind, sim, follower| {
        let key = functions.key(kind);
        let oldest = newest[key] - sim.ticks(MAX_SAMPLE_SPREAD);
        if functions.coupling(kind) == Coupling::Together && follower.track().at() < oldest {
            follower.skip_to(sim, oldest);
        }
        starts[key] = starts[key].min(follower.track().at());
        if follower.is_rewound() {
            earliest_change = earliest_change.min(sim.seconds(follower.track().at()));
        }
    });
    for_each(&mut |kind, sim, follower| {
        let key = functions.key(kind);
        let affected_from = match functions.reads_others(kind) && earliest_change.is_finite() {
            true => sim.ticks(earliest_change),
            false => i64::MAX,
        };
        // Whatever happened before an entity's newest sample is in that sample.
        follower.rewind(match functions.coupling(kind) {
            Coupling::Together => starts[key].min(affected_from.max(newest[key])),
            Coupling::ReadsOthers | Coupling::Alone => affected_from.max(follower.newest_tick(sim)),
        });
    });
}
