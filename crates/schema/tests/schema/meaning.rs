//! What annotations resolve to.

use std::f64::consts::{PI, TAU};

use panzer_schema::Schema;
use panzer_schema::model::{Audience, Group, PacketRole, Quantity, Role, Shape, StructDef};

use crate::{EVERYDAY, MINIMAL, entity, fingerprints};

fn with_last<T>(header: &str, read: impl Fn(&StructDef) -> T) -> T {
    read(Schema::parse(header).unwrap().model().structs.last().unwrap())
}

fn groups(header: &str) -> Vec<(Vec<usize>, f64, bool)> {
    let summary = |group: &Group| (group.leaves.clone(), group.rate_hz, group.server);
    with_last(header, |def| def.groups.iter().map(summary).collect())
}

fn quantities(fields: &str) -> Vec<Quantity> {
    with_last(&entity(fields), |def| {
        def.groups.iter().flat_map(|group| group.quantities.clone()).collect()
    })
}

fn fingerprint(header: &str) -> u64 {
    with_last(header, |def| def.fingerprint)
}

#[test]
fn every_way_to_write_a_vector_pairs_alike() {
    for fields in [
        "float x, y; // @position\n float vx, vy; // @velocity x",
        "float p[2]; // @position\n float v[2]; // @velocity p",
        "float p_x, p_y; // @position\n float v_x, v_y; // @velocity p",
        "struct v { float x, y; } p; // @position\n struct v v; // @velocity p",
        "int x; // @position\n int y; // @position\n int vx; // @velocity x\n int vy; // @velocity y",
        "float p[2]; // @position\n float vx; // @velocity p\n float vy; // @velocity p",
        "struct { float x, y; /* @position */ float vx, vy; /* @velocity x */ } body;",
        "struct { float p[2]; /* @position */ } body;\n float v[2]; // @velocity body.p",
        "/* @position */ float x, y;\n/**\n * @brief Speed\n * @velocity x\n */\nfloat vx, vy;",
    ] {
        let [quantity] = &quantities(fields)[..] else { panic!("{fields}") };
        assert_eq!(
            (&quantity.value[..], quantity.rate),
            (&[0, 1][..], [Some(2), Some(3), None]),
            "{fields}"
        );
        assert!(quantity.is_position);
    }
}

#[test]
fn the_built_in_tank_steers_by_its_yaw_rate() {
    let schema = Schema::tanks();
    let tank = &schema.model().structs[0];
    let path = |leaf: usize| tank.leaves[leaf].path.as_str();
    let body = tank.groups.iter().find(|group| group.leaves.contains(&tank.position[0])).unwrap();
    assert_eq!((body.leaves.len(), body.quantities.len(), body.rate_hz), (12, 4, 20.0));
    let position = &body.quantities[0];
    let steer = position.steer.map(|steer| steer.map(|(leaf, factor)| (path(leaf), factor)));
    assert_eq!(steer, [None, None, Some(("rot_velocity_z", 1.0))]);
    assert_eq!((position.tolerance, position.max_speed), (Some(0.05), None));
    let server = tank.groups.iter().filter(|group| group.server).flat_map(|group| &group.leaves);
    assert_eq!(server.map(|&leaf| path(leaf)).collect::<Vec<_>>(), ["hp"]);
}

#[test]
fn the_built_in_packets_have_their_roles() {
    let schema = Schema::tanks();
    let packets = schema.model().structs.iter().filter_map(|def| def.packet.clone());
    let roles: Vec<_> = packets.map(|packet| (packet.type_byte, packet.roles)).collect();
    let (entity, updates) = (0, PacketRole::Updates { entity: 0 });
    let leaves = PacketRole::Leaves { entity, leaf: 2, value: 7 };
    let expected = [
        PacketRole::Welcome,
        updates.clone(),
        PacketRole::Spawns { entity },
        leaves,
        updates.clone(),
        updates,
    ];
    assert_eq!(roles, (1..).zip(expected.map(|role| vec![role])).collect::<Vec<_>>());
}

