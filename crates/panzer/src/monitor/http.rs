//! Just enough HTTP: one `GET` or `HEAD` a connection, within fixed bounds of threads, bytes and
//! time.

use std::borrow::Cow;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{Builder, JoinHandle};
use std::time::{Duration, Instant};

use panzer_core::dropped::{DropCounter, Dropped};

use super::target::Target;

/// Any more are closed at once.
pub const MAX_CONNECTIONS: usize = 32;
/// Browsers send `localhost` the cookies of every other program that runs there.
const MAX_REQUEST: usize = 32 << 10;
const MAX_HEADERS: usize = 100;
const REFUSED: Dropped = Dropped {
    name: "requests",
    warning: "the monitor refused connections, since too many were open",
};
/// For the whole of a request, and again for the whole of its response.
const TIMEOUT: Duration = Duration::from_secs(5);

/// The page may load its own files and data, and nothing else; nor may it make markup of text.
const SAFETY_HEADERS: &str = "\
Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; \
img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; \
frame-ancestors 'none'; require-trusted-types-for 'script'\r\n\
Cross-Origin-Resource-Policy: same-origin\r\n\
X-Content-Type-Options: nosniff\r\n\
Cache-Control: no-store\r\n";

pub struct Response {
    status: &'static str,
    content_type: &'static str,
    body: Cow<'static, str>,
}

impl Response {
    pub fn ok(content_type: &'static str, body: impl Into<Cow<'static, str>>) -> Self {
        Self { status: "200 OK", content_type, body: body.into() }
    }

    pub fn line(status: &'static str, line: &str) -> Self {
        Self { status, content_type: "text/plain; charset=utf-8", body: format!("{line}\n").into() }
    }

    fn bytes(&self, with_body: bool) -> Vec<u8> {
        let Self { status, content_type, body } = self;
        let text = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {content_type}\r\nContent-Length: {}\r\n\
             Allow: GET, HEAD\r\nConnection: close\r\n{SAFETY_HEADERS}\r\n{}",
            body.len(),
            if with_body { body } else { "" },
        );
        text.into_bytes()
    }
}

type Handler = dyn Fn(&Target<'_>) -> Response + Send + Sync;

/// A port and the thread that accepts on it. Dropping it ends both.
pub struct Listener {
    address: SocketAddr,
    is_closed: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Listener {
    pub fn bind(
        address: SocketAddr,
        handler: impl Fn(&Target<'_>) -> Response + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let socket = TcpListener::bind(address).map_err(|error| {
            let in_use = error.kind() == ErrorKind::AddrInUse;
            let hint = if in_use { ": stop what is using it, or choose another port" } else { "" };
            let message = format!("the monitor cannot listen on TCP {address}: {error}{hint}");
            io::Error::new(error.kind(), message)
        })?;
        let (address, is_closed) = (socket.local_addr()?, Arc::new(AtomicBool::new(false)));
        let flag = is_closed.clone();
        let thread = named_thread().spawn(move || accept(&socket, Arc::new(handler), &flag))?;
        Ok(Self { address, is_closed, thread: Some(thread) })
    }

    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.is_closed.store(true, Ordering::SeqCst);
        // A connection is the only portable way to wake a thread that is in `accept`.
        let mut own = self.address;
        if own.ip().is_unspecified() {
            let (v4, v6) = (Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into());
            own.set_ip(if own.is_ipv4() { v4 } else { v6 });
        }
        if TcpStream::connect_timeout(&own, Duration::from_secs(1)).is_ok() {
            self.thread.take().map(JoinHandle::join);
        }
    }
}

fn named_thread() -> Builder {
    Builder::new().name("panzer-monitor".into())
}

fn accept(socket: &TcpListener, handler: Arc<Handler>, is_closed: &AtomicBool) {
    let (began, mut dropped) = (Instant::now(), DropCounter::default());
    for stream in socket.incoming().take_while(|_| !is_closed.load(Ordering::SeqCst)) {
        match stream {
            // This thread holds one reference, and each connection another.
            Ok(_) if Arc::strong_count(&handler) > MAX_CONNECTIONS => {
                dropped.add(REFUSED, 1);
                dropped.log(began.elapsed().as_secs_f64());
            }
            Ok(stream) => {
                let handler = handler.clone();
                named_thread().spawn(move || serve(stream, &*handler).ok()).ok();
            }
            // Most likely the process is out of files, and trying at once would spin.
            Err(_) => std::thread::sleep(Duration::from_millis(100)),
        }
    }
}

fn serve(stream: TcpStream, handler: &Handler) -> io::Result<()> {
    let (mut reader, mut received) = (Timed::new(&stream), vec![0; MAX_REQUEST]);
    let mut length = 0;
    let response = loop {
        match reader.read(&mut received[length..])? {
            0 => return Ok(()),
            more => length += more,
        }
        if let Some(response) = respond(&received[..length], handler) {
            break response;
        }
    };
    Timed::new(&stream).write_all(&response)?;
    // Closing with input unread would reset the connection, and could lose the response.
    stream.shutdown(Shutdown::Write)?;
    io::copy(&mut reader.take(MAX_REQUEST as u64), &mut io::sink()).map(drop)
}

/// The whole response, or `None` while the request is incomplete.
fn respond(received: &[u8], handler: &Handler) -> Option<Vec<u8>> {
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut parsed = httparse::Request::new(&mut headers);
    let response = match (parsed.parse(received), parsed.method) {
        (Ok(httparse::Status::Partial), ..) if received.len() < MAX_REQUEST => return None,
        (Ok(httparse::Status::Complete(_)), Some("GET" | "HEAD")) => match Target::of(&parsed) {
            Ok(target) => handler(&target),
            Err(fault) => Response::line("400 Bad Request", fault),
        },
        (Ok(httparse::Status::Complete(_)), ..) => {
            Response::line("405 Method Not Allowed", "the monitor is read-only")
        }
        _ => Response::line("400 Bad Request", "the request is too large, or is not HTTP/1"),
    };
    Some(response.bytes(parsed.method != Some("HEAD")))
}

/// A stream with one deadline for all its reads or writes, so that a trickle cannot hold a thread.
struct Timed<'a> {
    stream: &'a TcpStream,
    deadline: Instant,
}

impl<'a> Timed<'a> {
    fn new(stream: &'a TcpStream) -> Self {
        Self { stream, deadline: Instant::now() + TIMEOUT }
    }

    fn time_left(&self) -> io::Result<Duration> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() { Err(ErrorKind::TimedOut.into()) } else { Ok(left) }
    }
}

impl Read for Timed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.set_read_timeout(Some(self.time_left()?))?;
        self.stream.read(buffer)
    }
}

impl Write for Timed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.set_write_timeout(Some(self.time_left()?))?;
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
