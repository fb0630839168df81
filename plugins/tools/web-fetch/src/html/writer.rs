//! Markdown's white space and margins. Nothing is written until text follows it, so what is empty leaves no trace.

use crate::document::MAX_TEXT_BYTES;

/// Lists and quotations that nest deeper are indented no further.
const MAX_MARGIN_BYTES: usize = 40;
const MAX_ANCHORS: usize = 20_000;
const MAX_ANCHOR_BYTES: usize = 120;

#[derive(Default)]
pub struct Writer {
    pub text: String,
    pub anchors: Vec<(String, usize)>,
    /// Set where a line cannot be broken, as in a heading or a cell.
    pub is_flat: bool,
    pub is_in_cell: bool,
    margins: Vec<Margin>,
    /// How many of the margins the last line and the next have in common.
    shared_margins: usize,
    line_ends: usize,
    has_space: bool,
    /// Opening marks that wait for text.
    marks: String,
}

struct Margin {
    /// For the first line, such as a bullet.
    first: Option<String>,
    rest: String,
}

/// Shows whether anything has been written since `open`.
pub struct Opened {
    length: usize,
    marks: usize,
}

impl Writer {
    pub fn is_full(&self) -> bool {
        self.text.len() > MAX_TEXT_BYTES
    }

    pub fn is_indented(&self) -> bool {
        !self.margins.is_empty()
    }

    pub fn is_at_heading(&self) -> bool {
        self.marks.starts_with('#')
    }

    /// With its white space collapsed.
    pub fn words(&mut self, text: &str) {
        for (index, word) in text.split(char::is_whitespace).enumerate() {
            self.has_space |= index > 0;
            if !word.is_empty() && word != "\u{200b}" {
                self.literal(word);
            }
        }
    }

    pub fn literal(&mut self, text: &str) {
        if self.is_full() {
            return;
        }
        if self.line_ends > 0 || self.text.is_empty() {
            self.begin_line();
        } else if self.has_space {
            self.text.push(' ');
        }
        self.has_space = false;
        self.text += &std::mem::take(&mut self.marks);
        self.attach(text);
    }

    /// Right after the last text, before any white space that is due.
    fn attach(&mut self, text: &str) {
        if self.is_in_cell && text.contains('|') {
            self.text += &text.replace('|', "\\|");
        } else {
            self.text += text;
        }
    }

    fn begin_line(&mut self) {
        if !self.text.is_empty() {
            self.text.push('\n');
            if self.line_ends > 1 {
                let margin: String =
                    self.margins.iter().take(self.shared_margins).map(|margin| &*margin.rest).collect();
                self.text += margin.trim_end();
                self.text.push('\n');
            }
        }
        for margin in &mut self.margins {
            self.text += margin.first.take().as_ref().unwrap_or(&margin.rest);
        }
        (self.line_ends, self.shared_margins) = (0, self.margins.len());
    }

    pub fn space(&mut self) {
        self.has_space = true;
    }

    /// One ends the line, and two the paragraph.
    pub fn end_lines(&mut self, count: usize) {
        let is_at_bullet = self.margins.last().is_some_and(|margin| margin.first.is_some());
        if self.is_flat {
            self.space();
        } else if !is_at_bullet {
            self.line_ends = self.line_ends.max(count);
        }
    }

    /// Two in a row make a paragraph.
    pub fn line_break(&mut self) {
        self.end_lines((self.line_ends + 1).min(2));
    }

    pub fn open(&mut self, mark: &str) -> Opened {
        let opened = Opened { length: self.text.len(), marks: self.marks.len() };
        self.marks += mark;
        opened
    }

    pub fn close(&mut self, opened: Opened, mark: &str) {
        if self.text.len() > opened.length { self.attach(mark) } else { self.marks.truncate(opened.marks) }
    }

    pub fn indent(&mut self, first: &str, rest: &str) {
        let has_room = self.margins.iter().map(|margin| margin.rest.len()).sum::<usize>() < MAX_MARGIN_BYTES;
        self.margins
            .push(Margin { first: Some(first.into()), rest: if has_room { rest.into() } else { String::new() } });
    }

    pub fn outdent(&mut self) {
        self.margins.pop();
        self.shared_margins = self.shared_margins.min(self.margins.len());
    }

    /// Notes that a fragment leads to the line that is being written, or is about to be.
    pub fn anchor(&mut self, name: &str) {
        if (1..=MAX_ANCHOR_BYTES).contains(&name.len()) && self.anchors.len() < MAX_ANCHORS {
            let recent = self.text.ceil_char_boundary(self.text.len().saturating_sub(500));
            let line_start = || self.text[recent..].rfind('\n').map_or(recent, |at| recent + at + 1);
            self.anchors.push((name.into(), if self.line_ends > 0 { self.text.len() } else { line_start() }));
        }
    }
}
