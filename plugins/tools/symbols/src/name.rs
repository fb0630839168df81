//! The name that the model asks about, which may be qualified.

use reeve_plugin::Result;

const MAX_BYTES: usize = 300;

pub struct Name {
    pub whole: String,
    /// `parse`, of `Parser::parse`.
    pub last: String,
    /// `Parser`.
    pub owner: Option<String>,
}

impl Name {
    pub fn new(given: &str) -> Result<Self> {
        let whole = given.trim().trim_end_matches("()");
        let mut parts = parts(whole);
        match parts.pop().filter(|_| whole.len() <= MAX_BYTES && !whole.contains(['\n', '*', '|', '(', ' '])) {
            Some(last) => Ok(Self { whole: whole.into(), last, owner: parts.pop() }),
            None => {
                Err("`name` must be one identifier, such as parse or Parser.parse. For a pattern, use file_grep."
                    .into())
            }
        }
    }

    /// For the host's search, which only finds the files that are worth reading.
    pub fn pattern(&self, is_whole_word: bool) -> String {
        let bare = self.last.strip_prefix('$').filter(|bare| !bare.is_empty()).unwrap_or(&self.last);
        let edge = |letter: Option<char>| match letter {
            Some(letter) if is_whole_word && letter.is_ascii_alphanumeric() => r"(?-u:\b)",
            _ => "",
        };
        format!("{}{}{}", edge(bare.chars().next()), regex_lite::escape(bare), edge(bare.chars().next_back()))
    }

    /// `own` is a symbol's name, which may have parts too, as a TOML table's does.
    pub fn is(&self, own: &str) -> bool {
        let is_same = |own: &str| own == self.last || self.last.strip_prefix('$') == Some(own);
        parts(own).last().is_some_and(|own| is_same(own) || is_same(own.trim_end_matches(['?', '!', '='])))
    }

    pub fn is_within(&self, full_name: &str) -> bool {
        let mut words = full_name.split(|letter: char| !letter.is_alphanumeric() && !"_-$".contains(letter));
        self.owner.as_ref().is_none_or(|owner| words.any(|word| word == owner))
    }
}

fn parts(name: &str) -> Vec<String> {
    let name = name.replace("::", ".").replace("->", ".");
    let parts = name.split(['.', '#', '\\']).map(|part| part.trim_matches(['"', '\'', '`', ':', '@']));
    parts.filter(|part| !part.is_empty()).map(String::from).collect()
}
