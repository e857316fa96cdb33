//! `@reply`, which makes an event a request.

use super::role;
use crate::annotation::{Tag, unbracketed};
use crate::c::{Header, Structure};
use crate::error::{Fault, suggest};
use crate::model::{Audience, Role};

/// Each request's name, with that of its reply.
pub struct Replies<'h>(Vec<(&'h str, &'h str)>);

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
                    pairs.push((request.name.as_str(), name));
                    continue;
                }
                _ => ("this is no event".into(), "add `@event`".to_owned()),
            };
            warnings.push(remark.span.fault(format!("{} is ignored: {why}", Tag::Reply), fix));
        }
        Self(pairs)
    }

    pub fn reply_to(&self, request: &Structure) -> Option<String> {
        self.0.iter().find(|(name, _)| *name == request.name).map(|(_, reply)| (*reply).into())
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
