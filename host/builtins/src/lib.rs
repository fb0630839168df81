//! The components that ship inside the binary.

use reeve_package::{InvalidPlugin, Plugin};

/// Each component with its digest.
static COMPONENTS: &[(&[u8], &str)] = include!(concat!(env!("OUT_DIR"), "/components.rs"));

/// The built-in plugins, which pass the same checks as any other.
pub fn plugins() -> Result<Vec<Plugin>, InvalidPlugin> {
    COMPONENTS.iter().map(|(bytes, digest)| Plugin::embedded(bytes, digest)).collect()
}
