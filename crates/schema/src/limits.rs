//! The most that a header may ask for. docs/schema.md lists the same numbers.

pub const HEADER_BYTES: usize = 1 << 20;
/// Of structs inside structs, and of an array's dimensions.
pub const NESTING: usize = 16;
/// Of macros inside macros, and of an expression's operators and parentheses.
pub const EXPRESSION_DEPTH: usize = 64;
/// Tokens that all macros together may expand to.
pub const EXPANDED_TOKENS: usize = 500_000;
pub const NAME_BYTES: usize = 64;
pub const PATH_BYTES: usize = 255;
pub const FIELDS: usize = 4096;
/// Numbers and texts in all structs together.
pub const LEAVES: usize = 200_000;
pub const STRUCTS: usize = 1024;
pub const STRUCT_BYTES: usize = 64 << 10;
pub const ENTITIES_AND_EVENTS: usize = 256;
pub const ENTITY_BYTES: usize = 4 << 10;
pub const ENTITY_TEXT_BYTES: usize = 1000;
pub const GROUPS: usize = 64;
pub const MOTION_LEAVES: usize = 64;
/// C data in a group of numbers that do not move.
pub const GROUP_BYTES: usize = 256;
pub const RELIABLE_EVENT_BYTES: usize = 16 << 10;
pub const UNRELIABLE_EVENT_BYTES: usize = 1000;
/// Steps in a range: beyond this, a `double` cannot count them.
pub const STEPS: f64 = (1u64 << 52) as f64;
/// Numbers that a function simulates, its inputs included.
pub const SIMULATED_LEAVES: usize = 64;
pub const INPUTS: usize = 16;
/// In one entity, where each is a group.
pub const LISTS: usize = 16;
/// Any more are not reported.
pub const WARNINGS: usize = 20;
/// The highest `@since`. Any higher number is prose, such as a year.
pub const VERSION: u16 = 999;
