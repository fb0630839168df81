//! `reeve dist`: the parts of a release that only the built binary can make. It is hidden, and not stable.

use std::io::Write;
use std::path::PathBuf;

use reeve_engine::admin;

use crate::exit::{Exit, Fatal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the built-ins' machine code, for `scripts/append-code`
    Code {
        /// [default: all]
        plugins: Vec<String>,
    },
    /// Write a manual page for each command
    Man { folder: PathBuf },
}

pub fn run(command: Command, reeve: clap::Command) -> Result<Exit, Fatal> {
    let written = match command {
        Command::Code { plugins } => {
            let mut stdout = std::io::stdout();
            stdout.write_all(&admin::precompile(&plugins)?).and_then(|()| stdout.flush())
        }
        Command::Man { folder } => clap_mangen::generate_to(reeve, folder),
    };
    written.map(|()| Exit::Done).map_err(|error| Fatal::failed(format!("cannot write the output: {error}")))
}
