//! One plain peer, and the client that stands in for it.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use panzer_core::limits::{BURST_S, MAX_QUEUED, PACKETS_PER_S};
use panzer_core::time::{Seconds, TokenBucket};
use panzer_schema::model::{Audience, Role};

use super::convert::convert;
use super::dialect::{Dialect, PacketMap};
use super::screen::Screen;
use super::shared::Shared;
use crate::{Cause, Client, ClientEvent, EntityId, Error, GameEvent, Reason, Smoothing};

/// The client gets a frame this often, and whenever its peer has sent something.
const FRAME: Seconds = 1.0 / 125.0;
/// A longer round trip is more likely a peer that was busy loading than one that is far away.
const MAX_ROUND_TRIP: Duration = Duration::from_millis(600);
/// These peers send steadily, so a value whose updates are this late has stopped moving.
const HALT_AFTER: Seconds = 0.7;

pub(super) struct Peer {
    pub address: SocketAddr,
    pub screen: Screen,
    id: u16,
    client: Client,
    /// Its own entity, once it has joined.
    avatar: Option<EntityId>,
    /// The last update of each packet that came before the join.
    early: BTreeMap<usize, Vec<u8>>,
    /// For each group that it has written, when to stop it if no more comes.
    halts: BTreeMap<usize, Seconds>,
    /// How old its packets are when they come.
    age: Duration,
    allowance: TokenBucket,
    next_frame: Seconds,
    /// Why it is to be disconnected.
    fault: Option<Reason>,
}

impl Peer {
    /// A peer whose client is made by `start`, from its id.
    pub fn new(
        address: SocketAddr,
        shared: &mut Shared,
        start: impl FnOnce(u16) -> Result<Client, Error>,
    ) -> Result<Self, Reason> {
        let id = shared.ids.reserve().ok_or(Reason::new(Cause::Full, "no id is free"))?;
        let mut client = start(id).map_err(failure).inspect_err(|_| shared.ids.release(id))?;
        for kind in &shared.dialect.kinds {
            _ = client
                .set_smoothing(&shared.dialect.def(kind.entity).name, Smoothing::Extrapolated);
        }
        Ok(Self {
            address,
            screen: Screen::default(),
            id,
            client,
            avatar: None,
            early: BTreeMap::new(),
            halts: BTreeMap::new(),
            age: Duration::ZERO,
            allowance: TokenBucket::new(PACKETS_PER_S, PACKETS_PER_S * BURST_S),
            next_frame: 0.0,
            fault: None,
        })
    }

    pub fn set_round_trip(&mut self, round_trip: Duration) {
        self.age = round_trip.min(MAX_ROUND_TRIP) / 2;
    }

    /// Gives up its ids, and returns its client, which has started to leave.
    pub fn part(mut self, shared: &mut Shared) -> Client {
        self.screen.clear(&mut shared.ids);
        shared.ids.release(self.id);
        self.client.close();
        self.client
    }

    pub fn receive(&mut self, bytes: &[u8], now: Seconds, shared: &mut Shared) {
        if !self.allowance.try_spend(now, 1.0) {
            let limit = format!("it sent over {PACKETS_PER_S} packets a second");
            self.fault = Some(Reason::new(Cause::Limit, limit));
        }
        self.next_frame = now;
        if self.fault.is_some() || self.take(bytes, now, &shared.dialect).is_none() {
            shared.stats.dropped_packets += 1;
        }
    }

    /// Runs a frame if one is due. An error means that the peer must go.
    pub fn update(&mut self, now: Seconds, shared: &mut Shared) -> Result<(), Reason> {
        if now < self.next_frame {
            return Ok(());
        }
        self.next_frame = now + FRAME;
        self.halt_what_is_late(now, &shared.dialect);
        self.client.update();
        while let Some(event) = self.client.poll_event() {
            self.handle(event, now, shared)?;
        }
        if let Some(avatar) = self.avatar {
            self.screen.refresh(&self.client, avatar, now, shared);
        }
        if self.screen.backlog() > MAX_QUEUED {
            return Err(Reason::new(Cause::Limit, "it does not keep up with what is sent to it"));
        }
        self.fault.take().map_or(Ok(()), Err)
    }

    /// Returns `None` for a packet that is dropped.
    fn take(&mut self, bytes: &[u8], now: Seconds, dialect: &Dialect) -> Option<()> {
        let packet = dialect.identify(bytes)?;
        let update = dialect.kinds[0].updates.iter().find(|packet_map| packet_map.packet == packet);
        match (update, self.avatar) {
            (Some(_), None) => {
                _ = self.early.insert(packet, bytes[..dialect.def(packet).size].into())
            }
            (Some(packet_map), Some(avatar)) => {
                self.take_update(avatar, packet_map, bytes, now, dialect)?
            }
            (None, _) => self.take_event(packet, bytes, dialect)?,
        }
        Some(())
    }

