//! The monitor of an embedded server, asked over loopback.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::Monitor;
use super::http::MAX_CONNECTIONS;
use super::inspection::Inspection;
use super::scene::{Choice, MAX_ROOMS, Scene};
use crate::{Client, ClientConfig, ClientEvent, Schema, Server, ServerConfig};

const TIMEOUT: Duration = Duration::from_secs(60);

struct Watched {
    clients: Vec<Client>,
    server: Server,
    monitor: Monitor,
}

impl Watched {
    fn new() -> Self {
        let config = ServerConfig::default().view_radius(50.0).max_rooms(2 * MAX_ROOMS);
        let server = Server::bind("127.0.0.1:0", Schema::tanks(), config).unwrap();
        Self { clients: Vec::new(), server, monitor: Monitor::bind("127.0.0.1:0").unwrap() }
    }

    fn tick_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let began = Instant::now();
        loop {
            self.clients.iter_mut().for_each(Client::update);
            self.server.update();
            while self.server.poll_event().is_some() {}
            self.monitor.update(&self.server);
            if is_done(self) {
                return;
            }
            assert!(began.elapsed() < TIMEOUT, "it never happened");
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Joins a client whose tank has this name and place.
    fn join(&mut self, room: &str, name: &str, x: f64) {
        let (address, config) = (self.server.local_addr().to_string(), ClientConfig::default());
        self.clients.push(Client::connect(&address, Schema::tanks(), config.room(room)).unwrap());
        self.tick_until(|this| {
            matches!(this.clients.last_mut().unwrap().poll_event(), Some(ClientEvent::Joined))
        });
        let mut tank = Schema::tanks().record("tank").unwrap();
        tank.set("name", name).unwrap().set("position_x", x).unwrap();
        let id = self.clients.last_mut().unwrap().spawn(&tank).unwrap();
        self.tick_until(|this| this.server.entity(id).is_some());
    }

    fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(self.monitor.local_addr()).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        stream
    }

    /// The whole response, with the server ticking meanwhile.
    fn send(&mut self, request: &str) -> String {
        self.tick_until(|_| true);
        let mut stream = self.connect();
        stream.write_all(request.as_bytes()).ok();
        let reader = std::thread::spawn(move || {
            let mut response = String::new();
            stream.read_to_string(&mut response).ok();
            response
        });
        self.tick_until(|_| reader.is_finished());
        reader.join().unwrap()
    }

