//! The tools that change files.

mod edit;
mod miss;
mod newlines;
mod remove;
mod write;

use reeve_plugin::files::{self, Action, Change, ErrorKind, Expect};

use crate::edit::file_edit;
use crate::remove::file_remove;
use crate::write::file_write;

fn apply(path: &str, expect: Expect, action: Action) -> Result<(), files::Error> {
    files::apply(&[Change { path: path.into(), expect, action }]).map_err(|mut error| {
        if error.kind == ErrorKind::Stale {
            error.message += " Read it again with file_read, then redo your change on top of what is there.";
        }
        error
    })
}

reeve_plugin::export_tools!(file_edit, file_write, file_remove);
