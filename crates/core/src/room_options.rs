//! What the rules can set for one room.

use std::fmt;

use subtle::ConstantTimeEq;

use crate::checks::{check_info, check_range, check_room_password};
use crate::limits::MAX_CLIENTS;
use crate::{Error, Info};

/// Options for a room. Those that are left out stay as they are.
#[derive(Clone, Default, PartialEq)]
#[must_use]
pub struct RoomOptions {
    pub(crate) max_clients: Option<usize>,
    pub(crate) password: Option<String>,
    pub(crate) locked: Option<bool>,
    pub(crate) listed: Option<bool>,
    pub(crate) keep: Option<bool>,
    pub(crate) info: Option<Info>,
}

impl RoomOptions {
    /// The most clients that it takes, or with 0, as by default, as many as the server allows. Lowering it removes nobody.
    pub fn max_clients(self, count: usize) -> Self {
        Self { max_clients: Some(count), ..self }
    }

    /// What clients need in order to enter, of at most 256 bytes. An empty one is none, as by default.
    pub fn password(self, password: impl Into<String>) -> Self {
        Self { password: Some(password.into()), ..self }
    }

    /// Whether only the rules can put a client into it. Its clients can still rejoin. Off by default.
    pub fn locked(self, on: bool) -> Self {
        Self { locked: Some(on), ..self }
    }

    /// Whether it is in the list of rooms, and can be found by a quick join. On by default.
    pub fn listed(self, on: bool) -> Self {
        Self { listed: Some(on), ..self }
    }

    /// Whether it stays open while it is empty. By default it does only if it has a password, so that
    /// nobody can open it again without one, or was made before the first `update`.
    pub fn keep(self, on: bool) -> Self {
        Self { keep: Some(on), ..self }
    }

    /// Sets entries of its public information, and keeps the others. An empty text removes its entry.
    /// A room has at most 16, of 512 bytes in all.
    pub fn info<K: Into<String>, V: Into<String>>(
        mut self,
        entries: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        self.info
            .get_or_insert_default()
            .extend(entries.into_iter().map(|(key, value)| (key.into(), value.into())));
        self
    }

    /// These options with some changed, if the result is within the limits.
    pub(crate) fn changed(&self, changes: Self) -> Result<Self, Error> {
        let mut info = self.info.clone();
        if let Some(entries) = changes.info {
            let info = info.get_or_insert_default();
            info.extend(entries);
            info.retain(|_, value| !value.is_empty());
            check_info(info)?;
        }
        check_range(
            "the most clients in a room",
            changes.max_clients.unwrap_or(0),
            0..=MAX_CLIENTS,
        )?;
        changes.password.as_deref().map(check_room_password).transpose()?;
        Ok(Self {
            max_clients: changes.max_clients.or(self.max_clients),
            password: changes.password.or_else(|| self.password.clone()),
            locked: changes.locked.or(self.locked),
            listed: changes.listed.or(self.listed),
            keep: changes.keep.or(self.keep),
            info,
        })
    }

    /// Without what a match changes as it goes on.
    pub(crate) fn without_match_state(self) -> Self {
        Self { locked: None, info: None, ..self }
    }

    pub(crate) fn is_blank(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn limit(&self) -> Option<usize> {
        self.max_clients.filter(|&most| most > 0)
    }

    pub(crate) fn has_password(&self) -> bool {
        self.password.as_ref().is_some_and(|it| !it.is_empty())
    }

    pub(crate) fn is_password(&self, given: &str) -> bool {
        self.password.as_ref().is_some_and(|it| it.as_bytes().ct_eq(given.as_bytes()).into())
    }

    pub(crate) fn is_locked(&self) -> bool {
        self.locked == Some(true)
    }

    pub(crate) fn is_listed(&self) -> bool {
        self.listed != Some(false)
    }

    pub(crate) fn is_kept(&self) -> bool {
        self.keep.unwrap_or_else(|| self.has_password())
    }

    /// `None` unless it has been given information, or a quick join has opened it.
    pub(crate) fn public_info(&self) -> Option<&Info> {
        self.info.as_ref()
    }
}

#[doc(hidden)]
impl fmt::Debug for RoomOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RoomOptions")
            .field("max_clients", &self.max_clients)
            .field("info", &self.info)
            .finish_non_exhaustive()
    }
}
