use glam::DVec3;

use super::*;
use crate::ClientId;
use crate::publisher::{Publisher, WriteTime};
use crate::replica::Received;
use crate::testing::{AMMO, HP, MOTION, RUNNER, catalog, runner};
use crate::wire::payload;

/// A room with one member.
fn lobby() -> (Rooms, RoomKey, Who) {
    let mut rooms = Rooms::new(catalog(), false, Some(5.0));
    let who = Who { client: ClientId::new(1), session: SlotMap::with_key().insert(()) };
    let room = rooms.open("lobby", false);
    rooms.join(who.session, room);
    (rooms, room, who)
}

fn spawn(rooms: &mut Rooms, room: RoomKey, owner: Option<Who>, state: &[u8]) -> EntityKey {
    let publisher = Publisher::new(rooms.catalog().def(RUNNER), state, rooms.now());
    let birth = Birth { id: rooms.next_id(), kind: RUNNER, owner, publisher };
    let key = rooms.insert(birth, room);
    rooms.reveal(key);
    key
}

/// The owner's update of one group, in packet `sequence`, under the first epoch.
fn claim(rooms: &mut Rooms, key: EntityKey, group: usize, sequence: i64, record: &[u8]) -> Change {
    let (now, payload) =
        (rooms.now(), payload::encode(rooms.def(key), group, record, Default::default()));
    let sample = Received { group, time: now, payload: &payload, record };
    rooms.edit(key).take(Claim {
        sample,
        epoch: 0,
        sequence,
        carried: false,
        last_heard: now,
        is_cycle: false,
        boarding: None,
    })
}

fn write(rooms: &mut Rooms, key: EntityKey, mut record: Vec<u8>) -> Change {
    let (read_time, now) = (rooms.read_time(), rooms.now());
    let at = WriteTime { read_time, step_time: now, time: now };
    rooms.edit(key).write(&mut record, false, at)
}

#[test]
fn an_owners_update_counts_unless_a_later_packet_or_the_rules_came_first() {
    let (mut rooms, room, who) = lobby();
    let key = spawn(&mut rooms, room, Some(who), &runner(&[]));
    let ammo = |count| runner(&[("ammo", count)]);
    assert_eq!(claim(&mut rooms, key, AMMO, 2, &ammo(2.0)), Groups::only(AMMO).into());
    assert_eq!(claim(&mut rooms, key, AMMO, 1, &ammo(1.0)), Change::default());

    let change = write(&mut rooms, key, ammo(9.0));
    assert_eq!(change, Change { news: Groups::only(AMMO), overruled: true });
    assert_eq!(claim(&mut rooms, key, AMMO, 3, &ammo(3.0)), Change::default());
    assert_eq!(rooms.view(key).bytes(), ammo(9.0));
}

#[test]
fn an_update_that_crosses_a_correction_keeps_its_other_fields() {
    let (mut rooms, room, who) = lobby();
    let key = spawn(&mut rooms, room, Some(who), &runner(&[]));
    assert!(write(&mut rooms, key, runner(&[("vy", 5.0)])).overruled);
    assert!(!claim(&mut rooms, key, MOTION, 1, &runner(&[("x", 1.0)])).overruled);
    assert_eq!(rooms.view(key).bytes(), runner(&[("x", 1.0), ("vy", 5.0)]));
}

#[test]
fn a_server_field_is_news_without_overruling_and_then_costs_nothing() {
    let (mut rooms, room, who) = lobby();
    let key = spawn(&mut rooms, room, Some(who), &runner(&[]));
    assert!(!write(&mut rooms, key, runner(&[("hp", 5.0)])).overruled);
    assert_eq!(rooms.publish(key), Groups::only(HP));
    rooms.advance(1.0);
    assert!(rooms.publish(key).is_empty() && rooms.restless().is_empty());
}

#[test]
fn an_owner_who_goes_too_fast_is_put_back() {
    let (mut rooms, room, who) = lobby();
    let key = spawn(&mut rooms, room, Some(who), &runner(&[]));
    rooms.advance(1.0);
    assert!(claim(&mut rooms, key, MOTION, 1, &runner(&[("x", 500.0)])).overruled);
    assert!((10.0..15.0).contains(&rooms.view(key).position().unwrap()[0]));
}

#[test]
fn a_halted_entity_stands_until_its_owner_is_back() {
    let (mut rooms, room, who) = lobby();
    let key = spawn(&mut rooms, room, Some(who), &runner(&[("vx", 2.0)]));
    rooms.advance(1.0);
    assert_eq!(rooms.edit(key).halt(), Groups::only(MOTION).into());
    rooms.advance(3.0);
    assert_eq!(rooms.view(key).bytes(), runner(&[("x", 2.0)]));
    assert_eq!(rooms.edit(key).unhalt(), Groups::only(MOTION).into());
    assert_eq!(rooms.view(key).bytes(), runner(&[("x", 6.0), ("vx", 2.0)]));
}

#[test]
fn a_member_leaves_with_what_it_owns_by_then() {
    let (mut rooms, room, who) = lobby();
    let [kept, lent, given_up] = [(); 3].map(|()| spawn(&mut rooms, room, Some(who), &runner(&[])));
    rooms.transfer(lent, None, None);
    assert!(rooms.give_up(who.session, given_up) && !rooms.give_up(who.session, lent));
    assert_eq!(rooms.owned(who.session), [kept]);
    assert_eq!(rooms.disown(who.session), [given_up, kept]);
    rooms.leave(who.session);
    assert!(rooms[room].is_deserted());
}

#[test]
fn a_survey_finds_an_entity_where_it_has_coasted_to() {
    let (mut rooms, room, _) = lobby();
    let (key, mut found) = (spawn(&mut rooms, room, None, &runner(&[("vx", 10.0)])), Vec::new());
    rooms.advance(10.0);
    rooms.survey();
    rooms.near(room, Some(DVec3::ZERO), &mut found);
    assert!(found.is_empty());
    rooms.near(room, Some(DVec3::X * 100.0), &mut found);
    assert_eq!(found, [key]);
}
