//! Finds what moves: positions, angles and quaternions, and the velocities that move them.

mod steering;

use std::collections::BTreeMap;

use super::flatten::Flat;
use super::notes::{Given, Notes, is_number};
use crate::annotation::{Tag, Word};
use crate::error::{Checked, Span};
use crate::model::{Quantity, Role, Shape};
use crate::sorting::sort_by_key;

/// The part that a leaf plays in motion.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    None,
    /// A component of this quantity.
    Value(usize),
    /// A rate of this quantity, once it is paired.
    Rate(Option<usize>),
    /// A turn rate that is nothing's velocity.
    Turn,
}

/// A struct's quantities.
pub struct Motion {
    pub quantities: Vec<Quantity>,
    /// The part of each leaf.
    pub parts: Vec<Part>,
    /// Leaves that must travel together, besides those of one quantity.
    pub ties: Vec<Vec<usize>>,
}

/// Works out the quantities of a struct.
pub fn resolve(flat: &Flat, notes: &[Notes], role: Role) -> Checked<Motion> {
    let mut motion =
        Motion { quantities: Vec::new(), parts: vec![Part::None; notes.len()], ties: Vec::new() };
    motion.add_position(flat, notes, role)?;
    motion.add_angles(flat, notes)?;
    motion.add_quaternions(flat, notes)?;
    motion.add_velocities(flat)?;
    steering::resolve(&mut motion, flat)?;
    motion.add_limits(flat, notes)?;
    sort_by_key(&mut motion.quantities, |quantity| quantity.value.iter().copied().min());
    Ok(motion)
}

/// The mistake of giving a leaf a second part.
pub fn two_roles<T>(flat: &Flat, leaf: usize, span: Span) -> Checked<T> {
    let message = format!("`{}` would have two roles", flat.leaves[leaf].path);
    span.fail(message, "a number is a position, an angle, part of a quaternion or a rate: keep one")
}

impl Motion {
    /// The leaves of the `@position`.
    pub fn position(&self) -> Vec<usize> {
        self.quantities
            .iter()
            .find(|quantity| quantity.is_position)
            .map(|quantity| quantity.value.clone())
            .unwrap_or_default()
    }

    fn add(&mut self, flat: &Flat, shape: Shape, value: &[usize], span: Span) -> Checked<usize> {
        let index = self.quantities.len();
        for &leaf in value {
            self.assign(flat, leaf, Part::Value(index), span)?;
        }
        self.quantities.push(Quantity {
            shape,
            value: value.into(),
            rate: [None; 3],
            steer: [None; 3],
            tolerance: None,
            max_speed: None,
            is_position: false,
        });
        Ok(index)
    }

    fn assign(&mut self, flat: &Flat, leaf: usize, part: Part, span: Span) -> Checked<()> {
        match std::mem::replace(&mut self.parts[leaf], part) {
            Part::None => Ok(()),
            _ => two_roles(flat, leaf, span),
        }
    }

    fn add_position(&mut self, flat: &Flat, notes: &[Notes], role: Role) -> Checked<()> {
        let leaves: Vec<_> =
            (0..notes.len()).filter(|&leaf| notes[leaf].position.is_some()).collect();
        let Some(span) = leaves.last().and_then(|&leaf| notes[leaf].position) else {
            return Ok(());
        };
        if let 2 | 3 = leaves.len() {
            let index = self.add(flat, Shape::Line, &leaves, span)?;
            self.quantities[index].is_position = true;
        } else if matches!(role, Role::Entity { .. })
            || flat.tagged(Tag::Position).any(|(site, _)| site.scope == 0)
        {
            // A record or an event may hold many entities, and then has no position of its own.
            let message = format!("a position has 2 or 3 numbers, but {} are marked", leaves.len());
            return span.fail(message, "mark one vector, as in `float x, y; // @position`");
        }
        Ok(())
    }

