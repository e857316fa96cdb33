//! The names of clients, entities and requests.

use std::fmt;

/// A client, for as long as it is in a server. It survives a reconnection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId(u32);

/// An entity. It is the same on every machine, so events can carry it in a `uint64_t`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityId(u64);

/// One of a client's requests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(pub(crate) u64);

impl RequestId {
    /// Its number. A client counts them from 1.
    pub const fn get(self) -> u64 {
        self.0
    }
}

/// An entity id is its creator's id above a serial number, so a client can name its entities
/// without asking. Together they take 49 bits, which a Lua number holds exactly.
const SERIAL_BITS: u32 = 27;
const CLIENT_BITS: u32 = 22;

impl ClientId {
    /// The id with this number.
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// Its number. No client has 0.
    pub const fn get(self) -> u32 {
        self.0
    }

    pub(crate) fn next(self) -> Self {
        Self(self.0 % ((1 << CLIENT_BITS) - 1) + 1)
    }

    /// The id so many after this one.
    pub(crate) fn skipped(self, count: u32) -> Self {
        if count == 0 { self } else { Self(self.0 + count - 1).next() }
    }

    pub(crate) fn is_valid(self) -> bool {
        self.0 != 0 && self.0 >> CLIENT_BITS == 0
    }

    /// On the wire, 0 stands for the server.
    pub(crate) fn to_wire(id: Option<Self>) -> u64 {
        id.map_or(0, |id| id.0.into())
    }

    pub(crate) fn from_wire(number: u64) -> Option<Self> {
        (number != 0).then_some(Self(number as u32 % (1 << CLIENT_BITS)))
    }
}

impl EntityId {
    /// The id with this number.
    pub const fn new(number: u64) -> Self {
        Self(number)
    }

    /// Its number, which is below 2⁵³. No entity has 0.
    pub const fn get(self) -> u64 {
        self.0
    }

    /// The id that comes before the first that `creator` makes.
    pub(crate) fn base(creator: Option<ClientId>) -> Self {
        Self(ClientId::to_wire(creator) << SERIAL_BITS)
    }

    pub(crate) fn next(self) -> Self {
        let last_serial = (1 << SERIAL_BITS) - 1;
        Self((self.0 & !last_serial) + (self.0 & last_serial) % last_serial + 1)
    }

    /// The id that its creator makes so many after this one.
    pub(crate) fn skipped(self, count: u64) -> Self {
        let last_serial = (1 << SERIAL_BITS) - 1;
        let serial = ((self.0 & last_serial) + count) % last_serial;
        if count == 0 { self } else { Self((self.0 & !last_serial) + serial) }
    }

    /// The client that made it, unless the server did.
    pub(crate) fn creator(self) -> Option<ClientId> {
        ClientId::from_wire(self.0 >> SERIAL_BITS)
    }

    pub(crate) fn is_made_by(self, client: ClientId) -> bool {
        self.0 >> SERIAL_BITS == u64::from(client.0)
    }

    pub(crate) fn is_the_servers(self) -> bool {
        self.0 >> SERIAL_BITS == 0
    }

    /// How `client` names this entity in its updates: a small number for one that it made.
    pub(crate) fn handle_for(self, client: ClientId) -> u64 {
        self.0 ^ Self::base(Some(client)).0
    }

    pub(crate) fn from_handle(handle: u64, client: ClientId) -> Self {
        Self(Self(handle).handle_for(client))
    }

    pub(crate) fn is_valid(self) -> bool {
        self.0 != 0 && self.0 >> (SERIAL_BITS + CLIENT_BITS) == 0
    }
}

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_wrap_past_zero_and_keep_their_creator() {
        let last_client = ClientId((1 << CLIENT_BITS) - 1);
        assert_eq!(last_client.next(), ClientId(1));

        let base = EntityId::base(Some(last_client));
        let last_entity = EntityId(base.0 + (1 << SERIAL_BITS) - 1);
        assert!(last_entity.is_valid() && last_entity.is_made_by(last_client));
        assert_eq!(last_entity.next(), base.next());
    }
}
