//! `file_find`.

use file_common::{count, names};
use reeve_plugin::files::{self, Selection};
use reeve_plugin::{Arguments, Output, Result};

const MAX_FILES: u32 = 500;

#[derive(Arguments)]
pub struct Find {
    /// A glob, such as *.rs or src/**/test_*.{py,js}
    #[argument(alias = "glob")]
    pattern: String,
    /// Folder to search. Default: the workspace.
    #[argument(alias = "file_path")]
    path: Option<String>,
}

pub fn file_find(Find { pattern, path }: Find) -> Result<Output> {
    let walk = |path: &str| {
        files::walk(&Selection { path: path.into(), glob: Some(pattern.clone()), limit: MAX_FILES, extra: None })
    };
    let (path, listing) = names::with_look_alike(&crate::or_workspace(path), walk)?;
    let found = listing.entries.len();
    let (mut text, is_cut) = crate::bounded(listing.entries.into_iter().map(|entry| entry.path));
    if is_cut || listing.truncated {
        text += "[There may be more. Narrow the pattern or the path.]";
    } else if found == 0 {
        text = format!(
            "No file in `{path}` matches {pattern}. The pattern must match a whole name, so put * around a part. \
             Git-ignored files are skipped; file_list shows them."
        );
    }
    Ok(Output::new(format!("Found {} for {pattern}", count(found, "file")), text))
}