    fn add_angles(&mut self, flat: &Flat, notes: &[Notes]) -> Checked<()> {
        for (leaf, note) in notes.iter().enumerate() {
            let Some((turn, span)) = note.turn else { continue };
            self.add(flat, Shape::Angle { turn }, &[leaf], span)?;
            if leaf > 0
                && notes[leaf - 1].turn.is_some()
                && continues_run(&flat.leaves[leaf - 1].path, &flat.leaves[leaf].path)
            {
                self.ties.push(vec![leaf - 1, leaf]);
            }
        }
        let vectors = flat.tagged(Tag::Angle).filter(|(site, _)| site.leaves.len() <= 3);
        self.ties.extend(vectors.map(|(site, _)| site.leaves.clone().collect()));
        Ok(())
    }

    fn add_quaternions(&mut self, flat: &Flat, notes: &[Notes]) -> Checked<()> {
        let mut leaf = 0;
        while let Some(note) = notes.get(leaf) {
            let Some(span) = note.quaternion else {
                leaf += 1;
                continue;
            };
            if !notes
                .get(leaf..leaf + 4)
                .is_some_and(|four| four.iter().all(|note| note.quaternion.is_some()))
            {
                return span
                    .fail("a quaternion has 4 numbers", "declare it like `float rotation[4];`");
            }
            self.add(flat, Shape::Quaternion, &quaternion_order(flat, leaf), span)?;
            leaf += 4;
        }
        Ok(())
    }

    fn add_velocities(&mut self, flat: &Flat) -> Checked<()> {
        // Declarations that name the same field make one vector.
        let mut vectors = BTreeMap::new();
        for (site, annotation) in flat.tagged(Tag::Velocity) {
            let target = annotation.words[0];
            for leaf in site.leaves.clone() {
                self.assign(flat, leaf, Part::Rate(None), annotation.span)?;
                vectors
                    .entry((site.scope, target.text))
                    .or_insert((target, Vec::new()))
                    .1
                    .push(leaf);
            }
        }
        let mut vectors: Vec<_> = vectors.into_iter().collect();
        sort_by_key(&mut vectors, |(_, (_, rates))| rates[0]);
        for ((scope, _), (target, rates)) in vectors {
            let mut values = flat.named(scope, target)?;
            if let Some(index) = self.quaternion_of(&values) {
                self.pair_spin(index, &rates, target)?;
                continue;
            }
            if let [first] = values[..] {
                values = flat.run(scope, first, rates.len());
            }
            self.pair(flat, &values, &rates, target)?;
        }
        Ok(())
    }

    /// The quaternion that all of these leaves belong to.
    fn quaternion_of(&self, leaves: &[usize]) -> Option<usize> {
        let Part::Value(index) = self.parts[leaves[0]] else { return None };
        let whole = leaves.iter().all(|&leaf| self.parts[leaf] == Part::Value(index));
        (whole && self.quantities[index].shape == Shape::Quaternion).then_some(index)
    }

    fn pair_spin(&mut self, index: usize, rates: &[usize], target: Word) -> Checked<()> {
        if rates.len() != 3 {
            let message = format!("a quaternion's velocity has 3 numbers, not {}", rates.len());
            return target
                .span
                .fail(message, "declare radians a second about x, y and z, like `float spin[3];`");
        }
        rates
            .iter()
            .enumerate()
            .try_for_each(|(axis, &rate)| self.set_rate(index, axis, rate, target))
    }

    fn pair(
        &mut self,
        flat: &Flat,
        values: &[usize],
        rates: &[usize],
        target: Word,
    ) -> Checked<()> {
        if values.len() != rates.len() {
            let message = format!(
                "`{}` has {} numbers, but its velocity has {}",
                target.text,
                values.len(),
                rates.len()
            );
            return target
                .span
                .fail(message, "give it one velocity, with a number for each of its own");
        }
        for &value in values {
            self.check_movable(flat, value, target)?;
        }
        if values.len() <= 3 {
            self.ties.push(values.into());
            if values.iter().all(|&value| self.parts[value] == Part::None) {
                self.add(flat, Shape::Line, values, target.span)?;
            }
        }
        for (&value, &rate) in values.iter().zip(rates) {
            let index = self.quantity_for(flat, value, target.span)?;
            let axis =
                self.quantities[index].value.iter().take_while(|&&leaf| leaf != value).count();
            self.set_rate(index, axis, rate, target)?;
        }
        Ok(())
    }

