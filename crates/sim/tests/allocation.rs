//! A client's steady frame allocates only for its datagrams, however many entities it draws.

use std::time::Duration;

use panzer::{Client, ClientConfig, Schema, Server, ServerConfig};
use panzer_sim::{Motion, Mover, PoseWriter};

/// QUIC owns the bytes of each datagram that it sends or receives.
const ALLOCATIONS_A_DATAGRAM: u64 = 3;

/// On real sockets, since the virtual network allocates for each datagram. The two ends take
/// turns on one thread, so a slow machine only makes the frames longer.
#[test]
fn a_steady_frame_with_a_thousand_moving_tanks_allocates_only_for_its_datagrams() {
    let mut server = Server::bind("127.0.0.1:0", Schema::tanks(), ServerConfig::default()).unwrap();
    let mut client =
        Client::connect(&server.local_addr().to_string(), Schema::tanks(), ClientConfig::default())
            .unwrap();
    let mut pose_writer = PoseWriter::new(&Schema::tanks()).unwrap();
    let tank = |seed| {
        (server.spawn("lobby", &pose_writer).unwrap(), Mover::new(Motion::Tank, 500.0, true, seed))
    };
    let mut tanks: Vec<_> = (0..1000).map(tank).collect();

    let (mut own, mut quiet_frames, mut datagrams_before) = (None, 0, 0);
    for _ in 0..3000 {
        server.update();
        for (id, mover) in &mut tanks {
            mover.tick();
            pose_writer.strike(&mover.pose);
            server.set(*id, &pose_writer).unwrap();
        }
        own = own.or_else(|| client.spawn(&pose_writer).ok());

        let datagrams =
            |client: &Client| client.traffic().datagrams_in + client.traffic().datagrams_out;
        let (mut drawn, before) = (0, datagrams(&client));
        let frame = allocation_counter::measure(|| {
            own.inspect(|&own| client.set(own, &pose_writer).unwrap());
            client.update();
            while client.poll_event().is_some() {}
            drawn = client.all_entities().filter_map(|tank| tank.position()).count();
        });
        // Buffers grow now and then until they reach their working size.
        let allowed = ALLOCATIONS_A_DATAGRAM * (datagrams(&client) - before);
        quiet_frames =
            if frame.count_total <= allowed && drawn == 1001 { quiet_frames + 1 } else { 0 };
        match quiet_frames {
            0 => datagrams_before = client.traffic().datagrams_in,
            120 => return assert!(client.traffic().datagrams_in - datagrams_before > 60),
            _ => {}
        }
        std::thread::sleep(Duration::from_millis(16));
    }
    panic!("no 120 frames in a row allocated so little");
}
