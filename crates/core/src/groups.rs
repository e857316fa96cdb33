//! An entity's fields travel in groups. These are sets of groups, and operations on one.

use panzer_schema::model::StructDef;

/// A set of one entity's groups.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Groups(u64);

impl Groups {
    pub const ALL: Self = Self(u64::MAX);

    pub fn matching(def: &StructDef, test: impl Fn(usize) -> bool) -> Self {
        (0..def.groups.len()).filter(|&group| test(group)).collect()
    }

    pub fn all_of(def: &StructDef) -> Self {
        Self::matching(def, |_| true)
    }

    /// The groups that a client writes if it owns the entity.
    pub fn of_owner(def: &StructDef) -> Self {
        Self::matching(def, |group| !def.groups[group].server)
    }

    /// The groups in which nothing moves.
    pub fn still(def: &StructDef) -> Self {
        Self::matching(def, |group| def.groups[group].quantities.is_empty())
    }

    /// The lists that a client writes if it owns the entity.
    pub fn owners_lists(def: &StructDef) -> Self {
        Self::lists(def).intersection(Self::of_owner(def))
    }

    pub fn lists(def: &StructDef) -> Self {
        Self::matching(def, |group| def.groups[group].is_list())
    }

    /// The groups that have any `@owner-only` field.
    pub fn with_secrets(def: &StructDef) -> Self {
        Self::matching(def, |group| !def.groups[group].secret.is_empty())
    }

    /// The group that is simulated, if there is one.
    pub fn simulated(def: &StructDef) -> Self {
        def.traits.simulated.iter().map(|simulated| simulated.group).collect()
    }

    /// The groups whose history the server keeps for lag compensation, since viewers draw them in
    /// the past or by prediction.
    pub fn rewound(def: &StructDef) -> Self {
        let is_drawn_in_time =
            |group: usize| def.groups[group].timed || !def.groups[group].quantities.is_empty();
        Self::matching(def, is_drawn_in_time).union(Self::simulated(def))
    }

    /// The first so many.
    pub fn first(count: usize) -> Self {
        (0..count).collect()
    }

    pub fn only(group: usize) -> Self {
        Self(1 << group)
    }

    pub fn contains(self, group: usize) -> bool {
        self.0 >> group & 1 == 1
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..64 - self.0.leading_zeros() as usize).filter(move |&group| self.contains(group))
    }
}

impl FromIterator<usize> for Groups {
    fn from_iter<I: IntoIterator<Item = usize>>(groups: I) -> Self {
        Self(groups.into_iter().fold(0, |bits, group| bits | 1 << group))
    }
}

pub(crate) fn copy_group(def: &StructDef, group: usize, from: &[u8], to: &mut [u8]) {
    let Some(list) = def.groups[group].lists.first() else {
        return def.groups[group].leaves.iter().for_each(|&leaf| def.leaves[leaf].copy(from, to));
    };
    def.leaves[list.length].copy(from, to);
    for bytes in list.bytes_from(&def.leaves, 0) {
        to[bytes.clone()].copy_from_slice(&from[bytes]);
    }
}

pub(crate) fn same_group(def: &StructDef, group: usize, a: &[u8], b: &[u8]) -> bool {
    let is_same = |leaf: usize| def.leaves[leaf].same(a, b);
    match def.groups[group].lists.first() {
        Some(list) => list.leaves_in_use(&def.leaves, a).all(is_same),
        None => def.groups[group].leaves.iter().copied().all(is_same),
    }
}

/// A leaf's number on the wire: its place in the groups, taken in turn. Unlike its index, that does not
/// change as the schema grows.
pub(crate) fn leaf_number(def: &StructDef, leaf: usize) -> usize {
    let mut before = 0;
    for group in &def.groups {
        match group.leaves.binary_search(&leaf) {
            Ok(place) => return before + place,
            Err(_) => before += group.leaves.len(),
        }
    }
    before
}

/// The group and the leaf that have this [number](leaf_number).
pub(crate) fn numbered_leaf(def: &StructDef, mut number: usize) -> Option<(usize, usize)> {
    for (index, group) in def.groups.iter().enumerate() {
        match group.leaves.get(number) {
            Some(&leaf) => return Some((index, leaf)),
            None => number -= group.leaves.len(),
        }
    }
    None
}
