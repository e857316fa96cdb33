//! Settings by name, so that new ones never change the ABI.

use std::ffi::c_void;

use panzer::internal::core::bindings::{
    CLIENT_SETTINGS, ClientSetter, Setting, SettingValue, look_up,
};
use panzer::{ClientConfig, RoomOptions, ServerConfig};

use crate::memory::{Outcome, Text, bytes, entries, need};
use crate::network::Network;
use crate::status::{Status, free, handle, status};

/// Settings for a client or a server, or options for a room. They are checked by the call that takes them.
#[derive(Default)]
pub struct Config {
    settings: Vec<Setting>,
    network: Option<panzer::Network>,
}

type ServerSetter = fn(ServerConfig, &Setting) -> Outcome<ServerConfig>;

const SERVER_SETTINGS: &[(&str, ServerSetter)] = &[
    ("view_radius", |config, given| Ok(config.view_radius(given.number()?))),
    ("flush_hz", |config, given| Ok(config.flush_hz(given.number()?))),
    ("budget_bytes_per_s", |config, given| Ok(config.budget_bytes_per_s(given.whole()?))),
    ("timeout", |config, given| Ok(config.timeout(given.seconds()?))),
    ("max_clients", |config, given| Ok(config.max_clients(given.count()?))),
    ("max_clients_per_room", |config, given| Ok(config.max_clients_per_room(given.count()?))),
    ("max_rooms", |config, given| Ok(config.max_rooms(given.count()?))),
    ("max_entities_per_owner", |config, given| Ok(config.max_entities_per_owner(given.count()?))),
    ("max_controlled_per_owner", |config, given| {
        Ok(config.max_controlled_per_owner(given.count()?))
    }),
    ("max_persistent_per_room", |config, given| Ok(config.max_persistent_per_room(given.count()?))),
    ("oldest_schema", |config, given| Ok(config.oldest_schema(given.count()?))),
    ("list_rooms", |config, given| Ok(config.list_rooms(given.flag()?))),
    ("monitor", |config, given| Ok(config.monitor(given.text()?))),
    ("network", |_, given| Err(given.must_be("a virtual network"))),
    ("password", |config, given| Ok(config.password(given.text()?))),
    ("token_secret", |config, given| Ok(config.token_secret(given.bytes()?))),
    ("key_file", |config, given| Ok(config.key_file(given.text()?))),
    ("state", |config, given| Ok(config.state(given.text()?))),
    ("record", |config, given| Ok(config.record(given.text()?))),
    ("cert", |config, given| Ok(config.cert(given.text()?))),
    ("cert_key", |config, given| Ok(config.cert_key(given.text()?))),
    ("public_address", |config, given| Ok(config.public_address(given.text()?))),
    ("relay", |config, given| Ok(config.relay(given.text()?))),
    ("websocket", |config, given| Ok(config.websocket(given.text()?))),
    ("websocket_url", |config, given| Ok(config.websocket_url(given.text()?))),
    ("allowed_origins", |config, given| Ok(config.allowed_origins(given.text()?))),
    ("require_encryption", |config, given| Ok(config.require_encryption(given.flag()?))),
    ("token_audience", |config, given| Ok(config.token_audience(given.text()?))),
    ("approve_joins", |config, given| Ok(config.approve_joins(given.flag()?))),
    ("fixed_tick", |config, given| Ok(config.fixed_tick(given.flag()?))),
];

type RoomSetter = fn(RoomOptions, &Setting) -> Outcome<RoomOptions>;

const ROOM_OPTIONS: &[(&str, RoomSetter)] = &[
    ("max_clients", |options, given| Ok(options.max_clients(given.count()?))),
    ("password", |options, given| match given.flag() {
        Ok(false) => Ok(options.password("")),
        _ => Ok(options.password(given.text()?)),
    }),
    ("locked", |options, given| Ok(options.locked(given.flag()?))),
    ("listed", |options, given| Ok(options.listed(given.flag()?))),
    ("keep", |options, given| Ok(options.keep(given.flag()?))),
    ("info", |options, given| {
        Ok(given.optional_texts()?.into_iter().fold(options, RoomOptions::info))
    }),
];

pub(crate) fn for_room(config: Option<&Config>) -> Outcome<RoomOptions> {
    let mut built = RoomOptions::default();
    for setting in config.iter().flat_map(|config| &config.settings) {
        built = look_up(ROOM_OPTIONS, &setting.name, "a room has no option")?(built, setting)?;
    }
    Ok(built)
}

pub(crate) fn for_client(config: Option<&Config>) -> Outcome<ClientConfig> {
    let mut built = ClientConfig::default();
    let Some(Config { settings, network }) = config else { return Ok(built) };
    let by_handle: ClientSetter = |_, given| Err(given.must_be("a virtual network"));
    let setters = [CLIENT_SETTINGS, &[("network", by_handle)]].concat();
    for setting in settings {
        look_up(&setters, &setting.name, "a client has no setting")?(
            built.settings_mut(),
            setting,
        )?;
    }
    Ok(network.iter().fold(built, ClientConfig::network))
}

pub(crate) fn for_server(config: Option<&Config>) -> Outcome<ServerConfig> {
    let mut built = ServerConfig::default();
    let Some(Config { settings, network }) = config else { return Ok(built) };
    for setting in settings {
        built =
            look_up(SERVER_SETTINGS, &setting.name, "a server has no setting")?(built, setting)?;
    }
    Ok(network.iter().fold(built, ServerConfig::network))
}

fn add(config: Option<&mut Config>, name: &Text, value: SettingValue) -> Outcome<()> {
    let name = name.get("setting's name")?.to_owned();
    let settings = &mut need(config, "config")?.settings;
    settings.retain(|setting| setting.name != name);
    settings.push(Setting { name, value });
    Ok(())
}

/// A config with every setting at its default.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_config_new() -> Option<Box<Config>> {
    handle(|| Ok(Config::default()))
}

/// Sets a number, a time in seconds, or a switch as true or false.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_config_set_number(
    config: Option<&mut Config>,
    name: Text,
    value: f64,
) -> Status {
    status(|| add(config, &name, SettingValue::Number(value)))
}

/// Sets a text.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_config_set_text(
    config: Option<&mut Config>,
    name: Text,
    value: Text,
) -> Status {
    status(|| add(config, &name, SettingValue::Bytes(value.get("setting's value")?.into())))
}

/// Sets a text by its size, or a secret that is not text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_config_set_bytes(
    config: Option<&mut Config>,
    name: Text,
    value: *const c_void,
    size: usize,
) -> Status {
    status(|| {
        // SAFETY: the header asks for `size` bytes.
        let value = unsafe { bytes(value, size, "setting's value") }?;
        add(config, &name, SettingValue::Bytes(value.into()))
    })
}

/// Sets a table of texts, such as "quick_join" or "info". `texts` has a key and then a value for each of `count` entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn panzer_config_set_texts(
    config: Option<&mut Config>,
    name: Text,
    texts: *const Text,
    count: usize,
) -> Status {
    // SAFETY: the header asks for two texts for each entry.
    status(|| add(config, &name, SettingValue::Texts(unsafe { entries(texts, count) }?)))
}

/// Puts the client or server on a virtual network, where it opens no socket.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_config_set_network(
    config: Option<&mut Config>,
    network: Option<&Network>,
) -> Status {
    status(|| {
        need(config, "config")?.network = Some(need(network, "network")?.0.clone());
        Ok(())
    })
}

/// Frees a config. Clients and servers keep their own copy.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_config_free(config: Option<Box<Config>>) {
    free(config);
}
