//! How a connection becomes a member of a room: the hello, the rules' approval, and resuming.

use panzer_schema::model::Version;

use super::Server;
use super::deferred::DeferredCommand;
use super::events::{JoinRequest, ServerEvent};
use super::gateway::{Arrival, ConnectionState, PendingClient, Phase, Request, Session};
use super::keys::{MemberKey, RoomKey};
use super::placement::Seeker;
use super::rejoining::Predecessor;
use super::room::Member;
use crate::transport::{Connection, ConnectionId};
use crate::wire::Malformed;
use crate::wire::control::{Control, Restart, Resume, Welcome};
use crate::wire::rooms::Destination;
use crate::{Cause, ClientId, EntityId, Reason};

impl Server {
    pub(super) fn receive_hello(&mut self, connection: Connection, packet: &[u8]) {
        // After its hello, a client says nothing more but goodbye.
        if self.arrivals.iter().any(|it| it.connection.id == connection.id) {
            return self.refuse_connection(connection.id, &Reason::left());
        }
        match self.gateway.read_hello(packet, &self.settings, &self.catalog) {
            Ok(Request::Join(hello)) => {
                let arrival = Arrival { connection, hello, since: self.now() };
                // No command of the earlier run may be left to carry out when this one takes over.
                match self.ticket_holder(&arrival.hello) {
                    Some(_) => self.arrivals.push(arrival),
                    None => self.handle_arrival(arrival),
                }
            }
            Ok(Request::Resume { resume, credential, schema_version }) => {
                let resumed = match resume.run == self.run {
                    true => self.resume(connection, &resume).map(|()| self.counters.resumes += 1),
                    false => {
                        self.resume_after_restart(connection, &resume, credential, schema_version)
                    }
                };
                resumed.unwrap_or_else(|reason| self.refuse_connection(connection.id, &reason));
            }
            Err(reason) => self.refuse_connection(connection.id, &reason),
        }
    }

    /// Looks again at the hellos that have had to wait.
    pub(super) fn retry_arrivals(&mut self) {
        for arrival in std::mem::take(&mut self.arrivals) {
            if let Some(ConnectionState::AwaitingHello { .. }) =
                self.gateway.connection(arrival.connection.id)
            {
                self.handle_arrival(arrival);
            }
        }
    }

    fn handle_arrival(&mut self, arrival: Arrival) {
        match self.try_arrival(&arrival) {
            Ok(true) => {}
            Ok(false) => self.arrivals.push(arrival),
            Err(reason) => self.refuse_connection(arrival.connection.id, &reason),
        }
    }

    /// Returns false if it must wait.
    fn try_arrival(&mut self, arrival: &Arrival) -> Result<bool, Reason> {
        let &Arrival { connection, ref hello, .. } = arrival;
        // A client that has had no answer dials again, and must not get a second session.
        if let Some(client) = self.gateway.client_with_nonce(hello.nonce) {
            let Some(earlier) = self.awaiting_approval(client) else {
                return self.repeat_welcome(connection, client).map(|()| true);
            };
            self.gateway.disconnect(earlier);
            self.outgoing.hang_up(earlier);
        }
        match self.find_predecessor(arrival) {
            Predecessor::Unknown => Ok(false),
            Predecessor::Gone(client) => {
                self.rejoin(client, arrival);
                Ok(true)
            }
            Predecessor::None => self.join(connection, hello.join.clone()?, hello.schema_version),
        }
    }

    /// The connection of a client that waits for the rules to approve its join.
    pub(super) fn awaiting_approval(&self, client: ClientId) -> Option<ConnectionId> {
        match self.gateway.session(client)?.phase {
            Phase::AwaitingApproval { connection, .. } => Some(connection.id),
            _ => None,
        }
    }

    /// Lets in a client that the rules have accepted, if there is still a place for it. If a quick join now
    /// leads to another room, they are asked again.
    pub(super) fn approve_join(&mut self, client: ClientId) -> Result<(), Reason> {
        let Some(Session {
            phase: Phase::AwaitingApproval { connection, room, destination, .. },
            identity,
            ..
        }) = self.gateway.session(client)
        else {
            return Ok(());
        };
        let (connection, approved) = (*connection, room.clone());
        let (destination, only_room) = (destination.clone(), identity.only_room.clone());
        let chosen = self.choose_first_room(connection, &destination, only_room.as_deref())?;
        if chosen == approved {
            self.open_destination(&chosen, &destination, true);
            self.admit(client, connection, &chosen);
        } else {
            self.ask_rules_about_join(client, chosen);
        }
        Ok(())
    }

    fn admit(&mut self, client: ClientId, connection: Connection, room: &str) {
        let Some(session) = self.gateway.session(client) else { return };
        let (identity, catalog) =
            (session.identity.clone(), self.catalog.at(session.schema_version));
        let mut member = Member::new(client, identity, catalog, &self.settings, self.now());
        member.attach(connection);
        let (room, member) = self.enter_room(member, room, false);
        self.counters.joins += 1;
        self.send_welcome(room, member, None);
    }

    fn ask_rules_about_join(&mut self, client: ClientId, chosen: String) {
        let Some(Session {
            phase: Phase::AwaitingApproval { connection, room, .. },
            identity,
            credential,
            ..
        }) = self.gateway.session_mut(client)
        else {
            return;
        };
        room.clone_from(&chosen);
        let (address, player, credential) =
            (connection.address, identity.player.clone(), credential.clone());
        self.emit(ServerEvent::JoinRequest(JoinRequest {
            client,
            address,
            room: chosen,
            player,
            credential,
        }));
    }

