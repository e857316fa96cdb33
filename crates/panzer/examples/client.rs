//! A complete client: it walks in a circle, greets the room, and prints what it sees.
//!
//! Start `cargo run -p panzer --example rules`, then one or more of
//! `cargo run -p panzer --example client`.

use std::error::Error;
use std::time::{Duration, Instant};

use panzer::{Client, ClientConfig, ClientEvent, Text};

panzer::schema!(mod game = "examples/game.h");

fn main() -> Result<(), Box<dyn Error>> {
    let address = std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:2809".into());
    let mut client = Client::connect(&address, game::schema(), ClientConfig::default())?;
    let mut player = game::Player { name: Text::new("walker")?, ..Default::default() };
    let (mut me, began) = (None, Instant::now());

    for frame in 0..600 {
        let (sin, cos) = began.elapsed().as_secs_f32().sin_cos();
        (player.x, player.y, player.vx, player.vy) =
            (100.0 * cos, 100.0 * sin, -100.0 * sin, 100.0 * cos);
        if let Some(me) = me {
            client.set(me, &player)?;
        }

        client.update();
        while let Some(event) = client.poll_event() {
            match event {
                ClientEvent::Joined => {
                    me = Some(client.spawn(&player)?);
                    client.send(&game::Chat { text: Text::new("hello")? })?;
                }
                ClientEvent::Game(event) => println!("{:?}", event.get::<game::Chat>()),
                ClientEvent::Disconnected(reason) => return Err(reason.to_string().into()),
                _ => {}
            }
        }

        if frame % 60 == 0 {
            for (id, player) in client.entities::<game::Player>() {
                println!(
                    "{} {id} at {:.0}, {:.0} has {}",
                    player.name, player.x, player.y, player.score
                );
            }
        }
        std::thread::sleep(Duration::from_millis(16));
    }
    Ok(())
}
