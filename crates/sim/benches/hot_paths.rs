//! The hot paths, on the virtual network: `cargo bench -p panzer-sim --bench hot_paths`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::Criterion;
use panzer::internal::core::wire::payload;
use panzer::internal::schema::TANKS;
use panzer::{ClientConfig, EntityId, LinkProfile, Schema, ServerConfig};
use panzer_sim::{Motion, Mover, PoseWriter, Stage, Turn};

/// Players watching tanks that the server drives.
struct Parade {
    stage: Stage,
    pose_writer: PoseWriter,
    tanks: Vec<(EntityId, Mover)>,
}

impl Parade {
    fn new(tanks: u64, players: usize) -> Self {
        let mut stage = Stage::new(Schema::tanks(), ServerConfig::default(), 1).unwrap();
        let pose_writer = PoseWriter::new(&Schema::tanks()).unwrap();
        let tank = |seed| {
            (
                stage.server.spawn("lobby", &pose_writer).unwrap(),
                Mover::new(Motion::Tank, 500.0, true, seed),
            )
        };
        let tanks = (0..tanks).map(tank).collect();
        (0..players)
            .for_each(|_| _ = stage.add(LinkProfile::BROADBAND, ClientConfig::default()).unwrap());
        stage.tick = Duration::from_secs(1) / 60;
        let mut parade = Self { stage, pose_writer, tanks };
        parade.time(Turn::Server, 600, |_| {});
        parade
    }

    /// Runs until `timed` has had `count` turns, and returns how long they and `after` took.
    fn time(&mut self, timed: Turn, mut count: u64, after: impl Fn(&Stage)) -> Duration {
        let mut total = Duration::ZERO;
        while count > 0 {
            let (turn, began) = (self.stage.next_turn(1e9).unwrap(), Instant::now());
            self.stage.play(turn);
            if turn == timed {
                after(&self.stage);
                (total, count) = (total + began.elapsed(), count - 1);
            }
            for (id, mover) in self.tanks.iter_mut().filter(|_| turn == Turn::Server) {
                mover.tick();
                self.pose_writer.strike(&mover.pose);
                self.stage.server.set(*id, &self.pose_writer).unwrap();
            }
        }
        total
    }
}

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();

    let mut parade = Parade::new(1000, 1);
    let read_all = |stage: &Stage| {
        stage.players[0].client.all_entities().for_each(|tank| _ = black_box(tank.position()))
    };
    criterion.bench_function("client frame, 1000 tanks in view", |bencher| {
        bencher.iter_custom(|count| parade.time(Turn::Player(0), count, read_all));
    });

    let mut parade = Parade::new(64, 64);
    criterion.bench_function("server tick, 64 tanks and 64 viewers", |bencher| {
        bencher.iter_custom(|count| parade.time(Turn::Server, count, |_| {}));
    });

    let schema = Schema::tanks();
    let (def, tank) = (
        &schema.model().structs[schema.struct_index("tank").unwrap()],
        parade.stage.server.entity(parade.tanks[0].0).unwrap(),
    );
    let hull = def.groups.iter().position(|group| group.leaves.contains(&def.position[0])).unwrap();
    criterion.bench_function("encode a hull", |bencher| {
        bencher.iter(|| payload::size_of(def, hull, black_box(tank.bytes())))
    });
    criterion.bench_function("parse the tank schema", |bencher| {
        bencher.iter(|| Schema::parse(black_box(TANKS)))
    });
    criterion.final_summary();
}
