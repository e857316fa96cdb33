//! Who may join.

use std::fmt;

use panzer_core::checks::check_range;
use panzer_core::limits::MAX_CREDENTIAL;
use panzer_core::server::{Doorman, Pass};
use subtle::ConstantTimeEq;

use crate::Error;

#[derive(Clone)]
pub(crate) enum Access {
    Open,
    Password(String),
    #[cfg(feature = "tokens")]
    Tokens(Vec<u8>),
}

impl Access {
    pub fn doorman(self, token_audience: Option<String>) -> Result<Doorman, Error> {
        match self {
            Self::Open | Self::Password(_) if token_audience.is_some() => {
                Err(Error::Invalid("a token audience needs a token secret".into()))
            }
            Self::Open => Ok(Box::new(|_| Ok(Pass::default()))),
            Self::Password(password) => {
                check_range("the password's length", password.len(), 1..=MAX_CREDENTIAL)?;
                Ok(Box::new(move |given| check_password(&password, given)))
            }
            #[cfg(feature = "tokens")]
            Self::Tokens(secret) => crate::token::doorman(&secret, token_audience),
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
        f.write_str(match self {
            Self::Open => "Open",
            Self::Password(_) => "Password",
            #[cfg(feature = "tokens")]
            Self::Tokens(_) => "Tokens",
        })
    }
}
