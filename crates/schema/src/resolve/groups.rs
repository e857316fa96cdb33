//! Splits a struct's leaves into the groups that travel together.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::marks::Marks;
use super::motion::{Motion, Part, agree};
use super::notes::Notes;
use crate::annotation::Tag;
use crate::error::{Checked, Span};
use crate::limits;
use crate::model::{FIRST_VERSION, Group, Leaf, LeafType, List, Role, Simulated};
use crate::sorting::sort_by_key;

const MOTION_HZ: f64 = 20.0;
const STATE_HZ: f64 = 5.0;

/// The groups of a struct that is declared at `span`.
pub fn partition(
    role: Role,
    span: Span,
    leaves: &[Leaf],
    notes: &[Notes],
    motion: Motion,
    marks: &mut Marks,
) -> Checked<Vec<Group>> {
    match role {
        Role::Record => Ok(Vec::new()),
        Role::Event { .. } => Ok(event_groups(leaves, &marks.lists)),
        Role::Entity { .. } => {
            let mut groups = state_groups(leaves, notes, &motion.parts, marks);
            let mut moving = motion_groups(span, notes, motion)?;
            let simulated_leaf = gather_simulated(&mut moving, notes, marks);
            groups.extend(moving);
            groups.extend(marks.lists.iter().map(|list| list_group(list, notes)));
            for group in &mut groups {
                keep_secrets(group, marks);
                group.since = leaves[group.leaves[0]].since;
            }
            sort_by_key(&mut groups, |group| (group.since, group.leaves[0]));
            let group = groups.iter().position(|group| Some(group.leaves[0]) == simulated_leaf);
            marks.traits.simulated = marks
                .traits
                .simulated
                .take()
                .zip(group)
                .map(|(it, group)| Simulated { group, ..it });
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
    Group {
        leaves,
        since: FIRST_VERSION,
        quantities: Vec::new(),
        rate_hz,
        server,
        timed: false,
        secret: Vec::new(),
        lists: Vec::new(),
    }
}

fn event_groups(leaves: &[Leaf], lists: &[List]) -> Vec<Group> {
    let mut by_version = BTreeMap::<_, Vec<_>>::new();
    for (index, leaf) in leaves.iter().enumerate() {
        by_version.entry(leaf.since).or_default().push(index);
    }
    let group = |(since, own)| {
        let lists = lists.iter().filter(|list| leaves[list.length].since == since);
        Group { since, lists: lists.cloned().collect(), ..still(own, STATE_HZ, false) }
    };
    by_version.into_iter().map(group).collect()
}

/// A list and its length are one group, so that they change together.
fn list_group(list: &List, notes: &[Notes]) -> Group {
    let mut leaves: Vec<usize> = list.leaves().collect();
    sort_by_key(&mut leaves, |&it| it);
    let stated = leaves.iter().filter_map(|&leaf| notes[leaf].rate_hz).map(|(hz, _)| hz);
    let rate_hz = stated.reduce(f64::max).unwrap_or(STATE_HZ);
    let server = leaves.iter().any(|&leaf| notes[leaf].server);
    Group { lists: vec![list.clone()], ..still(leaves, rate_hz, server) }
}

/// A list is secret as a whole if any of it is.
fn keep_secrets(group: &mut Group, marks: &Marks) {
    group.secret =
        group.leaves.iter().copied().filter(|leaf| marks.secret.contains(leaf)).collect();
    if group.is_list() && !group.secret.is_empty() {
        group.secret.clone_from(&group.leaves);
    }
}

fn state_groups(leaves: &[Leaf], notes: &[Notes], parts: &[Part], marks: &Marks) -> Vec<Group> {
    let mut groups = Vec::new();
    // For each rate, authority and version: the group being filled, and its bytes so far.
    let mut open = HashMap::<_, (usize, usize)>::new();
    let listed = marks.lists.iter().flat_map(List::leaves);
    let elsewhere: HashSet<usize> =
        marks.steering().chain(marks.traits.parent).chain(listed).collect();
    for index in
        (0..leaves.len()).filter(|index| parts[*index] == Part::None && !elsewhere.contains(index))
    {
        let Notes { rate_hz, server, .. } = notes[index];
        let rate_hz = rate_hz.map_or(STATE_HZ, |(hz, _)| hz);
        let timed = marks.timed.contains(&index);
        let alone = Group { timed, ..still(vec![index], rate_hz, server) };
        let (key, size) = (
            (rate_hz.to_bits(), server, timed, marks.secret.contains(&index), leaves[index].since),
            leaves[index].span().len(),
        );
        match (leaves[index].ty, open.get_mut(&key)) {
            (LeafType::Text(_), _) => groups.push(alone),
            (_, Some((group, bytes))) if *bytes + size <= limits::GROUP_BYTES => {
                groups[*group].leaves.push(index);
                *bytes += size;
            }
            _ => {
                open.insert(key, (groups.len(), size));
                groups.push(alone);
            }
        }
    }
    groups
}

/// Puts a `@parent` with the position, and makes one group of all that a function simulates: the
/// marked leaves, and whatever moves under the position's authority. Returns its first leaf.
fn gather_simulated(moving: &mut Vec<Group>, notes: &[Notes], marks: &mut Marks) -> Option<usize> {
    let position = moving.iter_mut().find(|group| group.quantities.iter().any(|it| it.is_position));
    let server = position.as_ref().is_some_and(|group| group.server);
    if let Some(group) = position {
        group.leaves.extend(marks.traits.parent);
        sort_by_key(&mut group.leaves, |&it| it);
    }
    let mut whole = still(marks.steering().collect(), 0.0, server);
    let simulated = marks.traits.simulated.as_mut()?;
    for group in moving.extract_if(.., |group| {
        group.server == server
            || group
                .leaves
                .iter()
                .any(|it| simulated.inputs.contains(it) || marks.carried.contains(it))
    }) {
        whole.leaves.extend(group.leaves);
        whole.quantities.extend(group.quantities);
    }
    sort_by_key(&mut whole.leaves, |&it| it);
    whole.leaves.dedup();
    let stated = whole.leaves.iter().filter_map(|&leaf| notes[leaf].rate_hz).map(|(hz, _)| hz);
    whole.rate_hz = stated.reduce(f64::max).unwrap_or(MOTION_HZ);
    sort_by_key(&mut simulated.inputs, |&it| it);
    simulated.state =
        whole.leaves.iter().copied().filter(|leaf| !simulated.inputs.contains(leaf)).collect();
    let first = *whole.leaves.first()?;
    moving.push(whole);
    Some(first)
}

fn motion_groups(span: Span, notes: &[Notes], motion: Motion) -> Checked<Vec<Group>> {
    let mut sets = Sets((0..notes.len()).collect());
    for quantity in &motion.quantities {
        sets.join(quantity.value.iter().chain(quantity.rate.iter().flatten()));
    }
    motion.ties.iter().for_each(|tie| sets.join(tie));
    let mut groups = BTreeMap::new();
    for leaf in (0..notes.len()).filter(|&leaf| motion.parts[leaf] != Part::None) {
        let group =
            groups.entry(sets.root(leaf)).or_insert_with(|| still(Vec::new(), MOTION_HZ, false));
        group.leaves.push(leaf);
        group.server |= notes[leaf].server;
    }
    for quantity in motion.quantities {
        groups
            .entry(sets.root(quantity.value[0]))
            .and_modify(|group| group.quantities.push(quantity));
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
