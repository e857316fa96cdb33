//! What a changed client cannot get away with.

use panzer::{Cause, ClientConfig, ClientEvent, LinkProfile, Text};
use panzer_tanks::game::{Chat, Claim, Cover, Fire, Hit, Kill, Score, Tank};
use panzer_tanks::player::News;
use panzer_tanks::rules::DAMAGE;
use panzer_tanks::{RELOAD, arena};

use crate::field::{FULL_HP, Field, OPEN, WALLED};

/// The seconds in which a shell reaches Bob.
const FLIGHT: f64 = 0.42;

/// How many shots the server took, which must be those that Bob was shown.
fn shots_taken(field: &mut Field, fires: &[Fire]) -> usize {
    fires.iter().for_each(|fire| field.client(0).send(fire).unwrap());
    field.run(RELOAD / 2.0);
    let shown = field.count(1, |news| matches!(news, News::Fired(..)));
    assert_eq!(shown, field.rules.totals().shots as usize);
    shown
}

/// Ann fires at `angle`, and after `wait` claims three times to have hit `target`.
fn hp_after_claims(places: [[f32; 2]; 2], angle: f32, wait: f64, target: usize) -> u8 {
    let mut field = Field::duel(places, LinkProfile::LAN);
    let (fire, claim) = (field.honest_fire(1), Claim { shell: 1, target: field.id(target).get() });
    field.client(0).send(&Fire { angle, ..fire }).unwrap();
    field.run(wait);
    (0..3).for_each(|_| field.client(0).send(&claim).unwrap());
    field.run(0.5);
    field.tank(target).hp
}

#[test]
fn a_gun_fires_no_faster_than_it_reloads() {
    let mut field = Field::duel(OPEN, LinkProfile::LAN);
    let fire = field.honest_fire(1);
    assert_eq!(shots_taken(&mut field, &[fire; 5]), 1);
    assert_eq!(shots_taken(&mut field, &[fire]), 1);
    assert_eq!(shots_taken(&mut field, &[fire]), 2);
}

#[test]
fn a_shell_from_far_off_the_tank_is_refused() {
    let mut field = Field::duel(OPEN, LinkProfile::LAN);
    let fire = field.honest_fire(1);
    let forged = [Fire { x: fire.x + 4.0, ..fire }, Fire { y: 1e9, ..fire }];
    assert_eq!(shots_taken(&mut field, &forged), 0);
    assert_eq!(shots_taken(&mut field, &[fire]), 1);
}

#[test]
fn a_wreck_cannot_fire() {
    let mut field = Field::duel(OPEN, LinkProfile::LAN);
    field.rewrite(0, |tank| Tank { hp: 0, ..tank });
    let fire = field.honest_fire(1);
    assert_eq!(shots_taken(&mut field, &[fire]), 0);
}

#[test]
fn a_shell_hits_once_however_often_it_is_claimed() {
    assert_eq!(hp_after_claims(OPEN, 0.0, FLIGHT, 1), FULL_HP - DAMAGE);
}

#[test]
fn a_false_claim_is_refused() {
    assert_eq!(hp_after_claims(WALLED, 0.0, FLIGHT, 1), FULL_HP, "through a wall");
    assert_eq!(hp_after_claims(OPEN, 0.12, FLIGHT, 1), FULL_HP, "aimed wide");
    assert_eq!(hp_after_claims(OPEN, 0.0, 0.2, 1), FULL_HP, "before the shell is there");
    assert_eq!(hp_after_claims(OPEN, 0.0, 0.8, 1), FULL_HP, "after it has passed");
    assert_eq!(hp_after_claims(OPEN, 0.0, 0.02, 0), FULL_HP, "on the shooter's own tank");
}

#[test]
fn forged_verdicts_and_claims_without_a_shot_do_nothing() {
    let mut field = Field::duel(OPEN, LinkProfile::LAN);
    let (shooter, target) = (field.id(0).get(), field.id(1).get());
    field.players[1].news.clear();
    field.client(0).send(&Hit { shooter, target, ..Hit::default() }).unwrap();
    field.client(0).send(&Kill { shooter, target }).unwrap();
    for target in [target, 0, u64::MAX] {
        field.client(0).send(&Claim { shell: 1, target }).unwrap();
    }
    field.run(1.0);
    assert_eq!((field.tank(1).hp, &field.players[1].news[..]), (FULL_HP, &[][..]));
}

#[test]
fn a_client_cannot_spawn_cover_or_scores() {
    let mut field = Field::duel(OPEN, LinkProfile::LAN);
    let cheat = field.add_bare_client(ClientConfig::default());
    field.client(cheat).spawn(&Cover { width: 9.0, height: 9.0, ..Cover::default() }).unwrap();
    field.run(0.5);
    field.client(cheat).spawn(&Score { kills: 99, ..Score::default() }).unwrap();
    field.run(0.5);
    assert_eq!(field.players[0].covers.len(), arena::map().count());
    assert_eq!(field.client(0).entities::<Score>().count(), 2);
}

#[test]
fn a_client_gets_no_second_tank_even_by_giving_up_its_first() {
    let mut field = Field::new(&[], 0, LinkProfile::LAN);
    let cheat = field.add_bare_client(ClientConfig::default());
    let first = field.client(cheat).spawn(&Tank::default()).unwrap();
    field.run(0.5);
    assert_eq!(field.stage.server.entities::<Tank>("lobby").count(), 1);
    assert!(field.client(cheat).spawn(&Tank::default()).is_err());

    field.client(cheat).despawn(first).unwrap();
    field.client(cheat).spawn(&Tank::default()).unwrap();
    field.run(0.5);
    assert_eq!(field.stage.server.entities::<Tank>("lobby").count(), 0);
}

#[test]
fn a_tank_can_neither_jump_nor_heal_itself() {
    let mut field = Field::duel(OPEN, LinkProfile::LAN);
    field.shoot(1);
    let (bob, tank) = (field.id(1), field.tank(1));
    field.players.pop();
    field.client(1).set(bob, &Tank { x: 60.0, hp: FULL_HP, ..tank }).unwrap();
    field.run(0.5);
    let after: Tank = field.stage.server.get(bob).unwrap();
    assert!(after.x > tank.x && after.x < 30.0, "{after:?}");
    assert_eq!(after.hp, FULL_HP - DAMAGE);
}

#[test]
fn a_flood_of_chat_is_cut_short() {
    let mut field = Field::duel(OPEN, LinkProfile::LAN);
    let chat = Chat { speaker: 0, text: Text::truncated("spam") };
    (0..50).for_each(|_| field.client(0).send(&chat).unwrap());
    field.run(1.0);
    assert_eq!(field.chat(1).iter().filter(|(_, text)| text == "spam").count(), 4);
}

#[test]
fn there_is_no_room_beside_the_match() {
    let mut field = Field::new(&[], 0, LinkProfile::LAN);
    let stray = field.add_bare_client(ClientConfig::default().room("elsewhere"));
    let events = &field.stage.players[stray].events[..];
    assert!(matches!(events, [ClientEvent::Disconnected(reason)] if reason.cause() == Cause::Full));
}
