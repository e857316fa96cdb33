//! What one plain peer has been shown, and what it is sent next.

use std::collections::BTreeMap;

use panzer_core::time::Seconds;
use panzer_transport::ConnectionId;
use panzer_transport::enet::{Backlog, Host};

use super::convert::{convert, unwrapped};
use super::dialect::{Dialect, PacketMap, is_text};
use super::ids::Ids;
use super::shared::Shared;
use crate::{Client, ClientId, EntityId, EntityRef};

/// With this much unacknowledged, state waits. It would be stale by the time it came.
const CONGESTED: usize = 256 << 10;

/// An entity that the peer has had a create for.
struct Shown {
    id: u16,
    /// Its place in the dialect's kinds.
    kind: usize,
    owner: Option<ClientId>,
    /// For each update packet, the entity when that was last sent; `None` if it is owed.
    told: Vec<Option<Vec<u8>>>,
    /// The last value sent of each leaf that is an angle.
    angles: BTreeMap<usize, f64>,
}

impl Shown {
    fn packet(&mut self, packet_map: &PacketMap, state: &[u8], dialect: &Dialect) -> Vec<u8> {
        let entity = dialect.def(dialect.kinds[self.kind].entity);
        let mut bytes = dialect.blank(packet_map.packet, self.id);
        for &(to, leaf) in &packet_map.fields {
            let (from, to) = (&entity.leaves[leaf], &dialect.def(packet_map.packet).leaves[to]);
            match from.range {
                // A peer that lerps from π to −π would spin the long way round.
                Some((low, high)) if from.wraps && to.is_float() => {
                    let angle = from.number(state);
                    let last = self.angles.entry(leaf).or_insert(angle);
                    *last = unwrapped(angle, *last, high - low);
                    to.set_number(&mut bytes, *last);
                }
                _ => convert((from, state), (to, &mut bytes)),
            }
        }
        bytes
    }

    /// Whether the peer lacks a change that no steady send would bring: text, or for its own
    /// entity what the server writes.
    fn has_changed(&self, update: usize, state: &[u8], is_own: bool, dialect: &Dialect) -> bool {
        let kind = &dialect.kinds[self.kind];
        let (def, Some(told)) = (dialect.def(kind.entity), &self.told[update]) else { return true };
        let packet_map = &kind.updates[update];
        let is_servers = |leaf| def.groups.iter().any(|it| it.server && it.leaves.contains(&leaf));
        let counts =
            |&leaf: &usize| if is_own { is_servers(leaf) } else { is_text(&def.leaves[leaf]) };
        let mut leaves = packet_map.fields.iter().map(|&(_, leaf)| leaf).filter(counts);
        leaves.any(|leaf| !def.leaves[leaf].same(told, state))
    }
}

#[derive(Default)]
pub(super) struct Screen {
    shown: BTreeMap<EntityId, Shown>,
    /// When each update packet is next due. All entities go together, to share datagrams.
    due: BTreeMap<usize, Seconds>,
    queue: Vec<Vec<u8>>,
    backlog: Backlog,
}

impl Screen {
    pub fn push(&mut self, packet: Vec<u8>) {
        self.queue.push(packet);
    }

    /// Hands what is queued to the host, for the peer on this connection.
    pub fn flush(&mut self, host: &mut Host, peer: ConnectionId) {
        self.queue.drain(..).for_each(|packet| host.send_counted(peer, packet, &self.backlog));
    }

    pub fn backlog(&self) -> usize {
        self.backlog.bytes()
    }

