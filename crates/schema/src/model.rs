//! What a header means once it is parsed, laid out and checked.

pub use crate::leaf::{BitField, FIRST_VERSION, Leaf, LeafType, Scalar, Version};
pub use crate::list::List;

/// Every struct of one header, in the order declared.
#[derive(Debug)]
pub struct Model {
    /// The structs.
    pub structs: Vec<StructDef>,
    /// Enum constants and `#define`d numbers, in the order declared.
    pub constants: Vec<Constant>,
}

/// A named number.
#[derive(Debug)]
pub struct Constant {
    /// Its name in C.
    pub name: String,
    /// Its value, as Rust, Lua and JavaScript all write it.
    pub literal: String,
    /// An enum's constants have the type of its fields.
    pub scalar: Scalar,
}

impl Model {
    /// The index of the struct called `name`.
    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.structs.iter().position(|def| def.name == name)
    }
}

/// One struct, with its C layout and the way it travels.
#[derive(Debug)]
pub struct StructDef {
    /// Its typedef name, or else its tag.
    pub name: String,
    /// `sizeof`.
    pub size: usize,
    /// `_Alignof`.
    pub align: usize,
    /// What the network does with it.
    pub role: Role,
    /// The version of the schema that added it.
    pub since: Version,
    /// What else its annotations ask for.
    pub traits: Traits,
    /// How plain clients use it, if they do.
    pub packet: Option<Packet>,
    /// The members as declared.
    pub fields: Vec<Field>,
    /// Every number and text inside it, through arrays and nested structs, in memory order.
    pub leaves: Vec<Leaf>,
    /// The leaves of its `@position`: none, two or three.
    pub position: Vec<usize>,
    /// A partition of the leaves, oldest version first. An event has one group for each version, and a record none.
    pub groups: Vec<Group>,
    /// The struct's bytes with every `@default` in place.
    pub defaults: Vec<u8>,
    /// A hash of its layout and all its annotations. Comments and spacing do not change it.
    pub fingerprint: u64,
}

impl StructDef {
    /// An entity's `@priority`. Any other struct's is 0.
    pub fn priority(&self) -> f64 {
        if let Role::Entity { priority, .. } = self.role { priority } else { 0.0 }
    }

    /// Whether a leaf is `@owner-only`.
    pub fn is_secret(&self, leaf: usize) -> bool {
        self.groups.iter().any(|group| group.secret.binary_search(&leaf).is_ok())
    }

    /// Whether any part of its position is `@owner-only`, or the parent that this counts from.
    pub fn has_secret_position(&self) -> bool {
        self.position.iter().chain(&self.traits.parent).any(|&leaf| self.is_secret(leaf))
    }

    /// How it is simulated, if it is `@authoritative`.
    pub fn authoritative(&self) -> Option<&Simulated> {
        self.traits.simulated.as_ref().filter(|simulated| simulated.authoritative)
    }

    /// Whether it is `@authoritative` and has inputs, as a player's body does.
    pub fn is_controlled(&self) -> bool {
        self.authoritative().is_some_and(|simulated| !simulated.inputs.is_empty())
    }
}

/// What the network does with a struct.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    /// Nothing: it is only nested, encoded and decoded.
    Record,
    /// Replicated state with an owner.
    Entity {
        /// In view at any distance.
        global: bool,
        /// Its weight under a byte budget; 1 unless stated.
        priority: f64,
    },
    /// A message.
    Event {
        /// Resent until it arrives, and kept in order.
        reliable: bool,
        /// Who gets it when a client sends it.
        to: Audience,
    },
}

/// What an entity or event has besides its role. Indices are into [`StructDef::leaves`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Traits {
    /// How a function of the game's moves it.
    pub simulated: Option<Simulated>,
    /// The leaf that names the entity which it rides on. It is in the position's group.
    pub parent: Option<usize>,
    /// The seconds for which it lives.
    pub lifetime: Option<f64>,
    /// Only the server spawns or sends it.
    pub server_only: bool,
    /// An event that waits until its sender is drawn at the time of the event.
    pub timed: bool,
    /// What becomes of an entity without its owner.
    pub tenure: Tenure,
    /// For an event that is a request: the name of the event that answers it.
    pub reply: Option<String>,
}

/// How an entity is held. Each includes those before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tenure {
    /// It goes with its owner.
    #[default]
    Owned,
    /// It goes to the server when its owner leaves.
    Persistent,
    /// A client may take it from the server.
    Shared,
    /// A client may take it from anyone.
    Stealable,
}

