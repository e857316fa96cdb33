//! What a client may not do to an `@authoritative` entity. The client and the server both check
//! this.

use panzer_schema::model::StructDef;

use crate::{ClientId, EntityId};

/// Gives the `@carried` fields of a client's spawn their defaults, so that it cannot choose its own
/// fuel or cooldown.
pub(crate) fn reset_carried(def: &StructDef, record: &mut [u8]) {
    for &leaf in def.authoritative().iter().flat_map(|simulated| &simulated.carried) {
        def.leaves[leaf].copy(&def.defaults, record);
    }
}

/// Whether an owner may despawn its entity. Removing a body that the rules gave it would let it
/// dodge what they are about to do to that.
pub(crate) fn may_despawn(def: &StructDef, entity: EntityId, owner: ClientId) -> bool {
    def.authoritative().is_none() || entity.is_made_by(owner)
}
