//! Golden vectors for `docs/protocol.md`. Changing them needs a new `control::VERSION`.

use glam::DVec3;
use panzer_schema::{FieldOutline, Outline, Schema, StructOutline};

use super::baselines::{DeltaFlags, ReceivedBaselines};
use super::bytes::Reader;
use super::catalog::Catalog;
use super::control::{Control, Entry, Hello, Restart, Resume, Welcome};
use super::edit::{Before, Edit, EditsApplied};
use super::header::{self, Header};
use super::input_changes::{InputChange, Inputs};
use super::input_report::InputReport;
use super::items::{Item, Items, Update};
use super::message::{FullState, ReliableUpdates, RemoveCause, ToClient, ToServer, ViewState};
use super::motion_header::MotionHeader;
use super::ownership::{Overwritten, OwnershipRequest, OwnershipResult, Take};
use super::packet::{event_item, write_segment};
use super::patch::{self, Patch};
use super::payload::{self, Payload};
use super::rooms::{Destination, RoomMessage, RoomRequest};
use super::sample::Sample;
use super::tail::Tail;
use crate::RoomInfo;
use crate::{Cause, ClientId, EntityId, Info, Reason, RequestId, View};

/// `honk` is kind 0, and `ship` kind 1.
const HEADER: &str = "
    // @entity
    typedef struct {
        float x, y;     // @position @step 0.01
        float vx, vy;   // @velocity x
        float heading;  // @angle degrees
        uint8_t hp;     // @range 0 100
        bool alive; int16_t gold; uint64_t account;
        char name[8];
    } ship;
    // @event
    typedef struct { uint16_t pitch; } honk;";

/// The ship's four groups, and a honk with a pitch of 300.
const GROUPS: [&str; 4] = ["0d0c246289820300000101", "0460", "aa47fe040000000000", "03a434"];
const HONK: &str = "110b";

const CLIENT: ClientId = ClientId::new(3);
const SHIP: EntityId = EntityId::new(3 << 27 | 1);
const STATE: Header = Header {
    sequence: 70,
    time: 8000,
    ack: 9,
    earlier: 0b101,
    received: Some(200),
    ack_delay: 132,
    ack_can_wait: false,
};

fn catalog() -> Catalog {
    Catalog::new(Schema::parse(HEADER).unwrap())
}

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

fn payload(hex: &str) -> Payload {
    bytes(hex).into()
}

#[test]
fn payloads() {
    let catalog = catalog();
    let (def, mut ship) = (catalog.def(1), catalog.schema.record("ship").unwrap());
    for (field, value) in
        [("x", 1.5), ("y", -2.25), ("vx", 3.0), ("heading", 270.0), ("hp", 42.0), ("gold", -5.0)]
    {
        ship.set(field, value).unwrap();
    }
    ship.set("alive", true).unwrap().set("account", 1u64 << 40).unwrap().set("name", "Hi").unwrap();

    let mut decoded = vec![0; def.size];
    for (group, hex) in GROUPS.into_iter().enumerate() {
        let header = if group == 0 {
            MotionHeader { teleport_count: 1, boost: DVec3::X * 6.0 }
        } else {
            MotionHeader::default()
        };
        assert_eq!(payload::encode(def, group, ship.bytes(), header), payload(hex));
        assert_eq!(MotionHeader::of(&def.groups[group], &bytes(hex)), header);
        payload::apply(def, group, &bytes(hex), &mut decoded);
    }
    assert_eq!(decoded, ship.bytes());
}

fn info() -> Info {
    [("k".into(), "v".into())].into()
}

