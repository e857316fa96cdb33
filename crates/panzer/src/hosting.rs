//! Who a server is, and how it is reached: the settings behind its invite and its code.

use std::net::SocketAddr;
use std::path::PathBuf;

use panzer_transport::relay::{DEFAULT_RELAY_PORT, Uplink};
use panzer_transport::socket::Udp;
use panzer_transport::{HostPort, Identity, Lookup, Target, Trust};

use crate::certificate_files::CertificateFiles;
use crate::{Error, key_file};

/// [`ServerConfig`](crate::ServerConfig) explains each.
#[derive(Debug, Clone, Default)]
pub(crate) struct Hosting {
    pub key_file: Option<PathBuf>,
    pub cert: Option<PathBuf>,
    pub cert_key: Option<PathBuf>,
    pub public_address: Option<String>,
    pub relay: Option<String>,
    pub allowed_origins: String,
}

/// What a server's invite says.
pub(crate) struct Invitation {
    public: Option<HostPort>,
    local: SocketAddr,
    trust: Trust,
}

/// What a server's hosting settings come to.
pub(crate) struct Opened {
    pub identity: Identity,
    pub invitation: Invitation,
    pub uplink: Option<Uplink>,
    pub certificate: Option<CertificateFiles>,
}

impl Hosting {
    /// For a server that is bound to `local`.
    pub fn open(&self, local: SocketAddr, is_virtual: bool) -> Result<Opened, Error> {
        let public = place(self.public_address.as_deref(), "the public address", local.port())?;
        let relay = place(self.relay.as_deref(), "the relay", DEFAULT_RELAY_PORT)?;
        let (identity, trust, certificate) = match (&self.cert, &self.cert_key) {
            (None, None) => {
                let made = || {
                    Identity::new_key()
                        .and_then(|key| Identity::pinned(&key))
                        .map_err(Error::Invalid)
                };
                let identity = self.key_file.as_deref().map_or_else(made, key_file::open)?;
                let trust = identity.key().map_or(Trust::Pin(identity.pin()), Trust::Key);
                (identity, trust, None)
            }
            (Some(cert), Some(key)) => {
                let name = self.certified_name(public.as_ref())?;
                let files = CertificateFiles::new(cert.clone(), key.clone(), name);
                (files.open()?, Trust::Authority(name.into()), Some(files))
            }
            _ => return Err(Error::Invalid("cert and cert_key go together: give both".into())),
        };
        let uplink = |relay: HostPort| {
            let lookup = if is_virtual {
                Lookup::Literal(relay.on_virtual_network())
            } else {
                Lookup::start(&relay)?
            };
            Ok::<_, Error>(Uplink::new(relay, lookup, local))
        };
        let (invitation, uplink) =
            (Invitation { public, local, trust }, relay.map(uplink).transpose()?);
        Ok(Opened { identity, invitation, uplink, certificate })
    }

    fn certified_name<'a>(&self, public: Option<&'a HostPort>) -> Result<&'a str, Error> {
        if self.key_file.is_some() || self.relay.is_some() {
            return Err(Error::Invalid(
                "a server with a certificate takes no key file and no relay".into(),
            ));
        }
        let name =
            public.map(|it| it.host.as_str()).filter(|it| it.parse::<std::net::IpAddr>().is_err());
        name.ok_or_else(|| {
            Error::Invalid("a certificate needs a public address with the name that it certifies, such as game.example.com:2809".into())
        })
    }
}

impl Invitation {
    pub fn server_name(&self) -> String {
        self.trust.server_name().unwrap_or_default()
    }

    /// The machine's own address is found afresh, since it may have changed networks.
    pub fn target(&self) -> Target {
        let place = self.public.clone().unwrap_or_else(|| Udp::outward(self.local).into());
        Target { place, trust: self.trust.clone() }
    }
}

/// An empty one counts as none, as from a variable that is set to nothing.
fn place(given: Option<&str>, what: &str, default_port: u16) -> Result<Option<HostPort>, Error> {
    let Some(given) = given.filter(|it| !it.trim().is_empty()) else { return Ok(None) };
    let place = HostPort::read(given, default_port).ok().filter(|it| it.is_whole() && it.port != 0);
    let refusal = || format!("{what} must be like example.com:{default_port}, not {given:?}");
    place.map(Some).ok_or_else(|| Error::Invalid(refusal()))
}
