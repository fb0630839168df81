//! A patch, whichever format it came in.

/// What a patch says of one file.
#[derive(Debug)]
pub struct Section<'a> {
    pub path: String,
    pub operation: Operation,
    pub hunks: Vec<Hunk<'a>>,
    /// What the file must hash to before the patch, in lower case.
    pub sha256: Option<String>,
    /// Permissions that the diff asks for, in octal.
    pub mode: Option<&'a str>,
    /// Its last hunk ends the patch with fewer lines than it announced.
    pub may_be_cut: bool,
}

#[derive(Debug, PartialEq)]
pub enum Operation {
    Add,
    Delete,
    Update,
    MoveTo(String),
    CopyTo(String),
    /// A unified diff's two names, of which the disk must tell which is meant.
    Compare {
        new: String,
        is_from_git: bool,
        empties: bool,
    },
}

#[derive(Debug, Default)]
pub struct Hunk<'a> {
    /// Lines that it comes after, outermost first.
    pub anchors: Vec<&'a str>,
    /// The index of its first old line, if its header has numbers.
    pub stated: Option<usize>,
    pub lines: Vec<Line<'a>>,
    pub is_at_end: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    Context,
    Removed,
    Added,
}

#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub mark: Mark,
    /// With any CR at its end.
    pub raw: &'a str,
    /// `\ No newline at end of file` follows it.
    pub is_unterminated: bool,
}

impl<'a> Section<'a> {
    pub fn new(path: String, operation: Operation) -> Self {
        Self { path, operation, hunks: Vec::new(), sha256: None, mode: None, may_be_cut: false }
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let other = match &self.operation {
            Operation::MoveTo(other) | Operation::CopyTo(other) => Some(other.as_str()),
            _ => None,
        };
        [self.path.as_str()].into_iter().chain(other)
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line<'a>> {
        self.hunks.iter().flat_map(|hunk| &hunk.lines)
    }
}

impl<'a> Hunk<'a> {
    /// The lines that the file must have.
    pub fn old(&self) -> impl Iterator<Item = &Line<'a>> {
        self.lines.iter().filter(|line| line.mark != Mark::Added)
    }

    pub fn marked(&self, mark: Mark) -> impl Iterator<Item = &Line<'a>> {
        self.lines.iter().filter(move |line| line.mark == mark)
    }

    pub fn has_changes(&self) -> bool {
        self.lines.iter().any(|line| line.mark != Mark::Context)
    }

    /// Its lines from the first change to the last, and how many come before those.
    pub fn core(&self) -> (usize, &[Line<'a>]) {
        let is_change = |line: &Line| line.mark != Mark::Context;
        let first = self.lines.iter().position(is_change).unwrap_or(0);
        (first, &self.lines[first..self.lines.iter().rposition(is_change).map_or(0, |last| last + 1)])
    }
}

impl<'a> Line<'a> {
    pub fn text(&self) -> &'a str {
        self.raw.strip_suffix('\r').filter(|_| !self.is_unterminated).unwrap_or(self.raw)
    }

    pub fn is_crlf(&self) -> bool {
        self.text().len() < self.raw.len()
    }
}
