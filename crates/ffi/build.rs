//! Keeps the library loaded for good.
//!
//! A host such as LuaJIT unloads it when it is no longer named, though finalizers and a name
//! lookup's thread may still be about to run its code.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux" || os == "android") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
}
