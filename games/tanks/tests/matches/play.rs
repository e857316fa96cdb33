//! Honest play.

use std::time::Duration;

use panzer::{LinkProfile, Smoothing, Text};
use panzer_tanks::game::{Chat, KILLS_TO_WIN, SHELL_SPEED, Tank};
use panzer_tanks::player::{News, Status, standings};
use panzer_tanks::rules::{DAMAGE, RESPAWN_DELAY};
use panzer_tanks::{Totals, arena};

use crate::field::{FULL_HP, Field, OPEN, WALLED};

fn table(field: &mut Field, player: usize) -> Vec<String> {
    let scores = standings(field.client(player));
    scores.iter().map(|score| format!("{} {}-{}", score.name, score.kills, score.deaths)).collect()
}

#[test]
fn players_start_out_of_each_others_view_but_get_the_whole_map_and_scoreboard() {
    let mut field = Field::new(&["Ann", "Bob"], 0, LinkProfile::FAR);
    assert_eq!((&field.players[0].status, field.tank(0).hp), (&Status::Playing, FULL_HP));
    assert_eq!(field.client(0).entities::<Tank>().count(), 1);
    assert_eq!(field.players[0].covers.len(), arena::map().count());
    assert_eq!(table(&mut field, 0).len(), 2);
}

#[test]
fn a_hit_takes_hit_points_and_both_players_see_it() {
    let mut field = Field::duel(OPEN, LinkProfile::FAR);
    field.shoot(1);
    assert_eq!((field.tank(0).hp, field.players[1].tank().hp), (FULL_HP, FULL_HP - DAMAGE));
    for player in 0..2 {
        assert_eq!(field.count(player, |news| matches!(news, News::Fired(..))), 1);
        assert_eq!(field.count(player, |news| matches!(news, News::Hit(_))), 1);
        assert!(field.players[player].shells.is_empty());
    }
}

#[test]
fn cover_stops_a_shell() {
    let mut field = Field::duel(WALLED, LinkProfile::LAN);
    field.shoot(1);
    assert_eq!(field.rules.totals(), Totals { shots: 1, hits: 0, kills: 0 });
    let at_the_wall = |news: &News| matches!(news, News::Landed(at) if (at.x - 44.0).abs() < 0.01);
    assert_eq!((field.count(0, at_the_wall), field.count(1, at_the_wall)), (1, 1));
}

#[test]
fn three_hits_destroy_a_tank_and_score() {
    let mut field = Field::duel(OPEN, LinkProfile::FAR);
    field.shoot(4);
    let expected = Totals { shots: 4, hits: 3, kills: 1 };
    assert_eq!((field.rules.totals(), field.players[0].totals), (expected, expected));
    assert!(!field.players[1].tank().is_alive());
    assert_eq!(table(&mut field, 1), ["Ann 1-0", "Bob 0-1"]);
}

#[test]
fn a_respawn_beats_the_owners_updates_in_flight() {
    let mut field = Field::duel(OPEN, LinkProfile::BAD);
    field.shoot(3);
    assert_eq!(field.tank(1).hp, 0);

    // Bob keeps changing his wreck, so some update from before the respawn is always on its way.
    let (bob, wreck) = (field.id(1), field.tank(1));
    field.players.pop();
    let mut start = None;
    for frame in 0..(60.0 * (RESPAWN_DELAY + 1.0)) as u32 {
        if field.stage.players[1].events.iter().all(|event| !is_correction(event)) {
            let wriggle = 0.1 * (frame % 7) as f32;
            field.client(1).set(bob, &Tank { x: wreck.x + wriggle, ..wreck }).unwrap();
        }
        field.run(1.0 / 60.0);
        let tank: Tank = field.stage.server.get(bob).unwrap();
        if tank.is_alive() {
            assert_eq!(*start.get_or_insert(tank.position()), tank.position());
        }
    }
    assert!(arena::starts().any(|place| place.distance(start.unwrap()) < 0.02));
    assert_eq!(field.client(1).get::<Tank>(bob).map(|tank| tank.position()), start);
}

fn is_correction(event: &panzer::ClientEvent) -> bool {
    matches!(event, panzer::ClientEvent::Corrected { .. })
}

#[test]
fn a_destroyed_player_comes_back_whole_and_drives_on() {
    let mut field = Field::duel(OPEN, LinkProfile::FAR);
    field.shoot(3);
    field.controls[1].throttle = 1.0;
    field.run(0.5);
    assert_eq!(field.tank(1).position(), OPEN[1].into());
    field.run(RESPAWN_DELAY - 1.0);
    assert!(field.tank(1).position().distance(OPEN[0].into()) > 40.0);
    assert!(field.tank(1).velocity().length() > 5.0);
    assert_eq!((field.tank(1).hp, field.stage.server.stats().speed_corrections), (FULL_HP, 0));
}

