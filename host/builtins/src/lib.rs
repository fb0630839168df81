//! The components that ship inside the binary.

use reeve_package::{InvalidPlugin, Plugin};

/// Each component with its manifest and its digest, so that a start reads none of their code.
static COMPONENTS: &[(&[u8], &str, &str)] = include!(concat!(env!("OUT_DIR"), "/components.rs"));

/// The built-in plugins, which have passed the same checks as any other.
pub fn plugins() -> Result<Vec<Plugin>, InvalidPlugin> {
    COMPONENTS.iter().map(|(code, manifest, digest)| Plugin::embedded(code, manifest, digest)).collect()
}
