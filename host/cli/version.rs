//! `reeve version`.

use serde_json::json;

use crate::exit::{Exit, Fatal, after_printing};
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<Exit, Fatal> {
    let version = env!("CARGO_PKG_VERSION");
    let printed = if arguments.json {
        output::json(&json!({"version": version}))
    } else {
        output::text(&format!("reeve {version}"))
    };
    after_printing(printed).map(|()| Exit::Done)
}
