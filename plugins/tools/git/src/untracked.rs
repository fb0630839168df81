//! New files that git does not track yet, written as additions. Git would need a process for each.

use std::collections::BTreeMap;

use file_common::{count, encoding};
use reeve_plugin::Result;
use reeve_plugin::files::{self, Kind};

use crate::changes::{Change, Changes};
use crate::command::fields;
use crate::names::shown;
use crate::repository::{Repository, literal};

/// Beyond these a file is only named: it is more likely a build's output than somebody's work.
const MAX_FILE_BYTES: u32 = 256 << 10;
const MAX_FILES: usize = 300;

/// What is in each folder that has been looked at. Only a listing tells a link from its target.
type Folders = BTreeMap<String, Vec<files::Entry>>;

pub fn add(repository: &Repository, changes: &mut Changes) -> Result<()> {
    let listed =
        repository.git.output(&["ls-files", "--others", "--exclude-standard", "-z", "--", &repository.pathspec])?;
    let names: Vec<&[u8]> = fields(&listed).collect();
    let verdicts = repository.may_read(&names)?;
    changes.has_withheld |= verdicts.contains(&false);
    let mut folders = Folders::new();
    for (index, (name, _)) in names.iter().zip(verdicts).filter(|(_, may_read)| *may_read).enumerate() {
        let path = repository.path_of(name);
        let text =
            if index < MAX_FILES { text_of(&path, &mut folders) } else { Err("not shown; give it as `path`".into()) };
        let [old, new] = ['a', 'b'].map(|side| shown(&format!("{side}/{path}")));
        let patch = &mut changes.patch;
        *patch += &format!("diff --git {old} {new}\nnew file, untracked");
        let lines = text.as_ref().ok().map(|text| text.lines().count());
        match text {
            Err(reason) => *patch += &format!(": {reason}\n"),
            Ok(text) if text.is_empty() => *patch += ": empty\n",
            Ok(text) => {
                *patch += &format!("\n--- /dev/null\n+++ {new}\n@@ -0,0 +1,{} @@\n", lines.unwrap_or_default());
                patch.extend(text.split_inclusive('\n').flat_map(|line| ["+", line]));
                patch.extend((!text.ends_with('\n')).then_some("\n\\ No newline at end of file\n"));
            }
        }
        changes.files.push(Change { path, kind: "untracked".into(), lines: lines.map(|lines| (lines as u64, 0)) });
    }
    Ok(())
}

/// Or what to say in its place.
fn text_of(path: &str, folders: &mut Folders) -> std::result::Result<String, String> {
    if path.ends_with('/') {
        return Err("a repository of its own; give it as `path`".into());
    }
    let folder = path.rsplit_once('/').map_or(".", |(folder, _)| folder);
    let list = || files::list(&literal(folder)).map(|listing| listing.entries).unwrap_or_default();
    match folders.entry(folder.into()).or_insert_with(list).iter().find(|entry| entry.path == path) {
        Some(entry) if entry.kind == Kind::Symlink => Err("a symbolic link".into()),
        Some(entry) if entry.size > MAX_FILE_BYTES.into() => {
            Err(format!("{}; use file_read", count(entry.size, "byte")))
        }
        Some(_) => {
            let chunk = files::peek(&literal(path), 0, MAX_FILE_BYTES).map_err(|error| error.message)?;
            Ok(encoding::decode(&chunk.bytes).ok_or("binary")?.0)
        }
        None => Err("not shown; use file_read".into()),
    }
}
