//! Machine code, kept by the component's digest and the engine's settings.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use reeve_package::{Origin, Plugin};
use reeve_types::Digest;
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::precompiled;

const FOLDER: &str = "code";

pub struct CodeCache {
    folder: PathBuf,
    engine_hash: u64,
}

impl CodeCache {
    pub fn new(folder: PathBuf, engine: &Engine) -> Self {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Self { folder: folder.join(FOLDER), engine_hash: hasher.finish() }
    }

    /// A cache that is damaged or cannot be written costs a compile, and nothing more.
    pub fn load(&self, engine: &Engine, plugin: &Plugin) -> wasmtime::Result<Component> {
        let path = self.folder.join(format!("{}-{:016x}", plugin.digest, self.engine_hash));
        if let Some(component) = read(engine, &path) {
            return Ok(component);
        }
        // Runs that start together wait for one compile rather than each do their own.
        let _turn = self.lock(&path);
        if let Some(component) = read(engine, &path) {
            return Ok(component);
        }
        let (component, code) = match unpack(engine, plugin) {
            Some(unpacked) => unpacked,
            None => compile(engine, plugin)?,
        };
        if let Err(error) = self.write(&path, &code) {
            tracing::debug!(%error, "compiled code was not cached");
        }
        Ok(component)
    }

    fn lock(&self, path: &Path) -> io::Result<File> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let file = File::options().append(true).create(true).mode(0o600).open(path.with_extension("lock"))?;
        file.lock().map(|()| file)
    }

    fn write(&self, path: &Path, code: &[u8]) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(code)?;
        file.write_all(&crc32fast::hash(code).to_le_bytes())?;
        file.persist(path)?;
        Ok(())
    }
}

/// Frees the room that a component's machine code takes, which for Python is tens of megabytes.
pub fn forget_code(cache_folder: &Path, digest: &Digest) {
    let files = cache_folder.join(FOLDER).read_dir().into_iter().flatten().flatten();
    for file in files.filter(|file| file.file_name().to_string_lossy().starts_with(digest.as_str())) {
        let _ = fs::remove_file(file.path());
    }
}

#[allow(unsafe_code)]
fn read(engine: &Engine, path: &Path) -> Option<Component> {
    let file = File::open(path).ok()?;
    let metadata = file.metadata().ok()?;
    let is_ours = [0, rustix::process::geteuid().as_raw()].contains(&metadata.uid()) && metadata.mode() & 0o022 == 0;
    let mut bytes = Vec::new();
    io::Read::read_to_end(&mut &file, &mut bytes).ok()?;
    let (code, checksum) = bytes.split_last_chunk()?;
    if !is_ours || crc32fast::hash(code) != u32::from_le_bytes(*checksum) {
        return None;
    }
    // SAFETY: these bytes must be what `serialize` gave. Only this user or root can have written
    // the file, the gate keeps every tool from its folder, and the checksum rules out damage.
    unsafe { Component::deserialize(engine, code) }.ok()
}

#[allow(unsafe_code)]
fn unpack(engine: &Engine, plugin: &Plugin) -> Option<(Component, Vec<u8>)> {
    let code = (plugin.origin == Origin::BuiltIn).then(|| precompiled::find(&plugin.digest))??;
    // SAFETY: these bytes must be what wasmtime compiled. They are part of the running program, so whoever could
    // change them could change that, and their checksum rules out damage.
    unsafe { Component::deserialize(engine, &code) }.ok().map(|component| (component, code))
}

fn compile(engine: &Engine, plugin: &Plugin) -> wasmtime::Result<(Component, Vec<u8>)> {
    tracing::debug!(plugin = plugin.manifest.name, "compiling");
    let component = Component::from_binary(engine, &plugin.bytes()?)?;
    component.serialize().map(|code| (component, code))
}