    /// Sends an entity's create, and returns its id, if its kind has one and an id is free.
    pub fn show(&mut self, entity: &EntityRef, shared: &mut Shared) -> Option<u16> {
        let (dialect, state) = (&shared.dialect, entity.bytes());
        let kind =
            dialect.kinds.iter().position(|it| dialect.def(it.entity).name == entity.kind())?;
        let (id, packets) = (shared.ids.hold(entity.id())?, &dialect.kinds[kind]);

        let in_create =
            |&(_, leaf): &(usize, usize)| packets.spawn.fields.iter().any(|it| it.1 == leaf);
        let told = |update: &PacketMap| update.fields.iter().all(in_create).then(|| state.to_vec());
        let told = packets.updates.iter().map(told).collect();
        let mut shown = Shown { id, kind, owner: entity.owner(), told, angles: BTreeMap::new() };
        self.queue.push(shown.packet(&packets.spawn, state, dialect));
        self.shown.insert(entity.id(), shown);
        Some(id)
    }

    /// Sends an entity's leave, if it has had a create.
    pub fn hide(&mut self, entity: EntityId, shared: &mut Shared) {
        let Some(Shown { id, kind, .. }) = self.shown.remove(&entity) else { return };
        let (packet, leaf, value) = shared.dialect.kinds[kind].leave;
        let mut bytes = shared.dialect.blank(packet, id);
        shared.dialect.def(packet).leaves[leaf].set_integer(&mut bytes, value.into());
        self.queue.push(bytes);
        shared.ids.release(id);
    }

    pub fn clear(&mut self, ids: &mut Ids) {
        std::mem::take(&mut self.shown).into_values().for_each(|shown| ids.release(shown.id));
    }

    pub fn set_owner(&mut self, entity: EntityId, owner: Option<ClientId>) {
        self.shown.entry(entity).and_modify(|shown| shown.owner = owner);
    }

    /// Makes all of an entity's updates due.
    pub fn resend(&mut self, entity: EntityId) {
        self.shown.entry(entity).and_modify(|shown| shown.told.fill(None));
    }

    /// The id of the entity that stands for `owner`: one of a peer's own kind, if it has one.
    pub fn id_of(&mut self, owner: ClientId, client: &Client, shared: &mut Shared) -> Option<u16> {
        for entity in client.all_entities().filter(|entity| entity.owner() == Some(owner)) {
            if !self.shown.contains_key(&entity.id()) {
                self.show(&entity, shared);
            }
        }
        let owned = self.shown.values().filter(|shown| shown.owner == Some(owner));
        owned.min_by_key(|shown| shown.kind).map(|shown| shown.id)
    }

    /// Sends a create for what is new in the client's view, and the updates that are due.
    pub fn refresh(
        &mut self,
        client: &Client,
        avatar: EntityId,
        now: Seconds,
        shared: &mut Shared,
    ) {
        if self.backlog() > CONGESTED {
            return;
        }
        let due = self.take_due(now, &shared.dialect);
        for entity in client.all_entities() {
            let Some(shown) = self.shown.get_mut(&entity.id()) else {
                self.show(&entity, shared);
                continue;
            };
            let (dialect, state, is_own) = (&shared.dialect, entity.bytes(), entity.id() == avatar);
            for (update, packet_map) in dialect.kinds[shown.kind].updates.iter().enumerate() {
                let is_due = !is_own && due.contains(&packet_map.packet);
                if is_due || shown.has_changed(update, state, is_own, dialect) {
                    state.clone_into(shown.told[update].get_or_insert_default());
                    let bytes = shown.packet(packet_map, state, dialect);
                    self.queue.extend(
                        (!dialect.reads_as_leave(packet_map.packet, &bytes)).then_some(bytes),
                    );
                }
            }
        }
    }

    /// The packets whose steady turn has come.
    fn take_due(&mut self, now: Seconds, dialect: &Dialect) -> Vec<usize> {
        let passes = |packet_map: &PacketMap| {
            let (period, due) =
                (packet_map.period?, self.due.entry(packet_map.packet).or_insert(now));
            (*due <= now).then(|| {
                *due = due.max(now - period / 2.0) + period;
                packet_map.packet
            })
        };
        dialect.kinds.iter().flat_map(|kind| &kind.updates).filter_map(passes).collect()
    }
}