    /// Refuses a connection that was never admitted.
    pub(super) fn refuse_connection(&mut self, id: ConnectionId, reason: &Reason) {
        self.counters.count_disconnect(reason.cause());
        self.gateway.close(id, reason, self.now(), &mut self.outgoing);
    }

    /// Puts a client into the room with this name, which is made if need be.
    pub(super) fn enter_room(
        &mut self,
        member: Member,
        name: &str,
        is_moving: bool,
    ) -> (RoomKey, MemberKey) {
        let (client, room) = (member.id(), self.open_for_client(name));
        self.gateway.set_playing(client, room);
        self.deferred.push(client, DeferredCommand::ActivateView);
        let has_place = is_moving && self.place_held_for(client, name).is_some();
        let member = self.in_room(room, |room| room.add_member(member, has_place));
        self.rooms.reindex(room);
        (room, member)
    }

    /// Ends a member's connection, if it has one. Its session goes on.
    pub(super) fn hang_up(&mut self, room: RoomKey, member: MemberKey) {
        if let Some(connection) = self.rooms[room].member_mut(member).channel_mut().detach() {
            self.gateway.disconnect(connection);
            self.outgoing.hang_up(connection);
        }
    }

    /// Opens a session for a new client. Returns false if it must wait.
    fn join(
        &mut self,
        connection: Connection,
        hello: PendingClient,
        schema_version: Version,
    ) -> Result<bool, Reason> {
        let destination = hello.destination.clone();
        let room =
            self.choose_first_room(connection, &destination, hello.identity.only_room.as_deref())?;
        if self.rooms.fresh.contains(&room) {
            return Ok(false);
        }
        let client = self.gateway.open(connection, hello, schema_version, room.clone(), self.now());
        if self.settings.approves_joins() {
            self.ask_rules_about_join(client, room);
        } else {
            self.open_destination(&room, &destination, false);
            self.admit(client, connection, &room);
        }
        Ok(true)
    }

    /// Moves a session whose client has missed its welcome onto a new connection.
    fn repeat_welcome(&mut self, connection: Connection, client: ClientId) -> Result<(), Reason> {
        let has_played = |(room, member)| self.rooms[room].member(member).channel().has_heard();
        match self
            .gateway
            .session(client)
            .filter(|_| !self.find_member(client).is_some_and(has_played))
        {
            Some(&Session { secret: Some(secret), .. }) => {
                self.resume(connection, &Resume { client, secret, received: 0, run: self.run })
            }
            _ => Err(Malformed("a hello from a client that has joined").into()),
        }
    }

    fn resume(&mut self, connection: Connection, resume: &Resume) -> Result<(), Reason> {
        self.gateway.check_resume(resume)?;
        let Some((room, member)) = self.find_member(resume.client) else { return Ok(()) };
        self.move_session(connection, resume.client, resume.received)?;
        self.send_welcome(room, member, None);
        Ok(())
    }

    /// Moves a session onto a new connection, whose client has `received` so much of the stream.
    pub(super) fn move_session(
        &mut self,
        connection: Connection,
        client: ClientId,
        received: u64,
    ) -> Result<(), Reason> {
        let Some((room, member)) = self.find_member(client) else { return Ok(()) };
        self.rooms[room].member_mut(member).channel_mut().stream_out.resume(received)?;
        self.hang_up(room, member);
        self.gateway.attach(connection.id, client);
        self.rooms[room].member_mut(member).attach(connection);
        Ok(())
    }

    fn choose_first_room(
        &mut self,
        connection: Connection,
        destination: &Destination,
        only_room: Option<&str>,
    ) -> Result<String, Reason> {
        let max_clients = self.settings.max_clients;
        if self.gateway.staying_count() >= max_clients {
            return Err(Reason::new(
                Cause::Full,
                format!("the server is full: it takes {max_clients} clients"),
            ));
        }
        self.choose_room(&Seeker {
            destination,
            only_room,
            present: None,
            address: connection.address,
        })
    }

    /// `restarted` is how a client has asked to resume with an earlier run of the server.
    pub(super) fn send_welcome(
        &mut self,
        room: RoomKey,
        member: MemberKey,
        restarted: Option<&Resume>,
    ) {
        self.counters.clients_peak = self.counters.clients_peak.max(self.gateway.staying_count());
        let (room, member) = (&self.rooms[room], self.rooms[room].member(member));
        let Some(session) = self.gateway.session(member.id()) else { return };
        let restart = restarted.zip(session.restored.as_ref()).map(|(resume, saved)| {
            let streams = Some(saved.streams).filter(|it| it.run == resume.run);
            Restart {
                read: streams.map_or(0, |it| it.read),
                is_complete: streams.and_then(|it| it.written) == Some(resume.received),
                last_spawned: saved.last_spawned.map(EntityId::new),
            }
        });
        let last_spawned = self
            .rooms
            .last_loaded_by(member.id())
            .max(session.last_spawned.unwrap_or(EntityId::new(0)));
        let welcome = Welcome {
            client: member.id(),
            secret: session.secret.unwrap_or_default(),
            time: self.now(),
            received: member.channel().stream_in.received(),
            entity_limit: self.settings.max_entities_per_owner as u64,
            controlled_limit: self.settings.max_controlled_per_owner as u64,
            view_radius: self.settings.view_radius,
            room: room.name(),
            leader: room.leader(),
            server_name: &self.settings.server_name,
            schema_version: member.catalog().version(),
            rejoined: session.has_rejoined.then_some(last_spawned),
            run: self.run,
            restart,
        };
        member.channel().send_control(&Control::Welcome(welcome), &mut self.outgoing);
    }
}
