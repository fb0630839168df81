//! Applying hunks to a text. Lines that a hunk does not remove are copied from the file.

mod anchor;
mod document;
mod indent;
mod index;
mod locate;
mod miss;
mod place;
#[cfg(test)]
mod tests;

use std::ops::Range;

use self::document::{Document, Likeness};
use self::indent::Shift;
use self::place::Placed;
use crate::patch::{Hunk, Line, Mark};

pub struct Patched {
    pub text: String,
    /// Where each hunk's first change is in the old text, from 1.
    pub lines: Vec<usize>,
    /// Each place that was not found just as the patch gave it.
    pub notes: Vec<String>,
}

pub fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

pub fn patch(original: &str, hunks: &[Hunk]) -> Result<Patched, String> {
    let document = Document::new(original, hunks.iter().flat_map(|hunk| &hunk.lines).any(Line::is_crlf));
    let placed = place::all(&document, hunks)?;
    let mut writer = Writer { document: &document, text: String::with_capacity(original.len()), last_ending: "" };
    let (mut copied, mut ends_in_newline) = (0, original.is_empty() || original.ends_with('\n'));
    for one in &placed {
        writer.copy(copied..one.changed.start);
        writer.change(one).ok_or_else(|| {
            format!("hunk {} {}", one.number, miss::explain_indentation(&document, one.hunk, one.found.start))
        })?;
        copied = one.changed.end;
        if copied == document.len() {
            ends_in_newline = final_newline(one.hunk).unwrap_or(ends_in_newline);
        }
    }
    writer.copy(copied..document.len());
    let Writer { mut text, last_ending, .. } = writer;
    text.truncate(text.len() - if ends_in_newline { 0 } else { last_ending.len() });
    let lines = placed.iter().map(|one| one.changed.start + 1).collect();
    Ok(Patched { text, lines, notes: placed.iter().filter_map(note).collect() })
}

/// Whether the file is to end in a newline, if a hunk that changes its end says so.
fn final_newline(hunk: &Hunk) -> Option<bool> {
    let last_new = hunk.lines.iter().rfind(|line| line.mark != Mark::Removed);
    hunk.lines.iter().any(|line| line.is_unterminated).then(|| !last_new.is_some_and(|line| line.is_unterminated))
}

fn note(Placed { number, found, changed, doubt, .. }: &Placed) -> Option<String> {
    let looseness = match found.likeness {
        Likeness::Punctuation => Some("matches only if the style of quotes, dashes and spaces is ignored"),
        Likeness::Indentation => Some("is indented otherwise than the file, whose indentation was followed"),
        _ => None,
    };
    let reasons: Vec<&str> = doubt.as_deref().into_iter().chain(looseness).collect();
    (!reasons.is_empty())
        .then(|| format!("hunk {number} {}. Check line {}.", reasons.join(", and "), changed.start + 1))
}

/// Ends every line, the last too.
struct Writer<'a> {
    document: &'a Document<'a>,
    text: String,
    last_ending: &'static str,
}

impl Writer<'_> {
    fn push(&mut self, text: &str, ending: &'static str) {
        self.text.extend([text, ending]);
        self.last_ending = ending;
    }

    /// A last line without an ending follows the one before.
    fn ending_near(&self, index: usize) -> &'static str {
        let mut endings = (0..self.document.len().min(index + 1)).rev().map(|index| self.document.ending(index));
        endings.find(|ending| !ending.is_empty()).unwrap_or("\n")
    }

    fn copy(&mut self, lines: Range<usize>) {
        lines.for_each(|index| self.push(self.document.text(index), self.ending_near(index)));
    }

    /// `None` if there is no telling how to indent what it adds.
    fn change(&mut self, Placed { hunk, found, changed, .. }: &Placed) -> Option<()> {
        let shift = match found.likeness {
            Likeness::Indentation => Shift::find(self.document, hunk, found.start)?,
            _ => Shift::Keep,
        };
        let mut next = changed.start;
        for line in hunk.core().1 {
            match line.mark {
                Mark::Context => self.copy(next..next + 1),
                Mark::Removed => {}
                Mark::Added => {
                    let ending = match found.likeness {
                        _ if line.is_crlf() => "\r\n",
                        Likeness::Identical => "\n",
                        _ => self.ending_near(next.saturating_sub(1).max(found.start)),
                    };
                    self.push(&shift.line(line.text())?, ending);
                }
            }
            next += usize::from(line.mark != Mark::Added);
        }
        Some(())
    }
}