    fn get(&mut self, path: &str) -> String {
        self.send(&format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n"))
    }

    fn scene(&mut self, query: &str) -> Value {
        let response = self.get(&format!("/internal/scene?{query}"));
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
    }
}

fn status(response: &str) -> &str {
    response.split(' ').nth(1).unwrap_or("no response")
}

#[test]
fn a_scene_has_one_room_and_the_chosen_clients_view() {
    let mut watched = Watched::new();
    for (room, name, x) in [("a&b", "ann", 0.0), ("a&b", "bo", 10.0), ("a&b", "cy", 500.0)] {
        watched.join(room, name, x);
    }
    watched.join("other", "di", 0.0);
    watched.tick_until(|this| this.server.clients().next().unwrap().in_view().count() == 2);

    let scene = watched.scene("room=a%26b&client=1");
    assert_eq!(scene["rooms"], json!([["a&b", 3], ["other", 1]]));
    assert_eq!(scene["clients"][2]["player"], "cy");
    assert_eq!(scene["entities"][2]["at"], json!([500.0, 0.0, 0.0]));
    let in_view = scene["view"]["entities"].as_array().unwrap();
    let is_seen = |index: usize| in_view.contains(&scene["entities"][index]["id"]);
    assert_eq!([0, 1, 2].map(is_seen), [true, true, false]);
    assert_eq!(scene["view"]["others"], 1);

    let elsewhere = watched.scene("room=other&client=1");
    assert_eq!(
        (&elsewhere["clients"][0]["player"], &elsewhere["view"]),
        (&json!("di"), &json!(null))
    );
    assert_eq!(watched.scene("client=%FF")["room"], "a&b");
}

#[test]
fn no_other_room_stands_in_for_one_that_is_closed() {
    let mut watched = Watched::new();
    watched.join("open", "ann", 0.0);
    let scene = watched.scene("room=closed&client=1");
    assert_eq!((&scene["room"], &scene["rooms"]), (&json!("closed"), &json!([["open", 1]])));
    assert_eq!((&scene["clients"], &scene["view"]), (&json!([]), &json!(null)));
}

#[test]
fn a_chosen_room_is_listed_however_many_there_are() {
    let mut watched = Watched::new();
    let tank = Schema::tanks().record("tank").unwrap();
    for number in 0..=MAX_ROOMS {
        watched.server.spawn(&format!("{number:05}"), &tank).unwrap();
    }
    let last = format!("{MAX_ROOMS:05}");
    assert_eq!(watched.scene(&format!("room={last}"))["rooms"][MAX_ROOMS], json!([last, 0]));
}

#[test]
fn a_clients_silence_grows_until_it_is_heard_again() {
    let mut watched = Watched::new();
    watched.join("lobby", "ann", 0.0);
    let silence = |this: &mut Watched| this.scene("")["clients"][0]["silence"].as_f64().unwrap();
    let stalled = watched.clients.remove(0);
    watched.tick_until(|this| silence(this) > 0.5);
    watched.clients.push(stalled);
    watched.tick_until(|this| silence(this) < 0.5);
}

#[test]
fn metrics_count_clients_and_hold_none_of_their_text() {
    let mut watched = Watched::new();
    watched.join("secret room", "secret name", 0.0);
    watched.join("secret room", "secret name", 0.0);
    watched.clients[1].close();
    watched.tick_until(|this| this.server.stats().clients == 1);

    let metrics = watched.get("/metrics");
    for line in [
        "panzer_clients 1\n",
        "panzer_joins_total 2",
        "panzer_disconnects_total{cause=\"left\"} 1",
        "panzer_tick_seconds_bucket{le=\"+Inf\"}",
    ] {
        assert!(metrics.contains(&format!("\n{line}")), "no {line} in {metrics}");
    }
    assert!(!metrics.contains("secret"));
}

#[test]
fn health_fails_once_the_server_is_shutting_down() {
    let mut watched = Watched::new();
    assert_eq!(status(&watched.get("/healthz")), "200");
    watched.server.shut_down("closing time");
    let response = watched.get("/healthz");
    assert!(status(&response) == "503" && response.ends_with("shutting down\n"), "{response}");
}

#[test]
fn on_loopback_only_local_names_are_answered() {
    let mut watched = Watched::new();
    for (host, expected) in [
        ("LOCALHOST:2810", "200"),
        ("127.0.0.1", "200"),
        ("[::1]", "200"),
        ("[::1]:80", "200"),
        ("rebound.example:2810", "403"),
        ("localhost.example", "403"),
        ("127.0.0.1.example", "403"),
    ] {
        let response = watched.send(&format!("GET / HTTP/1.1\r\nhost: {host}\r\n\r\n"));
        assert_eq!(status(&response), expected, "{host}");
    }
}

#[test]
fn a_whole_url_is_answered_like_its_path_and_its_host_overrules_the_header() {
    let mut watched = Watched::new();
    for (url, host, expected, text) in [
        ("http://localhost:2810/healthz", "localhost", "200", "ok"),
        ("HTTPS://[::1]/metrics", "localhost", "200", "panzer_clients"),
        ("http://127.0.0.1", "localhost", "200", "<title>"),
        ("http://127.0.0.1?to=/metrics", "localhost", "200", "<title>"),
        ("http://localhost/internal/scene?room=a://b", "localhost", "200", r#""room":"a://b""#),
        ("http://localhost/healthz", "rebound.example", "200", "ok"),
        ("http://rebound.example/healthz", "localhost", "403", "ask for localhost"),
        ("http://localhost/nothing", "localhost", "404", "try /"),
        ("http://ann@localhost/", "localhost", "400", "URL's host"),
        ("http:///healthz", "localhost", "400", "URL's host"),
        ("ftp://localhost/", "localhost", "400", "HTTP URL"),
        ("healthz", "localhost", "400", "a path"),
    ] {
        let response = watched.send(&format!("GET {url} HTTP/1.1\r\nHost: {host}\r\n\r\n"));
        let (_, body) = response.split_once("\r\n\r\n").unwrap();
        assert!(status(&response) == expected && body.contains(text), "{url}: {response}");
    }
}

#[test]
fn a_request_needs_one_valid_host_header_unless_it_is_http_1_0() {
    let mut watched = Watched::new();
    for (request, expected) in [
        ("GET / HTTP/1.0", "200"),
        ("GET / HTTP/1.1", "400"),
        ("HEAD /healthz HTTP/1.1", "400"),
        ("GET http://localhost/ HTTP/1.1", "400"),
        ("GET / HTTP/1.1\r\nHost: localhost\r\nHOST: localhost", "400"),
        ("GET / HTTP/1.0\r\nHost: localhost\r\nHost: rebound.example", "400"),
        ("GET / HTTP/1.1\r\nHost: local host", "400"),
        ("GET / HTTP/1.1\r\nHost: localhost/metrics", "400"),
    ] {
        assert_eq!(status(&watched.send(&format!("{request}\r\n\r\n"))), expected, "{request}");
    }
}

#[test]
fn each_bad_request_is_told_its_fault() {
    let mut watched = Watched::new();
    let endless = format!("GET /{} HTTP/1.1\r\n\r\n", "a".repeat(40_000));
    for (request, expected) in [
        ("POST /metrics HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}", "405"),
        ("GET /nothing HTTP/1.1\r\nHost: localhost\r\n\r\n", "404"),
        ("\x16\x03\x01 not http", "400"),
        (&endless, "400"),
    ] {
        assert_eq!(status(&watched.send(request)), expected);
    }
    let head = watched.send("HEAD / HTTP/1.0\r\n\r\n");
    assert!(head.contains("default-src 'none'") && head.ends_with("\r\n\r\n"), "{head}");
}

#[test]
fn silent_connections_are_bounded_and_dropped_while_the_game_goes_on() {
    let mut watched = Watched::new();
    let silent: Vec<TcpStream> = (0..MAX_CONNECTIONS).map(|_| watched.connect()).collect();
    assert_eq!(status(&watched.get("/healthz")), "no response");
    watched.join("lobby", "ann", 0.0);

    for mut stream in silent {
        assert_eq!(stream.read(&mut [0]).unwrap(), 0);
    }
    watched.tick_until(|this| status(&this.get("/healthz")) == "200");
}

#[test]
fn a_port_is_named_while_in_use_and_free_after_a_drop() {
    let first = Monitor::bind("0").unwrap();
    let address = first.local_addr().to_string();
    assert!(address.starts_with("127.0.0.1:"));
    let error = Monitor::bind(&address).unwrap_err().to_string();
    assert!(error.contains(&address) && error.contains("another port"), "{error}");
    drop(first);
    Monitor::bind(&address).unwrap();
}

#[test]
fn no_secret_position_shows_on_the_map_in_a_view_or_through_a_rider() {
    let header = "
        typedef struct { float x, y; /* @position @owner-only */ } sub; // @entity
        typedef struct { float x, y; /* @position */ uint64_t on; /* @parent */ } gull; // @entity";
    let (schema, config) =
        (Schema::parse(header).unwrap(), ServerConfig::default().view_radius(50.0));
    let server = Server::bind("127.0.0.1:0", schema.clone(), config).unwrap();
    let client =
        Client::connect(&server.invite(), schema.clone(), ClientConfig::default()).unwrap();
    let mut watched = Watched { clients: vec![client], server, ..Watched::new() };
    watched.tick_until(|this| this.clients[0].id().is_some());

    let [mut sub, mut gull] = ["sub", "gull"].map(|kind| schema.record(kind).unwrap());
    let sub = watched.server.spawn("lobby", sub.set("x", 4711).unwrap()).unwrap();
    gull.set("x", 4711).unwrap().set("on", sub.get()).unwrap();
    let gull = watched.server.spawn("lobby", &gull).unwrap();
    watched.server.transfer(sub, watched.clients[0].id()).unwrap();
    watched.tick_until(|this| this.server.clients().all(|client| client.view_centre().is_some()));

    let choice = Choice::from_query("client=1");
    let scene: Value =
        serde_json::from_str(&Scene::read(&watched.server, &Default::default(), &choice).json())
            .unwrap();
    assert_eq!((&scene["entities"], &scene["view"]["centre"]), (&json!([]), &Value::Null));
    assert!(!Inspection::read(&watched.server, "lobby", Some(gull)).json().contains("4711"));
}
