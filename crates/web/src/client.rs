//! The calls on one client.

use panzer_core::bindings::{
    self, CLIENT_SETTINGS, FlatEvent, LINK_STATS, Setting, SettingValue, look_up,
};
use panzer_core::client::{Client, FinalDelivery, Settings, Status};
use panzer_core::driver::{Driver, Endpoint};
use panzer_core::emulation::LinkProfile;
use panzer_core::{ClientId, EntityId, EntityRef, Error, Info, RoomInfo, Tick, View};
use panzer_invite::{Target, Trust};
use panzer_schema::{Record, Schema};

use crate::transport::BrowserTransport;
use crate::values::{Arguments, Results, Value};

pub struct WebClient {
    pub core: Client,
    driver: Driver,
    transport: BrowserTransport,
    /// The tick that is out.
    tick: Tick,
}

impl WebClient {
    /// Reads the invite, and then the name and the value of each setting.
    pub fn new(schema: Schema, given: &mut Arguments) -> Result<Self, Error> {
        let invite = given.text("the invite")?;
        let target = Target::read(invite)?;
        let settings =
            Settings { server_name: target.server_name_for_browsers(), ..read_settings(given)? };
        let link = settings.link;
        let mut core = Client::new(schema, settings);
        if let Trust::Code(_) = target.trust {
            core.note_relay();
        }
        Ok(Self::around(core, link))
    }

    pub fn around(mut core: Client, link: Option<LinkProfile>) -> Self {
        // The first call starts the list of changes.
        core.take_changed();
        Self {
            core,
            driver: Driver::default(),
            transport: BrowserTransport::new(link),
            tick: Tick::default(),
        }
    }

    pub fn call(
        &mut self,
        name: &str,
        given: &mut Arguments,
        out: &mut Results,
    ) -> Result<(), Error> {
        let Self { core, driver, transport, tick } = self;
        match name {
            "transport" => transport.report(given)?,
            "commands" => transport.take_commands(out),
            "beginUpdate" => driver.begin_update(core, transport.at(given.number("the time")?)),
            "nextTick" => {
                if driver.next_tick(core, transport.at(given.number("the time")?), tick) {
                    write_tick(tick, core.schema(), out);
                }
            }
            "emit" => tick.emit(&read_struct(core, given)?)?,
            "finishTick" => {
                let states = given.bytes().map(|states| tick.states = states.to_vec());
                core.finish_tick(states.map(|()| &*tick));
            }
            "noteExit" => core.note_exit(),
            "closeNow" => {
                core.close_now(driver, transport.at(given.number("the time")?));
                out.text(match core.final_delivery() {
                    FinalDelivery::Incomplete => "incomplete",
                    FinalDelivery::Sent => "sent",
                    FinalDelivery::Confirmed => "confirmed",
                });
            }
            "changed" => {
                while let Some(id) = core.take_changed() {
                    out.number(entity_number(id));
                }
            }
            "pollEvent" => {
                if let Some(event) = core.poll_event() {
                    write_event(&event.into(), out);
                }
            }

            "spawn" => out.number(entity_number(core.spawn(&read_struct(core, given)?)?)),
            "set" => core.set(given.entity()?, &read_struct(core, given)?)?,
            "teleport" => core.teleport(given.entity()?, &read_struct(core, given)?)?,
            "send" => core.send(&read_struct(core, given)?)?,
            "request" => out.number(core.request(&read_struct(core, given)?)?.get() as f64),
            "despawn" => core.despawn(given.entity()?)?,
            "take" => out.bool(core.take(given.entity()?)?),
            "release" => core.release(given.entity()?)?,
            "changeRoom" => {
                let room = given.text("a room's name")?;
                core.change_room(
                    room,
                    given.optional_text("a room's password")?.unwrap_or_default(),
                )?;
            }
            "quickJoin" => core.quick_join(read_info(given)?)?,
            "ticket" => out.text(core.ticket().as_deref()),
            "asOf" => core.as_of(given.number("the age of a write")?)?,
            "simulate" => core.simulate(given.text("the kind")?)?,
            "simulateTogether" => {
                let kinds = std::iter::from_fn(|| given.optional_text("a kind").transpose());
                core.simulate_together(&kinds.collect::<Result<Vec<_>, _>>()?)?;
            }
            "setSmoothing" => {
                let (kind, mode) = (given.text("the kind")?, given.text("the mode")?);
                core.set_smoothing(kind, bindings::smoothing(mode, given.number("the delay")?)?)?;
            }
            "viewOwn" => core.set_view(View::Own)?,
            "viewEntity" => core.set_view(View::Entity(given.entity()?))?,
            "viewPoint" => core.set_view(View::Point(given.numbers("a view's point")?))?,
            "setLink" => {
                transport.link = given.optional_text("the link")?.map(str::parse).transpose()?
            }
            "leave" => core.close(),
            "seek" => core.seek(given.number("the time")?)?,
            "setSpeed" => core.set_speed(given.number("the speed")?)?,
            "setStep" => core.set_step(given.number("the time that has passed")?)?,
            "rooms" => {
                for room in core.rooms() {
                    write_room(room, out);
                }
            }
            _ => read(core, name, given, out)?,
        }
        Ok(())
    }
}

