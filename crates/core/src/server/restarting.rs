//! A server that keeps its state: how it stops, and how the next one carries on.
//!
//! A stop reads what the clients have sent, lets the rules handle that, and then sends each client the rest
//! of its stream. The next server holds every client's place. When one resumes, both ends start a new
//! channel, and `client/restart.rs` makes up for what the old one did not deliver.

use std::collections::BTreeMap;

use panzer_schema::model::Version;

use super::Server;
use super::deferred::DeferredCommand;
use super::events::ServerEvent;
use super::gateway::Phase;
use crate::save::{self, Save, SavedServer, SavedSession, StreamProgress, hash};
use crate::time::{FrameTime, Seconds};
use crate::transport::Connection;
use crate::wire::control::Resume;
use crate::{ClientId, EntityId, Error, Reason};

/// After a crash the clock and the ids skip this far, past anything that was issued since the save.
const CRASH_SECONDS: Seconds = 6.0;
const CRASH_CLIENTS: u32 = 20_000;
const CRASH_ENTITIES: u64 = 1 << 20;
/// The clock counts no more of the time for which no server ran. No running client waits that long.
const MAX_DOWNTIME: Seconds = 3600.0;

/// A stop waits no longer for rules that do not poll.
const MAX_FINISHING_UPDATES: u32 = 8;

/// How far a server that keeps its state has got in stopping.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Stopping {
    /// It reads no more packets, and the rules handle what it has read.
    Finishing { updates: u32 },
    /// The clients have been told, and nothing changes any more.
    Stopped,
}

#[allow(missing_docs)]
impl Server {
    /// Whether it keeps its state, and has stopped changing that.
    pub fn has_stopped(&self) -> bool {
        self.stopping == Some(Stopping::Stopped)
    }

    /// All that the next server needs. `wall_time` counts from 1970.
    pub fn state(&self, wall_time: Seconds) -> Save {
        let open = self.rooms.names().filter_map(|name| self.open_key(name));
        let rooms: Vec<_> =
            open.map(|key| &self.rooms[key]).filter(|room| !room.is_closing).collect();
        let sessions =
            self.gateway.clients().filter_map(|it| Some((it.get(), self.saved_session(it)?)));
        let server = SavedServer {
            run: self.run,
            time: self.now(),
            wall_time,
            is_final: self.has_stopped(),
            last_client: self.gateway.last_client().get(),
            last_entity: self.rooms.last_spawned().get(),
            last_quick_room: self.rooms.quick_opened as u32,
            sessions: sessions.collect(),
            startup_spawns: rooms.iter().map(|room| room.startup_spawns.clone()).collect(),
        };
        let rooms = rooms.iter().map(|room| room.save()).collect();
        Save { catalog: self.catalog.clone(), rooms, server: Some(server) }
    }

    /// Makes a new server carry on from a state. Its clock must go on from [`Self::now`].
    pub fn restore(
        &mut self,
        Save { catalog, mut rooms, server }: Save,
        wall_time: Seconds,
    ) -> Result<(), Error> {
        let saved = server.ok_or_else(|| {
            Error::Invalid("the file has one room, and not a server's state".into())
        })?;
        let names = ["the last server", "this one"];
        if let Err(differences) =
            catalog.schema.outline().compare(self.catalog.schema.outline(), names)
        {
            let differences = differences.join("; ");
            tracing::warn!(
                differences,
                "the last server's clients cannot play with this schema: mark what is new with `@since`"
            );
        }
        let mut layer_names = self.layer_names();
        for room in &mut rooms {
            save::convert(&mut room.entities, &catalog, &self.catalog)?;
            layer_names.adopt(room)?;
        }
        self.set_layer_names(&layer_names);
        let downtime = (wall_time - saved.wall_time).clamp(0.0, MAX_DOWNTIME);
        let now =
            saved.time.max(0.0) + downtime.max(if saved.is_final { 0.0 } else { CRASH_SECONDS });
        self.frame_time = FrameTime { now, before: now, arrival: now };
        self.rooms.config.read_time.now = now;
        self.rooms.config.read_time.before = now;
        self.run = saved.run % u32::MAX + 1;

        for (room, startup_spawns) in rooms.into_iter().zip(saved.startup_spawns) {
            let key = self.rooms.open(&room.name);
            self.rooms[key].startup_spawns = startup_spawns;
            self.rooms[key].is_restored = true;
            self.install(key, room, BTreeMap::new());
            self.rooms[key].excuse_movement_since(saved.time);
        }
        let crashes = u32::from(!saved.is_final);
        let skipped = |id: EntityId| id.skipped(u64::from(crashes) * CRASH_ENTITIES);
        self.gateway
            .count_on_from(ClientId::new(saved.last_client).skipped(crashes * CRASH_CLIENTS));
        self.rooms.count_on_from(skipped(EntityId::new(saved.last_entity)));
        self.rooms.quick_opened =
            u64::from(saved.last_quick_room) + u64::from(crashes * CRASH_CLIENTS);
        for (client, restored) in saved.sessions {
            let client = ClientId::new(client);
            let Some(((room, member), session)) =
                self.find_member(client).zip(self.gateway.session_mut(client))
            else {
                continue;
            };
            let last_spawned =
                restored.last_spawned.map_or(EntityId::base(Some(client)), EntityId::new);
            session.last_spawned = Some(skipped(last_spawned));
            self.rooms[room]
                .member_mut(member)
                .await_resume(self.catalog.at(restored.schema_version.max(1)));
            session.restored = Some(Box::new(restored));
        }
        Ok(())
    }
}

