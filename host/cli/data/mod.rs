//! `reeve data`.

mod meter;
mod words;

use std::path::PathBuf;
use std::time::Duration;

use reeve_engine::Error;
use reeve_engine::admin::data::{Data, Keep};
use serde::Serialize;

use self::meter::Meter;
use crate::exit::{Exit, Fatal, after_printing, print};
use crate::interrupt::Interrupt;
use crate::{output, threads};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what takes room in Reeve's home
    Usage(Format),
    /// Check the database, and make it as small as it can be
    Vacuum(Format),
    /// List old sessions, and with --apply delete them. Pinned and running ones stay
    Gc {
        #[command(flatten)]
        age: Age,
        /// Delete what is listed
        #[arg(long)]
        apply: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Write a verified archive of the home, without its keys. Sessions may be running
    Backup {
        /// The archive to write, a .tar.gz
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// Replace that file if it exists
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Make the home what a backup holds, after backing up what is there. Keys stay
    Restore {
        /// An archive that `reeve data backup` wrote
        file: PathBuf,
        /// Verify it and list what would change, and change nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        format: Format,
    },
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Age {
    /// Those with no turn for so long, as in 90d or 12h
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    older_than: Option<Duration>,
    /// Chats with no turn for 180 days, and other sessions with none for 30
    #[arg(long)]
    retention: bool,
}

#[derive(clap::Args)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    // Somebody who means months would lose nearly every session.
    if text.strip_suffix('m').is_some_and(|number| number.trim().parse::<f64>().is_ok()) {
        return Err("`m` could be minutes or months; write 6min or 6months");
    }
    humantime::parse_duration(text).map_err(|_| "give a number with a unit, as in 90d, 12h or 6months")
}

pub fn run(command: Command) -> Result<Exit, Fatal> {
    let (data, meter) = (Data::locate()?, || Meter::new(Interrupt::default()));
    match command {
        Command::Usage(format) => format.print(&data.usage()?, words::usage),
        Command::Vacuum(format) => {
            let vacuumed = data.vacuum(&meter())?;
            format.print(&vacuumed, words::vacuumed)
        }
        Command::Gc { age, apply, format } => {
            let collected = data.collect(age.older_than.map_or(Keep::ByRetention, Keep::For), apply, &meter())?;
            format.print(&collected, words::collected)
        }
        Command::Backup { output, force, format } => {
            format.print(&tidily(|meter| data.back_up(&output, force, meter))?, words::backed_up)
        }
        Command::Restore { file, dry_run, format } => {
            let restore = if dry_run { Data::rehearse } else { Data::restore };
            format.print(&tidily(|meter| restore(&data, &file, meter))?, words::restored)
        }
    }
}

/// A signal makes the work fail, and so remove its temporary files.
fn tidily<T>(work: impl FnOnce(&Meter) -> Result<T, Error>) -> Result<T, Fatal> {
    let (runtime, interrupt) = (threads::runtime()?, Interrupt::default());
    runtime.block_on(async { interrupt.on_signals() }).map_err(Fatal::failed)?;
    let result = work(&Meter::new(interrupt.clone()));
    result.map_err(|error| Fatal { exit: interrupt.cause().unwrap_or(Exit::Usage), message: error.to_string() })
}

impl Format {
    fn print<T: Serialize>(&self, report: &T, words: fn(&T) -> String) -> Result<Exit, Fatal> {
        if self.json { after_printing(output::json(report)).map(|()| Exit::Done) } else { print(&words(report)) }
    }
}
