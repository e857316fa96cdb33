//! `panzer new`: a small LÖVE game to start from.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::json;

use crate::libraries;
use crate::lua_files::{GAME, MODULE};
use crate::outcome::{Failure, Outcome, Report};

/// Write a small LÖVE game, with its schema, its rules, a test and the Lua module
#[derive(clap::Args)]
pub struct Args {
    /// The game's folder, which is made if need be. No file is overwritten
    dir: PathBuf,
}

pub fn run(Args { dir }: Args) -> Outcome {
    let library_name = libraries::own_name();
    let library_place = dir.join("panzer").join(&library_name);
    let mut places =
        GAME.iter().chain(MODULE).map(|(path, _)| dir.join(path)).chain([library_place.clone()]);
    if let Some(taken) = places.find(|place| place.symlink_metadata().is_ok()) {
        let taken = taken.display();
        return Err(Failure::Input(format!(
            "{taken} exists, so nothing was written: choose a new folder"
        )));
    }
    let library = libraries::own()?;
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
        "Run this twice. Host in one window, and join in the other:\n\n    \
         love {quote}{shown}{quote}\n\n\
         In that folder, `luajit test.lua` tests it, and `panzer serve game.h --rules rules.lua` serves it.\n\
         `panzer pack . --out game.love` makes one file to send."
    );
    let library = library.map(|_| place.to_string());
    Ok(Report::new(text, json!({ "dir": shown, "library": library })))
}

fn write(dir: &Path, library: Option<&Path>, library_place: &Path) -> io::Result<()> {
    fs::create_dir_all(dir.join("panzer"))?;
    GAME.iter().chain(MODULE).try_for_each(|(path, text)| fs::write(dir.join(path), text))?;
    library.map(|library| fs::copy(library, library_place)).transpose().map(drop)
}