#[test]
fn control_packets() {
    let (client, secret, room) = (CLIENT, [9; 16], "r");
    let entry = Entry::Resume(Resume { client, secret, received: 200, run: 4 });
    let field =
        FieldOutline { name: "x".into(), since: 2, is_predicted: true, aspects: [1, 2, 3, 4, 5] };
    let ship = StructOutline { name: "ship".into(), since: 1, annotations: 6, fields: vec![field] };
    let outline = Outline { hashes: vec![(1, 0x0102_0304_0506_0708)], structs: vec![ship] };
    let hello = Hello {
        has_verified: true,
        destination: Destination::named(room),
        credential: "pw",
        outline,
        entry,
    };
    let welcome = Welcome {
        leader: Some(CLIENT),
        client,
        secret,
        time: 1.5,
        received: 0,
        entity_limit: 1024,
        controlled_limit: 16,
        view_radius: Some(100.0),
        room,
        server_name: "s",
        schema_version: 2,
        rejoined: Some(SHIP),
        run: 5,
        restart: Some(Restart { read: 7, is_complete: true, last_spawned: None }),
    };
    let (entry, destination) =
        (Entry::Join { nonce: secret, ticket: Some([7; 16]) }, Destination::Quick(info()));
    let first = Hello { entry, destination, outline: Outline::default(), ..hello };
    for (packet, hex) in [
        (
            Control::Hello(first),
            "0102010101016b0176027077000000090909090909090909090909090909090107070707070707070707070707070707",
        ),
        (
            Control::Hello(hello),
            "01020100017200027077010108070605040302010104736869700106000101780201010002000300040005000309090909090909090909090909090909c80104",
        ),
        (
            Control::Welcome(welcome),
            "020309090909090909090909090909090909e05d008008100000000000005940017203017302818080c0010501070100",
        ),
        (Control::Goodbye(Reason::new(Cause::Kicked, "no")), "0308026e6f"),
        (Control::Drain { offset: 200, bytes: &[7, 8] }, "04c8010708"),
        (Control::Exit, "05"),
        (Control::Restart, "06"),
    ] {
        let mut written = Vec::new();
        packet.write(&mut written);
        assert_eq!(written, bytes(hex));
        assert_eq!(Control::read(&written), Ok(packet));
    }
}

#[test]
fn messages_to_the_server() {
    let view_state = ViewState {
        time: 2.0,
        half_life: 0.05,
        lags: vec![(1, 0.125)],
        receipts: vec![(70, 1.75), (71, 1.875)],
    };
    let spawn =
        ToServer::Spawn { entity: SHIP, kind: 1, time: 2.0, payloads: GROUPS.map(payload).into() };
    for (message, hex) in [
        (spawn, "01818080c00101807d0d0c2462898203000001010460aa47fe04000000000003a434"),
        (ToServer::Despawn { entity: SHIP, time: None }, "02818080c00100"),
        (ToServer::Despawn { entity: SHIP, time: Some(2.0) }, "02818080c00101807d"),
        (ToServer::AfterInputs(2.0), "0c807d"),
        (ToServer::PredictedEvent(view_state.clone()), "0d807d90030101e807028c01cf0f02e807"),
        (
            ToServer::Event {
                kind: 0,
                payload: payload(HONK),
                view_state: Some(view_state),
                request: None,
            },
            "0300110b01807d90030101e807028c01cf0f02e807",
        ),
        (
            ToServer::View(View::Point([1.0, 2.0, 0.0])),
            "0402000000000000f03f00000000000000400000000000000000",
        ),
    ] {
        assert_eq!(message.to_bytes(), bytes(hex));
        assert_eq!(ToServer::read(&catalog(), &bytes(hex)), Ok(message));
    }
}

