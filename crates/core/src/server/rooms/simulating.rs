//! The server's round of ticks.

use super::Rooms;
use super::simulation::ServerSimulation;
use crate::catalog::Kind;
use crate::riding::ParentFrame;
use crate::server::keys::EntityKey;
use crate::simulation::{Due, SimulatedEntities, SimulatedKind, Ticker};
use crate::{EntityId, Error};

impl Rooms {
    /// Readies the entities for which the rules have a function, and lists them.
    pub fn begin_simulation(&mut self, ticker: &mut Ticker) {
        for &key in &self.simulated {
            let entity = &mut self.entities[key];
            let def = self.catalog.def(entity.kind());
            let Some(sim) = SimulatedKind::of(def).filter(|_| ticker.has_function(entity.kind()))
            else {
                continue;
            };
            let (group, publisher) = (sim.group(), &mut entity.publisher);
            let is_the_servers = entity.owner.is_none() || def.groups[group].server;
            let simulation = entity.simulation.get_or_insert_with(|| {
                if publisher.observed_at(group) > publisher.sample(group).time + 0.001 {
                    publisher.publish(def, group, publisher.observed_at(group));
                }
                Box::new(ServerSimulation::new(sim, publisher.sample(group), is_the_servers))
            });
            simulation.begin_simulation(
                sim,
                self.read_time,
                publisher.sample(group),
                entity.authorities[group].version(),
            );
            ticker.queue.push(entity.id());
        }
    }

    pub fn simulated(&self) -> Vec<EntityKey> {
        self.simulated.iter().copied().collect()
    }
}

impl SimulatedEntities for Rooms {
    fn kind(&self, id: EntityId) -> Option<Kind> {
        self.key(id).ok().map(|key| self.entities[key].kind())
    }

    fn due(&mut self, id: EntityId, sim: SimulatedKind) -> Option<Due<'_>> {
        let key = self.key(id).ok()?;
        self.entities[key].simulation.as_mut()?.due(sim)
    }

    fn read(&self, id: EntityId, record: &mut Vec<u8>) {
        if let Ok(key) = self.key(id) {
            *record = self.entities[key].record(self.def(key), self.read_time);
        }
    }

    fn anchor(&self, id: EntityId, kind: Kind, record: &[u8]) -> Result<ParentFrame, Error> {
        self.anchor_for(id, kind, self.entities[self.key(id)?].room(), record)
    }

    fn last_anchor(&self, id: EntityId, _: Kind, record: &[u8]) -> ParentFrame {
        self.key(id).map_or(ParentFrame::default(), |key| self.last_anchor_for(key, record))
    }
}
