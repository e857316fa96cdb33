//! A hash of all that a header says about one struct. It tells whether two records are of one type, and lets
//! the tests see that a released header has kept its meaning.

use crate::model::{
    Audience, FIRST_VERSION, Group, Leaf, LeafType, Quantity, Role, Scalar, Shape, StructDef,
    Tenure, Traits,
};

/// The hash of the struct's canonical text.
pub fn of(def: &StructDef) -> u64 {
    let mut lines = vec![format!("struct {} {} {}", def.name, def.size, role(def.role))];
    lines.extend(def.leaves.iter().map(leaf));
    for found in &def.groups {
        lines.push(group(found));
        lines.extend(found.quantities.iter().map(quantity));
    }
    let defaults: String = def.defaults.iter().map(|byte| format!("{byte:02x}")).collect();
    lines.push(format!("defaults {defaults}"));
    lines.extend(traits(def));
    fnv(lines.iter().flat_map(|line| line.bytes().chain(*b"\n")))
}

/// The 64-bit FNV-1a hash.
pub fn fnv(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}

/// A line for each that it has, so that a struct with none keeps the fingerprint that 0.1 gave it.
fn traits(def: &StructDef) -> impl Iterator<Item = String> {
    let Traits { simulated, parent, lifetime, server_only, timed, tenure, reply } = &def.traits;
    let timed_groups = (0..def.groups.len()).filter(|&group| def.groups[group].timed);
    let lines = [
        simulated.as_ref().map(|it| {
            format!(
                "simulated {} {} {}",
                float(it.hz),
                u8::from(it.authoritative),
                list(&it.inputs)
            )
        }),
        simulated
            .as_ref()
            .filter(|it| !it.pulses.is_empty())
            .map(|it| format!("pulses {}", list(&it.pulses))),
        parent.map(|leaf| format!("parent {leaf}")),
        lifetime.map(|seconds| format!("lifetime {}", float(seconds))),
        server_only.then(|| "server".into()),
        timed.then(|| "timed".into()),
        match tenure {
            Tenure::Owned => None,
            Tenure::Persistent => Some("persistent".into()),
            Tenure::Shared => Some("shared".into()),
            Tenure::Stealable => Some("shared steal".into()),
        },
        reply.as_ref().map(|name| format!("reply {name}")),
    ];
    let secrets = def.groups.iter().filter(|group| !group.secret.is_empty());
    let lists = def.groups.iter().flat_map(|group| &group.lists).map(|it| {
        format!("length {} {}", it.length, list(it.arrays.iter().map(|array| array.start)))
    });
    let grown = def.groups.iter().enumerate().filter(|(_, group)| group.since != FIRST_VERSION);
    let versions = grown.map(|(index, group)| format!("since {index} {}", group.since));
    let lines = lines
        .into_iter()
        .flatten()
        .chain(versions)
        .chain(timed_groups.map(|group| format!("timed {group}")));
    lines.chain(secrets.map(|group| format!("owner-only {}", list(&group.secret)))).chain(lists)
}

pub fn float(number: f64) -> String {
    // Adding zero turns -0 into 0.
    format!("{:016x}", (number + 0.0).to_bits())
}

fn optional(text: Option<String>) -> String {
    text.unwrap_or("-".into())
}

pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

pub fn role(role: Role) -> String {
    match role {
        Role::Record => "record".into(),
        Role::Entity { global, priority } => {
            format!("entity {} {}", u8::from(global), float(priority))
        }
        Role::Event { reliable, to } => {
            let to = match to {
                Audience::All => "all",
                Audience::Near => "near",
                Audience::Server => "server",
            };
            format!("event {} {to}", u8::from(reliable))
        }
    }
}

pub fn leaf_type(leaf: &Leaf) -> String {
    match leaf.ty {
        LeafType::Text(length) => format!("text{length}"),
        LeafType::Number(Scalar::Bool) => "bool".into(),
        LeafType::Number(scalar) if scalar.is_float() => format!("f{}", 8 * scalar.size()),
        LeafType::Number(scalar) if scalar.is_signed() => format!("i{}", 8 * scalar.size()),
        LeafType::Number(scalar) => format!("u{}", 8 * scalar.size()),
    }
}

fn leaf(leaf: &Leaf) -> String {
    let ty = leaf_type(leaf);
    let bits = optional(leaf.bits.map(|bits| list([bits.shift, bits.width])));
    let step = optional(leaf.step.map(float));
    let range = optional(leaf.range.map(|(low, high)| list([low, high].map(float))));
    format!(
        "leaf {} {} {ty} {bits} {step} {range} {}",
        leaf.path,
        leaf.offset,
        u8::from(leaf.wraps)
    )
}

fn group(group: &Group) -> String {
    format!("group {} {} {}", list(&group.leaves), float(group.rate_hz), u8::from(group.server))
}

pub fn shape(quantity: &Quantity) -> String {
    match quantity.shape {
        Shape::Line if quantity.is_position => "position".into(),
        Shape::Line => "line".into(),
        Shape::Angle { turn } => format!("angle:{}", float(turn)),
        Shape::Quaternion => "quaternion".into(),
    }
}

fn quantity(quantity: &Quantity) -> String {
    let shape = shape(quantity);
    let rate = list(quantity.rate.map(|rate| optional(rate.map(|leaf| leaf.to_string()))));
    let steer =
        list(quantity.steer.map(|steer| {
            optional(steer.map(|(leaf, factor)| format!("{leaf}:{}", float(factor))))
        }));
    let [tolerance, max_speed] =
        [quantity.tolerance, quantity.max_speed].map(|limit| optional(limit.map(float)));
    format!("channel {shape} {} {rate} {steer} {tolerance} {max_speed}", list(&quantity.value))
}