    fn check_movable(&self, flat: &Flat, value: usize, target: Word) -> Checked<()> {
        let (problem, fix) = match self.parts[value] {
            Part::Rate(_) => (
                "is itself a velocity",
                "a velocity cannot have one: name a position, an angle or a plain number",
            ),
            _ if self.quaternion_of(&[value]).is_some() => {
                ("is part of a quaternion", "give each quaternion a velocity of its own")
            }
            _ if !is_number(&flat.leaves[value]) => {
                ("is not a number", "name a field with as many numbers as this one")
            }
            _ => return Ok(()),
        };
        target.span.fail(format!("`{}` {problem}", flat.leaves[value].path), fix)
    }

    /// The quantity of a value. A plain number gets one of its own.
    fn quantity_for(&mut self, flat: &Flat, leaf: usize, span: Span) -> Checked<usize> {
        match self.parts[leaf] {
            Part::Value(index) => Ok(index),
            _ => self.add(flat, Shape::Line, &[leaf], span),
        }
    }

    fn set_rate(&mut self, index: usize, axis: usize, rate: usize, target: Word) -> Checked<()> {
        if self.quantities[index].rate[axis].replace(rate).is_some() {
            return target
                .span
                .fail(format!("`{}` already has a velocity", target.text), "keep one");
        }
        self.parts[rate] = Part::Rate(Some(index));
        Ok(())
    }

    fn add_limits(&mut self, flat: &Flat, notes: &[Notes]) -> Checked<()> {
        for (leaf, note) in notes.iter().enumerate() {
            if let Some((_, span)) = note.tolerance {
                if let Part::Rate(_) | Part::Turn = self.parts[leaf] {
                    return span.fail(
                        "`@tolerance` does not apply to a rate",
                        "put it on the field that this one moves",
                    );
                }
                let index = self.quantity_for(flat, leaf, span)?;
                agree(&mut self.quantities[index].tolerance, note.tolerance, Tag::Tolerance)?;
            }
            match (note.max_speed, note.position, self.parts[leaf]) {
                (Some((_, span)), None, _) => {
                    return span.fail(
                        "`@max-speed` applies only to the position",
                        "put it beside `@position`",
                    );
                }
                (_, _, Part::Value(index)) if self.quantities[index].is_position => {
                    agree(&mut self.quantities[index].max_speed, note.max_speed, Tag::MaxSpeed)?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Adopts a value that several leaves share, unless another of them gave a different one.
pub fn agree(shared: &mut Option<f64>, given: Given<f64>, tag: Tag) -> Checked<()> {
    let Some((value, span)) = given else { return Ok(()) };
    match shared.replace(value) {
        Some(earlier) if earlier != value => span.fail(
            format!("{tag} is {value} here, but {earlier} on a field that moves with this one"),
            "state it once",
        ),
        _ => Ok(()),
    }
}

/// Whether two paths are like `rotation_x` and `rotation_y`.
fn continues_run(first: &str, second: &str) -> bool {
    [('x', 'y'), ('y', 'z')].into_iter().any(|(a, b)| {
        first.strip_suffix(a).is_some_and(|stem| second.strip_suffix(b) == Some(stem))
    })
}

/// The four leaves from `first` on as x, y, z, w: by name if their names end so, or else as declared.
fn quaternion_order(flat: &Flat, first: usize) -> Vec<usize> {
    let named = |axis: char| {
        (first..first + 4)
            .find(|&leaf| flat.leaves[leaf].path.ends_with([axis, axis.to_ascii_uppercase()]))
    };
    "xyzw".chars().map(named).collect::<Option<_>>().unwrap_or_else(|| (first..first + 4).collect())
}
