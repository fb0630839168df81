//! `git_diff`.

use file_common::count;
use reeve_plugin::{Arguments, Output, Result};

use crate::changes::{self, Change, Changes};
use crate::repository::Repository;
use crate::{WITHHELD, names, page, revision, untracked};

/// Bound what one call costs in the model's context.
const PAGE_BYTES: usize = 40 << 10;
const SUMMARY_BYTES: usize = 6 << 10;

#[derive(Arguments)]
pub struct Diff {
    /// Only what is staged for the next commit.
    #[argument(alias = "cached")]
    staged: Option<bool>,
    /// A commit to compare the files with, in place of HEAD; or a range: a..b, main...HEAD for a branch's own commits, a^! for one commit.
    #[argument(alias = "revision")]
    base: Option<String>,
    /// Only this file, folder or glob.
    #[argument(alias = "file_path")]
    path: Option<String>,
    /// Only list the files, with how many lines changed.
    stat: Option<bool>,
    /// The line of the result to continue from.
    offset: Option<usize>,
}

pub fn git_diff(Diff { staged, base, path, stat, offset }: Diff) -> Result<Output> {
    let (is_staged, is_stat, first) = (staged == Some(true), stat == Some(true), offset.unwrap_or(1).max(1));
    let base = base.as_deref().map(str::trim).filter(|base| !["", "HEAD"].contains(base));
    let revision = base.map(revision::argument).transpose()?;
    let is_range = revision.as_deref().is_some_and(revision::is_range);
    if is_staged && is_range {
        return Err("A range compares two commits, so nothing in it is staged. Leave out `staged`.".into());
    }
    let repository = Repository::around(path)?;
    let sides = ["--cached", revision.as_deref().unwrap_or(repository.head)];
    let mut changes = changes::tracked(&repository, &sides[usize::from(!is_staged)..], !is_stat)?;
    if !is_staged && !is_range {
        untracked::add(&repository, &mut changes)?;
    }

    let subject = match (is_staged, base) {
        (false, None) => "uncommitted changes".into(),
        (true, None) => "staged changes".into(),
        (false, Some(range)) if is_range => format!("changes in {range}"),
        (false, Some(base)) => format!("changes since {base}"),
        (true, Some(base)) => format!("staged changes since {base}"),
    } + &repository.scope;
    let mut text =
        if changes.files.is_empty() { format!("No {subject}.\n") } else { present(&changes, is_stat, first)? };
    text.extend(changes.has_withheld.then_some(WITHHELD));
    Ok(Output::new(format!("Showed {subject} ({})", totals(&changes.files)), text))
}

fn present(Changes { files, patch, is_cut, .. }: &Changes, is_stat: bool, first: usize) -> Result<String> {
    let summary = format!("{}\n{}", totals(files), files.iter().map(describe).collect::<String>());
    let shown = page::of(if is_stat { &summary } else { patch }, first, PAGE_BYTES);
    if first > shown.total.max(1) {
        return Err(format!("`offset` is past the end: the result has {}.", count(shown.total, "line")).into());
    }
    let (has_more, mut text) = (shown.last < shown.total, String::new());
    if !is_stat && first == 1 && has_more {
        let overview = page::of(&summary, 1, SUMMARY_BYTES);
        text += &overview.text;
        text += if overview.last < overview.total { "[`stat` lists the other files.]\n\n" } else { "\n" };
    } else if !is_stat && first > 1 && !shown.text.starts_with("diff --git ") {
        let heading = patch.lines().take(first).filter(|line| line.starts_with("diff --git ")).last();
        text.extend(heading.map(|heading| format!("[Continues {heading}]\n")));
    }
    text += &shown.text;
    if has_more {
        let page::Page { last, total, .. } = shown;
        text += &format!("[Lines {first}-{last} of {total}. Call again with offset={}, or give a `path`.]\n", last + 1);
    }
    text.extend(is_cut.then_some("[The diff is too large to hold whole. Give a `path` for the later files.]\n"));
    Ok(text)
}

fn totals(files: &[Change]) -> String {
    let lines = files.iter().filter_map(|file| file.lines);
    let (added, removed) = lines.fold((0, 0), |sum, lines| (sum.0 + lines.0, sum.1 + lines.1));
    format!("{}, +{added} -{removed}", count(files.len(), "file"))
}

fn describe(Change { path, kind, lines }: &Change) -> String {
    let size = match lines {
        Some((added, removed)) => format!(", +{added} -{removed}"),
        None if kind == "untracked" => String::new(),
        None => ", binary".into(),
    };
    format!("{} ({kind}{size})\n", names::shown(path))
}
