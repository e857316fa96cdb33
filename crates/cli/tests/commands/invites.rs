//! `panzer serve` and its invite: key files, certificates and `--require-encryption`.

use std::fs;
use std::path::Path;

use panzer::ClientConfig;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};

use crate::harness::*;

fn invite_of(server: &mut Running) -> String {
    server.log("invite")["invite"].as_str().unwrap().into()
}

#[test]
fn the_invite_is_logged_and_written_and_keeps_its_key_across_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let keys = [(); 2].map(|()| {
        let mut server =
            Running::start(serve("--key-file a.key --invite-file invite").current_dir(&folder));
        let invite = invite_of(&mut server);
        let written = eventually(|| fs::read_to_string(folder.path().join("invite")).ok());
        assert_eq!(written, format!("{invite}\n"));
        join(&written, ClientConfig::default()).unwrap();
        invite.split_once('#').unwrap().1.to_owned()
    });
    assert_eq!(keys[0], keys[1]);
}

#[test]
fn a_key_file_is_never_replaced_however_it_is_damaged_or_misnamed() {
    let (folder, key) = file("a.key", "panzer key 1\n-----BEGIN PRIVATE KEY-----\nMIGH");
    let before = fs::read(&key).unwrap();
    run(serve("--key-file a.key").current_dir(&folder))
        .assert_fails(2, "cannot use the key file a.key");
    run(serve("--invite-file a.key").current_dir(&folder)).assert_fails(2, "other than an invite");
    run(serve("--key-file b.key --invite-file b.key").current_dir(&folder))
        .assert_fails(2, "other than an invite");
    run(serve("--invite-file no/such").current_dir(&folder))
        .assert_fails(2, "cannot write the invite");
    assert_eq!(fs::read(&key).unwrap(), before);
}

#[test]
fn a_file_that_only_looks_like_an_invite_or_a_code_is_not_replaced() {
    for text in ["p@ssword", "Correcthorse42@home.example", "me@example.org", "panzer:// is ours"] {
        let (folder, path) = file("password.txt", text);
        run(serve("--invite-file password.txt").current_dir(&folder))
            .assert_fails(2, "other than an invite");
        assert_eq!(fs::read_to_string(path).unwrap(), text);
    }
}

#[test]
fn with_encryption_required_its_bots_join_and_a_bare_address_is_told_why_not() {
    let mut server =
        Running::start(&mut serve("--require-encryption --bots 1 --public-address game.example"));
    let address = server.address();
    server.log("joined");
    assert!(join(&address, ClientConfig::default()).unwrap_err().contains("join by its invite"));
    run(&mut serve("--require-encryption --plain 127.0.0.1:0")).assert_fails(2, "cannot encrypt");
}

/// Writes an authority's certificate, and one that it has issued for localhost, with its key.
fn certify(folder: &Path, valid_until_year: i32) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(rcgen::DnType::CommonName, "an authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let mut issued = CertificateParams::new(["localhost".into()]).unwrap();
    issued.not_after = rcgen::date_time_ymd(valid_until_year, 3, 4);
    let issued = issued.signed_by(&key, &authority).unwrap();
    let other = KeyPair::generate().unwrap().serialize_pem();
    for (name, text) in [
        ("ca.pem", authority.pem()),
        ("cert.pem", issued.pem()),
        ("key.pem", key.serialize_pem()),
        ("locked.pem", other.replace("PRIVATE KEY", "ENCRYPTED PRIVATE KEY")),
        ("other.pem", other),
    ] {
        fs::write(folder.join(name), text).unwrap();
    }
}

#[test]
fn a_certified_server_has_an_invite_with_no_key_which_those_who_trust_its_authority_can_use() {
    let folder = tempfile::tempdir().unwrap();
    certify(folder.path(), 2020);
    let certified = |key: &str, name: &str| {
        let mut command =
            serve(&format!("--cert cert.pem --cert-key {key} --public-address {name}"));
        command.current_dir(&folder);
        command
    };
    run(&mut certified("key.pem", "localhost")).assert_fails(2, "expired on 2020-03-04");
    certify(folder.path(), 4000);
    run(&mut certified("locked.pem", "localhost")).assert_fails(2, "encrypted with a passphrase");
    run(&mut certified("other.pem", "localhost"))
        .assert_fails(2, "the key is not the certificate's");
    run(&mut certified("key.pem", "game.example")).assert_fails(2, "game.example");

    let mut server = Running::start(&mut certified("key.pem", "localhost"));
    let (address, invite) = (server.address(), invite_of(&mut server));
    assert_eq!(invite, format!("panzer://{}", address.replace("127.0.0.1", "localhost")));
    let bots = || panzer(&format!("bots {invite} --count 1 --duration 60"));
    run(bots().env_remove("SSL_CERT_FILE")).assert_fails(1, "UnknownIssuer");
    let _bots = Running::start(bots().env("SSL_CERT_FILE", folder.path().join("ca.pem")));
    server.log("joined");

    // Only the new authority is trusted from here on.
    fs::write(folder.path().join("cert.pem"), "half written").unwrap();
    server.line("goes on with the certificate that it has");
    certify(folder.path(), 4000);
    server.log("the certificate has been renewed");
    let _bots = Running::start(bots().env("SSL_CERT_FILE", folder.path().join("ca.pem")));
    server.log("joined");
}
