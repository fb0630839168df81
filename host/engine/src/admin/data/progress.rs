//! Telling how far long work has come, and stopping it.

use std::io::{self, Read, Write};

use reeve_types::Digest;
use sha2::{Digest as _, Sha256};

use crate::Error;

/// Hears of long work.
pub trait Watcher {
    /// A stage begins that goes through so many bytes.
    fn begin(&self, stage: &'static str, bytes: u64);
    /// So many more of them are done. Says whether to go on. A stage that cannot tell never calls it.
    fn advance(&self, bytes: u64) -> bool;
}

pub(super) const STOPPED: &str = "it was interrupted";

pub(super) fn go_on(watcher: &dyn Watcher) -> Result<(), Error> {
    if watcher.advance(0) { Ok(()) } else { Err(Error::Storage(STOPPED.into())) }
}

/// Counts and hashes what is read through it.
pub(super) struct Gauge<'a> {
    source: &'a mut dyn Read,
    watcher: &'a dyn Watcher,
    hasher: Sha256,
    bytes: u64,
}

impl<'a> Gauge<'a> {
    pub fn new(source: &'a mut dyn Read, watcher: &'a dyn Watcher) -> Self {
        Self { source, watcher, hasher: Sha256::new(), bytes: 0 }
    }

    /// Gives the size and the digest of all that was read.
    pub fn drain_into(mut self, sink: &mut dyn Write) -> io::Result<(u64, Digest)> {
        io::copy(&mut self, sink)?;
        Ok((self.bytes, Digest::from_hex(format!("{:x}", self.hasher.finalize()))))
    }
}

impl Read for Gauge<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.hasher.update(&buffer[..count]);
        self.bytes += count as u64;
        if self.watcher.advance(count as u64) { Ok(count) } else { Err(io::Error::other(STOPPED)) }
    }
}
