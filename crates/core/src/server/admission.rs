//! From a new connection to a client in a room, and back out.

use std::net::SocketAddr;

use subtle::ConstantTimeEq;

use super::session::Session;
use super::world::check_room_name;
use super::{Deferred, JoinRequest, Server, ServerEvent};
use crate::catalog::Catalog;
use crate::limits::ADMISSION_S;
use crate::time::Seconds;
use crate::wire::Malformed;
use crate::wire::control::{Control, Hello, Resume, Secret, VERSION, Welcome};
use crate::{Cause, ClientId, Delivery, Error, Reason};

/// The room of a client that names none.
const DEFAULT_ROOM: &str = "lobby";
/// How long a goodbye is given to arrive before the connection is cut.
const PARTING_S: Seconds = 2.0;

/// What a credential entitles its bearer to.
#[derive(Debug, Default)]
pub struct Pass {
    /// Who it is.
    pub player: Option<String>,
    /// The only room that it may join.
    pub room: Option<String>,
}

/// Checks a password or token. The error is shown to the client.
pub type Doorman = Box<dyn Fn(&str) -> Result<Pass, String> + Send>;

/// One transport connection.
pub(super) struct Peer {
    pub stage: Stage,
    since: Seconds,
    address: SocketAddr,
    secret: Secret,
}

pub(super) enum Stage {
    Greeting,
    Waiting(Box<JoinRequest>),
    /// With its session's key.
    Playing(usize),
    Parting,
}

impl Server {
    /// The transport has a new connection. `secret` must be unguessable.
    pub fn handle_connect(&mut self, peer: usize, address: SocketAddr, secret: [u8; 16]) {
        self.handle_disconnect(peer);
        if self.peers.len() <= peer {
            self.peers.resize_with(peer + 1, || None);
        }
        let since = self.world.now;
        self.peers[peer] = Some(Peer { stage: Stage::Greeting, since, address, secret });
    }

    /// The transport has lost a connection. Its client may still resume.
    pub fn handle_disconnect(&mut self, peer: usize) {
        if let Some(Peer { stage: Stage::Playing(me), .. }) =
            self.peers.get_mut(peer).and_then(Option::take)
        {
            self.sessions[me].peer = None;
        }
    }

    /// Lets in a client that waits for approval.
    pub fn accept(&mut self, client: ClientId) -> Result<(), Error> {
        let (peer, request) = self.waiting(client).ok_or(Error::NoSuchClient(client))?;
        self.seat(peer, request.clone()).map_err(|reason| {
            self.turn_away(peer, &reason);
            Error::Limit(reason.to_string())
        })
    }

    /// Removes a client, or refuses one that waits for approval.
    pub fn kick(&mut self, client: ClientId, text: &str) -> Result<(), Error> {
        let reason = Reason::new(Cause::Kicked, text);
        match self.waiting(client) {
            Some((peer, _)) => self.turn_away(peer, &reason),
            None => self.session_key(client).map(|_| self.expel(client, reason))?,
        }
        Ok(())
    }

    /// Stops admitting, and tells everyone why they must go.
    pub fn shut_down(&mut self, text: &str) {
        let reason = Reason::new(Cause::Shutdown, text);
        // Goodbyes first, or each client would be sent the despawns of all who went before it.
        for peer in 0..self.peers.len() {
            match self.peers[peer] {
                Some(Peer { stage: Stage::Playing(me), .. }) => self.say_goodbye(me, &reason),
                Some(Peer { stage: Stage::Greeting | Stage::Waiting(_), .. }) => {
                    self.turn_away(peer, &reason)
                }
                _ => {}
            }
        }
        for client in self.sessions.iter().map(|(_, session)| session.id).collect::<Vec<_>>() {
            self.expel(client, reason.clone());
        }
        self.farewell = Some(reason);
    }

