//! The server's round of ticks.

use super::Rooms;
use super::drive::Drive;
use crate::catalog::Kind;
use crate::riding::Anchor;
use crate::server::keys::EntityKey;
use crate::simulation::{Beat, Cast, Due, Ticker};
use crate::{EntityId, Error};

impl Rooms {
    /// Readies the entities for which the rules have a function, and lists them.
    pub fn aim(&mut self, ticker: &mut Ticker) {
        for &key in &self.simulated {
            let entity = &mut self.entities[key];
            let def = self.catalog.def(entity.kind());
            let Some(beat) = Beat::of(def).filter(|_| ticker.has_function(entity.kind())) else {
                continue;
            };
            let (group, source) = (beat.group(), &mut entity.source);
            let is_the_servers = entity.owner.is_none() || def.groups[group].server;
            let drive = entity.drive.get_or_insert_with(|| {
                if source.observed_at(group) > source.sample(group).time + 0.001 {
                    source.publish(def, group, source.observed_at(group));
                }
                Box::new(Drive::new(beat, source.sample(group), is_the_servers))
            });
            drive.aim(
                beat,
                self.reading,
                source.sample(group),
                entity.authorities[group].version(),
            );
            ticker.queue.push(entity.id());
        }
    }

    pub fn simulated(&self) -> Vec<EntityKey> {
        self.simulated.iter().copied().collect()
    }
}

impl Cast for Rooms {
    fn kind(&self, id: EntityId) -> Option<Kind> {
        self.key(id).ok().map(|key| self.entities[key].kind())
    }

    fn due(&mut self, id: EntityId, beat: Beat) -> Option<Due<'_>> {
        let key = self.key(id).ok()?;
        self.entities[key].drive.as_mut()?.due(beat)
    }

    fn read(&self, id: EntityId, record: &mut Vec<u8>) {
        if let Ok(key) = self.key(id) {
            *record = self.entities[key].record(self.def(key), self.reading);
        }
    }

    fn anchor(&self, id: EntityId, kind: Kind, record: &[u8]) -> Result<Anchor, Error> {
        self.anchor_for(id, kind, self.entities[self.key(id)?].room(), record)
    }

    fn last_anchor(&self, id: EntityId, _: Kind, record: &[u8]) -> Anchor {
        self.key(id).map_or(Anchor::default(), |key| self.last_anchor_for(key, record))
    }
}