/// What a game's function reads and writes of an entity.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Simulated {
    /// Ticks a second.
    pub hz: f64,
    /// The server runs it, and takes only inputs from its owner.
    pub authoritative: bool,
    /// The one group that has all of the leaves below.
    pub group: usize,
    /// What the function writes: motion and `@carried` leaves.
    pub state: Vec<usize>,
    /// Those of them that are `@carried`.
    pub carried: Vec<usize>,
    /// What the owner steers it by.
    pub inputs: Vec<usize>,
    /// Those of them that are `@pulse`: each value lasts for one tick.
    pub pulses: Vec<usize>,
}

/// Who gets an event that a client sends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// Everyone else in the room.
    All,
    /// Those who have the sender in view.
    Near,
    /// Only the server.
    Server,
}

/// A struct that plain clients send or receive as raw C bytes.
#[derive(Debug, Clone, PartialEq)]
pub struct Packet {
    /// The value of its leading `uint8_t type`.
    pub type_byte: u8,
    /// Its roles. A packet that is also an `@event` may have none.
    pub roles: Vec<PacketRole>,
}

/// A packet's job. Each `entity` is an index into [`Model::structs`].
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs)]
pub enum PacketRole {
    /// Tells a peer its own id.
    Welcome,
    /// An entity came into view.
    Spawns { entity: usize },
    /// Carries some of an entity's fields, both ways.
    Updates { entity: usize },
    /// An entity went. The packet's `leaf` then holds `value`.
    Leaves { entity: usize, leaf: usize, value: i64 },
}

/// A member of a struct, as declared.
#[derive(Debug, Clone)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// `offsetof`; for a bit-field, the byte that holds its lowest bit.
    pub offset: usize,
    /// `sizeof`; for a bit-field, the size of its declared type.
    pub size: usize,
    /// The type of one element.
    pub element: Element,
    /// Array lengths, outermost first. The length of a text is in `element`, not here.
    pub lengths: Vec<usize>,
    /// Where its bits are, if it is a bit-field.
    pub bits: Option<BitField>,
}

/// The type of a field, without its array lengths.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Element {
    /// A number or a text.
    Leaf(LeafType),
    /// An index into [`Model::structs`].
    Struct(usize),
}

/// Leaves that travel together, under one authority.
#[derive(Debug, Clone)]
pub struct Group {
    /// Indices into [`StructDef::leaves`], ascending.
    pub leaves: Vec<usize>,
    /// The version of the schema that added them all.
    pub since: Version,
    /// What moves between updates. Empty unless this is a motion group.
    pub quantities: Vec<Quantity>,
    /// The most updates a second.
    pub rate_hz: f64,
    /// Only the server writes it.
    pub server: bool,
    /// Viewers show its every change, at its entity's drawn time.
    pub timed: bool,
    /// Those of its leaves that only the server and the owner may know, ascending.
    pub secret: Vec<usize>,
    /// The lists among its leaves. In an entity, a list is the whole of its group.
    pub lists: Vec<List>,
}

impl Group {
    /// Whether none of it is for others to know.
    pub fn is_secret(&self) -> bool {
        self.secret.len() == self.leaves.len()
    }

    /// Whether an entity's group is a list.
    pub fn is_list(&self) -> bool {
        !self.lists.is_empty()
    }
}

/// One quantity that is predicted and smoothed as a whole. Indices are into [`StructDef::leaves`].
#[derive(Debug, Clone)]
pub struct Quantity {
    /// How it advances and blends.
    pub shape: Shape,
    /// Its components: one to three for a line, one for an angle, and x, y, z, w for a quaternion.
    pub value: Vec<usize>,
    /// The rate of change of each component; for a quaternion, radians a second about x, y and z.
    pub rate: [Option<usize>; 3],
    /// For each axis, the leaf that turns `rate` about it and the factor to radians a second.
    pub steer: [Option<(usize, f64)>; 3],
    /// `@tolerance`, in the value's own unit; for a quaternion, in radians.
    pub tolerance: Option<f64>,
    /// `@max-speed`. Only the position has one.
    pub max_speed: Option<f64>,
    /// Whether this is the struct's `@position`.
    pub is_position: bool,
}

impl Quantity {
    /// Whether it has a velocity, by which it can be predicted.
    pub fn has_rate(&self) -> bool {
        self.rate != [None; 3]
    }
}

/// The geometry of a [`Quantity`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    /// A point in one to three dimensions.
    Line,
    /// An angle, which repeats after `turn`.
    Angle {
        /// 2π or 360.
        turn: f64,
    },
    /// A rotation.
    Quaternion,
}
