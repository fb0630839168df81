//! `reeve inspect export`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use reeve_engine::Sessions;
use reeve_report::export::export;

use super::{create, unwritable};
use crate::exit::{Exit, Fatal, after_printing};
use crate::flags::Place;
use crate::{output, session};

#[derive(clap::Args)]
pub struct Arguments {
    /// A session's id, a unique start of it, or `latest` [default: the whole home]
    #[arg(value_name = "SESSION")]
    names: Vec<String>,
    /// Write to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print one JSON object on each line, as it always does
    #[arg(long = "json")]
    _json: bool,
    #[command(flatten)]
    place: Place,
}

pub fn run(Arguments { names, output: file, place, .. }: Arguments) -> Result<Exit, Fatal> {
    let sessions = Sessions::open()?;
    let find = |name: &String| session::find(&sessions, name, &place.workspace()?);
    let found = names.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    let ids: Vec<&str> = found.iter().map(|session| session.id.as_str()).collect();
    let mut sink = BufWriter::new(match &file {
        Some(path) => Box::new(create(path)?) as Box<dyn Write>,
        None => Box::new(io::stdout().lock()),
    });
    let mut written = Ok(());
    export(&sessions, (!ids.is_empty()).then_some(&ids[..]), &mut |line| {
        written = output::json_line(line).and_then(|line| sink.write_all(line.as_bytes()));
        written.is_ok()
    })?;
    let written = written.and_then(|()| sink.flush());
    match file {
        Some(path) => written.map_err(|error| unwritable(&path, &error)),
        None => after_printing(written),
    }
    .map(|()| Exit::Done)
}
