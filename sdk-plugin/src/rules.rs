//! Nudge rules, which tell when a turn has stopped too early, and output rules, which shorten results.
//!
//! A rule has no authority. Its last argument is what the user has configured for it: any
//! [`Arguments`] type, or `()`. A key that is not one of its fields is an error.
//!
//! ```
//! use reeve_plugin::Result;
//! use reeve_plugin::rules::{Call, Turn};
//!
//! fn no_todo(turn: &Turn, _: ()) -> Result<Option<String>> {
//!     Ok(turn.answer.contains("TODO").then(|| "Your answer leaves a TODO. Do it now.".into()))
//! }
//!
//! fn quiet(_: &Call, text: &str, _: ()) -> Result<Option<String>> {
//!     Ok(Some(text.split_inclusive('\n').filter(|line| !line.starts_with("DEBUG")).collect()))
//! }
//!
//! reeve_plugin::export_nudge_rules!(no_todo);
//! reeve_plugin::export_output_rules!(quiet);
//! ```

use serde_json::{Map, Value};

pub use crate::bindings::nudge::reeve::plugin::observed::{Call, Command, Turn};
use crate::schema::Schema;
use crate::{Arguments, Result, log};

/// Calls a rule with the user's JSON.
#[doc(hidden)]
pub fn apply<O: Arguments>(
    options: &str,
    rule: impl FnOnce(O) -> Result<Option<String>>,
) -> std::result::Result<Option<String>, String> {
    log::report_panics();
    let options: Map<String, Value> = serde_json::from_str(options).map_err(|error| error.to_string())?;
    if let Schema::Object(fields) = O::SCHEMA
        && let Some(key) = options.keys().find(|key| fields.iter().all(|field| field.name != *key))
    {
        let known: Vec<&str> = fields.iter().map(|field| field.name).chain(["enabled", "use"]).collect();
        return Err(format!("it has no option `{key}`; there are {}", known.join(", ")));
    }
    let options = O::from_json(options.into());
    rule(options.map_err(|problem| format!("its option {problem}"))?).map_err(|error| error.to_string())
}

/// Exports functions as the `[[nudge_rules]]` of the same names in `plugin.toml`, and embeds that manifest.
#[macro_export]
macro_rules! export_nudge_rules {
    ($($rule:ident),+ $(,)?) => {
        $crate::__embed_manifest!();

        const _: () = {
            #[allow(dead_code)]
            struct Rules;

            impl $crate::__private::nudge_bindings::exports::reeve::plugin::nudge::Guest for Rules {
                // Only the component calls it, and a native build would report the rules as unused.
                #[allow(dead_code)]
                fn check(
                    name: String,
                    options: String,
                    turn: $crate::rules::Turn,
                ) -> ::core::result::Result<Option<String>, String> {
                    match name.as_str() {
                        $(stringify!($rule) => $crate::rules::apply(&options, |options| $rule(&turn, options)),)+
                        _ => Err("the code does not export it".into()),
                    }
                }
            }

            #[cfg(target_family = "wasm")]
            $crate::__private::nudge_bindings::export_nudge_world!(
                Rules with_types_in $crate::__private::nudge_bindings
            );
        };
    };
}

/// Exports functions as the `[[output_rules]]` of the same names in `plugin.toml`, and embeds that manifest.
#[macro_export]
macro_rules! export_output_rules {
    ($($rule:ident),+ $(,)?) => {
        $crate::__embed_manifest!();

        const _: () = {
            #[allow(dead_code)]
            struct Rules;

            impl $crate::__private::output_bindings::exports::reeve::plugin::output::Guest for Rules {
                // Only the component calls it, and a native build would report the rules as unused.
                #[allow(dead_code)]
                fn shorten(
                    name: String,
                    options: String,
                    call: $crate::rules::Call,
                    text: String,
                ) -> ::core::result::Result<Option<String>, String> {
                    match name.as_str() {
                        $(stringify!($rule) => $crate::rules::apply(&options, |options| $rule(&call, &text, options)),)+
                        _ => Err("the code does not export it".into()),
                    }
                }
            }

            #[cfg(target_family = "wasm")]
            $crate::__private::output_bindings::export_output_world!(
                Rules with_types_in $crate::__private::output_bindings
            );
        };
    };
}
