//! The derive macro of `reeve-plugin`, which re-exports and documents it.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Expr, ExprLit, Field, Fields, Lit, LitStr};

#[proc_macro_derive(Arguments, attributes(argument))]
pub fn derive_arguments(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(input as DeriveInput);
    expand(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let name = &input.ident;
    let fields = match &input.data {
        Data::Struct(data) if !matches!(data.fields, Fields::Unnamed(_)) => &data.fields,
        _ => return Err(syn::Error::new_spanned(name, "arguments must be a struct with named fields")),
    };
    let (mut schemas, mut readers) = (Vec::new(), Vec::new());
    for field in fields {
        let Some(ident) = &field.ident else { continue };
        let (key, ty) = (ident.unraw().to_string(), &field.ty);
        let (description, aliases) = (description(field), aliases(field)?);
        schemas.push(quote!(::reeve_plugin::__private::Field {
            name: #key,
            description: #description,
            schema: <#ty as ::reeve_plugin::Arguments>::SCHEMA,
        }));
        readers.push(quote!(#ident: ::reeve_plugin::__private::field(&mut fields, &[#key, #(#aliases),*])?));
    }
    Ok(quote! {
        impl ::reeve_plugin::Arguments for #name {
            const SCHEMA: &'static ::reeve_plugin::__private::Schema =
                &::reeve_plugin::__private::Schema::Object(&[#(#schemas),*]);

            #[allow(unused_mut, unused_variables)]
            fn from_json(
                value: ::reeve_plugin::serde_json::Value,
            ) -> ::core::result::Result<Self, ::std::string::String> {
                let mut fields = ::reeve_plugin::__private::object(value)?;
                ::core::result::Result::Ok(Self { #(#readers),* })
            }
        }
    })
}

/// The doc comment as one JSON string, or empty if there is none.
fn description(field: &Field) -> String {
    let lines: Vec<String> = field
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("doc"))
        .filter_map(|attribute| match &attribute.meta.require_name_value().ok()?.value {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
            _ => None,
        })
        .collect();
    if lines.is_empty() { String::new() } else { serde_json::Value::from(lines.join(" ")).to_string() }
}

fn aliases(field: &Field) -> syn::Result<Vec<LitStr>> {
    let mut aliases = Vec::new();
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("argument")) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("alias") {
                return Err(meta.error("expected `alias = \"name\"`"));
            }
            aliases.push(meta.value()?.parse()?);
            Ok(())
        })?;
    }
    Ok(aliases)
}
