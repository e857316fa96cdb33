//! Schemas that grow with `@since`: two ends play at the lower of their versions.

use panzer::{Error, Record, Schema, Value};

use crate::harness::*;

/// Each `+` starts a line that only version 2 has. They lie ahead of older fields and structs, so that no
/// offset, index or number stays as it was.
const HEADER: &str = r#"
+// @entity @since 2
+typedef struct { float x, y; /* @position */ } anvil;
+// @event @since 2
+typedef struct { int face; } emote;
// @entity @shared steal
typedef struct {
+   int armour;       // @default 7 @since 2
+   uint8_t gems;     // @since 2
+   int gem[4];       // @length gems @since 2
    float x, y;       // @position
    float vx, vy;     // @velocity x
    int hp, mana;
+   int rank;         // @server @since 2
    uint8_t count;
    int item[4];      // @length count
} hero;
// @event
typedef struct {
+   int colour;       // @default 3 @since 2
    int number;
} say;
"#;

pub fn header(version: u16) -> String {
    let lines = HEADER.lines().filter(|line| version == 2 || !line.starts_with('+'));
    lines.flat_map(|line| [line.trim_start_matches('+'), "\n"]).collect()
}

pub fn schema(version: u16) -> Schema {
    Schema::parse(&header(version)).unwrap()
}

pub fn record(schema: &Schema, kind: &str, fields: &[(&str, i32)]) -> Record {
    let mut record = schema.record(kind).unwrap();
    change(&mut record, fields);
    record
}

pub fn change(record: &mut Record, fields: &[(&str, i32)]) {
    for &(path, value) in fields {
        record.set(path, value).unwrap();
    }
}

pub fn numbers<const N: usize>(record: &Record, paths: [&str; N]) -> [i32; N] {
    paths.map(|path| match record.get(path).unwrap() {
        Value::Integer(number) => number as i32,
        Value::Float(number) => number.round() as i32,
        other => panic!("{other}"),
    })
}

pub fn seat(stage: &mut Stage, schema: Schema, link: LinkProfile) -> usize {
    let player = stage.player(schema, link, ClientConfig::default()).unwrap();
    let player = stage.seat(player, Duration::ZERO);
    stage.until(11.0, |stage| !stage.players[player].events.is_empty());
    player
}

pub fn seen(stage: &Stage, player: usize, id: EntityId) -> Record {
    stage.players[player].client.entity(id).unwrap().record()
}

pub fn write(stage: &mut Stage, player: usize, id: EntityId, fields: &[(&str, i32)]) {
    let mut state = seen(stage, player, id);
    change(&mut state, fields);
    stage.client(player).set(id, &state).unwrap();
}

/// Player 0 is of version 1, and player 1 of version 2.
fn mixed(server: u16, link: LinkProfile) -> Stage {
    let mut stage = empty(schema(server), config(), 1);
    for version in [1, 2] {
        seat(&mut stage, schema(version), link);
    }
    stage
}

fn heard(stage: &Stage, player: usize) -> Vec<Record> {
    let record = |event: &ClientEvent| match event {
        ClientEvent::Game(event) => Some(event.record()),
        _ => None,
    };
    stage.players[player].events.iter().filter_map(record).collect()
}

fn refusal(server: &str, client: &str) -> Option<String> {
    let mut stage = empty(Schema::parse(server).unwrap(), config(), 1);
    let player = seat(&mut stage, Schema::parse(client).unwrap(), LAN);
    let reason = stage.reason(player)?;
    assert_eq!(reason.cause(), Cause::Schema);
    Some(reason.to_string())
}

#[test]
fn old_and_new_clients_see_each_other_on_either_server() {
    for server in [1, 2] {
        let mut stage = mixed(server, BAD);
        let versions = [0, 1].map(|player| stage.client(player).schema_version());
        assert_eq!(versions, [Some(1), Some(server)]);
        let old = stage.client(0).spawn(&record(&schema(1), "hero", &[("hp", 1)])).unwrap();
        let new = record(&schema(2), "hero", &[("hp", 2), ("armour", 20)]);
        let new = stage.client(1).spawn(&new).unwrap();
        stage.run(1.0);
        write(&mut stage, 0, old, &[("x", 5), ("mana", 6), ("count", 1), ("item[0]", 9)]);
        write(&mut stage, 1, new, &[("x", 8), ("armour", 21), ("gems", 1), ("gem[0]", 4)]);
        write(&mut stage, 1, new, &[("count", 1), ("item[0]", 3)]);
        stage.run(3.0);

        let fields = ["x", "hp", "mana", "item[0]", "armour"];
        assert_eq!(numbers(&seen(&stage, 1, old), fields), [5, 1, 6, 9, 7]);
        assert_eq!(numbers(&seen(&stage, 0, new), ["x", "hp", "item[0]"]), [8, 2, 3]);
        assert_eq!(numbers(&seen(&stage, 1, new), ["armour", "gem[0]"]), [21, 4]);
        if server == 2 {
            let on_server = stage.server.entity(new).unwrap().record();
            assert_eq!(numbers(&on_server, ["armour", "gem[0]"]), [21, 4]);
        }
        assert_eq!(stage.server.stats().refused_writes, 0);
    }
}

