//! How a host shows a relay that an address and a code are its own.

use std::net::SocketAddr;
use std::time::Duration;

use ring::hmac;
use ring::signature::{ECDSA_P256_SHA256_ASN1, UnparsedPublicKey};
use subtle::ConstantTimeEq;

use crate::Key;
use crate::relay_protocol::message::Cookie;

/// A cookie is good in the period of this length in which it was made, and in the next.
const COOKIE_PERIOD_S: u64 = 10;

/// Makes stateless cookies, and verifies them.
pub(super) struct Cookies(hmac::Key);

impl Cookies {
    pub fn new(secret: &[u8; 32]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret))
    }

    pub fn make(&self, address: SocketAddr, now: Duration) -> Cookie {
        let text = format!("{address} {}", now.as_secs() / COOKIE_PERIOD_S);
        let tag = hmac::sign(&self.0, text.as_bytes());
        std::array::from_fn(|at| tag.as_ref()[at])
    }

    pub fn is_fresh(&self, cookie: &Cookie, address: SocketAddr, now: Duration) -> bool {
        let times = [now, now.saturating_sub(Duration::from_secs(COOKIE_PERIOD_S))];
        times.into_iter().any(|time| self.make(address, time).ct_eq(cookie).into())
    }
}

/// What a host signs. The same key signs in TLS, where nothing starts like this.
pub(super) fn statement(cookie: &Cookie) -> Vec<u8> {
    [b"panzer relay 1\0", &cookie[..]].concat()
}

/// A key, if it has signed this cookie.
pub(super) fn proven_key(cookie: &Cookie, key: &[u8; 65], signature: &[u8]) -> Option<Key> {
    UnparsedPublicKey::new(&ECDSA_P256_SHA256_ASN1, key)
        .verify(&statement(cookie), signature)
        .ok()?;
    key.last_chunk().copied().map(Key)
}
