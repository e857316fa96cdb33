use super::*;
use crate::publisher::{Publisher, WriteTime};
use crate::replica::Received;
use crate::testing::{AMMO, HP, MOTION, RUNNER, catalog, runner, sample};

const OWNER: ClientId = ClientId::new(1);

fn empty() -> State {
    State::new("lobby", catalog(), ReadTime::default())
}

fn spawn(state: &mut State, owner: Option<ClientId>, record: &[u8]) -> EntityKey {
    let publisher = Publisher::new(state.catalog().def(RUNNER), record, state.now());
    let id = EntityId::new(1 + state.keys().len() as u64);
    let key = state.insert(Spawn { id, kind: RUNNER, owner, publisher });
    state.confirm_spawn(key);
    key
}

/// The owner's update of one group, under the first epoch.
fn update(state: &mut State, key: EntityKey, group: usize, record: &[u8]) -> Change {
    let sample = sample(group, state.now(), record);
    let update = OwnerUpdate {
        sample: Received::of(group, &sample, record),
        epoch: 0,
        last_heard: state.now(),
        is_cycle: false,
        boarding: None,
    };
    state.apply_owner_update(key, update)
}

fn write(state: &mut State, key: EntityKey, mut record: Vec<u8>) -> Change {
    let at = WriteTime::at(state.read_time());
    state.edit(key).write(&mut record, false, at)
}

#[test]
fn an_owners_update_counts_unless_the_rules_came_first() {
    let mut state = empty();
    let key = spawn(&mut state, Some(OWNER), &runner(&[]));
    let ammo = |count| runner(&[("ammo", count)]);
    assert_eq!(update(&mut state, key, AMMO, &ammo(2.0)), Groups::only(AMMO).into());

    let change = write(&mut state, key, ammo(9.0));
    assert_eq!(change, Change { groups: Groups::only(AMMO), overruled: true });
    assert_eq!(update(&mut state, key, AMMO, &ammo(3.0)), Change::default());
    assert_eq!(state.read(key).bytes(), ammo(9.0));
}

#[test]
fn an_update_that_crosses_a_correction_keeps_its_other_fields() {
    let mut state = empty();
    let key = spawn(&mut state, Some(OWNER), &runner(&[]));
    assert!(write(&mut state, key, runner(&[("vy", 5.0)])).overruled);
    assert!(!update(&mut state, key, MOTION, &runner(&[("x", 1.0)])).overruled);
    assert_eq!(state.read(key).bytes(), runner(&[("x", 1.0), ("vy", 5.0)]));
}

#[test]
fn a_server_field_is_published_without_overruling_and_then_costs_nothing() {
    let mut state = empty();
    let key = spawn(&mut state, Some(OWNER), &runner(&[]));
    assert!(!write(&mut state, key, runner(&[("hp", 5.0)])).overruled);
    assert_eq!(state.publish(key, false), Groups::only(HP));
    state.advance(1.0);
    assert!(state.publish(key, false).is_empty() && state.unsettled().is_empty());
}

#[test]
fn an_owner_who_goes_too_fast_is_put_back() {
    let mut state = empty();
    let key = spawn(&mut state, Some(OWNER), &runner(&[]));
    state.advance(1.0);
    assert!(update(&mut state, key, MOTION, &runner(&[("x", 500.0)])).overruled);
    assert!((10.0..15.0).contains(&state.read(key).position().unwrap()[0]));
}

#[test]
fn a_halted_entity_stands_until_its_owner_is_back() {
    let mut state = empty();
    let key = spawn(&mut state, Some(OWNER), &runner(&[("vx", 2.0)]));
    state.advance(1.0);
    let now = state.now();
    assert_eq!(state.edit(key).halt(now), Groups::only(MOTION).into());
    state.advance(3.0);
    assert_eq!(state.read(key).bytes(), runner(&[("x", 2.0)]));
    assert_eq!(state.edit(key).unhalt(), Groups::only(MOTION).into());
    assert_eq!(state.read(key).bytes(), runner(&[("x", 6.0), ("vx", 2.0)]));
}

#[test]
fn an_owner_leaves_with_what_it_owns_by_then() {
    let mut state = empty();
    let [kept, lent, despawning] = [(); 3].map(|()| spawn(&mut state, Some(OWNER), &runner(&[])));
    state.transfer(lent, None, false);
    assert!(state.begin_despawn(OWNER, despawning) && !state.begin_despawn(OWNER, lent));
    assert_eq!(state.owned(OWNER), [kept]);
    assert_eq!(state.remove_owner(OWNER), [despawning, kept]);
}

#[test]
fn an_update_from_before_a_change_of_owner_is_not_the_present_owners() {
    let mut state = empty();
    let key = spawn(&mut state, Some(OWNER), &runner(&[]));
    state.transfer(key, Some(ClientId::new(2)), false);
    assert_eq!([0, 1].map(|it| state[key].authority(AMMO).is_present_owners(it)), [false, true]);
}

#[test]
fn only_what_moves_stays_awake() {
    let mut state = empty();
    let [_, moving] = [0.0, 1.0].map(|vx| spawn(&mut state, None, &runner(&[("vx", vx)])));
    state.sleep_resting();
    assert_eq!(state.awake().collect::<Vec<_>>(), [moving]);
}
