//! Any bytes as a save, a recording or a server's state.

use std::time::Duration;

use panzer::internal::core::recording::Recording;
use panzer::internal::core::save::{FileKind, Save};
use panzer::{ClientConfig, Network, Replay, Schema, ServerConfig};
use panzer_sim::Stage;

use crate::{check_finite, def, steady_link};

const BLOCK_HEAD: usize = 12;

pub(super) fn seeds() -> Vec<Vec<u8>> {
    vec![
        include_bytes!("../../crates/panzer/tests/released/voyage.save").into(),
        include_bytes!("../../crates/panzer/tests/released/voyage.recording").into(),
        include_bytes!("../../crates/panzer/tests/released/voyage.state").into(),
    ]
}

pub(super) fn run(input: &[u8]) {
    let file = with_right_checksums(input);
    let Ok(save) = Recording::read_as_save(&file) else { return };
    let schema = save.schema().clone();
    let Ok(mut stage) = Stage::new(schema.clone(), ServerConfig::default(), 1) else { return };
    match FileKind::of(&file) {
        Ok(FileKind::State) => restart(&mut stage, &file, schema),
        Ok(FileKind::Recording) => watch(&file, &mut stage),
        _ => _ = stage.server.load("lobby", &file),
    }
    play(&mut stage);
}

/// A mutation would otherwise get no further than the checksum.
fn with_right_checksums(input: &[u8]) -> Vec<u8> {
    let mut file = input.to_vec();
    let mut rest = file.get_mut(FileKind::HEADING..).unwrap_or_default();
    while let Some((head, after)) = rest.split_first_chunk_mut::<BLOCK_HEAD>() {
        let length = (u32::from_le_bytes(head.as_chunks().0[0]) as usize).min(after.len());
        let (body, length_bytes);
        ((body, rest), length_bytes) = (after.split_at_mut(length), (length as u32).to_le_bytes());
        let sums = [crc32fast::hash(&length_bytes), crc32fast::hash(body)].map(u32::to_le_bytes);
        head.copy_from_slice([length_bytes, sums[0], sums[1]].as_flattened());
    }
    file
}

fn restart(stage: &mut Stage, state: &[u8], schema: Schema) {
    let folder = tempfile::tempdir().expect("there is a folder for temporary files");
    std::fs::write(folder.path().join("state"), state).expect("the state can be written");
    let network = Network::around(stage.network.clone());
    let config = ServerConfig::default().network(&network).state(folder.path());
    if let Ok(server) = panzer::Server::bind("10.9.9.9:2809", schema, config) {
        let first = std::mem::replace(&mut stage.server, server);
        play(stage);
        // The server saves as it ends, so it must end before its folder does.
        stage.server = first;
    }
}

fn watch(file: &[u8], stage: &mut Stage) {
    let schema = stage.server.schema().clone();
    let Ok(mut replay) = Replay::open(file, schema.clone()) else { return };
    for share in [0.5, 0.0, 0.08] {
        replay.seek(replay.duration().mul_f64(share));
        for _ in 0..10 {
            replay.update_by(Duration::from_millis(400)).expect("it is a fair step");
            while replay.poll_event().is_some() {}
            replay.all_entities().for_each(|it| check_finite(def(&schema, it.kind()), it.bytes()));
        }
    }
    Recording::open(file.into()).expect("it has opened before").save_at(1.0);
    replay.save().and_then(|save| stage.server.load_renumbered("lobby", &save)).ok();
}

/// Whatever has loaded, a client must be able to play in it, and the room must save again.
fn play(stage: &mut Stage) {
    stage.tick = Duration::from_millis(20);
    let player = stage.add(steady_link(), ClientConfig::default()).expect("the settings are valid");
    stage.run(0.3);
    let (schema, client) = (stage.server.schema(), &stage.players[player].client);
    if let panzer::Status::Disconnected(reason) = client.status() {
        assert!(reason.cause() != panzer::Cause::Protocol, "{reason}");
    }
    client.all_entities().for_each(|it| check_finite(def(schema, it.kind()), it.bytes()));
    if let Ok(save) = stage.server.save("lobby") {
        Save::read(&save).expect("what has been saved can be read");
    }
}
