//! Tells variables and lines of configuration that look as if they held a secret.

use std::ffi::OsString;

use toml::Value;

use crate::{Config, Secret, environment};

/// As whole words of a name, so that `AUTHOR` and `TOKENIZERS` are left alone.
const SECRET_WORDS: [&str; 12] =
    ["AUTH", "AUTHORIZATION", "COOKIE", "CREDS", "DSN", "JWT", "KEY", "PASS", "PAT", "PWD", "SECRETS", "WEBHOOK"];
/// At the end of any word, as in `PGPASSWORD` and `_authToken`.
const SECRET_ENDINGS: [&str; 12] = [
    "ACCESSKEY",
    "APIKEY",
    "CREDENTIAL",
    "CREDENTIALS",
    "PASSPHRASE",
    "PASSWD",
    "PASSWORD",
    "PASSWORDS",
    "PRIVATEKEY",
    "SECRET",
    "SECRETKEY",
    "TOKEN",
];
/// A setting whose name ends so says where a secret is or how it is used, or is a tracker's prefix.
const INNOCENT_ENDINGS: [&str; 7] = ["_DIR", "_FILE", "_METHOD", "_MODE", "_PATH", "_TYPE", "PROJECT_KEY"];
const INNOCENT_NAMES: [&str; 2] = ["PWD", "SSH_AUTH_SOCK"];
/// How the tokens of well-known services begin.
const TOKEN_PREFIXES: [&str; 18] = [
    "AIza",
    "AKIA",
    "ASIA",
    "eyJ",
    "gho_",
    "ghp_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "gsk_",
    "hf_",
    "pypi-",
    "sk-",
    "sk_live_",
    "xai-",
    "xoxb-",
    "xoxp-",
];
const MIN_TOKEN_BYTES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secrecy {
    Plain,
    /// It looks like a secret.
    Likely,
    /// It is a provider's key, Reeve's own, or from the home's `.env`.
    Certain,
}

pub struct Variable {
    pub name: OsString,
    pub value: OsString,
    pub secrecy: Secrecy,
}

/// The variables that commands could be given, still to be judged.
pub struct Variables {
    keys: Vec<Secret>,
    key_names: Vec<String>,
    from_file: Vec<(OsString, OsString)>,
}

impl Config {
    #[doc(hidden)]
    pub fn variables(&self) -> Variables {
        let from_file = self.environment.iter().filter(|(name, _)| environment::is_from_file(name));
        Variables {
            keys: self.keys(),
            key_names: self.key_variables().map(String::from).collect(),
            from_file: from_file.map(|(name, value)| (name.into(), value.into())).collect(),
        }
    }
}

impl Variables {
    pub fn judge(&self) -> impl Iterator<Item = Variable> {
        let own = std::env::vars_os().map(|(name, value)| {
            let secrecy = self.secrecy(&name.to_string_lossy(), &value.to_string_lossy());
            Variable { name, value, secrecy }
        });
        own.chain(self.from_file.iter().cloned().map(|(name, value)| Variable {
            name,
            value,
            secrecy: Secrecy::Certain,
        }))
    }

    fn secrecy(&self, name: &str, value: &str) -> Secrecy {
        if name.starts_with("REEVE_")
            || self.key_names.iter().any(|key| key == name)
            || self.keys.iter().any(|key| key.is_within(value))
        {
            Secrecy::Certain
        } else if is_secret_name(name) || is_secret_value(value) {
            Secrecy::Likely
        } else {
            Secrecy::Plain
        }
    }
}

/// Of a file such as `.npmrc`, `.gitconfig` or Maven's `settings.xml`.
pub fn is_secret_line(line: &str) -> bool {
    // Git names its helpers under this heading, and a heading holds nothing.
    let name = line.split(['=', '>']).next().filter(|name| !name.trim_start().starts_with(['[', '#', ';']));
    let name = name.map(|name| name.split_once(": ").map_or(name, |(name, _)| name));
    // Cargo's name for a program that fetches one.
    let name = name.filter(|name| !name.contains("credential-provider"));
    is_secret_value(line) || name.is_some_and(|name| name.len() < line.len() && is_secret_name(name))
}

/// Whether a setting holds a secret itself, and not a variable's name.
pub(crate) fn is_literal_secret(path: &[&str], value: &Value) -> bool {
    let text = match value {
        Value::String(text) => text,
        Value::Array(items) => {
            let words: Vec<String> = items.iter().filter_map(Value::as_str).map(String::from).collect();
            let is_literal = |word: &str| !environment::literal_part(word).trim().is_empty();
            let has_argument = matches!(path, ["mcp", .., "args"]) && secret_arguments(&words).any(is_literal);
            return has_argument || items.iter().any(|item| is_literal_secret(path, item));
        }
        _ => return false,
    };
    let (literal, is_indirect) = (environment::literal_part(text), environment::names(text).next().is_some());
    let has_token = literal.split([' ', '=']).any(is_token);
    match path {
        [.., "api_key"] | ["plugins", _, "secrets", _] => !literal.trim().is_empty(),
        _ if is_indirect && !text.contains(":-") => has_token,
        ["mcp", "servers", _, "env" | "headers", name] => is_secret_setting(name, &literal),
        [.., "base_url"] | ["mcp", .., "url"] if text.split(['?', '&']).skip(1).any(is_secret_line) => true,
        ["plugins", ..] | [.., "key_header" | "pass_env" | "token_command"] => is_secret_value(&literal),
        [.., name] if is_secret_name(name) => !text.contains("{{session_id}}"),
        _ => is_secret_value(&literal),
    }
}

