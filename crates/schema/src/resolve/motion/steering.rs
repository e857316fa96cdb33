//! `@steers`: turn rates that bend a velocity.

use std::f64::consts::TAU;

use super::{Motion, Part, two_roles};
use crate::annotation::{Annotation, Tag, Word};
use crate::error::Checked;
use crate::model::Shape;
use crate::resolve::flatten::{Flat, Site};

const Z: usize = 2;

/// Connects each turn rate to the quantity whose velocity it turns.
pub fn resolve(motion: &mut Motion, flat: &Flat) -> Checked<()> {
    flat.tagged(Tag::Steers)
        .try_for_each(|(site, annotation)| steer(motion, flat, site, annotation))
}

fn steer(motion: &mut Motion, flat: &Flat, site: &Site, annotation: &Annotation) -> Checked<()> {
    let span = annotation.span;
    let index = steered(motion, flat, site.scope, annotation.words[0])?;
    let (axes, sign) = axes(annotation)?;
    if site.leaves.len() != 3 && (site.leaves.len(), axes.len()) != (1, 1) {
        return span.fail(
            "a turn rate is one number, or three for x, y and z",
            "declare it like `float turn_rate;`; `xyz` needs three",
        );
    }
    if motion.quantities[index].value.len() == 2 && axes != [Z] {
        return span.fail(
            "a velocity in 2 dimensions can only turn about z",
            "remove the axis, or write `-z`",
        );
    }
    for leaf in site.leaves.clone() {
        match motion.parts[leaf] {
            Part::None => motion.parts[leaf] = Part::Turn,
            Part::Rate(of) if of != Some(index) => {}
            _ => return two_roles(flat, leaf, span),
        }
    }
    motion.ties.push(site.leaves.clone().chain([motion.quantities[index].value[0]]).collect());
    for &axis in axes {
        let leaf = site.leaves.start + if site.leaves.len() == 3 { axis } else { 0 };
        let factor = sign * to_radians(motion, leaf);
        if motion.quantities[index].steer[axis].replace((leaf, factor)).is_some() {
            return span.fail(
                "this velocity is already steered about that axis",
                "keep one, or give another axis",
            );
        }
    }
    Ok(())
}

/// The quantity that has `velocity` as its rate.
fn steered(motion: &Motion, flat: &Flat, scope: usize, velocity: Word) -> Checked<usize> {
    let leaves = flat.named(scope, velocity)?;
    if let part @ Part::Rate(Some(index)) = motion.parts[leaves[0]] {
        let quantity = &motion.quantities[index];
        let complete = quantity.rate.iter().flatten().count() == quantity.value.len();
        let whole = leaves.iter().all(|&leaf| motion.parts[leaf] == part);
        if quantity.shape == Shape::Line && quantity.value.len() >= 2 && complete && whole {
            return Ok(index);
        }
    }
    let message = format!("`{}` is not the velocity of a vector", velocity.text);
    velocity.span.fail(message, "name a field of 2 or 3 numbers that is marked `@velocity`")
}

fn axes(annotation: &Annotation) -> Checked<(&'static [usize], f64)> {
    // `@steers v about y` must not pass as z followed by prose.
    let mut words = annotation.words[1..].iter();
    let Some(word) = words.find(|word| !matches!(word.text, "about" | "around")) else {
        return Ok((&[Z], 1.0));
    };
    let name = word.text.trim_start_matches(['-', '+']);
    let sign = if word.text.starts_with('-') { -1.0 } else { 1.0 };
    match name {
        "x" => Ok((&[0], sign)),
        "y" => Ok((&[1], sign)),
        "z" => Ok((&[Z], sign)),
        "xyz" => Ok((&[0, 1, Z], sign)),
        _ if !name.is_empty() && name.chars().all(|c| "xyzwXYZW−–".contains(c)) => {
            word.span.fail(
                format!("unknown axis `{}`", word.text),
                "write `x`, `y`, `z`, `-x`, `-y`, `-z` or `xyz`",
            )
        }
        _ => Ok((&[Z], 1.0)),
    }
}

/// A turn rate has the unit of the angle whose velocity it is.
fn to_radians(motion: &Motion, leaf: usize) -> f64 {
    match motion.parts[leaf] {
        Part::Rate(Some(index)) if let Shape::Angle { turn } = motion.quantities[index].shape => {
            TAU / turn
        }
        _ => 1.0,
    }
}
