//! Indenting added lines as the file does, when the hunk's own indentation is off.

use super::document::Document;
use super::indent_of;
use crate::patch::{Hunk, Mark};

const TAB_WIDTHS: [usize; 3] = [4, 2, 8];

/// Turns the patch's indentation into the file's.
pub enum Shift<'a> {
    Keep,
    Add(&'a str),
    Drop(&'a str),
    SpacesToTabs(usize),
    TabsToSpaces(usize),
}

impl<'a> Shift<'a> {
    /// The one rule that explains every old line of the hunk at `start`, if there is one.
    pub fn find(document: &Document<'a>, hunk: &Hunk<'a>, start: usize) -> Option<Self> {
        let lines = hunk.old().zip(start..).filter(|(line, _)| !line.raw.trim().is_empty());
        let pairs: Vec<_> =
            lines.map(|(line, at)| (line.mark, indent_of(line.raw), indent_of(document.text(at)))).collect();
        let differing = || pairs.iter().filter(|(_, given, actual)| given != actual);
        // Context that was pasted without its mark has lost a space to it.
        let lost_mark =
            differing().all(|&(mark, given, actual)| mark == Mark::Context && actual.strip_prefix(' ') == Some(given));
        let Some(&(_, given, actual)) = differing().next().filter(|_| !lost_mark) else { return Some(Self::Keep) };

        let rules = TAB_WIDTHS.into_iter().flat_map(|width| [Self::SpacesToTabs(width), Self::TabsToSpaces(width)]);
        let mut rules =
            rules.chain(actual.strip_suffix(given).map(Self::Add)).chain(given.strip_suffix(actual).map(Self::Drop));
        let rule =
            rules.find(|rule| pairs.iter().all(|(_, given, actual)| rule.apply(given).as_deref() == Some(actual)));
        rule.or_else(|| hunk.marked(Mark::Added).all(|line| line.raw.trim().is_empty()).then_some(Self::Keep))
    }

    /// `None` if the line has less indentation than is to be dropped.
    pub fn line(&self, text: &str) -> Option<String> {
        let indent = indent_of(text);
        if indent.len() == text.len() { Some(text.into()) } else { Some(self.apply(indent)? + &text[indent.len()..]) }
    }

    fn apply(&self, indent: &str) -> Option<String> {
        Some(match *self {
            Self::Keep => indent.into(),
            Self::Add(more) => [more, indent].concat(),
            Self::Drop(excess) => indent.strip_prefix(excess)?.into(),
            Self::SpacesToTabs(width) => indent.replace(&" ".repeat(width), "\t"),
            Self::TabsToSpaces(width) => indent.replace('\t', &" ".repeat(width)),
        })
    }
}
