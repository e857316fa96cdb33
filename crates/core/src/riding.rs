//! `@parent`: a position that is stored relative to another entity.
//!
//! From the publisher to the replica, a rider's position and velocity are in its parent's frame of
//! reference. Only what the game reads and writes is in world space.

use glam::{DQuat, DVec3};
use panzer_schema::model::{Shape, StructDef};

use crate::motion::{Motion, position_quantity};
use crate::time::Seconds;
use crate::{EntityId, Error};

/// How many riders may be stacked on one another.
pub(crate) const MAX_DEPTH: usize = 8;

/// The entity that a record rides on.
pub(crate) fn parent_of(def: &StructDef, record: &[u8]) -> Option<EntityId> {
    let id = def.leaves[def.traits.parent?].integer(record) as u64;
    (id != 0).then_some(EntityId::new(id))
}

/// Whether two records agree on their parent, as far as one group says.
pub(crate) fn same_parent(def: &StructDef, group: usize, a: &[u8], b: &[u8]) -> bool {
    let here = def.traits.parent.filter(|leaf| def.groups[group].leaves.contains(leaf));
    here.is_none_or(|leaf| def.leaves[leaf].same(a, b))
}

pub(crate) fn dismount(def: &StructDef, record: &mut [u8]) {
    if let Some(leaf) = def.traits.parent {
        def.leaves[leaf].set_integer(record, 0);
    }
}

/// Refuses a parent that would make a cycle, or too deep a stack.
pub(crate) fn check_parent(
    rider: EntityId,
    parent: Option<EntityId>,
    parent_of: impl Fn(EntityId) -> Option<EntityId>,
) -> Result<(), Error> {
    let mut chain = std::iter::successors(parent, |&id| parent_of(id));
    match chain.by_ref().take(MAX_DEPTH).any(|id| id == rider) || chain.next().is_some() {
        true => Err(Error::Invalid(format!(
            "entity {rider} cannot have that parent: it would be a cycle, or more than {MAX_DEPTH} deep"
        ))),
        false => Ok(()),
    }
}

/// A parent's frame of reference: its position, rotation and motion. The default is world space.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ParentFrame {
    at: DVec3,
    velocity: DVec3,
    rotation: DQuat,
    /// Its axis, scaled by radians a second.
    spin: DVec3,
}

impl ParentFrame {
    /// The frame of an entity whose record is in world space. Its rotation is its quaternion, or
    /// else its heading.
    pub fn of(def: &StructDef, record: &[u8]) -> Self {
        let position = position_quantity(def).map(|(_, quantity)| quantity);
        let quantities = || def.groups.iter().flat_map(|group| &group.quantities);
        let steering = position.and_then(|quantity| quantity.steer[2]).map(|(leaf, _)| leaf);
        let angles =
            || quantities().filter(|quantity| matches!(quantity.shape, Shape::Angle { .. }));
        let turning = quantities().find(|quantity| quantity.shape == Shape::Quaternion);
        let turning = turning
            .or(angles().find(|it| steering.is_some() && it.rate[0] == steering))
            .or(angles().next());
        let (rotation, spin) = match turning.map(|quantity| Motion::read(def, quantity, record)) {
            Some(Motion { shape: Shape::Angle { turn }, value, rate, .. }) => {
                let to_radians = std::f64::consts::TAU / turn;
                (DQuat::from_rotation_z(value.x * to_radians), DVec3::Z * rate.x * to_radians)
            }
            Some(Motion { value, rate, .. }) => (DQuat::from_vec4(value), rate),
            None => Default::default(),
        };
        let motion = position.map(|quantity| Motion::read(def, quantity, record));
        let (at, velocity) = motion.map_or(Default::default(), |it| (it.value.truncate(), it.rate));
        Self { at, velocity, rotation, spin }
    }

    pub fn at(at: DVec3) -> Self {
        Self { at, ..Self::default() }
    }

    /// Converts a direction from this frame to world space.
    pub fn turn(self, direction: DVec3) -> DVec3 {
        self.rotation * direction
    }

    pub fn turn_back(self, direction: DVec3) -> DVec3 {
        self.rotation.conjugate() * direction
    }

    pub fn advanced(self, elapsed: Seconds) -> Self {
        let rotation = DQuat::from_scaled_axis(self.spin * elapsed) * self.rotation;
        Self { at: self.at + self.velocity * elapsed, rotation, ..self }
    }

    pub fn stopped(self) -> Self {
        Self { velocity: DVec3::ZERO, spin: DVec3::ZERO, ..self }
    }

    /// The velocity of the point of this frame that is at `place` in world space.
    pub fn velocity_at(&self, place: DVec3) -> DVec3 {
        self.velocity + self.spin.cross(place - self.at)
    }

    /// Converts a point from this frame to `other`.
    pub fn convert(self, place: DVec3, other: Self) -> DVec3 {
        other.turn_back(self.at + self.turn(place) - other.at)
    }

    /// The speed of the point `place` of this frame.
    pub fn speed_at(self, place: DVec3) -> f64 {
        self.velocity_at(self.at + self.turn(place)).length()
    }

    pub fn to_world(self, def: &StructDef, record: &mut [u8]) {
        if parent_of(def, record).is_some() {
            change_position(def, record, |at, rate| (self.at + self.turn(at), self.turn(rate)));
        }
    }

    pub fn to_local(self, def: &StructDef, record: &mut [u8]) {
        if parent_of(def, record).is_some() {
            change_position(def, record, |at, rate| {
                (self.turn_back(at - self.at), self.turn_back(rate))
            });
        }
    }
}

/// A record's position and velocity.
pub(crate) fn position_of(def: &StructDef, record: &[u8]) -> (DVec3, DVec3) {
    let motion = position_quantity(def).map(|(_, quantity)| Motion::read(def, quantity, record));
    motion.map_or(Default::default(), |it| (it.value.truncate(), it.rate))
}

pub(crate) fn change_position(
    def: &StructDef,
    record: &mut [u8],
    change: impl FnOnce(DVec3, DVec3) -> (DVec3, DVec3),
) {
    if let Some((_, quantity)) = position_quantity(def) {
        let motion = Motion::read(def, quantity, record);
        let (at, rate) = change(motion.value.truncate(), motion.rate);
        Motion { value: at.extend(0.0), rate, ..motion }.write(def, quantity, record);
    }
}

/// Converts what a game has written from world space to the frame `parent_frame`. Values that the game
/// left as it `read` them get back their exact `local` values, so that rounding does not look like
/// a write.
pub(crate) fn localise(
    def: &StructDef,
    record: &mut [u8],
    parent_frame: ParentFrame,
    read: &[u8],
    local: &[u8],
) {
    let Some((_, quantity)) = position_quantity(def) else { return };
    let rates: Vec<usize> = quantity.rate.iter().flatten().copied().collect();
    let is_left = |leaves: &[usize]| {
        parent_of(def, record) == parent_of(def, read)
            && leaves.iter().all(|&leaf| def.leaves[leaf].same(record, read))
    };
    let left =
        [&quantity.value, &rates].map(|leaves| if is_left(leaves) { &leaves[..] } else { &[] });
    parent_frame.to_local(def, record);
    left.concat().into_iter().for_each(|leaf| def.leaves[leaf].copy(local, record));
}
