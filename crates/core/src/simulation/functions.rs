//! Which kinds the game has a function for, and how much each kind depends on other entities.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use panzer_schema::model::{Simulated, StructDef};

use crate::Error;
use crate::wire::catalog::{Catalog, Kind};

/// What an entity's next state depends on, besides its own state and inputs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Coupling {
    /// Nothing that moves.
    Alone,
    /// Its function has been seen to read something else that moves.
    ReadsOthers,
    /// One function steps it together with others.
    Together,
}

#[derive(Debug, Clone)]
struct Function {
    /// The first of its kinds, which stands for it.
    key: Kind,
    is_together: bool,
    /// It is set by a read, which has no `&mut`.
    reads_others: Arc<AtomicBool>,
}

/// For each kind, its function.
#[derive(Debug, Clone, Default)]
pub(crate) struct Functions(Vec<Option<Function>>);

impl Functions {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.get(kind).is_some()
    }

    /// The kinds that have one.
    pub fn kinds(&self) -> Vec<Kind> {
        (0..self.0.len()).filter(|&kind| self.has(kind)).collect()
    }

    /// The same for all the kinds that are stepped together.
    pub fn key(&self, kind: Kind) -> Kind {
        self.get(kind).map_or(kind, |function| function.key)
    }

    pub fn coupling(&self, kind: Kind) -> Coupling {
        match self.get(kind) {
            Some(function) if function.is_together => Coupling::Together,
            _ if self.reads_others(kind) => Coupling::ReadsOthers,
            _ => Coupling::Alone,
        }
    }

    pub fn reads_others(&self, kind: Kind) -> bool {
        self.get(kind).is_some_and(|function| function.reads_others.load(Ordering::Relaxed))
    }

    /// Whether any kind depends on other entities.
    pub fn has_coupling(&self) -> bool {
        (0..self.0.len()).any(|kind| self.coupling(kind) != Coupling::Alone)
    }

    /// Notes that a kind's function has read another entity, which is a `read`.
    pub fn note_read(&self, kind: Kind, read: &StructDef) {
        let quantities = || read.groups.iter().flat_map(|group| &group.quantities);
        if let Some(function) = self.get(kind)
            && (read.traits.simulated.is_some() || quantities().any(|it| it.has_rate()))
        {
            function.reads_others.store(true, Ordering::Relaxed);
        }
    }

    /// Adds a function for each entity of one kind.
    pub fn add(&mut self, catalog: &Catalog, name: &str) -> Result<(), Error> {
        let (kind, _) = find_simulated(catalog, name)?;
        self.insert(catalog, &[kind], false)
    }

    /// Adds one function for all the entities of these kinds, and returns the kinds.
    pub fn add_together(&mut self, catalog: &Catalog, names: &[&str]) -> Result<Vec<Kind>, Error> {
        let invalid = |text| Err(Error::Invalid(text));
        let Some(&first) = names.first() else {
            return invalid("name at least one kind to simulate".into());
        };
        let (mut kinds, hz) = (Vec::new(), find_simulated(catalog, first)?.1.hz);
        for name in names {
            let (kind, simulated) = find_simulated(catalog, name)?;
            if !simulated.authoritative {
                return invalid(format!(
                    "`{name}` is not @authoritative, so it cannot be stepped together with others: \
                     add that beside its @simulated"
                ));
            } else if simulated.hz != hz {
                return invalid(format!(
                    "`{first}` has {hz} ticks a second and `{name}` has {}, so they cannot be stepped \
                     together: give them one @simulated rate",
                    simulated.hz
                ));
            } else if kinds.contains(&kind) {
                return invalid(format!("`{name}` is named twice among the kinds to simulate"));
            }
            kinds.push(kind);
        }
        self.insert(catalog, &kinds, true).map(|()| kinds)
    }

    /// Replaces the functions of these kinds, unless that would split kinds that are stepped together.
    fn insert(
        &mut self,
        catalog: &Catalog,
        kinds: &[Kind],
        is_together: bool,
    ) -> Result<(), Error> {
        for &kind in kinds {
            let is_left_out =
                |other: &Kind| self.key(*other) == self.key(kind) && !kinds.contains(other);
            if let Some(other) = (0..self.0.len()).find(is_left_out) {
                let [name, other] = [kind, other].map(|kind| &catalog.def(kind).name);
                return Err(Error::Invalid(format!(
                    "`{name}` is already stepped together with `{other}`: a new function must be for both"
                )));
            }
        }
        self.0.resize(catalog.defs().len(), None);
        let function = Function { key: kinds[0], is_together, reads_others: Arc::default() };
        kinds.iter().for_each(|&kind| self.0[kind] = Some(function.clone()));
        Ok(())
    }

    fn get(&self, kind: Kind) -> Option<&Function> {
        self.0.get(kind)?.as_ref()
    }
}

fn find_simulated<'a>(catalog: &'a Catalog, name: &str) -> Result<(Kind, &'a Simulated), Error> {
    let kind = catalog.entity_kind(name)?;
    let simulated = catalog.def(kind).traits.simulated.as_ref().ok_or_else(|| {
        Error::Invalid(format!("`{name}` is not simulated: add `@simulated 60` beside its @entity"))
    })?;
    Ok((kind, simulated))
}
