//! Finds the files that `panzer new` writes.

use std::path::Path;

fn main() {
    // `template` is a symbolic link, so that packages hold the files. In a clone made without
    // links, as is usual on Windows, they are read where they are.
    let linked = Path::new("template/panzer").is_dir();
    let [game, module_parent] =
        if linked { ["template"; 2] } else { ["../../lua/example", "../../lua"] };
    println!("cargo::rustc-env=TEMPLATE_GAME={game}");
    println!("cargo::rustc-env=TEMPLATE_MODULE_PARENT={module_parent}");
    println!("cargo::rerun-if-changed=build.rs");
}
