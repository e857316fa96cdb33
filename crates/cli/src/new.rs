//! `panzer new`: a small LÖVE game to start from.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde_json::json;

use crate::outcome::{Failure, Outcome, Report};

/// Write a small LÖVE game, with its schema and the Lua module
#[derive(clap::Args)]
pub struct Args {
    /// The game's folder, which is made if need be. No file is overwritten
    dir: PathBuf,
}

macro_rules! template {
    ($($folder:literal: $($path:literal),*;)*) => {
        [$($(($path, include_str!(concat!("../", env!($folder), "/", $path)))),*),*]
    };
}

const FILES: &[(&str, &str)] = &template![
    "TEMPLATE_GAME": "conf.lua", "game.h", "main.lua";
    "TEMPLATE_MODULE_PARENT":
    "panzer/call.lua",
    "panzer/client.lua",
    "panzer/declarations.lua",
    "panzer/endpoint.lua",
    "panzer/handlers.lua",
    "panzer/init.lua",
    "panzer/layout.lua",
    "panzer/leaf.lua",
    "panzer/library.lua",
    "panzer/listing.lua",
    "panzer/live.lua",
    "panzer/roster.lua",
    "panzer/schema.lua",
    "panzer/server.lua",
    "panzer/simulator.lua",
    "panzer/sweep.lua";
];

pub fn run(Args { dir }: Args) -> Outcome {
    let library_name = format!("{DLL_PREFIX}panzer{DLL_SUFFIX}");
    let library_place = dir.join("panzer").join(&library_name);
    let mut places = FILES.iter().map(|(path, _)| dir.join(path)).chain([library_place.clone()]);
    if let Some(taken) = places.find(|place| place.symlink_metadata().is_ok()) {
        let taken = taken.display();
        return Err(Failure::Input(format!(
            "{taken} exists, so nothing was written: choose a new folder"
        )));
    }
    let library = find_library(&library_name)?;
    write(&dir, library.as_deref(), &library_place)
        .map_err(|error| Failure::Run(format!("cannot write to {}: {error}", dir.display())))?;

    let (shown, place) = (dir.display().to_string(), library_place.display());
    let mut text = format!("Wrote a LÖVE game to {shown}.\n\n");
    if library.is_none() {
        text += &format!(
            "It still needs the native library. Take {library_name} from a release, or run\n\
             `cargo build --release -p panzer-ffi` in Panzer's source and take it from \
             target/release.\nCopy it to {place}.\n\n"
        );
    }
    let quote = if shown.contains(' ') { "\"" } else { "" };
    text += &format!(
        "Run this twice. The first window hosts, and the second joins it:\n\n    \
         love {quote}{shown}{quote}"
    );
    let library = library.map(|_| place.to_string());
    Ok(Report::new(text, json!({ "dir": shown, "library": library })))
}

fn write(dir: &Path, library: Option<&Path>, library_place: &Path) -> io::Result<()> {
    fs::create_dir_all(dir.join("panzer"))?;
    FILES.iter().try_for_each(|(path, text)| fs::write(dir.join(path), text))?;
    library.map(|library| fs::copy(library, library_place)).transpose().map(drop)
}

/// Where `PANZER_LIBRARY` says, or else beside this program, in a release's `lib`, or in the
/// checkout that this program was installed from.
fn find_library(name: &str) -> Result<Option<PathBuf>, Failure> {
    if let Some(chosen) = env::var_os("PANZER_LIBRARY").filter(|chosen| !chosen.is_empty()) {
        let chosen = PathBuf::from(chosen);
        let missing = format!("PANZER_LIBRARY is {}, but {name} is not there", chosen.display());
        let found = [chosen.join(name), chosen].into_iter().find(|path| path.is_file());
        return found.map(Some).ok_or(Failure::Input(missing));
    }
    let program = env::current_exe().and_then(fs::canonicalize).unwrap_or_default();
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/release");
    let folders = [program.with_file_name(""), program.with_file_name("../lib"), checkout];
    Ok(folders.into_iter().map(|folder| folder.join(name)).find(|path| path.is_file()))
}
