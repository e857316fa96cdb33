//! Who may join.

use std::fmt;

use panzer_core::checks::check_range;
use panzer_core::limits::MAX_CREDENTIAL;
use panzer_core::server::{Authenticator, Pass};
use subtle::ConstantTimeEq;

use crate::Error;

/// With neither a password nor a token secret, anyone may.
#[derive(Clone, Default)]
pub(crate) struct Access {
    pub password: Option<String>,
    pub token_secret: Option<Vec<u8>>,
    pub token_audience: Option<String>,
}

impl Access {
    /// Its kind, for the log.
    #[cfg(feature = "service")]
    pub fn name(&self) -> &'static str {
        match (&self.password, &self.token_secret) {
            (Some(_), _) => "password",
            (_, Some(_)) => "tokens",
            _ => "open",
        }
    }

    pub fn authenticator(self) -> Result<Authenticator, Error> {
        let invalid = |text: &str| Err(Error::Invalid(text.into()));
        match (self.password, self.token_secret) {
            (Some(_), Some(_)) => {
                invalid("a server has a password or a token secret, not both: leave one out")
            }
            #[cfg(feature = "tokens")]
            (None, Some(secret)) => crate::token::authenticator(&secret, self.token_audience),
            _ if self.token_audience.is_some() => invalid("a token audience needs a token secret"),
            (Some(password), None) => {
                check_range("the password's length", password.len(), 1..=MAX_CREDENTIAL)?;
                Ok(Box::new(move |given| check_password(&password, given)))
            }
            (None, None) => Ok(Box::new(|_| Ok(Pass::default()))),
            #[cfg(not(feature = "tokens"))]
            (None, Some(_)) => invalid("a token secret needs the `tokens` feature"),
        }
    }
}

fn check_password(password: &str, given: &str) -> Result<Pass, String> {
    match bool::from(password.as_bytes().ct_eq(given.as_bytes())) {
        true => Ok(Pass::default()),
        false if given.is_empty() => Err("this server needs a password".into()),
        false => Err("wrong password".into()),
    }
}

/// Never shows the secret.
impl fmt::Debug for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Access")
            .field("has_password", &self.password.is_some())
            .field("has_token_secret", &self.token_secret.is_some())
            .field("token_audience", &self.token_audience)
            .finish()
    }
}
