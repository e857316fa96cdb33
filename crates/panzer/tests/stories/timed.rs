//! `@timed` fields and events keep step with the picture.

use crate::arcade::*;
use crate::harness::*;

/// A dancer walks at 10 a second, and player 1 draws it 0.3 s in the past.
fn dance_floor(link: panzer::LinkProfile) -> (Stage, EntityId) {
    let mut stage = bare(config(), 2, link, 1);
    let past = panzer::Smoothing::Interpolated(Duration::from_millis(300));
    stage.client(1).set_smoothing("dancer", past).unwrap();
    let id = stage.client(0).spawn(&Dancer::default()).unwrap();
    (stage, id)
}

fn walking(time: f64) -> Dancer {
    Dancer { x: 10.0 * time as f32, ..Dancer::default() }
}

#[test]
fn a_timed_field_changes_where_it_did_and_shows_every_value() {
    let (mut stage, id) = dance_floor(FAR);
    let step = |time: f64| ((time - 4.0) * 60.0).clamp(0.0, 20.0) as u8;
    let frames =
        stage.film(6.0, id, |time| Dancer { pose: step(time), mood: step(time), ..walking(time) });
    let first = |test: fn(&Dancer) -> bool| frames.iter().find(|(_, it)| test(it)).unwrap().1.x;
    assert!((first(|it| it.pose > 0) - 40.25).abs() < 0.4, "{}", first(|it| it.pose > 0));
    assert!(first(|it| it.mood > 0) < 39.0, "a plain field comes on arrival");

    let mut poses: Vec<u8> = frames.iter().map(|(_, it)| it.pose).collect();
    poses.dedup();
    assert_eq!(poses, (0..=20).collect::<Vec<_>>());
}

#[test]
fn a_timed_event_comes_when_its_sender_is_drawn_there() {
    let (mut stage, id) = dance_floor(FAR);
    let (began, mut stamped, mut gaps) = (stage.now(), 4.0, Vec::new());
    stage.run_with(8.0, |stage, turn| {
        let time = stage.now() - began;
        if turn == Turn::Player(0) {
            stage.client(0).set(id, &walking(time)).unwrap();
            if time > stamped && time < 7.0 {
                stage.client(0).send(&Stamp { x: walking(time).x }).unwrap();
                stamped += 0.5;
            }
        } else if let Some(stamp) = stage.heard::<Stamp>(1).get(gaps.len()) {
            gaps.push(f64::from(stage.sees::<Dancer>(1, id).unwrap().x - stamp.x));
        }
    });
    assert!(gaps.len() == 6 && largest(gaps.clone()) < 0.4, "{gaps:?}");
}

#[test]
fn a_timed_field_is_redrawn_as_the_shooter_saw_it() {
    // With loss, the server might not have the new pose within the 0.2 s.
    let (mut stage, id) = dance_floor("120,10,0".parse().unwrap());
    let frames = stage.film(4.2, id, |time| Dancer { pose: u8::from(time > 4.0), ..walking(time) });
    assert_eq!(
        (frames.last().unwrap().1.pose, stage.server.get::<Dancer>(id).unwrap().pose),
        (0, 1)
    );
    stage.client(1).send(&Shot::default()).unwrap();
    let shot = next_shot(&mut stage);
    assert_eq!(stage.server.as_seen(&shot, id).unwrap().get::<Dancer>().unwrap().pose, 0);
}
