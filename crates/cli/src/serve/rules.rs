//! `--rules`: a game's Lua, on a LuaJIT of the command's own.

use std::cell::RefCell;
use std::fs::File;
use std::io::Read;
use std::path::{MAIN_SEPARATOR, Path};
use std::time::Instant;

use mlua::{Function, LightUserData, Lua, LuaString};
use panzer::internal::schema::decode_text;
use panzer_abi::embedded::{self, EmbeddedServer};

use super::error_log::ErrorLog;
use crate::lua_files::MODULE;
use crate::outcome::Failure;

const MAX_BYTES: u64 = 16 << 20;

/// What the boot script gives: the next step, or why there is none.
type Step = (Option<Function>, Option<LuaString>);

/// Rules that have been read, and wait for a server.
pub struct Loaded {
    lua: Lua,
    start: Function,
}

/// Rules at work. They must be dropped before their server.
pub struct Rules {
    _lua: Lua,
    update: Function,
}

impl Loaded {
    /// Runs the file as far as its `return`.
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let (name, mut bytes) = (path.display().to_string(), Vec::new());
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| Failure::Input(format!("cannot read {name}: {error}")))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Failure::Input(format!(
                "{name} is larger than 16 MiB, the limit for rules"
            )));
        }
        #[allow(unsafe_code, reason = "this is the boundary with LuaJIT")]
        // SAFETY: the module needs `ffi` and `debug`. The rules are trusted, like the command itself.
        let lua = unsafe { Lua::unsafe_new() };
        let start =
            next_step(boot(&lua, path).and_then(|read| read.call((&*decode_text(&bytes), name))))?;
        Ok(Self { lua, start })
    }

    /// Calls the file's function.
    pub fn start(self, server: &EmbeddedServer) -> Result<Rules, Failure> {
        let [server, schema] = server.handles().map(LightUserData);
        Ok(Rules { update: next_step(self.start.call((server, schema)))?, _lua: self.lua })
    }
}

impl Rules {
    /// Updates their server and runs their handlers. Returns false once they have closed it.
    pub fn update(&self) -> bool {
        self.update.call(()).unwrap_or_else(|error| {
            tracing::error!(error = error.to_string(), "the rules cannot go on");
            false
        })
    }
}

fn next_step(step: mlua::Result<Step>) -> Result<Function, Failure> {
    let (next, problem) = step.map_err(|error| Failure::Run(error.to_string()))?;
    next.ok_or_else(|| Failure::Input(problem.map(|it| it.to_string_lossy()).unwrap_or_default()))
}

fn boot(lua: &Lua, rules: &Path) -> mlua::Result<Function> {
    let functions =
        embedded::functions().into_iter().map(|(name, at)| (name, LightUserData(at.cast_mut())));
    let folder = rules.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let say = |_: &Lua, text: LuaString| {
        tracing::info!(text = text.to_string_lossy(), "the rules say");
        Ok(())
    };
    let errors = RefCell::new(ErrorLog::default());
    let complain = move |_: &Lua, text: LuaString| {
        errors.borrow_mut().log(&text.to_string_lossy(), Instant::now());
        Ok(())
    };
    let host = lua.create_table()?;
    host.set("files", lua.create_table_from(MODULE.iter().copied())?)?;
    host.set("functions", lua.create_table_from(functions)?)?;
    host.set("seed", fastrand::u32(..))?;
    host.set("folder", format!("{}{MAIN_SEPARATOR}", folder.display()))?;
    host.set("say", lua.create_function(say)?)?;
    host.set("complain", lua.create_function(complain)?)?;
    lua.load(include_str!("boot.lua")).set_name("@panzer/boot.lua").call(host)
}
