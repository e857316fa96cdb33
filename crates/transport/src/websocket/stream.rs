//! A TCP connection that does not block, with or without TLS.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::Arc;

use mio::net::TcpStream;
use rustls::sign::SingleCertAndKey;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use socket2::SockRef;

use crate::identity::{Identity, provider};

/// How much the system may hold that it has not sent. More would only grow stale there.
pub const MOST_UNSENT: u32 = 4096;

pub(super) trait Duplex: Read + Write + Send + Sync {}

impl<T: Read + Write + Send + Sync> Duplex for T {}

pub(super) struct Stream {
    inner: Box<dyn Duplex>,
    /// How many more bytes may be read. After that it acts as if none had come.
    pub allowance: usize,
}

pub(super) fn tls_config(identity: &Identity) -> Arc<ServerConfig> {
    let builder = ServerConfig::builder_with_provider(provider().into());
    let builder = builder.with_protocol_versions(&[&rustls::version::TLS13]);
    let certificate = Arc::new(SingleCertAndKey::from(identity.certified_key()));
    let builder = builder.expect("ring has the ciphers of TLS 1.3").with_no_client_auth();
    builder.with_cert_resolver(certificate).into()
}

impl Stream {
    pub fn new(
        tcp: TcpStream,
        tls: Option<Arc<ServerConfig>>,
        allowance: usize,
    ) -> io::Result<Self> {
        tcp.set_nodelay(true)?;
        #[cfg(target_os = "linux")]
        SockRef::from(&tcp).set_tcp_notsent_lowat(MOST_UNSENT)?;
        // Elsewhere, only the whole buffer can be limited, which has what is in flight too.
        #[cfg(not(target_os = "linux"))]
        SockRef::from(&tcp).set_send_buffer_size(8 * MOST_UNSENT as usize)?;
        let inner: Box<dyn Duplex> = match tls {
            Some(tls) => Box::new(StreamOwned::new(
                ServerConnection::new(tls).map_err(io::Error::other)?,
                tcp,
            )),
            None => Box::new(tcp),
        };
        Ok(Self::over(inner, allowance))
    }

    pub fn over(inner: Box<dyn Duplex>, allowance: usize) -> Self {
        Self { inner, allowance }
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.allowance == 0 {
            return Err(ErrorKind::WouldBlock.into());
        }
        let most = buffer.len().min(self.allowance);
        self.inner.read(&mut buffer[..most]).inspect(|count| self.allowance -= count)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
