//! The providers and models that are known without configuration.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::settings::{ModelSettings, ProviderSettings};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Preset {
    pub name: String,
    aliases: Vec<String>,
    /// The first that is set has the key.
    pub key_variables: Vec<String>,
    /// The one by which the vendor's own tools are sent elsewhere. The key is then meant for there.
    pub url_variable: Option<String>,
    pub default_model: Option<String>,
    /// Takes the place of the plugin's.
    pub version_path: Option<String>,
    pub role: Role,
    /// Whether it is looked for when nothing is configured. Other servers use ports that anything may have.
    pub is_probed: bool,
    pub advice: Option<String>,
    pub provider: ProviderSettings,
    pub models: BTreeMap<String, ModelSettings>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    Vendor,
    /// The protocol is its own, so what is known of its models holds at any provider of that type.
    Maker,
    /// It serves others' models, so a bare name never means it.
    Reseller,
    /// It needs no key, and is asked which models it has.
    Local,
}

#[derive(Deserialize)]
struct File {
    preset: Vec<Preset>,
}

const TEXT: &str = include_str!("presets.toml");

/// A preset as the `[providers.NAME]` table that it stands for.
pub fn as_written(name: &str) -> Option<toml::Table> {
    let name = named(name)?.name.as_str();
    let file: toml::Table = TEXT.parse().ok()?;
    let preset = file.get("preset")?.as_array()?.iter().find(|preset| preset["name"].as_str() == Some(name))?;
    let mut table = preset.get("provider")?.as_table()?.clone();
    table.extend(preset.get("models").map(|models| ("models".into(), models.clone())));
    Some(table)
}

pub fn all() -> &'static [Preset] {
    static FILE: LazyLock<File> = LazyLock::new(|| toml::from_str(TEXT).expect("valid presets"));
    &FILE.preset
}

pub fn named(name: &str) -> Option<&'static Preset> {
    all().iter().find(|preset| preset.name == name || preset.aliases.iter().any(|alias| alias == name))
}

/// The entries that apply to a model, from the most particular. A name may end in `*`.
pub fn entries<'a>(models: &'a BTreeMap<String, ModelSettings>, name: &str) -> Vec<&'a ModelSettings> {
    let is_family = |pattern: &str| pattern.strip_suffix('*').is_some_and(|start| name.starts_with(start));
    let mut families: Vec<_> = models.iter().filter(|(pattern, _)| is_family(pattern)).collect();
    families.sort_by_key(|(pattern, _)| std::cmp::Reverse(pattern.len()));
    models.get(name).into_iter().chain(families.into_iter().map(|(_, settings)| settings)).collect()
}

impl Preset {
    /// Whether a bare name is one of its models.
    pub fn claims(&self, name: &str) -> bool {
        // Ollama names its copies of vendors' models with a tag.
        let is_family = |pattern: &String| {
            pattern
                .strip_suffix('*')
                .is_some_and(|start| !start.is_empty() && name.starts_with(start) && !name.contains(':'))
        };
        self.role != Role::Reseller && (self.models.contains_key(name) || self.models.keys().any(is_family))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_key_of_the_presets_is_a_known_one() {
        let file = toml::Deserializer::parse(super::TEXT).unwrap();
        let _: super::File = serde_ignored::deserialize(file, |key| panic!("{key} is unknown")).unwrap();
    }
}
