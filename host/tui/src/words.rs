//! The chat's own text, from `messages/`. None of it is sent to the model.

use std::fmt::{Display, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use reeve_engine::admin::Language;
use toml::Table;

static ENGLISH: LazyLock<Table> = LazyLock::new(|| parse(include_str!("../messages/en.toml")));
static CHINESE: LazyLock<Table> = LazyLock::new(|| parse(include_str!("../messages/zh.toml")));
static IS_CHINESE: AtomicBool = AtomicBool::new(false);

/// The message with this key, and these values in place of its `{name}`s.
macro_rules! t {
    ($key:expr $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::words::message($key, &[$((stringify!($name), &$value)),*])
    };
}
pub(crate) use t;

fn parse(file: &str) -> Table {
    file.parse().expect("a valid message file")
}

pub fn set_language(language: Language) {
    IS_CHINESE.store(language == Language::Zh, Ordering::Relaxed);
}

fn find<'a>(table: &'a Table, key: &str) -> Option<&'a str> {
    match key.split_once('.') {
        Some((section, rest)) => find(table.get(section)?.as_table()?, rest),
        None => table.get(key)?.as_str(),
    }
}

/// `{n|line|lines}` is the first word if `n` is 1, and else the second.
pub fn message(key: &str, values: &[(&str, &dyn Display)]) -> String {
    let table = if IS_CHINESE.load(Ordering::Relaxed) { &*CHINESE } else { &*ENGLISH };
    let (mut rest, mut text) = (find(table, key).unwrap_or(key), String::new());
    while let Some((before, (inner, after))) =
        rest.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        let mut parts = inner.split('|');
        let name = parts.next().unwrap_or_default();
        let value = values.iter().find(|value| value.0 == name).map(|value| value.1.to_string()).unwrap_or_default();
        let _ = write!(text, "{before}{}", parts.nth(usize::from(value != "1")).unwrap_or(&value));
        rest = after;
    }
    text + rest
}

/// As in `950`, `12.3k` and `1.2M`.
pub fn count(tokens: u64) -> String {
    match tokens {
        0..1000 => tokens.to_string(),
        1000..999_950 => format!("{:.1}k", tokens as f64 / 1e3),
        _ => format!("{:.1}M", tokens as f64 / 1e6),
    }
}

pub fn duration(time: std::time::Duration) -> String {
    match time.as_secs() {
        seconds @ 0..60 => t!("time.seconds", seconds = seconds),
        seconds => t!("time.minutes", minutes = seconds / 60, seconds = seconds % 60),
    }
}

/// With `~` for the home folder.
pub fn with_tilde(path: &std::path::Path) -> String {
    let below =
        std::env::home_dir().filter(|home| home.parent().is_some()).and_then(|home| path.strip_prefix(home).ok());
    below.map_or(path.into(), |below| std::path::Path::new("~").join(below)).display().to_string()
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};
    use std::path::Path;

    use super::*;

    /// Each key, with the names of its values.
    fn outline(table: &Table, prefix: &str) -> BTreeMap<String, BTreeSet<String>> {
        let entry = |(key, value): (&String, &toml::Value)| match value.as_str() {
            Some(text) => {
                let names = text.split('{').skip(1).flat_map(|rest| rest.split(['|', '}']).next()).map(String::from);
                [(format!("{prefix}{key}"), names.collect())].into()
            }
            None => outline(value.as_table().unwrap(), &format!("{prefix}{key}.")),
        };
        table.iter().flat_map(entry).collect()
    }

    fn source(path: &Path) -> String {
        match std::fs::read_dir(path) {
            Ok(entries) => entries.map(|entry| source(&entry.unwrap().path())).collect(),
            Err(_) => std::fs::read_to_string(path).unwrap(),
        }
    }

    #[test]
    fn every_language_has_the_same_messages_and_values() {
        assert_eq!(outline(&ENGLISH, ""), outline(&CHINESE, ""));
    }

    #[test]
    fn the_code_and_the_messages_name_the_same_keys() {
        let source = source(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
        let is_key = |text: &&str| {
            text.split_once('.').is_some_and(|(section, _)| ENGLISH.contains_key(section))
                && text.bytes().all(|byte| byte.is_ascii_lowercase() || b"._".contains(&byte))
        };
        let mut used: BTreeSet<String> = source.split('"').filter(is_key).map(String::from).collect();
        for command in crate::commands::COMMANDS {
            used.extend(["summary", "help"].map(|part| format!("commands.{}.{part}", command.name)));
        }
        let written: BTreeSet<String> = outline(&ENGLISH, "").into_keys().collect();
        assert_eq!(Vec::from_iter(used.symmetric_difference(&written)), [""; 0]);
    }
}