#[test]
fn steering_carries_its_axis_sign_and_unit() {
    let moving = "float p[3]; // @position\n float v[3]; // @velocity p\n";
    let steer = |turning: &str| quantities(&format!("{moving}{turning}"))[0].steer;
    let degrees = "float turn; // @velocity yaw @steers v -y\n float yaw; // @angle degrees";
    assert_eq!(steer(degrees), [None, Some((6, -TAU / 360.0)), None]);
    assert_eq!(steer("float turn; // @steers v about x"), [Some((6, 1.0)), None, None]);
    assert_eq!(steer("float turn; // @steers v when driving"), [None, None, Some((6, 1.0))]);
    assert_eq!(steer("float turn[3]; // @steers v xyz"), [6, 7, 8].map(|leaf| Some((leaf, 1.0))));
}

#[test]
fn a_quaternion_follows_its_member_names() {
    let found =
        quantities("float q_w, q_x, q_y, q_z; // @quaternion\n float spin[3]; // @velocity q");
    assert_eq!((found[0].shape, &found[0].value[..]), (Shape::Quaternion, &[1, 2, 3, 0][..]));
    assert_eq!(found[0].rate, [Some(4), Some(5), Some(6)]);
    assert_eq!(quantities("float q[2][4]; // @quaternion")[1].value, [4, 5, 6, 7]);
}

#[test]
fn plain_numbers_move_when_given_a_velocity_or_a_tolerance() {
    let sizes =
        |fields| quantities(fields).iter().map(|quantity| quantity.value.len()).collect::<Vec<_>>();
    assert_eq!(sizes("float a[3];\n float v[3]; // @velocity a"), [3]);
    assert_eq!(sizes("float a[4];\n float v[4]; // @velocity a"), [1; 4]);
    let fuel = &quantities("float fuel; // @tolerance 1/4")[0];
    assert_eq!((fuel.shape, fuel.rate, fuel.tolerance), (Shape::Line, [None; 3], Some(0.25)));
}

#[test]
fn angles_and_their_rates_get_steps_and_other_floats_do_not() {
    let fields = "float a; // @angle
        float d; // @angle degrees @step 0.7
        float u; // @angle @range 0 6.28
        float rate; // @velocity d
        float exact;
        float q[4]; // @quaternion
        float spin[3]; // @velocity q";
    let wire = |leaf: usize| {
        with_last(&entity(fields), |def| {
            (def.leaves[leaf].step, def.leaves[leaf].range, def.leaves[leaf].wraps)
        })
    };
    assert_eq!(wire(0), (Some(TAU / 4096.0), Some((-PI, PI)), true));
    assert_eq!(wire(1), (Some(360.0 / 514.0), Some((0.0, 360.0)), true));
    assert_eq!(wire(2), (Some(TAU / 4096.0), Some((0.0, TAU)), true));
    assert_eq!(wire(3), (Some(360.0 / 32768.0), None, false));
    assert_eq!(wire(4), (None, None, false));
    assert_eq!(wire(5), (Some(1.0 / 2047.0), Some((-1.0, 1.0)), false));
    assert_eq!(wire(9), (Some(TAU / 32768.0), None, false));
}

#[test]
fn an_outer_annotation_replaces_an_inner_one() {
    let header = "#define FINE 0.25f\nstruct v { float x; /* @step 1 @range 0 8 */ bool on; };\n"
        .to_string()
        + &entity("struct v a;\nstruct v b; // @step FINE");
    let wire = with_last(&header, |def| {
        def.leaves.iter().map(|leaf| (leaf.step, leaf.range)).collect::<Vec<_>>()
    });
    let range = Some((0.0, 8.0));
    assert_eq!(wire, [(Some(1.0), range), (None, None), (Some(0.25), range), (None, None)]);
}

