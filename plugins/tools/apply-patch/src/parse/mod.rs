//! From the text that a model sent to sections. Lenient in form, but no change is ever skipped.

mod cut;
mod draft;
mod envelope;
mod hunk;
mod names;
mod unified;

use crate::patch::Section;

type Result<T> = std::result::Result<T, String>;

const QUOTED_CHARACTERS: usize = 100;
/// The host changes no more paths at once, and each section is compared with all before it.
const MAX_SECTIONS: usize = 2000;

pub fn sections(patch: &str) -> Result<Vec<Section<'_>>> {
    let mut lines: Vec<&str> = patch.trim_start_matches('\u{feff}').split_terminator('\n').collect();
    let opens = |at: &usize| envelope::opens(lines[*at].trim_start()) || unified::opens(&lines[*at..]);
    let Some(start) = (0..lines.len()).find(opens) else {
        return Err("The patch names no file. Begin with `*** Begin Patch` and `*** Update File: path`, \
            or with `--- a/path` and `+++ b/path`."
            .into());
    };
    // A CR or an indent on the first header is how the patch travelled, and not part of any file.
    let (is_crlf, indent) = (lines[start].ends_with('\r'), crate::text::indent_of(lines[start]));
    for line in &mut lines {
        *line = line.strip_suffix('\r').filter(|_| is_crlf).unwrap_or(line);
        *line = line.strip_prefix(indent).unwrap_or(line);
    }
    if let Some(at) = lines[..start].iter().position(|line| line.starts_with("@@") || sha256(line).is_some()) {
        return Err(complaint(&lines, at, "comes before any file's header. Put it under one."));
    }
    let is_wrapped = unwrap(&mut lines, start);

    let first = (start..lines.len()).find(|&at| !lines[at].trim().is_empty() && !envelope::is_begin(lines[at]));
    let sections = match first.filter(|&at| unified::opens(&lines[at..])) {
        Some(first) => {
            let end = lines.iter().rposition(|line| !line.trim().is_empty()).filter(|&at| envelope::is_end(lines[at]));
            unified::sections(&lines[..end.unwrap_or(lines.len())], first, is_wrapped || end.is_some())?
        }
        None => envelope::sections(&lines, start)?,
    };
    if sections.is_empty() {
        return Err("The patch is empty. Give at least one file to add, update or delete.".into());
    }
    if sections.len() > MAX_SECTIONS {
        return Err(format!("A patch has at most {MAX_SECTIONS} files. Split it."));
    }
    Ok(sections)
}

/// Cuts off the end of a code fence or a here-document that was opened before `start`, and says if it did.
fn unwrap(lines: &mut Vec<&str>, start: usize) -> bool {
    let closer = lines[..start].iter().rev().find_map(|line| match line.split_once("<<") {
        Some((_, word)) => word.split(['-', '\'', '"', ' ']).find(|word| !word.is_empty()),
        None => line.starts_with("```").then(|| &line[..line.len() - line.trim_start_matches('`').len()]),
    });
    let end = lines.iter().rposition(|line| Some(line.trim_end()) == closer).filter(|&end| end > start);
    let is_of_patch = |line: &&str| line.starts_with('+') || line.starts_with("@@") || line.starts_with("*** ");
    let end = end.filter(|&end| !lines[end..].iter().any(is_of_patch));
    lines.truncate(end.unwrap_or(lines.len()));
    end.is_some()
}

/// The value of a `*** Name: value` line.
fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let (found, value) = line.strip_prefix("***")?.split_once(':')?;
    found.trim().eq_ignore_ascii_case(name).then(|| value.trim().trim_end_matches(" ***"))
}

fn sha256(line: &str) -> Option<&str> {
    directive(line, "SHA-256").or_else(|| directive(line, "SHA256"))
}

/// Takes the precondition on line `at` for a section that has no hunk yet.
fn precondition(lines: &[&str], at: usize, is_in_header: bool, earlier: &Option<String>) -> Result<Option<String>> {
    let hex = sha256(lines[at]).unwrap_or_default().trim_start_matches("sha256:");
    let problem = if !is_in_header || earlier.is_some() {
        "is out of place. Put one such line straight under the header of the file that it is for."
    } else if hex.len() != 64 || !hex.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        "needs the 64 hexadecimal digits that sha256sum prints."
    } else {
        return Ok(Some(hex.to_ascii_lowercase()));
    };
    Err(complaint(lines, at, problem))
}

fn complaint(lines: &[&str], at: usize, problem: &str) -> String {
    format!("Line {} of the patch, `{}`, {problem}", at + 1, excerpt(lines[at]))
}

pub fn excerpt(line: &str) -> String {
    line.trim().chars().take(QUOTED_CHARACTERS).collect()
}
