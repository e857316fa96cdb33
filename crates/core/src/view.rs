//! Where a client looks from.

use crate::EntityId;

/// The centre of a client's area of interest.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
pub enum View {
    /// The entity with a `@position` that the client has owned longest.
    #[default]
    Own,
    /// Any entity in the room, as a spectator would.
    Entity(EntityId),
    /// A point, as a free camera would. In two dimensions, z is 0.
    Point([f64; 3]),
}