#[test]
fn messages_to_a_client() {
    let full_state = |overruled| {
        let groups = GROUPS.map(|hex| (1, Sample { time: 2.0, payload: payload(hex) })).into();
        ToClient::FullState(FullState {
            entity: SHIP,
            kind: 1,
            slot: 5,
            owner: Some(CLIENT),
            sequence: 69,
            groups,
            ends_at: None,
            edit_counts: Vec::new(),
            overruled,
        })
    };
    for (message, hex) in [
        (
            full_state(Some(vec![(3, 1)])),
            "01818080c0010105034501807d0d0c24628982030000010101807d046001807daa47fe04000000000001807d03a434020301",
        ),
        (
            ToClient::ReliableUpdates(ReliableUpdates {
                sequence: 69,
                time: 2.0,
                updates: bytes("17000460"),
            }),
            "0545807d17000460",
        ),
        (
            full_state(None),
            "01818080c0010105034501807d0d0c24628982030000010101807d046001807daa47fe04000000000001807d03a43400",
        ),
        (
            ToClient::Remove { entity: SHIP, cause: RemoveCause::Despawned, time: None },
            "02818080c0010100",
        ),
        (
            ToClient::Remove { entity: SHIP, cause: RemoveCause::Despawned, time: Some(2.0) },
            "02818080c0010101807d",
        ),
        (
            ToClient::Remove { entity: SHIP, cause: RemoveCause::Refused, time: None },
            "02818080c0010200",
        ),
        (
            ToClient::Event { kind: 0, payload: payload(HONK), sender: Some(CLIENT), time: 2.0 },
            "0300110b03807d",
        ),
        (
            ToClient::Emitted { entity: SHIP, kind: 0, time: 2.0, payload: Some(payload(HONK)) },
            "04818080c00100807d01110b",
        ),
    ] {
        assert_eq!(message.to_bytes(), bytes(hex));
        assert_eq!(ToClient::read(&catalog(), &bytes(hex)), Ok(message));
    }
}

#[test]
fn an_unknown_tag_a_missing_field_and_a_spare_byte_are_malformed() {
    for hex in ["c80102", "02818080c001", "02818080c001000000"] {
        assert!(ToClient::read(&catalog(), &bytes(hex)).is_err(), "{hex}");
        assert!(ToServer::read(&catalog(), &bytes(hex)).is_err(), "{hex}");
    }
    assert!(Control::read(&bytes("0308026e6f00")).is_err());
}

#[test]
fn the_hello_of_another_version_is_read_as_far_as_that() {
    let released = bytes("0101000172027077000009090909090909090909090909090909");
    assert_eq!(Control::read(&released), Ok(Control::Foreign { version: 1 }));
}

#[test]
fn takes_and_rooms() {
    let (request, room) = (OwnershipRequest { entity: SHIP, serial: 2 }, || "r".to_owned());
    let take = |overwritten| ToServer::Take(Take { request, seen: 3, sequence: 69, overwritten });
    for (message, hex) in [
        (take(None), "07818080c00102034500"),
        (
            take(Some(Overwritten { leaves: vec![4], digest: 9 })),
            "07818080c00102034501040900000000000000",
        ),
        (ToServer::Release(request), "08818080c00102"),
        (
            ToServer::Room(RoomRequest::Change(Destination::Named {
                room: room(),
                password: "p".into(),
            })),
            "090001720170",
        ),
        (ToServer::Room(RoomRequest::HasTicket), "0e"),
        (ToServer::Room(RoomRequest::Arrived), "0a"),
        (ToServer::Room(RoomRequest::List), "0b"),
    ] {
        assert_eq!(message.to_bytes(), bytes(hex));
        assert_eq!(ToServer::read(&catalog(), &bytes(hex)), Ok(message));
    }
    let reason = Reason::new(Cause::Full, "no");
    for (message, hex) in [
        (ToClient::Answer { request, result: OwnershipResult::Granted }, "07818080c0010201"),
        (ToClient::Revoke { entity: SHIP, taker: CLIENT }, "08818080c00103"),
        (
            ToClient::EditsApplied(EditsApplied {
                entity: SHIP,
                group: 2,
                count: 16,
                has_conflict: true,
            }),
            "0d818080c001021001",
        ),
        (
            ToClient::Room(RoomMessage::Moved { room: room(), leader: Some(CLIENT), time: 2.0 }),
            "09017203807d",
        ),
        (ToClient::Room(RoomMessage::Refused { room: room(), reason }), "0a017207026e6f"),
        (
            ToClient::Room(RoomMessage::Rooms(Some(vec![RoomInfo {
                name: room(),
                clients: 5,
                max_clients: Some(8),
                locked: true,
                has_password: false,
                info: info(),
            }]))),
            "0b0201720508010001016b0176",
        ),
        (ToClient::Room(RoomMessage::Rooms(None)), "0b00"),
        (ToClient::Room(RoomMessage::Leader(CLIENT)), "0c03"),
        (ToClient::Room(RoomMessage::Rejoined), "0f"),
        (ToClient::Reply { request: RequestId(2), answer: Ok((0, payload(HONK))) }, "0e020100110b"),
        (
            ToClient::Reply {
                request: RequestId(2),
                answer: Err(Reason::new(Cause::Denied, "no")),
            },
            "0e020006026e6f",
        ),
    ] {
        assert_eq!(message.to_bytes(), bytes(hex));
        assert_eq!(ToClient::read(&catalog(), &bytes(hex)), Ok(message));
    }
}

