//! The three-way merge of a list that its owner and the rules have changed at once.
//!
//! Elements are told apart by their values and their places. Each side's insertions, removals and
//! changes all stand, unless both have touched one element. Then the rules win.

use std::collections::VecDeque;
use std::hash::Hash;

use panzer_schema::model::StructDef;
use rustc_hash::FxHashMap;

use crate::wire::list;
use crate::wire::payload::Payload;

/// Three values of one list.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Versions<T> {
    /// What both sides started from.
    pub base: T,
    pub owner: T,
    pub rules: T,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Merged<T> {
    pub list: T,
    /// Whether any of the owner's changes has been dropped.
    pub has_conflict: bool,
}

/// Merges the payloads of an entity's list.
pub(crate) fn merge_payloads(
    def: &StructDef,
    group: usize,
    it: Versions<&[u8]>,
) -> Merged<Payload> {
    if it.base == it.rules || it.base == it.owner {
        let list = if it.base == it.rules { it.owner } else { it.rules };
        return Merged { list: list.into(), has_conflict: false };
    }
    let [base, owner, rules] = [it.base, it.owner, it.rules].map(|it| list::split(def, group, it));
    let found = &def.groups[group].lists[0];
    let capacity = def.leaves[found.length].integer_bounds().1.min(found.capacity as i128) as usize;
    let Merged { list, has_conflict } =
        merge(Versions { base: &base[..], owner: &owner, rules: &rules }, capacity);
    Merged { list: list::join(&list), has_conflict }
}

/// One side's list, with the base element that each of its own stands for.
struct Side<'a, T> {
    list: &'a [T],
    origins: Vec<Option<usize>>,
    /// What each base element has become, unless it was removed.
    outcomes: Vec<Option<T>>,
    is_owners: bool,
}

impl<'a, T: Copy + Eq + Hash> Side<'a, T> {
    fn new(base: &[T], list: &'a [T], is_owners: bool) -> Self {
        let (origins, mut outcomes) = (find_origins(base, list), vec![None; base.len()]);
        for (origin, &element) in origins.iter().zip(list) {
            if let Some(origin) = *origin {
                outcomes[origin] = Some(element);
            }
        }
        Self { list, origins, outcomes, is_owners }
    }

    fn is_reordered(&self) -> bool {
        !self.origins.iter().flatten().is_sorted()
    }

    fn elements(&self) -> impl DoubleEndedIterator<Item = (Option<usize>, T)> {
        self.origins.iter().copied().zip(self.list.iter().copied())
    }
}

fn merge<T: Copy + Eq + Hash>(it: Versions<&[T]>, capacity: usize) -> Merged<Vec<T>> {
    if let Some(list) = merge_in_place(it) {
        return Merged { list, has_conflict: false };
    }
    let (owner, rules) = (Side::new(it.base, it.owner, true), Side::new(it.base, it.rules, false));
    let is_kept = |side: &Side<T>, index: usize| side.outcomes[index] == Some(it.base[index]);
    let outcome = |index| if is_kept(&rules, index) { &owner } else { &rules }.outcomes[index];
    let mut has_conflict = (owner.is_reordered() && rules.is_reordered())
        || (0..it.base.len()).any(|index| !is_kept(&owner, index) && !is_kept(&rules, index));

    // One side gives the order. What only the other has goes ahead of the element that follows it there.
    let has_owners_order = owner.is_reordered() && !rules.is_reordered();
    let (ordered, other) = if has_owners_order { (&owner, &rules) } else { (&rules, &owner) };
    let resolve = |side: &Side<T>, origin: Option<usize>, element| {
        let is_owners_insertion = side.is_owners && origin.is_none();
        origin.map_or(Some(element), outcome).map(|element| (element, is_owners_insertion))
    };
    let (mut ahead_of, mut next) = (vec![VecDeque::new(); it.base.len() + 1], it.base.len());
    for (origin, element) in other.elements().rev() {
        match origin.filter(|&origin| ordered.outcomes[origin].is_some()) {
            Some(origin) => next = origin,
            None => {
                if let Some(resolved) = resolve(other, origin, element) {
                    ahead_of[next].push_front(resolved);
                }
            }
        }
    }
    let mut merged = Vec::new();
    for (origin, element) in ordered.elements() {
        merged.extend(origin.iter().flat_map(|&origin| &ahead_of[origin]));
        merged.extend(resolve(ordered, origin, element));
    }
    merged.extend(&ahead_of[it.base.len()]);

    // If it is too long, the owner's last insertions give way.
    let mut excess = merged.len().saturating_sub(capacity);
    has_conflict |= excess > 0;
    let fitting = merged.into_iter().rev().filter(|&(_, is_owners_insertion)| {
        let gives_way = is_owners_insertion && excess > 0;
        excess -= usize::from(gives_way);
        !gives_way
    });
    let mut list: Vec<T> = fitting.map(|(element, _)| element).collect();
    list.reverse();
    Merged { list, has_conflict }
}

