//! `panzer pack`: a game, the module and the libraries in one file.

mod contents;
mod ignore_file;
mod private;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use panzer::internal::service::{file_beside, words};
use serde_json::json;
use zip::write::SimpleFileOptions;

use self::contents::Contents;
use crate::libraries::{self, Library, PLATFORMS};
use crate::lua_files::MODULE;
use crate::outcome::{Failure, Outcome, Report};

/// Beside a release's libraries, and in every game that has them.
const NOTICES: &str = "NOTICES.txt";

/// Pack a LÖVE game into one file, with the Lua module and each platform's library
#[derive(clap::Args)]
pub struct Args {
    /// The game's folder, which holds its main.lua
    dir: PathBuf,

    /// The file to write, which ends in .love
    #[arg(long, value_name = "GAME.love")]
    out: PathBuf,

    /// A folder of libraries, or of folders of them [default: the release's `platforms`]
    #[arg(long, env = "PANZER_LIBRARIES", value_name = "DIR")]
    libraries: Option<PathBuf>,
}

pub fn run(args: &Args) -> Outcome {
    let out = args.out.display();
    if !args.out.extension().is_some_and(|it| it.eq_ignore_ascii_case("love")) {
        return Err(Failure::Input(format!(
            "LÖVE opens only a file that ends in .love, which {out} does not"
        )));
    }
    let contents = Contents::of(&args.dir)?;
    let folder = args.libraries.clone().unwrap_or_else(libraries::release_folder);
    let found = gather(&folder, args.libraries.is_some(), &contents)?;
    let (module, mut added) = (contents.module.as_deref().unwrap_or("panzer"), Vec::new());
    if !contents.has_module {
        let place = |path: &str| path.replacen("panzer", module, 1);
        added.extend(MODULE.iter().map(|&(path, text)| (place(path), text.as_bytes())));
    }
    added.extend(
        found
            .values()
            .map(|it| (format!("{module}/{}/{}", it.platform, it.file_name), &it.bytes[..])),
    );
    let notices = std::fs::read(folder.join(NOTICES)).ok();
    added.extend(notices.iter().map(|text| (format!("{module}/{NOTICES}"), &text[..])));
    let size = write(&args.out, &contents, &added)
        .map_err(|error| Failure::Run(format!("cannot write {out}: {error}")))?;

    let platforms: Vec<&str> = found.keys().map(String::as_str).collect();
    let missing: Vec<_> = PLATFORMS.into_iter().filter(|it| !platforms.contains(it)).collect();
    let mut text = format!(
        "Wrote {out}, {}. It runs on: {}.",
        words::bytes(size as f64),
        platforms.join(", ")
    );
    if !missing.is_empty() {
        text += &format!(
            "\nIt has no library for: {}.\nFor those, run the `panzer` of a release's archive, or give its \
             `platforms` folder to --libraries.",
            missing.join(", ")
        );
    }
    if !contents.left_out.is_empty() {
        text += "\nLeft out:";
        for (name, why) in &contents.left_out {
            text += &format!("\n  {}: {why}", name.escape_debug());
        }
        text +=
            "\nIf the game needs one of these, add a line with ! and its path to .panzerignore.";
    }
    let left_out: Vec<_> = contents.left_out.iter().map(|(name, _)| name).collect();
    let json = json!({ "out": out.to_string(), "bytes": size, "platforms": platforms, "missing": missing, "left_out": left_out });
    Ok(Report::new(text, json))
}

/// One library for each platform: from `folder`, or else the game's own, or else this machine's.
fn gather(
    folder: &Path,
    is_chosen: bool,
    contents: &Contents,
) -> Result<BTreeMap<String, Library>, Failure> {
    let mut paths: Vec<_> = libraries::all_in(folder).collect();
    if is_chosen && paths.is_empty() {
        let names = libraries::FILE_NAMES.join(", ");
        return Err(Failure::Input(format!(
            "{} holds none of these libraries: {names}",
            folder.display()
        )));
    }
    paths.extend(contents.libraries.iter().cloned().chain(libraries::own()?));
    let mut found = BTreeMap::new();
    for path in paths {
        let library = Library::read(&path)?;
        found.entry(library.platform.clone()).or_insert(library);
    }
    let advice =
        "there is no native library to pack: give a release's `platforms` folder to --libraries";
    Some(found).filter(|found| !found.is_empty()).ok_or(Failure::Input(advice.into()))
}

/// Returns the size. An earlier pack stays as it is unless the new one is whole.
fn write(out: &Path, contents: &Contents, added: &[(String, &[u8])]) -> io::Result<u64> {
    let (mut zip, options) = (zip::ZipWriter::new(file_beside(out)?), SimpleFileOptions::default());
    for (name, path) in
        contents.files.iter().filter(|it| added.iter().all(|(name, _)| *name != it.0))
    {
        zip.start_file(name, options)?;
        io::copy(&mut std::fs::File::open(path)?, &mut zip)?;
    }
    for (name, bytes) in added {
        zip.start_file(name, options)?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.persist(out)?.metadata()?.len())
}
