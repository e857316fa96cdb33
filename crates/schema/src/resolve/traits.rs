//! The annotations that are checked in context: those of simulation, riding, timing, things and data.
//!
//! Where one makes no sense it is prose, with a warning. A protection is then an error instead.

use super::flatten::{Flat, Site};
use super::lists;
use super::marks::{Marks, Problem};
use super::motion::{Motion, Part};
use crate::annotation::{self, Remark, Tag};
use crate::c::Structure;
use crate::error::{Checked, Fault, closest};
use crate::limits;
use crate::model::{Audience, LeafType, Role, Scalar, Simulated, Tenure, Traits};
use crate::number::{self, Numbers, as_float};
use crate::sorting::sort_by_key;

/// The tags of Doxygen and similar tools, which get no warning.
const DOCUMENTATION: &str = "addtogroup anchor arg attention author authors brief bug c class code copydoc \
    copyright date def defgroup deprecated details e endcode enum example field file ingroup internal \
    invariant li license link endlink name note p package par param post pre property ref \
    remark remarks return returns sa section see short since struct test throws todo type typedef unit \
    update updated var verbatim version warning";

pub struct Reader<'h> {
    pub role: Role,
    pub flat: &'h Flat<'h>,
    pub motion: &'h Motion,
    pub numbers: &'h Numbers<'h>,
    pub defaults: &'h [u8],
}

