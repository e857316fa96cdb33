//! Seeded headers that mix every construct with a bearing on layout.

use fastrand::Rng;

const TYPES: [&str; 20] = [
    "bool",
    "char",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short int",
    "int",
    "unsigned",
    "long long",
    "unsigned long long",
    "int8_t",
    "uint8_t",
    "int16_t",
    "uint32_t",
    "uint64_t",
    "float",
    "double",
    "plain_enum",
    "signed_enum",
    "triple",
];
const BIT_FIELD_TYPES: [(&str, u32); 7] = [
    ("bool", 1),
    ("uint8_t", 8),
    ("int8_t", 8),
    ("uint16_t", 16),
    ("short", 16),
    ("unsigned", 32),
    ("int", 32),
];

/// The declarations that generated structs rely on.
pub const PRELUDE: &str = "typedef enum { ONE = 1, TWO, THREE = TWO * 2 - 1 } plain_enum;
typedef enum { BELOW = -1 } signed_enum;
typedef int16_t triple[THREE];
";

/// A few structs, named after the seed, the later of which may hold the earlier.
pub fn structs(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut names = Vec::new();
    let mut header = String::new();
    for index in 0..rng.u32(1..=3) {
        let body: String =
            (0..rng.u32(1..=5)).map(|number| field(&mut rng, number, &names)).collect();
        let name = format!("s{seed}_{index}");
        header += &match rng.u32(..8) {
            0 => format!("typedef struct __attribute__((packed)) {{ {body}}} {name};\n"),
            1 => format!("typedef struct {{ {body}}} __attribute__((packed)) {name};\n"),
            2 | 3 => {
                let pack = 1 << rng.u32(..4);
                format!(
                    "#pragma pack(push, {pack})\ntypedef struct {{ {body}}} {name};\n#pragma pack(pop)\n"
                )
            }
            _ => format!("typedef struct {{ {body}}} {name};\n"),
        };
        names.push(name);
    }
    header
}

fn field(rng: &mut Rng, number: u32, structs: &[String]) -> String {
    let lengths = ["", "", "", "", "[1]", "[THREE]", "[2][TWO]"][rng.usize(..7)];
    let (bits_type, bits) = rng.choice(BIT_FIELD_TYPES).unwrap();
    let ty = rng.choice(TYPES).unwrap();
    match rng.u32(..12) {
        0..=2 => format!("{bits_type} f{number} : {}; ", rng.u32(1..=bits)),
        3 => format!("{bits_type} f{number} : 1, g{number} : {}; ", rng.u32(1..=bits)),
        4 if number > 0 => format!("{bits_type} : {}; ", rng.u32(0..=bits.min(3))),
        5 | 6 if !structs.is_empty() => {
            format!("{} f{number}{lengths}; ", rng.choice(structs).unwrap())
        }
        7 => format!("{ty} f{number}, g{number}{lengths}; "),
        _ => format!("{ty} f{number}{lengths}; "),
    }
}
