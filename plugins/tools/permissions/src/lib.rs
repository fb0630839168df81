//! `request_permissions`.

use reeve_plugin::ask::{self, Access, Duration, FolderRequest};
use reeve_plugin::{Arguments, Error, Output, Result};

#[derive(Arguments)]
struct Request {
    #[argument(alias = "file_path")]
    path: String,
    /// read (default) or write
    access: Option<String>,
    /// turn (default) or session
    scope: Option<String>,
    /// One sentence for the user.
    reason: String,
}

fn request_permissions(Request { path, access, scope, reason }: Request) -> Result<Output> {
    let (access, verb) = match access.as_deref() {
        None | Some("read") => (Access::Read, "read"),
        Some("write") => (Access::Write, "read and write"),
        Some(_) => return Err(Error::new("`access` must be read or write.")),
    };
    let (duration, noun) = match scope.as_deref() {
        None | Some("turn") => (Duration::Turn, "turn"),
        Some("session") => (Duration::Session, "session"),
        Some(_) => return Err(Error::new("`scope` must be turn or session.")),
    };
    let folder = ask::add_folder(&FolderRequest { path, access, duration, reason, extra: None }).map_err(Error::new)?;
    Ok(Output::new(
        format!("Added {folder} ({verb})"),
        format!("You may {verb} in {folder} for the rest of this {noun}."),
    ))
}

reeve_plugin::export_tools!(request_permissions);
