//! Reading a backup, of which nothing is believed before it is checked.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

use flate2::bufread::GzDecoder;

use super::contents::{CONTENTS_FILE, Contents, Listed, NOT_A_BACKUP};
use super::create;
use super::progress::{Gauge, STOPPED, Watcher};

const MAX_CONTENTS_BYTES: u64 = 32 << 20;
/// Between two files. The library keeps a long name in memory, however long it says it is.
const MAX_HEADER_BYTES: u64 = 64 << 10;

/// Checks each file against the list, and writes it below `folder` if there is one. The error is a cause.
pub fn unpack(archive: &Path, folder: Option<&Path>, watcher: &dyn Watcher) -> Result<Contents, String> {
    let file = File::open(archive).map_err(|error| error.to_string())?;
    let left = Cell::new(MAX_HEADER_BYTES);
    let mut tar = tar::Archive::new(Rationed { source: GzDecoder::new(BufReader::new(file)), left: &left });
    let mut entries = tar.entries().map_err(damaged)?;

    let first = entries.next().and_then(Result::ok);
    let mut first = first.filter(|entry| *entry.path_bytes() == *CONTENTS_FILE.as_bytes()).ok_or(NOT_A_BACKUP)?;
    let mut json = Vec::new();
    left.set(MAX_CONTENTS_BYTES);
    first.read_to_end(&mut json).map_err(damaged)?;
    let contents = Contents::parse(&json)?;
    folder.map_or(Ok(()), |folder| check_room(folder, contents.bytes()))?;

    watcher.begin("Verifying the backup", contents.bytes());
    let mut awaited = BTreeMap::from_iter(contents.files.iter().map(|file| (file.path.as_str(), file)));
    left.set(MAX_HEADER_BYTES);
    for entry in entries {
        let mut entry = entry.map_err(damaged)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let is_plain = |listed: &&Listed| entry.header().entry_type().is_file() && entry.size() == listed.bytes;
        let listed = awaited.remove(name.as_str()).filter(is_plain);
        let listed = listed.ok_or_else(|| format!("its {name:?} is not a file as {CONTENTS_FILE} lists it"))?;
        let is_program = entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0);
        let time = entry.header().mtime().ok().map(Duration::from_secs);
        let unwritable = |error| format!("{name:?} cannot be unpacked: {error}");
        let mut file = folder.map(|folder| create(&folder.join(&name), is_program)).transpose().map_err(unwritable)?;

        left.set(listed.bytes);
        let gauge = Gauge::new(&mut entry, watcher);
        let found = match &mut file {
            Some(file) => gauge.drain_into(file),
            None => gauge.drain_into(&mut io::sink()),
        };
        match found {
            Ok((bytes, digest)) if bytes == listed.bytes && digest == listed.sha256 => {}
            Ok(_) => return Err(format!("it is damaged or cut short: {name:?} does not have its checksum")),
            Err(error) if error.raw_os_error().is_some() => return Err(unwritable(error)),
            Err(error) => return Err(damaged(error)),
        }
        if let Some(file) = file {
            let time = time.and_then(|time| SystemTime::UNIX_EPOCH.checked_add(time));
            time.map_or(Ok(()), |time| file.set_modified(time)).and_then(|()| file.sync_all()).map_err(unwritable)?;
        }
        left.set(MAX_HEADER_BYTES);
    }
    if let Some(name) = awaited.keys().next() {
        return Err(format!("it is cut short: {name:?} is missing"));
    }
    // The checksum that covers the list itself comes last.
    io::copy(&mut tar.into_inner(), &mut io::sink()).map_err(damaged)?;
    Ok(contents)
}

fn damaged(error: io::Error) -> String {
    if error.to_string() == STOPPED { STOPPED.into() } else { format!("it is damaged or cut short ({error})") }
}

fn check_room(folder: &Path, bytes: u64) -> Result<(), String> {
    // Some network file systems report no size at all.
    let disk = rustix::fs::statvfs(folder).ok().filter(|disk| disk.f_blocks > 0);
    match disk.map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize)) {
        Some(room) if room < bytes => Err(format!(
            "it unpacks to {} MiB, and the disk of {} has room for {} MiB",
            bytes.div_ceil(1 << 20),
            folder.display(),
            room >> 20
        )),
        _ => Ok(()),
    }
}

/// Fails once it has given what is `left`.
struct Rationed<'a, R> {
    source: R,
    left: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.left.get() == 0 && !buffer.is_empty() {
            return Err(io::Error::other("a part of it is far too long"));
        }
        let count = (&mut self.source).take(self.left.get()).read(buffer)?;
        self.left.set(self.left.get() - count as u64);
        Ok(count)
    }
}
