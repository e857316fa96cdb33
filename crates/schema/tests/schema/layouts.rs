//! Layouts equal those of the C compiler and of LuaJIT.
//!
//! Each party reports every struct's size and alignment. Then, for each leaf, it fills that leaf
//! alone and reports whether it is negative and which bytes changed.

use std::process::Command;

use panzer_schema::model::{Leaf, LeafType, Scalar, StructDef};
use panzer_schema::{Schema, TANKS, Value};

use crate::{EVERYDAY, MINIMAL, POSTS, generator};

const C_PRELUDE: &str = r#"
#include <stdio.h>
#include <string.h>
static void show(const char *path, int negative, const unsigned char *bytes, size_t size) {
    printf("%s %d", path, negative);
    for (size_t at = 0; at < size; at++) if (bytes[at]) printf(" %d=%d", (int)at, bytes[at]);
    puts("");
}
"#;

const LUA_PRELUDE: &str = r#"
local ffi, lines = require "ffi", {}
ffi.cdef((...))
local function show(path, negative, value)
    local line = path .. (negative and " 1" or " 0")
    for at, byte in ffi.string(value, ffi.sizeof(value)):gmatch("()([^%z])") do
        line = line .. " " .. at - 1 .. "=" .. byte:byte()
    end
    lines[#lines + 1] = line
end
"#;

fn filling(leaf: &Leaf) -> Value {
    match leaf.ty {
        LeafType::Text(length) => "a".repeat(length).into(),
        LeafType::Number(Scalar::Bool) => true.into(),
        LeafType::Number(scalar) if scalar.is_float() || scalar.is_signed() => (-1).into(),
        LeafType::Number(_) => leaf.integer_bounds().1.into(),
    }
}

fn ours(schema: &Schema) -> Vec<String> {
    let mut lines = Vec::new();
    for def in &schema.model().structs {
        lines.push(format!("{} {} {}", def.name, def.size, def.align));
        for leaf in &def.leaves {
            let mut record = schema.decode(&def.name, &vec![0; def.size]).unwrap();
            record.set(&leaf.path, filling(leaf)).unwrap();
            let negative = record.get(&leaf.path).unwrap().to_string().starts_with('-');
            let changed = record.bytes().iter().enumerate().filter(|(_, byte)| **byte != 0);
            let changed: String = changed.map(|(at, byte)| format!(" {at}={byte}")).collect();
            lines.push(format!("{}.{} {}{changed}", def.name, leaf.path, u8::from(negative)));
        }
    }
    lines
}

fn c_type(header: &str, def: &StructDef) -> String {
    let tagged = format!("struct {}", def.name);
    if header.contains(&format!("{tagged} {{")) { tagged } else { def.name.clone() }
}

fn by_c_compiler(header: &str, schema: &Schema) -> Vec<String> {
    let mut program = format!(
        "#include <stdbool.h>\n#include <stdint.h>\n{header}{C_PRELUDE}int main(void) {{\n"
    );
    for def in &schema.model().structs {
        let (name, ty) = (&def.name, c_type(header, def));
        program += &format!(
            "{{ {ty} v; printf(\"{name} %d %d\\n\", (int)sizeof v, (int)_Alignof({ty}));\n"
        );
        for Leaf { path, ty, .. } in &def.leaves {
            let (fill, negative) = match ty {
                LeafType::Text(_) => {
                    (format!("memset(v.{path}, 'a', sizeof v.{path})"), "0".into())
                }
                LeafType::Number(_) => (format!("v.{path} = -1"), format!("v.{path} < 0")),
            };
            program += &format!(
                "memset(&v, 0, sizeof v); {fill}; show(\"{name}.{path}\", {negative}, (void *)&v, sizeof v);\n"
            );
        }
        program += "}\n";
    }
    let folder = tempfile::tempdir().unwrap();
    let (source, probe) = (folder.path().join("probe.c"), folder.path().join("probe"));
    std::fs::write(&source, program + "}").unwrap();
    let compiled = Command::new("cc")
        .args(["-w", "-fsigned-char", "-o"])
        .args([&probe, &source])
        .output()
        .unwrap();
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));
    let output = Command::new(probe).output().unwrap().stdout;
    String::from_utf8(output).unwrap().lines().map(Into::into).collect()
}