impl Reader<'_> {
    pub fn read(&self, structure: &Structure, warnings: &mut Vec<Fault>) -> Checked<Marks> {
        let mut marks = Marks::default();
        let mut own: Vec<&Remark> = structure.remarks.iter().collect();
        sort_by_key(&mut own, |remark| remark.tag != Some(Tag::Simulated));
        let own = own.into_iter().map(|remark| (remark, None));
        // A struct that is only nested is judged in each that holds it.
        let sites = self.flat.sites.iter().filter(|_| self.role != Role::Record);
        let mut of_fields: Vec<_> = sites
            .flat_map(|site| site.remarks.iter().map(move |remark| (remark, Some(site))))
            .collect();
        // These two depend on what the other remarks say.
        sort_by_key(&mut of_fields, |(remark, _)| {
            matches!(remark.tag, Some(Tag::Length | Tag::Pulse))
        });
        // `versions` reads `@since`.
        let remarks = own.chain(of_fields).filter(|(remark, _)| remark.tag != Some(Tag::Since));
        for (remark, site) in remarks {
            let suits = if site.is_some() { Tag::suits_field } else { Tag::suits_struct };
            let Some(tag) = remark.tag.filter(|&tag| suits(tag)) else {
                warnings.extend(self.stray(remark));
                continue;
            };
            let outcome = match site {
                // In a struct that does not travel, a loose spelling of a strict tag is prose.
                None if self.role == Role::Record && tag.is_strict() => Ok(()),
                None => self.of_struct(tag, remark, &mut marks.traits),
                Some(site) if tag == Tag::Length => self.of_list(site, remark, &mut marks),
                Some(site) if tag == Tag::OwnerOnly && self.stays_on_the_server(site) => Ok(()),
                Some(site) => self.of_field(tag, site.leaves.clone().collect(), &mut marks),
            };
            match outcome {
                Err((why, fix)) if tag.is_protection() && self.role != Role::Record => {
                    return remark.span.fail(format!("{tag} would protect nothing: {why}"), fix);
                }
                Err((why, fix)) => {
                    warnings.push(remark.span.fault(format!("{tag} is ignored: {why}"), fix));
                }
                Ok(()) => {}
            }
        }
        if let Some(simulated) = &mut marks.traits.simulated {
            simulated.carried = marks.carried.clone();
        }
        Ok(marks)
    }

    /// Whether a field belongs to a struct that an entity may share, in an event that no client is sent.
    fn stays_on_the_server(&self, site: &Site) -> bool {
        site.scope != 0 && matches!(self.role, Role::Event { to: Audience::Server, .. })
    }

    fn of_struct(&self, tag: Tag, remark: &Remark, traits: &mut Traits) -> Result<(), Problem> {
        let is_entity = matches!(self.role, Role::Entity { .. });
        let number = |least: f64, most: f64, example| {
            let given =
                remark.words.first().and_then(|word| number::parse(word.text, self.numbers));
            let number =
                given.map(|value| as_float(&value)).filter(|it| (least..=most).contains(it));
            number.ok_or((format!("it needs a number from {least} to {most}"), example))
        };
        match tag {
            // `replies` reads it, since it names another struct.
            Tag::Reply => {}
            Tag::Server => traits.server_only = true,
            Tag::Timed if matches!(self.role, Role::Event { .. }) => traits.timed = true,
            Tag::Timed => {
                return Err((
                    "this is no event".into(),
                    "put it on an entity's field, or on an `@event`",
                ));
            }
            _ if !is_entity => return Err(("this is no entity".into(), "add `@entity`")),
            Tag::Persistent => traits.tenure = traits.tenure.max(Tenure::Persistent),
            Tag::Shared => traits.tenure = traits.tenure.max(sharing(remark)?),
            Tag::Lifetime => {
                traits.lifetime =
                    Some(number(0.01, 86_400.0, "write it like `@lifetime 2`, in seconds")?)
            }
            Tag::Simulated => {
                let hz = number(1.0, 240.0, "write it like `@simulated 60`, in ticks a second")?;
                self.check_size(0)?;
                traits.simulated = Some(Simulated { hz, ..Simulated::default() });
            }
            _ => traits.simulated.as_mut().ok_or_else(not_simulated)?.authoritative = true,
        }
        Ok(())
    }

    fn of_field(&self, tag: Tag, leaves: Vec<usize>, marks: &mut Marks) -> Result<(), Problem> {
        let taken = marks.taken();
        let Marks { traits, carried, timed, secret, .. } = marks;
        let moves = |leaf: &usize| self.motion.parts[*leaf] != Part::None;
        if !matches!(self.role, Role::Entity { .. }) {
            let fix = match tag {
                Tag::OwnerOnly => "keep the secret in an entity, or send the event `@to server`",
                _ => "remove it",
            };
            return Err(("this is no entity's field".into(), fix));
        } else if tag == Tag::OwnerOnly {
            secret.extend(leaves);
            return Ok(());
        } else if tag == Tag::Pulse {
            return mark_pulses(traits.simulated.as_mut().ok_or_else(not_simulated)?, leaves);
        } else if leaves.iter().any(|leaf| taken.contains(leaf)) {
            return Err((
                "the field has another job".into(),
                "keep one of `@input`, `@carried`, `@parent` and `@timed`",
            ));
        }
        match tag {
            Tag::Timed if leaves.iter().any(moves) => {
                Err(("what moves is drawn in time already".into(), "remove it"))
            }
            Tag::Timed => {
                timed.extend(leaves);
                Ok(())
            }
            Tag::Parent => {
                self.check_parent(&leaves, traits).map(|()| traits.parent = Some(leaves[0]))
            }
            _ => {
                let simulated = traits.simulated.as_mut().ok_or_else(not_simulated)?;
                if leaves.iter().any(|&leaf| matches!(self.flat.leaves[leaf].ty, LeafType::Text(_)))
                {
                    return Err(("a text cannot be simulated".into(), "use a number"));
                } else if tag == Tag::Input
                    && simulated.inputs.len() + leaves.len() > limits::INPUTS
                {
                    return Err((
                        format!("an entity has at most {} inputs", limits::INPUTS),
                        "pack buttons into one integer",
                    ));
                }
                self.check_size(simulated.inputs.len() + carried.len() + leaves.len())?;
                if tag == Tag::Input { &mut simulated.inputs } else { carried }.extend(leaves);
                Ok(())
            }
        }
    }

    fn of_list(&self, site: &Site, remark: &Remark, marks: &mut Marks) -> Result<(), Problem> {
        let (list, taken) = (lists::read(self.flat, site, remark, self.defaults)?, marks.taken());
        if matches!(self.role, Role::Entity { .. }) {
            if list
                .leaves()
                .any(|leaf| self.motion.parts[leaf] != Part::None || taken.contains(&leaf))
            {
                let why = "a list's elements and length cannot move, be simulated or be timed";
                return Err((why.into(), "make them plain numbers, or entities of their own"));
            } else if marks.lists.iter().filter(|it| it.length != list.length).count()
                == limits::LISTS
            {
                return Err((format!("an entity has at most {} lists", limits::LISTS), "split it"));
            }
        }
        lists::add(&mut marks.lists, list)
    }

    fn check_size(&self, marked: usize) -> Result<(), Problem> {
        let moving = self.motion.parts.iter().filter(|&&part| part != Part::None).count();
        let why = || {
            (
                format!("at most {} numbers can be simulated", limits::SIMULATED_LEAVES),
                "split the entity",
            )
        };
        (moving + marked <= limits::SIMULATED_LEAVES).then_some(()).ok_or_else(why)
    }

    fn check_parent(&self, leaves: &[usize], traits: &Traits) -> Result<(), Problem> {
        let (position, first) = (self.motion.position(), &self.flat.leaves[leaves[0]]);
        let is_id = first.ty == LeafType::Number(Scalar::U64)
            && (first.bits, first.step, first.range) == (None, None, None);
        if leaves.len() > 1
            || !is_id
            || traits.parent.is_some()
            || self.motion.parts[leaves[0]] != Part::None
        {
            Err(("it needs one plain `uint64_t`, once".into(), "write `uint64_t on; // @parent`"))
        } else if position.is_empty()
            || position.iter().any(|&leaf| self.flat.leaves[leaf].range.is_some())
        {
            Err((
                "it needs a `@position` with no `@range`".into(),
                "a rider's position is sent as an offset, which may be negative",
            ))
        } else {
            Ok(())
        }
    }

    /// A warning about an `@word` that means nothing where it is.
    fn stray(&self, remark: &Remark) -> Option<Fault> {
        let name =
            remark.name.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_').next()?;
        let is_known = remark.tag.is_some();
        let is_prose =
            name.is_empty() || DOCUMENTATION.split(' ').any(|tag| tag.eq_ignore_ascii_case(name));
        let fix = match closest(&name.to_ascii_lowercase(), annotation::names()) {
            _ if is_prose || self.role == Role::Record && !is_known => return None,
            _ if remark.tag.is_some_and(Tag::suits_field) => "put it on a field".into(),
            _ if is_known => "put it on the struct, beside `@entity`".into(),
            Some(known) => format!("did you mean `@{known}`?"),
            None => "remove it, or in prose wrap it in backticks".into(),
        };
        let what = if is_known { "does not belong here" } else { "is no annotation" };
        Some(remark.span.fault(format!("`@{}` {what}, and is ignored", remark.name), fix))
    }
}

fn mark_pulses(simulated: &mut Simulated, leaves: Vec<usize>) -> Result<(), Problem> {
    if !leaves.iter().all(|leaf| simulated.inputs.contains(leaf)) {
        return Err(("the field is no input".into(), "write `@input @pulse`"));
    }
    simulated.pulses.extend(leaves);
    sort_by_key(&mut simulated.pulses, |&it| it);
    simulated.pulses.dedup();
    Ok(())
}

fn sharing(remark: &Remark) -> Result<Tenure, Problem> {
    match remark.words.first().map(|word| word.text) {
        Some("steal") => Ok(Tenure::Stealable),
        Some(word) if closest(&word.to_ascii_lowercase(), ["steal"]).is_some() => {
            Err((format!("it does not know `{word}`"), "did you mean `@shared steal`?"))
        }
        _ => Ok(Tenure::Shared),
    }
}

fn not_simulated() -> Problem {
    ("the entity is not simulated".into(), "add `@simulated 60` beside its `@entity`")
}
