//! One client.

use panzer_core::client::{self, Client, Status};
use panzer_core::transport::Delivery;
use panzer_core::{EntityId, Error, View};
use panzer_invite::{Target, Trust};
use panzer_schema::Schema;
use serde_json::{Value, json};

use crate::Outcome;
use crate::calls::{Call, Settings};
use crate::events::{flatten, number};
use crate::wire::{News, Wire};

pub struct Player {
    core: Client,
    wire: Wire,
    /// When its first frame was. The core's time starts at 0.
    epoch: Option<f64>,
}

impl Player {
    pub fn new(schema: Schema, given: Settings, invite: &str) -> Result<Self, Error> {
        let usual = client::Settings::default();
        let settings = client::Settings {
            room: given.room.unwrap_or(usual.room),
            password: given.password.unwrap_or(usual.password),
            token: given.token.unwrap_or(usual.token),
            timeout: given.timeout.unwrap_or(usual.timeout),
            half_life: given.half_life.unwrap_or(usual.half_life),
            fixed_tick: given.fixed_tick.unwrap_or(usual.fixed_tick),
            input_delay: given.input_delay.unwrap_or(usual.input_delay),
        };
        settings.check()?;
        let mut core = Client::new(schema, settings);
        core.take_changed();
        if let Trust::Code(_) = Target::read(invite)?.trust {
            core.note_relay();
        }
        Ok(Self {
            core,
            wire: Wire::new(given.link.map(|it| it.parse()).transpose()?),
            epoch: None,
        })
    }

    pub fn answer(&mut self, call: Call, given: &[u8], bytes: &mut Vec<u8>) -> Outcome {
        let (core, id) = (&mut self.core, EntityId::new);
        let state = |core: &Client, kind: String| core.schema().decode(&kind, given);
        match call {
            Call::Connected => {
                self.wire.hear(News::Connected(given.try_into().unwrap_or_default()))
            }
            Call::Packet(true) => self.wire.hear(News::Packet(Delivery::Reliable, given.into())),
            Call::Packet(false) => self.wire.hear(News::Packet(Delivery::Unreliable, given.into())),
            Call::Disconnected => self.wire.hear(News::Disconnected),
            Call::Fail(why, text) => self.wire.hear(News::Failed(why.cause(), text)),

            Call::BeginFrame(now) => self.begin_frame(now),
            Call::NextTick => return Ok(self.next_tick(bytes)),
            Call::FinishTick(has_run) => core.finish_tick(has_run.then_some(given)),
            Call::EndFrame(failure) => {
                core.end_frame(failure.as_deref());
                return Ok(self.wire.commands(core, bytes));
            }
            Call::Changed => {
                return Ok(std::iter::from_fn(|| core.take_changed()).map(EntityId::get).collect());
            }
            Call::PollEvent => {
                return Ok(core.poll_event().map_or(Value::Null, |it| flatten(it, bytes)));
            }
            Call::Part(now) => {
                // The game may be leaving from the middle of a frame's ticks.
                core.end_frame(None);
                self.begin_frame(now);
                self.core.part();
                return self.answer(Call::EndFrame(None), given, bytes);
            }

            Call::Spawn(kind) => return Ok(core.spawn(&state(core, kind)?)?.get().into()),
            Call::Set(entity, kind) => core.set(id(entity), &state(core, kind)?)?,
            Call::Teleport(entity, kind) => core.teleport(id(entity), &state(core, kind)?)?,
            Call::Send(kind) => core.send(&state(core, kind)?)?,
            Call::Despawn(entity) => core.despawn(id(entity))?,
            Call::Take(entity) => return Ok(core.take(id(entity))?.into()),
            Call::Release(entity) => core.release(id(entity))?,
            Call::ChangeRoom(room) => core.change_room(&room)?,
            Call::AsOf(ago) => core.as_of(ago)?,
            Call::Simulate(kind) => core.simulate(&kind)?,
            Call::SetSmoothing(kind, mode, delay) => {
                core.set_smoothing(&kind, mode.with(delay)?)?
            }
            Call::ViewPoint(point) => core.set_view(View::Point(point))?,
            Call::ViewEntity(entity) => {
                core.set_view(entity.map(id).map_or(View::Own, View::Entity))?
            }
            Call::SetLink(link) => self.wire.link = link.map(|it| it.parse()).transpose()?,
            Call::Leave => core.close(),

            Call::Entities(kind) => return self.entities(kind.as_deref()),
            Call::Read(ids) => {
                return Ok(ids.into_iter().map(|it| self.read(id(it), bytes)).collect());
            }
            Call::Newest(entity) => bytes
                .extend(core.newest(id(entity)).ok_or(Error::NoSuchEntity(id(entity)))?.bytes()),
            Call::Owner(entity) => {
                return Ok(number(core.entity(id(entity)).and_then(|it| it.owner())));
            }
            Call::Position(entity) => {
                return Ok(json!(core.entity(id(entity)).and_then(|it| it.position())));
            }
            Call::Rooms => {
                return Ok(core
                    .rooms()
                    .iter()
                    .map(|it| json!({ "name": it.name, "clients": it.clients }))
                    .collect());
            }
            Call::Facts => return Ok(self.facts()),
        }
        Ok(Value::Null)
    }

    fn begin_frame(&mut self, now: f64) {
        let now = now - *self.epoch.get_or_insert(now);
        self.core.begin_frame(now);
        self.wire.deliver(&mut self.core, now);
        self.core.begin_simulation();
    }

    fn next_tick(&mut self, bytes: &mut Vec<u8>) -> Value {
        let schema = self.core.schema().clone();
        self.core.next_tick().map_or(Value::Null, |tick| {
            bytes.extend(&tick.state);
            let kind = &schema.model().structs[tick.struct_index].name;
            json!({ "kind": kind, "dt": tick.dt, "id": tick.id.get(), "time": tick.time, "replay": tick.replay })
        })
    }

    fn entities(&self, kind: Option<&str>) -> Outcome {
        kind.map(|kind| self.core.check_entity_kind(kind)).transpose()?;
        let chosen = self.core.entities().filter(|it| kind.is_none_or(|kind| it.kind() == kind));
        Ok(chosen.map(|it| it.id().get()).collect())
    }

    /// An entity's kind, and whether it is ours.
    fn read(&self, id: EntityId, bytes: &mut Vec<u8>) -> Value {
        self.core.entity(id).map_or(Value::Null, |entity| {
            bytes.extend(entity.bytes());
            json!([entity.kind(), entity.owner().is_some() && entity.owner() == self.core.id()])
        })
    }

    fn facts(&self) -> Value {
        let (core, status, stats) = (&self.core, self.core.status(), self.core.stats());
        let reason = if let Status::Disconnected(reason) = &status {
            Some(reason.to_string())
        } else {
            None
        };
        json!({
            "status": status.name(), "reason": reason, "id": number(core.id()), "room": core.room(),
            "leader": number(core.leader()), "serverTime": core.server_time(), "viewRadius": core.view_radius(),
            "stats": {
                "rtt": stats.rtt.as_secs_f64(), "jitter": stats.jitter.as_secs_f64(), "loss": stats.loss,
                "downBytesPerS": stats.down_bytes_per_s, "upBytesPerS": stats.up_bytes_per_s,
            },
        })
    }
}
