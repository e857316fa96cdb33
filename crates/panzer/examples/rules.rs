//! A complete server with rules: each room has a coin, whoever touches it scores, and nobody
//! may shout.
//!
//! Run it with `cargo run -p panzer --example rules -- --help`. It has the flags of `panzer serve`.

use panzer::{Error, Server, ServerConfig, ServerEvent, Service, Text, To};

panzer::schema!(mod game = "examples/game.h");

fn main() -> Result<(), Error> {
    let (mut server, mut service) = Service::start(game::schema(), ServerConfig::default());
    while service.wait(&mut server) {
        server.update();
        while let Some(event) = server.poll_event() {
            match event {
                ServerEvent::RoomOpened { room, .. } => {
                    server.spawn(&room, &game::Coin { x: 0.0, y: 100.0 })?;
                }
                ServerEvent::Game(event) if event.get::<game::Chat>().is_some_and(shouts) => {
                    server.drop_event(&event);
                }
                _ => {}
            }
        }
        for room in server.rooms().map(String::from).collect::<Vec<_>>() {
            award_coin(&mut server, &room)?;
        }
    }
    Ok(())
}

fn shouts(chat: game::Chat) -> bool {
    chat.text.to_str().ends_with("!!!")
}

fn award_coin(server: &mut Server, room: &str) -> Result<(), Error> {
    let Some((coin_id, coin)) = server.entities::<game::Coin>(room).next() else { return Ok(()) };
    let touches =
        |(_, player): &(_, game::Player)| (player.x - coin.x).hypot(player.y - coin.y) < 20.0;
    let Some((id, player)) = server.entities(room).find(touches) else { return Ok(()) };

    server.set(id, &game::Player { score: player.score.saturating_add(1), ..player })?;
    server.teleport(coin_id, &game::Coin { x: -coin.y, y: coin.x })?;
    let text = Text::truncated(&format!("{} scores", player.name));
    server.send(To::Room(room), &game::Chat { text })
}
