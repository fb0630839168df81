//! Merges the sources of settings. Each is checked alone, so that an error can name its source.

use std::path::{Path, PathBuf};
use std::{fs, io};

use reeve_types::text;
use serde::Deserializer;
use toml::{Table, Value};

use crate::settings::{KEYS, Settings};
use crate::{ConfigError, Environment};

#[derive(Default)]
pub struct Layers {
    merged: Table,
    pub is_model_assigned: bool,
    pub files_with_keys: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

impl Layers {
    pub fn add_file(&mut self, path: &Path, must_exist: bool) -> Result<(), ConfigError> {
        let source = path.display().to_string();
        let bytes = match fs::read(path) {
            Ok(bytes) => bytes,
            Err(error)
                if !must_exist && matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
            {
                return Ok(());
            }
            Err(error) => return Err(ConfigError(format!("cannot read the configuration file {source}: {error}"))),
        };
        let text = text::with_lf(&text::decode(&bytes));
        // The parser's own report quotes the line, which may hold a key.
        let located = |error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let (line, column) =
                (before.matches('\n').count() + 1, before.chars().rev().take_while(|&c| c != '\n').count() + 1);
            ConfigError(format!("{source}:{line}:{column}: {}", error.message()))
        };
        let settings = self.check(&source, toml::Deserializer::parse(&text).map_err(located)?).map_err(located)?;
        if settings.has_literal_key() {
            self.files_with_keys.push(path.into());
        }
        merge(&mut self.merged, text.parse().map_err(located)?);
        Ok(())
    }

    /// `REEVE_MODEL`, and any key as `REEVE_SECTION__KEY`.
    pub fn add_variables(&mut self, environment: &Environment) -> Result<(), ConfigError> {
        for (name, value) in environment.iter() {
            if let Some(key) = name.strip_prefix("REEVE_").filter(|key| *key == "MODEL" || key.contains("__")) {
                self.assign(name, &self.spell(key), value)?;
            }
        }
        Ok(())
    }

    /// `KEY=VALUE`, where the key is dotted as in TOML.
    pub fn add_flag(&mut self, setting: &str) -> Result<(), ConfigError> {
        let malformed = || ConfigError("-c takes KEY=VALUE, as in -c providers.local.max_retries=2".into());
        let (key, value) = setting.split_once('=').ok_or_else(malformed)?;
        let mut level: Value = format!("{key}=0").parse::<Table>().map_err(|_| malformed())?.into();
        let mut path = Vec::new();
        while let Value::Table(table) = level {
            let (name, inner) = table.into_iter().next().ok_or_else(malformed)?;
            path.push(name);
            level = inner;
        }
        self.assign(&format!("-c {}", key.trim()), &path, value.trim())
    }

    pub fn finish(self) -> Result<(Settings, Vec<String>), ConfigError> {
        let settings = self.merged.try_into().map_err(|error: toml::de::Error| ConfigError(error.message().into()))?;
        Ok((settings, self.warnings))
    }

    /// A variable's name has no case or hyphens, so it takes the spelling of a key that exists.
    fn spell(&self, key: &str) -> Vec<String> {
        let mut table = Some(&self.merged);
        let spell_part = |part: &str| {
            let is_alike = |known: &&String| known.replace(['-', '.'], "_").eq_ignore_ascii_case(part);
            let name =
                table.and_then(|table| table.keys().find(is_alike)).cloned().unwrap_or(part.to_ascii_lowercase());
            table = table.and_then(|table| table.get(&name)?.as_table());
            name
        };
        key.split("__").map(spell_part).collect()
    }

    /// Takes `text` as a TOML value if that suits the key, and otherwise as a string.
    fn assign(&mut self, source: &str, path: &[String], text: &str) -> Result<(), ConfigError> {
        let nest = |value| path.iter().rfold(value, |inner, name| Table::from_iter([(name.clone(), inner)]).into());
        let mut problem = None;
        for layer in text.parse::<Value>().into_iter().chain([text.into()]).map(nest) {
            match (self.check(source, layer.clone()), layer) {
                (Ok(_), Value::Table(layer)) => {
                    self.is_model_assigned |= layer.contains_key("model");
                    merge(&mut self.merged, layer);
                    return Ok(());
                }
                (result, _) => problem = problem.or(result.err()),
            }
        }
        Err(ConfigError(format!("{source}: {}", problem.as_ref().map_or("no key", toml::de::Error::message))))
    }

    fn check<'a, D: Deserializer<'a>>(&mut self, source: &str, layer: D) -> Result<Settings, D::Error> {
        let mut unknown = Vec::new();
        let settings = serde_ignored::deserialize(layer, |path| unknown.push(path.to_string()))?;
        for key in unknown {
            let last = key.rsplit('.').next().unwrap_or(&key);
            let advice = match text::nearest(last, KEYS.iter().copied()) {
                Some(known) if known == last => "; it belongs under another heading".into(),
                Some(known) => format!("; did you mean `{known}`?"),
                None if key.contains(".models.") => "; put quotes round a model's name if it has a dot".into(),
                None => String::new(),
            };
            self.warnings.push(format!("{source}: the unknown key `{key}` has no effect{advice}"));
        }
        Ok(settings)
    }
}

fn merge(base: &mut Table, layer: Table) {
    for (key, value) in layer {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(layer)) => merge(inner, layer),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}
