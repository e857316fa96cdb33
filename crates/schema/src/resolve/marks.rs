//! What a struct's remarks have said.

use std::collections::HashSet;

use crate::model::{List, Traits};

/// Why a remark is ignored, and how to mend it.
pub type Problem = (String, &'static str);

/// Indices are into the struct's leaves.
#[derive(Default)]
pub struct Marks {
    /// The simulated group is not known yet.
    pub traits: Traits,
    pub carried: Vec<usize>,
    pub timed: Vec<usize>,
    pub secret: HashSet<usize>,
    pub lists: Vec<List>,
}

impl Marks {
    /// The `@input` and `@carried` leaves.
    pub fn steering(&self) -> impl Iterator<Item = usize> {
        self.traits.simulated.iter().flat_map(|it| &it.inputs).chain(&self.carried).copied()
    }

    /// The leaves that have a job which rules out any other.
    pub fn taken(&self) -> HashSet<usize> {
        self.steering().chain(self.timed.iter().copied()).chain(self.traits.parent).collect()
    }
}
