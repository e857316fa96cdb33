//! A server's key, and the certificate with which it shows it.

use std::sync::Arc;

use panzer_invite::certificate;
use rcgen::PublicKeyData;
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivateSec1KeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::CertifiedKey;
use rustls::{CertificateError, RootCertStore, SignatureScheme};

use crate::fixed_length::FixedLengthKey;
use crate::{Key, Pin};

const NOT_P256: &str = "its key is not a whole P-256 key";

/// Who a server is. Errors say what is wrong with the text, and leave its name to the caller.
#[derive(Debug, Clone)]
pub struct Identity {
    key: Arc<CertifiedKey>,
    public_key: Vec<u8>,
    /// `None` if it is known by an authority's certificate.
    pinned: Option<Key>,
}

impl Identity {
    /// A new P-256 key, as PEM.
    pub fn new_key() -> Result<String, String> {
        let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256);
        key.map(|key| key.serialize_pem()).map_err(|error| format!("cannot make a key: {error}"))
    }

    /// A server that is known by this P-256 key, whose certificate says no more than that.
    pub fn pinned(key: &str) -> Result<Self, String> {
        let key = private_key(key)?;
        let pair = rcgen::KeyPair::try_from(&key).ok();
        let pair = pair.filter(|pair| pair.is_compatible(&rcgen::PKCS_ECDSA_P256_SHA256));
        let pair = pair.ok_or(NOT_P256)?;
        let public = Key::from_info(&pair.subject_public_key_info()).ok_or(NOT_P256)?;
        Self::new(vec![certificate::at(&public, 0).into()], key).map(Self::by_key)
    }

    /// What every relay shows to browsers: see [`Key::of_any_relay`].
    pub(crate) fn of_any_relay() -> Self {
        let key = Key::of_any_relay();
        let start = b"\x30\x6b\x02\x01\x01\x04\x20";
        let private = [&start[..], &[0; 31], b"\x01\xa1\x44\x03\x42\x00\x04", &key.0].concat();
        let chain = vec![certificate::at(&key, 0).into()];
        Self::new(chain, PrivateSec1KeyDer::from(private).into()).expect("1 is a key").by_key()
    }

    fn by_key(self) -> Self {
        let signing = Arc::new(FixedLengthKey(self.key.key.clone()));
        let key = Arc::new(CertifiedKey::new(self.key.cert.clone(), signing));
        Self { key, pinned: Key::from_info(&self.public_key), ..self }
    }

    /// A server that an authority has certified as `name`. The chain and the key are PEM.
    pub fn certified(chain: &str, key: &str, name: &str) -> Result<Self, String> {
        let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(chain.as_bytes()).collect();
        let chain =
            chain.ok().filter(|it| !it.is_empty()).ok_or("no whole certificate is there")?;
        let name = ServerName::try_from(name).map_err(|error| error.to_string())?;
        let first = ParsedCertificate::try_from(&chain[0]).map_err(|error| error.to_string())?;
        rustls::client::verify_server_name(&first, &name).map_err(|error| error.to_string())?;
        check_dates(&first)?;
        Self::new(chain, private_key(key)?)
    }

    /// Whether both show the same certificates.
    pub fn has_chain_of(&self, other: &Self) -> bool {
        self.key.cert == other.key.cert
    }

    fn new(
        chain: Vec<CertificateDer<'static>>,
        key: PrivateKeyDer<'static>,
    ) -> Result<Self, String> {
        let key = CertifiedKey::from_der(chain, key, &provider()).map_err(|error| match error {
            rustls::Error::InconsistentKeys(_) => "the key is not the certificate's".into(),
            error => error.to_string(),
        })?;
        let public_key = key.key.public_key().ok_or("the key has no public half")?.to_vec();
        Ok(Self { key: Arc::new(key), public_key, pinned: None })
    }

    /// What its invite holds, unless an authority vouches for it.
    pub fn key(&self) -> Option<Key> {
        self.pinned
    }

    /// The hash of its key.
    pub fn pin(&self) -> Pin {
        Pin::of(&self.public_key)
    }

    pub(crate) fn certified_key(&self) -> Arc<CertifiedKey> {
        self.key.clone()
    }

    /// What it shows to a browser at this Unix time.
    pub(crate) fn for_browsers(&self, time: i64) -> Arc<CertifiedKey> {
        let weekly =
            |key| CertifiedKey::new(vec![certificate::at(&key, time).into()], self.key.key.clone());
        self.pinned.map_or_else(|| self.certified_key(), |key| Arc::new(weekly(key)))
    }

    /// The point of a P-256 key, and its signature of `message`.
    pub(crate) fn sign(&self, message: &[u8]) -> Option<([u8; 65], Vec<u8>)> {
        let signer = self.key.key.choose_scheme(&[SignatureScheme::ECDSA_NISTP256_SHA256])?;
        Some((*self.public_key.last_chunk()?, signer.sign(message).ok()?))
    }
}

/// rustls prefers aws-lc, for its post-quantum key exchange. ring is far smaller, which matters in a
/// library that every game ships for every platform.
#[allow(deprecated)]
pub(crate) fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Verifying checks the dates first, so with no authority to trust, any other fault is expected.
fn check_dates(certificate: &ParsedCertificate) -> Result<(), String> {
    let date = |time: UnixTime| {
        time::UtcDateTime::from_unix_timestamp(time.as_secs() as i64)
            .map(|it| it.date().to_string())
            .unwrap_or_default()
    };
    let nobody = RootCertStore::empty();
    match verify_server_cert_signed_by_trust_anchor(certificate, &nobody, &[], UnixTime::now(), &[])
    {
        Err(rustls::Error::InvalidCertificate(CertificateError::ExpiredContext {
            not_after,
            ..
        })) => Err(format!("the certificate expired on {}", date(not_after))),
        Err(rustls::Error::InvalidCertificate(CertificateError::NotValidYetContext {
            not_before,
            ..
        })) => Err(format!("the certificate is not valid until {}", date(not_before))),
        _ => Ok(()),
    }
}

fn private_key(pem: &str) -> Result<PrivateKeyDer<'static>, &'static str> {
    if pem.contains("ENCRYPTED PRIVATE KEY") || pem.contains("4,ENCRYPTED") {
        return Err(
            "the key is encrypted with a passphrase, which `openssl pkey -in OLD -out NEW` removes",
        );
    }
    PrivateKeyDer::from_pem_slice(pem.as_bytes()).map_err(|_| "no whole private key is there")
}
