use super::*;
use crate::testing::{catalog, commands, connection};
use crate::transport::Command;
use crate::wire::control::Hello;

/// A gateway whose every token is for the room `only`, if that is given.
fn gateway(only: Option<&'static str>) -> Gateway {
    Gateway::new(Box::new(move |_| Ok(Pass { player: None, room: only.map(Into::into) })))
}

fn hello(gateway: &Gateway, room: &str) -> Result<PendingClient, Cause> {
    let (catalog, mut packet) = (catalog(), Vec::new());

    let entry = Entry::Join { nonce: [0; 16], ticket: None };
    Control::Hello(Hello {
        has_verified: false,
        destination: crate::wire::rooms::Destination::named(room),
        credential: "",
        outline: catalog.schema.outline().clone(),
        entry,
    })
    .write(&mut packet);
    match gateway.read_hello(&packet, &Settings::default(), &catalog).map_err(|it| it.cause())? {
        Request::Join(newcomer) => newcomer.join.map_err(|it| it.cause()),
        Request::Resume { .. } => panic!("it did not ask to resume"),
    }
}

fn open(gateway: &mut Gateway) -> ClientId {
    gateway.open(connection(1), hello(gateway, "").unwrap(), 1, "lobby".into(), 0.0)
}

#[test]
fn the_room_is_the_tokens_or_the_one_asked_for_or_the_lobby() {
    let room =
        |only, asked| hello(&gateway(only), asked).map(|it| it.destination.room().to_owned());
    assert_eq!(room(None, ""), Ok("lobby".into()));
    assert_eq!(room(None, "duel"), Ok("duel".into()));
    assert_eq!(room(Some("final"), ""), Ok("final".into()));
    assert_eq!(room(Some("final"), "duel"), Err(Cause::Denied));
}

#[test]
fn a_client_that_is_not_admitted_in_time_is_sent_a_goodbye_and_then_cut_off() {
    let (mut gateway, mut out, id) = (gateway(None), Outgoing::default(), connection(1).id);
    let client = open(&mut gateway);
    assert_eq!(gateway.check_timeouts(ADMISSION_S, &mut out), []);
    assert_eq!(gateway.check_timeouts(ADMISSION_S + 0.1, &mut out), [id]);
    gateway.close(id, &Reason::new(Cause::TimedOut, ""), 20.0, &mut out);
    assert!(gateway.session(client).is_none() && gateway.connection_count() > 0);

    gateway.check_timeouts(20.1 + CLOSING_TIMEOUT, &mut out);
    assert_eq!(commands(&mut out).last(), Some(&Command::HangUp(id)));
    assert!(gateway.connection_count() == 0 && gateway.client_with_nonce([0; 16]).is_none());
}

#[test]
fn a_session_resumes_only_with_its_secret_and_until_it_is_disconnected() {
    let (mut gateway, room) = (gateway(None), RoomKey::default());
    let client = open(&mut gateway);
    gateway.set_playing(client, room);
    assert_eq!(gateway.disconnect(connection(1).id), Some(client));
    let resume = |gateway: &Gateway, index| {
        let resume = Resume { client, secret: connection(index).secret, received: 0, run: 0 };
        gateway.check_resume(&resume).map_err(|reason| reason.cause())
    };
    assert_eq!([resume(&gateway, 1), resume(&gateway, 2)], [Ok(()), Err(Cause::TimedOut)]);

    gateway.depart(client, Phase::Leaving { room, reason: Reason::new(Cause::Kicked, "") });
    assert_eq!((gateway.admitted_count(), gateway.staying_count()), (1, 0));
    gateway.remove(client);
    assert_eq!((resume(&gateway, 1), gateway.admitted_count()), (Err(Cause::Kicked), 0));
    assert_ne!(open(&mut gateway), client);
}

#[test]
fn once_it_is_shutting_down_every_hello_gets_that_reason() {
    let mut gateway = gateway(None);
    gateway.shut_down(&Reason::new(Cause::Shutdown, "bye"));
    assert_eq!(hello(&gateway, "").unwrap_err(), Cause::Shutdown);
}