#[test]
fn leaves_are_grouped_by_motion_rate_and_authority() {
    let fields = "int a;
        float x, y; // @position @server
        float vx, vy; // @velocity x @rate 30
        char name[8], clan[8];
        int hp; // @server
        int b;
        float look_x; // @angle
        float look_y; // @angle
        float hatch; // @angle";
    let expected = [
        (vec![0, 8], 5.0, false),
        (vec![1, 2, 3, 4], 30.0, true),
        (vec![5], 5.0, false),
        (vec![6], 5.0, false),
        (vec![7], 5.0, true),
        (vec![9, 10], 20.0, false),
        (vec![11], 20.0, false),
    ];
    assert_eq!(groups(&entity(fields)), expected);
    let lengths: Vec<_> =
        groups(&entity("int32_t n[130];")).iter().map(|group| group.0.len()).collect();
    assert_eq!(lengths, [64, 64, 2]);
}

#[test]
fn struct_annotations_may_lead_trail_or_open_the_body() {
    let near = Role::Event { reliable: false, to: Audience::Near };
    for header in [
        "// @event @to near\n// @unreliable\n#pragma pack(1)\nstruct e { int n; };",
        "struct e { int n; }; /* @event, @unreliable, @to near. */",
        "struct e { // @event @unreliable @to near\n int n; };",
    ] {
        assert_eq!(with_last(header, |def| def.role), near, "{header}");
    }
    let heavy =
        with_last("/**@entity @global @priority 2.5*/ struct e { int n; };", |def| def.role);
    assert_eq!(heavy, Role::Entity { global: true, priority: 2.5 });
}

#[test]
fn a_record_may_hold_many_entities() {
    let header = format!("{MINIMAL} struct world {{ player all[3]; }};");
    assert_eq!(with_last(&header, |def| (def.position.len(), def.groups.len())), (0, 0));
}

#[test]
fn prose_spacing_aliases_and_order_leave_the_fingerprint_alone() {
    let plain = fingerprint(&entity("float x, y; // @position @step 0.5"));
    let wordy = "/// @file a.h @date today @author me@server.org @todo @see `@event` @param @note @def @alice
        typedef float real;
        /* @entity */ typedef struct e_s {
            real x,y; ///< @step 1/2 metres @position
        } e;";
    assert_eq!(fingerprint(wordy), plain);
    let everyday = fingerprints(&Schema::parse(EVERYDAY).unwrap());
    assert_eq!(fingerprints(&Schema::parse(&EVERYDAY.replace("    ", "\t")).unwrap()), everyday);
}

#[test]
fn each_type_and_annotation_changes_the_fingerprint() {
    let notes = [
        "",
        "@step 1",
        "@range 0 1",
        "@server",
        "@rate 9",
        "@default 1",
        "@angle",
        "@position",
        "@tolerance 1",
        "@position @max-speed 1",
    ];
    let annotated = notes.map(|note| format!("float x, y; // {note}"));
    let all =
        annotated.iter().map(String::as_str).chain(["float y, x;", "int x, y;", "int x : 3, y;"]);
    let distinct: std::collections::HashSet<_> =
        all.clone().map(|fields| fingerprint(&entity(fields))).collect();
    assert_eq!(distinct.len(), all.count());
}

#[test]
fn the_fingerprint_hashes_a_canonical_text() {
    let canonical = "struct e 12 entity 0 3ff0000000000000
leaf x 0 f32 - 3fe0000000000000 - 0
leaf y 4 f32 - 3fe0000000000000 - 0
leaf hp 8 u8 0,7 - - 0
group 0,1 4034000000000000 0
channel position 0,1 -,-,- -,-,- - -
group 2 4014000000000000 1
defaults 000000000000000064000000
";
    let fnv = canonical.bytes().fold(14695981039346656037u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(1099511628211)
    });
    let fields = "float x, y; // @position @step 0.5\nuint8_t hp : 7; // @server @default 100";
    assert_eq!(fingerprint(&entity(fields)), fnv);
}
