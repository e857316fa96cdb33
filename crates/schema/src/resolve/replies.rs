//! `@reply`, which makes an event a request.

use super::{role, versions};
use crate::annotation::{Tag, unbracketed};
use crate::c::{Header, Structure};
use crate::error::{Fault, suggest};
use crate::model::{Audience, Role, Version};

/// Each request, with the name of its reply.
pub struct Replies<'h>(Vec<(&'h Structure<'h>, &'h str)>);

impl<'h> Replies<'h> {
    /// A `@reply` that makes no sense is prose, with a warning.
    pub fn read(header: &'h Header, warnings: &mut Vec<Fault>) -> Self {
        let role_of = |structure| role::of(structure, &header.numbers).ok();
        let mut pairs = Vec::new();
        for request in &header.structs {
            let Some(remark) = request.remarks.iter().find(|it| it.tag == Some(Tag::Reply)) else {
                continue;
            };
            let name = remark.words.first().map_or("", |word| unbracketed(word.text));
            let reply = header.structs.iter().find(|it| it.name == name);
            let (why, fix) = match (role_of(request), reply.map(role_of)) {
                (Some(Role::Event { reliable: false, .. }), _) => {
                    ("a request is always reliable".into(), "remove `@unreliable`".into())
                }
                (Some(Role::Event { .. }), None) => {
                    let names = header.structs.iter().map(|it| it.name.as_str());
                    (
                        format!("there is no struct `{name}`"),
                        suggest(name, names, "name the struct that answers it"),
                    )
                }
                (Some(Role::Event { .. }), Some(Some(Role::Entity { .. }))) => {
                    (format!("`{name}` is an entity"), "name a plain struct, or an event".into())
                }
                (Some(Role::Event { .. }), _) => {
                    pairs.push((request, name));
                    continue;
                }
                _ => ("this is no event".into(), "add `@event`".to_owned()),
            };
            warnings.push(remark.span.fault(format!("{} is ignored: {why}", Tag::Reply), fix));
        }
        Self(pairs)
    }

    pub fn reply_to(&self, request: &Structure) -> Option<String> {
        self.0.iter().find(|(it, _)| it.name == request.name).map(|(_, reply)| (*reply).into())
    }

    /// The version that added a struct. A plain one that answers requests is as old as the first of them.
    pub fn since(&self, structure: &Structure) -> Version {
        let is_plain = structure.annotations.is_empty();
        let requests = self.0.iter().filter(|(_, reply)| is_plain && *reply == structure.name);
        let first = requests.map(|(request, _)| versions::of_struct(request)).min();
        first.unwrap_or_else(|| versions::of_struct(structure))
    }

    /// A plain struct that answers a request travels as an event. Neither is passed on to other clients.
    pub fn role_of(&self, structure: &Structure, declared: Role) -> Role {
        let is_reply =
            declared == Role::Record && self.0.iter().any(|(_, reply)| *reply == structure.name);
        match is_reply || self.reply_to(structure).is_some() {
            true => Role::Event { reliable: true, to: Audience::Server },
            false => declared,
        }
    }
}
