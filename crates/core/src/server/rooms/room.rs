//! One room: who and what is in it.

use std::collections::{BTreeMap, BTreeSet};

use crate::server::keys::{EntityKey, SessionKey, Who};

#[derive(Debug, Default)]
pub(in crate::server) struct Room {
    name: String,
    /// Made by the server's own spawn, so that its entities keep it open.
    made_by_server: bool,
    pub(super) members: BTreeSet<SessionKey>,
    /// The same, by when they came.
    pub(super) by_seniority: BTreeMap<u64, SessionKey>,
    /// As its members were last told.
    pub(super) leader: Option<Who>,
    pub(super) entities: BTreeSet<EntityKey>,
    /// How many of them are persistent, and were made by clients.
    pub(super) lasting: usize,
}

impl Room {
    pub(super) fn new(name: &str, made_by_server: bool) -> Self {
        Self { name: name.to_owned(), made_by_server, ..Self::default() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_made_by_server(&self) -> bool {
        self.made_by_server
    }

    pub fn members(&self) -> impl ExactSizeIterator<Item = SessionKey> {
        self.members.iter().copied()
    }

    /// Its members, longest-standing first.
    pub fn by_seniority(&self) -> impl Iterator<Item = SessionKey> {
        self.by_seniority.values().copied()
    }

    pub fn leader(&self) -> Option<Who> {
        self.leader
    }

    /// How many persistent entities clients have made in it.
    pub fn lasting(&self) -> usize {
        self.lasting
    }

    pub fn entities(&self) -> impl Iterator<Item = EntityKey> {
        self.entities.iter().copied()
    }

    /// Whether nothing keeps it open.
    pub fn is_deserted(&self) -> bool {
        self.members.is_empty() && (!self.made_by_server || self.entities.len() == self.lasting)
    }
}
