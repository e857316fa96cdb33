//! A key file, an invite and a code from an earlier release still work together.
//!
//! Commit 71f53d1 wrote the files in `tests/released`. Never edit them.

use panzer::internal::transport::relay::{Quotas, Relay};
use panzer::{Client, Server, Status};

use crate::harness::*;

const KEY_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/server.key");
const INVITE: &str = include_str!("../released/invite.txt");
const CODE: &str = include_str!("../released/code.txt");
const RELAY: &str = "127.0.0.1:2811";

#[test]
fn a_released_key_file_gives_the_same_invite_and_code_and_both_join() {
    let network = panzer_sim::Network::new(1);
    let listen = |address: &str| Box::new(network.listen(address.parse().unwrap()).unwrap().0);
    let mut relay = Relay::new(listen(RELAY), Quotas::default());
    let (address, config) = ("127.0.0.1:2809", config().key_file(KEY_FILE).relay(RELAY));
    let mut server =
        Server::on_socket(listen(address), address.parse().unwrap(), game::schema(), config)
            .unwrap();
    let mut clients = [INVITE, CODE].map(|stored| {
        let target = panzer::internal::transport::Target::read(stored).unwrap();
        let (socket, place) = (network.socket(Some(LAN)).0, target.place.on_virtual_network());
        let config = ClientConfig::default().trust(target.trust);
        Client::on_socket(Box::new(socket), place, game::schema(), config).unwrap()
    });

    for frame in 1..=100 {
        network.advance_to(frame * Duration::from_millis(10));
        relay.update();
        server.update();
        if server.code().is_some() {
            clients.iter_mut().for_each(Client::update);
        }
    }
    assert_eq!(server.invite(), INVITE.trim());
    assert_eq!(server.code().as_deref(), Some(CODE.trim()));
    assert_eq!(clients.each_ref().map(Client::status), [Status::Joined, Status::Joined]);
}
