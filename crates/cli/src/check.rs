//! `panzer check`.

use std::ops::Range;
use std::path::PathBuf;

use panzer::internal::core::wire::payload::{size_bounds, size_of};
use panzer::internal::schema::model::{Audience, Field, Role, StructDef, Tenure};
use panzer::internal::service::words;
use serde_json::{Value, json};

use crate::outcome::{Outcome, Report};
use crate::{args, typescript};

const LEGEND: &str = "\
The fields of a group travel together, and only when they change. Their bytes depend on their
values: zeros and small numbers cost least. An update adds about 3 for its entity and its age.";

/// Check a schema, and show each struct's layout, padding and cost on the wire
#[derive(clap::Args)]
pub struct Args {
    /// A C header [default: the built-in tank schema]
    schema: Option<PathBuf>,

    /// Print the types of its structs instead, for a game in TypeScript
    #[arg(long)]
    typescript: bool,

    /// Say instead whether it can play with this earlier header, and share saves with it
    #[arg(long, value_name = "OLD", conflicts_with = "typescript")]
    against: Option<PathBuf>,
}

/// Describes every struct, in the order declared.
pub fn run(args: Args) -> Outcome {
    let schema = args::schema(args.schema.as_deref())?;
    let warnings: Vec<_> = schema.warnings().collect();
    if let Some(old) = &args.against {
        return Ok(crate::compare::run(&schema, &panzer::Schema::load(old)?));
    } else if args.typescript {
        let types = typescript::types(schema.model());
        return Ok(Report::new(&types, json!({ "typescript": types, "warnings": warnings })));
    }
    let structs = &schema.model().structs;
    let mut paragraphs: Vec<String> = structs.iter().map(struct_text).collect();
    let skipped: Vec<_> =
        schema.set_aside().map(|(name, reason)| format!("\n  {name}: {reason}")).collect();
    if !skipped.is_empty() {
        paragraphs
            .push(format!("Skipped, since no entity or event uses them:{}", skipped.concat()));
    }
    paragraphs.push(match structs.iter().any(|def| def.role != Role::Record) {
        true => LEGEND.into(),
        false => "Nothing here travels yet: put `// @entity` or `// @event` above a struct.".into(),
    });
    let structs: Value = structs.iter().map(struct_json).collect();
    let skipped: Value = schema
        .set_aside()
        .map(|(name, reason)| json!({ "name": name, "reason": reason }))
        .collect();
    Ok(Report::new(
        paragraphs.join("\n\n"),
        json!({ "structs": structs, "skipped": skipped, "warnings": warnings }),
    ))
}

fn struct_json(def: &StructDef) -> Value {
    let role = match def.role {
        Role::Record => "record",
        Role::Entity { .. } => "entity",
        Role::Event { .. } => "event",
    };
    json!({
        "name": def.name,
        "role": role,
        "since": def.since,
        "size": def.size,
        "padding": padding(def),
        "fields": def.fields.iter().map(field_json).collect::<Value>(),
        "groups": Cost::of_groups(def).map(|cost| cost.json()).collect::<Value>(),
    })
}

fn field_json(field: &Field) -> Value {
    let mut json = json!({ "name": field.name, "offset": field.offset, "size": field.size });
    if let Some(bits) = field.bits {
        json["bits"] = bits.width.into();
    }
    json
}

fn struct_text(def: &StructDef) -> String {
    let size = words::count(def.size, "byte");
    let padding = match padding(def) {
        0 => "no padding".into(),
        bytes => format!("{bytes} of padding"),
    };
    let mut lines = vec![format!("{}: {}, {size}, {padding}", def.name, role_text(def))];
    lines.push(format!("  {:>6}  {:>5}  field", "offset", "size"));

    let fields = def.fields.iter().map(|field| (span(field), declarator(field)));
    let mut rows: Vec<_> =
        fields.chain(holes(def).map(|hole| (hole, "(padding)".into()))).collect();
    rows.sort_by_key(|(span, _)| span.start);
    lines.extend(
        rows.iter().map(|(at, name)| format!("  {:>6}  {:>5}  {name}", at.start, at.len())),
    );

    lines.extend(Cost::of_groups(def).map(|cost| cost.text()));
    lines.join("\n")
}

