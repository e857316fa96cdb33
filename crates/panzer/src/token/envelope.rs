//! A JWT's three parts: `header.claims.signature`, each in base64url, signed with HS256.
//!
//! The HMAC is called directly. JWT crates choose theirs for the whole process, by features that a
//! game's own use of them would contradict.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD_INDIFFERENT as BASE64;
use hmac::{Hmac, KeyInit, Mac};
use serde::Deserialize;
use sha2::Sha256;

use crate::Error;

/// HS256 is only as strong as its key, and a captured token can be attacked offline.
const MIN_SECRET: usize = 32;
const HEADER: &str = r#"{"typ":"JWT","alg":"HS256"}"#;
const MALFORMED: &str = "the token is not a JWT: three parts in base64url, joined by dots";

#[derive(Deserialize)]
struct Header {
    alg: String,
    /// Extensions that a reader must understand, or else refuse the token.
    crit: Option<serde_json::Value>,
}

/// A secret that is long enough.
pub(super) struct Key(Hmac<Sha256>);

impl Key {
    pub fn new(secret: &[u8]) -> Result<Self, Error> {
        if secret.len() < MIN_SECRET {
            return Err(Error::Invalid(format!(
                "a token secret needs at least {MIN_SECRET} bytes; `openssl rand -hex 32` makes a good one"
            )));
        }
        Ok(Self(Hmac::new_from_slice(secret).expect("HMAC takes a key of any length")))
    }

    /// The token that carries `claims`, which are JSON.
    pub fn sign(&self, claims: &str) -> String {
        let signed = format!("{}.{}", BASE64.encode(HEADER), BASE64.encode(claims));
        let signature = self.0.clone().chain_update(&signed).finalize().into_bytes();
        format!("{signed}.{}", BASE64.encode(signature))
    }

    /// The claims of a token that this key signed, or else what to tell its bearer.
    pub fn open(&self, token: &str) -> Result<Vec<u8>, String> {
        let (signed, signature) = token.rsplit_once('.').ok_or(MALFORMED)?;
        let (header, claims) = signed.split_once('.').ok_or(MALFORMED)?;
        let decode = |part| BASE64.decode(part).map_err(|_| MALFORMED);
        let (header, claims, signature) = (decode(header)?, decode(claims)?, decode(signature)?);
        let Header { alg, crit } = serde_json::from_slice(&header).map_err(|_| MALFORMED)?;
        if alg != "HS256" {
            return Err(format!("the token's algorithm is `{alg:.16}`, and must be HS256"));
        }
        if crit.is_some() {
            return Err("the token's header has `crit`, and no extension is supported".into());
        }
        let verdict = self.0.clone().chain_update(signed).verify_slice(&signature);
        verdict.map(|()| claims).map_err(|_| "the token was not signed for this server".into())
    }
}