/// `ffi.cdef` has no preprocessor, so this does its work.
fn for_cdef(header: &str) -> String {
    let readable = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["#define", name, value] => format!("enum {{ {name} = {value} }};\n"),
        ["#ifndef" | "#ifdef" | "#endif" | "#define" | "#include" | "extern", ..] | ["}"] => {
            String::new()
        }
        _ => format!("{line}\n"),
    };
    header.lines().map(readable).collect()
}

fn by_luajit(header: &str, schema: &Schema) -> Vec<String> {
    let mut script = LUA_PRELUDE.to_string();
    for def in &schema.model().structs {
        let (name, ty) = (&def.name, c_type(header, def));
        script += &format!("do (function() local ty, v = '{ty}'\n");
        script +=
            &format!("lines[#lines + 1] = '{name} ' .. ffi.sizeof(ty) .. ' ' .. ffi.alignof(ty)\n");
        for Leaf { path, ty, .. } in &def.leaves {
            let (fill, negative) = match ty {
                LeafType::Text(_) => {
                    (format!("ffi.fill(v.{path}, ffi.sizeof(v.{path}), 97)"), "false".into())
                }
                LeafType::Number(Scalar::Bool) => (format!("v.{path} = true"), "false".into()),
                LeafType::Number(_) => {
                    (format!("v.{path} = -1LL"), format!("tonumber(v.{path}) < 0"))
                }
            };
            script += &format!("v = ffi.new(ty); {fill}; show('{name}.{path}', {negative}, v)\n");
        }
        script += "end)() end\n";
    }
    #[allow(unsafe_code)]
    // SAFETY: the FFI library is unsafe to load, and this script touches only memory it allocates.
    let lua = unsafe { mlua::Lua::unsafe_new() };
    lua.load(script + "return lines").call(for_cdef(header)).unwrap()
}

fn assert_all_agree(header: &str) {
    let schema = Schema::parse(header).unwrap();
    let ours = ours(&schema);
    for (oracle, theirs) in
        [("cc", by_c_compiler(header, &schema)), ("LuaJIT", by_luajit(header, &schema))]
    {
        for (ours, theirs) in ours.iter().zip(&theirs) {
            let name = format!(" {};", ours.split([' ', '.']).next().unwrap());
            assert_eq!(
                ours,
                theirs,
                "{oracle} differs on {:?}",
                header.lines().find(|line| line.ends_with(&name))
            );
        }
        assert_eq!(ours.len(), theirs.len());
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs cc")]
fn sample_headers_have_the_layouts_of_both_oracles() {
    [EVERYDAY, MINIMAL, POSTS, TANKS].into_iter().for_each(assert_all_agree);
}

#[test]
#[cfg_attr(windows, ignore = "needs cc")]
fn generated_headers_have_the_layouts_of_both_oracles() {
    let accepted =
        |structs: &String| match Schema::parse(&format!("{}{structs}", generator::PRELUDE)) {
            Ok(_) => true,
            Err(error) if error.to_string().contains("compilers disagree") => false,
            Err(error) => panic!("{error}"),
        };
    let headers: Vec<_> = (0..400).map(generator::structs).filter(accepted).collect();
    assert!(headers.len() > 300, "only {} were accepted", headers.len());
    assert_all_agree(&(generator::PRELUDE.to_string() + &headers.concat()));
}

#[test]
fn known_packets_have_their_published_sizes() {
    let sizes = |header| -> Vec<_> {
        Schema::parse(header).unwrap().model().structs.iter().map(|def| def.size).collect()
    };
    assert_eq!(sizes(POSTS), [156, 64]);
    assert_eq!(sizes(TANKS)[1..], [4, 68, 172, 6, 16, 64]);
}

#[test]
fn the_built_in_create_packet_has_the_original_offsets() {
    let schema = Schema::tanks();
    let create = &schema.model().structs[schema.struct_index("player_create").unwrap()];
    let firsts = create
        .fields
        .iter()
        .filter(|field| !field.name.ends_with(['y', 'z']) || field.name == "turret_velocity");
    let offsets: Vec<_> = firsts.map(|field| field.offset).collect();
    assert_eq!(offsets, [0, 2, 4, 8, 12, 16, 20, 24, 28, 32, 36, 44, 56, 68, 80, 92, 104, 108]);
}