#[test]
fn an_event_loses_the_fields_that_an_end_lacks_and_a_new_one_skips_old_clients() {
    let mut stage = mixed(2, FAR);
    stage.client(0).send(&record(&schema(1), "say", &[("number", 1)])).unwrap();
    stage.client(1).send(&record(&schema(2), "emote", &[])).unwrap();
    stage.client(1).send(&record(&schema(2), "say", &[("number", 2), ("colour", 9)])).unwrap();
    stage.run(1.0);
    stage.server.send(To::Room("lobby"), &record(&schema(2), "emote", &[("face", 4)])).unwrap();
    stage.run(1.0);
    assert_eq!(heard(&stage, 0), [record(&schema(1), "say", &[("number", 2)])]);
    let emote = record(&schema(2), "emote", &[("face", 4)]);
    assert_eq!(heard(&stage, 1), [record(&schema(2), "say", &[("number", 1)]), emote]);
}

#[test]
fn a_new_kind_is_hidden_from_old_clients_and_refused_by_an_old_server() {
    let mut stage = mixed(2, LAN);
    let anvil = stage.server.spawn("lobby", &record(&schema(2), "anvil", &[])).unwrap();
    stage.run(1.0);
    assert_eq!([0, 1].map(|player| stage.client(player).all_entities().count()), [0, 1]);
    let old = stage.client(0).id();
    assert!(matches!(stage.server.transfer(anvil, old), Err(Error::TooNew { .. })));

    let mut stage = mixed(1, LAN);
    let error = stage.client(1).spawn(&record(&schema(2), "anvil", &[])).unwrap_err();
    assert_eq!(error.to_string(), "the other end's schema is of version 1, which has no `anvil`");
    assert!(matches!(
        stage.client(1).send(&record(&schema(2), "emote", &[])),
        Err(Error::TooNew { .. })
    ));
}

#[test]
fn an_old_owner_is_corrected_in_the_right_field_and_keeps_the_new_ones_intact() {
    let mut stage = mixed(2, FAR);
    let hero = record(&schema(2), "hero", &[("armour", 50), ("gems", 1), ("gem[0]", 8)]);
    let hero = stage.client(1).spawn(&hero).unwrap();
    stage.run(1.0);
    stage.client(0).take(hero).unwrap();
    write(&mut stage, 0, hero, &[("hp", 1)]);
    stage.run(1.5);
    write(&mut stage, 0, hero, &[("hp", 2)]);
    let mut state = stage.server.entity(hero).unwrap().record();
    change(&mut state, &[("mana", 30), ("armour", 51), ("rank", 2)]);
    stage.server.set(hero, &state).unwrap();
    stage.run(1.5);

    assert_eq!(numbers(&seen(&stage, 0, hero), ["hp", "mana"]), [2, 30]);
    let fields = ["hp", "mana", "armour", "gem[0]", "rank"];
    assert_eq!(numbers(&seen(&stage, 1, hero), fields), [2, 30, 51, 8, 2]);
}

#[test]
fn any_other_difference_is_refused_and_names_its_field() {
    let (old, new) = (header(1), header(2));
    for (from, to, difference) in [
        ("int hp, mana", "int hp; short mana", "`hero.mana` has another type or length"),
        ("int item[4]", "int item[5]", "`hero.item` has another type or length"),
        ("mana;", "mana; // @range 0 9", "`hero.hp` has another @step or @range"),
        ("mana;", "mana; // @server", "`hero.hp` has other annotations"),
        ("int number;", "int number; // @default 1", "`say.number` has another @default"),
        ("hp, mana", "mana, hp", "`hero.hp` is in another order"),
        ("hp, mana", "hp", "the client has no `hero.mana`"),
        ("hp, mana", "hp, mana, luck", "the server has no `hero.luck`"),
        ("@shared steal", "@shared", "`hero` has other annotations"),
        (
            "mana;",
            "mana; // @since 2",
            "the server has `hero.hp` since version 1, and the client since 2",
        ),
    ] {
        let text = refusal(&new, &old.replace(from, to)).unwrap();
        assert!(text.contains(difference), "{text}");
    }
}

#[test]
fn tuning_and_layout_are_each_ends_own() {
    let tuned = header(2)
        .replace("@shared steal", "@shared steal @priority 4")
        .replace("// @position", "// @position @rate 30 @max-speed 9")
        .replace("mana;", "mana; // @rate 10");
    assert_eq!(refusal(&tuned, &header(1)), None);
}

#[test]
fn motion_cannot_grow_and_both_the_warning_and_the_refusal_say_so() {
    let grown = header(1).replace("int hp,", "float turn; // @angle @since 2\n int hp,");
    let warnings: Vec<_> = Schema::parse(&grown).unwrap().warnings().map(String::from).collect();
    let refusal = refusal(&grown, &header(1)).unwrap();
    for text in [&warnings[0], &refusal] {
        assert!(text.contains("motion and simulated state cannot grow"), "{text}");
    }
    assert!(refusal.contains("`hero.turn`"));
}

#[test]
fn a_since_in_prose_means_nothing_and_part_of_a_list_cannot_grow() {
    for prose in ["@since 1.2", "@since v2", "@since 2019", "@since"] {
        let schema = Schema::parse(&header(1).replace("mana;", &format!("mana; ///< {prose}")));
        let schema = schema.unwrap();
        assert_eq!((schema.version(), schema.warnings().count()), (1, 0));
    }
    let schema = Schema::parse(&header(1).replace("@length count", "@length count @since 2"));
    assert!(schema.unwrap().warnings().next().unwrap().contains("mark its length too"));
}

#[test]
fn oldest_schema_tells_old_clients_to_update() {
    let mut stage = empty(schema(2), config().oldest_schema(2), 1);
    let [old, new] = [1, 2].map(|version| seat(&mut stage, schema(version), LAN));
    let reason = stage.reason(old).unwrap();
    assert!(reason.cause() == Cause::Schema && reason.to_string().starts_with("update the game"));
    assert_eq!(stage.reason(new), None);
    assert!(Stage::new(schema(1), config().oldest_schema(2), 1).is_err());
}
