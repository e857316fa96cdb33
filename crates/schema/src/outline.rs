//! What two ends must agree on in order to play together, and how they differ if they do not.
//!
//! An outline leaves out what each end may have its own way: where a field lies in its struct, and the
//! tuning of `@rate`, `@priority`, `@tolerance` and `@max-speed`.

use std::collections::BTreeMap;

use crate::leaf::{FIRST_VERSION, Version};
use crate::model::{Group, Model, Role, StructDef};
use crate::resolve::fingerprint::{self as text, fnv};
use crate::sorting::sort_by_key;

/// How a field differs, for each of [`FieldOutline::aspects`].
const ASPECTS: [&str; 5] = [
    "has another type or length",
    "has another @step or @range",
    "has another @default",
    "has other annotations",
    "is in another order, or a @rate has put it in another group",
];

/// A schema's entities and events, in brief.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Outline {
    /// Each version that added anything, oldest first, with a hash of all that the schema had by then.
    pub hashes: Vec<(Version, u64)>,
    /// These only explain why the hashes differ. There may be none.
    pub structs: Vec<StructOutline>,
}

/// An entity or an event.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs)]
pub struct StructOutline {
    pub name: String,
    pub since: Version,
    /// A hash of its own annotations.
    pub annotations: u16,
    pub fields: Vec<FieldOutline>,
}

/// A number or a text, or all that an array repeats it as.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs)]
pub struct FieldOutline {
    pub name: String,
    pub since: Version,
    /// Whether it is motion or simulated state.
    pub is_predicted: bool,
    /// A hash of its type, its precision, its default, its annotations and its place on the wire.
    pub aspects: [u16; ASPECTS.len()],
}

impl Outline {
    pub(crate) fn of(model: &Model) -> Self {
        let mut defs: Vec<_> =
            model.structs.iter().filter(|def| def.role != Role::Record).collect();
        sort_by_key(&mut defs, |def| &def.name);
        let mut added = BTreeMap::from([(FIRST_VERSION, 0)]);
        let structs = defs.into_iter().map(|def| StructOutline::of(def, &mut added)).collect();
        let mut so_far = 0;
        let hashes = added.into_iter().map(|(version, hash)| {
            mix(&mut so_far, &format!("{version} {hash}"));
            (version, so_far)
        });
        Self { hashes: hashes.collect(), structs }
    }

    /// The schema's version.
    pub fn version(&self) -> Version {
        self.hashes.last().map_or(FIRST_VERSION, |&(version, _)| version)
    }

    /// The version at which the two can play together, or else all that differs, which is never nothing.
    /// The `names` say whose each schema is, such as "the server".
    pub fn compare(&self, other: &Self, names: [&str; 2]) -> Result<Version, Vec<String>> {
        let version = self.version().min(other.version());
        let hash = |it: &Self| it.hashes.iter().rfind(|(since, _)| *since <= version).copied();
        if hash(self) == hash(other) {
            return Ok(version);
        }
        let mut comparison = Comparison { version, names, found: Vec::new() };
        if !self.structs.is_empty() && !other.structs.is_empty() {
            comparison.structs([&self.structs, &other.structs]);
        }
        if comparison.found.is_empty() {
            comparison.found.push("they have other entities or events".into());
        }
        Err(comparison.found)
    }
}

impl StructOutline {
    /// Also mixes each of its parts into the hash of what that part's version has `added`.
    fn of(def: &StructDef, added: &mut BTreeMap<Version, u64>) -> Self {
        let annotations = annotations(def);
        mix(added.entry(def.since).or_default(), &format!("{} {annotations}", def.name));
        let mut fields = BTreeMap::new();
        let mut previous = "";
        for group in &def.groups {
            for &index in &group.leaves {
                let leaf = &def.leaves[index];
                let place = format!("{previous} {}", index == group.leaves[0]);
                let texts = aspects(def, group, index, place);
                mix(
                    added.entry(leaf.since).or_default(),
                    &format!("{} {}", def.name, texts.join(" ")),
                );
                let (field, hashes) = fields.entry(leaf.field()).or_insert_with_key(|name| {
                    let is_predicted = !group.quantities.is_empty() || is_simulated(def, index);
                    let aspects = Default::default();
                    let field = FieldOutline {
                        name: name.clone(),
                        since: leaf.since,
                        is_predicted,
                        aspects,
                    };
                    (field, [0; ASPECTS.len()])
                });
                // The length of an array counts as its type, and as nothing else.
                let counted = if hashes[0] == 0 { ASPECTS.len() } else { 1 };
                hashes
                    .iter_mut()
                    .zip(&texts)
                    .take(counted)
                    .for_each(|(hash, text)| mix(hash, text));
                field.aspects = hashes.map(|hash| hash as u16);
                previous = &leaf.path;
            }
        }
        Self {
            name: def.name.clone(),
            since: def.since,
            annotations: fnv(annotations.bytes()) as u16,
            fields: fields.into_values().map(|(field, _)| field).collect(),
        }
    }
}

fn mix(hash: &mut u64, text: &str) {
    *hash = fnv(hash.to_le_bytes().into_iter().chain(text.bytes()));
}

