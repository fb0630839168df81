//! The changes to tracked files, as `git diff` gives them.

use std::collections::BTreeMap;

use reeve_plugin::Result;

use crate::command::{Printed, fields};
use crate::repository::Repository;
use crate::{names, safety};

pub struct Change {
    pub path: String,
    /// Such as `modified` or `renamed from a.rs`.
    pub kind: String,
    /// Added and removed. `None` for a file whose lines are not shown.
    pub lines: Option<(u64, u64)>,
}

#[derive(Default)]
pub struct Changes {
    pub files: Vec<Change>,
    pub patch: String,
    pub has_withheld: bool,
    /// The patch stops short of the last file.
    pub is_cut: bool,
}

/// `sides` are the arguments that say what to compare.
pub fn tracked(repository: &Repository, sides: &[&str], wants_patch: bool) -> Result<Changes> {
    let diff = |format: &[&str], exclusions: &[String]| {
        let common = ["diff", "-z", "--no-color", "--relative", "-O/dev/null"];
        let mut arguments = [&common, &safety::DIFF_OPTIONS[..], format, sides, &["--", &repository.pathspec]].concat();
        arguments.extend(exclusions.iter().map(String::as_str));
        repository.git.run(&arguments, None)
    };
    // Names first, as git gives up on reading a file that the sandbox masks.
    let listed = diff(&["--name-only", "--no-renames"], &[])?;
    if listed.code != Some(0) {
        return Err(explain(&listed));
    }
    let names: Vec<&[u8]> = fields(&listed.bytes).collect();
    let withheld = names.iter().zip(repository.may_read(&names)?).filter(|(_, may_read)| !may_read);
    let exclusions: Vec<String> = withheld.map(|(name, _)| names::exclusion(name)).collect();
    let has_withheld = !exclusions.is_empty();
    if exclusions.len() == names.len() {
        return Ok(Changes { has_withheld, ..Changes::default() });
    }

    let [old, new] =
        [("src", 'a'), ("dst", 'b')].map(|(end, side)| format!("--{end}-prefix={side}/{}", repository.lead));
    let format = ["--raw", "--numstat", "--find-renames", &old, &new, "--patch"];
    let printed = diff(&format[..format.len() - usize::from(!wants_patch)], &exclusions)?;
    let summary_bytes: usize = fields(&printed.bytes).map(|field| field.len() + 1).sum();
    let patch = printed.bytes.get(summary_bytes + 1..).unwrap_or_default();
    if printed.code != Some(0) && (printed.code.is_some() || patch.is_empty()) {
        return Err(printed.failure());
    }
    let (files, names) = summary(repository, &printed.bytes);
    if repository.may_read(&names)?.contains(&false) {
        return Err("The files changed while git compared them. Call again.".into());
    }
    let patch = with_whole_renames(&String::from_utf8_lossy(patch), &repository.lead);
    Ok(Changes { files, patch, has_withheld, is_cut: printed.code.is_none() })
}

fn explain(printed: &Printed) -> reeve_plugin::Error {
    match printed.complaint.contains("bad revision") {
        true => "`base` names no commit here. Give a branch, tag or hash that exists, such as main or origin/main; \
            `git branch -a` lists the branches. A first commit has no parent to compare with."
            .into(),
        false => printed.failure(),
    }
}

/// Reads the records of `--raw` and then those of `--numstat`. Also gives every name in them.
fn summary<'a>(repository: &Repository, bytes: &'a [u8]) -> (Vec<Change>, Vec<&'a [u8]>) {
    let (mut fields, mut files, mut names) = (fields(bytes), BTreeMap::new(), Vec::new());
    while let Some(field) = fields.next() {
        if field.starts_with(b":") {
            let letter = field.rsplit(|&byte| byte == b' ').next().and_then(<[u8]>::first);
            let origin = (letter == Some(&b'R')).then(|| fields.next()).flatten();
            let name = fields.next().unwrap_or_default();
            let kind = match origin {
                Some(origin) => format!("renamed from {}", names::shown(&repository.path_of(origin))),
                None => kind_of(letter.copied().unwrap_or_default()).into(),
            };
            names.extend(origin.into_iter().chain([name]));
            files.insert(name, Change { path: repository.path_of(name), kind, lines: None });
            continue;
        }
        let mut parts = field.splitn(3, |&byte| byte == b'\t');
        let mut number = || str::from_utf8(parts.next()?).ok()?.parse().ok();
        let lines = number().zip(number());
        let name = parts.next().filter(|name| !name.is_empty()).or_else(|| fields.nth(1));
        if let Some(change) = name.and_then(|name| files.get_mut(name)) {
            change.lines = lines;
        }
    }
    (files.into_values().collect(), names)
}

pub fn kind_of(letter: u8) -> &'static str {
    match letter {
        b'A' => "added",
        b'C' => "copied",
        b'D' => "deleted",
        b'R' => "renamed",
        b'T' => "type changed",
        b'U' => "conflicted",
        _ => "modified",
    }
}

/// These are the only paths in a patch that git gives no prefix.
fn with_whole_renames(patch: &str, lead: &str) -> String {
    let mut whole = String::with_capacity(patch.len());
    for line in patch.split_inclusive('\n') {
        let openings = ["rename from \"", "rename to \"", "rename from ", "rename to "];
        match openings.iter().find_map(|opening| Some([opening, lead, line.strip_prefix(opening)?])) {
            Some(parts) => whole.extend(parts),
            None => whole.push_str(line),
        }
    }
    whole
}
