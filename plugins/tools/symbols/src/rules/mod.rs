//! The languages: those built in, then the user's, then the workspace's.

mod check;
mod language;
mod pattern;
mod read;

use file_common::encoding;
use reeve_plugin::files::{self, ErrorKind};
use reeve_plugin::settings;
use toml::de::DeTable;

pub use self::language::{Body, Language, Nesting, Region, Rule};
pub use self::pattern::{Anchor, Pattern};
use self::read::Read;

const BUILT_IN: &str = include_str!("../../lang-rules.toml");
const USERS_FILE: &str = "lang-rules.toml in Reeve's home";
const WORKSPACES_FILE: &str = ".reeve/lang-rules.toml";
const MAX_FILE_BYTES: u32 = 256 << 10;

#[derive(Default)]
pub struct Rules {
    /// A later one wins a file that two claim.
    languages: Vec<Language>,
    /// What is wrong in the users' files. All else goes on working.
    pub problems: Vec<String>,
}

impl Rules {
    /// A test checks these, so that no call has to compile all their patterns.
    pub fn built_in() -> Self {
        let mut rules = Self::default();
        rules.add("the built-in lang-rules.toml", BUILT_IN, |_| Ok(()));
        rules
    }

    pub fn load() -> Self {
        let mut rules = Self::built_in();
        let users = settings::get::<Option<String>>("user_rules").map_err(|error| error.to_string());
        for (file, text) in [(USERS_FILE, users), (WORKSPACES_FILE, workspaces())] {
            match text {
                Ok(text) => rules.add(file, &text.unwrap_or_default(), check::language),
                Err(problem) => rules.problems.push(format!("{file} is not used: {problem}")),
            }
        }
        rules
    }

    pub fn language_of(&self, path: &str) -> Option<&Language> {
        self.languages.iter().rev().find(|language| language.has_file(path))
    }

    pub fn names(&self) -> String {
        self.languages.iter().map(|language| &*language.name).collect::<Vec<_>>().join(", ")
    }

    fn add(&mut self, file: &str, text: &str, check: fn(&Language) -> Result<(), String>) {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let line = |offset: usize| text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        let (table, errors) = DeTable::parse_recoverable(&text);
        let mut entries: Vec<_> = table.get_ref().iter().collect();
        entries.sort_unstable_by_key(|(name, _)| name.span().start);
        if let Some((offset, error)) =
            errors.iter().map(|error| (error.span().map_or(0, |span| span.start), error)).min_by_key(|found| found.0)
        {
            let around = entries.iter().rev().find(|(name, _)| name.span().start <= offset);
            let language = around.map(|(name, _)| format!(", language `{}`", name.get_ref())).unwrap_or_default();
            return self.problems.push(format!(
                "{file}, line {}{language}: {}. Correct the TOML, and put patterns in 'single quotes'. Until then \
                 none of the file is used.",
                line(offset),
                error.message()
            ));
        }
        for (name, entry) in entries {
            let (start, name) = (name.span().start, name.get_ref());
            let added = Language::read(name, entry).and_then(|language| {
                self.insert(Language { name: name.to_ascii_lowercase(), ..language }, check).map_err(|why| (start, why))
            });
            if let Err((offset, why)) = added {
                let at = line(offset);
                self.problems
                    .push(format!("{file}, line {at}, language `{name}`: {why}. Until then that entry is not used."));
            }
        }
    }

    fn insert(&mut self, mut language: Language, check: fn(&Language) -> Result<(), String>) -> Result<(), String> {
        if let Some(like) = &language.like {
            let base = self.languages.iter().find(|base| base.name.eq_ignore_ascii_case(like));
            let unknown =
                || format!("`like` names `{like}`, which is not defined before it. Use one of {}", self.names());
            language.inherit(base.ok_or_else(unknown)?.clone());
        }
        check(&language)?;
        self.languages.retain(|old| old.name != language.name);
        self.languages.push(language);
        Ok(())
    }
}

fn workspaces() -> Result<Option<String>, String> {
    // A user who keeps this plugin to one folder should not see a refusal with every call.
    if !files::may_read(&[WORKSPACES_FILE.into()]).is_ok_and(|verdicts| verdicts == [true]) {
        return Ok(None);
    }
    match files::peek(WORKSPACES_FILE, 0, MAX_FILE_BYTES) {
        Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.message),
        Ok(chunk) if chunk.size > MAX_FILE_BYTES.into() => Err("it is over 256 KiB. Shorten it.".into()),
        Ok(chunk) => Ok(Some(encoding::decode(&chunk.bytes).ok_or("it is not text. Save it as UTF-8.")?.0)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_languages_pass_the_checks_that_users_must() {
        let mut rules = Rules::default();
        rules.add("built in", BUILT_IN, check::language);
        assert_eq!((&rules.problems[..], rules.languages.len()), (&[][..], 14));
    }

    #[test]
    fn a_faulty_entry_is_told_what_is_wrong() {
        for (entry, expected) in [
            ("", "it has no `files`"),
            ("files = ['src/*.z']", "a whole name, or * and an ending"),
            ("files = ['.z']", "a whole name, or * and an ending"),
            ("files = ['*.z']\ncoments = []", "line 3, language `z`: there is no key `coments` here. Use one of"),
            ("files = ['*.z']\ncomments = ['#']", "`comments` must be tables such as { start"),
            ("files = ['*.z']\ncomments = [{ start = '' }]", "an empty `start`"),
            ("files = ['*.z']\nlike = 'cobol'", "Use one of rust, go"),
            ("files = ['*.z']\ndefinitions = [{ kind = 'f', pattern = 'fn (' }]", "Put a backslash before"),
            ("files = ['*.z']\ndefinitions = [{ kind = 'f', pattern = 'fn (\\w+)' }]", "Put {{name}} where"),
            ("files = ['*.z']\ndefinitions = [{ pattern = '{{name}}' }]", "has no kind"),
            ("files = ['*.z']\nmodifiers = \"\\s\"", "line 3, language `z`: "),
        ] {
            let mut rules = Rules::built_in();
            rules.add("mine", &format!("[z]\n{entry}\n"), check::language);
            assert!(rules.problems.concat().contains(expected), "{entry}: {:?}", rules.problems);
            assert!(rules.language_of("a.z").is_none() && rules.language_of("a.rs").is_some());
        }
    }
}
