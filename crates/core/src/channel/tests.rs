use super::*;
use crate::testing::{catalog, commands, connection};
use crate::time::Clocks;
use crate::transport::Command;
use crate::wire::items::{Item, Items};

const FRAME: Seconds = 0.02;
const DELAYS: Delays = Delays { keep_alive: KEEP_ALIVE, ack: 0.0, max_wait: 0.06 };

fn channel(side: Side) -> Channel {
    let mut channel = Channel::new(side, Budget::new(64_000.0, 60.0, 0.0), 0.0);
    channel.attach(connection(0).id, connection(0).path);
    channel
}

fn send(from: &mut Channel, now: Seconds) -> Vec<u8> {
    let mut out = Outgoing::default();
    from.send_packet(Clocks::on_server(now), usize::MAX, false, &mut out, |_, _| false);
    let Command::Send(.., packet) = commands(&mut out).remove(0) else { panic!("no packet") };
    packet
}

/// Returns the messages that the packet makes ready.
fn receive(to: &mut Channel, packet: &[u8], now: Seconds) -> Vec<Vec<u8>> {
    let time = FrameTime { now, before: now, arrival: now };
    let packet = to.receive(packet, time, now).unwrap().unwrap();
    let mut items = Items::new(packet.items, now, false);
    while let Some(item) = items.next(&catalog(), None, &mut Vec::new()).unwrap() {
        match item {
            Item::Event { barrier, message } => to.receive_event(barrier, message),
            Item::Segment { offset, bytes } => to.stream_in.place(offset, bytes).unwrap(),
            other => panic!("{other:?}"),
        }
    }
    to.accept(packet.sequence, now);
    std::iter::from_fn(|| to.next_message().unwrap()).map(|(_, message)| message).collect()
}

#[test]
fn reliable_messages_arrive_once_and_in_order_through_heavy_loss() {
    let (mut client, mut server) = (channel(Side::Client), channel(Side::Server));
    let (mut rng, mut arrived) = (fastrand::Rng::with_seed(1), Vec::new());
    let messages: Vec<_> = (0..100).map(|index| vec![index; 300]).collect();
    messages.iter().for_each(|message| client.send_event(message, true));
    for now in (1..200).map(|frame| f64::from(frame) * FRAME) {
        let (up, down) = (send(&mut client, now), send(&mut server, now));
        if rng.f64() > 0.3 {
            arrived.extend(receive(&mut server, &up, now));
        }
        if rng.f64() > 0.3 {
            receive(&mut client, &down, now);
        }
    }
    assert_eq!(arrived, messages);
    assert!((0.2..0.4).contains(&client.loss_rate()), "{}", client.loss_rate());
}

#[test]
fn an_unreliable_event_does_not_overtake_a_barrier() {
    let (mut client, mut server) = (channel(Side::Client), channel(Side::Server));
    client.send_as_barrier(b"spawn");
    let first = send(&mut client, 0.0);
    client.send_event(b"shot", false);
    assert!(receive(&mut server, &send(&mut client, FRAME), FRAME).is_empty());
    assert_eq!(receive(&mut server, &first, FRAME), [&b"spawn"[..], b"shot"]);
}

#[test]
fn a_low_priority_message_waits_unless_another_follows_it() {
    let mut server = channel(Side::Server);
    send(&mut server, 1.0);
    server.stream_out.push(b"far away");
    server.lower_priority(0, 1.0);
    assert_eq!(server.next_send_at(DELAYS), 1.06);
    server.send_event(b"urgent", true);
    assert!(server.next_send_at(DELAYS) < 1.0);
}
