//! `reeve config`.

use std::path::PathBuf;

use anstyle::Style;
use reeve_engine::Config;
use reeve_engine::admin::{ConfigFile, Setting};
use serde_json::json;

use crate::exit::{Exit, Fatal, after_printing};
use crate::flags::Sources;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print a key's value, and its source on stderr; exits 1 if it has none
    Get {
        key: String,
        #[command(flatten)]
        sources: Sources,
    },
    /// Set a key in your own file
    Set {
        /// Such as model, or providers.local.base_url
        key: String,
        /// As in TOML, though text needs no quotes
        #[arg(allow_hyphen_values = true)]
        value: String,
        #[command(flatten)]
        file: File,
    },
    /// Remove a key from your own file
    Unset {
        key: String,
        #[command(flatten)]
        file: File,
    },
    /// Print every setting in force, with its source
    List(Sources),
    /// Print where your own file is
    Path(File),
}

#[derive(clap::Args)]
struct File {
    /// Use this file in place of the home's config.toml
    #[arg(long, value_name = "FILE")]
    config_file: Option<PathBuf>,
}

impl File {
    fn locate(&self) -> Result<ConfigFile, Fatal> {
        ConfigFile::locate(self.config_file.as_deref()).map_err(Fatal::usage)
    }
}

pub fn run(Arguments { command, json }: Arguments) -> Result<Exit, Fatal> {
    let printed = match command {
        Command::Get { key, sources } => {
            let settings = sources.load(None)?.values(Some(&key)).map_err(Fatal::usage)?;
            if settings.is_empty() {
                Config::check_key(&key).map_err(Fatal::usage)?;
                return Err(Fatal::failed(format!("{key} is not set")));
            }
            match &settings[..] {
                _ if json => output::json(&settings),
                [Setting { key: found, value, source }] if found.len() <= key.len() => {
                    output::note(Style::new(), "from ", source);
                    output::text(&value.as_str().map_or_else(|| value.to_string(), String::from))
                }
                several => output::text(&table(several)),
            }
        }
        Command::List(sources) => {
            let settings = sources.load(None)?.values(None).map_err(Fatal::usage)?;
            if json { output::json(&settings) } else { output::text(&table(&settings)) }
        }
        Command::Set { key, value, file } => {
            return file.locate()?.set(&key, &value).map(|()| Exit::Done).map_err(Fatal::usage);
        }
        Command::Unset { key, file } => {
            let file = file.locate()?;
            if !file.unset(&key).map_err(Fatal::usage)? {
                Config::check_key(&key).map_err(Fatal::usage)?;
                output::warning(&format!("{} does not set {key}", file.path().display()));
            }
            Ok(())
        }
        Command::Path(file) => {
            let path = file.locate()?.path().display().to_string();
            if json { output::json(&json!({"path": path})) } else { output::text(&path) }
        }
    };
    after_printing(printed).map(|()| Exit::Done)
}

fn table(settings: &[Setting]) -> String {
    let row = |Setting { key, value, source }: &Setting| {
        [output::one_line(&format!("{key} = {value}")), format!("# {source}")]
    };
    output::table(settings.iter().map(row))
}
