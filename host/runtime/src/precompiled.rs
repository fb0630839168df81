//! Machine code that a release carries at the end of its own file, so that a first run compiles nothing.
//!
//! Making it takes the compiler that is in the binary, so `scripts/append-code` adds it after the link: one Zstandard
//! frame, since the components have half their code in common, and then [`MARK`] and the frame's place in the file.
//! The frame holds a record for each component: its digest, its code's length and CRC-32, and the code.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use reeve_package::Plugin;
use reeve_types::Digest;
use ruzstd::decoding::StreamingDecoder;
use wasmtime::Engine;

use crate::Fault;

const MARK: &str = "reeve-code-at:";
const PLACE_DIGITS: usize = 16;
const DIGEST_DIGITS: usize = 64;

/// The records, for this very binary. The code suits any processor of its architecture.
pub fn precompile(mut plugins: Vec<Plugin>) -> Result<Vec<u8>, Fault> {
    // To reach one record means decoding those before it, so what a first run needs soonest comes first.
    plugins.sort_by_key(|Plugin { manifest, .. }| {
        (manifest.provider.is_none(), !manifest.tools.is_empty() && manifest.tools.iter().all(|tool| tool.deferred))
    });
    let mut config = crate::engine_config();
    // With a target named, the features of this processor are not assumed.
    let engine = Engine::new(config.target(&format!("{}-unknown-linux-gnu", std::env::consts::ARCH))?)?;
    let mut records = Vec::new();
    for plugin in plugins {
        let code = engine.precompile_component(&plugin.bytes().map_err(Fault::new)?)?;
        let (length, checksum) = (u32::try_from(code.len()).map_err(Fault::new)?, crc32fast::hash(&code));
        records.extend(
            [plugin.digest.as_str().as_bytes(), &length.to_le_bytes(), &checksum.to_le_bytes(), &code].concat(),
        );
    }
    Ok(records)
}

/// `None` if there is none, as after `cargo install` or `strip`, or if it is damaged.
pub fn find(digest: &Digest) -> Option<Vec<u8>> {
    let mut records = StreamingDecoder::new(BufReader::new(open_at_frame()?)).ok()?;
    loop {
        let owner: [u8; DIGEST_DIGITS] = next(&mut records)?;
        let (length, checksum) = (u32::from_le_bytes(next(&mut records)?), u32::from_le_bytes(next(&mut records)?));
        let mut record = records.by_ref().take(length.into());
        if owner == digest.as_str().as_bytes() {
            let mut code = Vec::new();
            record.read_to_end(&mut code).ok()?;
            return (crc32fast::hash(&code) == checksum).then_some(code);
        }
        io::copy(&mut record, &mut io::sink()).ok()?;
    }
}

fn open_at_frame() -> Option<File> {
    // The program's path may lead to another release by now, and this does not.
    let mut binary = File::open("/proc/self/exe").ok()?;
    binary.seek(SeekFrom::End(-((MARK.len() + PLACE_DIGITS) as i64))).ok()?;
    let place = io::read_to_string(&binary).ok()?.strip_prefix(MARK)?.parse().ok()?;
    binary.seek(SeekFrom::Start(place)).ok().map(|_| binary)
}

fn next<const N: usize>(reader: &mut impl Read) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes).ok().map(|()| bytes)
}