    fn take_update(
        &mut self,
        avatar: EntityId,
        packet_map: &PacketMap,
        bytes: &[u8],
        now: Seconds,
        dialect: &Dialect,
    ) -> Option<()> {
        let (index, packet) = (dialect.kinds[0].entity, dialect.def(packet_map.packet));
        let (def, mut state) = (dialect.def(index), self.client.entity(avatar)?.bytes().to_vec());
        for &(from, to) in &packet_map.fields {
            convert((&packet.leaves[from], bytes), (&def.leaves[to], &mut state));
        }
        let state = dialect.schema.record_at(index, &state);
        self.client.set_as_of(avatar, &state, &packet_map.groups, self.age).ok()?;
        let deadline = |group: usize| now + 1.0 / def.groups[group].rate_hz + HALT_AFTER;
        self.halts.extend(packet_map.groups.iter().map(|&group| (group, deadline(group))));
        Some(())
    }

    fn take_event(&mut self, packet: usize, bytes: &[u8], dialect: &Dialect) -> Option<()> {
        let event = dialect.event(packet, bytes, self.id)?;
        self.client.send(&dialect.schema.record_at(packet, &event)).ok()?;
        // The original shows its own shot only when the server sends it back.
        if !matches!(dialect.def(packet).role, Role::Event { to: Audience::Server, .. }) {
            self.screen.push(event);
        }
        Some(())
    }

    /// The server stops only a silent client's entities, and the gateway's client is never silent.
    /// So the gateway stops a silent peer's itself.
    fn halt_what_is_late(&mut self, now: Seconds, dialect: &Dialect) {
        let late = self.halts.extract_if(.., |_, deadline| *deadline <= now);
        let late: Vec<usize> = late.map(|(group, _)| group).collect();
        let entity = self.avatar.filter(|_| !late.is_empty()).and_then(|id| self.client.entity(id));
        let Some(entity) = entity else { return };

        let (id, index) = (entity.id(), dialect.kinds[0].entity);
        let (def, mut state) = (dialect.def(index), entity.bytes().to_vec());
        let quantities = late.iter().flat_map(|&group| &def.groups[group].quantities);
        for rate in quantities.flat_map(|quantity| quantity.rate).flatten() {
            def.leaves[rate].set_number(&mut state, 0.0);
        }
        let state = dialect.schema.record_at(index, &state);
        _ = self.client.set_as_of(id, &state, &late, Duration::ZERO);
    }

    fn handle(
        &mut self,
        event: ClientEvent,
        now: Seconds,
        shared: &mut Shared,
    ) -> Result<(), Reason> {
        match event {
            ClientEvent::Joined => self.join(now, shared)?,
            ClientEvent::Exited { entity, .. } | ClientEvent::Despawned { entity, .. } => {
                if self.avatar == Some(entity) {
                    return Err(Reason::new(Cause::Kicked, "the server took its entity away"));
                }
                self.screen.hide(entity, shared);
            }
            ClientEvent::Transferred { entity, owner, .. } => self.screen.set_owner(entity, owner),
            ClientEvent::Corrected { entity, .. } => self.screen.resend(entity),
            ClientEvent::Game(event) => _ = self.pass_on(&event, shared),
            ClientEvent::Disconnected(reason) => return Err(reason),
            _ => {}
        }
        Ok(())
    }

    fn join(&mut self, now: Seconds, shared: &mut Shared) -> Result<(), Reason> {
        let (dialect, index) = (&shared.dialect, shared.dialect.kinds[0].entity);
        let state = dialect.schema.record_at(index, &dialect.def(index).defaults);
        let avatar = self.client.spawn(&state).map_err(failure)?;
        self.avatar = Some(avatar);
        shared.ids.bind(self.id, avatar);
        shared.stats.joins += 1;
        for bytes in std::mem::take(&mut self.early).into_values() {
            shared.stats.dropped_packets += u64::from(self.take(&bytes, now, dialect).is_none());
        }
        self.screen.push(dialect.blank(dialect.welcome, self.id));
        self.client.entity(avatar).and_then(|entity| self.screen.show(&entity, shared));
        Ok(())
    }

    /// An event names its sender's entity, so one from a sender with none in view is not passed on.
    fn pass_on(&mut self, event: &GameEvent, shared: &mut Shared) -> Option<()> {
        let packet = shared.dialect.schema.model().index_of(event.kind())?;
        shared.dialect.def(packet).packet.as_ref()?;
        let id = match event.sender() {
            Some(sender) => self.screen.id_of(sender, &self.client, shared)?,
            None => self.id,
        };
        self.screen.push(shared.dialect.event(packet, event.bytes(), id)?);
        Some(())
    }
}

fn failure(error: Error) -> Reason {
    Reason::new(Cause::Other, error.to_string())
}
