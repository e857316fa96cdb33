//! Lists the C functions, for a LuaJIT that runs inside the same program and so has no library to load.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    let mut rows = Vec::new();
    for entry in fs::read_dir("src")? {
        let path = entry?.path();
        let module = match path.file_stem().and_then(|stem| stem.to_str()) {
            Some("lib") | None => "crate".into(),
            Some(name) => format!("crate::{name}"),
        };
        for rest in fs::read_to_string(&path)?.split("extern \"C\" fn ").skip(1) {
            let name = rest.split('(').next().unwrap_or_default();
            rows.push(format!("({name:?}, {module}::{name} as *const c_void)"));
        }
    }
    rows.sort();
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::write(out.join("functions.rs"), format!("vec![{}]", rows.join(",\n")))
}
