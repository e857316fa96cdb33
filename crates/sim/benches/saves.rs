//! Saving, recording, seeking and restarting, each at two sizes: `cargo bench -p panzer-sim --bench saves`.
//!
//! Add `-- save`, `record`, `seek` or `restart` to run only that. A restart is on loopback, and the rest on a
//! virtual network. All times are real.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use panzer::{
    Client, ClientConfig, ClientEvent, LinkProfile, Replay, RoomOptions, Schema, Server,
    ServerConfig,
};
use panzer_sim::{Motion, Mover, PoseWriter, Stage, Turn};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

type Case = (&'static str, fn() -> Result);

const TICK: Duration = Duration::from_nanos(1_000_000_000 / 60);

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let began = Instant::now();
    (work(), began.elapsed())
}

fn median(times: impl Iterator<Item = Duration>) -> Duration {
    let mut times: Vec<_> = times.collect();
    times.sort_unstable();
    times[times.len() / 2]
}

fn tank(seed: u64) -> Mover {
    Mover::new(Motion::Tank, 500.0, true, seed)
}

/// One in `moving` of the tanks is moving, and the others stand.
fn save(count: u64, moving: u64) -> Result {
    let folder = tempfile::tempdir()?;
    let mut stage = Stage::new(Schema::tanks(), ServerConfig::default().state(folder.path()), 1)?;
    let mut pose = PoseWriter::new(&Schema::tanks())?;
    stage.tick = Duration::from_millis(500);
    stage.server.open_room("lobby", RoomOptions::default())?;
    stage.run(0.2);
    for seed in 0..count {
        let mut mover = tank(seed);
        (0..120).filter(|_| seed % moving == 0).for_each(|_| mover.tick());
        pose.strike(&mover.pose);
        stage.server.spawn("lobby", &pose)?;
    }
    stage.run(4.0);
    // The state is saved in one update of each four seconds.
    let longer_update = |_| {
        // Virtual time must not outrun the disk, or saves are skipped.
        std::thread::sleep(Duration::from_millis(300));
        let (end, mut updates) = (stage.now() + 4.0, Vec::new());
        while let Some(turn) = stage.next_turn(end) {
            updates.push(timed(|| stage.play(turn)).1);
        }
        updates.iter().copied().max().unwrap_or_default() - median(updates.into_iter())
    };
    let update = median((0..7).map(longer_update));
    let call = median((0..7).map(|_| timed(|| stage.server.save("lobby")).1));
    let size = stage.server.save("lobby")?.len() / 1000;
    println!(
        "{count} tanks, 1 in {moving} moving: the state makes an update {update:.1?} longer, and `save` takes {call:.1?} for {size} kB"
    );
    Ok(())
}

/// Players who each drive a tank and see all the others. Returns the time of the server's updates.
fn play(tanks: u64, seconds: f64, recording: Option<&Path>) -> Result<Duration> {
    let mut stage = Stage::new(Schema::tanks(), ServerConfig::default(), 1)?;
    let (mut pose, mut drivers) = (PoseWriter::new(&Schema::tanks())?, Vec::new());
    stage.tick = TICK;
    for _ in 0..tanks {
        stage.add(LinkProfile::BROADBAND, ClientConfig::default())?;
    }
    stage.run(5.0);
    for (seed, player) in (0..).zip(&mut stage.players) {
        drivers.push((player.client.spawn(&pose)?, tank(seed)));
    }
    recording.map(|path| stage.server.record("lobby", path)).transpose()?;
    let (end, mut total) = (stage.now() + seconds, Duration::ZERO);
    while let Some(turn) = stage.next_turn(end) {
        if let Turn::Player(index) = turn {
            let (id, mover) = &mut drivers[index];
            mover.tick();
            pose.strike(&mover.pose);
            stage.players[index].client.set(*id, &pose)?;
            stage.play(turn);
        } else {
            total += timed(|| stage.play(turn)).1;
        }
    }
    Ok(total)
}

fn record(tanks: u64, seconds: f64) -> Result {
    let (folder, mut least) = (tempfile::tempdir()?, [Duration::MAX; 2]);
    let path = |round| folder.path().join(format!("{round}"));
    for round in 0..3 {
        least[0] = least[0].min(play(tanks, seconds, None)?);
        least[1] = least[1].min(play(tanks, seconds, Some(&path(round)))?);
    }
    let rate = path(0).metadata()?.len() as f64 / seconds / 1000.0;
    let more = 100.0 * (least[1].as_secs_f64() / least[0].as_secs_f64() - 1.0);
    println!(
        "{tanks} tanks: a recording takes {rate:.2} kB/s, and {more:.1}% more of the server's time"
    );
    Ok(())
}

