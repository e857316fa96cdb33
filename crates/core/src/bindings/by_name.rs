//! Settings, modes and statistics by name, so that a new one changes no binding.

use std::time::Duration;

use crate::client::{Settings, Smoothing};
use crate::{Error, Info, LinkStats};

/// What a binding has given for a setting. A switch is the number 0 or 1.
#[derive(Debug, Clone)]
#[allow(missing_docs)]
pub enum SettingValue {
    Number(f64),
    Bytes(Vec<u8>),
    Texts(Info),
}

/// One setting, as a binding has given it. Each method reads it as one type, or says what it must be.
#[derive(Debug, Clone)]
#[allow(missing_docs)]
pub struct Setting {
    pub name: String,
    pub value: SettingValue,
}

/// Applies one setting.
pub type ClientSetter = fn(&mut Settings, &Setting) -> Result<(), Error>;

/// A client's settings.
pub const CLIENT_SETTINGS: &[(&str, ClientSetter)] = &[
    ("room", |settings, given| given.text().map(|it| settings.room = it.into())),
    ("room_password", |settings, given| given.text().map(|it| settings.room_password = it.into())),
    ("quick_join", |settings, given| given.optional_texts().map(|it| settings.quick_join = it)),
    ("ticket", |settings, given| given.text().map(|it| settings.ticket = it.into())),
    ("password", |settings, given| given.text().map(|it| settings.password = it.into())),
    ("token", |settings, given| given.text().map(|it| settings.token = it.into())),
    ("timeout", |settings, given| given.seconds().map(|it| settings.timeout = it.as_secs_f64())),
    ("half_life", |settings, given| {
        given.seconds().map(|it| settings.half_life = it.as_secs_f64())
    }),
    ("input_delay", |settings, given| {
        given.seconds().map(|it| settings.input_delay = it.as_secs_f64())
    }),
    ("history", |settings, given| given.seconds().map(|it| settings.history = it.as_secs_f64())),
    ("fixed_tick", |settings, given| given.flag().map(|it| settings.fixed_tick = it)),
    ("link", |settings, given| given.text()?.parse().map(|it| settings.link = Some(it))),
];

type LinkStat = fn(&LinkStats) -> f64;

/// A link's statistics. Times are in seconds.
pub const LINK_STATS: &[(&str, LinkStat)] = &[
    ("rtt", |stats| stats.rtt.as_secs_f64()),
    ("jitter", |stats| stats.jitter.as_secs_f64()),
    ("loss", |stats| stats.loss),
    ("down_bytes_per_s", |stats| stats.down_bytes_per_s),
    ("up_bytes_per_s", |stats| stats.up_bytes_per_s),
];

/// The entry called `name`, or an error that starts with `refusal` and lists the names.
pub fn look_up<T: Copy>(
    table: &[(impl AsRef<str>, T)],
    name: &str,
    refusal: &str,
) -> Result<T, Error> {
    let found = table.iter().find(|(known, _)| known.as_ref() == name).map(|&(_, entry)| entry);
    found.ok_or_else(|| {
        let known: Vec<&str> = table.iter().map(|(known, _)| known.as_ref()).collect();
        Error::Invalid(format!("{refusal} `{name}`; use one of: {}", known.join(", ")))
    })
}

/// A length of time that a binding gave in seconds. The error calls it `name`.
pub fn duration(seconds: f64, name: &str) -> Result<Duration, Error> {
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| Error::Invalid(format!("{name} must be 0 or more seconds, not {seconds}")))
}

/// The smoothing with this name. Only `interpolated` takes a delay, in seconds.
pub fn smoothing(mode: &str, delay: f64) -> Result<Smoothing, Error> {
    let delay = duration(delay, "the delay")?;
    let modes = [
        ("extrapolated", Smoothing::Extrapolated),
        ("interpolated", Smoothing::Interpolated(delay)),
        ("adaptive", Smoothing::Adaptive),
        ("classic", Smoothing::Classic),
    ];
    let smoothing = look_up(&modes, mode, "there is no smoothing")?;
    if !delay.is_zero() && smoothing != Smoothing::Interpolated(delay) {
        return Err(Error::Invalid(format!("`{mode}` smoothing takes no delay")));
    }
    Ok(smoothing)
}

#[allow(missing_docs)]
impl Setting {
    pub fn must_be(&self, what: &str) -> Error {
        Error::Invalid(format!("the setting `{}` must be {what}", self.name))
    }

    pub fn bytes(&self) -> Result<&[u8], Error> {
        match &self.value {
            SettingValue::Bytes(bytes) => Ok(bytes),
            _ => Err(self.must_be("text")),
        }
    }

    pub fn text(&self) -> Result<&str, Error> {
        str::from_utf8(self.bytes()?).map_err(|_| self.must_be("UTF-8"))
    }

    pub fn number(&self) -> Result<f64, Error> {
        match self.value {
            SettingValue::Number(number) => Ok(number),
            _ => Err(self.must_be("a number")),
        }
    }

    /// A table of texts. True is an empty one, and false is none.
    pub fn optional_texts(&self) -> Result<Option<Info>, Error> {
        match &self.value {
            SettingValue::Texts(texts) => Ok(Some(texts.clone())),
            _ => self
                .flag()
                .map(|on| on.then(Info::new))
                .map_err(|_| self.must_be("a table of texts")),
        }
    }

    pub fn seconds(&self) -> Result<Duration, Error> {
        duration(self.number()?, &format!("the setting `{}`", self.name))
    }

    pub fn whole(&self) -> Result<u32, Error> {
        let number = self.number()?;
        let whole = Some(number as u32).filter(|&whole| f64::from(whole) == number);
        whole.ok_or_else(|| self.must_be(&format!("a whole number up to {}", u32::MAX)))
    }

    pub fn count(&self) -> Result<usize, Error> {
        Ok(self.whole()? as usize)
    }

    pub fn flag(&self) -> Result<bool, Error> {
        match self.whole() {
            Ok(flag @ (0 | 1)) => Ok(flag == 1),
            _ => Err(self.must_be("true or false")),
        }
    }
}
