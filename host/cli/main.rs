//! The `reeve` command.

mod exit;
mod output;
mod run;
mod session;
mod version;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use crate::exit::{Exit, Fatal};

/// A coding agent whose tools and model providers are sandboxed WebAssembly components.
#[derive(Parser)]
#[command(name = "reeve", version, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Do one task and exit
    Run(Box<run::Arguments>),
    /// List or delete stored sessions
    #[command(subcommand)]
    Session(session::Command),
    /// Print the version
    Version(version::Arguments),
}

#[derive(Args)]
struct Place {
    /// The folder to work in [default: the git root, else the current folder]
    #[arg(short, long, value_name = "DIR")]
    workspace: Option<PathBuf>,
}

impl Place {
    fn workspace(&self) -> Result<PathBuf, Fatal> {
        if let Some(workspace) = &self.workspace {
            return Ok(workspace.clone());
        }
        let current = std::env::current_dir();
        let current =
            current.map_err(|error| Fatal::usage(format!("the current folder is unusable: {error}; pass -w DIR")))?;
        Ok(reeve_engine::default_workspace(&current).into())
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    if std::env::var_os("REEVE_DEBUG").is_some_and(|value| value == "1") {
        output::show_debug_log();
    }
    let outcome = match cli.command {
        Command::Run(arguments) => run::run(*arguments),
        Command::Session(command) => session::run(command),
        Command::Version(arguments) => version::run(&arguments),
    };
    let exit: Exit = outcome.unwrap_or_else(|fatal| {
        output::error(&fatal.message);
        fatal.exit
    });
    exit.into()
}
