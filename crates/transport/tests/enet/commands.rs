//! Commands that ENet would mishandle, written by hand and sent to a host on the virtual network.

use std::net::SocketAddr;
use std::time::Duration;

use panzer_transport::enet::Host;
use panzer_transport::socket::{Network, VirtualSocket};
use panzer_transport::{Command, Incoming, Socket, Transport};

/// The bytes in a full fragment.
const FULL: u32 = 1168;

/// A host, and a socket that has connected to it.
struct Pair {
    network: Network,
    host: Host,
    address: SocketAddr,
    socket: VirtualSocket,
    header: [u8; 4],
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

impl Pair {
    fn new() -> Self {
        let network = Network::new(1);
        let ((listener, line), (socket, _)) = (network.socket(None), network.socket(None));
        let host = Host::listen(Box::new(listener), 2);
        let mut pair =
            Self { network, host, address: line.address(), socket, header: [0x8f, 0xff, 0, 0] };
        let terms = words(&[1400, 65536, 2, 0, 0, 5000, 2, 2, 77, 0]);
        pair.send(&[&[0x82, 0xff, 0, 1, 0, 0, 0xff, 0xff], &terms[..]].concat());

        let mut verify = [0; 1400];
        pair.socket.receive(&mut verify).expect("the host answers");
        pair.header = [0x80 | verify[11] << 4 | verify[8], verify[9], 0, 0];
        pair.send(&[1, 0xff, 0, 1, 0, 1, verify[2], verify[3]]);
        assert_eq!(pair.send(&[0x49, 1, 0, 0, 0, 1, 0, 1, 9]), [[9]], "the handshake failed");
        pair
    }

    /// Sends a datagram, and returns the packets that the host then has.
    fn send(&mut self, commands: &[u8]) -> Vec<Vec<u8>> {
        self.socket.send(self.address, &[&self.header, commands].concat());
        self.network.advance_to(self.network.now() + Duration::from_micros(100));
        let mut packets = Vec::new();
        self.host.poll(&mut |event| {
            if let Incoming::Packet(_, _, bytes) = event {
                packets.push(bytes.to_vec());
            }
        });
        packets
    }

    /// Sends a packet in fragments, each an offset and a length, and returns the lengths delivered.
    fn send_in(command: u8, total: u32, fragments: &[(u32, u32)]) -> Vec<usize> {
        let (mut pair, count, mut lengths) = (Self::new(), fragments.len() as u32, Vec::new());
        for (number, &(offset, length)) in (0..).zip(fragments) {
            let sequence = if command == 12 { 0 } else { 1 + number as u8 };
            let head =
                [&[command, 0, 0, sequence, 0, 1], &(length as u16).to_be_bytes()[..]].concat();
            let fragment = [head, words(&[count, number, total, offset]), vec![7; length as usize]];
            lengths.extend(pair.send(&fragment.concat()).iter().map(Vec::len));
        }
        lengths
    }
}

#[test]
fn a_packet_in_whole_fragments_is_delivered() {
    assert_eq!(Pair::send_in(0x88, 2000, &[(0, FULL), (FULL, 2000 - FULL)]), [2000]);
}

#[test]
fn a_packet_beyond_the_limit_is_not_received() {
    let in_whole_fragments = |total: u32| {
        let offsets = (0..total).step_by(FULL as usize);
        let fragments: Vec<_> = offsets.map(|offset| (offset, FULL.min(total - offset))).collect();
        Pair::send_in(0x88, total, &fragments)
    };
    assert_eq!(in_whole_fragments(32 << 10), [32 << 10]);
    assert_eq!(in_whole_fragments((32 << 10) + 1), [0; 0]);
}

/// ENet would fill the gaps with whatever was in that memory before.
#[test]
fn a_packet_whose_fragments_leave_gaps_is_never_delivered() {
    for fragments in
        [&[(0, 1)][..], &[(0, 1000), (1999, 1)], &[(0, FULL), (0, FULL)], &[(0, FULL), (FULL, 1)]]
    {
        assert_eq!(Pair::send_in(0x88, 2000, fragments), [0; 0], "{fragments:?}");
    }
}

/// For each, ENet would set aside up to 128 KiB that no limit counts.
#[test]
fn unreliable_fragments_are_not_taken() {
    assert_eq!(Pair::send_in(12, 2000, &[(0, FULL), (FULL, 2000 - FULL)]), [0; 0]);
}

/// ENet would queue without limit those that claim to follow a reliable packet still to come.
#[test]
fn a_sequenced_unreliable_packet_is_cut_out_and_its_neighbour_kept() {
    assert_eq!(Pair::new().send(&[7, 0, 0, 0, 0, 1, 0, 1, 5, 0x86, 0, 0, 1, 0, 1, 6]), [[6]]);
}

/// ENet would hold tens of thousands, and walk them all for each that comes.
#[test]
fn a_reliable_packet_far_ahead_is_not_held_and_the_window_moves_on_for_ever() {
    let mut pair = Pair::new();
    let mut send = |sequence: u32| {
        let [_, _, high, low] = sequence.to_be_bytes();
        pair.send(&[6, 0, high, low, 0, 0]).len()
    };
    assert_eq!([send(1000), send(3000)], [0, 0]);
    assert_eq!((1..3000).map(&mut send).sum::<usize>(), 2999);
    assert!((3000..70_000).all(|sequence| send(sequence) == 1));
}

#[test]
fn a_server_that_offers_too_few_channels_is_not_joined() {
    let joins = |channels: u8| {
        let network = Network::new(1);
        let ((mut server, line), (socket, _)) = (network.socket(None), network.socket(None));
        let (mut client, mut connect) = (Host::towards(Box::new(socket), line.address()), [0; 52]);
        client.run(Command::Dial);
        client.flush();
        let (from, _) = server.receive(&mut connect).expect("the client dials");

        // A verification repeats the terms of the request.
        let mut verify = connect[..48].to_vec();
        (verify[0], verify[1], verify[4], verify[23]) = (0x80, connect[9], 0x83, channels);
        server.send(from, &verify);
        let mut joined = false;
        client.poll(&mut |event| joined |= matches!(event, Incoming::Connected(_)));
        joined
    };
    assert_eq!([joins(2), joins(1)], [true, false]);
}