/// The result, if the two sides have only overwritten different indices.
fn merge_in_place<T: Copy + Eq>(Versions { base, owner, rules }: Versions<&[T]>) -> Option<Vec<T>> {
    let choose = |index: usize| match (owner[index] == base[index], rules[index] == base[index]) {
        (true, _) => Some(rules[index]),
        (_, true) => Some(owner[index]),
        _ => None,
    };
    (owner.len() == base.len() && rules.len() == base.len())
        .then(|| (0..base.len()).map(choose).collect())?
}

/// For each element of `list`, the index in `base` of the one that it is, or that it has replaced.
fn find_origins<T: Copy + Eq + Hash>(base: &[T], list: &[T]) -> Vec<Option<usize>> {
    let (mut origins, mut is_used) = (vec![None; list.len()], vec![false; base.len()]);
    let prefix = base.iter().zip(list).take_while(|(a, b)| a == b).count();
    let from_the_end = base[prefix..].iter().rev().zip(list[prefix..].iter().rev());
    let suffix = from_the_end.take_while(|(a, b)| a == b).count();
    for (index, origin) in origins.iter_mut().enumerate() {
        if index >= list.len() - suffix {
            *origin = Some(index + base.len() - list.len());
        } else if index < prefix || (base.len() == list.len() && base[index] == list[index]) {
            *origin = Some(index);
        }
    }
    origins.iter().flatten().for_each(|&origin| is_used[origin] = true);

    // An element that has moved is found by its value.
    let mut unused: FxHashMap<T, Vec<usize>> = FxHashMap::default();
    for index in (0..base.len()).rev().filter(|&index| !is_used[index]) {
        unused.entry(base[index]).or_default().push(index);
    }
    for (origin, element) in origins.iter_mut().zip(list).filter(|(origin, _)| origin.is_none()) {
        *origin = unused.get_mut(element).and_then(Vec::pop).inspect(|&it| is_used[it] = true);
    }

    // A new value in the place of one that has gone is a change of that element.
    let mut place = 0;
    for origin in &mut origins {
        if origin.is_none() && is_used.get(place) == Some(&false) {
            is_used[place] = true;
            *origin = Some(place);
        }
        place = origin.map_or(place, |origin| origin + 1);
    }
    origins
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn changes_of_different_elements_both_stand_and_otherwise_the_rules_win() {
        for (base, owner, rules, expected, has_conflict) in [
            ("a", "", "ab", "b", false),
            ("ab", "abc", "abd", "abdc", false),
            ("abc", "bc", "abX", "bX", false),
            ("abc", "Xbc", "zabc", "zXbc", false),
            ("abc", "cb", "abX", "Xb", false),
            ("cab", "abc", "cabd", "abcd", false),
            ("0000", "0100", "0002", "0102", false),
            ("123", "329", "153", "359", false),
            ("aab", "ab", "aabc", "abc", false),
            ("abc", "aXcd", "aYc", "aYcd", true),
            ("abc", "ac", "aYc", "aYc", true),
            ("abc", "aXc", "ac", "ac", true),
            ("ab", "a", "a", "a", true),
            ("abc", "abcXY", "abcZ", "abcZX", true),
        ] {
            let [base, owner, rules] = [base, owner, rules].map(str::as_bytes);
            let merged = merge(Versions { base, owner, rules }, 5);
            assert_eq!(
                (str::from_utf8(&merged.list).unwrap(), merged.has_conflict),
                (expected, has_conflict)
            );
        }
    }

    proptest! {
        /// Each side removes only its own share of the numbers, adds new ones, and may shuffle.
        #[test]
        fn with_distinct_elements_nothing_is_lost_or_doubled(count in 0..12u32, seed: u64) {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (base, mut gone, mut added) = (Vec::from_iter(0..count), Vec::new(), Vec::new());
            let [owner, rules] = [0, 1].map(|side| {
                let mut list = base.clone();
                gone.extend(list.extract_if(.., |it| *it % 2 == side && rng.bool()));
                for new in (0..rng.u32(..4)).map(|it| 100 * (side + 1) + it) {
                    list.insert(rng.usize(..=list.len()), new);
                    added.push(new);
                }
                if rng.u8(..4) == 0 {
                    rng.shuffle(&mut list);
                }
                list
            });
            let mut merged = merge(Versions { base: &base[..], owner: &owner, rules: &rules }, 99).list;
            let mut expected: Vec<_> = base.into_iter().filter(|it| !gone.contains(it)).chain(added).collect();
            merged.sort_unstable();
            expected.sort_unstable();
            prop_assert_eq!(merged, expected);
        }

        #[test]
        fn any_lists_merge_into_one_that_fits(lists in [vec(0..4u8, 0..=6), vec(0..4u8, 0..=6), vec(0..4u8, 0..=6)]) {
            let [base, owner, rules] = lists.each_ref().map(Vec::as_slice);
            let (both, only_owner, only_rules) = (
                Versions { base, owner, rules },
                Versions { base, owner, rules: base },
                Versions { base, owner: base, rules },
            );
            prop_assert!(merge(both, 6).list.len() <= 6);
            prop_assert_eq!([merge(only_owner, 6).list, merge(only_rules, 6).list], [owner, rules]);
        }
    }
}
