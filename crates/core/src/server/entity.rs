//! One entity on the server.

use std::collections::VecDeque;

use glam::DVec3;
use panzer_schema::model::StructDef;

use super::rewind::HISTORY;
use crate::catalog::{Groups, Kind};
use crate::link::News;
use crate::motion::position_channel;
use crate::source::Source;
use crate::time::Seconds;
use crate::wire::message::Sample;
use crate::{ClientId, EntityId};

/// The most samples that one group's history holds, however fast they come.
const MAX_PAST: usize = 64;

/// A sample that viewers were given.
#[derive(Debug)]
pub(super) struct Past {
    pub version: u32,
    pub published_at: Seconds,
    pub sample: Sample,
}

/// The server's records on one group.
#[derive(Debug, Default)]
pub(super) struct Ledger {
    /// Grows when the server overrules the owner, whose older updates are then ignored.
    pub epoch: u32,
    /// The owner's packet that brought the present sample.
    pub sequence: i64,
    /// Counts samples.
    pub version: u32,
    /// Of a motion group, oldest first, ending with the present sample.
    pub history: VecDeque<Past>,
    /// The owner's last sample, while its silence has the group stopped.
    pub halted: Option<Sample>,
}

#[derive(Debug)]
pub(super) struct Entity {
    pub id: EntityId,
    pub kind: Kind,
    pub room: usize,
    pub owner: Option<ClientId>,
    pub source: Source,
    pub ledgers: Vec<Ledger>,
    /// Each session that has it in view, and its slot there.
    pub viewers: Vec<(usize, usize)>,
    /// Where it was at the last scan. `None` is in view at any distance.
    pub place: Option<DVec3>,
    /// False until the rules have had their chance to see it first.
    pub revealed: bool,
    /// The last look that found it already in the looker's view.
    pub look: u64,
    /// How far it may still move under `@max-speed`, beyond what time allows.
    pub speed_credit: f64,
}

impl Entity {
    /// The groups that the server writes as a matter of course.
    pub fn server_groups(&self, def: &StructDef) -> Groups {
        Groups::matching(def, |group| self.owner.is_none() || def.groups[group].server)
    }

    pub fn position(&self, def: &StructDef, now: Seconds) -> Option<DVec3> {
        let (group, channel) = position_channel(def)?;
        Some(self.source.motion(def, group, channel, now).value.truncate())
    }

    pub fn record(&self, def: &StructDef, now: Seconds) -> Vec<u8> {
        let mut record = vec![0; def.size];
        (0..def.groups.len()).for_each(|group| self.source.read(def, group, now, &mut record));
        record
    }

    pub fn news(&self, group: usize) -> News {
        News {
            kind: self.kind,
            sample: self.source.sample(group).clone(),
            edition: self.ledgers[group].version,
        }
    }

    /// Enters the group's present sample in its ledger.
    pub fn note_sample(&mut self, def: &StructDef, group: usize, now: Seconds) {
        let Ledger { version, history, .. } = &mut self.ledgers[group];
        *version = version.wrapping_add(1);
        if def.groups[group].channels.is_empty() {
            return;
        }
        while history.len() >= MAX_PAST
            || history.get(1).is_some_and(|next| now - next.published_at > HISTORY)
        {
            history.pop_front();
        }
        let sample = self.source.sample(group).clone();
        history.push_back(Past { version: *version, published_at: now, sample });
    }
}
