//! Network emulation: links with delay, jitter and loss, to play or test on.

mod delay_line;
mod link_profile;

pub use delay_line::DelayLine;
pub use link_profile::{LinkDirection, LinkProfile};