/// The server drives the tanks, so that hours of them are soon recorded.
fn seek(hours: u64) -> Result {
    let folder = tempfile::tempdir()?;
    let (path, mut pose) = (folder.path().join("match"), PoseWriter::new(&Schema::tanks())?);
    let (mut stage, mut tanks) =
        (Stage::new(Schema::tanks(), ServerConfig::default(), 1)?, Vec::new());
    for seed in 0..32 {
        tanks.push((stage.server.spawn("lobby", &pose)?, tank(seed)));
    }
    stage.tick = TICK;
    stage.server.record("lobby", &path)?;
    while let Some(turn) = stage.next_turn(3600.0 * hours as f64) {
        for (id, mover) in &mut tanks {
            mover.tick();
            pose.strike(&mover.pose);
            stage.server.set(*id, &pose)?;
        }
        stage.play(turn);
    }
    drop(stage);

    let (bytes, mut opened) = (std::fs::read(path)?, None);
    let size = bytes.len() as f64 / 1e6;
    let memory = allocation_counter::measure(|| {
        opened = Some(timed(|| Replay::open(bytes, Schema::tanks())))
    });
    let (replay, opening) = opened.ok_or("it has not been opened")?;
    let (mut replay, mut rng) = (replay?, fastrand::Rng::with_seed(1));
    let seeks = (0..200).map(|_| timed(|| replay.seek(replay.duration().mul_f64(rng.f64()))).1);
    let (longest, memory) = (seeks.max().unwrap_or_default(), memory.bytes_max / 1000);
    println!(
        "{hours} h of 32 tanks: {size:.1} MB opens in {opening:.0?} and {memory} kB more, and the longest of 200 seeks takes {longest:.1?}"
    );
    Ok(())
}

/// Updates clients 20 times a second at most. Each spawns a tank.
fn keep_playing(
    invite: &str,
    count: usize,
    is_over: &AtomicBool,
) -> std::result::Result<(), panzer::Error> {
    let (tank, mut clients) = (Schema::tanks().record("tank")?, Vec::new());
    while !is_over.load(Ordering::Relaxed) {
        let began = Instant::now();
        for index in clients.len()..count.min(clients.len() + 20) {
            let config = ClientConfig::default()
                .room((index / 10).to_string())
                .timeout(Duration::from_secs(60));
            clients.push(Client::connect(invite, Schema::tanks(), config)?);
        }
        for client in &mut clients {
            client.update();
            while let Some(event) = client.poll_event() {
                if matches!(event, ClientEvent::Joined) {
                    client.spawn(&tank)?;
                }
            }
        }
        std::thread::sleep(Duration::from_millis(50).saturating_sub(began.elapsed()));
    }
    Ok(())
}

fn serve_until(server: &mut Server, is_done: impl Fn(&Server) -> bool) -> Duration {
    let began = Instant::now();
    while !is_done(server) && began.elapsed() < Duration::from_secs(120) {
        server.update();
        while server.poll_event().is_some() {}
        server.wait();
    }
    began.elapsed()
}

fn restart(count: usize) -> Result {
    rlimit::increase_nofile_limit(2 * count as u64 + 100)?;
    let (folder, is_over) = (tempfile::tempdir()?, AtomicBool::new(false));
    let config = ServerConfig::default()
        .max_clients(count)
        .timeout(Duration::from_secs(60))
        .state(folder.path());
    let mut server = Server::bind("127.0.0.1:0", Schema::tanks(), config.clone())?;
    let (address, invite) = (server.local_addr().to_string(), server.invite());
    std::thread::scope(|scope| {
        scope.spawn(|| keep_playing(&invite, count, &is_over));
        serve_until(&mut server, |it| it.stats().entities == count);
        drop(server);
        std::thread::sleep(Duration::from_secs(3));
        let outcome = Server::bind(&address, Schema::tanks(), config).map(|mut server| {
            let taken = serve_until(&mut server, |it| it.stats().rejoins == count as u64);
            println!(
                "{count} clients: {} are back {taken:.2?} after the port opens",
                server.stats().rejoins
            );
        });
        is_over.store(true, Ordering::Relaxed);
        Ok(outcome?)
    })
}

fn main() -> Result {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let cases: [Case; 4] = [
        ("save", || {
            [(10_000, 10), (10_000, 1), (100_000, 1)]
                .into_iter()
                .try_for_each(|it| save(it.0, it.1))
        }),
        ("record", || record(32, 60.0).and_then(|()| record(320, 5.0))),
        ("seek", || seek(1).and_then(|()| seek(10))),
        ("restart", || restart(500).and_then(|()| restart(5000))),
    ];
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|it| it == name);
    cases.into_iter().filter(|(name, _)| is_chosen(name)).try_for_each(|(_, case)| case())
}
