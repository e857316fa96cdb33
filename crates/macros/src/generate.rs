//! The Rust items for a schema's constants and structs.
//!
//! Paths are absolute and locals start with `__`, so that no name in a header can shadow them.

use panzer_schema::Schema;
use panzer_schema::model::{
    BitField, Constant, Element, Field, LeafType, Model, Scalar, StructDef,
};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

use crate::names::Namespace;

/// Every constant and struct, or the reason why Rust cannot name them all.
pub fn items(schema: &Schema, derives: &[syn::Path]) -> Result<TokenStream, String> {
    let model = schema.model();
    let mut items = constants(model)?;
    let mut types = Namespace::default();
    let names = model
        .structs
        .iter()
        .map(|def| types.structure(&def.name))
        .collect::<Result<Vec<_>, _>>()?;
    for (def, name) in model.structs.iter().zip(&names) {
        items.extend(structure(def, name, &names, derives)?);
    }
    for (c_name, reason) in schema.set_aside() {
        items.extend(types.structure(c_name).ok().map(|name| stand_in(c_name, &name, reason)));
    }
    Ok(items)
}

/// Takes the place of a type that cannot travel, so that naming it shows the reason.
fn stand_in(c_name: &str, name: &Ident, reason: &str) -> TokenStream {
    let note = format!("`{c_name}` cannot be used: {reason}");
    quote! { #[doc(hidden)] #[deprecated(note = #note)] pub struct #name(()); }
}

fn constants(model: &Model) -> Result<TokenStream, String> {
    let mut values = Namespace::default();
    values.claim("schema()", "schema".into())?;
    let constant = |constant: &Constant| {
        let (name, ty) = (values.value(&constant.name)?, primitive(constant.scalar));
        let doc = format!("The header's `{}`.", constant.name);
        let value: TokenStream = constant.literal.parse().map_err(|_| &constant.literal)?;
        Ok(quote! {
            #[doc = #doc]
            pub const #name: #ty = #value;
        })
    };
    model.constants.iter().map(constant).collect()
}

fn structure(
    def: &StructDef,
    name: &Ident,
    structs: &[Ident],
    derives: &[syn::Path],
) -> Result<TokenStream, String> {
    let mut namespace = Namespace::default();
    let fields = def
        .fields
        .iter()
        .map(|field| namespace.value(&field.name))
        .collect::<Result<Vec<_>, _>>()?;
    let docs =
        def.fields.iter().map(|field| format!("`{}`, at byte {} in C.", field.name, field.offset));
    let types = def.fields.iter().map(|field| field_type(field, structs));
    let (reads, writes): (Vec<_>, Vec<_>) =
        def.fields.iter().zip(&fields).map(|(field, name)| access(field, name)).unzip();
    let (c_name, size, defaults) = (&def.name, def.size, Literal::byte_string(&def.defaults));
    let doc = format!("The header's `{c_name}`.");
    Ok(quote! {
        #[doc = #doc]
        #[derive(Debug, Clone, Copy, PartialEq, #(#derives),*)]
        pub struct #name {
            #(#[doc = #docs] pub #fields: #types,)*
        }

        impl ::core::default::Default for #name {
            fn default() -> Self {
                <Self as ::panzer::Struct>::read_bytes(#defaults)
            }
        }

        impl ::panzer::Struct for #name {
            const NAME: &'static str = #c_name;
            const SIZE: usize = #size;

            fn read_bytes(__bytes: &[u8]) -> Self {
                Self { #(#fields: #reads,)* }
            }
        }

        impl ::panzer::Encode for #name {
            fn struct_name(&self) -> &str {
                #c_name
            }

            fn struct_size(&self) -> usize {
                #size
            }

            fn write_bytes(&self, __bytes: &mut [u8]) -> ::core::result::Result<(), ::panzer::RecordError> {
                #(#writes?;)*
                ::core::result::Result::Ok(())
            }
        }
    })
}

fn primitive(scalar: Scalar) -> Ident {
    format_ident!("{}", format!("{scalar:?}").to_lowercase())
}

fn field_type(field: &Field, structs: &[Ident]) -> TokenStream {
    let element = match field.element {
        Element::Leaf(LeafType::Number(scalar)) => primitive(scalar).into_token_stream(),
        Element::Leaf(LeafType::Text(length)) => quote!(::panzer::Text<#length>),
        Element::Struct(index) => structs[index].to_token_stream(),
    };
    field.lengths.iter().rev().fold(element, |inner, length| quote!([#inner; #length]))
}

/// The expressions that read and write a field.
fn access(field: &Field, name: &Ident) -> (TokenStream, TokenStream) {
    let internal = quote!(::panzer::internal::schema);
    let Field { name: c_name, offset, .. } = field;
    let bytes = quote!(__bytes[#offset..]);
    let (Some(BitField { shift, width }), Element::Leaf(LeafType::Number(scalar))) =
        (field.bits, field.element)
    else {
        let member = quote!(#internal::codec::Member);
        return (quote!(#member::read(&#bytes)), quote!(#member::write(&self.#name, &mut #bytes)));
    };
    let (variant, ty) = (format_ident!("{}", format!("{scalar:?}")), primitive(scalar));
    let bits =
        quote!(#internal::codec::Bits::new(#internal::model::Scalar::#variant, #shift, #width));
    let convert = if scalar == Scalar::Bool { quote!(!= 0) } else { quote!(as #ty) };
    (
        quote!(#bits.read(&#bytes) #convert),
        quote!(#bits.write(#c_name, self.#name as i128, &mut #bytes)),
    )
}
