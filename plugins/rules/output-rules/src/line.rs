//! A line of output, and what a rule decided about it.

/// What becomes of a line. The three middle kinds stay unless the result would be too long.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Keep,
    /// Kept, and marked as standing for a message that an earlier line gives in full.
    Again,
    /// The rest of a long message, or the line of source that failed. Goes last.
    Detail,
    /// Helps with a failure but is not its name, message or location.
    Context,
    /// The middle of something long. Goes first, and leaves a mark in its place.
    Bulk,
    Drop(Noise),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Noise {
    PassingTest,
    PassingSuite,
    PassingOutput,
    EmptySuite,
    Warning,
    Note,
    Frame,
    Source,
    Repeat,
    Package,
    Progress,
    Matched,
    /// Given up to make room.
    Trimmed,
    /// `Bulk` that was given up.
    Gap,
    /// Decoration, or the rest of something that its first line counts.
    Uncounted,
}

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub text: &'a str,
    pub fate: Fate,
}

/// Room for a message with its expected and actual values.
const MESSAGE_LINES: usize = 3;
const PRINTED_HEAD: usize = 5;
const PRINTED_TAIL: usize = 15;

impl<'a> Line<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, fate: if text.trim().is_empty() { Fate::Context } else { Fate::Keep } }
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub fn is_dropped(&self) -> bool {
        matches!(self.fate, Fate::Drop(_))
    }

    pub fn omit(&mut self, noise: Noise) {
        self.fate = Fate::Drop(noise);
    }
}

pub fn mark(lines: &mut [Line], fate: Fate) {
    lines.iter_mut().for_each(|line| line.fate = fate);
}

/// Drops lines that count as one thing.
pub fn omit_as_one(lines: &mut [Line], noise: Noise) {
    mark(lines, Fate::Drop(Noise::Uncounted));
    if let Some(first) = lines.first_mut() {
        first.omit(noise);
    }
}

/// Marks a failure's message, whose start is never given up.
pub fn message(lines: &mut [Line]) {
    for (index, line) in lines.iter_mut().filter(|line| !line.is_blank()).enumerate() {
        line.fate = if index < MESSAGE_LINES { Fate::Keep } else { Fate::Detail };
    }
}

/// Marks what a test printed.
pub fn printed(lines: &mut [Line]) {
    mark(lines, Fate::Context);
    if let Some(middle) = lines.get_mut(PRINTED_HEAD..lines.len().saturating_sub(PRINTED_TAIL)) {
        mark(middle, Fate::Bulk);
    }
}

/// The index of the first line after `start` that `ends` the block, or the number of lines.
pub fn block_end(lines: &[Line], start: usize, ends: impl Fn(&str) -> bool) -> usize {
    (start + 1..lines.len()).find(|&index| ends(lines[index].text)).unwrap_or(lines.len())
}

/// The text of a line, or nothing past the end.
pub fn text_at<'a>(lines: &[Line<'a>], index: usize) -> &'a str {
    lines.get(index).map_or("", |line| line.text)
}
