//! The small ids by which plain peers know entities. They are the same for all peers.

use std::collections::HashMap;

use crate::EntityId;

struct Lease {
    entity: Option<EntityId>,
    holders: usize,
}

pub(super) struct Ids {
    leases: HashMap<u16, Lease>,
    by_entity: HashMap<EntityId, u16>,
    last: u16,
    greatest: u16,
}

impl Ids {
    pub fn new(greatest: u16) -> Self {
        Self { leases: HashMap::new(), by_entity: HashMap::new(), last: 0, greatest }
    }

    /// Holds a free id, for an entity still to come. Ids go round, so reuse is as late as can be.
    pub fn reserve(&mut self) -> Option<u16> {
        if self.leases.len() >= self.greatest.into() {
            return None;
        }
        let round = (self.last..self.greatest).chain(0..self.last);
        self.last = round.map(|id| id + 1).find(|id| !self.leases.contains_key(id))?;
        self.leases.insert(self.last, Lease { entity: None, holders: 1 });
        Some(self.last)
    }

    /// Gives a reserved id its entity.
    pub fn bind(&mut self, id: u16, entity: EntityId) {
        self.leases.entry(id).and_modify(|lease| lease.entity = Some(entity));
        self.by_entity.insert(entity, id);
    }

    /// Holds an entity's id, which is a new one unless someone holds it already.
    pub fn hold(&mut self, entity: EntityId) -> Option<u16> {
        let Some(&id) = self.by_entity.get(&entity) else {
            return self.reserve().inspect(|&id| self.bind(id, entity));
        };
        self.leases.get_mut(&id)?.holders += 1;
        Some(id)
    }

    /// Undoes one `reserve` or `hold`.
    pub fn release(&mut self, id: u16) {
        let Some(lease) = self.leases.get_mut(&id) else { return };
        lease.holders -= 1;
        if lease.holders == 0
            && let Some(entity) = self.leases.remove(&id).and_then(|lease| lease.entity)
            && self.by_entity.get(&entity) == Some(&id)
        {
            self.by_entity.remove(&entity);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_shared_and_comes_round_again_only_once_nobody_holds_it() {
        let (mut ids, entity) = (Ids::new(3), EntityId::new);
        let held = [7, 8, 7, 9, 10].map(|number| ids.hold(entity(number)));
        assert_eq!(held, [Some(1), Some(2), Some(1), Some(3), None]);

        ids.release(1);
        ids.release(2);
        assert_eq!([ids.hold(entity(10)), ids.hold(entity(8))], [Some(2), None]);
    }
}
