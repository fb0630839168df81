//! A home's files as they are at one moment, without their keys, on their way into an archive.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use reeve_config::without_keys;
use tempfile::NamedTempFile;

use super::contents::{CONTENTS_FILE, Contents, Listed};
use super::packer::Packer;
use super::progress::{Gauge, Watcher};
use super::survey::{CONFIG_FILE, LeftOut, PLUGIN_LIST, Survey};
use super::unpack::unpack;
use super::{create, failed};
use crate::Error;
use crate::admin::plugins::shown;

pub struct Bundle {
    pub contents: Contents,
    /// For each of the contents' files, one that no longer changes.
    sources: Vec<PathBuf>,
}

impl Bundle {
    /// Copies all but the database into `scratch`, since other Reeves may go on changing those files.
    pub fn gather(home: &Path, scratch: &Path, watcher: &dyn Watcher) -> Result<Self, Error> {
        let Survey { files, left_out } = Survey::of(home)?;
        let mut bundle = Self { contents: Contents::empty(), sources: Vec::new() };
        bundle.contents.left_out = left_out;
        let sizes = files.iter().flat_map(|name| home.join(name).metadata()).map(|file| file.len());
        watcher.begin("Reading the files", sizes.sum());
        for name in files {
            let (path, copy) = (home.join(&name), scratch.join(&name));
            match File::open(&path) {
                // Another Reeve has just removed it.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                file => file.and_then(|file| bundle.copy(name, file, copy, watcher)).map_err(failed("copy", &path))?,
            }
        }
        Ok(bundle)
    }

    fn copy(&mut self, name: String, mut file: File, to: PathBuf, watcher: &dyn Watcher) -> io::Result<()> {
        let metadata = file.metadata()?;
        let mut content: Box<dyn Read> = if [CONFIG_FILE, PLUGIN_LIST].contains(&name.as_str()) {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            let Some(keyless) = self.keyless(&name, bytes) else { return Ok(()) };
            Box::new(io::Cursor::new(keyless))
        } else {
            Box::new(file)
        };
        let mut copy = create(&to, metadata.mode() & 0o100 != 0)?;
        let (bytes, sha256) = Gauge::new(&mut content, watcher).drain_into(&mut copy)?;
        copy.set_modified(metadata.modified()?)?;
        self.contents.files.push(Listed { path: name, bytes, sha256 });
        self.sources.push(to);
        Ok(())
    }

    fn keyless(&mut self, name: &str, bytes: Vec<u8>) -> Option<Vec<u8>> {
        let mut note = |part: &str, reason: &str| {
            self.contents.left_out.push(LeftOut { path: format!("{name}{part}"), reason: reason.into() });
        };
        if name == PLUGIN_LIST {
            let text = String::from_utf8_lossy(&bytes);
            let plain = Vec::from_iter(text.split('"').map(shown)).join("\"");
            if plain == text {
                return Some(bytes);
            }
            note(": source", "the password or query of a URL may be a token");
            return Some(plain.into());
        }
        let Some(keyless) = without_keys(&bytes) else {
            note("", "its keys cannot be told from the rest; `reeve doctor` says what is wrong with it");
            return None;
        };
        keyless.settings.iter().for_each(|setting| note(&format!(": {setting}"), "it holds a key"));
        if keyless.settings.is_empty() && keyless.bytes != bytes {
            note(": a comment", "it may hold a key");
        }
        Some(keyless.bytes)
    }

    /// Adds a file that nothing changes any more, from where it is.
    pub fn add(&mut self, name: &str, source: PathBuf, watcher: &dyn Watcher) -> Result<(), Error> {
        let measured = File::open(&source).and_then(|mut file| {
            watcher.begin("Reading the database", file.metadata()?.len());
            Gauge::new(&mut file, watcher).drain_into(&mut io::sink())
        });
        let (bytes, sha256) = measured.map_err(failed("read", &source))?;
        self.contents.files.push(Listed { path: name.into(), bytes, sha256 });
        self.sources.push(source);
        Ok(())
    }

    /// Writes the archive beside `output`, and reads it back.
    pub fn pack(&self, output: &Path, watcher: &dyn Watcher) -> Result<NamedTempFile, Error> {
        watcher.begin("Writing the backup", self.contents.bytes());
        let archive = self.write(output, watcher).map_err(failed("write", output))?;
        let verified = unpack(archive.path(), None, watcher);
        verified.map_err(|cause| Error::Storage(format!("the new backup could not be read back: {cause}")))?;
        Ok(archive)
    }

    fn write(&self, output: &Path, watcher: &dyn Watcher) -> io::Result<NamedTempFile> {
        let mut packer = Packer::beside(output)?;
        packer.add(CONTENTS_FILE, &serde_json::to_vec_pretty(&self.contents)?)?;
        for (listed, source) in self.contents.files.iter().zip(&self.sources) {
            let (metadata, mut file) = (fs::metadata(source)?, File::open(source)?);
            let header = (listed.bytes, metadata.mode() & 0o100 | 0o600, metadata.mtime().max(0).unsigned_abs());
            packer.add_from(&listed.path, header, Gauge::new(&mut file, watcher))?;
        }
        packer.finish()
    }
}
