//! Replication: keeps each member's copy of the room in step with the room's [`State`].
//!
//! | file | job |
//! |---|---|
//! | `interest`, `scan`, `positions`, `grid`, `visibility` | Interest management: who sees what |
//! | `view` | The entities that one member has in view |
//! | `entity`, `urgency` | What is kept beside each entity, and how soon an update must go |
//! | `flush`, `send_schedule`, `downlink`, `baselines` | When a packet goes, and what is in it |
//! | `history`, `sent_log`, `sender_views`, `lag_compensation` | Lag compensation |
//! | `member`, `members`, `flow_control`, `rate_limits`, `missed_events` | The clients, and their limits |

mod baselines;
mod client_ref;
mod downlink;
mod entity;
mod flow_control;
mod flush;
mod grid;
mod history;
mod interest;
pub(crate) mod lag_compensation;
mod member;
mod members;
mod missed_events;
mod positions;
mod rate_limits;
mod scan;
mod send_schedule;
mod sender_views;
mod sent_log;
mod unconfirmed_moves;
mod urgency;
mod view;
mod visibility;

pub use self::client_ref::ClientRef;
use self::entity::ReplicatedEntity;
pub(crate) use self::entity::{Arrival, ReplicatedEntities};
pub(crate) use self::member::Member;
use self::members::Members;
use self::positions::{Positions, ScanScratch};
pub(crate) use self::unconfirmed_moves::IntendedRoom;
pub(crate) use self::visibility::VisibilityRules;
pub use self::visibility::{DEFAULT_LAYER, Filter, Sight};
use super::state::{Change, State};
use crate::groups::Groups;
use crate::outbox::OutgoingUpdate;
use crate::server::keys::EntityKey;
use crate::time::Clocks;
use crate::wire::message::RemoveCause;

pub(crate) struct Replication {
    pub members: Members,
    pub entities: ReplicatedEntities,
    pub rules: VisibilityRules,
    /// Whether the server has so many clients that its time matters more than a few bytes.
    pub is_busy: bool,
    positions: Positions,
    scratch: ScanScratch,
}

impl Replication {
    pub fn new(view_radius: Option<f64>, rules: VisibilityRules) -> Self {
        Self {
            members: Members::default(),
            entities: ReplicatedEntities::new(),
            rules,
            is_busy: false,
            positions: Positions::new(view_radius),
            scratch: ScanScratch::default(),
        }
    }

    /// Starts to track an entity that has just been added to the state.
    pub fn add_entity(&mut self, state: &State, key: EntityKey) {
        self.entities.insert(key, ReplicatedEntity::new(state.def(key)));
        self.record(state, key, Groups::all_of(state.def(key)));
    }

    /// Tells an entity's viewers that it has despawned. Call it before removing it from the state.
    pub fn remove_entity(&mut self, state: &State, key: EntityKey) {
        let Some(replicated) = self.entities.remove(key) else { return };
        for (viewer, slot) in replicated.viewers() {
            self.members[viewer].remove_from_view(slot, key, RemoveCause::Despawned, state);
        }
        self.positions.remove_entity(key);
    }

    /// Adds the present samples of these groups to the entity's history.
    pub fn record(&mut self, state: &State, key: EntityKey, groups: Groups) {
        self.entities[key].record(&state[key], state.def(key), groups, state.now());
    }

    /// Queues an entity's new samples, which have been recorded, for all who have it in view.
    pub fn broadcast(&mut self, state: &State, key: EntityKey, change: Change) {
        if self.entities[key].viewers().len() > 0 {
            for group in change.groups.iter() {
                self.broadcast_group(state, key, group, change.overruled);
            }
        }
    }

    fn broadcast_group(&mut self, state: &State, key: EntityKey, group: usize, overruled: bool) {
        let (entity, replicated, def) = (&state[key], &self.entities[key], state.def(key));
        let group_def = &def.groups[group];
        // An owner is not sent its own writes. One who only predicts is sent the server's result.
        // One who is overruled is sent a full state instead.
        let is_predicted = def.authoritative().is_some_and(|it| it.group == group);
        let skips_owner = !group_def.server && (!is_predicted || overruled);

        // Each form of the update is made once, and shared: the whole, and the one without secrets.
        let list = replicated.outgoing_list(entity, def, group);
        let whole = match self.is_busy {
            true => replicated.outgoing_when_busy(entity, def, group),
            false => entity::outgoing(entity, def, group),
        };
        let whole = OutgoingUpdate { urgency: replicated.urgency(entity, def, group), ..whole };
        let concealed = (!group_def.secret.is_empty() && !group_def.is_secret())
            .then(|| entity::outgoing_concealed(entity, def, group));

        let owner = entity.owner().and_then(|owner| self.members.key(owner));
        let clocks = Clocks::on_server(state.now());
        for (viewer, slot) in replicated.viewers() {
            let is_owner = Some(viewer) == owner;
            let may_have_all = is_owner || group_def.secret.is_empty();
            let Some(update) = (if may_have_all { Some(&whole) } else { concealed.as_ref() })
            else {
                continue;
            };
            if (is_owner && skips_owner) || !self.members[viewer].view.has_full_state(slot) {
                continue;
            }
            let (link, key) = (&mut self.members[viewer].downlink, (slot.handle(), group));
            match &list {
                _ if group_def.since > link.catalog.version() => {}
                Some(list) => link.outbox.lists.insert(key, list.clone()),
                None => {
                    link.outbox.push(key, update.clone(), &mut link.channel, &link.catalog, clocks)
                }
            }
        }
    }
}
