//! What the fuzz targets run. Each takes any bytes, and panics only if Panzer is at fault.

mod browser;
mod datagrams;
mod gateway;
mod header;
mod invite;
mod relay;
mod rig;
mod save;
mod script;
mod websocket;
mod wire;
mod wiretap;

use panzer::internal::schema::model::{Leaf, StructDef};
use panzer::{EntityRef, LinkProfile, Schema};

/// One way in for bytes that cannot be trusted.
#[derive(Debug, Clone, Copy)]
pub struct Target {
    /// Its name in `fuzz/`.
    pub name: &'static str,
    /// Feeds it one input.
    pub run: fn(&[u8]),
    /// Valid inputs, to start mutating from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// The header parser, and a round trip on whatever parses.
pub const HEADER: Target = Target { name: "header", run: header::run, seeds: header::seeds };
/// The server's decoder, fed by a client that has joined.
pub const SERVER: Target =
    Target { name: "server", run: wire::run_server, seeds: wire::server_seeds };
/// The client's decoder, fed by the server that it has joined.
pub const CLIENT: Target =
    Target { name: "client", run: wire::run_client, seeds: wire::client_seeds };
/// The plain gateway, fed from both sides.
pub const GATEWAY: Target = Target { name: "gateway", run: gateway::run, seeds: gateway::seeds };
/// ENet's hosts, fed raw datagrams.
pub const DATAGRAMS: Target =
    Target { name: "datagrams", run: datagrams::run, seeds: datagrams::seeds };
/// QUIC and the relay, fed raw datagrams.
pub const RELAY: Target = Target { name: "relay", run: relay::run, seeds: relay::seeds };
/// The readers of invites, codes, keys and tickets.
pub const INVITE: Target = Target { name: "invite", run: invite::run, seeds: invite::seeds };
/// The reader of browsers' requests.
pub const BROWSER: Target = Target { name: "browser", run: browser::run, seeds: browser::seeds };
/// The reader of a WebSocket's request and frames.
pub const WEBSOCKET: Target =
    Target { name: "websocket", run: websocket::run, seeds: websocket::seeds };
/// The readers of saves, recordings and states.
pub const SAVE: Target = Target { name: "save", run: save::run, seeds: save::seeds };

/// Every target.
pub const TARGETS: [Target; 10] =
    [HEADER, SERVER, CLIENT, GATEWAY, DATAGRAMS, RELAY, INVITE, BROWSER, WEBSOCKET, SAVE];

/// With no jitter or loss, a handshake always takes the same short time.
fn steady_link() -> LinkProfile {
    "2,0,0".parse().expect("it is a link")
}

fn def<'a>(schema: &'a Schema, kind: &str) -> &'a StructDef {
    &schema.model().structs[schema.model().index_of(kind).expect("a kind is in its schema")]
}

fn check_finite(def: &StructDef, bytes: &[u8]) {
    for leaf in def.leaves.iter().filter(|leaf| leaf.is_float()) {
        assert!(leaf.number(bytes).is_finite(), "`{}.{}` is not finite", def.name, leaf.path);
    }
}

/// Checks an entity of a server whose rules never write a `@server` field.
fn check_entity(schema: &Schema, entity: &EntityRef) {
    let def = def(schema, entity.kind());
    check_finite(def, entity.bytes());
    for leaf in exact_leaves(def, true) {
        assert!(leaf.same(entity.bytes(), &def.defaults), "a client wrote `{}`", leaf.path);
    }
}

/// The server's leaves, or the owner's, that are neither rounded nor predicted.
fn exact_leaves(def: &StructDef, server: bool) -> impl Iterator<Item = &Leaf> {
    let groups =
        def.groups.iter().filter(move |it| it.server == server && it.quantities.is_empty());
    let leaves = groups.flat_map(|group| &group.leaves).map(|&leaf| &def.leaves[leaf]);
    leaves.filter(|leaf| leaf.step.is_none() && leaf.range.is_none())
}
