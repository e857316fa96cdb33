//! The rules' fixed step, and the virtual network as users have it.

use panzer::{Client, Error, Network, Server};

use crate::camp::*;
use crate::harness::*;

#[test]
fn what_the_rules_move_in_their_steps_is_drawn_evenly() {
    let mut stage = camp(config(), 1, BROADBAND, 1);
    stage.tick = Duration::from_millis(23);
    let id = stage.server.spawn("lobby", &Cart { vx: 6.0, ..Cart::default() }).unwrap();
    let timer = stage.server.every(Duration::from_secs(1) / 30).unwrap();
    let (mut steps, mut frames) = (0, Vec::new());
    for _ in 0..600 {
        stage.rule(1.0 / 60.0, |server, event| {
            if matches!(event, ServerEvent::Step { timer: due, .. } if due == timer) {
                let cart: Cart = server.get(id).unwrap();
                server.set(id, &Cart { x: cart.x + cart.vx / 30.0, ..cart }).unwrap();
                steps += 1;
            }
        });
        frames.extend(stage.sees::<Cart>(0, id).map(|cart| (stage.now(), cart)));
    }
    assert!((299..=300).contains(&steps), "{steps}");
    assert!(largest(rates(&frames[60..], |it| it.x).into_iter().map(|speed| speed - 6.0)) < 0.3);

    stage.server.cancel(timer);
    stage.rule(1.0, |_, event| panic!("{event:?}"));
    assert!(matches!(stage.server.every(Duration::ZERO), Err(Error::Invalid(_))));
    assert_eq!(
        (0..2000).filter(|_| stage.server.every(Duration::from_secs(9)).is_ok()).count(),
        1024
    );
}

/// Where a viewer on a bad link draws a cart in each frame.
fn film(seed: u64) -> Vec<Option<Cart>> {
    let net = Network::new(seed);
    net.advance(Duration::from_secs(5)).unwrap();
    let mut server =
        Server::bind("0.0.0.0:2809", structs::schema(), config().network(&net)).unwrap();
    assert!(matches!(
        Server::bind(":2809", structs::schema(), config().network(&net)),
        Err(Error::Io(_))
    ));
    let config = ClientConfig::default().network(&net).link(BAD);
    let mut client = Client::connect("localhost", structs::schema(), config).unwrap();
    let id = server.spawn("lobby", &Cart { vx: 1.0, ..Cart::default() }).unwrap();
    let mut frames = Vec::new();
    while server.time() < Duration::from_secs(4) {
        server.wait();
        server.update();
        client.update();
        frames.push(client.get(id));
    }
    assert!((net.time().as_secs_f64() - 9.0).abs() < 0.01 && frames.last().unwrap().is_some());
    frames
}

#[test]
fn a_network_gives_the_same_run_for_the_same_seed() {
    assert!(film(1) == film(1) && film(1) != film(2));
}

#[test]
fn a_client_that_is_dropped_on_a_network_is_heard_to_the_last() {
    let net = Network::new(1);
    let mut server = Server::bind(":0", structs::schema(), config().network(&net)).unwrap();
    let config = ClientConfig::default().network(&net).link(BAD);
    let mut client =
        Client::connect(&server.local_addr().to_string(), structs::schema(), config).unwrap();
    while client.spawn(&Cart::default()).is_err() {
        server.wait();
        server.update();
        client.update();
    }
    drop(client);
    let mut events = Vec::new();
    for _ in 0..5 {
        server.wait();
        server.update();
        events.extend(std::iter::from_fn(|| server.poll_event()));
    }
    assert!(
        events.iter().any(|event| matches!(event, ServerEvent::Spawned { .. }))
            && server.is_empty()
    );
}

#[test]
fn a_step_that_overruns_is_counted_and_holds_up_no_update() {
    let mut stage = stage(config(), 1, LAN);
    stage.server.every(Duration::from_millis(20)).unwrap();
    let (network, mut longest) = (stage.network.clone(), Duration::ZERO);
    for _ in 0..500 {
        network.advance_to(network.now() + Duration::from_millis(1));
        let began = network.now();
        stage.server.update();
        while let Some(event) = stage.server.poll_event() {
            if let ServerEvent::Step { .. } = event {
                network.advance_to(network.now() + Duration::from_millis(21));
            }
        }
        longest = longest.max(network.now() - began);
        stage.client(0).update();
    }
    assert_eq!(longest, Duration::from_millis(21));
    assert!((25..50).contains(&stage.server.stats().dropped["steps"]));
}