/// The value, or what is shown in its place.
pub(crate) fn masked(path: &[&str], value: &Value) -> Value {
    match value {
        _ if !is_literal_secret(path, value) => value.clone(),
        Value::Array(items) if matches!(path, ["mcp", .., "args"]) => {
            let words: Vec<String> = items.iter().filter_map(Value::as_str).map(String::from).collect();
            let secrets = Vec::from_iter(secret_arguments(&words).filter(|secret| !secret.is_empty()));
            let mask = |word: &String| match secrets.iter().find_map(|secret| word.strip_suffix(secret)) {
                Some(start) => Value::from(start.to_owned() + Secret::MASK),
                None => masked(path, &word.as_str().into()),
            };
            Value::Array(words.iter().map(mask).collect())
        }
        _ => Secret::MASK.into(),
    }
}

/// Of a variable or a header. Under a secret's name, a path or a switch only says how to get one.
pub(crate) fn is_secret_setting(name: &str, value: &str) -> bool {
    let is_plain = matches!(value.trim(), "" | "0" | "1" | "true" | "false")
        || ["/", "./", "~/"].iter().any(|start| value.starts_with(start) && value.contains(['.', '_']))
        || INNOCENT_ENDINGS.iter().any(|ending| name.to_ascii_uppercase().replace('-', "_").ends_with(ending));
    is_secret_value(value) || (is_secret_name(name) && !is_plain)
}

/// The values that follow flags such as `--api-key`, and those of words such as `TOKEN=…`.
pub(crate) fn secret_arguments(words: &[String]) -> impl Iterator<Item = &str> {
    let flags = words.iter().enumerate().filter(|(_, word)| word.starts_with("--") && !word.starts_with("--no-"));
    let assignments = words.iter().filter(|word| !word.starts_with('-')).filter_map(|word| word.split_once('='));
    let assigned = assignments.filter(|(name, value)| is_secret_setting(name, value)).map(|(_, value)| value);
    assigned.chain(flags.filter_map(|(index, word)| {
        let next = || Some((word.as_str(), words.get(index + 1).filter(|next| !next.starts_with('-'))?.as_str()));
        let (flag, value) = word.split_once('=').or_else(next)?;
        // `--auth` and `--token-file` say where a secret is.
        let last = flag.rsplit(['-', '_']).next().filter(|last| *last != "auth")?;
        is_secret_setting(last, value).then_some(value)
    }))
}

/// The token within a value such as `{"Authorization": "Bearer …"}`.
pub(crate) fn bearer_token(value: &str) -> Option<&str> {
    let start = value.to_ascii_lowercase().find("bearer ")? + "bearer ".len();
    value[start..]
        .split(['"', '\'', ' ', ','])
        .next()
        .filter(|token| token.len() >= MIN_TOKEN_BYTES && !token.starts_with('$'))
}

pub(crate) fn is_token(word: &str) -> bool {
    word.len() >= MIN_TOKEN_BYTES && !word.contains('/') && TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
}

pub(crate) fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let is_secret =
        |word: &str| SECRET_WORDS.contains(&word) || SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending));
    let words = name.split(|letter: char| !letter.is_ascii_alphabetic());
    !INNOCENT_NAMES.contains(&name.as_str()) && !name.starts_with("GIT_CONFIG_KEY_") && words.into_iter().any(is_secret)
}

pub(crate) fn is_secret_value(value: &str) -> bool {
    let has_password = |rest: &str| {
        let user = rest.split(['/', ' ', '"']).next().and_then(|authority| Some(authority.rsplit_once('@')?.0));
        user.is_some_and(|user| user.contains(':') || user.len() >= MIN_TOKEN_BYTES)
    };
    let lower = value.to_ascii_lowercase();
    value.split("://").skip(1).any(has_password)
        || bearer_token(value).is_some()
        || value.split([' ', '=', '"', '\'']).any(is_token)
        || ["private key-----", "password=", "authorization:", "accountkey="].iter().any(|mark| lower.contains(mark))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_secret_by_its_name_or_its_value() {
        for (line, expected) in [
            ("//registry.example/:_authToken=abc", true),
            ("_auth = abc", true),
            ("npmAuthToken: abc", true),
            ("  <password>abc</password>", true),
            ("token = \"abc\"", true),
            ("index-url = https://me:abc@index.example/simple", true),
            ("[url \"https://0123456789abcdefghijklmn@host.example/\"]", true),
            ("\textraheader = AUTHORIZATION: basic abc", true),
            ("registry=https://registry.example/", false),
            ("[credential \"https://host.example\"]", false),
            ("\tsigningkey = ABCDEF", false),
            ("\tinsteadOf = ssh://git@host.example/", false),
            ("# put your token = here", false),
            ("author = A. Key", false),
            ("global-credential-providers = [\"cargo:token\"]", false),
        ] {
            assert_eq!(is_secret_line(line), expected, "{line}");
        }
    }
}
