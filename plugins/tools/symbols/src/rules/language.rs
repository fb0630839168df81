//! One entry of `lang-rules.toml`.

use super::Pattern;

#[derive(Clone, Default)]
pub struct Language {
    pub name: String,
    pub like: Option<String>,
    pub files: Vec<String>,
    /// What names may hold besides letters, digits and `_`.
    pub word: Option<String>,
    pub comments: Vec<Region>,
    pub strings: Vec<Region>,
    /// The `start` of the comment that a file begins in, if it ever ends.
    pub starts_in: Option<String>,
    pub nesting: Option<Nesting>,
    pub indentation: Option<Pattern>,
    /// Pairs within which indentation means nothing.
    pub brackets: Option<String>,
    /// A line that goes on with a definition although it is indented no further.
    pub continues: Option<Pattern>,
    pub directive: Option<String>,
    /// The directives that open, divide and close a choice between pieces of code.
    pub branches: Vec<Pattern>,
    pub comma_separated: Vec<String>,
    pub modifiers: Option<Pattern>,
    pub definitions: Vec<Rule>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Nesting {
    Braces,
    Indentation,
}

/// A kind of comment or string.
#[derive(Clone, Default)]
pub struct Region {
    pub start: Vec<String>,
    pub then: Option<Pattern>,
    pub after: Option<Pattern>,
    pub end: Option<String>,
    pub escape: Option<u8>,
    pub body: Option<Body>,
    pub multiline: bool,
    pub nests: bool,
    /// What neither ends it nor begins code.
    pub literal: Vec<String>,
    pub code: Vec<Hole>,
}

/// Text that begins on the next line.
#[derive(Clone, Copy, PartialEq)]
pub enum Body {
    Heredoc,
    Indented,
}

/// Code within a string.
#[derive(Clone, Default)]
pub struct Hole {
    pub start: String,
    pub then: Option<Pattern>,
    pub end: Vec<String>,
}

/// A kind of definition.
#[derive(Clone, Default)]
pub struct Rule {
    pub kind: Option<String>,
    pub pattern: Pattern,
    pub unless: Option<Pattern>,
    /// Gives each further name of a list.
    pub more: Option<Pattern>,
    /// Gives a name that follows the closing brace.
    pub closing: Option<Pattern>,
    pub within: Vec<String>,
    /// It names something that is defined elsewhere.
    pub is_use: bool,
    /// It holds all that follows, up to the next heading.
    pub is_heading: bool,
}

impl Language {
    pub fn has_file(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        self.files.iter().any(|own| own.strip_prefix('*').map_or(own == name, |ending| name.ends_with(ending)))
    }

    pub fn is_word(&self, byte: u8) -> bool {
        byte.is_ascii_alphanumeric()
            || byte == b'_'
            || self.word.as_ref().is_some_and(|own| own.as_bytes().contains(&byte))
    }

    /// Its own lists come first, and so win.
    pub fn inherit(&mut self, base: Self) {
        self.comments.extend(base.comments);
        self.strings.extend(base.strings);
        self.comma_separated.extend(base.comma_separated);
        self.definitions.extend(base.definitions);
        if self.name == base.name {
            self.files.extend(base.files);
        }
        self.word = self.word.take().or(base.word);
        self.starts_in = self.starts_in.take().or(base.starts_in);
        self.nesting = self.nesting.or(base.nesting);
        self.indentation = self.indentation.take().or(base.indentation);
        self.brackets = self.brackets.take().or(base.brackets);
        self.continues = self.continues.take().or(base.continues);
        self.directive = self.directive.take().or(base.directive);
        if self.branches.is_empty() {
            self.branches = base.branches;
        }
        self.modifiers = self.modifiers.take().or(base.modifiers);
    }
}