#[test]
fn a_list_and_its_patch() {
    let header =
        "typedef struct { uint8_t n; uint8_t a[6]; /* @length n @range 0 15 */ } p; // @entity";
    let catalog = Catalog::new(Schema::parse(header).unwrap());
    let [last, next] = [[5, 1, 2, 3, 4, 5, 9], [6, 7, 1, 2, 3, 4, 5]]
        .map(|record| payload::encode(catalog.def(0), 0, &record, MotionHeader::default()));
    assert_eq!([&last, &next], [&payload("450102030405"), &payload("85070102030405")]);
    let patch =
        Patch { handle: 5, kind: 0, group: 0, time: 2.0, steps: patch::steps(&last, &next) };
    assert_eq!(patch.apply(&catalog, &last, &mut Vec::new()), Ok(next.clone()));
    let (steps, before) = (patch.steps.clone(), Before::Whole(patch::steps(&[], &last)));
    assert_eq!(ToClient::Patch(patch).to_bytes(), bytes("06050000807d0485070b01"));
    let edit = Edit { handle: 5, kind: 0, group: 0, epoch: 1, time: 2.0, before, steps };
    assert_eq!(edit.apply(&catalog, &[]), Ok([last, next]));
    let (message, hex) =
        (ToServer::Edits(vec![edit]), "0605000001807d02070c450102030405050485070b01");
    assert_eq!(message.to_bytes(), bytes(hex));
    assert_eq!(ToServer::read(&catalog, &bytes(hex)), Ok(message));
}

#[test]
fn a_state_packet_from_a_client() {
    let (catalog, heading) = (catalog(), bytes(GROUPS[1]));
    let handle = SHIP.handle_for(CLIENT);
    let update =
        Update { handle, kind: 1, group: 1, epoch: Some(2), time: 1.96875, payload: &heading };
    let mut packet = Vec::new();
    STATE.write(&mut packet);
    packet.extend(event_item(200, &[0xaa, 0xbb]));
    update.write(None, &catalog, 2.0, &mut packet);
    assert_eq!(packet, bytes("46400200f40110620500c80000c80102aabb0702fa010460"));

    let mut reader = Reader(&packet);
    assert_eq!(Header::read(&mut reader), Ok(STATE));
    let mut items = Items::new(reader, 2.0, true);
    for item in [
        Some(Item::Event { barrier: 200, message: &[0xaa, 0xbb] }),
        Some(Item::Update(update)),
        None,
    ] {
        assert_eq!(items.next(&catalog, None, &mut Vec::new()), Ok(item));
    }
}

#[test]
fn headers() {
    let shortest = Header { earlier: u16::MAX, received: None, ack_can_wait: true, ..STATE };
    for (header, hex) in [(STATE, "46400200f40110620500c800"), (shortest, "46400200f4011082")] {
        let mut packet = Vec::new();
        Header { ack_can_wait: false, ..header }.write(&mut packet);
        header.ack_can_wait.then(|| header::mark_ack_can_wait(&mut packet));
        assert_eq!(packet, bytes(hex));
        assert_eq!(Header::read(&mut Reader(&packet)), Ok(header));
    }
}

