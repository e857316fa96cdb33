//! P-256 signatures that all have the same length.
//!
//! Their encoding varies by a byte or two with the signer's random numbers, which no seed decides.
//! Two runs on a virtual network would then count different bytes.

use std::sync::Arc;

use rustls::pki_types::SubjectPublicKeyInfoDer;
use rustls::sign::{Signer, SigningKey};
use rustls::{Error, SignatureAlgorithm, SignatureScheme};

/// Half of all signatures have this length.
const LENGTH: usize = 71;

/// A P-256 key that signs again until the signature has the usual length.
#[derive(Debug)]
pub(crate) struct FixedLengthKey(pub Arc<dyn SigningKey>);

#[derive(Debug)]
struct FixedLengthSigner(Box<dyn Signer>);

impl SigningKey for FixedLengthKey {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        Some(Box::new(FixedLengthSigner(self.0.choose_scheme(offered)?)))
    }

    fn public_key(&self) -> Option<SubjectPublicKeyInfoDer<'_>> {
        self.0.public_key()
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        self.0.algorithm()
    }
}

impl Signer for FixedLengthSigner {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        loop {
            let signature = self.0.sign(message)?;
            if signature.len() == LENGTH {
                return Ok(signature);
            }
        }
    }

    fn scheme(&self) -> SignatureScheme {
        self.0.scheme()
    }
}
