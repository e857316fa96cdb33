//! Hands each annotation's value to the leaves that it reaches.

use std::f64::consts::TAU;

use super::flatten::{Flat, Site};
use crate::Value;
use crate::annotation::{Annotation, Tag};
use crate::error::{Checked, Span, closest};
use crate::model::{Leaf, LeafType, Scalar};
use crate::number::{Numbers, as_float};

/// Keeps steps, tolerances and speeds where arithmetic on a `float` stays finite.
const SMALLEST: f64 = 1e-30;
const LARGEST: f64 = 1e30;

/// A value, and the annotation that gave it.
pub type Given<T> = Option<(T, Span)>;

/// What the annotations say about one leaf. An outer one replaces an inner one.
#[derive(Clone, Default)]
pub struct Notes {
    pub step: Given<f64>,
    pub range: Given<(f64, f64)>,
    pub tolerance: Given<f64>,
    pub rate_hz: Given<f64>,
    pub max_speed: Given<f64>,
    pub default: Given<Value>,
    /// The turn of an angle.
    pub turn: Given<f64>,
    pub position: Option<Span>,
    pub quaternion: Option<Span>,
    pub server: bool,
}

/// Whether a leaf is an integer or a float.
pub fn is_number(leaf: &Leaf) -> bool {
    matches!(leaf.ty, LeafType::Number(scalar) if scalar != Scalar::Bool)
}

/// The notes of each leaf.
pub fn gather(flat: &Flat, numbers: &Numbers) -> Checked<Vec<Notes>> {
    let mut notes = vec![Notes::default(); flat.leaves.len()];
    for site in &flat.sites {
        for annotation in site.annotations {
            let reached = reach(flat, site, annotation)?;
            let setter = setter(annotation, numbers)?;
            reached.into_iter().for_each(|leaf| setter(&mut notes[leaf]));
        }
    }
    Ok(notes)
}

fn quoted<'a>(annotation: &Annotation<'a>) -> Option<&'a str> {
    annotation.words.first()?.text.strip_prefix('"')?.strip_suffix('"')
}

/// The leaves of a site that an annotation applies to.
fn reach(flat: &Flat, site: &Site, annotation: &Annotation) -> Checked<Vec<usize>> {
    let is_text: fn(&Leaf) -> bool = |leaf| matches!(leaf.ty, LeafType::Text(_));
    let (suits, needs): (&dyn Fn(&Leaf) -> bool, _) = match annotation.tag {
        Tag::Rate | Tag::Server => (&|_| true, "a field with a name"),
        Tag::Default if quoted(annotation).is_some() => (&is_text, "a text when it is in quotes"),
        Tag::Default => (&|leaf| !is_text(leaf), "a number, or quotes around a text"),
        Tag::Angle | Tag::Quaternion => (&Leaf::is_float, "a `float` or `double`"),
        _ => (&is_number, "a number"),
    };
    let (reached, missed): (Vec<_>, Vec<_>) =
        site.leaves.clone().partition(|&leaf| suits(&flat.leaves[leaf]));
    let needs_all = matches!(
        annotation.tag,
        Tag::Position | Tag::Velocity | Tag::Steers | Tag::Angle | Tag::Quaternion
    );
    if reached.is_empty() || needs_all && !missed.is_empty() {
        let culprit = missed.first().map_or("this", |&leaf| &flat.leaves[leaf].path);
        let fix = format!("change the type of `{culprit}`, or remove the annotation");
        return annotation.span.fail(format!("{} needs {needs}", annotation.tag), fix);
    }
    Ok(reached)
}

type Setter = Box<dyn Fn(&mut Notes)>;

fn setter(annotation: &Annotation, numbers: &Numbers) -> Checked<Setter> {
    fn set<T: Clone + 'static>(value: T, place: fn(&mut Notes) -> &mut Option<T>) -> Setter {
        Box::new(move |notes| *place(notes) = Some(value.clone()))
    }
    let span = annotation.span;
    let within = |least, greatest| Ok((annotation.number_within(least, greatest, numbers)?, span));
    Ok(match annotation.tag {
        Tag::Step => set(within(SMALLEST, LARGEST)?, |notes| &mut notes.step),
        Tag::Range => set((range(annotation, numbers)?, span), |notes| &mut notes.range),
        Tag::Tolerance => set(within(0.0, LARGEST)?, |notes| &mut notes.tolerance),
        Tag::Rate => set(within(0.001, 1000.0)?, |notes| &mut notes.rate_hz),
        Tag::MaxSpeed => set(within(SMALLEST, LARGEST)?, |notes| &mut notes.max_speed),
        Tag::Default => set((default(annotation, numbers)?, span), |notes| &mut notes.default),
        Tag::Angle => set((turn(annotation)?, span), |notes| &mut notes.turn),
        Tag::Position => set(span, |notes| &mut notes.position),
        Tag::Quaternion => set(span, |notes| &mut notes.quaternion),
        Tag::Server => Box::new(|notes| notes.server = true),
        _ => Box::new(|_| {}),
    })
}

fn range(annotation: &Annotation, numbers: &Numbers) -> Checked<(f64, f64)> {
    let [low, high] = annotation.numbers(numbers)?.map(|value| as_float(&value));
    if low >= high || (high - low).is_infinite() {
        return annotation
            .span
            .fail("`@range` must rise, by a finite amount", annotation.tag.usage());
    }
    Ok((low, high))
}

fn default(annotation: &Annotation, numbers: &Numbers) -> Checked<Value> {
    match quoted(annotation) {
        Some(text) => Ok(text.into()),
        None => annotation.numbers(numbers).map(|[value]| value),
    }
}

fn turn(annotation: &Annotation) -> Checked<f64> {
    let Some(word) = annotation.words.first() else { return Ok(TAU) };
    let bare = word.text.trim_matches(['(', ')']).to_ascii_lowercase();
    let next = annotation.words.get(1).map_or("", |word| word.text);
    // `@angle in degrees` would otherwise pass as radians followed by prose.
    let hints_at_degrees =
        bare == "deg" || closest(&bare, ["degrees"]).is_some() || bare == "in" && next == "degrees";
    match word.text {
        "degrees" => Ok(360.0),
        _ if hints_at_degrees => word
            .span
            .fail(format!("unknown unit `{}`", word.text), "did you mean `@angle degrees`?"),
        _ => Ok(TAU),
    }
}