    /// Whether it has no connection of any kind, and no client that might resume.
    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty() && self.peers.iter().all(Option::is_none)
    }

    pub(super) fn handle_greeting(&mut self, peer: usize, packet: &[u8]) -> Result<(), Reason> {
        match Control::read(packet)? {
            Control::Hello(hello) => match (&self.farewell, &hello.resume) {
                (Some(farewell), _) => Err(farewell.clone()),
                (None, Some(resume)) => self.resume(peer, resume),
                (None, None) => self.consider(peer, &hello),
            },
            Control::Foreign { version } => {
                let text = format!("the client speaks protocol {version} and the server {VERSION}");
                Err(Reason::new(Cause::Version, text))
            }
            _ => Err(Malformed("a packet before the greeting").into()),
        }
    }

    fn consider(&mut self, peer: usize, hello: &Hello) -> Result<(), Reason> {
        let denied = |text: String| Reason::new(Cause::Denied, text);
        let pass = (self.doorman)(hello.credential).map_err(denied)?;
        let room = match (pass.room.as_deref(), hello.room) {
            (Some(only), asked) if asked.is_empty() || asked == only => only,
            (Some(only), _) => return Err(denied(format!("the token is for room {only:?}"))),
            (None, "") => DEFAULT_ROOM,
            (None, asked) => asked,
        };
        check_room_name(room).map_err(|error| denied(error.to_string()))?;
        compare_schemas(&self.world.catalog, &hello.kinds)?;
        self.check_places(room)?;

        self.last_client = self.last_client.next();
        while self.session_keys.contains_key(&self.last_client) {
            self.last_client = self.last_client.next();
        }
        let (client, address) = (self.last_client, self.peer_mut(peer).address);
        let (room, credential) = (room.to_owned(), hello.credential.to_owned());
        let request = JoinRequest { client, address, room, player: pass.player, credential };
        if !self.settings.approve_joins {
            return self.seat(peer, request);
        }
        self.enter(peer, Stage::Waiting(Box::new(request.clone())));
        self.events.push_sized(ServerEvent::JoinRequest(request), hello.credential.len());
        Ok(())
    }

    fn check_places(&self, room: &str) -> Result<(), Reason> {
        let settings = &self.settings;
        let text = match self.world.room(room) {
            _ if self.sessions.len() >= settings.max_clients => {
                format!("the server is full: it takes {} clients", settings.max_clients)
            }
            Some(found) if found.members.len() >= settings.max_clients_per_room => {
                format!("room {room:?} is full: it takes {} clients", settings.max_clients_per_room)
            }
            None if self.world.rooms.len() >= settings.max_rooms => {
                format!("the server has no room to spare: it takes {}", settings.max_rooms)
            }
            _ => return Ok(()),
        };
        Err(Reason::new(Cause::Full, text))
    }

    fn seat(&mut self, peer: usize, request: JoinRequest) -> Result<(), Reason> {
        let JoinRequest { client, address, room: name, player, .. } = request;
        self.check_places(&name)?;
        if self.world.room(&name).is_none() {
            self.events.push(ServerEvent::RoomOpened { room: name.clone() });
        }
        let (room, identity) =
            (self.world.open_room(&name, false), (client, self.peer_mut(peer).secret, address));
        let me = self.sessions.insert(Session::new(
            identity,
            player,
            room,
            &self.settings,
            self.world.now,
        ));
        self.session_keys.insert(client, me);
        self.world.rooms[room].members.insert(me);
        self.attach(peer, me);

        self.counters.joins += 1;
        self.counters.clients_peak = self.counters.clients_peak.max(self.sessions.len());
        self.deferred.push_back(Deferred::Welcome(client));
        self.events.push(ServerEvent::Joined { client, room: name });
        Ok(())
    }

    fn resume(&mut self, peer: usize, resume: &Resume) -> Result<(), Reason> {
        let known = self.session_key(resume.client).ok();
        let me = known.filter(|&me| self.sessions[me].secret.ct_eq(&resume.secret).into());
        let me = me.ok_or_else(|| {
            Reason::new(Cause::TimedOut, "the link was down too long, or the server has restarted")
        })?;
        self.sessions[me].link.stream_out.resume(resume.received)?;
        if let Some(old) = self.sessions[me].peer {
            self.hang_up(old);
        }
        self.attach(peer, me);
        self.counters.resumes += 1;
        Ok(())
    }

    fn attach(&mut self, peer: usize, me: usize) {
        self.enter(peer, Stage::Playing(me));
        let address = self.peer_mut(peer).address;
        let session = &mut self.sessions[me];
        (session.peer, session.address) = (Some(peer), address);
        let welcome = Control::Welcome(Welcome {
            client: session.id,
            secret: session.secret,
            time: self.world.now,
            received: session.link.stream_received(),
            entity_limit: self.settings.max_entities_per_owner as u64,
            view_radius: self.settings.view_radius,
            room: &self.world.rooms[session.room].name,
        });
        self.outgoing.send(peer, Delivery::Reliable, |packet| welcome.write(packet));
    }

    /// Refuses a peer that was never admitted.
    pub(super) fn turn_away(&mut self, peer: usize, reason: &Reason) {
        let (address, cause) = (self.peer_mut(peer).address, reason.cause());
        tracing::debug!(%address, cause = cause.name(), reason = reason.to_string(), "refused");
        *self.counters.partings.entry(cause).or_default() += 1;
        self.part(peer, reason);
    }

    /// Sends a goodbye. The peer hangs up when it has it.
    pub(super) fn part(&mut self, peer: usize, reason: &Reason) {
        let goodbye = Control::Goodbye(reason.clone());
        self.outgoing.send(peer, Delivery::Reliable, |packet| goodbye.write(packet));
        self.enter(peer, Stage::Parting);
    }

    pub(super) fn hang_up(&mut self, peer: usize) {
        self.handle_disconnect(peer);
        self.outgoing.hang_up(peer);
    }

    pub(super) fn tend_peers(&mut self) {
        for peer in 0..self.peers.len() {
            let Some(Peer { stage, since, .. }) = &self.peers[peer] else { continue };
            let age = self.world.now - since;
            match stage {
                Stage::Greeting | Stage::Waiting(_) if age > ADMISSION_S => {
                    let text = format!("not admitted within {ADMISSION_S} s");
                    self.turn_away(peer, &Reason::new(Cause::TimedOut, text));
                }
                Stage::Parting if age > PARTING_S => self.hang_up(peer),
                _ => {}
            }
        }
    }

    fn waiting(&self, client: ClientId) -> Option<(usize, &JoinRequest)> {
        self.peers.iter().enumerate().find_map(|(number, peer)| match &peer.as_ref()?.stage {
            Stage::Waiting(request) if request.client == client => Some((number, &**request)),
            _ => None,
        })
    }

    fn enter(&mut self, peer: usize, stage: Stage) {
        let now = self.world.now;
        let peer = self.peer_mut(peer);
        (peer.stage, peer.since) = (stage, now);
    }

    fn peer_mut(&mut self, peer: usize) -> &mut Peer {
        self.peers[peer].as_mut().expect("only connected peers are greeted or parted from")
    }
}

/// Names the first struct on which a client and the server disagree.
fn compare_schemas(catalog: &Catalog, theirs: &[(&str, u64)]) -> Result<(), Reason> {
    let ours: Vec<(&str, u64)> =
        catalog.defs().map(|def| (def.name.as_str(), def.fingerprint)).collect();
    if ours == theirs {
        return Ok(());
    }
    let has = |kinds: &[(&str, u64)], name: &str| kinds.iter().any(|kind| kind.0 == name);
    let difference = match ours.iter().find(|kind| !theirs.contains(kind)) {
        Some((name, _)) if has(theirs, name) => format!("struct `{name}` differs"),
        Some((name, _)) => format!("the client has no `{name}`"),
        None => match theirs.iter().find(|kind| !has(&ours, kind.0)) {
            Some((name, _)) => format!("the server has no `{name}`"),
            None => "the client lists its structs out of order".to_owned(),
        },
    };
    Err(Reason::new(Cause::Schema, format!("the schemas do not match: {difference}")))
}
