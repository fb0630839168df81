//! A configuration file without the keys that are written in it, and with them put back.

use std::ops::Range;

use reeve_types::text;
use toml::{Table, Value};
use toml_edit::{Document, Item};

use crate::Secret;
use crate::secrets::{is_literal_secret, is_secret_line, is_secret_value, masked};
use crate::values::leaves;

/// The settings that say where a key is sent.
const DESTINATIONS: [&str; 3] = ["base_url", "url", "command"];
const MIN_UNNAMED_KEY_BYTES: usize = 24;
/// Longer than the words and dates in a name such as `interleaved-thinking-2025-05-14`.
const MIN_RANDOM_PART_BYTES: usize = 12;

pub struct Keyless {
    /// As they were, if there was no key.
    pub bytes: Vec<u8>,
    /// Those that now name a variable in place of a key.
    pub settings: Vec<String>,
}

pub struct Rekeyed {
    pub bytes: Vec<u8>,
    /// The settings that still lack their keys.
    pub missing: Vec<String>,
    /// The other file has a key that found no place.
    pub leaves_keys: bool,
}

/// `None` if it is not TOML, so that its keys cannot be told.
pub fn without_keys(bytes: &[u8]) -> Option<Keyless> {
    let file = Parsed::of(bytes)?;
    let (mut edits, mut settings) = (file.secret_comments(), Vec::new());
    for (path, value) in leaves(&file.table) {
        if let Some(hidden) = hide(&path, value, &variable(&path)) {
            edits.push(file.replacement(&path, &hidden)?);
            settings.push(path.join("."));
        }
    }
    Some(Keyless { bytes: file.edited(edits)?, settings })
}

/// Fills in what [`without_keys`] took out of `bytes` from the `other` file, wherever both send it to the same place.
pub fn with_keys_of(bytes: &[u8], other: Option<&[u8]>) -> Rekeyed {
    let theirs = other.and_then(Parsed::of);
    let unchanged = |missing| Rekeyed { bytes: bytes.into(), missing, leaves_keys: other.is_some() };
    let Some(file) = Parsed::of(bytes) else { return unchanged(Vec::new()) };
    let their_leaves = theirs.as_ref().map(|theirs| leaves(&theirs.table)).unwrap_or_default();
    let (mut edits, mut filled, mut missing) = (Vec::new(), Vec::new(), Vec::new());
    for (path, _) in leaves(&file.table).into_iter().filter(|(path, value)| lacks_key(path, value)) {
        let fits = |(at, _): &&(Vec<&str>, &Value)| *at == path && agree(&path, &file.table, &their_leaves);
        match their_leaves.iter().find(fits).filter(|(_, value)| !lacks_key(&path, value)) {
            Some((_, value)) => {
                edits.extend(file.replacement(&path, value));
                filled.push(path);
            }
            None => missing.push(path.join(".")),
        }
    }
    let is_left = |(path, value): &(Vec<&str>, &Value)| hide(path, value, "").is_some() && !filled.contains(path);
    let leaves_keys = their_leaves.iter().any(is_left)
        || theirs.as_ref().map_or(other.is_some(), |theirs| !theirs.secret_comments().is_empty());
    match file.edited(edits) {
        Some(bytes) => Rekeyed { bytes, missing, leaves_keys },
        None => unchanged(missing),
    }
}

/// The variable that stands in for a setting's key.
fn variable(path: &[&str]) -> String {
    let name = path.join("_").to_ascii_uppercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    format!("${{LEFT_OUT_{name}}}")
}

fn lacks_key(path: &[&str], value: &Value) -> bool {
    value.to_string().contains(&variable(path))
}

/// `None` if the value holds no key.
fn hide(path: &[&str], value: &Value, variable: &str) -> Option<Value> {
    let hidden = match value {
        Value::Table(table) => {
            let field = |(name, value): (&String, &Value)| {
                (name.clone(), hide(&[path, &[name.as_str()]].concat(), value, variable).unwrap_or(value.clone()))
            };
            Value::Table(table.iter().map(field).collect())
        }
        Value::Array(items) => {
            // Only the whole list shows which word follows a flag such as `--api-key`.
            let words = masked(path, value);
            let item = |item: &Value| match item.as_str().and_then(|word| word.strip_suffix(Secret::MASK)) {
                Some(start) => Value::from(format!("{start}{variable}")),
                None => hide(path, item, variable).unwrap_or(item.clone()),
            };
            Value::Array(words.as_array().unwrap_or(items).iter().map(item).collect())
        }
        _ if is_literal_secret(path, value) || is_unnamed_key(path, value) => variable.into(),
        _ => return None,
    };
    (hidden != *value).then_some(hidden)
}