#[test]
fn enough_kills_win_the_round_and_clear_the_scores() {
    let mut field = Field::duel(OPEN, LinkProfile::LAN);
    for _ in 0..KILLS_TO_WIN {
        assert!(field.chat(1).iter().all(|(_, text)| text.ends_with("joined")));
        field.rewrite(1, |tank| Tank { x: OPEN[1][0], y: OPEN[1][1], hp: 1, ..tank });
        field.run(0.5);
        field.shoot(1);
        field.run(RESPAWN_DELAY);
    }
    assert_eq!(field.chat(1).last().unwrap().1, "Ann wins the round");
    assert!(table(&mut field, 1).iter().all(|line| line.ends_with("0-0")));
}

/// Ann fires at a weaving Bob, aiming across his whole width and beyond. Returns the hits that
/// her screen showed, and those that the server upheld.
fn hits_on_screen_and_upheld(smoothing: Smoothing) -> (usize, usize) {
    let mut field = Field::duel([[-12.0, 0.0], [0.0, -4.0]], LinkProfile::FAR);
    field.client(0).set_smoothing("tank", smoothing).unwrap();
    let (bob, mut rng) = (field.id(1), fastrand::Rng::with_seed(7));
    let mut on_screen = 0;
    for step in 0..1500 {
        let seen: Tank = field.client(0).get(bob).unwrap();
        let offset = seen.position() - field.players[0].tank().position();
        let lead = offset + seen.velocity() * offset.length() / SHELL_SPEED as f32;
        field.controls[0].aim = Some(lead.to_angle() + 0.4 * (rng.f32() - 0.5));
        field.controls[0].trigger = step < 1480;
        field.controls[1].throttle = if step % 11 < 9 { 1.0 } else { -1.0 };
        field.controls[1].steer = 1.0;
        let tank = field.tank(1);
        field.stage.server.set(bob, &Tank { hp: FULL_HP, ..tank }).unwrap();
        field.run(0.1);
        on_screen = field.count(0, |news| matches!(news, News::Struck(_)));
    }
    (on_screen, field.rules.totals().hits as usize)
}

#[test]
fn a_shot_that_hits_on_screen_hits_on_the_far_link() {
    let fixed_delay = Smoothing::Interpolated(Duration::from_millis(200));
    for smoothing in [Smoothing::Extrapolated, Smoothing::Adaptive, fixed_delay] {
        let (on_screen, upheld) = hits_on_screen_and_upheld(smoothing);
        println!("{smoothing:?}: {upheld} of {on_screen} upheld");
        assert!(on_screen >= 50, "{smoothing:?}: only {on_screen} hits");
        assert_eq!(upheld, on_screen, "{smoothing:?}");
    }
}

#[test]
fn chat_carries_its_true_speaker_and_stays_one_line() {
    let mut field = Field::duel(OPEN, LinkProfile::FAR);
    let chat = Chat { speaker: field.id(1).get(), text: Text::truncated(" grüß\ndich ") };
    field.client(0).send(&chat).unwrap();
    field.run(1.0);
    assert_eq!(field.chat(1).last(), Some(&(field.id(0).get(), "grüß dich".into())));
}

#[test]
fn a_player_who_leaves_is_struck_off() {
    let mut field = Field::duel(OPEN, LinkProfile::LAN);
    field.client(1).close();
    field.run(1.0);
    assert_eq!(table(&mut field, 0), ["Ann 0-0"]);
    assert_eq!(field.chat(0).last().unwrap().1, "Bob left");
}

#[test]
fn a_player_is_told_why_the_server_went() {
    let mut field = Field::duel(OPEN, LinkProfile::LAN);
    field.controls[0].trigger = true;
    field.stage.server.shut_down("closing time");
    field.run(1.0);
    let status = &field.players[0].status;
    assert!(matches!(status, Status::Lost(reason) if reason.to_string() == "closing time"));
}

#[test]
fn bots_find_and_destroy_each_other_without_a_speed_correction() {
    for (bots, link) in [(2, LinkProfile::LAN), (4, LinkProfile::FAR), (6, LinkProfile::BAD)] {
        let mut field = Field::new(&[], bots, link);
        field.run(17.0);
        let totals = field.rules.totals();
        println!("{bots} bots on {link}: {totals:?}");
        assert!(totals.kills >= 1 && totals.hits < totals.shots, "{link}: {totals:?}");
        assert_eq!(field.stage.server.stats().speed_corrections, 0, "{link}");
    }
}
