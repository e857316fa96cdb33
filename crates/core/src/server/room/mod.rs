//! A room: a value that owns its entities, its members and its history.
//!
//! Its [`State`] is plain data, and its [`Replication`] keeps each member's copy of that in step. The
//! files beside this one change the state and then replicate the change. A room reaches nothing
//! outside itself: what the server must know, it queues as [`Output`].

mod entities;
mod events;
mod members;
mod output;
mod owner_writes;
mod ownership;
mod receive;
mod recorder;
mod replication;
pub(super) mod rewinding;
mod saving;
mod simulation;
mod state;
mod steals;
mod takes;
#[cfg(test)]
mod tests;
mod update;

use std::collections::{BTreeMap, VecDeque};

pub(crate) use self::output::{Due, Fault, Output, OwnerWrite, Relay};
use self::recorder::Recorder;
use self::replication::Replication;
pub use self::replication::{ClientRef, DEFAULT_LAYER, Filter, Sight};
pub(crate) use self::replication::{IntendedRoom, Member, VisibilityRules};
pub(crate) use self::state::State;
use self::steals::Steal;
use self::takes::PendingTakes;
use super::events::ServerEvent;
use super::keys::{EntityKey, MemberKey};
use super::settings::Settings;
use crate::dropped::Dropped;
use crate::publisher::ReadTime;
use crate::room_options::RoomOptions;
use crate::save::StartupSpawns;
use crate::simulation::{Functions, Ticker};
use crate::time::Seconds;
use crate::wire::catalog::{Catalog, Kind};
use crate::{ClientId, EntityId, RoomInfo};

/// What every room of a server starts with.
#[derive(Clone)]
pub(crate) struct RoomConfig {
    pub catalog: Catalog,
    pub settings: Settings,
    pub visibility: VisibilityRules,
    pub functions: Functions,
    /// The server's present update.
    pub read_time: ReadTime,
}

pub(crate) struct Room {
    settings: Settings,
    options: RoomOptions,
    /// The rules have closed it, and its members are on their way out.
    pub is_closing: bool,
    /// Whether it comes from an earlier run of the server.
    pub is_restored: bool,
    pub startup_spawns: StartupSpawns,
    recorder: Option<Box<Recorder>>,
    /// When it opened, or its last member left.
    emptied_at: Seconds,
    state: State,
    replication: Replication,
    ticker: Ticker,
    /// As its members were last told.
    leader: Option<ClientId>,
    takes: PendingTakes,
    steals: BTreeMap<EntityId, Steal>,
    /// What the rules have spawned since the last update, and may still be setting up.
    pending_spawns: Vec<EntityId>,
    output: VecDeque<Output>,
    /// Where records are encoded and decoded.
    scratch: Vec<u8>,
}

impl Room {
    pub fn new(name: &str, config: &RoomConfig) -> Self {
        let mut state = State::new(name, config.catalog.clone(), config.read_time);
        state.simulate(&config.functions.kinds());
        Self {
            settings: config.settings.clone(),
            options: RoomOptions::default(),
            is_closing: false,
            is_restored: false,
            startup_spawns: StartupSpawns::new(),
            recorder: None,
            emptied_at: config.read_time.now,
            state,
            ticker: Ticker::new(config.catalog.clone(), name),
            replication: Replication::new(config.settings.view_radius, config.visibility.clone()),
            leader: None,
            takes: PendingTakes::default(),
            steals: BTreeMap::new(),
            pending_spawns: Vec::new(),
            output: VecDeque::new(),
            scratch: Vec::new(),
        }
    }

    pub fn name(&self) -> &str {
        self.state.name()
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// Since when it has had no members, unless it has some or is kept.
    pub fn deserted_since(&self) -> Option<Seconds> {
        let is_kept = self.options.is_kept() && !self.is_closing;
        (self.member_count() == 0 && !is_kept).then_some(self.emptied_at)
    }

    /// Whether it has neither entities nor options.
    pub fn is_untouched(&self) -> bool {
        self.state.keys().len() == 0 && self.options.is_blank()
    }

    pub fn options(&self) -> &RoomOptions {
        &self.options
    }

    pub fn set_options(&mut self, options: RoomOptions) {
        self.options = options;
        self.note_roster_change();
    }

    /// The most members that it takes, by its own limit and the server's.
    pub fn capacity(&self) -> Option<usize> {
        self.options.limit().into_iter().chain(self.settings.max_clients_per_room).min()
    }

    pub fn describe(&self) -> RoomInfo {
        RoomInfo {
            name: self.name().into(),
            clients: self.member_count(),
            max_clients: self.capacity(),
            locked: self.options.is_locked(),
            has_password: self.options.has_password(),
            info: self.options.public_info().cloned().unwrap_or_default(),
        }
    }

    pub fn members(&self) -> impl Iterator<Item = ClientId> {
        self.replication.members.by_seniority().map(Member::id)
    }

    pub fn member_count(&self) -> usize {
        self.replication.members.len()
    }

    pub fn member_key(&self, client: ClientId) -> Option<MemberKey> {
        self.replication.members.key(client)
    }

    pub fn member(&self, key: MemberKey) -> &Member {
        &self.replication.members[key]
    }

    pub fn member_mut(&mut self, key: MemberKey) -> &mut Member {
        &mut self.replication.members[key]
    }

    pub fn visibility_rules(&mut self) -> &mut VisibilityRules {
        self.note_roster_change();
        &mut self.replication.rules
    }

    pub fn has_output(&self) -> bool {
        !self.output.is_empty()
    }

    pub fn poll_output(&mut self) -> Option<Output> {
        self.output.pop_front()
    }

    fn emit(&mut self, event: ServerEvent) {
        self.output.push_back(Output::Event(event));
    }

    fn count_dropped(&mut self, what: Dropped, count: usize) {
        if count > 0 {
            self.output.push_back(Output::Dropped(what, count as u64));
        }
    }

    /// The member that owns an entity.
    fn owner_of(&self, key: EntityKey) -> Option<MemberKey> {
        self.member_key(self.state[key].owner()?)
    }

    /// Whether a client may spawn or take one more entity of this kind.
    fn may_own_another(&self, client: ClientId, kind: Kind) -> bool {
        let (state, owned) = (&self.state, self.state.owned(client));
        let controlled = || owned.iter().filter(|&&key| state.def(key).is_controlled()).count();
        owned.len() < self.settings.max_entities_per_owner
            && (!state.catalog().def(kind).is_controlled()
                || controlled() < self.settings.max_controlled_per_owner)
    }
}
