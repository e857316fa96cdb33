//! Handing the link what the game has done and written, in an order that keeps its meaning.

use std::collections::BTreeSet;

use super::entity::OwnedEntity;
use super::{OwnedEntities, QueuedCommand};
use crate::catalog::{Catalog, Groups};
use crate::link::{Link, ListVersion, Writes};
use crate::time::Seconds;
use crate::wire::message::ToServer;
use crate::wire::ownership::{OwnershipRequest, Take};
use crate::wire::rooms::RoomRequest;
use crate::{ClientId, EntityId};

/// A message follows the movement of its sender's entities too, if there are no more than this.
const FEW_ENTITIES: usize = 8;

/// The end of a frame.
pub(in crate::client) struct Dispatch<'a> {
    pub me: ClientId,
    pub link: &'a mut Link,
    /// On this machine's clock.
    pub now: Seconds,
    pub fixed_tick: bool,
}

impl OwnedEntities {
    /// Hands the link what the game has done, before anything comes that could undo it. Returns the
    /// entities that it has given back.
    pub fn dispatch(&mut self, to: &mut Dispatch) -> BTreeSet<EntityId> {
        // Takes go first, since what is carried may have been written on trust.
        for command in &self.commands {
            if let &QueuedCommand::Take(request, ref lists) = command {
                for (group, list_version) in lists {
                    to.link.lists.rebase(
                        (request.entity.handle_for(to.me), *group),
                        Some(list_version.clone()),
                    );
                }
                let take = Take {
                    request,
                    seen: to.link.stream_received(),
                    sequence: to.link.last_sequence(),
                };
                to.link.stream_out.push(&ToServer::Take(take).to_bytes());
            }
        }
        let mut carried = false;
        while let Some(command) = self.commands.pop_front() {
            let follows_writes = !matches!(
                command,
                QueuedCommand::Spawn(_)
                    | QueuedCommand::Take(..)
                    | QueuedCommand::Arrive
                    | QueuedCommand::Event { reliable: false, .. }
            );
            if follows_writes && !std::mem::replace(&mut carried, true) {
                self.carry(Writes::By(None), to);
            }
            match command {
                QueuedCommand::Spawn(entity) => self.announce(entity, to),
                QueuedCommand::Take(..) => {}
                QueuedCommand::Despawn(entity) => {
                    self.carry(Writes::To(entity.handle_for(to.me)), to);
                    let time =
                        self.entities.remove(&entity).map(|owned| owned.seen_at(self.read_time));
                    to.link.forget(entity.handle_for(to.me));
                    to.link.stream_out.push(&ToServer::Despawn { entity, time }.to_bytes());
                }
                QueuedCommand::Event { message, reliable } => {
                    to.link.send_event(&message, reliable)
                }
                QueuedCommand::Arrive => to.link.send_as_barrier(&RoomRequest::Arrived.to_bytes()),
                QueuedCommand::Release(request) => self.dispatch_release(request, to),
                QueuedCommand::ChangeRoom(room) => {
                    self.carry(Writes::All, to);
                    to.link.stream_out.push(&RoomRequest::Change(room).to_bytes());
                }
                QueuedCommand::Leave => self.carry(Writes::All, to),
            }
        }
        self.command_bytes = 0;
        self.despawned_this_frame = 0;
        std::mem::take(&mut self.released)
    }

    fn dispatch_release(&mut self, request: OwnershipRequest, to: &mut Dispatch) {
        if let Some(owned) = self.entities.get_mut(&request.entity) {
            let news = owned.publish_last(self.catalog.def(owned.kind), self.read_time.now);
            mark((request.entity, owned), news, &self.catalog, self.read_time.now, to);
        }
        self.carry(Writes::To(request.entity.handle_for(to.me)), to);
        to.link.stream_out.push(&ToServer::Release(request).to_bytes());
    }

    /// Hands the link whatever is news.
    pub fn publish(&mut self, to: &mut Dispatch) {
        for (&id, owned) in &mut self.entities {
            let news =
                owned.publish(self.catalog.def(owned.kind), self.read_time.now, to.fixed_tick);
            mark((id, owned), news, &self.catalog, self.read_time.now, to);
        }
    }

    fn announce(&mut self, entity: EntityId, Dispatch { me, link, .. }: &mut Dispatch) {
        let Some(owned) = self.entities.get_mut(&entity) else { return };
        let (kind, (time, payloads)) = (owned.kind, owned.announce(self.catalog.def(owned.kind)));
        for group in Groups::lists(self.catalog.def(kind)).iter() {
            link.lists
                .rebase((entity.handle_for(*me), group), Some(ListVersion::new(&payloads[group])));
        }
        link.send_as_barrier(&ToServer::Spawn { entity, kind, time, payloads }.to_bytes());
    }

    fn carry(&mut self, writes: Writes, to: &mut Dispatch) {
        let moving = writes != Writes::By(None) || self.entities.len() <= FEW_ENTITIES;
        let entities = match writes {
            Writes::To(handle) => {
                let id = EntityId::from_handle(handle, to.me);
                self.entities.range_mut(id..=id)
            }
            Writes::By(_) | Writes::All => self.entities.range_mut(..),
        };
        for (&id, owned) in entities {
            let news = owned.hurry(self.catalog.def(owned.kind), self.read_time.now, moving);
            mark((id, owned), news, &self.catalog, self.read_time.now, to);
        }
        to.link.carry(writes, &self.catalog, to.now, self.read_time.now);
    }
}

fn mark(
    (id, owned): (EntityId, &OwnedEntity),
    news: Groups,
    catalog: &Catalog,
    server_time: Seconds,
    to: &mut Dispatch,
) {
    for group in news.iter() {
        let (def, key) = (catalog.def(owned.kind), (id.handle_for(to.me), group));
        match def.groups[group].is_list() {
            true => to.link.lists.mark(key, owned.list_news(group)),
            false => to.link.mark(key, owned.news(def, group), catalog, [to.now, server_time]),
        }
    }
}
