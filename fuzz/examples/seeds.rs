//! Writes each fuzz target's valid inputs into `fuzz/corpus`, below the current folder.

use std::{fs, io};

fn main() -> io::Result<()> {
    for target in panzer_fuzz::TARGETS {
        let folder = format!("fuzz/corpus/{}", target.name);
        fs::create_dir_all(&folder)?;
        for (number, seed) in (target.seeds)().iter().enumerate() {
            fs::write(format!("{folder}/seed-{number}"), seed)?;
        }
    }
    Ok(())
}
