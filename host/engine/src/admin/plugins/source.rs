//! Where plugins come from, and where they are published.

use std::collections::BTreeMap;
use std::path::Path;

use reeve_package::{MAX_PLUGIN_BYTES, Outline, Plugin};
use reeve_policy::PluginId;
use reeve_types::Digest;
use serde_json::json;

use super::Plugins;
use crate::{Error, plugins};

const OCI: &str = "oci://";

/// A plugin that is in memory alone.
pub struct Fetched {
    pub(super) plugin: Plugin,
    pub(super) source: String,
}

impl Fetched {
    pub fn name(&self) -> &str {
        &self.plugin.manifest.name
    }
}

pub(super) fn is_remote(source: &str) -> bool {
    [OCI, "https://", "http://"].iter().any(|scheme| source.starts_with(scheme))
}

/// Without any password or signature.
pub(in crate::admin) fn shown(source: &str) -> String {
    match source.split_once("://").filter(|_| is_remote(source) && !source.starts_with(OCI)) {
        Some((scheme, rest)) => {
            let rest = rest.split('?').next().unwrap_or_default();
            let user = rest.split('/').next().and_then(|authority| authority.rfind('@'));
            format!("{scheme}://{}", &rest[user.map_or(0, |at| at + 1)..])
        }
        None => source.into(),
    }
}

fn unusable(source: &str, problem: &dyn std::fmt::Display) -> Error {
    Error::Setup(format!("{} cannot be used: {problem}", shown(source)))
}

impl Plugins<'_> {
    /// From a file, a URL or an `oci://` reference.
    pub fn fetch(&self, source: &str, expected: Option<&Digest>) -> Result<Fetched, Error> {
        // What the policy will not admit is not worth a download.
        let unseen = expected.map(|digest| PluginId { name: shown(source), digest: Some(digest.labelled()) });
        unseen.iter().try_for_each(|id| plugins::check_admitted(self.config, id)).map_err(Error::Forbidden)?;
        let fetched = self.look_at(source, expected)?;
        plugins::check_admitted(self.config, &fetched.plugin.id()).map_err(Error::Forbidden)?;
        plugins::check_names(self.config, &fetched.plugin.manifest, &plugins::built_in()?)
            .map_err(|problem| unusable(source, &problem))?;
        Ok(fetched)
    }

    /// Whether it could be installed is not checked.
    pub(super) fn look_at(&self, source: &str, expected: Option<&Digest>) -> Result<Fetched, Error> {
        let refused = |problem: &dyn std::fmt::Display| unusable(source, problem);
        let (bytes, whence) = if is_remote(source) {
            let fetched = match source.strip_prefix(OCI) {
                Some(reference) => self.transfers().pull(reference, MAX_PLUGIN_BYTES),
                None => self.transfers().download(source, MAX_PLUGIN_BYTES, expected.is_some()),
            };
            let fetched =
                fetched.map_err(|problem| Error::Setup(format!("{} cannot be fetched: {problem}", shown(source))))?;
            (fetched, source.into())
        } else {
            let file = Path::new(source.strip_prefix("file://").unwrap_or(source));
            if file.is_dir() {
                return Err(refused(&"it is a folder; give the file that `reeve plugin build` makes of it"));
            }
            let file = file.canonicalize().map_err(|error| refused(&error))?;
            (reeve_package::read(&file).map_err(|error| refused(&error))?, file.to_string_lossy().into_owned())
        };
        if let Some((expected, actual)) =
            expected.map(|expected| (expected, Digest::of(&bytes))).filter(|(one, other)| *one != other)
        {
            return Err(refused(&format!("its digest is {}, and not {}", actual.labelled(), expected.labelled())));
        }
        Ok(Fetched { plugin: Plugin::parse(bytes).map_err(|problem| refused(&problem))?, source: whence })
    }

    /// Gives the whole reference and the plugin's digest. With no tag, it gets its version and `latest`.
    pub fn publish(&self, name: &str, reference: &str) -> Result<(String, String), Error> {
        let refused = |problem: &dyn std::fmt::Display| {
            Error::Setup(format!("{name} cannot be published to {reference}: {problem}"))
        };
        let (plugin, bare) = (self.find(name)?, reference.strip_prefix(OCI).unwrap_or(reference));
        let (bytes, manifest) = (plugin.bytes().map_err(|problem| refused(&problem))?, &plugin.manifest);
        let Outline { imports, exports, .. } = Outline::read(&bytes).map_err(|problem| refused(&problem))?;
        let config = json!({
            "created": format!("{:.0}", jiff::Timestamp::now()),
            "architecture": "wasm",
            "os": "wasip2",
            "layerDigests": [plugin.digest.labelled()],
            "component": {"imports": imports, "exports": exports},
        });
        let labels =
            [("title", &manifest.name), ("version", &manifest.version), ("description", &manifest.description)];
        let labels: BTreeMap<_, _> =
            labels.map(|(key, value)| (format!("org.opencontainers.image.{key}"), value.clone())).into();
        let tag = manifest.version.replace('+', "_");
        let whole = self.transfers().push((bare, &tag), bytes.to_vec(), config.to_string(), labels);
        Ok((format!("{OCI}{}", whole.map_err(|problem| refused(&problem))?), plugin.digest.labelled()))
    }
}
