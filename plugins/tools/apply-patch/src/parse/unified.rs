//! Unified diffs, as git and `diff -u` write them and as models imitate them.

use super::cut::{self, Ending};
use super::draft::Draft;
use super::{Result, complaint, envelope, hunk, names, precondition, sha256};
use crate::patch::{Hunk, Section};

pub fn opens(lines: &[&str]) -> bool {
    has_names(lines) || lines.first().is_some_and(|line| line.starts_with("diff --git ") || is_binary_notice(line))
}

fn has_names(lines: &[&str]) -> bool {
    matches!(lines, [old, new, ..] if old.starts_with("--- ") && new.starts_with("+++ "))
}

fn is_binary_notice(line: &str) -> bool {
    line == "GIT binary patch" || (line.starts_with("Binary files ") && line.trim_end().ends_with(" differ"))
}

pub fn sections<'a>(lines: &[&'a str], start: usize, is_closed: bool) -> Result<Vec<Section<'a>>> {
    let (mut drafts, mut at, mut is_in_mail) = (Vec::<Draft>::new(), start, false);
    while let Some(&line) = lines.get(at) {
        let fail = |problem| Err(complaint(lines, at, problem));
        let mut length = 1;
        if is_binary_notice(line) {
            return fail("is for a binary file, and patches hold only text. Leave it out, and use a command.");
        } else if let Some(pair) = line.strip_prefix("diff --git ") {
            let pair = names::pair(pair);
            let prefixes = pair.as_ref().and_then(|(old, new)| names::prefixes(old, new));
            let (old, new) = pair.unzip();
            drafts.push(Draft { start: at, old, new, prefixes, ..Draft::default() });
            is_in_mail = false;
        } else if has_names(&lines[at..]) {
            let [old, new] = [line, lines[at + 1]].map(|line| names::side(&line[4..]));
            let continues = |draft: &mut Draft| !draft.has_names && draft.hunks.is_empty() && draft.is_of(&old, &new);
            let mut draft = drafts.pop_if(continues).unwrap_or(Draft { start: at, ..Draft::default() });
            (draft.old, draft.new, draft.is_dated_missing) = (old.path, new.path, new.is_dated_missing);
            drafts.push(Draft { has_names: true, ..draft });
            (length, is_in_mail) = (2, false);
        } else if let Some(draft) = drafts.last_mut().filter(|_| !is_in_mail) {
            let is_bare_hunk = draft.has_names && draft.hunks.is_empty() && line.starts_with([' ', '+', '-']);
            if line.starts_with("@@") || is_bare_hunk {
                length = read_hunk(&mut draft.hunks, &lines[at..]);
                // A deletion is checked against the whole file anyway.
                if at + length == lines.len() && draft.new.is_some() {
                    match cut::ending(&lines[at..], is_closed) {
                        Ending::Whole => {}
                        Ending::Doubtful => draft.may_be_cut = true,
                        Ending::Cut => {
                            return fail(
                                "announces more lines than follow it, so the patch may have been cut short. Send all \
                                 of it, or correct the counts.",
                            );
                        }
                    }
                }
            } else if sha256(line).is_some() {
                draft.sha256 = precondition(lines, at, draft.hunks.is_empty(), &draft.sha256)?;
            } else if is_signature(&lines[at..]) {
                is_in_mail = true;
            } else if line.starts_with("*** ") || line.starts_with(['+', '-']) {
                return fail("is no part of a unified diff here. Each file needs `--- old`, `+++ new` and `@@`.");
            } else if draft.hunks.is_empty() {
                draft.note(line);
            }
        }
        at += length;
    }
    drafts.into_iter().map(|draft| draft.finish(lines)).collect()
}

/// What `git format-patch` ends a commit with: `-- ` and its version.
fn is_signature(lines: &[&str]) -> bool {
    matches!(lines, ["-- ", version, ..] if version.starts_with(|first: char| first.is_ascii_digit()))
}

/// Reads one hunk, and gives its length. Its counts are trusted only if they leave nothing over.
fn read_hunk<'a>(hunks: &mut Vec<Hunk<'a>>, lines: &[&'a str]) -> usize {
    let header = hunk::header(lines[0]);
    let skipped = usize::from(header.is_some());
    let rest = &lines[skipped..];
    let counted = header.as_ref().and_then(|header| counted_length(rest, header.counts?)).filter(|&length| {
        let after = &rest[length..];
        !after[..open_length(after)].iter().any(|line| line.starts_with(['+', '-', ' ']) && !line.trim().is_empty())
    });
    let length = counted.unwrap_or_else(|| open_length(rest));
    hunk::push(hunks, header, if counted.is_some() { &rest[..length] } else { hunk::without_gap(&rest[..length]) });
    (skipped + length).max(1)
}

fn counted_length(lines: &[&str], (mut old, mut new): (usize, usize)) -> Option<usize> {
    let (mut at, mut has_context) = (0, false);
    while old > 0 || new > 0 {
        let line = lines.get(at)?;
        // Counts that are each one too high would take in the next file's names.
        if has_context && has_names(&lines[at..]) && lines.get(at + 2).is_some_and(|next| next.starts_with("@@")) {
            return None;
        }
        // Once for each run of empty lines.
        let ends_hunk = || {
            let next = || lines[at..].iter().find(|line| !line.is_empty());
            (at == 0 || !lines[at - 1].is_empty()) && next().is_none_or(|next| !next.starts_with([' ', '+', '-']))
        };
        match line.as_bytes().first() {
            Some(b'-') => old = old.checked_sub(1)?,
            Some(b'+') => new = new.checked_sub(1)?,
            Some(b' ') => (old, new, has_context) = (old.checked_sub(1)?, new.checked_sub(1)?, true),
            None if ends_hunk() => return None,
            None => (old, new) = (old.checked_sub(1)?, new.checked_sub(1)?),
            Some(_) if hunk::is_newline_marker(line) => {}
            Some(_) => return None,
        }
        at += 1;
    }
    Some(at + usize::from(lines.get(at).is_some_and(|line| hunk::is_newline_marker(line))))
}

/// How many lines there are before the next header of any kind.
fn open_length(lines: &[&str]) -> usize {
    let ends = |at: &usize| {
        let (line, rest) = (lines[*at], &lines[*at..]);
        let is_header = ["@@", "diff -", "Index: ", "Only in ", "*** "].iter().any(|start| line.starts_with(start));
        is_header || opens(rest) || is_signature(rest) || envelope::opens(line)
    };
    (0..lines.len()).find(ends).unwrap_or(lines.len())
}
