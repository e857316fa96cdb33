//! Who a server is, and how it is reached: the settings behind its invite and its code.

use std::net::{Ipv6Addr, SocketAddr};
use std::path::PathBuf;

use panzer_transport::relay::{DEFAULT_RELAY_PORT, Uplink};
use panzer_transport::socket::Udp;
use panzer_transport::websocket::{Front, Host};
use panzer_transport::{
    HostPort, Identity, Lookup, Origins, SPARE_CONNECTIONS, Target, Trust, WebSocketUrl, resolve,
};

use crate::certificate_files::CertificateFiles;
use crate::{DEFAULT_PORT, Error, key_file};

/// [`ServerConfig`](crate::ServerConfig) explains each.
#[derive(Debug, Clone, Default)]
pub(crate) struct Hosting {
    pub key_file: Option<PathBuf>,
    pub cert: Option<PathBuf>,
    pub cert_key: Option<PathBuf>,
    pub public_address: Option<String>,
    pub relay: Option<String>,
    pub allowed_origins: String,
    pub websocket: Option<String>,
    pub websocket_url: Option<String>,
}

/// What a server's invite says.
pub(crate) struct Invitation {
    public: Option<HostPort>,
    local: SocketAddr,
    trust: Trust,
    pub websocket: Option<WebSocketUrl>,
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
            (Invitation { public, local, trust, websocket: None }, relay.map(uplink).transpose()?);
        Ok(Opened { identity, invitation, uplink, certificate })
    }

    /// Listens for WebSockets, if it is to, and says what their URL is.
    pub fn open_websocket(
        &self,
        origins: Origins,
        clients: usize,
    ) -> Result<Option<(Host, WebSocketUrl)>, Error> {
        let [address, url] = [&self.websocket, &self.websocket_url]
            .map(|it| it.as_deref().filter(|it| !it.trim().is_empty()));
        let url = url.map(WebSocketUrl::read).transpose()?;
        let Some(address) = address else {
            let alone =
                "a WebSocket's URL needs `websocket` or --websocket, the address to listen on";
            return url.map_or(Ok(None), |_| Err(Error::Invalid(alone.into())));
        };
        if address.contains("://") {
            return Err(Error::Invalid(format!(
                "a WebSocket listens on HOST:PORT, not on {address}: a proxy's URL goes in `websocket_url` or --websocket-url"
            )));
        }
        let local = resolve(address, DEFAULT_PORT)?;
        let front = match &url {
            _ if self.cert.is_some() => Front::Tls,
            Some(url) if url.is_secure() => Front::Proxy,
            _ if local.ip().is_loopback() => Front::Loopback,
            _ => {
                return Err(Error::Invalid(format!(
                    "a WebSocket on {address} needs TLS: give the server a certificate, or give it the wss:// URL of a proxy"
                )));
            }
        };
        let bind = |local| Host::bind(local, front, origins.clone(), clients + SPARE_CONNECTIONS);
        let both_families = HostPort::is_port_only(address)
            .then(|| bind((Ipv6Addr::UNSPECIFIED, local.port()).into()).ok());
        let host = both_families.flatten().map_or_else(|| bind(local), Ok).map_err(|error| {
            std::io::Error::new(
                error.kind(),
                format!("cannot listen for WebSockets on {address}: {error}"),
            )
        })?;
        let local = host.local_addr()?;
        let own_url =
            match place(self.public_address.as_deref(), "the public address", local.port())? {
                Some(public) if front == Front::Tls => {
                    format!("wss://{}:{}", public.host, local.port())
                }
                _ => format!("ws://{local}"),
            };
        Ok(Some((host, url.map_or_else(|| WebSocketUrl::read(&own_url), Ok)?)))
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
        Target { place, trust: self.trust.clone(), websocket: self.websocket.clone() }
    }
}

/// An empty one counts as none, as from a variable that is set to nothing.
fn place(given: Option<&str>, what: &str, default_port: u16) -> Result<Option<HostPort>, Error> {
    let Some(given) = given.filter(|it| !it.trim().is_empty()) else { return Ok(None) };
    let place = HostPort::read(given, default_port).ok().filter(|it| it.is_whole() && it.port != 0);
    let refusal = || format!("{what} must be like example.com:{default_port}, not {given:?}");
    place.map(Some).ok_or_else(|| Error::Invalid(refusal()))
}
