//! Lines that match, found with ripgrep's libraries.

use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};

use reeve_types::text;

use super::OpenFile;

/// How much of a long line is shown around a match.
const WINDOW_BYTES: usize = 300;
/// A minified line may match thousands of times.
const WINDOWS_PER_LINE: usize = 5;
const MAX_CONTEXT_LINES: u32 = 30;
/// A line must fit in memory to be searched. The rest of a file with a longer one is skipped.
const MAX_LINE_BYTES: usize = 64 << 20;
/// Most files are searched after one read.
const BUFFER_BYTES: usize = 64 << 10;

pub struct Query {
    pub pattern: String,
    pub ignore_case: bool,
    pub context: u32,
    /// Stops at each file's first matching line.
    pub first_only: bool,
}

pub struct Line {
    pub number: u64,
    pub text: String,
    pub bytes_before: u64,
    pub bytes_after: u64,
    pub is_match: bool,
}

/// One thread's part of a search.
pub(super) struct Searching {
    matcher: RegexMatcher,
    searcher: Searcher,
    buffer: Vec<u8>,
}

impl Query {
    pub(super) fn matcher(&self) -> Result<RegexMatcher, grep_regex::Error> {
        RegexMatcherBuilder::new()
            .case_insensitive(self.ignore_case)
            .multi_line(true)
            .crlf(true)
            .line_terminator(Some(b'\n'))
            .build(&self.pattern)
    }
}

impl Searching {
    pub fn new(query: &Query, matcher: RegexMatcher) -> Self {
        let context = query.context.min(MAX_CONTEXT_LINES) as usize;
        let searcher = SearcherBuilder::new()
            .heap_limit(Some(MAX_LINE_BYTES))
            .before_context(context)
            .after_context(context)
            .max_matches(query.first_only.then_some(1))
            .build();
        Self { matcher, searcher, buffer: vec![0; BUFFER_BYTES] }
    }

    /// Takes as many matching lines as there are `remaining`.
    pub fn file(&mut self, file: &OpenFile, remaining: &mut u32) -> Vec<Line> {
        let Self { matcher, searcher, buffer } = self;
        let length = file.file.read_at(buffer, 0).unwrap_or(0);
        let start = &buffer[..length];
        if is_binary(start) {
            return Vec::new();
        }
        let mut collector = Collector { matcher, remaining, lines: Vec::new() };
        // What was found before a read failed is still true.
        let _ = match length as u64 == file.size() {
            true => searcher.search_slice(&*matcher, start, &mut collector),
            false => searcher.search_reader(&*matcher, &file.file, &mut collector),
        };
        let mut lines = collector.lines;
        if !lines.iter().any(|line| line.is_match) {
            lines.clear();
        }
        lines
    }
}

struct Collector<'a> {
    matcher: &'a RegexMatcher,
    remaining: &'a mut u32,
    lines: Vec<Line>,
}

impl Sink for Collector<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        let Some(remaining) = self.remaining.checked_sub(1) else { return Ok(false) };
        *self.remaining = remaining;
        let (text, mut shown) = (without_ending(found.bytes()), 0);
        for index in 0..WINDOWS_PER_LINE {
            let start = match self.matcher.find_at(text, shown) {
                Ok(Some(next)) => next.start(),
                _ if index == 0 => 0,
                _ => break,
            };
            let from = if text.len() <= WINDOW_BYTES { 0 } else { start.saturating_sub(WINDOW_BYTES / 3) };
            shown = self.push(found.line_number(), text, from.max(shown), true).end;
            if shown == text.len() {
                break;
            }
        }
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext<'_>) -> io::Result<bool> {
        self.push(context.line_number(), without_ending(context.bytes()), 0, false);
        Ok(true)
    }
}

impl Collector<'_> {
    /// Records the window that begins near `from`, and says where it is.
    fn push(&mut self, number: Option<u64>, text: &[u8], from: usize, is_match: bool) -> Range<usize> {
        let boundary = |at: usize| at + text[at..].iter().take(3).take_while(|&&byte| byte & 0xc0 == 0x80).count();
        let window = if from == 0 { 0 } else { boundary(from) }..boundary((from + WINDOW_BYTES).min(text.len()));
        self.lines.push(Line {
            number: number.unwrap_or_default(),
            text: text::lenient(&text[window.clone()]).replace('\0', "\u{fffd}"),
            bytes_before: window.start as u64,
            bytes_after: (text.len() - window.end) as u64,
            is_match,
        });
        window
    }
}

/// Only the start decides, as in git, so that a stray NUL does not hide the rest of a log.
fn is_binary(start: &[u8]) -> bool {
    !matches!(start, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) && start[..start.len().min(8000)].contains(&0)
}

fn without_ending(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}
