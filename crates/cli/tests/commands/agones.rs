//! `panzer serve --agones`, against a stand-in for the sidecar.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};

use panzer::ClientConfig;

use crate::harness::{Running, TIMEOUT, join, serve};

/// A sidecar that is as slow to start as a test wants.
struct Sidecar {
    listener: TcpListener,
}

impl Sidecar {
    fn new() -> Self {
        Self { listener: TcpListener::bind("127.0.0.1:0").unwrap() }
    }

    fn start_server(&self) -> Running {
        let port = self.listener.local_addr().unwrap().port().to_string();
        Running::start(serve("").env("PANZER_AGONES", "true").env("AGONES_SDK_HTTP_PORT", port))
    }

    /// Fails the first calls, and reports the path of each that it takes after them.
    fn answer(self, failures: usize) -> Calls {
        let (taken, calls) = mpsc::channel();
        std::thread::spawn(move || {
            for (index, stream) in self.listener.incoming().enumerate() {
                let mut stream = stream.unwrap();
                let Some(path) = read_call(&stream) else { continue };
                let status = if index < failures { "503 Not Yet" } else { "200 OK" };
                let rest = "Connection: close\r\nContent-Length: 2\r\n\r\n{}";
                if index >= failures && taken.send(path).is_err() {
                    return;
                }
                write!(stream, "HTTP/1.1 {status}\r\n{rest}").ok();
            }
        });
        Calls(calls)
    }
}

/// The path of a call in the form that Agones documents: a POST of `{}` as JSON.
fn read_call(stream: &TcpStream) -> Option<String> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
    let mut body = [0; 2];
    reader.read_exact(&mut body).ok()?;
    assert_eq!(&body, b"{}");
    assert!(head.iter().any(|line| line.eq_ignore_ascii_case("content-type: application/json")));
    Some(head[0].strip_prefix("POST ").unwrap().strip_suffix(" HTTP/1.1").unwrap().into())
}

struct Calls(Receiver<String>);

impl Calls {
    fn next(&self) -> String {
        self.0.recv_timeout(TIMEOUT).unwrap()
    }

    fn next_change(&self) -> String {
        std::iter::repeat_with(|| self.next()).take(90).find(|path| path != "/health").unwrap()
    }
}

#[test]
fn a_server_is_ready_then_allocated_and_shuts_down_with_its_last_player() {
    let sidecar = Sidecar::new();
    let mut server = sidecar.start_server();
    let (address, calls) = (server.address(), sidecar.answer(3));
    assert_eq!(calls.next_change(), "/ready");
    assert_eq!([calls.next(), calls.next()], ["/health", "/health"]);

    let first = join(&address, ClientConfig::default()).unwrap();
    let second = join(&address, ClientConfig::default()).unwrap();
    assert_eq!(calls.next_change(), "/allocate");
    drop(first);
    server.log("left");
    assert_eq!([calls.next(), calls.next()], ["/health", "/health"]);

    drop(second);
    assert_eq!(calls.next_change(), "/shutdown");
    assert_eq!(server.end().json(0)["clients_peak"], 2);
}

#[test]
fn players_join_while_the_sidecar_hangs_and_it_hears_once_it_wakes() {
    let sidecar = Sidecar::new();
    let mut server = sidecar.start_server();
    let _client = join(&server.address(), ClientConfig::default()).unwrap();
    assert_eq!(server.log("waiting for the Agones sidecar")["call"], "ready");

    // The call that timed out is still in the listener's queue.
    let calls = sidecar.answer(1);
    assert_eq!(calls.next_change(), "/ready");
    let after_ready = std::iter::repeat_with(|| calls.next_change()).find(|path| path != "/ready");
    assert_eq!(after_ready.unwrap(), "/allocate");
}

#[cfg(unix)]
#[test]
fn sigterm_releases_the_sidecar() {
    let sidecar = Sidecar::new();
    let server = sidecar.start_server();
    let calls = sidecar.answer(0);
    assert_eq!(calls.next_change(), "/ready");
    server.signal("TERM");
    assert_eq!(calls.next_change(), "/shutdown");
    assert_eq!(server.end().json(0)["clients_peak"], 0);
}
