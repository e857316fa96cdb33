//! Events that come out of a tick: everyone who is to hear one hears it once.

use panzer::Tick;

use crate::arcade::edit;
use crate::harness::*;
use crate::pitch::*;

#[test]
fn the_owner_hears_its_shot_at_once_and_everyone_hears_it_once() {
    for seed in 0..5 {
        let mut stage = pitch(&[BAD, FAR], seed);
        let ids =
            [0, 1].map(|it| deploy(&mut stage, it, &Gunner { x: it as f32, ..Gunner::default() }));
        for shot in 1..=30 {
            // They shove each other, so that the shooter's ticks are replayed.
            edit(&mut stage, 1, ids[1], |it: &mut Gunner| it.push = [-1.0, 0.5][shot % 2]);
            edit(&mut stage, 0, ids[0], |it: &mut Gunner| it.fire = true);
            stage.until(0.1, |stage| stage.heard::<Bang>(0).len() == shot);
            stage.run(0.2);
        }
        stage.run(3.0);
        let rules: Vec<_> = ruled::<Bang>(&stage).into_iter().map(|(bang, _)| bang).collect();
        // What the owner hears is a prediction, and its contents may be wrong after a late shot.
        assert_eq!(stage.heard::<Bang>(0).len(), 30);
        for bangs in [rules, stage.heard(1)] {
            let left: Vec<_> = bangs.iter().map(|bang| bang.ammo).collect();
            assert!(left.iter().copied().eq((70..100).rev()), "seed {seed}: {left:?}");
        }
        assert!(
            ruled::<Bang>(&stage)
                .iter()
                .all(|(_, event)| event.sender() == stage.players[0].client.id())
        );
    }
}

#[test]
fn an_owner_with_no_function_hears_only_what_is_meant_for_clients() {
    let mut stage = pitch(&[], 1);
    stage.join(BROADBAND, ClientConfig::default());
    let id = deploy(&mut stage, 0, &Gunner::default());
    edit(&mut stage, 0, id, |it: &mut Gunner| (it.fire, it.keys) = (true, 1));
    stage.run(1.0);
    assert_eq!((ruled::<Bang>(&stage).len(), ruled::<Pressed>(&stage).len()), (1, 1));
    assert_eq!((stage.heard::<Bang>(0).len(), stage.heard::<Pressed>(0).len()), (1, 0));
    assert!(stage.server.as_seen(ruled::<Bang>(&stage)[0].1, id).is_some());
}

#[test]
fn the_rules_can_drop_an_emitted_event() {
    let mut stage = pitch(&[FAR, FAR], 1);
    let id = deploy(&mut stage, 0, &Car::default());
    (0..2).for_each(|_| edit(&mut stage, 0, id, |it: &mut Car| it.honk = true));
    stage.rule(1.0, |server, event| {
        if let ServerEvent::Game(event) = event
            && event.get::<Honked>().unwrap().count == 1
        {
            assert_eq!(event.sender(), None);
            server.drop_event(&event);
        }
    });
    assert_eq!(
        [0, 1].map(|it| stage.heard::<Honked>(it)),
        [[Honked { car: id.get(), count: 2 }]; 2].map(Vec::from)
    );
}

#[test]
fn an_event_that_a_client_could_forge_is_not_emitted() {
    let mut stage = pitch(&[LAN], 1);
    stage.server.simulate(|_: &mut Snail, tick: &Tick| tick.emit(&Note::default())).unwrap();
    stage.server.spawn("lobby", &Snail::default()).unwrap();
    let forge = |_: &mut Tourist, tick: &Tick| tick.emit(&Bang::default());
    stage.server.simulate(forge).and(stage.client(0).simulate(forge)).unwrap();
    stage.client(0).spawn(&Tourist::default()).unwrap();
    stage.run(0.5);
    assert!(failures(&stage)[0].contains("`note` must be @server to be emitted"));
    assert!(ruled::<Note>(&stage).is_empty() && ruled::<Bang>(&stage).is_empty());
    let is_told = |event: &ClientEvent| matches!(event, ClientEvent::SimulationFailed { reason, .. } if reason.contains("@authoritative"));
    assert_eq!(stage.count(0, is_told), 1);
}
