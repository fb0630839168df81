//! `file_symbols` and `file_refs`. What a language looks like is data, in `lang-rules.toml`.

mod mask;
mod name;
mod outline;
mod refs;
mod report;
mod rules;
mod source;
mod survey;
mod symbols;

use crate::refs::file_refs;
use crate::symbols::file_symbols;

reeve_plugin::export_tools!(file_symbols, file_refs);
