//! Says why `old_string` did not match, so that the model's second try is right.

use file_common::closest::{best_alignment, indentation, numbered, squeezed, without_line_numbers};

pub fn explain(text: &str, old: &str, new: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let wanted: Vec<&str> = old.trim_matches('\n').lines().collect();
    if let Some(bare) = without_line_numbers(&wanted)
        && text.contains(&bare)
    {
        return "old_string includes line numbers from file_read. Leave out each number and the tab after it.".into();
    }
    let Some(start) = best_alignment(&lines, &wanted) else {
        let applied = !new.trim().is_empty() && text.contains(new);
        let note = if applied { " new_string is already there, so the edit may have been made." } else { "" };
        return format!("old_string was not found.{note} Read the file again and copy the text exactly.");
    };
    let actual = &lines[start..lines.len().min(start + wanted.len())];
    let same = |key: fn(&str) -> String| actual.iter().map(|line| key(line)).eq(wanted.iter().map(|line| key(line)));
    let problem = if same(|line| line.trim_end().into()) || !same(|line| line.trim().into()) {
        if same(squeezed) { "matches only if whitespace is ignored" } else { "was not found" }.to_owned()
    } else {
        format!("was not found because the indentation differs: the file uses {}", indentation(actual))
    };
    format!("old_string {problem}. Copy it exactly from the closest lines:{}", numbered(actual, start))
}
