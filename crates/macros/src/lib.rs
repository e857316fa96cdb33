//! Internal to Panzer: the `schema!` macro. Use it as `panzer::schema!`.

mod generate;
mod names;

use std::path::{Path, PathBuf};

use panzer_schema::Schema;
use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Ident, LitStr, Token, Visibility};

/// Makes a module of Rust structs from a C header, at compile time.
///
/// `schema!(pub mod game = "game.h")` looks for the header beside `Cargo.toml`, and then beside the
/// calling file. A mistake in it is a compile error. The module holds:
///
/// - `schema()`, which returns the header as a `Schema`;
/// - each enum constant and `#define`d number;
/// - each struct, named in CamelCase, with public fields and a `Default` that follows `@default`.
///
/// A `#[derive(..)]` before `mod` goes on every struct, beside `Debug`, `Clone`, `Copy` and `PartialEq`.
#[proc_macro]
pub fn schema(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let request = syn::parse_macro_input!(input as Request);
    let package = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    let caller = proc_macro::Span::call_site().local_file();
    let folders: Vec<_> =
        package.as_deref().into_iter().chain(caller.as_deref().and_then(Path::parent)).collect();
    let fail = |message| syn::Error::new(request.header.span(), message).into_compile_error();
    expand(&request, &folders).unwrap_or_else(fail).into()
}

/// `pub mod game = "game.h"`
struct Request {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    module: Ident,
    header: LitStr,
}

impl Parse for Request {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let attributes = input.call(Attribute::parse_outer)?;
        let visibility = input.parse()?;
        input.parse::<Token![mod]>()?;
        let module = input.parse()?;
        input.parse::<Token![=]>()?;
        let header = input.parse()?;
        input.parse::<Option<Token![;]>>()?;
        Ok(Self { attributes, visibility, module, header })
    }
}

fn expand(request: &Request, folders: &[&Path]) -> Result<TokenStream, String> {
    let Request { attributes, visibility, module, header } = request;
    let path = locate(&header.value(), folders)?;
    // The compiler puts its own "error: " in front.
    let schema =
        Schema::load(&path).map_err(|error| error.to_string().replacen("error: ", "", 1))?;
    let (derives, attributes): (Vec<_>, Vec<_>) =
        attributes.iter().partition(|it| it.path().is_ident("derive"));
    let items =
        generate::items(&schema, &extra_derives(&derives).map_err(|error| error.to_string())?)?;
    // A derive may be named as the caller has imported it.
    let imports = (!derives.is_empty()).then(|| quote! { #[allow(unused_imports)] use super::*; });
    let path = path.to_str().ok_or("the header's path is not UTF-8")?;
    let doc = format!("The structs and constants of `{}`.", header.value());
    Ok(quote! {
        #(#attributes)*
        #[doc = #doc]
        #[allow(dead_code, non_camel_case_types, non_snake_case, non_upper_case_globals, unreachable_pub)]
        #[allow(clippy::all, clippy::pedantic)]
        #visibility mod #module {
            #imports

            /// The schema that these structs come from.
            pub fn schema() -> ::panzer::Schema {
                // Including the header also makes Cargo rebuild when it changes.
                static __PARSED: ::std::sync::LazyLock<::panzer::Schema> = ::std::sync::LazyLock::new(|| {
                    ::panzer::Schema::from_bytes(#header, ::core::include_bytes!(#path))
                        .expect("the header was checked when it was compiled")
                });
                ::core::clone::Clone::clone(&*__PARSED)
            }

            #items
        }
    })
}

/// The traits in these attributes that a struct does not have anyway.
fn extra_derives(attributes: &[&Attribute]) -> syn::Result<Vec<syn::Path>> {
    let mut paths = Vec::new();
    for attribute in attributes {
        paths.extend(
            attribute.parse_args_with(Punctuated::<syn::Path, Token![,]>::parse_terminated)?,
        );
    }
    paths.retain(|path| {
        !["Debug", "Clone", "Copy", "PartialEq", "Default"].iter().any(|it| path.is_ident(it))
    });
    Ok(paths)
}

fn locate(header: &str, folders: &[&Path]) -> Result<PathBuf, String> {
    let candidates =
        folders.iter().filter_map(|folder| std::path::absolute(folder.join(header)).ok());
    candidates.clone().find(|path| path.is_file()).ok_or_else(|| {
        let tried: Vec<_> = candidates.map(|path| path.display().to_string()).collect();
        format!("cannot find `{header}`: looked for {}", tried.join(" and "))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error_for(header: Option<&str>) -> String {
        let folder = tempfile::tempdir().unwrap();
        if let Some(header) = header {
            std::fs::write(folder.path().join("game.h"), header).unwrap();
        }
        let request = syn::parse_quote!(mod game = "game.h");
        expand(&request, &[folder.path()]).unwrap_err()
    }

    #[test]
    fn a_missing_header_says_where_it_was_sought() {
        assert!(error_for(None).starts_with("cannot find `game.h`: looked for "));
    }

    #[test]
    fn a_mistake_keeps_its_place_and_fix() {
        let error = error_for(Some("struct a {\n  long x;\n};"));
        assert!(error.starts_with("the size of `long`"), "{error}");
        assert!(error.contains("game.h:2:3") && error.contains("int32_t"), "{error}");
    }

    #[test]
    fn a_struct_that_cannot_travel_is_a_stand_in_that_says_why() {
        let schema = Schema::parse("struct a { int x; }; struct list { char *p; };").unwrap();
        let items = generate::items(&schema, &[]).unwrap().to_string();
        assert!(items.contains("`list` cannot be used: a pointer cannot travel"), "{items}");
    }

    #[test]
    fn names_that_collide_in_rust_are_refused() {
        for (header, expected) in [
            (
                "struct a_b { int x; }; struct AB { int x; }; struct aB { int x; };",
                "`a_b` and `aB` would both be `AB`",
            ),
            ("struct a { int self, self_; };", "`self` and `self_` would both be `self_`"),
            ("enum { schema }; struct a { int x; };", "`schema()` and `schema` would both be"),
        ] {
            let error = error_for(Some(header));
            assert!(error.contains(expected), "{error}");
        }
    }
}
