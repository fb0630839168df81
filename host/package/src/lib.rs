//! Plugin manifests, and the components that carry them.

#[cfg(feature = "build")]
pub mod build;
mod component;
mod manifest;

pub use component::{InvalidPlugin, MAX_PLUGIN_BYTES, Plugin};
pub use manifest::{KeyHeader, Manifest, ModelListing, Need, ProviderManifest, ToolManifest};
