//! Settings and text that are fit to hand to a stranger.
//!
//! This hides more than `reeve config list` does. A value is shown only where no key belongs, whatever it looks like.

use std::path::Path;

use toml::Value;

use crate::environment::{self, Environment};
use crate::secrets::{is_secret_name, is_secret_value, is_token};
use crate::settings::KEYS;
use crate::values::leaves;
use crate::{Config, ConfigError, Home, Overrides, SYSTEM_FOLDER, Secret, Setting, files};

const WITHHELD: &str = "[withheld]";
/// Any key or text may be at or below these.
const FREE_FORM: [&str; 10] = [
    "api_key",
    "args",
    "command",
    "description",
    "env",
    "headers",
    "instructions",
    "options",
    "plugins",
    "token_command",
];
/// What sets a key apart from the text around it.
const BOUNDARIES: [char; 14] = [' ', '\t', '\n', '"', '\'', '`', '\\', ',', ';', '(', ')', '{', '}', '>'];
/// Those of them that a URL cannot have.
const ADDRESS_ENDS: [char; 7] = [' ', '\t', '\n', '"', '`', '\\', '>'];

impl Config {
    #[doc(hidden)]
    pub fn shareable_values(&self) -> Vec<Setting> {
        self.values_shown_by(&[], shareable)
    }
}

impl ConfigError {
    /// Without the value that it quotes. Its place and its advice remain.
    #[doc(hidden)]
    pub fn without_values(mut self) -> Self {
        const QUOTES: [char; 2] = ['`', '"'];
        let advice = self.0.rfind(", expected").or(self.0.rfind("; ")).unwrap_or(self.0.len());
        if let Some((start, end)) = self.0.find(QUOTES).zip(self.0[..advice].rfind(QUOTES)) {
            self.0.replace_range(start..=end, WITHHELD);
        }
        self
    }
}

fn is_open(path: &[&str], value: &Value) -> bool {
    let is_odd_address = matches!(path, [.., "url" | "base_url"]) && !value.to_string().contains("://");
    // A key that is not known may be a slip for `api_key`.
    path.last().is_some_and(|key| KEYS.contains(key))
        && !path.iter().any(|name| FREE_FORM.contains(name))
        && !is_odd_address
}

fn shareable(path: &[&str], value: &Value) -> Value {
    let is_program = path.last().is_some_and(|key| key.ends_with("command"));
    match value {
        _ if is_open(path, value) => value.clone(),
        Value::Array(items) => {
            let within = |index| if is_program && index > 0 { &[][..] } else { path };
            Value::Array(items.iter().enumerate().map(|(index, item)| shareable(within(index), item)).collect())
        }
        Value::String(text) if is_program && !text.contains([' ', '=']) => value.clone(),
        Value::String(text) if matches!(environment::literal_part(text).trim(), "" | "Bearer") => value.clone(),
        Value::Boolean(_) | Value::Integer(-999_999..=999_999) | Value::Float(_) => value.clone(),
        _ => WITHHELD.into(),
    }
}

/// Takes out of a text every value that could be a key of the user's, and whatever else looks like one.
pub struct Redactor {
    /// The longest is first.
    secrets: Vec<String>,
}

