//! Reading a manifest, and joining it with what an SDK derived from the code.

use reeve_types::{Aliases, text};
use serde::Deserialize;

use super::{Manifest, check_name};
use crate::BundledSkill;

/// With its schemas. All of it may go to the model with every request.
const MAX_BYTES: usize = 256 << 10;

/// A tool's name, its schema, and what else an SDK knows of it.
#[derive(Deserialize)]
struct Derived(String, serde_json::Value, #[serde(default)] More);

#[derive(Default, Deserialize)]
#[serde(default)]
struct More {
    aliases: Aliases,
}

impl Manifest {
    /// Reads `plugin.toml` before there is any code to go with it. Also gives the keys that mean nothing.
    pub fn draft(toml: &[u8]) -> Result<(Self, Vec<String>), String> {
        let (text, mut unknown) = (text::with_lf(&text::decode(toml)), Vec::new());
        let located = |error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("line {}: {}", before.matches('\n').count() + 1, text::one_line(error.message(), 400))
        };
        let reader = toml::Deserializer::parse(&text).map_err(located)?;
        let manifest: Self =
            serde_ignored::deserialize(reader, |key| unknown.push(key.to_string())).map_err(located)?;
        check_name(&manifest.name).map(|()| (manifest, unknown))
    }

    /// Reads `plugin.toml`, and the lines that an SDK derived.
    pub(crate) fn parse(toml: &[u8], derived: &[u8], bundled_skills: Vec<BundledSkill>) -> Result<Self, String> {
        if toml.len() + derived.len() > MAX_BYTES {
            return Err(format!("with its schemas it is over the limit of {} KiB", MAX_BYTES >> 10));
        }
        let mut manifest = Self { bundled_skills, ..Self::draft(toml)?.0 };
        for line in serde_json::Deserializer::from_slice(derived).into_iter() {
            let Derived(name, schema, more) = line.map_err(|error| error.to_string())?;
            check_name(&name)?;
            let tool = manifest.tools.iter_mut().find(|tool| tool.name == name);
            let tool = tool.ok_or(format!("the code exports `{name}`, which has no [[tools]] entry"))?;
            tool.parameters = schema.to_string();
            tool.aliases.0.extend(more.aliases.0);
        }
        manifest.validate()?;
        Ok(manifest)
    }
}
