//! The Lua that the command carries: the module, and a game to start from.

macro_rules! embed {
    ($folder:literal: $($path:literal),*) => {
        &[$(($path, include_str!(concat!("../", env!($folder), "/", $path)))),*]
    };
}

/// Each file's path in a game's folder, and its text.
pub const GAME: &[(&str, &str)] =
    embed!["TEMPLATE_GAME": "conf.lua", "game.h", "main.lua", "menu.lua", "rules.lua", "test.lua"];

/// Likewise.
pub const MODULE: &[(&str, &str)] = embed![
    "TEMPLATE_MODULE_PARENT":
    "panzer/call.lua",
    "panzer/client.lua",
"panzer/client_api.lua",
    "panzer/declarations.lua",
    "panzer/describe.lua",
    "panzer/endpoint.lua",
    "panzer/entity_cache.lua",
    "panzer/handlers.lua",
    "panzer/init.lua",
    "panzer/layout.lua",
    "panzer/leaf.lua",
    "panzer/library.lua",
    "panzer/list.lua",
    "panzer/listing.lua",
    "panzer/live.lua",
    "panzer/network.lua",
    "panzer/replay.lua",
"panzer/room_info.lua",
    "panzer/schema.lua",
    "panzer/server.lua",
    "panzer/server_events.lua",
    "panzer/server_rooms.lua",
    "panzer/server_saves.lua",
"panzer/simulator.lua",
    "panzer/stepped.lua",
    "panzer/sweep.lua",
    "panzer/viewer.lua",
"panzer/windows.lua",
    "panzer/world.lua"
];