/// A variable or a header may hold a key under any name.
fn is_unnamed_key(path: &[&str], value: &Value) -> bool {
    let is_random = |word: &str| {
        word.len() >= MIN_UNNAMED_KEY_BYTES
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_+=".contains(&byte))
            && word.contains(|letter: char| letter.is_ascii_digit())
            && word.split(['-', '_']).any(|part| part.len() >= MIN_RANDOM_PART_BYTES)
    };
    matches!(path, [.., "env" | "headers", _]) && value.as_str().is_some_and(|text| text.split(' ').any(is_random))
}

/// Whether the provider, plugin or server that has this setting is at the same place in both files.
fn agree(path: &[&str], ours: &Table, theirs: &[(Vec<&str>, &Value)]) -> bool {
    let owner = &path[..path.len().min(if path[0] == "mcp" { 3 } else { 2 })];
    let ours = leaves(ours);
    DESTINATIONS.iter().all(|name| {
        let wanted = [owner, &[*name]].concat();
        let place = |leaves: &[(Vec<&str>, &Value)]| {
            let (_, value) = leaves.iter().find(|(path, _)| *path == wanted)?;
            Some(hide(&wanted, value, &variable(&wanted)).unwrap_or((*value).clone()))
        };
        place(&ours) == place(theirs)
    })
}

type Edit = (Range<usize>, String);

struct Parsed<'a> {
    bytes: &'a [u8],
    document: Document<String>,
    table: Table,
}

impl<'a> Parsed<'a> {
    fn of(bytes: &'a [u8]) -> Option<Self> {
        let text = text::with_lf(&text::decode(bytes));
        Some(Self { bytes, table: text.parse().ok()?, document: Document::parse(text).ok()? })
    }

    /// `None` for a list of tables under headings, which has no one place.
    fn replacement(&self, path: &[&str], value: &Value) -> Option<Edit> {
        let item = path.iter().try_fold(self.document.as_item(), |item, name| item.get(name))?;
        Some((item.as_value()?.span()?, value.to_string()))
    }

    /// Edits that empty each comment which looks as if it held a key, as a setting that was commented out may.
    fn secret_comments(&self) -> Vec<Edit> {
        let (text, mut strings, mut edits, mut next) = (self.document.raw(), Vec::new(), Vec::new(), 0);
        collect_strings(self.document.as_item(), &mut strings);
        for (start, _) in text.match_indices('#') {
            if start >= next && !strings.iter().any(|string| string.contains(&start)) {
                next = text[start..].find('\n').map_or(text.len(), |length| start + length);
                let words = text[start..next].trim_start_matches(['#', ' ', '\t']);
                let is_label = |word: &str| word == "export" || (word.ends_with(':') && !word.contains('='));
                let label = words.split_once(' ').filter(|(first, _)| is_label(first));
                let setting = label.map_or(words, |(_, rest)| rest);
                let is_setting = setting.split_once('=').is_some_and(|(name, _)| !name.trim().contains(' '));
                let has_setting = || setting.split([',', '{']).any(is_secret_line) && !words.contains("${");
                if is_secret_value(words) || (is_setting && has_setting()) {
                    edits.push((start..next, format!("# {}", Secret::MASK)));
                }
            }
        }
        edits
    }

    fn edited(&self, mut edits: Vec<Edit>) -> Option<Vec<u8>> {
        if edits.is_empty() {
            return Some(self.bytes.into());
        }
        edits.sort_by_key(|(range, _)| range.start);
        let (text, mut edited, mut done) = (self.document.raw(), String::new(), 0);
        // A comment within a list goes with the list.
        for (range, new) in edits {
            if range.start >= done {
                edited.extend([&text[done..range.start], &new]);
                done = range.end;
            }
        }
        edited.push_str(&text[done..]);
        edited.parse::<Table>().is_ok().then(|| edited.into())
    }
}

fn collect_strings(item: &Item, spans: &mut Vec<Range<usize>>) {
    fn within(value: &toml_edit::Value, spans: &mut Vec<Range<usize>>) {
        match value {
            toml_edit::Value::Array(items) => items.iter().for_each(|item| within(item, spans)),
            toml_edit::Value::InlineTable(table) => table.iter().for_each(|(_, item)| within(item, spans)),
            plain => spans.extend(plain.span()),
        }
    }
    match item {
        Item::Value(value) => within(value, spans),
        Item::Table(table) => table.iter().for_each(|(_, item)| collect_strings(item, spans)),
        Item::ArrayOfTables(tables) => tables.iter().flatten().for_each(|(_, item)| collect_strings(item, spans)),
        Item::None => {}
    }
}
