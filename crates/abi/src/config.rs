//! Settings by name, so that new ones never change the ABI.

use std::ffi::c_void;
use std::time::Duration;

use panzer::{ClientConfig, Error, ServerConfig};

use crate::memory::{Text, bytes};
use crate::network::Network;
use crate::status::{Outcome, Status, duration, free, handle, need, status};

/// Settings for a client or a server. They are checked by panzer_client_connect and
/// panzer_server_bind.
#[derive(Default)]
pub struct Config {
    settings: Vec<Setting>,
}

struct Setting {
    name: String,
    value: Value,
}

enum Value {
    Number(f64),
    Bytes(Vec<u8>),
    Network(panzer::Network),
}

type Setter<C> = (&'static str, fn(C, &Setting) -> Outcome<C>);

const CLIENT_SETTINGS: &[Setter<ClientConfig>] = &[
    ("room", |config, given| Ok(config.room(given.text()?))),
    ("password", |config, given| Ok(config.password(given.text()?))),
    ("token", |config, given| Ok(config.token(given.text()?))),
    ("timeout", |config, given| Ok(config.timeout(given.seconds()?))),
    ("half_life", |config, given| Ok(config.half_life(given.seconds()?))),
    ("input_delay", |config, given| Ok(config.input_delay(given.seconds()?))),
    ("fixed_tick", |config, given| Ok(config.fixed_tick(given.flag()?))),
    ("link", |config, given| Ok(config.link(given.text()?.parse()?))),
    ("network", |config, given| Ok(config.network(given.network()?))),
];

const SERVER_SETTINGS: &[Setter<ServerConfig>] = &[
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
    ("list_rooms", |config, given| Ok(config.list_rooms(given.flag()?))),
    ("monitor", |config, given| Ok(config.monitor(given.text()?))),
    ("network", |config, given| Ok(config.network(given.network()?))),
    ("password", |config, given| Ok(config.password(given.text()?))),
    ("token_secret", |config, given| Ok(config.token_secret(given.bytes()?))),
    ("key_file", |config, given| Ok(config.key_file(given.text()?))),
    ("cert", |config, given| Ok(config.cert(given.text()?))),
    ("cert_key", |config, given| Ok(config.cert_key(given.text()?))),
    ("public_address", |config, given| Ok(config.public_address(given.text()?))),
    ("relay", |config, given| Ok(config.relay(given.text()?))),
    ("allowed_origins", |config, given| Ok(config.allowed_origins(given.text()?))),
    ("require_encryption", |config, given| Ok(config.require_encryption(given.flag()?))),
    ("token_audience", |config, given| Ok(config.token_audience(given.text()?))),
    ("approve_joins", |config, given| Ok(config.approve_joins(given.flag()?))),
    ("fixed_tick", |config, given| Ok(config.fixed_tick(given.flag()?))),
];

pub(crate) fn for_client(config: Option<&Config>) -> Outcome<ClientConfig> {
    build(config, "client", CLIENT_SETTINGS)
}

pub(crate) fn for_server(config: Option<&Config>) -> Outcome<ServerConfig> {
    build(config, "server", SERVER_SETTINGS)
}

fn build<C: Default>(config: Option<&Config>, whose: &str, setters: &[Setter<C>]) -> Outcome<C> {
    let mut settings = config.iter().flat_map(|config| &config.settings);
    settings.try_fold(C::default(), |built, setting| {
        look_up(setters, &setting.name, &format!("a {whose} has no setting"))?(built, setting)
    })
}

/// The entry called `name`, or an error that starts with `refusal` and lists the names.
pub(crate) fn look_up<T: Copy>(table: &[(&str, T)], name: &str, refusal: &str) -> Outcome<T> {
    let found = table.iter().find(|(known, _)| *known == name).map(|&(_, entry)| entry);
    found.ok_or_else(|| {
        let known: Vec<&str> = table.iter().map(|&(known, _)| known).collect();
        Error::Invalid(format!("{refusal} `{name}`; use one of: {}", known.join(", ")))
    })
}

impl Setting {
    fn must_be(&self, what: &str) -> Error {
        Error::Invalid(format!("the setting `{}` must be {what}", self.name))
    }

    fn bytes(&self) -> Outcome<&[u8]> {
        match &self.value {
            Value::Bytes(bytes) => Ok(bytes),
            _ => Err(self.must_be("text")),
        }
    }

    fn text(&self) -> Outcome<&str> {
        str::from_utf8(self.bytes()?).map_err(|_| self.must_be("UTF-8"))
    }

    fn number(&self) -> Outcome<f64> {
        match self.value {
            Value::Number(number) => Ok(number),
            _ => Err(self.must_be("a number")),
        }
    }

    fn network(&self) -> Outcome<&panzer::Network> {
        match &self.value {
            Value::Network(network) => Ok(network),
            _ => Err(self.must_be("a virtual network")),
        }
    }

    fn seconds(&self) -> Outcome<Duration> {
        duration(self.number()?, &format!("the setting `{}`", self.name))
    }

    fn whole(&self) -> Outcome<u32> {
        let number = self.number()?;
        let whole = Some(number as u32).filter(|&whole| f64::from(whole) == number);
        whole.ok_or_else(|| self.must_be(&format!("a whole number up to {}", u32::MAX)))
    }

    fn count(&self) -> Outcome<usize> {
        Ok(self.whole()? as usize)
    }

    fn flag(&self) -> Outcome<bool> {
        match self.whole() {
            Ok(flag @ (0 | 1)) => Ok(flag == 1),
            _ => Err(self.must_be("true or false")),
        }
    }
}

fn add(config: Option<&mut Config>, name: &Text, value: Value) -> Outcome<()> {
    put(config, name.get("setting's name")?.to_owned(), value)
}

fn put(config: Option<&mut Config>, name: String, value: Value) -> Outcome<()> {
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
    status(|| add(config, &name, Value::Number(value)))
}

/// Sets a text.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_config_set_text(
    config: Option<&mut Config>,
    name: Text,
    value: Text,
) -> Status {
    status(|| add(config, &name, Value::Bytes(value.get("setting's value")?.into())))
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
        add(config, &name, Value::Bytes(value.into()))
    })
}

/// Puts the client or server on a virtual network, where it opens no socket.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_config_set_network(
    config: Option<&mut Config>,
    network: Option<&Network>,
) -> Status {
    status(|| put(config, "network".into(), Value::Network(need(network, "network")?.0.clone())))
}

/// Frees a config. Clients and servers keep their own copy.
#[unsafe(no_mangle)]
pub extern "C" fn panzer_config_free(config: Option<Box<Config>>) {
    free(config);
}
