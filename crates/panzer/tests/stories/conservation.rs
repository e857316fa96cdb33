//! Random games that move numbered items about, as docs/things.md advises. Each item ends in one place.
//!
//! Chests and piles on the ground are sleds, which players take and steal. Each player has a bag, which
//! the rules save when it leaves a room and give back when it joins one.

use std::collections::BTreeMap;

use panzer::{Client, ClientId, Server, Struct};

use crate::camp::*;
use crate::harness::*;

const ROOMS: [&str; 3] = ["lobby", "cave", "attic"];
const PLAYERS: usize = 4;

fn bag_items(bag: &Camper) -> Vec<u16> {
    bag.bag[..bag.count.into()].iter().map(|item| item.what).collect()
}

fn bag_of(items: &[u16]) -> Camper {
    let mut bag = Camper { count: items.len() as u8, ..Camper::default() };
    bag.bag.iter_mut().zip(items).for_each(|(item, &what)| item.what = what);
    bag
}

#[derive(Default)]
struct Rules {
    bags: BTreeMap<ClientId, EntityId>,
    saved: BTreeMap<ClientId, Vec<u16>>,
    /// What has come from sleds that have despawned, or has not been given out.
    stock: Vec<u16>,
    open_rooms: usize,
}

impl Rules {
    fn handle(&mut self, server: &mut Server, event: ServerEvent) {
        match event {
            ServerEvent::RoomOpened { room, .. } => {
                self.open_rooms += 1;
                for _ in 0..2 {
                    let items = self.stock.split_off(self.stock.len().saturating_sub(4));
                    server.spawn(&room, &Sled::of(&items)).unwrap();
                }
            }
            ServerEvent::RoomClosed { .. } => self.open_rooms -= 1,
            ServerEvent::Joined { client, room, .. } => {
                let bag = server
                    .spawn(&room, &bag_of(&self.saved.remove(&client).unwrap_or_default()))
                    .unwrap();
                server.transfer(bag, Some(client)).unwrap();
                self.bags.insert(client, bag);
            }
            ServerEvent::Leaving { client, .. } => {
                self.saved.insert(
                    client,
                    bag_items(&server.get(self.bags.remove(&client).unwrap()).unwrap()),
                );
            }
            ServerEvent::Despawned { kind, last, .. } if kind == Sled::NAME => {
                self.stock.extend(Sled::read_bytes(last.bytes()).items())
            }
            _ => {}
        }
    }

    /// The rules add to any list, and remove only from one that no client owns.
    fn act(&mut self, server: &mut Server, rng: &mut fastrand::Rng) -> Option<()> {
        let (&client, &bag) = rng.choice(self.bags.iter().collect::<Vec<_>>())?;
        let room = server.client(client)?.room().to_owned();
        let (id, sled) = rng.choice(server.entities::<Sled>(&room).collect::<Vec<_>>())?;
        match rng.u8(..12) {
            0..3 => {
                let items = [bag_items(&server.get(bag)?), vec![self.stock.pop()?]].concat();
                server.set(bag, &bag_of(&items)).unwrap();
            }
            3..5 => {
                let item = self.stock.pop()?;
                server.set(id, &sled.with(|it| it.insert(rng.usize(..=it.len()), item))).unwrap();
            }
            5..10 if server.entity(id)?.owner().is_none() => {
                server.set(id, &sled.with(|it| self.stock.extend(it.pop()))).unwrap();
            }
            10 => server.change_room(client, rng.choice(ROOMS)?).unwrap(),
            11 if rng.u8(..8) == 0 => server.kick(client, "out").unwrap(),
            _ => {}
        }
        Some(())
    }
}

/// One player's game.
#[derive(Default)]
struct Looter {
    /// For each entity: how many takes have had no answer yet.
    waiting: BTreeMap<EntityId, usize>,
}

impl Looter {
    fn handle(&mut self, client: &mut Client, event: ClientEvent, rng: &mut fastrand::Rng) {
        match event {
            ClientEvent::Transferred { entity, owner, .. } if owner == client.id() => {
                *self.waiting.get_mut(&entity).expect("only a take brings a sled") -= 1;
                self.swap(client, entity, rng);
            }
            ClientEvent::Refused { entity, .. } => *self.waiting.get_mut(&entity).unwrap() -= 1,
            _ => {}
        }
    }

