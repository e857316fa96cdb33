//! A schema's structs as TypeScript, for `panzer check --typescript`.

use panzer::internal::schema::model::{Element, Field, LeafType, Model, Role, Scalar, StructDef};

/// The module's text. A struct's interface has its name in upper camel case, unless that is taken.
pub fn types(model: &Model) -> String {
    let mut names = vec!["Game".to_owned()];
    for def in &model.structs {
        let mut name = upper_camel_case(&def.name);
        while names.contains(&name) {
            name.push('_');
        }
        names.push(name);
    }
    let structs = || model.structs.iter().zip(&names[1..]);
    let interfaces = structs().map(|(def, name)| interface(def, name, &names[1..]));
    let those = |has_role: fn(&Role) -> bool| {
        let chosen = structs().filter(|(def, _)| has_role(&def.role));
        chosen.map(|(def, name)| format!("    {}: {name};\n", def.name)).collect::<String>()
    };
    let reply = |def: &StructDef| {
        let index = model.index_of(def.traits.reply.as_ref()?)?;
        Some(format!("    {}: {};\n", def.name, names[1 + index]))
    };
    let constants = model.constants.iter().map(|it| format!("    {}: {};\n", it.name, it.literal));
    let game = [
        ("structs", those(|_| true)),
        ("entities", those(|role| matches!(role, Role::Entity { .. }))),
        ("events", those(|role| matches!(role, Role::Event { .. }))),
        ("replies", model.structs.iter().filter_map(reply).collect()),
        ("constants", constants.collect()),
    ];
    let game = game.map(|(name, members)| format!("  {name}: {{\n{members}  }};\n")).concat();
    format!(
        "// Made by `panzer check --typescript`. Use it as `await schema<Game>(header)`.\n\n\
         {}export interface Game {{\n{game}}}",
        interfaces.collect::<String>()
    )
}

fn interface(def: &StructDef, name: &str, names: &[String]) -> String {
    let fields = def.fields.iter().map(|field| {
        let access = if is_the_servers(def, field) { "readonly " } else { "" };
        format!("  {access}{}: {};\n", field.name, type_of(field, names))
    });
    format!("export interface {name} {{\n{}}}\n\n", fields.collect::<String>())
}

/// Whether a client may write nothing in a field.
fn is_the_servers(def: &StructDef, field: &Field) -> bool {
    let is_in_it =
        |leaf: &usize| def.leaves[*leaf].path.split(['.', '[']).next() == Some(&field.name);
    let mut groups = def.groups.iter().filter(|it| it.leaves.iter().any(is_in_it)).peekable();
    groups.peek().is_some() && groups.all(|group| group.server)
}

fn type_of(field: &Field, names: &[String]) -> String {
    let element = match field.element {
        Element::Struct(index) => &names[index],
        Element::Leaf(LeafType::Text(_)) => "string",
        Element::Leaf(LeafType::Number(Scalar::Bool)) => "boolean",
        Element::Leaf(LeafType::Number(Scalar::I64 | Scalar::U64)) if field.bits.is_none() => {
            if field.lengths.is_empty() {
                "number | bigint"
            } else {
                "(number | bigint)"
            }
        }
        Element::Leaf(LeafType::Number(_)) => "number",
    };
    format!("{element}{}", "[]".repeat(field.lengths.len()))
}

fn upper_camel_case(name: &str) -> String {
    let word = |word: &str| word[..1].to_ascii_uppercase() + &word[1..];
    let name: String = name.split('_').filter(|word| !word.is_empty()).map(word).collect();
    if name.starts_with(|it: char| it.is_ascii_alphabetic()) { name } else { format!("_{name}") }
}
