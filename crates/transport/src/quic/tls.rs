//! TLS 1.3 for both ends, and how a client knows its server.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use panzer_core::{Cause, Error, Reason};
use quinn_proto::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn_proto::{ClientConfig, ConnectionError, ServerConfig, TransportErrorCode};
use rustls::client::Resumption;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::{ClientHello, ParsedCertificate, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use rustls::version::TLS13;
use rustls::{AlertDescription, CertificateError, DigitallySignedStruct, RootCertStore};

use super::tuning;
use crate::Pin;
use crate::Trust;
use crate::identity::{Identity, provider};

/// It names how packets are framed in QUIC. Their own version is in the hello, so that a peer of
/// another version gets far enough to be told so.
const PROTOCOL: &[u8] = b"panzer/1";
pub(super) const BROWSERS_PROTOCOL: &[u8] = b"h3";
const HAS_TLS13: &str = "ring has the ciphers that QUIC needs";

pub(super) fn for_server(identity: &Identity) -> ServerConfig {
    let mut tls = rustls::ServerConfig::builder_with_provider(provider().into())
        .with_protocol_versions(&[&TLS13])
        .expect(HAS_TLS13)
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(identity.clone()));
    (tls.alpn_protocols, tls.send_tls13_tickets) =
        (vec![PROTOCOL.into(), BROWSERS_PROTOCOL.into()], 0);
    let tls = QuicServerConfig::try_from(tls).expect(HAS_TLS13);
    let mut config = ServerConfig::with_crypto(Arc::new(tls));
    // For what a newcomer sends while it waits: room for a hello of several datagrams.
    config.transport_config(tuning::transport(tuning::SERVERS_STREAMS)).incoming_buffer_size(4096);
    config
}

/// A browser's certificate is chosen at each handshake, so those who are connected never notice the next.
impl ResolvesServerCert for Identity {
    fn resolve(&self, hello: ClientHello) -> Option<Arc<CertifiedKey>> {
        Some(match hello.alpn()?.any(|protocol| protocol == PROTOCOL) {
            true => self.certified_key(),
            false => self.for_browsers(UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64),
        })
    }
}

pub(super) fn for_client(trust: &Trust) -> Result<ClientConfig, Error> {
    let provider = provider();
    let algorithms = provider.signature_verification_algorithms;
    let builder = rustls::ClientConfig::builder_with_provider(provider.into());
    let builder = builder.with_protocol_versions(&[&TLS13]).expect(HAS_TLS13);
    let builder = match trust {
        Trust::Authority(_) => builder.with_root_certificates(authorities()?),
        _ => builder
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Pinned(trust.clone(), algorithms))),
    };
    let mut tls = builder.with_no_client_auth();
    (tls.alpn_protocols, tls.resumption) = (vec![PROTOCOL.into()], Resumption::disabled());
    let mut config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).expect(HAS_TLS13)));
    config.transport_config(tuning::transport(tuning::Streams::default()));
    Ok(config)
}

/// The name that a client asks for. Only an authority's certificate is checked against it.
pub(super) fn server_name(trust: &Trust) -> &str {
    if let Trust::Authority(name) = trust { name } else { "panzer" }
}

/// Mozilla's, and those in the file that `SSL_CERT_FILE` names.
fn authorities() -> Result<RootCertStore, Error> {
    let mut all = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.into() };
    if let Some(file) = std::env::var_os("SSL_CERT_FILE").filter(|it| !it.is_empty()) {
        let more = CertificateDer::pem_file_iter(&file).map_err(|error| {
            Error::Invalid(format!("cannot read SSL_CERT_FILE, {}: {error}", file.display()))
        })?;
        all.add_parsable_certificates(more.flatten());
    }
    Ok(all)
}

/// Why dialling again is no use, if we have refused the server's certificate or its signature.
pub(super) fn refusal(error: &ConnectionError, trust: &Trust) -> Option<Reason> {
    use AlertDescription::*;
    let ConnectionError::TransportError(error) = error else { return None };
    let alerts = [BadCertificate, CertificateExpired, CertificateUnknown, DecryptError, UnknownCA];
    alerts.into_iter().find(|&alert| error.code == TransportErrorCode::crypto(alert.into()))?;
    let text = match trust {
        Trust::Key(_) | Trust::Pin(_) => "the server's key is not the one in the invite. It may have restarted: ask for a new invite".into(),
        Trust::Code(_) => "the host's key does not match the code: ask for a new code".into(),
        Trust::Unverified => format!("the server's handshake is faulty: {}", error.reason),
        Trust::Authority(_) => {
            format!("the invite may be cut short before its #, or else: {}", error.reason)
        }
    };
    Some(Reason::new(Cause::Identity, text))
}

/// Takes any certificate for the expected key, or by a bare address for any key. The handshake
/// then proves that the server holds that key.
#[derive(Debug)]
struct Pinned(Trust, WebPkiSupportedAlgorithms);

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let pin = Pin::of(&ParsedCertificate::try_from(certificate)?.subject_public_key_info());
        let is_expected = match &self.0 {
            Trust::Key(key) => key.pin() == pin,
            Trust::Pin(expected) => *expected == pin,
            Trust::Code(code) => *code == pin.code(),
            Trust::Unverified => true,
            Trust::Authority(_) => false,
        };
        match is_expected {
            true => Ok(ServerCertVerified::assertion()),
            false => Err(CertificateError::UnknownIssuer.into()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signed, &self.1)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signed, &self.1)
    }

    fn supported_verify_schemes(&self) -> Vec<rustls::SignatureScheme> {
        self.1.supported_schemes()
    }
}
