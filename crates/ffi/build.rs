//! Gives the library a name of its own, so that programs find it wherever it is put, and keeps it
//! loaded for good.
//!
//! A host such as LuaJIT would unload it when it is no longer named, though finalizers and a name
//! lookup's thread may still be about to run its code.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let flags = match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux" | "android") => "-Wl,-z,nodelete,-soname,libpanzer.so",
        Ok("macos") => "-Wl,-install_name,@rpath/libpanzer.dylib",
        _ => return,
    };
    println!("cargo::rustc-cdylib-link-arg={flags}");
}
