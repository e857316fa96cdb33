//! Splits a struct's leaves into the groups that travel together.

use std::collections::BTreeMap;

use super::motion::{Motion, Part, agree};
use super::notes::Notes;
use crate::annotation::Tag;
use crate::error::{Checked, Span};
use crate::limits;
use crate::model::{Group, Leaf, LeafType, Role};

const MOTION_HZ: f64 = 20.0;
const STATE_HZ: f64 = 5.0;

/// The groups of a struct that is declared at `span`.
pub fn partition(
    role: Role,
    span: Span,
    leaves: &[Leaf],
    notes: &[Notes],
    motion: Motion,
) -> Checked<Vec<Group>> {
    match role {
        Role::Record => Ok(Vec::new()),
        Role::Event { .. } => Ok(vec![still((0..leaves.len()).collect(), STATE_HZ, false)]),
        Role::Entity { .. } => {
            let mut groups = state_groups(leaves, notes, &motion.parts);
            groups.extend(motion_groups(span, notes, motion)?);
            groups.sort_by_key(|group| group.leaves[0]);
            if groups.len() > limits::GROUPS {
                let message = format!(
                    "this entity has {} groups, but the limit is {}",
                    groups.len(),
                    limits::GROUPS
                );
                return span.fail(
                    message,
                    "each text and each thing that moves is a group: split the entity",
                );
            }
            Ok(groups)
        }
    }
}

fn still(leaves: Vec<usize>, rate_hz: f64, server: bool) -> Group {
    Group { leaves, channels: Vec::new(), rate_hz, server }
}

fn state_groups(leaves: &[Leaf], notes: &[Notes], parts: &[Part]) -> Vec<Group> {
    let mut groups = Vec::new();
    // For each rate and authority: the group being filled, and its bytes so far.
    let mut open = BTreeMap::<_, (usize, usize)>::new();
    for index in (0..leaves.len()).filter(|&index| parts[index] == Part::None) {
        let Notes { rate_hz, server, .. } = notes[index];
        let rate_hz = rate_hz.map_or(STATE_HZ, |(hz, _)| hz);
        let (key, size) = ((rate_hz.to_bits(), server), leaves[index].span().len());
        match (leaves[index].ty, open.get_mut(&key)) {
            (LeafType::Text(_), _) => groups.push(still(vec![index], rate_hz, server)),
            (_, Some((group, bytes))) if *bytes + size <= limits::GROUP_BYTES => {
                groups[*group].leaves.push(index);
                *bytes += size;
            }
            _ => {
                open.insert(key, (groups.len(), size));
                groups.push(still(vec![index], rate_hz, server));
            }
        }
    }
    groups
}

fn motion_groups(span: Span, notes: &[Notes], motion: Motion) -> Checked<Vec<Group>> {
    let mut sets = Sets((0..notes.len()).collect());
    for channel in &motion.channels {
        sets.join(channel.value.iter().chain(channel.rate.iter().flatten()));
    }
    motion.ties.iter().for_each(|tie| sets.join(tie));
    let mut groups = BTreeMap::new();
    for leaf in (0..notes.len()).filter(|&leaf| motion.parts[leaf] != Part::None) {
        let group =
            groups.entry(sets.root(leaf)).or_insert_with(|| still(Vec::new(), MOTION_HZ, false));
        group.leaves.push(leaf);
        group.server |= notes[leaf].server;
    }
    for channel in motion.channels {
        groups.entry(sets.root(channel.value[0])).and_modify(|group| group.channels.push(channel));
    }
    for group in groups.values_mut() {
        if group.leaves.len() > limits::MOTION_LEAVES {
            let message =
                format!("more than {} numbers of this entity move together", limits::MOTION_LEAVES);
            return span.fail(message, "link fewer of them with `@velocity` and `@steers`");
        }
        let mut stated = None;
        group
            .leaves
            .iter()
            .try_for_each(|&leaf| agree(&mut stated, notes[leaf].rate_hz, Tag::Rate))?;
        group.rate_hz = stated.unwrap_or(MOTION_HZ);
    }
    Ok(groups.into_values().collect())
}

/// Disjoint sets of leaves. Each leaf points towards its set's root.
struct Sets(Vec<usize>);

impl Sets {
    fn root(&self, mut leaf: usize) -> usize {
        while self.0[leaf] != leaf {
            leaf = self.0[leaf];
        }
        leaf
    }

    fn join<'a>(&mut self, leaves: impl IntoIterator<Item = &'a usize>) {
        let roots: Vec<_> = leaves.into_iter().map(|&leaf| self.root(leaf)).collect();
        for &root in &roots {
            self.0[root] = roots[0];
        }
    }
}
