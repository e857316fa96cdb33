//! The rules' own filter.

use std::fmt;

use crate::server::client_ref::ClientRef;
use crate::server::keys::EntityKey;
use crate::server::rooms::Rooms;
use crate::server::sessions::Session;
use crate::{EntityId, EntityRef};

/// Decides whether a client may see an entity that is in range.
pub type Filter = Box<dyn Fn(&Sight<'_>) -> bool + Send>;

/// A question for the server's filter: may this client see this entity?
pub struct Sight<'a> {
    pub(super) rooms: &'a Rooms,
    pub(super) session: &'a Session,
    pub(super) key: EntityKey,
}

impl<'a> Sight<'a> {
    /// The client that would see.
    pub fn client(&self) -> ClientRef<'a> {
        ClientRef { rooms: self.rooms, session: self.session }
    }

    /// The id of the entity that would be seen. This costs less than [`Self::entity`].
    pub fn entity_id(&self) -> EntityId {
        self.rooms[self.key].id()
    }

    /// The entity that would be seen.
    pub fn entity(&self) -> EntityRef<'a> {
        self.rooms.view(self.key)
    }

    /// The entity with a `@position` that the client has owned longest, of those that are not `@shared`.
    pub fn avatar(&self) -> Option<EntityRef<'a>> {
        self.rooms.avatar(self.session.key()).map(|key| self.rooms.view(key))
    }
}

impl fmt::Debug for Sight<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sight")
            .field("client", &self.session.id())
            .field("entity", &self.entity_id())
            .finish()
    }
}
