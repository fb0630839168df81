//! `plugin.toml`.

use std::collections::{BTreeMap, HashSet};

use reeve_policy::{Capability, Feature};
use reeve_types::text;
use serde::Deserialize;

/// The longest tool name that every model API takes.
const MAX_NAME_BYTES: usize = 64;

/// Unknown keys are skipped, so that a manifest can gain optional ones.
#[derive(Clone, Debug, Deserialize)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub tools: Vec<ToolManifest>,
    pub provider: Option<ProviderManifest>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct ToolManifest {
    pub name: String,
    pub description: String,
    /// A JSON Schema as text, for a plugin whose SDK does not derive one.
    #[serde(default)]
    pub parameters: String,
    #[serde(default)]
    pub needs: Vec<Need>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Need {
    pub capability: Capability,
    pub reason: String,
    /// The tool is still of use without it.
    #[serde(default)]
    pub optional: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct ProviderManifest {
    /// All that it may append to the base URL. `{model}` stands for the model's name.
    pub paths: Vec<String>,
    pub key: KeyHeader,
    /// What a base URL usually ends in, and people often leave out.
    pub version_path: Option<String>,
    pub listing: Option<ModelListing>,
    /// The keys that users may put under `options`, each with its default.
    #[serde(default)]
    pub options: BTreeMap<String, serde_json::Value>,
}

/// A GET that lists a server's models.
#[derive(Clone, Debug, Deserialize)]
pub struct ModelListing {
    pub path: String,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// JSON Pointers: to the array of models, and from each to its name.
    pub items: String,
    pub name: String,
    /// Removed from each name.
    #[serde(default)]
    pub name_prefix: String,
}

/// Where the host puts the key.
#[derive(Clone, Debug, Deserialize)]
pub struct KeyHeader {
    pub header: String,
    #[serde(default)]
    pub prefix: String,
}

impl ToolManifest {
    /// The needs that it cannot work without.
    pub fn essentials(&self) -> Vec<Capability> {
        self.needs.iter().filter(|need| !need.optional).map(|need| need.capability.clone()).collect()
    }
}

impl Manifest {
    /// Reads `plugin.toml`, and the lines of `["tool", schema]` that an SDK derived.
    pub(crate) fn parse(toml: &[u8], derived: &[u8]) -> Result<Self, String> {
        let mut manifest: Self = toml::from_str(&text::decode(toml)).map_err(|error| error.to_string())?;
        for line in serde_json::Deserializer::from_slice(derived).into_iter() {
            let (name, schema): (String, serde_json::Value) = line.map_err(|error| error.to_string())?;
            let tool = manifest.tools.iter_mut().find(|tool| tool.name == name);
            tool.ok_or(format!("the code exports `{name}`, which has no [[tools]] entry"))?.parameters =
                schema.to_string();
        }
        manifest.validate()?;
        Ok(manifest)
    }

    pub fn needs(&self) -> impl Iterator<Item = &Capability> {
        let translating = self.provider.as_ref().map(|_| &Capability::Use(Feature::Provider));
        self.tools.iter().flat_map(|tool| &tool.needs).map(|need| &need.capability).chain(translating)
    }

    fn validate(&self) -> Result<(), String> {
        check_name(&self.name)?;
        if self.tools.is_empty() && self.provider.is_none() {
            return Err("it has neither [[tools]] nor [provider]".into());
        }
        let mut names = HashSet::new();
        for ToolManifest { name, parameters, .. } in &self.tools {
            check_name(name)?;
            if !names.insert(name) {
                return Err(format!("it has two tools named `{name}`"));
            }
            let schema = serde_json::from_str::<serde_json::Value>(parameters).unwrap_or_default();
            if schema["type"] != "object" {
                return Err(format!(
                    "`{name}` has no JSON Schema of type object; add it to `export_tools!`, or set its `parameters`"
                ));
            }
        }
        if let Some(need) = self.needs().find(|need| matches!(need, Capability::Tool(_))) {
            return Err(format!("`{need}` is for rules and policy, and cannot be needed"));
        }
        let mut paths = self.provider.iter().flat_map(|provider| {
            provider
                .paths
                .iter()
                .chain(&provider.version_path)
                .chain(provider.listing.iter().map(|listing| &listing.path))
        });
        match paths.find(|path| !is_plain_path(path)) {
            Some(path) => Err(format!("the provider's path `{path}` must begin with `/` and stay below the base URL")),
            None => Ok(()),
        }
    }
}

fn check_name(name: &str) -> Result<(), String> {
    let is_valid = name.len() <= MAX_NAME_BYTES
        && name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    is_valid.then_some(()).ok_or(format!(
        "the name `{name}` must be up to {MAX_NAME_BYTES} letters, digits, `_` and `-`, beginning with a letter"
    ))
}

fn is_plain_path(path: &str) -> bool {
    path.starts_with('/')
        && !path.contains("..")
        && path.replace("{model}", "").bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-:?=&".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_faulty_manifest_is_told_what_is_wrong() {
        let tool = |name: &str| format!("[[tools]]\nname = '{name}'\ndescription = ''\n");
        let provider = |path: &str| format!("[provider]\npaths = ['{path}']\nkey.header = 'k'\n");
        for (rest, expected) in [
            (String::new(), "the code exports `a`"),
            (tool("a") + &tool("a"), "two tools named `a`"),
            (tool("a") + &tool("b"), "`b` has no JSON Schema"),
            (tool("a") + &tool("b c"), "the name `b c`"),
            (tool("a") + "needs = [{ capability = 'fly', reason = '' }]", "`fly` is not a capability"),
            (tool("a") + "needs = [{ capability = 'read:../**', reason = '' }]", "no `.` or `..`"),
            (tool("a") + &provider("@elsewhere.example/"), "stay below the base URL"),
            (tool("a") + &provider("/%2e%2e/admin"), "stay below the base URL"),
        ] {
            let toml = format!("name = 'p'\nversion = '1'\n{rest}");
            let error = Manifest::parse(toml.as_bytes(), br#"["a",{"type":"object"}]"#).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }
}