fn role_text(def: &StructDef) -> String {
    let role = match def.role {
        Role::Record => "record".into(),
        Role::Entity { global: true, .. } => "global entity".into(),
        Role::Entity { .. } => "entity".into(),
        Role::Event { reliable, to } => {
            let audience = match to {
                Audience::All => "all",
                Audience::Near => "those near",
                Audience::Server => "the server",
            };
            format!("{} event to {audience}", if reliable { "reliable" } else { "unreliable" })
        }
    };
    let role = match def.traits.tenure {
        Tenure::Owned => role,
        Tenure::Persistent => format!("persistent {role}"),
        Tenure::Shared => format!("shared {role}"),
        Tenure::Stealable => format!("shared {role} that can be stolen"),
    };
    let role =
        def.traits.reply.as_ref().map_or(role, |reply| format!("request, answered by {reply}"));
    match &def.packet {
        Some(packet) => format!("{role}, plain packet {}", packet.type_byte),
        None => role,
    }
}

fn declarator(field: &Field) -> String {
    let lengths: String = field.lengths.iter().map(|length| format!("[{length}]")).collect();
    let bits = field.bits.map(|bits| format!(" : {}", bits.width)).unwrap_or_default();
    format!("{}{lengths}{bits}", field.name)
}

/// The bytes that a field touches.
fn span(field: &Field) -> Range<usize> {
    let size = field.bits.map_or(field.size, |bits| (bits.shift + bits.width).div_ceil(8) as usize);
    field.offset..field.offset + size
}

/// The bytes between a struct's own fields, and after the last.
fn holes(def: &StructDef) -> impl Iterator<Item = Range<usize>> {
    let ends = std::iter::once(0).chain(def.fields.iter().map(|field| span(field).end));
    let starts = def.fields.iter().map(|field| field.offset).chain([def.size]);
    ends.zip(starts).map(|(end, start)| end..start).filter(|hole| !hole.is_empty())
}

fn padding(def: &StructDef) -> usize {
    holes(def).map(|hole| hole.len()).sum()
}

/// What one group of fields costs on the wire.
struct Cost {
    fields: Vec<String>,
    owner_only: Vec<String>,
    /// An event has none: it is sent when the game says.
    rate_hz: Option<f64>,
    server: bool,
    since: u16,
    min_bytes: usize,
    default_bytes: usize,
    max_bytes: usize,
}

impl Cost {
    fn of_groups(def: &StructDef) -> impl Iterator<Item = Self> {
        let names = |leaves: &[usize]| {
            let mut fields: Vec<String> = Vec::new();
            for name in leaves.iter().map(|&leaf| def.leaves[leaf].field()) {
                if !fields.contains(&name) {
                    fields.push(name);
                }
            }
            fields
        };
        def.groups.iter().enumerate().map(move |(index, group)| {
            let (min_bytes, max_bytes) = size_bounds(def, index);
            Self {
                fields: names(&group.leaves),
                owner_only: names(&group.secret),
                rate_hz: matches!(def.role, Role::Entity { .. }).then_some(group.rate_hz),
                server: group.server,
                since: group.since,
                min_bytes,
                default_bytes: size_of(def, index, &def.defaults),
                max_bytes,
            }
        })
    }

    fn json(&self) -> Value {
        json!({
            "fields": self.fields,
            "rate_hz": self.rate_hz,
            "server": self.server,
            "since": self.since,
            "owner_only": self.owner_only,
            "min_bytes": self.min_bytes,
            "default_bytes": self.default_bytes,
            "max_bytes": self.max_bytes,
        })
    }

    fn text(&self) -> String {
        let Self { min_bytes, default_bytes, max_bytes, .. } = self;
        let bytes = format!("{min_bytes} to {max_bytes} bytes, {default_bytes} with the defaults");
        let bytes =
            if self.since > 1 { format!("{bytes}, since version {}", self.since) } else { bytes };
        let Some(rate_hz) = self.rate_hz else { return format!("  on the wire: {bytes}") };
        let writer = if self.server { "server" } else { "owner" };
        let mark = |name: &String| {
            if self.owner_only.contains(name) {
                format!("{name} (owner only)")
            } else {
                name.clone()
            }
        };
        let rows: Vec<String> = self
            .fields
            .iter()
            .map(mark)
            .collect::<Vec<_>>()
            .chunks(6)
            .map(|row| row.join(", "))
            .collect();
        format!(
            "  group from the {writer}, up to {rate_hz} Hz: {bytes}\n    {}",
            rows.join(",\n    ")
        )
    }
}