impl Redactor {
    /// Of settings that could not be loaded, it goes by each word of their files.
    pub fn new(config: &Result<Config, ConfigError>, workspace: &Path, overrides: &Overrides, home: &Home) -> Self {
        let environment = Environment::load(&home.env_file(), &mut Vec::new());
        let is_secret = |(name, value): &(&str, &str)| {
            let is_from_file = environment::is_from_file(name) && !name.starts_with("REEVE_");
            is_from_file || is_secret_name(name) || is_secret_value(value)
        };
        let mut known: Vec<String> = environment.iter().filter(is_secret).map(|(_, value)| value.into()).collect();
        let mut texts: Vec<String> = Vec::new();
        match config {
            Ok(config) => {
                let of_servers = config.mcp_servers().into_iter().flat_map(|server| server.launch);
                let keys = config.keys().into_iter().chain(of_servers.flat_map(|launch| launch.secrets.clone()));
                known.extend(keys.map(|key| key.expose().to_owned()));
                let all = config.layers.iter().flat_map(|(_, layer)| leaves(layer));
                texts.extend(all.filter(|(path, value)| !is_open(path, value)).map(|(_, value)| value.to_string()));
            }
            Err(_) => {
                let own = environment.named_config_file(overrides.config_file.as_deref());
                let others = [Path::new(SYSTEM_FOLDER), &workspace.join(".reeve")].map(|it| it.join("config.toml"));
                let paths = others.into_iter().chain([own.unwrap_or(home.config_file())]);
                texts.extend(paths.flat_map(|path| files::read(&path)).chain(overrides.settings.iter().cloned()));
                let settings = environment.iter().filter(|(name, _)| name.starts_with("REEVE_"));
                texts.extend(settings.map(|(_, value)| value.into()));
            }
        }
        let named = texts.iter().flat_map(|text| environment::names(text)).filter_map(|name| environment.get(name));
        let words = texts.iter().map(String::as_str).chain(named).flat_map(|text| text.split(BOUNDARIES));
        let words = words.flat_map(|word| word.split('=')).filter(|word| is_like_a_key(word));
        let mut secrets: Vec<String> = known.into_iter().chain(words.map(String::from)).collect();
        secrets.retain(|secret| Secret::new(secret.clone()).is_none_or(|secret| secret.could_be_real()));
        // As a log has them.
        secrets.extend(Vec::from_iter(secrets.iter().map(|secret| secret.escape_debug().to_string())));
        secrets.sort_by(|left, right| (right.len(), left).cmp(&(left.len(), right)));
        secrets.dedup();
        Self { secrets }
    }

    pub fn redact(&self, text: &str) -> String {
        let text = self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, Secret::MASK));
        let (mut redacted, mut previous) = (String::with_capacity(text.len()), "");
        let mut rest = text.as_str();
        while let Some(piece) = first_piece(rest) {
            rest = &rest[piece.len()..];
            let word = piece.trim_end_matches(BOUNDARIES);
            match word.split_once('=') {
                _ if word.len() < Secret::MASK.len() => redacted += word,
                _ if word.contains("://") => redacted += &bare_address(word),
                _ if announces_secret(previous) || word.split(['=', ':']).any(is_token) => redacted += Secret::MASK,
                Some((name, value)) if is_secret_name(name) && !value.is_empty() => {
                    redacted.extend([name, "=", Secret::MASK]);
                }
                _ => redacted += word,
            }
            redacted += &piece[word.len()..];
            previous = if word.is_empty() { previous } else { word };
        }
        redacted
    }
}

/// A word with what ends it. A URL's password or query goes on past a comma or a bracket.
fn first_piece(text: &str) -> Option<&str> {
    let word = text.split_inclusive(BOUNDARIES).next()?;
    let address = if word.contains("://") { text.split_inclusive(ADDRESS_ENDS).next() } else { None };
    address.filter(|address| address.contains(['?', '#', '@'])).or(Some(word))
}

/// A path or a long word is none.
fn is_like_a_key(word: &str) -> bool {
    let is_plain = word.starts_with(['/', '~', '.', '$', '[']) || word.contains("://");
    !is_plain && word.contains(|letter: char| letter.is_ascii_digit()) && is_distinctive(word)
}

fn is_distinctive(word: &str) -> bool {
    Secret::new(word.into()).is_some_and(|word| word.is_distinctive())
}

fn announces_secret(word: &str) -> bool {
    ["Bearer", "bearer", "Basic"].contains(&word)
        || ((word.starts_with("--") || word.ends_with([':', '='])) && is_secret_name(word))
}

/// Without its user, its query, and any part of its path that could be a key.
fn bare_address(url: &str) -> String {
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    let (place, query) = rest.split_once(['?', '#']).map_or((rest, ""), |(place, _)| (place, "?…"));
    // A password may have any character, so the user ends at the last `@`.
    let place = if rest.contains('@') { place.rsplit_once('@').map_or("", |(_, place)| place) } else { place };
    let mut parts: Vec<&str> = place.split('/').collect();
    parts.iter_mut().skip(1).filter(|part| is_distinctive(part)).for_each(|part| *part = WITHHELD);
    format!("{scheme}://{}{query}", parts.join("/"))
}
