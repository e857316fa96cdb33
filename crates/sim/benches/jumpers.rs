//! A client's frame among 100 simulated jumpers on the far link: `cargo bench -p panzer-sim --bench jumpers`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::Criterion;
use panzer::{ClientConfig, EntityId, LinkProfile, ServerConfig, Tick};
use panzer_sim::{Stage, Turn};

panzer::schema!(mod wire = "src/yardstick/simulated.h");
use wire::Jumper;

fn hop(it: &mut Jumper, tick: &Tick) {
    let dt = tick.dt() as f32;
    it.vx += (7.0 * f32::from(it.run) - it.vx).clamp(-60.0 * dt, 60.0 * dt);
    it.vy = if it.jump && it.grounded { 11.0 } else { it.vy - 30.0 * dt };
    (it.x, it.y) = ((it.x + it.vx * dt).clamp(0.0, 30.0), (it.y + it.vy * dt).max(0.0));
    it.grounded = it.y == 0.0;
    it.vy *= f32::from(!it.grounded);
}

/// Changes the inputs as often as the yardstick's jumpers do.
fn steer(stage: &mut Stage, jumpers: &[EntityId], rng: &mut fastrand::Rng) {
    for &id in jumpers {
        let mut it: Jumper = stage.server.get(id).unwrap();
        if rng.f64() < 1.0 / 36.0 {
            it.run = [-1, -1, 0, 1, 1][rng.usize(..5)];
        }
        if rng.f64() < 1.0 / 30.0 {
            it.jump = rng.f64() < 0.4;
        }
        stage.server.set(id, &it).unwrap();
    }
}

fn main() {
    let mut stage = Stage::new(wire::schema(), ServerConfig::default(), 1).unwrap();
    stage.tick = Duration::from_secs(1) / 60;
    stage.add(LinkProfile::FAR, ClientConfig::default()).unwrap();
    stage.server.simulate(hop).and(stage.players[0].client.simulate(hop)).unwrap();
    let jumpers = [(); 100].map(|()| stage.server.spawn("lobby", &Jumper::default()).unwrap());
    let mut rng = fastrand::Rng::with_seed(1);
    stage.run(3.0);

    let mut frame = || loop {
        let (turn, began) = (stage.next_turn(1e9).unwrap(), Instant::now());
        stage.play(turn);
        if turn != Turn::Server {
            assert_eq!(stage.players[0].client.entities::<Jumper>().map(black_box).count(), 100);
            return began.elapsed();
        }
        steer(&mut stage, &jumpers, &mut rng);
    };
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    criterion.bench_function("client frame, 100 simulated jumpers", |bencher| {
        bencher.iter_custom(|count| (0..count).map(|_| frame()).sum());
    });
    criterion.final_summary();
}
