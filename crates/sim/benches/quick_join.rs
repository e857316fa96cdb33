//! What a quick join costs a server, with few rooms and with ten times as many.
//!
//! An update visits every room, with or without quick joins. So each figure is the time of an update
//! that has some, less that of one that has none.

use std::time::{Duration, Instant};

use panzer::{ClientConfig, LinkProfile, RoomOptions, Schema, ServerConfig};
use panzer_sim::{Stage, Turn};

const PLAYERS: usize = 200;
const ROUNDS: usize = 25;

/// The time of the server's longest update in the next half second.
fn longest_update(stage: &mut Stage) -> Duration {
    let (end, mut longest) = (stage.now() + 0.5, Duration::ZERO);
    while let Some(turn) = stage.next_turn(end) {
        let began = Instant::now();
        stage.play(turn);
        if turn == Turn::Server {
            longest = longest.max(began.elapsed());
        }
    }
    stage.events.clear();
    longest
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort_unstable();
    times[times.len() / 2]
}

fn measure(rooms: usize) -> Result<Duration, panzer::Error> {
    let mut stage = Stage::new(Schema::tanks(), ServerConfig::default().max_rooms(rooms + 1), 1)?;
    stage.tick = Duration::from_millis(100);
    let info =
        |number: usize| [("mode", (number % 4).to_string()), ("map", (number % 5).to_string())];
    for number in 0..rooms {
        stage.server.open_room(
            &number.to_string(),
            RoomOptions::default().max_clients(4).info(info(number)),
        )?;
    }
    for _ in 0..PLAYERS {
        stage.add(LinkProfile::LAN, ClientConfig::default())?;
        stage.run(0.02);
    }
    stage.run(3.0);
    let (mut idle, mut busy) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        idle.push(longest_update(&mut stage));
        for (index, player) in stage.players.iter_mut().enumerate() {
            let [(_, mode), (_, map)] = info(index + round);
            player.client.quick_join(&[("mode", &mode), ("map", &map)])?;
        }
        busy.push(longest_update(&mut stage));
    }
    assert!(stage.players.iter().all(|player| player.client.room() != Some("lobby")));
    Ok(median(busy).saturating_sub(median(idle)) / PLAYERS as u32)
}

fn main() -> Result<(), panzer::Error> {
    for rooms in [1000, 10_000] {
        println!(
            "{rooms:>6} rooms: {:.1?} for each of {PLAYERS} quick joins in one update",
            measure(rooms)?
        );
    }
    Ok(())
}