fn annotations(def: &StructDef) -> String {
    let role = match def.role {
        Role::Entity { global, .. } => Role::Entity { global, priority: 1.0 },
        role => role,
    };
    let traits = &def.traits;
    let simulated = traits.simulated.as_ref().map(|it| (text::float(it.hz), it.authoritative));
    let lifetime = traits.lifetime.map(text::float);
    let flags = (traits.server_only, traits.timed, traits.tenure as u8);
    format!("{} {simulated:?} {lifetime:?} {flags:?} {:?}", text::role(role), traits.reply)
}

fn is_simulated(def: &StructDef, leaf: usize) -> bool {
    def.traits.simulated.as_ref().is_some_and(|it| def.groups[it.group].leaves.contains(&leaf))
}

/// A text for each of [`ASPECTS`].
fn aspects(def: &StructDef, group: &Group, index: usize, place: String) -> [String; ASPECTS.len()] {
    let (leaf, path) = (&def.leaves[index], |index: usize| &def.leaves[index].path);
    let width = leaf.bits.map(|bits| bits.width);
    let range = leaf.range.map(|(low, high)| [low, high].map(text::float));
    let default = match leaf.bits {
        Some(_) => leaf.integer(&def.defaults).to_string(),
        None => text::list(&def.defaults[leaf.span()]),
    };

    let simulated = def.traits.simulated.iter();
    let jobs =
        simulated.map(|it| [&it.inputs, &it.pulses, &it.carried].map(|it| it.contains(&index)));
    let flags = (group.server, group.timed, def.is_secret(index), def.traits.parent == Some(index));
    let length = group.lists.iter().find(|list| list.contains(index)).map(|list| path(list.length));
    let mut annotations = format!("{flags:?} {:?} {length:?}", jobs.collect::<Vec<_>>());
    for quantity in group.quantities.iter().filter(|it| it.value.contains(&index)) {
        let value: Vec<_> = quantity.value.iter().map(|&leaf| path(leaf)).collect();
        let rate = quantity.rate.map(|leaf| leaf.map(path));
        let steer =
            quantity.steer.map(|it| it.map(|(leaf, factor)| (path(leaf), text::float(factor))));
        annotations += &format!(" {} {value:?} {rate:?} {steer:?}", text::shape(quantity));
    }
    [
        format!("{} {} {width:?}", leaf.path, text::leaf_type(leaf)),
        format!("{:?} {range:?} {}", leaf.step.map(text::float), leaf.wraps),
        default,
        annotations,
        place,
    ]
}

/// A search for what differs between two outlines, up to a version.
struct Comparison<'a> {
    version: Version,
    names: [&'a str; 2],
    found: Vec<String>,
}

impl Comparison<'_> {
    fn structs(&mut self, sides: [&[StructOutline]; 2]) {
        for (name, pair) in pairs(sides, |it| &it.name) {
            if let (true, [Some(ours), Some(theirs)]) =
                (self.have_both(name, pair.map(|it| Some(it?.since)), false), pair)
            {
                if ours.annotations != theirs.annotations {
                    self.found.push(format!("`{name}` has other annotations"));
                }
                self.fields(name, [&ours.fields, &theirs.fields]);
            }
        }
    }

    fn fields(&mut self, of: &str, sides: [&[FieldOutline]; 2]) {
        let (before, mut moved) = (self.found.len(), Vec::new());
        for (name, pair) in pairs(sides, |it| &it.name) {
            let name = format!("{of}.{name}");
            let is_predicted = pair.iter().flatten().any(|it| it.is_predicted);
            if let (true, [Some(ours), Some(theirs)]) =
                (self.have_both(&name, pair.map(|it| Some(it?.since)), is_predicted), pair)
                && let Some(at) =
                    (0..ASPECTS.len()).find(|&at| ours.aspects[at] != theirs.aspects[at])
            {
                let list = if at + 1 == ASPECTS.len() { &mut moved } else { &mut self.found };
                list.push(format!("`{name}` {}", ASPECTS[at]));
            }
        }
        // Most other differences move the fields beside them too.
        if self.found.len() == before {
            self.found.extend(moved);
        }
    }

    /// Returns whether both sides have had a struct or a field since one version that counts. If only
    /// one has, that is a difference.
    fn have_both(&mut self, name: &str, since: [Option<Version>; 2], is_predicted: bool) -> bool {
        let difference = match since {
            _ if since.iter().flatten().all(|&it| it > self.version) => return false,
            [Some(ours), Some(theirs)] if ours == theirs => return true,
            [Some(ours), Some(theirs)] => {
                let [we, they] = self.names;
                format!("{we} has `{name}` since version {ours}, and {they} since {theirs}")
            }
            [ours, _] => {
                let why = match is_predicted {
                    true => {
                        ": motion and simulated state cannot grow, since the ends would predict differently"
                    }
                    false => "",
                };
                format!("{} has no `{name}`{why}", self.names[usize::from(ours.is_some())])
            }
        };
        self.found.push(difference);
        false
    }
}

/// Each name that either side has, with what each has under it.
fn pairs<T>(sides: [&[T]; 2], name: fn(&T) -> &String) -> BTreeMap<&str, [Option<&T>; 2]> {
    let mut pairs = BTreeMap::<_, [_; 2]>::new();
    for (side, items) in sides.into_iter().enumerate() {
        for item in items {
            pairs.entry(name(item).as_str()).or_default()[side] = Some(item);
        }
    }
    pairs
}
