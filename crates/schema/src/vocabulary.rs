//! Every annotation, in one table.

use std::fmt;

/// An annotation's meaning.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tag {
    Position,
    Velocity,
    Steers,
    Angle,
    Quaternion,
    Step,
    Range,
    Tolerance,
    Rate,
    Server,
    MaxSpeed,
    Default,
    Entity,
    Global,
    Priority,
    Event,
    Unreliable,
    To,
    Packet,
    Welcome,
    Spawns,
    Updates,
    Leaves,
    Simulated,
    Authoritative,
    Lifetime,
    Persistent,
    Shared,
    Timed,
    Input,
    Pulse,
    Carried,
    Parent,
    Length,
    OwnerOnly,
    Reply,
    Since,
}

/// What an annotation can be put on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Place {
    Field,
    Struct,
    Either,
}

/// When an annotation is checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Check {
    /// As the header is parsed. One that is incomplete or out of place is always an error.
    Strict,
    /// Once its struct is known, since a comment may use the word as prose. See
    /// [`Remark`](crate::annotation::Remark).
    InContext,
}

struct Row {
    tag: Tag,
    name: &'static str,
    /// The arguments that it cannot do without.
    example: &'static str,
    place: Place,
    check: Check,
}

const fn row(
    tag: Tag,
    name: &'static str,
    example: &'static str,
    place: Place,
    check: Check,
) -> Row {
    Row { tag, name, example, place, check }
}

/// In the order of [`Tag`].
const TABLE: [Row; 37] = {
    use Check::{InContext, Strict};
    use Place::{Either, Field, Struct};
    [
        row(Tag::Position, "position", "", Field, Strict),
        row(Tag::Velocity, "velocity", "position", Field, Strict),
        row(Tag::Steers, "steers", "velocity", Field, Strict),
        row(Tag::Angle, "angle", "", Field, Strict),
        row(Tag::Quaternion, "quaternion", "", Field, Strict),
        row(Tag::Step, "step", "0.01", Field, Strict),
        row(Tag::Range, "range", "0 100", Field, Strict),
        row(Tag::Tolerance, "tolerance", "0.05", Field, Strict),
        row(Tag::Rate, "rate", "20", Field, Strict),
        row(Tag::Server, "server", "", Either, Strict),
        row(Tag::MaxSpeed, "max-speed", "12", Field, Strict),
        row(Tag::Default, "default", "100", Field, Strict),
        row(Tag::Entity, "entity", "", Struct, Strict),
        row(Tag::Global, "global", "", Struct, Strict),
        row(Tag::Priority, "priority", "2", Struct, Strict),
        row(Tag::Event, "event", "", Struct, Strict),
        row(Tag::Unreliable, "unreliable", "", Struct, Strict),
        row(Tag::To, "to", "near", Struct, Strict),
        row(Tag::Packet, "packet", "1", Struct, Strict),
        row(Tag::Welcome, "welcome", "", Struct, Strict),
        row(Tag::Spawns, "spawns", "tank", Struct, Strict),
        row(Tag::Updates, "updates", "tank", Struct, Strict),
        row(Tag::Leaves, "leaves", "tank", Struct, Strict),
        row(Tag::Simulated, "simulated", "60", Struct, InContext),
        row(Tag::Authoritative, "authoritative", "", Struct, InContext),
        row(Tag::Lifetime, "lifetime", "2", Struct, InContext),
        row(Tag::Persistent, "persistent", "", Struct, InContext),
        row(Tag::Shared, "shared", "", Struct, InContext),
        row(Tag::Timed, "timed", "", Either, InContext),
        row(Tag::Input, "input", "", Field, InContext),
        row(Tag::Pulse, "pulse", "", Field, InContext),
        row(Tag::Carried, "carried", "", Field, InContext),
        row(Tag::Parent, "parent", "", Field, InContext),
        row(Tag::Length, "length", "count", Field, InContext),
        row(Tag::OwnerOnly, "owner-only", "", Field, InContext),
        row(Tag::Reply, "reply", "receipt", Struct, InContext),
        row(Tag::Since, "since", "2", Either, InContext),
    ]
};

impl Tag {
    /// Every tag.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        TABLE.iter().map(|row| row.tag)
    }

    /// The tag with exactly this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|tag| tag.name() == name)
    }

    /// Its name, without the `@`.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// Whether it is checked as the header is parsed.
    pub fn is_strict(self) -> bool {
        self.row().check == Check::Strict
    }

    /// Whether it can go only on a struct.
    pub fn is_for_struct(self) -> bool {
        self.row().place == Place::Struct
    }

    /// Whether it can go on a field.
    pub fn suits_field(self) -> bool {
        self.row().place != Place::Struct
    }

    /// Whether it can go on a struct.
    pub fn suits_struct(self) -> bool {
        self.row().place != Place::Field
    }

    /// Whether a game that lacks it could be cheated, or could leak a secret.
    pub fn is_protection(self) -> bool {
        matches!(
            self,
            Self::Server | Self::MaxSpeed | Self::To | Self::Authoritative | Self::OwnerOnly
        )
    }

    /// How many words must follow it.
    pub fn argument_count(self) -> usize {
        self.row().example.split_whitespace().count()
    }

    /// A fix that shows the annotation written properly.
    pub fn usage(self) -> String {
        let Row { name, example, .. } = self.row();
        format!("write it like `{}`", format!("@{name} {example}").trim_end())
    }

    fn row(self) -> &'static Row {
        &TABLE[self as usize]
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`@{}`", self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tag_finds_its_own_row() {
        for (index, tag) in Tag::all().enumerate() {
            assert_eq!((tag as usize, Tag::named(tag.name())), (index, Some(tag)));
        }
    }
}
