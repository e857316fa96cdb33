//! The rules' say in who sees what: layers, exceptions and the filter.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::client_ref::ClientRef;
use super::member::Member;
use crate::server::keys::EntityKey;
use crate::server::layers::LayerNames;
use crate::server::room::state::State;
use crate::wire::catalog::Kind;
use crate::{EntityId, EntityRef};

/// The layer that every client and entity starts on. A set of layers has a bit for each of 32.
pub const DEFAULT_LAYER: u32 = 1;

/// Decides whether a client may see an entity that is in range.
pub type Filter = Box<dyn Fn(&Sight<'_>) -> bool + Send>;

/// The rules that hold for a whole server. Each room has a copy.
#[derive(Clone, Default)]
pub(crate) struct VisibilityRules {
    pub layer_names: LayerNames,
    kind_layers: FxHashMap<Kind, u32>,
    /// The lock lets all rooms share a function that is not `Sync`.
    filter: Option<Arc<Mutex<Filter>>>,
    /// Whether anything that is in range may be hidden. Most servers skip every check.
    is_used: bool,
}

impl VisibilityRules {
    pub fn set_kind_layers(&mut self, kind: Kind, layers: u32) {
        self.kind_layers.insert(kind, layers);
        self.is_used = true;
    }

    pub fn set_filter(&mut self, filter: Arc<Mutex<Filter>>) {
        self.filter = Some(filter);
        self.is_used = true;
    }

    /// Turns the checks on, for a room in which an entity or a member has layers or exceptions.
    pub fn enable(&mut self) {
        self.is_used = true;
    }

    pub(super) fn is_used(&self) -> bool {
        self.is_used
    }

    /// Whether a member may see an entity, which its schema must have. An owner always may. Anyone else must also be able to see
    /// whatever it rides on, or they would draw it in the wrong place.
    #[inline]
    pub fn allow(&self, member: &Member, key: EntityKey, state: &State) -> bool {
        let is_seen = |key: EntityKey| {
            state[key].is_owned_by(member.id()) || self.allow_by_itself(member, key, state)
        };
        let is_known = |key: EntityKey| member.catalog().knows(state[key].kind());
        let is_up_to_date = member.catalog().version() == state.catalog().version();
        let is_owner = || state[key].is_owned_by(member.id());
        (is_up_to_date || is_owner() || state.with_parents(key).all(is_known))
            && (!self.is_used || is_owner() || state.with_parents(key).all(is_seen))
    }

    fn allow_by_itself(&self, member: &Member, key: EntityKey, state: &State) -> bool {
        let passes = |filter: &Arc<Mutex<Filter>>| {
            filter.lock().unwrap_or_else(PoisonError::into_inner)(&Sight { state, member, key })
        };
        self.layers_allow(member, key, state) && self.filter.as_ref().is_none_or(passes)
    }

    fn layers_allow(&self, member: &Member, key: EntityKey, state: &State) -> bool {
        let own = state[key].visibility();
        if let Some(&is_visible) = own.and_then(|own| own.exceptions.get(&member.id())) {
            return is_visible;
        }
        let of_kind = || self.kind_layers.get(&state[key].kind()).copied();
        let layers = own.and_then(|own| own.layers).or_else(of_kind);
        layers.unwrap_or(DEFAULT_LAYER) & member.layers.unwrap_or(DEFAULT_LAYER) != 0
    }
}

/// A question for the server's filter: may this client see this entity?
pub struct Sight<'a> {
    state: &'a State,
    member: &'a Member,
    key: EntityKey,
}

impl<'a> Sight<'a> {
    /// The client that would see.
    pub fn client(&self) -> ClientRef<'a> {
        ClientRef::new(self.state, self.member)
    }

    /// The id of the entity that would be seen. This costs less than [`Self::entity`].
    pub fn entity_id(&self) -> EntityId {
        self.state[self.key].id()
    }

    /// The entity that would be seen.
    pub fn entity(&self) -> EntityRef<'a> {
        self.state.read(self.key)
    }

    /// The entity with a `@position` that the client has owned longest, of those that are not `@shared`.
    pub fn avatar(&self) -> Option<EntityRef<'a>> {
        self.state.avatar(self.member.id()).map(|key| self.state.read(key))
    }
}

impl fmt::Debug for Sight<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sight")
            .field("client", &self.member.id())
            .field("entity", &self.entity_id())
            .finish()
    }
}