/// The calls that change nothing.
fn read(core: &Client, name: &str, given: &mut Arguments, out: &mut Results) -> Result<(), Error> {
    match name {
        "entities" | "owned" => {
            let kind = given.optional_text("the kind")?;
            kind.map(|kind| core.check_entity_kind(kind)).transpose()?;
            let write = |entity: EntityRef| out.number(entity_number(entity.id()));
            if name == "owned" {
                core.owned(kind).for_each(write)
            } else {
                core.entities(kind).for_each(write)
            }
        }
        "get" => {
            if let Some(entity) = core.entity(given.entity()?) {
                out.bytes(entity.bytes());
                out.bool(entity.owner().is_some() && entity.owner() == core.id());
            }
        }
        "kind" => out.text(core.entity(given.entity()?).map(|it| it.kind())),
        "newest" => {
            let id = given.entity()?;
            out.bytes(core.newest(id).ok_or(Error::NoSuchEntity(id))?.bytes());
        }
        "owner" => {
            out.number(client_number(core.entity(given.entity()?).and_then(|it| it.owner())))
        }
        "position" => {
            for axis in
                core.entity(given.entity()?).and_then(|it| it.position()).into_iter().flatten()
            {
                out.number(axis);
            }
        }
        "status" => out.text(core.status().name()),
        "reason" => {
            if let Status::Disconnected(reason) = core.status() {
                out.text(&*reason.to_string());
            }
        }
        "id" => out.number(client_number(core.id())),
        "room" => out.text(core.room()),
        "leader" => out.number(client_number(core.leader())),
        "serverTime" => out.number(core.server_time()),
        "schemaVersion" => out.number(core.schema_version().map(f64::from)),
        "replayTime" => out.number(core.replay_time()?),
        "replayDuration" => out.number(core.replay_duration()?),
        "replaySave" => out.bytes(&core.replay_save()?[..]),
        "viewRadius" => out.number(core.view_radius()),
        "stats" => {
            for (name, stat) in LINK_STATS {
                out.text(&*camel_case(name));
                out.number(stat(&core.stats()));
            }
        }
        _ => return Err(Error::Invalid(format!("there is no call `{name}`"))),
    }
    Ok(())
}

fn read_settings(given: &mut Arguments) -> Result<Settings, Error> {
    let setters: Vec<_> =
        CLIENT_SETTINGS.iter().map(|&(name, set)| (camel_case(name), set)).collect();
    let mut settings = Settings::default();
    while let Some(name) = given.optional_text("a setting's name")? {
        let set = look_up(&setters, name, "a client has no setting")?;
        let value = match given.next() {
            Some(Value::Bool(on)) => SettingValue::Number(u8::from(on).into()),
            Some(Value::Number(number)) => SettingValue::Number(number),
            Some(Value::Text(text)) => SettingValue::Bytes(text.into()),
            Some(Value::Bytes(bytes)) => SettingValue::Bytes(bytes.into()),
            Some(Value::Entries) => SettingValue::Texts(read_info(given)?),
            Some(Value::Undefined) | None => continue,
        };
        set(&mut settings, &Setting { name: name.into(), value })?;
    }
    settings.check().map(|()| settings)
}

/// Reads keys and their values, up to the end or an `undefined`.
fn read_info(given: &mut Arguments) -> Result<Info, Error> {
    let mut info = Info::new();
    while let Some(key) = given.optional_text("a key")? {
        info.insert(key.into(), given.text("a value")?.into());
    }
    Ok(info)
}

/// Gives its name, clients, limit, lock, whether it has a password and the size of its info, and then that.
fn write_room(room: &RoomInfo, out: &mut Results) {
    out.text(&*room.name);
    out.number(room.clients as f64);
    out.number(room.max_clients.map(|most| most as f64));
    out.bool(room.locked);
    out.bool(room.has_password);
    out.number(room.info.len() as f64);
    for (key, value) in &room.info {
        out.text(&**key);
        out.text(&**value);
    }
}

/// Reads a struct's name and its bytes.
fn read_struct(core: &Client, given: &mut Arguments) -> Result<Record, Error> {
    Ok(core.schema().decode(given.text("a struct's name")?, given.bytes().unwrap_or_default())?)
}

/// Gives the name of its function's first struct, its states, its length, time and room, and whether it
/// is a replay and is rewound. Then comes each entity's id and the name of its struct.
fn write_tick(tick: &Tick, schema: &Schema, out: &mut Results) {
    let name = |index: usize| &*schema.model().structs[index].name;
    out.text(name(tick.function_index));
    out.bytes(&tick.states[..]);
    out.number(tick.dt);
    out.number(tick.time);
    out.text(tick.room());
    out.bool(tick.replay);
    out.bool(tick.rewound);
    for entity in &tick.entities {
        out.number(entity_number(entity.id));
        out.text(name(entity.struct_index));
    }
}

/// Gives its name, entity, client, request, time and struct, and then the name and the value of each text.
fn write_event(event: &FlatEvent, out: &mut Results) {
    out.text(event.name.as_str());
    out.number(event.entity.map(entity_number));
    out.number(client_number(event.client));
    out.number(event.request.map(|request| request.get() as f64));
    out.number(event.game.as_ref().map(|game| game.time().as_secs_f64()));
    out.bytes(
        event.game.as_ref().map(|game| game.bytes()).or(event.last.as_ref().map(Record::bytes)),
    );
    for (name, text) in &event.texts {
        out.text(*name);
        out.text(&**text);
    }
}

fn entity_number(id: EntityId) -> f64 {
    id.get() as f64
}

fn client_number(client: Option<ClientId>) -> Option<f64> {
    client.map(|client| client.get().into())
}

/// JavaScript's spelling of a name such as `half_life`.
fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_ascii_uppercase() + &word[1..])
}
