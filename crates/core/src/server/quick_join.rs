//! An index of the rooms that a quick join may enter, so that finding one does not depend on how many there are.
//!
//! A room is listed under each combination of up to three of its `info`'s entries, fullest first. A search
//! looks under the first three entries that it asks for, and checks any others room by room.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use slotmap::SecondaryMap;

use super::keys::RoomKey;
use crate::Info;

const INDEXED_ENTRIES: usize = 3;

/// A combination of entries, as the sum of their hashes.
type Combination = u64;

#[derive(Default)]
pub(super) struct QuickJoinIndex {
    sorted: BTreeSet<(Combination, Reverse<usize>, RoomKey)>,
    /// Each room's number of clients and its combinations, as they are in `sorted`.
    rooms: SecondaryMap<RoomKey, (usize, Vec<Combination>)>,
}

impl QuickJoinIndex {
    /// Lists a room that is not listed.
    pub fn insert(&mut self, room: RoomKey, clients: usize, info: &Info) {
        // Each with its number of entries.
        let mut combinations: Vec<(Combination, usize)> = vec![(0, 0)];
        for hash in hashes(info) {
            let short = combinations.iter().filter(|(_, length)| *length < INDEXED_ENTRIES);
            let longer: Vec<_> =
                short.map(|(sum, length)| (sum.wrapping_add(hash), length + 1)).collect();
            combinations.extend(longer);
        }
        let combinations: Vec<_> = combinations.into_iter().map(|(sum, _)| sum).collect();
        self.sorted.extend(combinations.iter().map(|&it| (it, Reverse(clients), room)));
        self.rooms.insert(room, (clients, combinations));
    }

    pub fn remove(&mut self, room: RoomKey) {
        let Some((clients, combinations)) = self.rooms.remove(room) else { return };
        for combination in combinations {
            self.sorted.remove(&(combination, Reverse(clients), room));
        }
    }

    /// The rooms that may have all of these entries, fullest first.
    pub fn candidates(&self, wanted: &Info) -> impl Iterator<Item = RoomKey> {
        let combination = hashes(wanted).take(INDEXED_ENTRIES).fold(0, u64::wrapping_add);
        let from_there =
            self.sorted.range((combination, Reverse(usize::MAX), RoomKey::default())..);
        from_there.take_while(move |it| it.0 == combination).map(|it| it.2)
    }
}

fn hashes(info: &Info) -> impl Iterator<Item = u64> {
    info.iter().map(|entry| BuildHasherDefault::<DefaultHasher>::default().hash_one(entry))
}

#[cfg(test)]
mod tests {
    use slotmap::SlotMap;

    use super::*;

    #[test]
    fn a_search_visits_only_the_rooms_that_match_and_the_fullest_first() {
        let info = |entries: &[(&str, usize)]| {
            entries.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect()
        };
        let (mut index, mut keys) = (QuickJoinIndex::default(), SlotMap::with_key());
        for number in 0..600 {
            index.insert(
                keys.insert(number),
                number,
                &info(&[("a", number % 2), ("b", number % 3), ("c", number % 100)]),
            );
        }
        let found = |index: &QuickJoinIndex, wanted| {
            Vec::from_iter(index.candidates(&info(wanted)).map(|key| keys[key]))
        };
        assert_eq!(found(&index, &[("b", 1), ("c", 7)]), [307, 7]);
        assert_eq!(found(&index, &[("a", 0), ("c", 7)]), []);
        assert_eq!(found(&index, &[]).len(), 600);
        keys.keys().for_each(|key| index.remove(key));
        assert!(index.sorted.is_empty());
    }
}
