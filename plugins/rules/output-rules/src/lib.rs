//! The built-in output rules.

mod line;
mod log;
mod render;
mod rule;
mod rules;
mod shell;
mod stack;
#[cfg(test)]
mod tests;
mod text;
mod warnings;

use reeve_plugin::Result;
use reeve_plugin::rules::Call;

fn scripts(call: &Call) -> Vec<&str> {
    call.commands.iter().map(|command| command.text.as_str()).collect()
}

fn lines(call: &Call, text: &str, options: rules::lines::Options) -> Result<Option<String>> {
    rules::lines::apply(&scripts(call), text, options)
}

/// Exports the rule of each module under the module's name.
macro_rules! export {
    ($($name:ident),+) => {
        $(fn $name(call: &Call, text: &str, _: ()) -> Result<Option<String>> {
            Ok(rules::$name::RULE.apply(&scripts(call), text))
        })+

        #[cfg(test)]
        const RULES: &[(&str, rule::Rule)] = &[$((stringify!($name), rules::$name::RULE)),+];

        reeve_plugin::export_output_rules!($($name),+, lines);
    };
}

export!(install, cargo, go_test, pytest, jest, tsc, cc, maven, gradle);
