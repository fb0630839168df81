//! Reads what a component says of itself, without compiling or running it.

use std::borrow::Cow;

use reeve_policy::{Capability, Feature, Grant, Holder, PluginId};
use reeve_types::Digest;
use wasmparser::{Parser, Payload};

use crate::{Manifest, ToolManifest};

/// Bounds the time and memory of a compile, with room for a bundled interpreter.
pub const MAX_PLUGIN_BYTES: u64 = 64 << 20;

const MANIFEST_SECTION: &str = "reeve:manifest";
const PARAMETERS_SECTION: &str = "reeve:parameters";
const CONTRACT_VERSION: &str = "1.0.0";

/// A component whose manifest accounts for all of its imports and exports.
#[derive(Clone)]
pub struct Plugin {
    pub manifest: Manifest,
    /// Covers the code and the manifest alike.
    pub digest: Digest,
    pub bytes: Cow<'static, [u8]>,
    is_built_in: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidPlugin {
    #[error("it is not a WebAssembly component")]
    NotAComponent,
    #[error("it is a core WebAssembly module; wrap it with `wasm-tools component new`")]
    CoreModule,
    #[error("it is damaged or cut short: {0}")]
    Damaged(#[from] wasmparser::BinaryReaderError),
    #[error("it has no manifest; build it with reeve-plugin, which embeds plugin.toml")]
    NoManifest,
    #[error("its manifest is wrong: {0}")]
    Manifest(String),
    #[error("it imports {0}, which this Reeve does not provide (its contract is reeve:plugin@{CONTRACT_VERSION})")]
    UnknownImport(String),
    #[error("it imports {import}, but no tool in its manifest needs {capability}")]
    UndeclaredImport { import: String, capability: &'static str },
    #[error("its manifest promises reeve:plugin/{0}@{CONTRACT_VERSION}, which it does not export")]
    MissingExport(&'static str),
}

impl Plugin {
    pub fn parse(bytes: Vec<u8>) -> Result<Self, InvalidPlugin> {
        Self::with_digest(Digest::of(&bytes), bytes.into())
    }

    /// For a component inside the binary, whose digest was taken when it was built.
    pub fn embedded(bytes: &'static [u8], digest: &str) -> Result<Self, InvalidPlugin> {
        Ok(Self { is_built_in: true, ..Self::with_digest(Digest::from_hex(digest), bytes.into())? })
    }

    pub fn id(&self) -> PluginId {
        PluginId {
            name: self.manifest.name.clone(),
            digest: (!self.is_built_in).then(|| format!("sha256:{}", self.digest)),
        }
    }

    pub fn holder(&self, tool: &ToolManifest, grant: &Grant) -> Holder {
        let needs = tool.needs.iter().map(|need| need.capability.clone()).collect();
        Holder { plugin: self.id(), tool: tool.name.clone(), needs, grant: grant.clone() }
    }

    /// As though all of its needs were one tool's.
    pub fn whole_holder(&self, grant: &Grant) -> Holder {
        Holder {
            plugin: self.id(),
            tool: String::new(),
            needs: self.manifest.needs().cloned().collect(),
            grant: grant.clone(),
        }
    }

    fn with_digest(digest: Digest, bytes: Cow<'static, [u8]>) -> Result<Self, InvalidPlugin> {
        let outline = Outline::read(&bytes)?;
        let toml = match outline.manifests[..] {
            [] => return Err(InvalidPlugin::NoManifest),
            [only] => only,
            _ => return Err(InvalidPlugin::Manifest("there is more than one".into())),
        };
        let manifest = Manifest::parse(toml, &outline.parameters).map_err(InvalidPlugin::Manifest)?;
        outline.check_against(&manifest)?;
        Ok(Self { manifest, digest, bytes, is_built_in: false })
    }
}

#[derive(Default)]
struct Outline<'a> {
    manifests: Vec<&'a [u8]>,
    parameters: Vec<u8>,
    imports: Vec<&'a str>,
    exports: Vec<&'a str>,
}

impl<'a> Outline<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self, InvalidPlugin> {
        if !Parser::is_component(bytes) {
            return Err(if Parser::is_core_wasm(bytes) {
                InvalidPlugin::CoreModule
            } else {
                InvalidPlugin::NotAComponent
            });
        }
        let (mut outline, mut depth) = (Self::default(), 0);
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::Version { .. } => depth += 1,
                Payload::End(_) => depth -= 1,
                // The SDK's sections are in the inner module, so these count at any depth.
                Payload::CustomSection(section) if section.name() == MANIFEST_SECTION => {
                    outline.manifests.push(section.data());
                }
                Payload::CustomSection(section) if section.name() == PARAMETERS_SECTION => {
                    outline.parameters.extend(section.data());
                }
                Payload::ComponentImportSection(imports) if depth == 1 => {
                    for import in imports {
                        outline.imports.push(import?.name.name);
                    }
                }
                Payload::ComponentExportSection(exports) if depth == 1 => {
                    for export in exports {
                        outline.exports.push(export?.name.name);
                    }
                }
                _ => {}
            }
        }
        Ok(outline)
    }

    fn check_against(&self, manifest: &Manifest) -> Result<(), InvalidPlugin> {
        let needs_files = manifest.needs().any(|need| matches!(need, Capability::Read(_) | Capability::Write(_)));
        let needs_process =
            manifest.needs().any(|need| matches!(need, Capability::Run(_) | Capability::Unsandboxed(_)));
        for &import in &self.imports {
            let undeclared = |capability| InvalidPlugin::UndeclaredImport { import: import.into(), capability };
            match interface(import) {
                Some("files") if !needs_files => return Err(undeclared("read: or write:")),
                Some("process") if !needs_process => return Err(undeclared("run:")),
                Some("ask") if !manifest.needs().any(|need| *need == Capability::Use(Feature::Ask)) => {
                    return Err(undeclared("ask"));
                }
                Some("files" | "process" | "ask" | "log" | "conversation") => {}
                _ => return Err(InvalidPlugin::UnknownImport(import.into())),
            }
        }
        for (name, is_promised) in [("tool", !manifest.tools.is_empty()), ("provider", manifest.provider.is_some())] {
            if is_promised && !self.exports.iter().any(|export| interface(export) == Some(name)) {
                return Err(InvalidPlugin::MissingExport(name));
            }
        }
        Ok(())
    }
}

/// `files` for `reeve:plugin/files@1.0.0`.
fn interface(name: &str) -> Option<&str> {
    name.strip_prefix("reeve:plugin/")?.strip_suffix(CONTRACT_VERSION)?.strip_suffix('@')
}
