//! The C header, the Lua module's declarations and the JavaScript client's event names follow the Rust source.
//! Run with `PANZER_REGENERATE=1` to rewrite them.

use std::fs;
use std::path::Path;

use cbindgen::{Builder, Config};
use panzer_core::bindings::EventName;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

fn config() -> Config {
    Config::from_file(Path::new(CRATE).join("cbindgen.toml")).unwrap()
}

fn generate(config: Config) -> String {
    let builder =
        Builder::new().with_config(config).with_src(Path::new(CRATE).join("../abi/src/lib.rs"));
    let mut text = Vec::new();
    builder.generate().unwrap().write(&mut text);
    String::from_utf8(text).unwrap()
}

/// LuaJIT has no preprocessor, so a `#define` becomes a constant.
fn for_luajit(line: &str) -> String {
    match line.strip_prefix("#define ").and_then(|rest| rest.split_once(' ')) {
        Some((name, value)) => format!("static const int {name} = {value};\n"),
        None => format!("{line}\n"),
    }
}

/// The type of a table that must have an entry for each of these events.
fn lua_class(class: &str, events: impl Iterator<Item = &'static str>) -> String {
    let fields: String = events.map(|name| format!("---@field {name} panzer.BuiltIn\n")).collect();
    format!("---@class panzer.{class}\n{fields}")
}

fn assert_current(path: &str, generated: &str) {
    let path = Path::new(CRATE).join(path);
    if std::env::var_os("PANZER_REGENERATE").is_some() {
        fs::write(&path, generated).unwrap();
    }
    let committed = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let fix = "PANZER_REGENERATE=1 cargo test -p panzer-ffi generated";
    assert!(committed == generated, "{} has drifted from the source: run {fix}", path.display());
}

#[test]
fn the_c_header_matches_the_source() {
    assert_current("include/panzer.h", &generate(config()));
}

#[test]
fn the_lua_declarations_match_the_source() {
    let mut config = config();
    (config.header, config.include_guard, config.after_includes) = (None, None, None);
    (config.cpp_compat, config.documentation) = (false, false);
    config.sys_includes.clear();
    config.export.exclude.clear();
    let c: String =
        generate(config).lines().filter(|line| !line.is_empty()).map(for_luajit).collect();
    let version = env!("CARGO_PKG_VERSION");
    let client = lua_class("ClientEvents", EventName::of_client());
    let server = lua_class("ServerEvents", EventName::of_server());
    let lua = format!(
        "-- Generated from the native library's source; do not edit.\n\n{client}\n{server}\n\
         return {{ version = \"{version}\", c = [[\n{c}]] }}\n"
    );
    assert_current("../../lua/panzer/declarations.lua", &lua);
}

#[test]
fn the_javascript_event_names_match_the_source() {
    let names: String = EventName::of_client().map(|name| format!("\n  | \"{name}\"")).collect();
    let types = format!(
        "// Generated from the core's source; do not edit.\nexport type EventName ={names};\n"
    );
    assert_current("../../web/src/event-names.d.ts", &types);
}
