//! `@parent`: a position that is kept relative to another entity.
//!
//! Everything from the source to the replica holds it as an offset, with its velocity relative too.
//! Only what the game reads and writes is in the world's terms.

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
    def.traits.parent.inspect(|&leaf| def.leaves[leaf].set_integer(record, 0));
}

/// Refuses a parent that would have `rider` carry itself.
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

/// Where a parent is, and how it is turned and moving. The default is the world itself.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Anchor {
    at: DVec3,
    velocity: DVec3,
    rotation: DQuat,
    /// Its axis, scaled by radians a second.
    spin: DVec3,
}

impl Anchor {
    /// Of an entity in the world's terms. It turns by its quaternion, or else its heading.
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

    /// A direction in its frame, in the world's.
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

    /// How fast it carries what is at a place in the world.
    pub fn velocity_at(&self, place: DVec3) -> DVec3 {
        self.velocity + self.spin.cross(place - self.at)
    }

    /// A place in its frame, in the frame of `other`.
    pub fn convert(self, place: DVec3, other: Self) -> DVec3 {
        other.turn_back(self.at + self.turn(place) - other.at)
    }

    /// How fast it carries what is at a place in its frame.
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

/// Turns what a game has written into an offset from `anchor`. What it left as it `read` it gets
/// back the exact `local` values behind that, so that rounding does not look like a write.
pub(crate) fn localise(
    def: &StructDef,
    record: &mut [u8],
    anchor: Anchor,
    [read, local]: [&[u8]; 2],
) {
    let Some((_, quantity)) = position_quantity(def) else { return };
    let rates: Vec<usize> = quantity.rate.iter().flatten().copied().collect();
    let is_left = |leaves: &[usize]| {
        parent_of(def, record) == parent_of(def, read)
            && leaves.iter().all(|&leaf| def.leaves[leaf].same(record, read))
    };
    let left =
        [&quantity.value, &rates].map(|leaves| if is_left(leaves) { &leaves[..] } else { &[] });
    anchor.to_local(def, record);
    left.concat().into_iter().for_each(|leaf| def.leaves[leaf].copy(local, record));
}