    /// Moves an item either way between its bag and a sled that it has been granted.
    fn swap(&self, client: &mut Client, id: EntityId, rng: &mut fastrand::Rng) -> Option<()> {
        let is_mine = |id| client.entity(id).is_some_and(|it| it.owner() == client.id());
        let (bag_id, bag) = client.entities::<Camper>().find(|&(id, _)| is_mine(id))?;
        (is_mine(id) && self.waiting[&id] == 0).then_some(())?;
        let mut bag = bag_items(&bag);
        let sled = client.get::<Sled>(id)?.with(|loot| {
            let (from, to) = if rng.bool() { (&mut bag, loot) } else { (loot, &mut bag) };
            to.extend((!from.is_empty()).then(|| from.remove(rng.usize(..from.len()))));
        });
        client.set(id, &sled).and_then(|()| client.set(bag_id, &bag_of(&bag))).unwrap();
        Some(())
    }

    fn act(&mut self, client: &mut Client, rng: &mut fastrand::Rng) -> Option<()> {
        let (id, _) = rng.choice(client.entities::<Sled>().collect::<Vec<_>>())?;
        match (rng.u8(..40), client.entity(id)?.owner() == client.id()) {
            (0, _) => client.change_room(rng.choice(ROOMS)?).unwrap(),
            (1..14, true) => client.release(id).unwrap(),
            (_, true) => self.swap(client, id, rng)?,
            (_, false) => {
                client.take(id).unwrap();
                *self.waiting.entry(id).or_default() += 1;
            }
        }
        Some(())
    }
}

/// Returns how many takes were granted.
fn play(seed: u64) -> usize {
    let (mut stage, mut rng) =
        (empty(structs::schema(), config(), seed), fastrand::Rng::with_seed(seed));
    let all = Vec::from_iter(1..=36);
    let (mut rules, mut looters) = (Rules { stock: all.clone(), ..Rules::default() }, Vec::new());
    stage.tick = Duration::from_millis(rng.choice([2, 16]).unwrap());
    for _ in 0..PLAYERS {
        stage
            .add(rng.choice([LAN, BROADBAND, FAR, BAD]).unwrap(), ClientConfig::default())
            .unwrap();
        looters.push(Looter::default());
    }
    let (mut grants, leaves_at) = (0, [(); PLAYERS].map(|()| 20.0 + 12.0 * rng.f64()));
    while let Some(turn) = stage.next_turn(45.0) {
        let now = stage.now();
        let Turn::Player(player) = turn else {
            stage.server.update();
            while let Some(event) = stage.server.poll_event() {
                rules.handle(&mut stage.server, event);
            }
            if rng.f64() < 5.0 * stage.tick.as_secs_f64() {
                rules.act(&mut stage.server, &mut rng);
                // It saves a leaver's bag before anything else can touch it.
                while let Some(event) = stage.server.poll_event() {
                    rules.handle(&mut stage.server, event);
                }
            }
            continue;
        };
        let (client, looter) = (stage.client(player), &mut looters[player]);
        client.update();
        while let Some(event) = client.poll_event() {
            grants += usize::from(matches!(event, ClientEvent::Transferred { .. }));
            looter.handle(client, event, &mut rng);
        }
        if now > leaves_at[player] {
            let is_answered = looter.waiting.values().all(|&count| count == 0);
            assert!(is_answered || client.id().is_none(), "seed {seed}: {:?}", looter.waiting);
            client.close();
        } else if now < leaves_at[player] - 5.0 && rng.u8(..8) == 0 {
            looter.act(client, &mut rng);
        }
    }
    let mut found: Vec<u16> = rules.saved.into_values().flatten().chain(rules.stock).collect();
    found.sort_unstable();
    assert_eq!(found, all, "seed {seed}");
    assert_eq!((rules.open_rooms, stage.server.stats().rooms), (0, 0), "seed {seed}");
    grants
}

#[test]
fn every_item_exists_exactly_once_at_the_end_and_every_room_has_closed() {
    let count = std::env::var("PANZER_PROGRAMS").map_or(30, |it| it.parse().unwrap());
    assert!((1..=count).map(play).sum::<usize>() > 50 * count as usize);
}
