//! A room by itself, with no server around it.

use super::*;
use crate::publisher::WriteTime;
use crate::testing::{AMMO, RUNNER, catalog, connection, runner, sample};
use crate::time::FrameTime;
use crate::transport::Outgoing;
use crate::wire::items::Update;
use crate::{Cause, Reason, View};

fn room(view_radius: Option<f64>) -> Room {
    let config = RoomConfig {
        catalog: catalog(),
        settings: Settings { view_radius, ..Settings::default() },
        visibility: VisibilityRules::default(),
        functions: Default::default(),
        read_time: ReadTime::default(),
    };
    Room::new("lobby", &config)
}

/// Adds a member who looks from the origin.
fn join(room: &mut Room, number: u32) -> MemberKey {
    let mut member =
        Member::new(ClientId::new(number), Default::default(), catalog(), &room.settings, 0.0);
    member.attach(connection(number));
    let key = room.add_member(member, false);
    room.member_mut(key).view.focus = View::Point([0.0; 3]);
    room.activate_view(key);
    key
}

fn spawn(room: &mut Room, fields: &[(&str, f64)]) -> EntityKey {
    let id = EntityId::new(1 + room.state.keys().len() as u64);
    room.spawn(id, RUNNER, &mut runner(fields)).unwrap();
    room.state.key(id).unwrap()
}

fn update(room: &mut Room, now: f64) {
    room.begin_update(FrameTime { now, before: now, arrival: now }, false);
    room.finish_commands();
    room.end_update(Due { publish: true, scan: true }, |_| (), &mut Outgoing::default());
}

fn sees(room: &Room, member: MemberKey, entity: EntityKey) -> bool {
    room.member(member).view.entered().any(|key| key == entity)
}

#[test]
fn an_entity_enters_a_view_at_the_radius_and_leaves_it_a_tenth_further_out() {
    let mut room = room(Some(100.0));
    let member = join(&mut room, 1);
    let entity = spawn(&mut room, &[("x", -115.0), ("vx", 10.0)]);
    let seen = [0.0, 1.0, 2.0, 22.0, 23.0].map(|now| {
        room.member_mut(member).channel_mut().heard_at = now;
        update(&mut room, now);
        sees(&room, member, entity)
    });
    assert_eq!(seen, [false, false, true, true, false]);
}

#[test]
fn an_exception_beats_the_entitys_layers_which_beat_its_kinds() {
    let mut room = room(None);
    let (member, entity) = (join(&mut room, 1), spawn(&mut room, &[]));
    let client = room.member(member).id();
    let steps: [&dyn Fn(&mut Room); 6] = [
        &|_| (),
        &|room| room.visibility_rules().set_kind_layers(RUNNER, 0b100),
        &|room| room.set_member_layers(member, 0b110),
        &|room| room.set_entity_layers(entity, 0b001),
        &|room| room.set_visibility(entity, client, Some(true), |_| true),
        &|room| room.set_visibility(entity, client, None, |_| true),
    ];
    let mut now = 0.0;
    let seen = steps.map(|step| {
        step(&mut room);
        now += 0.1;
        update(&mut room, now);
        sees(&room, member, entity)
    });
    assert_eq!(seen, [true, false, true, false, true, false]);
}

#[test]
fn exceptions_for_clients_who_have_left_do_not_pile_up() {
    let mut room = room(None);
    let entity = spawn(&mut room, &[]);
    for client in (1..1000).map(ClientId::new) {
        room.set_visibility(entity, client, Some(true), |other| other == client);
    }
    assert!(room.state[entity].visibility().unwrap().exceptions.len() <= 2);
}

#[test]
fn of_an_owners_updates_the_one_from_the_latest_packet_stands() {
    let mut room = room(None);
    let (member, entity) = (join(&mut room, 1), spawn(&mut room, &[]));
    let client = room.member(member).id();
    room.transfer(entity, Some(client));
    for sequence in [2, 1] {
        room.scratch = runner(&[("ammo", sequence as f64)]);
        let (handle, sample) =
            (room.state[entity].id().handle_for(client), sample(AMMO, 0.0, &room.scratch));
        let update = Update {
            handle,
            kind: RUNNER,
            group: AMMO,
            epoch: Some(1),
            time: 0.0,
            payload: &sample.payload,
        };
        let arrival = replication::Arrival { sequence, is_reliable: false, last_heard: 0.0 };
        assert!(room.receive_update(client, &update, arrival));
    }
    assert_eq!(room.state.read(entity).bytes(), runner(&[("ammo", 2.0)]));
}

#[test]
fn a_leavers_entities_go_before_it_and_the_next_member_leads() {
    let mut room = room(None);
    let [first, second] = [1, 2].map(|number| join(&mut room, number));
    let [leaver, stayer] = [first, second].map(|member| room.member(member).id());
    let entity = spawn(&mut room, &[]);
    room.scratch = runner(&[("ammo", 3.0)]);
    room.write_scratch(entity, false, WriteTime::at(ReadTime::default())).unwrap();
    room.transfer(entity, Some(leaver));
    room.output.clear();

    room.remove_member(leaver, Reason::new(Cause::Left, "")).unwrap();
    let output: Vec<_> = std::iter::from_fn(|| room.poll_output()).collect();
    let [
        Output::Event(ServerEvent::Despawned { last, .. }),
        Output::EntityRemoved(_),
        Output::Event(ServerEvent::Left { .. }),
        Output::Event(ServerEvent::Leader { client, .. }),
    ] = &output[..]
    else {
        panic!("the output is out of order");
    };
    assert_eq!((last.bytes(), *client), (&runner(&[("ammo", 3.0)])[..], stayer));
    assert_eq!(room.deserted_since(), None);
}
