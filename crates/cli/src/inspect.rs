//! `panzer inspect`.

use std::path::PathBuf;
use std::time::Duration;

use panzer::internal::core::recording::Recording;
use panzer::internal::core::save::{FileKind, Save, SavedRoomRef};
use panzer::internal::schema::model::StructDef;
use panzer::internal::service::{seconds, words};
use panzer::{EntityRef, Error, Value as Field};
use serde_json::{Map, Value, json};

use crate::outcome::{Failure, Outcome, Report};

/// Print a save, a recording or a server's state
#[derive(clap::Args)]
pub struct Args {
    /// The file, or a folder that `serve --state` keeps
    file: PathBuf,

    /// For a recording: print the room this many seconds after the start [default: at the end]
    #[arg(long, value_name = "S", value_parser = seconds)]
    at: Option<Duration>,
}

/// Prints every entity, with its secrets, but no password.
pub fn run(args: &Args) -> Outcome {
    let path = if args.file.is_dir() { args.file.join("state") } else { args.file.clone() };
    let failed = |error: Error| Failure::Input(format!("cannot read {}: {error}", path.display()));
    let bytes = panzer::internal::read_file(&path).map_err(failed)?;
    let kind = FileKind::of(&bytes).map_err(failed)?;
    let mut json = json!({ "kind": kind.name() });
    let (save, length) = match (kind, args.at.map(|at| at.as_secs_f64())) {
        (FileKind::Recording, at) => {
            let recording = Recording::open(bytes).map_err(failed)?;
            let (duration, at) = (recording.duration(), at.unwrap_or(recording.duration()));
            if at > duration + 0.005 {
                return Err(Failure::Input(format!("the recording is only {duration:.2} s long")));
            }
            json["duration"] = duration.into();
            json["at"] = at.into();
            (recording.save_at(at), format!(" of {duration:.2} s, at {at:.2} s"))
        }
        (_, Some(_)) => {
            return Err(Failure::Input(format!(
                "--at is for a recording, and this is a {}",
                kind.name()
            )));
        }
        (_, None) => (Save::read(&bytes).map_err(failed)?, String::new()),
    };
    let version = save.schema().version();
    json["schema_version"] = version.into();
    json["rooms"] = save.rooms().map(|room| room_json(&save, room)).collect();
    let heading = format!("a {}{length}, with version {version} of its schema", kind.name());
    let rooms = save.rooms().map(|room| room_text(&save, room));
    Ok(Report::new([heading].into_iter().chain(rooms).collect::<Vec<_>>().join("\n\n"), json))
}

fn room_json(save: &Save, room: SavedRoomRef) -> Value {
    let info = room.info();
    let entity = |entity: EntityRef| {
        let fields: Map<_, _> = fields(save, &entity)
            .into_iter()
            .map(|(path, it)| (path.into(), to_json(it)))
            .collect();
        let owner = entity.owner().map(|owner| owner.get());
        json!({ "id": entity.id().get(), "kind": entity.kind(), "owner": owner, "fields": fields })
    };
    json!({
        "name": info.name,
        "time": room.time(),
        "max_clients": info.max_clients,
        "locked": info.locked,
        "has_password": info.has_password,
        "info": info.info,
        "clients": room.clients().map(|(id, player)| json!({ "id": id.get(), "player": player })).collect::<Value>(),
        "entities": room.entities().map(entity).collect::<Value>(),
    })
}

/// Users' text is quoted, so that none can steer a terminal.
fn room_text(save: &Save, room: SavedRoomRef) -> String {
    let info = room.info();
    let (clients, entities) = (words::count(info.clients, "client"), room.entities().count());
    let mut lines = vec![format!(
        "room {:?} at {:.2} s: {clients}, entities: {entities}",
        info.name,
        room.time()
    )];
    lines.extend(
        info.max_clients.map(|most| format!("  for at most {}", words::count(most, "client"))),
    );
    lines.extend(info.locked.then(|| "  locked".into()));
    lines.extend(info.has_password.then(|| "  with a password".into()));
    lines.extend(info.info.iter().map(|(key, value)| format!("  info {key:?} = {value:?}")));
    lines.extend(room.clients().map(|(id, player)| match player {
        Some(player) => format!("  client {id}, player {player:?}"),
        None => format!("  client {id}"),
    }));
    for entity in room.entities() {
        let owner = entity.owner().map(|owner| format!(" of client {owner}")).unwrap_or_default();
        let fields = fields(save, &entity)
            .into_iter()
            .map(|(path, value)| format!(" {path}={}", to_text(value)));
        lines.push(format!(
            "  {} {}{owner}:{}",
            entity.kind(),
            entity.id(),
            fields.collect::<String>()
        ));
    }
    lines.join("\n")
}

/// An entity's numbers and texts, without the elements that its lists do not use.
fn fields<'a>(save: &'a Save, entity: &EntityRef) -> Vec<(&'a str, Field)> {
    let structs = &save.schema().model().structs;
    let Some(StructDef { leaves, groups, .. }) =
        structs.iter().find(|def| def.name == entity.kind())
    else {
        return Vec::new();
    };
    let mut is_used = vec![true; leaves.len()];
    for list in groups.iter().flat_map(|group| &group.lists) {
        list.beyond(list.count(leaves, entity.bytes()).unwrap_or(0))
            .for_each(|leaf| is_used[leaf] = false);
    }
    let used = leaves.iter().zip(is_used).filter(|(_, is_used)| *is_used);
    used.map(|(leaf, _)| (leaf.path.as_str(), Field::read(leaf, entity.bytes()))).collect()
}

fn to_json(field: Field) -> Value {
    match field {
        Field::Bool(flag) => flag.into(),
        Field::Integer(number) => i64::try_from(number).map_or((number as u64).into(), Into::into),
        Field::Float(number) => number.into(),
        text => text.to_string().into(),
    }
}

fn to_text(field: Field) -> String {
    match field {
        Field::Float(number) if f64::from(number as f32) == number => (number as f32).to_string(),
        Field::Text(text) => format!("{text:?}"),
        field => field.to_string(),
    }
}
