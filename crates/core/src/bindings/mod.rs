//! What the C ABI, the Lua module and the JavaScript client share, so that each only translates.

mod by_name;
mod events;
mod layout;

pub use by_name::{
    CLIENT_SETTINGS, ClientSetter, LINK_STATS, Setting, SettingValue, duration, look_up, smoothing,
};
pub use events::{EventName, FlatEvent};
pub use layout::describe_layout;
