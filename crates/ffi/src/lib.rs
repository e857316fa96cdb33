//! `libpanzer`: the functions of `panzer-abi`, as a library for C and LuaJIT.

extern crate panzer_abi;