impl Server {
    pub(super) fn begin_stop(&mut self) {
        if self.stopping.is_some() {
            return;
        }
        self.stopping = Some(Stopping::Finishing { updates: 0 });
        self.timers.cancel_all();
        self.arrivals.clear();
        for client in self.gateway.clients().collect::<Vec<_>>() {
            if let Err(reason) = self.read_remaining_messages(client) {
                self.disconnect(client, reason);
            }
        }
    }

    /// Tells the clients, once the rules have handled all that those have done.
    pub(super) fn stop_if_finished(&mut self) {
        let is_finished = self.deferred.is_empty()
            && self.events.is_empty()
            && self.gateway.departures.clients().next().is_none();
        let Some(Stopping::Finishing { updates }) = &mut self.stopping else { return };
        *updates += 1;
        if !is_finished && *updates < MAX_FINISHING_UPDATES {
            return;
        }
        self.stopping = Some(Stopping::Stopped);
        self.end_recordings();
        for client in self.gateway.clients().collect::<Vec<_>>() {
            let Some((room, member)) = self.find_member(client) else { continue };
            self.rooms[room].drain_member(member, &mut self.outgoing);
            if let Some(connection) = self.rooms[room].member_mut(member).channel_mut().detach() {
                self.gateway.announce_restart(connection, self.now(), &mut self.outgoing);
            }
        }
    }

    /// Takes back a running client whose channel was with an earlier run of the server.
    pub(super) fn resume_after_restart(
        &mut self,
        connection: Connection,
        resume: &Resume,
        credential: String,
        schema_version: Result<Version, Reason>,
    ) -> Result<(), Reason> {
        let (client, is_first) = (resume.client, self.gateway.check_restored(resume)?);
        let (catalog, Some((room, member))) =
            (self.catalog.at(schema_version?), self.find_member(client))
        else {
            return Ok(());
        };
        // If it has only missed the welcome, the new channel is as it left it.
        if is_first {
            self.gateway.revive(client, resume.secret, credential);
            self.in_room(room, |room| room.resume_member(member, catalog));
            self.counters.rejoins += 1;
            self.emit(ServerEvent::Rejoined { client, room: self.rooms[room].name().to_owned() });
            self.deferred.push(client, DeferredCommand::FinishRejoin);
        }
        self.move_session(connection, client, 0)?;
        self.send_welcome(room, member, Some(resume));
        Ok(())
    }

    fn saved_session(&self, client: ClientId) -> Option<SavedSession> {
        let ((room, member), session) =
            self.find_member(client).zip(self.gateway.session(client))?;
        let (member, channel) =
            (self.rooms[room].member(member), self.rooms[room].member(member).channel());
        match &session.restored {
            _ if matches!(session.phase, Phase::Leaving { .. }) => None,
            // It has missed whatever this run has sent it.
            Some(restored) if !channel.has_heard() => {
                let streams = StreamProgress { written: None, ..restored.streams };
                let last_spawned = session.last_spawned.map(EntityId::get);
                Some(SavedSession { streams, last_spawned, ..(**restored).clone() })
            }
            _ => Some(SavedSession {
                secret: hash(&session.secret?),
                has_ticket: session.has_ticket,
                schema_version: member.catalog().version(),
                last_spawned: session.last_spawned.map(EntityId::get),
                streams: StreamProgress {
                    run: self.run,
                    read: channel.stream_in.read(),
                    written: self.has_stopped().then(|| channel.stream_out.end()),
                },
            }),
        }
    }
}
