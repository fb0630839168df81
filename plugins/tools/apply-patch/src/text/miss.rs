//! Says why a hunk did not match, so that the model's second try is right.

use file_common::closest::{best_alignment, indentation, numbered, squeezed, without_line_numbers};

use super::document::Document;
use crate::parse::excerpt;
use crate::patch::{Hunk, Line, Mark};
use crate::placeholder;

/// The hunk may have left lines out, so the real ones run on further.
const EXTRA_LINES: usize = 2;
/// Of a long hunk, only so much is shown before the first line that differs.
const LEAD_LINES: usize = 10;

pub fn explain(document: &Document, hunk: &Hunk) -> String {
    let lines: Vec<&str> = (0..document.len()).map(|index| document.text(index)).collect();
    let wanted: Vec<&str> = hunk.old().map(Line::text).collect();
    let is_missing = |text: &str| lines.iter().all(|line| line.trim() != text.trim());
    if let Some(gap) = wanted.iter().find(|text| placeholder::may_skip_lines(text) && is_missing(text)) {
        return format!(
            "has the placeholder `{}` for lines of the file. Write them out, or begin a new hunk there with @@.",
            excerpt(gap)
        );
    }
    if without_line_numbers(&wanted).is_some_and(|bare| !bare.lines().any(is_missing)) {
        return "includes line numbers from file_read. Leave out each number and the tab after it.".into();
    }
    let new: Vec<&Line> = hunk.lines.iter().filter(|line| line.mark != Mark::Removed).collect();
    let applied = match document.matches(&new).first().filter(|_| new.iter().any(|line| line.raw.trim().len() > 1)) {
        Some(found) => format!(" Its result is at line {}, so it may have been applied already.", found.start + 1),
        None => String::new(),
    };
    let Some(start) = best_alignment(&lines, &wanted) else {
        return format!("was not found.{applied} Read the file again and copy its lines exactly.");
    };
    let differs = |index: &usize| lines.get(start + index).is_none_or(|line| line.trim() != wanted[*index].trim());
    let first = (0..wanted.len()).find(differs).unwrap_or(0);
    let detail = match lines.get(start + first) {
        None => "the file ends".into(),
        Some(line) if squeezed(line) == squeezed(wanted[first]) => {
            format!("line {} is spaced otherwise", start + first + 1)
        }
        Some(_) => format!("line {} differs", start + first + 1),
    };
    let from = start + first.saturating_sub(LEAD_LINES);
    format!(
        "was not found: {detail} where it has `{}`.{applied} Copy exactly from the closest lines:{}",
        excerpt(wanted[first]),
        numbered(&lines[from..lines.len().min(start + wanted.len() + EXTRA_LINES)], from)
    )
}

pub fn explain_indentation(document: &Document, hunk: &Hunk, start: usize) -> String {
    let actual: Vec<&str> = hunk.old().zip(start..).map(|(_, index)| document.text(index)).collect();
    format!(
        "is indented otherwise than the file, which uses {}. Copy exactly from the closest lines:{}",
        indentation(&actual),
        numbered(&actual, start)
    )
}
