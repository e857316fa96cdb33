//! Panzer's server, and its bots.

use std::time::Instant;

use panzer::internal::transport::Traffic;
use panzer::{ClientConfig, Schema, Server, ServerConfig};
use panzer_sim::{Motion, Swarm, SwarmConfig};

use crate::Result;
use crate::meter::{self, LIFETIME, Served, Usage};

/// The same in every case, so that they compare. It is what 2,000 bots can have on one core.
const BOT_FPS: f64 = 20.0;

impl Served for Server {
    fn tick(&mut self) {
        self.update();
        while self.poll_event().is_some() {}
        self.wait();
    }

    fn players(&self) -> usize {
        self.stats().clients
    }

    fn traffic(&self) -> Traffic {
        let panzer::ServerStats { datagrams_in, datagrams_out, bytes_in, bytes_out, .. } =
            self.stats();
        Traffic { datagrams_in, datagrams_out, bytes_in, bytes_out, ..Traffic::default() }
    }
}

pub fn serve(players: usize, view: Option<f64>, flush_hz: f64) -> Result<Usage> {
    let (schema, config) = (Schema::tanks(), ServerConfig::default().flush_hz(flush_hz));
    let empty = meter::resident_bytes()?;
    let mut server = Server::bind(
        "127.0.0.1:0",
        schema,
        view.into_iter().fold(config, ServerConfig::view_radius),
    )?;
    println!("{}", server.invite());

    let usage = meter::measure(&mut server, players)?;
    let others: usize = server.clients().map(|client| client.in_view().count() - 1).sum();
    let stats = server.stats();
    Ok(Usage {
        memory: meter::resident_bytes()? - empty,
        in_view: others as f64 / players.max(1) as f64,
        dropped: stats.disconnects.values().sum::<u64>() + stats.reconnects,
        ..usage
    })
}

pub fn play(address: &str, count: usize, arena: f64) -> Result {
    let mut swarm = Swarm::new(SwarmConfig {
        address: address.to_owned(),
        schema: Schema::tanks(),
        count,
        motion: Motion::Tank,
        arena: arena.max(1.0),
        seed: 1,
        client_config: Box::new(|_| ClientConfig::default()),
    })?;
    swarm.set_frame_rate(BOT_FPS);
    let began = Instant::now();
    while began.elapsed() < LIFETIME {
        swarm.step();
    }
    Ok(())
}
