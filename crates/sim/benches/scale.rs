//! Worlds at rest, and changes in bulk, each at two sizes: `cargo bench -p panzer-sim --bench scale`.
//!
//! Add `-- 400` or the like to run only the cases of that size.
//! The network is virtual, and the times are real: those of the server's updates, or of a client's.

use std::time::{Duration, Instant};

use panzer::{ClientConfig, EntityId, LinkProfile, ServerConfig, View};
use panzer_sim::{Stage, Turn};

panzer::schema!(mod wire = "benches/scale.h");
use wire::Thing;

/// With a view of 100, this puts about 80 in each.
const SQUARE_METRES_EACH: f32 = 400.0;

#[derive(Default)]
struct Cost {
    total: Duration,
    worst: Duration,
}

impl Cost {
    fn of<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = work();
        (self.total, self.worst) = (self.total + began.elapsed(), self.worst.max(began.elapsed()));
        result
    }

    /// Plays for some seconds, and counts the turns of one end.
    fn of_turns(mut self, stage: &mut Stage, seconds: f64, counted: Turn) -> Self {
        let end = stage.now() + seconds;
        while let Some(turn) = stage.next_turn(end) {
            if turn == counted { self.of(|| stage.play(turn)) } else { stage.play(turn) }
        }
        self
    }

    fn print(&self, case: &str, count: usize) {
        let [total, worst] = [self.total, self.worst].map(|time| 1000.0 * time.as_secs_f64());
        println!("| {case} | {count} | {total:.2} ms | {worst:.2} ms |");
    }
}

fn stage(view: Option<f64>, players: usize) -> Stage {
    let config = ServerConfig::default().max_clients(4000).budget_bytes_per_s(1_000_000);
    let config = view.into_iter().fold(config, ServerConfig::view_radius);
    let mut stage = Stage::new(wire::schema(), config, 1).unwrap();
    stage.tick = Duration::from_secs(1) / 60;
    for _ in 0..players {
        let index = stage.add(LinkProfile::LAN, ClientConfig::default()).unwrap();
        stage.players[index].frame = Duration::from_secs(1) / if players > 1 { 10 } else { 60 };
    }
    while stage.players.iter().any(|player| player.client.id().is_none()) {
        stage.run(0.5);
    }
    stage
}

/// So many things, strewn over a square around the origin.
fn strewn(count: usize) -> impl Iterator<Item = Thing> {
    let (side, mut rng) = ((count as f32 * SQUARE_METRES_EACH).sqrt(), fastrand::Rng::with_seed(1));
    let mut axis = move || side * (rng.f32() - 0.5);
    (0..count).map(move |_| Thing { x: axis(), y: axis(), ..Thing::default() })
}

/// A world in which one client looks around the origin.
fn world(view: Option<f64>, count: usize) -> (Stage, Vec<EntityId>) {
    let mut stage = stage(view, 1);
    stage.players[0].client.set_view(View::Point([0.0; 3])).unwrap();
    let ids = strewn(count).map(|thing| stage.server.spawn("lobby", &thing).unwrap()).collect();
    stage.run(5.0);
    (stage, ids)
}

fn resting(count: usize) {
    let (mut stage, _) = world(Some(100.0), count);
    assert!((50..120).contains(&stage.players[0].client.entities::<Thing>().count()));
    let cost = Cost::default().of_turns(&mut stage, 1.0, Turn::Server);
    cost.print("A second of resting entities, 80 of them in view", count);
}

/// They are all in view, and every one has an update on its way as it goes.
fn watched_and_despawned(count: usize) {
    let (mut stage, ids) = world(None, count);
    assert_eq!(stage.players[0].client.entities::<Thing>().count(), count);
    let cost = Cost::default().of_turns(&mut stage, 1.0, Turn::Player(0));
    cost.print("A client's second with resting entities in view", count);

    for (&id, thing) in ids.iter().zip(strewn(count)) {
        stage.server.set(id, &Thing { vx: 1.0, hp: 1, ..thing }).unwrap();
    }
    stage.run(0.02);
    let mut cost = Cost::default();
    cost.of(|| ids.into_iter().for_each(|id| stage.server.despawn(id).unwrap()));
    cost.print("Moving entities in view despawn at once", count);
}

fn crowd(view: Option<f64>, count: usize, place: &str) {
    let mut stage = stage(view, count);
    for (player, thing) in stage.players.iter_mut().zip(strewn(count)) {
        player.client.spawn(&thing).unwrap();
    }
    let cost = Cost::default().of_turns(&mut stage, 1.0, Turn::Server);
    cost.print(&format!("The second in which players spawn at once, {place}"), count);

    stage.run(2.0);
    stage.players.iter_mut().for_each(|player| player.client.close());
    // Their goodbyes all come between two ticks.
    (0..count).for_each(|index| stage.play(Turn::Player(index)));
    // What they would free as they end would be tidied up in the server's time.
    stage.players.iter_mut().for_each(|player| player.frozen = true);
    stage.network.advance_to(stage.network.now() + Duration::from_millis(10));
    let cost = Cost::default().of_turns(&mut stage, 1.0, Turn::Server);
    assert_eq!(stage.server.stats().clients, 0);
    cost.print(&format!("The second in which they leave at once, {place}"), count);
}

fn main() {
    println!("| case | how many | in all | longest update |\n|---|--:|--:|--:|");
    let chosen: Vec<usize> = std::env::args().filter_map(|arg| arg.parse().ok()).collect();
    let sizes =
        |both: [usize; 2]| both.into_iter().filter(|it| chosen.is_empty() || chosen.contains(it));
    sizes([100_000, 1_000_000]).for_each(resting);
    sizes([5_000, 50_000]).for_each(watched_and_despawned);
    sizes([200, 400]).for_each(|count| crowd(None, count, "all in view"));
    sizes([400, 4000]).for_each(|count| crowd(Some(100.0), count, "80 in each view"));
}
