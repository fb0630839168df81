//! The `*** Begin Patch` format.

use super::{Result, complaint, directive, hunk, names, precondition, sha256};
use crate::patch::{Hunk, Line, Mark, Operation, Section};

pub fn opens(line: &str) -> bool {
    is_begin(line) || file_header(line).is_some()
}

pub fn is_begin(line: &str) -> bool {
    is_marker(line, "Begin Patch")
}

pub fn is_end(line: &str) -> bool {
    is_marker(line, "End Patch")
}

fn is_marker(line: &str, words: &str) -> bool {
    line.starts_with("***") && line.trim().trim_matches(['*', ' ']).eq_ignore_ascii_case(words)
}

fn file_header(line: &str) -> Option<(Operation, &str)> {
    let kinds = [("Add File", Operation::Add), ("Update File", Operation::Update), ("Delete File", Operation::Delete)];
    kinds.into_iter().find_map(|(name, operation)| Some((operation, directive(line, name)?)))
}

pub fn sections<'a>(lines: &[&'a str], start: usize) -> Result<Vec<Section<'a>>> {
    // Models that have just written a new file's lines sometimes go on to mark this one too.
    let last = lines.iter().rposition(|line| !line.trim().is_empty());
    let marked_end = last.filter(|&at| lines[at].strip_prefix('+').is_some_and(is_end));
    let lines = &lines[..marked_end.unwrap_or(lines.len())];

    let (mut sections, mut at) = (Vec::<Section>::new(), start);
    let (mut is_in_file, mut awaits_end, mut has_ended) = (false, false, false);
    while let Some(&line) = lines.get(at) {
        let fail = |problem| Err(complaint(lines, at, problem));
        let path = |path| names::plain(path).ok_or_else(|| complaint(lines, at, "lacks a path."));
        let mut length = 1;
        if is_begin(line) || is_end(line) {
            (is_in_file, awaits_end, has_ended) = (false, is_begin(line), is_end(line));
        } else if let Some((operation, name)) = file_header(line) {
            sections.push(Section::new(path(name)?, operation));
            is_in_file = true;
        } else if let Some(section) = sections.last_mut().filter(|_| is_in_file) {
            if let Some(name) = directive(line, "Move to") {
                if section.operation != Operation::Update {
                    return fail("must come once, under `*** Update File:`.");
                }
                section.operation = Operation::MoveTo(path(name)?);
            } else if sha256(line).is_some() {
                section.sha256 = precondition(lines, at, section.hunks.is_empty(), &section.sha256)?;
            } else if is_marker(line, "End of File") {
                section.hunks.last_mut().into_iter().for_each(|hunk| hunk.is_at_end = true);
            } else if line.starts_with("*** ") {
                return fail("is unknown. Use Add File, Update File, Move to, Delete File or End Patch.");
            } else if section.operation == Operation::Add {
                length = new_file(section, lines, at)?;
            } else {
                length = change(section, &lines[at..]);
            }
        } else if line.starts_with(['+', '@']) || line.starts_with("*** ") || (!has_ended && line.starts_with('-')) {
            return fail("belongs to no file. Put `*** Update File: path` or `*** Add File: path` before it.");
        }
        at += length;
    }
    if awaits_end && marked_end.is_none() {
        return Err("The patch has no `*** End Patch`, so it may have been cut short. Send all of it.".into());
    }
    sections.iter_mut().for_each(|section| section.hunks.retain(|hunk| !hunk.lines.is_empty()));
    Ok(sections)
}

/// How many lines there are before the next directive, the first aside.
fn extent(lines: &[&str], also_ends: impl Fn(&str) -> bool) -> usize {
    let ends = |line: &&str| line.starts_with("*** ") || opens(line) || is_end(line) || also_ends(line);
    1 + lines[1..].iter().take_while(|line| !ends(line)).count()
}

/// Reads one hunk, and gives its length.
fn change<'a>(section: &mut Section<'a>, lines: &[&'a str]) -> usize {
    if let [old, new, next, ..] = lines
        && section.hunks.is_empty()
        && (old.starts_with("--- ") && new.starts_with("+++ ") && next.starts_with("@@"))
    {
        return 2;
    }
    let length = extent(lines, |line| line.starts_with("@@"));
    let header = hunk::header(lines[0]);
    let body = hunk::without_gap(&lines[usize::from(header.is_some())..length]);
    if header.is_some() || !body.is_empty() {
        hunk::push(&mut section.hunks, header, body);
    }
    length
}

/// Reads a new file's lines, and gives their number.
fn new_file<'a>(section: &mut Section<'a>, lines: &[&'a str], at: usize) -> Result<usize> {
    let length = extent(&lines[at..], |_| false);
    let start = at + usize::from(lines[at].starts_with("@@"));
    let body = hunk::without_gap(&lines[start..at + length]);
    let is_unmarked = |line: &&str| !(line.starts_with('+') || line.trim().is_empty() || hunk::is_newline_marker(line));
    let content = match body.iter().position(is_unmarked) {
        None => hunk::lines(body).into_iter().map(|line| Line { mark: Mark::Added, ..line }).collect(),
        Some(_) if !body.iter().any(|line| line.starts_with('+')) => {
            body.iter().map(|raw| Line { mark: Mark::Added, raw, is_unterminated: false }).collect()
        }
        Some(index) => {
            return Err(complaint(lines, start + index, "lacks its +. Each line of a new file begins with one."));
        }
    };
    if !body.is_empty() {
        section.hunks.push(Hunk { lines: content, ..Hunk::default() });
    }
    Ok(length)
}
