//! `apply_patch`: works out every file's new content in memory, then asks for one list of changes.

mod parse;
mod patch;
mod perform;
mod placeholder;
mod stage;
mod text;

use file_common::count;
use reeve_plugin::files::{self, ErrorKind};
use reeve_plugin::{Arguments, Error, Output, Result};

use crate::patch::Section;
use crate::perform::Done;
use crate::stage::Stage;

/// Several problems at once save the model round trips, but each may show dozens of lines.
const REPORTED_PROBLEMS: usize = 3;

#[derive(Arguments)]
struct Patch {
    #[argument(alias = "input")]
    patch: String,
}

fn apply_patch(Patch { patch }: Patch) -> Result<Output> {
    let unapplied = |problem: String| Error::new(format!("No file was changed. {problem}"));
    let sections = parse::sections(&patch).map_err(unapplied)?;
    let mut stage = Stage::default();
    let done = stage_all(&mut stage, &sections).map_err(unapplied)?;
    let (changes, notes) = stage.into_changes().map_err(|error| unapplied(error.to_string()))?;
    let notes = done.iter().flat_map(|done| &done.notes).chain(&notes);
    let notes: String = notes.map(|note| format!("\nNote: {note}")).collect();
    if changes.is_empty() {
        return Err(unapplied(format!("The patch leaves every file as it is. Mark changes with - and +.{notes}")));
    }
    files::apply(&changes).map_err(|error| match error.kind {
        ErrorKind::Stale => Error::new(error.message + " Read it again with file_read, then redo the patch."),
        // After a failure of the disk, only the host knows whether all was put back.
        ErrorKind::Other(_) => Error::from(error),
        _ => unapplied(error.message),
    })?;

    let title = match &done[..] {
        [only] => only.summary.clone(),
        _ => format!("Patched {}", count(distinct_files(&sections), "file")),
    };
    let summaries: Vec<_> = done.iter().map(|done| format!("{}.", done.summary)).collect();
    Ok(Output::new(title, summaries.join("\n") + &notes))
}

fn stage_all(stage: &mut Stage, sections: &[Section]) -> std::result::Result<Vec<Done>, String> {
    let (mut done, mut problems, mut spoiled) = (Vec::new(), Vec::new(), Vec::new());
    for section in sections {
        // What builds on a failed section would only fail because of it.
        if section.paths().any(|path| spoiled.contains(&path)) {
            continue;
        }
        match perform::section(stage, section, sections) {
            Ok(one) => done.push(one),
            Err(problem) => {
                problems.push(problem.to_string());
                spoiled.extend(section.paths());
                if problems.len() == REPORTED_PROBLEMS {
                    break;
                }
            }
        }
    }
    if problems.is_empty() { Ok(done) } else { Err(problems.join("\n\n")) }
}

fn distinct_files(sections: &[Section]) -> usize {
    let is_first = |(index, section): &(usize, &Section)| sections[..*index].iter().all(|it| it.path != section.path);
    sections.iter().enumerate().filter(is_first).count()
}

reeve_plugin::export_tools!(apply_patch);
