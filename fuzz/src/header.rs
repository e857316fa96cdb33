//! Any text as a header. One that parses must also carry a game.

use panzer::Schema;
use panzer::internal::schema::TANKS;

use super::rig::{FRAME, HONEST, Rig, SUBJECT};
use super::{def, exact_leaves, wire};

const VALUES: [f64; 8] = [0.0, 1.0, -1.0, 0.37, 200.0, -7e4, 9e11, -9e11];

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let c = "#ifndef A\n#define A(n) (n << 1 | 1)\n#pragma pack(push, 2)\nenum e { B = A(2), C };\n\
        typedef struct { short x, y; } v;\n// @entity\nstruct s { v at; // @position\n\
        v go; // @velocity at\n enum e e; unsigned f : 4; double d[2][C]; // @range -1e30 1e30 @step 1e20 @tolerance 1\n\
        };\n#pragma pack(pop)\n#endif\n";
    [TANKS, wire::HEADER, c].map(|header| header.as_bytes().to_vec()).into()
}

pub(super) fn run(header: &[u8]) {
    match Schema::from_bytes("fuzz.h", header) {
        Ok(schema) => play(Rig::new(schema, None), header.len() as u64),
        Err(error) => assert!(!error.to_string().is_empty(), "an error with no words"),
    }
}

/// A value may be refused, as beyond its field's limits. One that is taken must arrive.
fn play(mut rig: Rig, seed: u64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut value = || VALUES[rng.usize(..VALUES.len())];
    let states = rig.records(true, 3, &mut value);
    let ids: Vec<_> = states.iter().map(|state| rig.clients[SUBJECT].spawn(state).ok()).collect();
    for id in ids.iter().flatten().copied() {
        let has_come = (0..100).any(|_| {
            rig.tick(FRAME);
            rig.clients[HONEST].entity(id).is_some()
        });
        assert!(has_come, "a spawn never arrived");
        let [seen, sent] =
            [HONEST, SUBJECT].map(|peer| rig.clients[peer].entity(id).expect("it is in view"));
        for leaf in exact_leaves(def(&rig.schema, sent.kind()), false) {
            assert!(leaf.same(seen.bytes(), sent.bytes()), "`{}` changed on the way", leaf.path);
        }
    }

    for _ in 0..3 {
        for (id, state) in ids.iter().zip(rig.records(true, 3, &mut value)) {
            id.inspect(|&id| _ = rig.clients[SUBJECT].set(id, &state));
        }
        for event in rig.records(false, 2, &mut value) {
            _ = rig.clients[SUBJECT].send(&event);
        }
        [FRAME, FRAME, 0.3].into_iter().for_each(|seconds| rig.tick(seconds));
    }
    assert!(!rig.clients[SUBJECT].is_closed(), "the sender was disconnected");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_seed_parses() {
        seeds().iter().for_each(|seed| _ = Schema::from_bytes("seed.h", seed).unwrap());
    }
}
