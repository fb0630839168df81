//! Manifests, and the components that carry them.

use reeve_package::{Plugin, embed};
use wasm_encoder::{Component, ComponentExportKind, ComponentExportSection, ComponentInstanceSection};

use crate::seeds::{files, literals};

pub fn manifests() -> Vec<Vec<u8>> {
    let projects = files(&["plugins", "sdk-plugin/templates", "tests/components"], "plugin.toml");
    [projects, literals(&["host/package/src/manifest"])].concat()
}

pub fn components() -> Vec<Vec<u8>> {
    files(&["plugins"], "plugin.toml").iter().map(|manifest| carrying(manifest)).collect()
}

pub fn manifest(input: &[u8]) -> bool {
    component(&carrying(input))
}

/// What is accepted is the same when it comes from the cache, which holds JSON.
pub fn component(input: &[u8]) -> bool {
    let Ok(plugin) = Plugin::parse(input.into()) else { return false };
    let cached = serde_json::to_string(&plugin.manifest).expect("a manifest is JSON");
    let again = Plugin::embedded(&[], &cached, "").unwrap_or_else(|error| panic!("{error}: {cached}"));
    assert_eq!(serde_json::to_string(&again.manifest).expect("a manifest is JSON"), cached);
    true
}

/// A component with no code, which exports whatever a manifest may promise.
fn carrying(manifest: &[u8]) -> Vec<u8> {
    let (mut instances, mut exports) = (ComponentInstanceSection::new(), ComponentExportSection::new());
    instances.export_items::<&str, _>([]);
    for interface in ["tool", "provider", "nudge", "output", "hook"] {
        exports.export(&*format!("reeve:plugin/{interface}@1.0.0"), ComponentExportKind::Instance, 0, None);
    }
    let mut component = Component::new();
    component.section(&instances).section(&exports);
    embed(component.finish(), manifest, b"").expect("it has no manifest yet")
}
