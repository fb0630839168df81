//! Recursive deletes.

use std::path::PathBuf;

use super::{Part, Script};

/// With none but these, `find` selects every file.
const UNSELECTIVE: &[&str] = &[
    "-delete",
    "-depth",
    "-mindepth",
    "-maxdepth",
    "-L",
    "-H",
    "-P",
    "-r",
    "-type",
    "-xdev",
    "-print",
    "-exec",
    "-rf",
    "-f",
];

impl Script {
    /// What it may delete with all that is beneath: each as a folder that `cd` led to, and a path
    /// from there. Either may begin with `~`.
    pub fn recursive_deletes(&self) -> Vec<(PathBuf, PathBuf)> {
        let targets = |part: &Part| {
            operands(part)
                .into_iter()
                .filter_map(whole_folder)
                .map(|path| (part.folder.to_path_buf(), path))
                .collect::<Vec<_>>()
        };
        self.commands().found.iter().flat_map(targets).collect()
    }
}

fn operands(part: &Part) -> Vec<&str> {
    let words = || part.words.iter().skip(1).map(|word| word.text.as_str());
    let options = || words().filter(|word| word.starts_with('-'));
    let is_recursive = |option: &str| match option.strip_prefix("--") {
        Some(long) => !long.is_empty() && "recursive".starts_with(long),
        None => option.contains(['r', 'R']),
    };
    match part.program() {
        "rm" if options().any(is_recursive) => words().filter(|word| !word.starts_with('-')).collect(),
        "find"
            if words().any(|word| word == "-delete" || word == "rm")
                && options().all(|option| UNSELECTIVE.contains(&option)) =>
        {
            if words().zip(words().skip(1)).any(|pair| pair.0 == "-type" && !matches!(pair.1, "f" | "d")) {
                return Vec::new();
            }
            let named: Vec<&str> = words()
                .skip_while(|word| matches!(*word, "-L" | "-H" | "-P"))
                .take_while(|word| !word.starts_with('-'))
                .collect();
            if named.is_empty() { vec!["."] } else { named }
        }
        _ => Vec::new(),
    }
}

/// `a/*` empties `a`, which is as bad as deleting it.
fn whole_folder(operand: &str) -> Option<PathBuf> {
    let mut path = PathBuf::from(operand);
    while path
        .file_name()
        .is_some_and(|name| matches!(name.to_str(), Some("*" | "**" | ".*" | "{*,.*}" | "{.*,*}" | "{,.}*")))
    {
        path.set_file_name(".");
        path = path.components().collect();
    }
    (!operand.is_empty()).then_some(path)
}
