//! A file's lines, and how closely a patch's line resembles one.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use super::indent_of;
use super::index::Index;
use crate::patch::Line;

/// To index a file takes about as long as to look through it this often.
const SCANS_BEFORE_INDEX: usize = 16;

/// From the closest to the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// Down to the line ending, in a patch that spells those out.
    Identical,
    Exact,
    TrailingSpace,
    Punctuation,
    Indentation,
}

/// Where a hunk's old lines are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match {
    pub start: usize,
    pub likeness: Likeness,
}

pub struct Document<'a> {
    /// With their endings.
    lines: Vec<&'a str>,
    /// The patch has a CR somewhere, so a line without one may mean LF.
    has_explicit_endings: bool,
    /// One for each line. Only a hunk that is not where it says needs them.
    hashes: OnceCell<Vec<u32>>,
    searches: Cell<usize>,
    index: OnceCell<Index>,
}

impl<'a> Document<'a> {
    pub fn new(text: &'a str, has_explicit_endings: bool) -> Self {
        let (hashes, searches, index) = Default::default();
        Self { lines: text.split_inclusive('\n').collect(), has_explicit_endings, hashes, searches, index }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn text(&self, index: usize) -> &'a str {
        let line = self.lines[index];
        &line[..line.len() - self.ending(index).len()]
    }

    pub fn ending(&self, index: usize) -> &'static str {
        ["\r\n", "\n"].into_iter().find(|ending| self.lines[index].ends_with(ending)).unwrap_or("")
    }

    pub fn match_at(&self, wanted: &[&Line], start: usize) -> Option<Match> {
        start.checked_add(wanted.len()).filter(|&end| end <= self.len())?;
        let closest = if self.has_explicit_endings { Likeness::Identical } else { Likeness::Exact };
        let mut pairs = wanted.iter().zip(start..);
        let likeness = pairs.try_fold(closest, |worst, (line, index)| Some(worst.max(self.likeness(line, index)?)))?;
        Some(Match { start, likeness })
    }

    /// Every place, in order. `wanted` is not empty.
    pub fn matches(&self, wanted: &[&Line]) -> Vec<Match> {
        let rarest = self.index_for_search().and_then(|index| {
            let lines = wanted.iter().zip(0..).filter_map(|(line, offset)| Some((index.lines(line.raw)?, offset)));
            lines.min_by_key(|(lines, _)| lines.len())
        });
        if let Some((lines, offset)) = rarest {
            return lines.filter_map(|line| self.match_at(wanted, line.checked_sub(offset)?)).collect();
        }
        let hashes = self.hashes.get_or_init(|| self.lines.iter().map(|line| loose_hash(line)).collect());
        let pattern: Vec<u32> = wanted.iter().map(|line| loose_hash(line.raw)).collect();
        let windows = hashes.windows(pattern.len().max(1)).enumerate();
        windows.filter(|(_, window)| *window == pattern).filter_map(|(start, _)| self.match_at(wanted, start)).collect()
    }

    /// The lines of `range` that may have the words of `text`, in order.
    pub fn lines_to_search(&self, text: &str, range: Range<usize>) -> Vec<usize> {
        match self.index_for_search().and_then(|index| index.lines(text)) {
            Some(lines) if lines.len() < range.len() => lines.filter(|line| range.contains(line)).collect(),
            _ => range.collect(),
        }
    }

    fn index_for_search(&self) -> Option<&Index> {
        self.searches.update(|searches| searches + 1);
        (self.searches.get() > SCANS_BEFORE_INDEX).then(|| self.index.get_or_init(|| Index::new(&self.lines)))
    }

    fn likeness(&self, line: &Line, index: usize) -> Option<Likeness> {
        let (wanted, actual) = (line.text(), self.text(index));
        if wanted == actual {
            let is_identical = line.is_crlf() == (self.ending(index) == "\r\n");
            Some(if is_identical { Likeness::Identical } else { Likeness::Exact })
        } else if wanted.trim_end() == actual.trim_end() {
            Some(Likeness::TrailingSpace)
        } else if loose(wanted).eq(loose(actual)) {
            Some(if indent_of(wanted) == indent_of(actual) { Likeness::Punctuation } else { Likeness::Indentation })
        } else {
            None
        }
    }
}

/// A line without its margins, and with ASCII for the typography that models do not reproduce.
fn loose(line: &str) -> impl Iterator<Item = char> {
    line.trim_start_matches('\u{feff}').trim().chars().map(|character| match character {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201f}' => '"',
        space if !space.is_ascii() && space.is_whitespace() => ' ',
        other => other,
    })
}

fn loose_hash(line: &str) -> u32 {
    loose(line).fold(0, |hash: u32, character| hash.wrapping_mul(31).wrapping_add(character.into()))
}
