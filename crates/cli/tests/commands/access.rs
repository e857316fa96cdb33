//! Passwords, tokens and the plain gateway's opt-in.

use panzer::ClientConfig;

use crate::harness::{Running, SECRET, file, join, panzer, run, serve};

#[test]
fn a_password_from_a_file_admits_only_those_who_know_it() {
    let (_folder, path) = file("password.txt", "\u{FEFF}open sesame\r\n");
    let mut server = Running::start(serve("--password-file").arg(path));
    let address = server.address();

    run(&mut panzer(&format!("bots {address} --password guess"))).assert_fails(1, "wrong password");
    let _bots = Running::start(panzer("bots").arg(address).env("PANZER_PASSWORD", "open sesame"));
    assert_eq!(server.log("joined")["room"], "lobby");
}

#[test]
fn a_token_from_the_command_lets_bots_into_its_room_as_its_player() {
    let (_folder, path) = file("secret", format!("{SECRET}\n"));
    let mut server = Running::start(serve("").env("PANZER_TOKEN_SECRET", SECRET));
    let bots = format!("bots {} --count 1", server.address());
    run(&mut panzer(&bots)).assert_fails(1, "needs a token");

    let token = run(panzer("token --player ann --room duel --token-secret-file").arg(&path)).stdout;
    let _ann = Running::start(&mut panzer(&format!("{bots} --token {token}")));
    let joined = server.log("joined");
    assert_eq!((joined["player"].as_str(), joined["room"].as_str()), (Some("ann"), Some("duel")));

    let _own = Running::start(panzer(&bots).arg("--token-secret-file").arg(&path));
    assert_eq!(server.log("joined")["player"], "bot-1");
}

#[test]
fn an_audience_admits_the_tokens_that_name_it() {
    let flags = |audience| format!("--token-secret {SECRET} --token-audience {audience}");
    let mut server = Running::start(&mut serve(&format!("--bots 1 {}", flags("game"))));
    let address = server.address();
    assert_eq!(server.log("joined")["player"], "bot-1");

    // Each keeps the newline that the command prints.
    let enter = |audience| {
        let token = run(&mut panzer(&format!("token --player ann {}", flags(audience)))).stdout;
        join(&address, ClientConfig::default().token(token)).map(drop)
    };
    assert_eq!(enter("game"), Ok(()));
    assert!(enter("shop").unwrap_err().contains("another service"));
    run(&mut serve("--token-audience game")).assert_fails(2, "--token-secret");
}

#[test]
fn white_space_around_a_secret_is_warned_of() {
    let (_folder, path) = file("password.txt", "sesame \r\n");
    let mut server = Running::start(serve("--password-file").arg(path));
    let warning = server.line("password.txt ends with white space");
    assert!(warning.contains("WARN") && !warning.contains("sesame"), "{warning}");

    let token = |secret| run(panzer("token --player ann --token-secret").arg(secret)).stderr;
    assert!(token(format!("\t{SECRET}")).contains("token secret starts with white space"));
    assert_eq!(token(SECRET.into()), "");
}

#[test]
fn a_servers_own_bots_get_in_and_no_secret_is_shown() {
    for variable in ["PANZER_PASSWORD", "PANZER_TOKEN_SECRET"] {
        let mut command = serve("--bots 1 --duration 3 --log-level debug");
        let mut server = Running::start(command.env(variable, SECRET));
        let address = server.address();
        assert!(join(&address, ClientConfig::default().password(format!("{SECRET}!"))).is_err());
        let ended = server.end();
        assert_eq!(ended.json(0)["clients_peak"], 1);

        let help = run(panzer("serve --help").env(variable, SECRET));
        assert!(help.stdout.contains(variable) && ended.stderr.contains("refused"));
        assert!(!format!("{ended:?}{help:?}").contains(SECRET));
    }
}

#[test]
fn a_secret_that_cannot_protect_is_exit_2() {
    let (_folder, empty) = file("empty", "\n");
    run(serve("--password-file").arg(empty)).assert_fails(2, "it is empty");
    run(serve("").env("PANZER_PASSWORD", "")).assert_fails(2, "password");
    run(&mut serve("--password-file missing")).assert_fails(2, "missing");
    run(&mut serve("--token-secret short")).assert_fails(2, "32 bytes");
    run(serve("--password p").env("PANZER_TOKEN_SECRET", SECRET)).assert_fails(2, "cannot be used");
}

#[test]
fn plain_clients_enter_a_protected_server_only_by_an_opt_in() {
    let flags = "--plain 127.0.0.1:0 --token-secret";
    run(serve(flags).arg(SECRET)).assert_fails(2, "--plain-unprotected");

    let mut server = Running::start(serve(flags).arg(SECRET).env("PANZER_PLAIN_UNPROTECTED", "1"));
    let gateway = server.log("plain gateway")["address"].as_str().unwrap().parse().unwrap();
    let socket = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let mut host = rusty_enet::Host::new(socket, rusty_enet::HostSettings::default()).unwrap();
    host.connect(gateway, 1, 0).unwrap();
    let first_packet = crate::harness::eventually(|| match host.service().unwrap()? {
        rusty_enet::Event::Receive { packet, .. } => Some(packet.data().to_vec()),
        _ => None,
    });
    let welcome = panzer::Schema::tanks().decode("player_whois", &first_packet).unwrap();
    assert_eq!(welcome.get("type").unwrap(), panzer::Value::Integer(1));
    assert_eq!(server.log("joined")["player"], format!("plain-{}", welcome.get("id").unwrap()));
}
