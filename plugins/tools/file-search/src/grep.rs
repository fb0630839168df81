//! `file_grep`.

use file_common::{count, names};
use reeve_plugin::files::{self, Line, Query, Selection};
use reeve_plugin::{Arguments, Output, Result};

const MAX_MATCHES: u32 = 200;

#[derive(Arguments)]
pub struct Grep {
    pattern: String,
    /// File or folder to search. Default: the workspace.
    #[argument(alias = "file_path")]
    path: Option<String>,
    /// Only files that match, such as *.rs
    glob: Option<String>,
    ignore_case: Option<bool>,
    /// Lines to show around each match.
    context: Option<u32>,
}

pub fn file_grep(Grep { pattern, path, glob, ignore_case, context }: Grep) -> Result<Output> {
    let query = Query {
        pattern: pattern.clone(),
        ignore_case: ignore_case.unwrap_or(false),
        context: context.unwrap_or(0),
        extra: None,
    };
    let glob = glob.filter(|glob| !glob.is_empty());
    let search = |path: &str| {
        files::search(&Selection { path: path.into(), glob: glob.clone(), limit: MAX_MATCHES, extra: None }, &query)
    };
    let (path, matches) = names::with_look_alike(&crate::or_workspace(path), search)?;

    let lines = || matches.files.iter().flat_map(|file| file.lines.iter().map(move |line| (&file.path, line)));
    let found = lines().filter(|(_, line)| line.is_match).count();
    let (mut text, is_cut) = crate::bounded(lines().map(|(path, line)| describe(path, line)));
    if is_cut || matches.truncated {
        text += "[There may be more. Narrow the pattern, the path or the glob.]";
    } else if found == 0 {
        text = format!(
            "No matches for {pattern} in `{path}`. Binary files are skipped, and git-ignored ones unless given as the path."
        );
    }
    Ok(Output::new(format!("Searched for {pattern} ({})", count(found, "match")), text))
}

fn describe(path: &str, line: &Line) -> String {
    let mark = if line.is_match { ':' } else { '-' };
    let omitted = |bytes: u64| if bytes == 0 { String::new() } else { format!("[…{bytes} bytes…]") };
    let (before, after) = (omitted(line.bytes_before), omitted(line.bytes_after));
    format!("{path}{mark}{}{mark}{before}{}{after}", line.number, line.text)
}
