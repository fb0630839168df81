//! `[provider]`: all that the host knows of a model API.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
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
#[derive(Clone, Debug, Serialize, Deserialize)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeyHeader {
    pub header: String,
    #[serde(default)]
    pub prefix: String,
}

impl ProviderManifest {
    pub(super) fn all_paths(&self) -> impl Iterator<Item = &String> {
        self.paths.iter().chain(&self.version_path).chain(self.listing.iter().map(|listing| &listing.path))
    }

    pub(crate) fn is_within(&self, other: &Self) -> bool {
        self.key == other.key && self.all_paths().all(|path| other.all_paths().any(|theirs| theirs == path))
    }
}
