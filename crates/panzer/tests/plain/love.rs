//! The example client, in real LÖVE.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use panzer::Server;
use panzer::internal::Gateway;
use panzer::internal::transport::enet::Host;
use panzer::internal::transport::socket::Udp;
use panzer::internal::transport::{self, Delivery, Incoming, Transport};

use crate::harness::*;
use crate::loopback::until;

struct Love {
    child: Child,
    lines: Receiver<String>,
    said: String,
}

impl Love {
    fn start(address: SocketAddr, name: &str) -> Self {
        let game = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/plain-love");
        let mut love = Command::new("love");
        love.args([game, &address.to_string(), name, "--headless"]).stdout(Stdio::piped());
        let (mut child, (sender, lines)) =
            (love.spawn().expect("love is installed"), mpsc::channel());
        let output = BufReader::new(child.stdout.take().unwrap());
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { child, lines, said: String::new() }
    }

    fn has_said(&mut self, words: &str) -> bool {
        self.said.extend(
            self.lines.try_iter().inspect(|line| println!("{line}")).map(|line| line + "\n"),
        );
        self.said.contains(words)
    }
}

impl Drop for Love {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
#[ignore = "needs LÖVE"]
fn stock_love_sees_others_move_shoot_and_leave() {
    let mut server = Server::bind("127.0.0.1:0", Schema::tanks(), ServerConfig::default()).unwrap();
    let config = Box::new(|_| ClientConfig::default());
    let mut gateway =
        Gateway::bind("127.0.0.1:0", server.local_addr(), Schema::tanks(), config).unwrap();
    let [mut ann, mut bob] = ["Ann", "Bob"].map(|name| Love::start(gateway.local_addr(), name));
    let mut hostile = tank(&[("velocity_x", 5.0), ("model", 0.0)]);
    server.spawn("lobby", hostile.set("name", "Native").unwrap()).unwrap();

    until(|| {
        server.update();
        gateway.update();
        let news = ["Native moves", "Bob moves", "Bob shoots", "Ann shoots"];
        news.iter().all(|words| ann.has_said(words)) && bob.has_said("Ann moves")
    });
    let is_bob = |record: Record| record.get("name") == Ok("Bob".into());
    let bobs = server.all_entities("lobby").find(|tank| is_bob(tank.record())).unwrap().owner();
    server.kick(bobs.unwrap(), "bye").unwrap();
    until(|| {
        server.update();
        gateway.update();
        ann.has_said("Bob leaves") && bob.has_said("disconnected")
    });
    assert!(ann.child.try_wait().unwrap().is_none());
    assert_eq!(gateway.stats().dropped_packets, 0);
}

#[test]
#[ignore = "needs LÖVE"]
fn the_example_fails_wherever_the_original_would_crash() {
    let no_model = record(&Schema::tanks(), "player_create", &[("id", 1.0)]).bytes().to_vec();
    for (packet, complaint) in [
        (Original::fast_update(0.0, 0.0), "no create"),
        (Original::name(b""), "no create"),
        (Original::action(5, 1), "no create"),
        (no_model, "a model that does not exist"),
        (vec![1, 0, 1, 0], "an id with no tank"),
    ] {
        let socket = Udp::listen(([127, 0, 0, 1], 0).into()).unwrap();
        let mut love = Love::start(socket.local_addr().unwrap(), "Ann");
        let mut host = Host::listen(Box::new(socket), 2);
        until(|| {
            let mut connected = None;
            host.poll(&mut |incoming| {
                if let Incoming::Connected(connection) = incoming {
                    connected = Some(connection.id);
                }
            });
            if let Some(to) = connected {
                host.run(transport::Command::Send(to, Delivery::Reliable, &packet));
            }
            love.has_said(complaint)
        });
    }
}
