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

    fn start_server(&self, flags: &str) -> Running {
        let port = self.listener.local_addr().unwrap().port().to_string();
        Running::start(serve(flags).env("PANZER_AGONES", "true").env("AGONES_SDK_HTTP_PORT", port))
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

/// A call in a form that Agones documents: the path of a POST of `{}`, or the name and body of a counter's PATCH.
fn read_call(stream: &TcpStream) -> Option<String> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok())?;
    let body = std::io::read_to_string(reader.take(length)).ok()?;
    assert!(head.iter().any(|line| line.eq_ignore_ascii_case("content-type: application/json")));
    let call = head[0].strip_suffix(" HTTP/1.1").unwrap();
    Some(match call.strip_prefix("PATCH /v1beta1/counters/") {
        Some(counter) => format!("{counter} {body}"),
        None => call.strip_prefix("POST ").filter(|_| body == "{}").unwrap().into(),
    })
}

struct Calls(Receiver<String>);

impl Calls {
    /// The next that is no counter's.
    fn next(&self) -> String {
        std::iter::repeat_with(|| self.0.recv_timeout(TIMEOUT).unwrap())
            .find(|call| call.starts_with('/'))
            .unwrap()
    }

    fn wait_for(&self, call: &str) {
        assert!(
            std::iter::repeat_with(|| self.0.recv_timeout(TIMEOUT).unwrap())
                .take(90)
                .any(|it| it == call)
        );
    }

    fn next_change(&self) -> String {
        std::iter::repeat_with(|| self.next()).take(90).find(|path| path != "/health").unwrap()
    }
}

#[test]
fn a_server_is_ready_then_allocated_and_shuts_down_with_its_last_player() {
    let sidecar = Sidecar::new();
    let mut server = sidecar.start_server("");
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
    let mut server = sidecar.start_server("");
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
    let server = sidecar.start_server("");
    let calls = sidecar.answer(0);
    assert_eq!(calls.next_change(), "/ready");
    server.signal("TERM");
    assert_eq!(calls.next_change(), "/shutdown");
    assert_eq!(server.end().json(0)["clients_peak"], 0);
}

#[cfg(unix)]
#[test]
fn the_counters_follow_the_matches_and_a_draining_server_lets_them_finish() {
    let sidecar = Sidecar::new();
    let mut server = sidecar.start_server("--drain 600");
    let (address, calls) = (server.address(), sidecar.answer(0));
    calls.wait_for(r#"rooms {"count":"0"}"#);
    let in_room = |room: &str| join(&address, ClientConfig::default().room(room));
    let mut players = Vec::from(["a", "a", "b"].map(|room| in_room(room).unwrap()));
    calls.wait_for(r#"players {"count":"3"}"#);

    server.signal("TERM");
    calls.wait_for(r#"rooms {"count":"2","capacity":"2"}"#);
    assert!(in_room("c").unwrap_err().contains("draining"));
    players.push(in_room("b").unwrap());
    drop(players);
    calls.wait_for("/shutdown");
    let ended = server.end();
    assert!(ended.json(0)["clients_peak"] == 4 && !ended.stderr.contains(r#""cause":"shutdown""#));
}