#[test]
fn an_update_to_a_client_and_a_delta_of_it() {
    let header = "// @entity
        typedef struct { float x, y; /* @position @step 0.01 */ float vx, vy; /* @velocity x @step 0.1 */ } p;";
    let catalog = Catalog::new(Schema::parse(header).unwrap());
    let [base, next] =
        [(1.0, [1.0f32, 0.0, 2.0, 0.0]), (1.5, [2.27, 0.0, 3.0, 0.0])].map(|(time, fields)| {
            let record = fields.map(f32::to_le_bytes).concat();
            Sample {
                time,
                payload: payload::encode(catalog.def(0), 0, &record, MotionHeader::default()),
            }
        });
    let delta = catalog.delta_codec(0, 0).unwrap().encode(catalog.def(0), &base, &next).unwrap();
    assert_eq!(delta, payload("507512"));

    let mut baselines = ReceivedBaselines::default();
    for (sequence, sample, sent, flags, start) in [
        (
            1,
            &base,
            &base.payload,
            DeltaFlags { buffer: false, is_stored: true, is_delta: false },
            "06c20c",
        ),
        (2, &next, &delta, DeltaFlags { buffer: true, is_stored: false, is_delta: true }, "06c50c"),
    ] {
        let Sample { time, payload } = sample;
        let update = Update { handle: 4, kind: 0, group: 0, epoch: None, time: *time, payload };
        let mut item = Vec::new();
        Update { payload: sent, ..update }.write(Some(flags), &catalog, time + 0.025, &mut item);
        assert_eq!(item, [&bytes(start), &sent[..]].concat());
        let mut items = Items::new(Reader(&item), time + 0.025, false);
        let read = items.next(&catalog, Some((&mut baselines, sequence)), &mut Vec::new());
        assert_eq!(read, Ok(Some(Item::Update(update))));
    }
}

#[test]
fn a_segment_of_the_stream() {
    let mut item = Vec::new();
    write_segment(200, &[7, 8], &mut item);
    assert_eq!(item, bytes("01c801020708"));
    let mut items = Items::new(Reader(&item), 0.0, false);
    assert_eq!(
        items.next(&catalog(), None, &mut Vec::new()),
        Ok(Some(Item::Segment { offset: 200, bytes: &[7, 8] }))
    );
}

const SIMULATED: &str = "
    // @entity @simulated 60 @authoritative
    typedef struct {
        float fuel; // @carried @step 0.5
        float yaw;  // @input @angle degrees @step 1
        int8_t run; // @input @range -1 1
    } p;";

/// A record with 1.25 of fuel, and changes in which the yaw turns and then the entity runs.
fn simulated(catalog: &Catalog) -> (Vec<u8>, Vec<InputChange>) {
    let def = catalog.def(0);
    let record = |yaw: f64, run: i64| {
        let mut record = catalog.schema.record("p").unwrap();
        record.set("fuel", 1.25).unwrap().set("yaw", yaw).unwrap().set("run", run).unwrap();
        record.bytes().to_vec()
    };
    let change = |(tick, yaw, run)| InputChange {
        tick,
        inputs: Inputs::of(def, def.authoritative().unwrap(), &record(yaw, run)),
    };
    (record(10.0, 0), [(0, 10.0, 0), (3, 15.0, 0), (4, 21.0, -1)].map(change).into())
}

#[test]
fn a_simulated_group_with_its_tail() {
    let catalog = Catalog::new(Schema::parse(SIMULATED).unwrap());
    let (def, (record, changes)) = (catalog.def(0), simulated(&catalog));
    let tail = Tail { exact: vec![0], input_changes: changes[1..].to_vec() };
    let encoded = payload::encode_with_tail(def, 0, &record, MotionHeader::default(), &tail);
    assert_eq!(encoded, (payload("14565052030080fef8aa0c"), 2));
    let mut decoded = vec![0; def.size];
    assert_eq!(payload::apply_with_tail(def, 0, &encoded.0, &mut decoded), tail);
    assert_eq!(decoded, record);
}

#[test]
fn a_report_of_inputs() {
    let catalog = Catalog::new(Schema::parse(SIMULATED).unwrap());
    let (def, report) = (catalog.def(0), InputReport { changes: simulated(&catalog).1, until: 6 });
    let (simulated, hex) = (def.authoritative().unwrap(), "851554e3ab32");
    assert_eq!(report.encode(def, simulated), (payload(hex), 6));
    assert_eq!(InputReport::read(def, simulated, &mut Reader(&bytes(hex))).unwrap().0, report);
}
