//! The regular expressions of the rules.

use std::cell::OnceCell;

use regex_lite::{Captures, Regex};

/// Each may use those after it. Brackets nest three deep, which is as far as signatures go.
const SHORTHANDS: [(&str, &str); 8] = [
    ("{{function}}", r"(?:async\b\s*)?(?:function\b|[\w$]+\s*=>|(?:{{angles}}\s*)?{{parens}}\s*(?::[^=;]+)?=>)"),
    ("{{type}}", r"(?:[\w$.:]+(?:\s*{{angles}}(?:\.\w+)*)?|{{parens}})[?*]*(?:\s*\[[,\s]*\]\??)*"),
    ("{{words}}", r"(?:(?:\w|::)+(?:\s*{{angles}}(?:::\w+\b)*[\s*&]*|[\s*&]+)|[A-Z_]+\(\w+\)[ *]+)+"),
    (
        "{{qualifiers}}",
        r"(?:\s*(?:(?:const|volatile|noexcept|throw|override|final|try|_\w+|[A-Z][A-Z0-9_]+)\b(?:\s*{{parens}})?|&))*(?:\s*(?:->|requires\b)[^{;=]*)?",
    ),
    ("{{name}}", r"(?<name>[A-Za-z_$][\w$]*)"),
    ("{{string}}", r#""\f*"#),
    ("{{parens}}", r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"),
    ("{{angles}}", r"<(?:[-=]>|[^<>;]|<(?:[-=]>|[^<>;]|<[^<>;]*>)*>)*>"),
];

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    /// At the start, and as many times over as it matches.
    Repeated,
    End,
}

/// Compiled when first used, since one call needs few of all the languages' patterns.
#[derive(Clone, Default)]
pub struct Pattern {
    written: String,
    compiled: OnceCell<Option<Regex>>,
}

impl From<String> for Pattern {
    fn from(written: String) -> Self {
        Self { written, compiled: OnceCell::new() }
    }
}

impl Pattern {
    fn compile(&self, anchor: Anchor) -> Result<Regex, regex_lite::Error> {
        let whole = SHORTHANDS.iter().fold(self.written.clone(), |text, (short, long)| text.replace(short, long));
        Regex::new(&match anchor {
            Anchor::Start => format!("^(?:{whole})"),
            Anchor::Repeated => format!("^(?:{whole})*"),
            Anchor::End => format!("(?:{whole})$"),
        })
    }

    /// A pattern has one use, and so always the same anchor.
    pub fn regex(&self, anchor: Anchor) -> Option<&Regex> {
        self.compiled.get_or_init(|| self.compile(anchor).ok()).as_ref()
    }

    pub fn check(&self, key: &str) -> Result<(), String> {
        self.compile(Anchor::Start).map(drop).map_err(|error| {
            format!(
                "`{key}` '{}' is not a regular expression ({error}). Put a backslash before a bracket or other sign \
                 that is meant literally; look-around is not supported",
                self.written
            )
        })
    }

    pub fn has_group(&self, name: &str) -> bool {
        self.regex(Anchor::Start).is_some_and(|regex| regex.capture_names().any(|own| own == Some(name)))
    }

    /// How much of the start of `text` it matches.
    pub fn length(&self, text: &str) -> Option<usize> {
        Some(self.regex(Anchor::Start)?.find(text)?.end())
    }

    pub fn captures<'a>(&self, text: &'a str) -> Option<Captures<'a>> {
        self.regex(Anchor::Start)?.captures(text)
    }
}
