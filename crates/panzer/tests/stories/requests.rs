//! Requests: each is handled once, and ends once.

use std::collections::BTreeMap;

use panzer::{Error, GameEvent};

use crate::harness::*;

panzer::schema!(mod shop = "tests/stories/shop.h");
use shop::{Order, Receipt, Till};

fn shop(config: ServerConfig, players: usize, link: LinkProfile, seed: u64) -> Stage {
    seated(empty(shop::schema(), config, seed), players, link)
}

/// Each request's number, with its receipt's or the cause of its refusal.
fn ends(stage: &Stage, player: usize) -> Vec<(u64, Result<u32, Cause>)> {
    let end = |event: &ClientEvent| match event {
        ClientEvent::Replied { request, reply, .. } => Some((
            request.get(),
            reply.as_ref().map(|it| it.get::<Receipt>().unwrap().number).map_err(|it| it.cause()),
        )),
        _ => None,
    };
    stage.players[player].events.iter().filter_map(end).collect()
}

fn take_requests(stage: &mut Stage) -> Vec<GameEvent> {
    let game = |event| if let ServerEvent::Game(event) = event { Some(event) } else { None };
    stage.events.drain(..).filter_map(game).collect()
}

#[test]
fn both_ends_agree_on_every_request_through_loss_resuming_and_changes_of_room() {
    for seed in 1..=4 {
        let (mut stage, mut rng) = (shop(config(), 2, BAD, seed), fastrand::Rng::with_seed(seed));
        let (mut made, mut waiting, mut verdicts) = (0, Vec::new(), BTreeMap::new());
        for step in 0..450 {
            // An outage of four seconds makes it resume on a new connection.
            let is_cut = (100..140).contains(&step);
            stage.players[0].line.cut(is_cut, is_cut);
            if step < 300 {
                made += 1;
                assert_eq!(
                    stage.client(0).request(&Order { number: made }).unwrap().get(),
                    u64::from(made)
                );
            }
            if rng.u8(..20) == 0 {
                stage.client(0).change_room(rng.choice(["lobby", "cave"]).unwrap()).unwrap();
            }
            stage.run(0.1);
            for request in take_requests(&mut stage) {
                let number = request.get::<Order>().unwrap().number;
                assert_eq!(verdicts.insert(u64::from(number), Err(Cause::TimedOut)), None);
                waiting.extend((number % 10 != 0).then_some((number, request)));
            }
            let due: Vec<_> = waiting.extract_if(.., |_| rng.u8(..5) == 0).collect();
            for (number, request) in due {
                let verdict = match rng.bool() {
                    true => stage.server.reply(&request, &Receipt { number }).map(|()| Ok(number)),
                    false => stage.server.refuse(&request, "no").map(|()| Err(Cause::Denied)),
                };
                verdicts.insert(number.into(), verdict.unwrap());
                assert!(matches!(
                    stage.server.refuse(&request, "again"),
                    Err(Error::NoSuchClient(_))
                ));
            }
        }
        let mut ends = ends(&stage, 0);
        ends.sort_unstable();
        assert_eq!((ends.len(), &ends), (300, &Vec::from_iter(verdicts)), "seed {seed}");
        assert!(stage.count(0, |it| matches!(it, ClientEvent::Reconnected)) > 0);
        assert!(stage.heard::<Order>(1).is_empty(), "only the rules hear a request");
    }
}

#[test]
fn an_answer_comes_after_what_the_rules_wrote_before_it() {
    let mut stage = shop(config(), 1, BAD, 1);
    let till = stage.server.spawn("lobby", &Till::default()).unwrap();
    for number in 1..=20 {
        stage.client(0).request(&Order { number }).unwrap();
        stage.until(9.0, |stage| stage.events.iter().any(|it| matches!(it, ServerEvent::Game(_))));
        let request = take_requests(&mut stage).remove(0);
        stage.server.set(till, &Till { gold: number }).unwrap();
        match number % 2 {
            0 => stage.server.reply(&request, &Receipt { number }).unwrap(),
            _ => stage.server.refuse(&request, "no").unwrap(),
        }
        stage.until(9.0, |stage| ends(stage, 0).len() == number as usize);
        assert_eq!(stage.sees::<Till>(0, till).unwrap().gold, number);
    }
}

#[test]
fn a_silent_server_or_a_disconnect_ends_every_request_once() {
    let mut stage = empty(shop::schema(), config().timeout(Duration::from_secs(60)), 1);
    stage.join(LAN, ClientConfig::default().timeout(Duration::from_secs(60)));
    stage.players[0].line.cut(true, true);
    stage.client(0).request(&Order::default()).unwrap();
    assert!(stage.until(10.5, |stage| !ends(stage, 0).is_empty()) > 9.9);

    stage.players[0].line.cut(false, false);
    stage.run(3.0);
    let late = take_requests(&mut stage).remove(0);
    stage.server.reply(&late, &Receipt::default()).unwrap();
    (0..256).for_each(|_| _ = stage.client(0).request(&Order::default()).unwrap());
    assert!(matches!(stage.client(0).request(&Order::default()), Err(Error::Limit(_))));
    stage.run(1.0);
    assert_eq!(take_requests(&mut stage).len(), 256);
    stage.server.shut_down("bye");
    stage.run(1.0);
    let expected =
        (1..=257).map(|id| (id, Err(if id == 1 { Cause::TimedOut } else { Cause::Shutdown })));
    assert_eq!(ends(&stage, 0), Vec::from_iter(expected));
    assert!(stage.reason(0).is_some());
}

#[test]
fn a_reply_that_names_no_struct_is_warned_of_and_one_that_does_is_in_the_fingerprint() {
    let parse = |tags: &str| {
        panzer::Schema::parse(&format!(
            "struct yes {{ int n; }};\n// {tags}\nstruct ask {{ int n; }};"
        ))
        .unwrap()
    };
    for (tags, warning) in [
        ("@event @reply yse", "did you mean `yes`"),
        ("@reply yes", "no event"),
        ("@event @unreliable @reply yes", "reliable"),
    ] {
        assert!(parse(tags).warnings().any(|it| it.contains(warning)), "{tags}");
    }
    let fingerprint = |tags| parse(tags).model().structs[1].fingerprint;
    assert_ne!(fingerprint("@event @reply yes"), fingerprint("@event @reply ask"));
}
