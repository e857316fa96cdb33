//! The fuzz targets on seeded mutations of valid input.

use panzer_fuzz::{self as fuzz, Target};

/// Changes a few bytes, or drops or repeats a run of them.
fn mutate(input: &mut Vec<u8>, rng: &mut fastrand::Rng) {
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..input.len());
        let run = at..(at + rng.usize(1..24)).min(input.len());
        match rng.u8(..8) {
            0 if run.len() < input.len() => _ = input.drain(run),
            1 => _ = input.splice(at..at, input[run].to_vec()),
            2 => input[run].fill([0, 0x7f, 0xff][rng.usize(..3)]),
            3 | 4 => input[at] = rng.u8(..),
            _ => input[at] ^= 1 << rng.u8(..8),
        }
    }
}

/// A target panics on a fault. `FUZZ_RUNS` asks for a longer search.
fn survives(target: Target, runs: u64) {
    let runs = std::env::var("FUZZ_RUNS").map_or(runs, |runs| runs.parse().expect("a number"));
    let seeds = (target.seeds)();
    seeds.iter().for_each(|seed| (target.run)(seed));
    for run in 0..runs {
        let mut rng = fastrand::Rng::with_seed(run);
        let mut input = seeds[run as usize % seeds.len()].clone();
        mutate(&mut input, &mut rng);
        let outcome = std::panic::catch_unwind(|| (target.run)(&input));
        assert!(outcome.is_ok(), "run {run} failed on b\"{}\"", input.escape_ascii());
    }
}

#[test]
fn a_mangled_header_is_refused_or_carries_a_game() {
    survives(fuzz::HEADER, 1000);
}

#[test]
fn a_server_and_its_honest_client_survive_mangled_packets() {
    survives(fuzz::SERVER, 1000);
}

#[test]
fn a_client_survives_mangled_packets() {
    survives(fuzz::CLIENT, 1000);
}

#[test]
fn the_original_game_survives_whatever_others_send_the_gateway() {
    survives(fuzz::GATEWAY, 300);
}

#[test]
fn enet_survives_mangled_datagrams() {
    survives(fuzz::DATAGRAMS, 300);
}

#[test]
fn quic_and_the_relay_survive_mangled_datagrams() {
    survives(fuzz::RELAY, 200);
}

#[test]
fn a_mangled_invite_never_means_a_bare_address() {
    survives(fuzz::INVITE, 5000);
}

#[test]
fn a_mangled_request_never_lets_a_foreign_page_in() {
    survives(fuzz::BROWSER, 20_000);
}

#[test]
fn a_mangled_websocket_lets_in_no_foreign_page_or_long_packet() {
    survives(fuzz::WEBSOCKET, 20_000);
}

#[test]
fn a_mangled_save_is_refused_or_can_be_played() {
    survives(fuzz::SAVE, 3000);
}
