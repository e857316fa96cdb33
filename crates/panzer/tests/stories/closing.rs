//! Closing on real sockets, where it may wait.

use std::sync::atomic::{AtomicBool, Ordering};

use panzer::internal::transport::socket::Udp;
use panzer::{Client, Server};

use crate::harness::*;

fn joined(mut client: Client, mut also: impl FnMut()) -> Client {
    while client.id().is_none() {
        client.update();
        also();
        assert!(!matches!(client.status(), panzer::Status::Disconnected(_)));
    }
    client
}

/// How many chats a server's next update brings.
fn chats(server: &mut Server) -> usize {
    server.update();
    std::iter::from_fn(|| server.poll_event())
        .filter(|it| matches!(it, ServerEvent::Game(_)))
        .count()
}

#[test]
fn a_host_closes_its_client_without_its_server_having_to_answer() {
    let mut server = Server::bind("127.0.0.1:0", game::schema(), config()).unwrap();
    let address = server.local_addr().to_string();
    let client = Client::connect(&address, game::schema(), ClientConfig::default()).unwrap();
    let mut client = joined(client, || server.update());
    (0..10).for_each(|number| client.send(&long_chat(number, 3900)).unwrap());
    assert!(client.close_and_wait());
    assert_eq!(chats(&mut server), 10);
}

#[test]
fn a_client_says_whether_a_distant_server_has_its_last_events() {
    for is_answering in [true, false] {
        // A server on a socket of its own making does not count as being in this process.
        let socket = Udp::listen(([127, 0, 0, 1], 0).into()).unwrap();
        let address = socket.local_addr().unwrap();
        let mut server =
            Server::on_socket(Box::new(socket), address, game::schema(), config()).unwrap();
        let client = Client::connect(&address.to_string(), game::schema(), ClientConfig::default());
        let (mut client, is_closed) =
            (joined(client.unwrap(), || server.update()), AtomicBool::new(false));
        (0..20).for_each(|number| client.send(&long_chat(number, 3900)).unwrap());
        let (is_delivered, arrived) = std::thread::scope(|scope| {
            let closing = scope
                .spawn(|| (client.close_and_wait(), is_closed.store(true, Ordering::SeqCst)).0);
            let mut arrived = 0;
            while is_answering && !is_closed.load(Ordering::SeqCst) {
                arrived += chats(&mut server);
                server.wait();
            }
            (closing.join().unwrap(), arrived)
        });
        assert_eq!((is_delivered, arrived), (is_answering, if is_answering { 20 } else { 0 }));
    }
}

#[test]
fn a_client_that_closes_at_any_moment_of_its_join_leaves_nobody_behind() {
    for (step, approves) in (0..40).flat_map(|step| [(step, false), (step, true)]) {
        let mut stage = empty(game::schema(), config().approve_joins(approves), 1);
        let player = stage.add("120,0,0".parse().unwrap(), ClientConfig::default()).unwrap();
        stage.run(0.02 * f64::from(step));
        stage.client(player).close();
        stage.run(1.0);
        assert!(stage.server.accept(panzer::ClientId::new(1)).is_err());
        assert_eq!(stage.server.stats().clients, 0, "at step {step}");
    }
}
