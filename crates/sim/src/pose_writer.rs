//! Playing a [`Pose`] on any entity that has a `@position`.

use std::f64::consts::TAU;

use panzer::internal::schema::model::{LeafType, Quantity, Role, Shape, StructDef};
use panzer::{Encode, RecordError, Schema};

use crate::{Error, Pose};

/// A leaf, and the factor from a pose's unit to its own.
type ScaledLeaf = Option<(usize, f64)>;

/// An entity's bytes, and the leaves to which a pose is written.
#[derive(Debug, Clone)]
pub struct PoseWriter {
    schema: Schema,
    index: usize,
    bytes: Vec<u8>,
    position: Quantity,
    /// The heading, its rate, the turret and its rate.
    angles: [ScaledLeaf; 4],
    rotation: Option<Quantity>,
}

impl PoseWriter {
    /// For the schema's first entity whose position its owner writes.
    pub fn new(schema: &Schema) -> Result<Self, Error> {
        Self::of_kind(schema, None)
    }

    /// For the entity with this name, or else the first.
    pub(crate) fn of_kind(schema: &Schema, kind: Option<&str>) -> Result<Self, Error> {
        let structs = schema.model().structs.iter().enumerate();
        let mut entities = structs.filter(|(_, def)| kind.is_none_or(|kind| kind == def.name));
        let found = entities.find_map(|(index, def)| {
            let position = quantities(def).find(|(_, quantity)| quantity.is_position)?.1;
            matches!(def.role, Role::Entity { .. }).then_some((index, def, position))
        });
        let (index, def, position) = found.ok_or_else(|| {
            Error::Input("bots need an @entity with a @position that is not @server, and the schema has none".into())
        })?;

        // The heading is the angle that steers, or else the first. A turret moves by itself.
        let angles = || {
            quantities(def).filter(|(_, quantity)| matches!(quantity.shape, Shape::Angle { .. }))
        };
        let steer = position.steer[2];
        let steering =
            angles().find(|(_, angle)| steer.is_some_and(|(leaf, _)| angle.rate[0] == Some(leaf)));
        let heading = steering.or(angles().next());
        let turret = angles().find(|&(group, _)| heading.is_some_and(|(other, _)| other != group));
        let [heading, turn_rate] = strands(heading);
        let [turret, turret_rate] = strands(turret);
        let turn_rate = steer.map(|(leaf, to_radians)| (leaf, 1.0 / to_radians)).or(turn_rate);

        Ok(Self {
            schema: schema.clone(),
            index,
            bytes: def.defaults.clone(),
            position: position.clone(),
            angles: [heading, turn_rate, turret, turret_rate],
            rotation: quantities(def)
                .map(|found| found.1)
                .find(|quantity| quantity.shape == Shape::Quaternion)
                .cloned(),
        })
    }

    /// The `@max-speed` of its position.
    pub fn max_speed(&self) -> Option<f64> {
        self.position.max_speed
    }

    /// Writes as much of `name` as fits into its `name` field, if it has one.
    pub fn set_name(&mut self, name: &str) {
        let mut leaves = self.schema.model().structs[self.index].leaves.iter();
        if let Some(leaf) =
            leaves.find(|leaf| leaf.path == "name" && matches!(leaf.ty, LeafType::Text(_)))
        {
            let field = &mut self.bytes[leaf.span()];
            field.fill(0);
            field.iter_mut().zip(name.bytes()).for_each(|(to, from)| *to = from);
        }
    }

    /// Takes up a pose.
    pub fn strike(&mut self, pose: &Pose) {
        let leaves = &self.schema.model().structs[self.index].leaves;
        let mut set = |leaf: usize, value: f64| leaves[leaf].set_number(&mut self.bytes, value);
        let mut set_quantity = |quantity: &Quantity, value: &[f64], rate: [f64; 3]| {
            quantity.value.iter().zip(value).for_each(|(&leaf, &value)| set(leaf, value));
            quantity
                .rate
                .iter()
                .zip(rate)
                .filter_map(|(&leaf, rate)| Some((leaf?, rate)))
                .for_each(|(leaf, rate)| set(leaf, rate));
        };
        set_quantity(&self.position, &pose.position.to_array(), pose.velocity.to_array());
        if let Some(rotation) = &self.rotation {
            let (sin, cos) = (pose.heading / 2.0).sin_cos();
            set_quantity(rotation, &[0.0, 0.0, sin, cos], [0.0, 0.0, pose.turn_rate]);
        }
        let values = [pose.heading % TAU, pose.turn_rate, pose.turret % TAU, pose.turret_rate];
        for (scaled_leaf, value) in self.angles.iter().zip(values) {
            scaled_leaf.inspect(|&(leaf, factor)| set(leaf, value * factor));
        }
    }

    /// The heading and the turret angle, in radians, in the bytes of an entity of this kind.
    pub fn angles_in(&self, bytes: &[u8]) -> [f64; 2] {
        let read = |scaled_leaf: ScaledLeaf| {
            scaled_leaf.map_or(0.0, |(leaf, factor)| self.def().leaves[leaf].number(bytes) / factor)
        };
        [read(self.angles[0]), read(self.angles[2])]
    }

    fn def(&self) -> &StructDef {
        &self.schema.model().structs[self.index]
    }
}

/// The quantities that an owner writes, each with its group.
fn quantities(def: &StructDef) -> impl Iterator<Item = (usize, &Quantity)> {
    let groups = def.groups.iter().enumerate().filter(|(_, group)| !group.server);
    groups.flat_map(|(index, group)| group.quantities.iter().map(move |quantity| (index, quantity)))
}

/// An angle's value and rate.
fn strands(angle: Option<(usize, &Quantity)>) -> [ScaledLeaf; 2] {
    match angle {
        Some((_, quantity @ Quantity { shape: Shape::Angle { turn }, .. })) => {
            [Some(quantity.value[0]), quantity.rate[0]].map(|leaf| Some((leaf?, turn / TAU)))
        }
        _ => [None; 2],
    }
}

impl Encode for PoseWriter {
    fn struct_name(&self) -> &str {
        &self.def().name
    }

    fn struct_size(&self) -> usize {
        self.bytes.len()
    }

    fn write_bytes(&self, zeroed: &mut [u8]) -> Result<(), RecordError> {
        zeroed.copy_from_slice(&self.bytes);
        Ok(())
    }
}
