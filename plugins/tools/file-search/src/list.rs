//! `file_list`.

use file_common::{count, names};
use reeve_plugin::files::{self, Entry, Kind};
use reeve_plugin::{Arguments, Output, Result};

#[derive(Arguments)]
pub struct List {
    /// Default: the workspace.
    #[argument(alias = "file_path")]
    path: Option<String>,
}

pub fn file_list(List { path }: List) -> Result<Output> {
    let (path, listing) = names::with_look_alike(&crate::or_workspace(path), files::list)?;
    let (mut text, is_cut) = crate::bounded(listing.entries.iter().map(describe));
    if listing.entries.is_empty() {
        text += "[The folder is empty.]";
    } else if is_cut || listing.truncated {
        text += "[There are more. Use file_find with a pattern to see the ones you need.]";
    }
    Ok(Output::new(format!("Listed {path} ({})", count(listing.entries.len(), "item")), text))
}

fn describe(entry: &Entry) -> String {
    let name = entry.path.rsplit('/').next().unwrap_or(&entry.path);
    match entry.kind {
        Kind::Directory => format!("{name}/"),
        Kind::File => format!("{name} ({})", count(entry.size, "byte")),
        Kind::Symlink => format!("{name} (link)"),
        Kind::Special => format!("{name} (special file)"),
    }
}
