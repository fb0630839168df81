//! Unpacks a body, up to a limit, since a small one can hold gigabytes.

use std::io::Read;

use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use reeve_plugin::{Error, Result};
use ruzstd::decoding::StreamingDecoder;

const GZIP_MAGIC: [u8; 3] = [0x1f, 0x8b, 8];
/// What HTTP's `zstd` allows. The decoder allocates all of it at once.
const ZSTD_WINDOW_BYTES: u64 = 8 << 20;
/// Nobody packs a body more often than this in good faith.
const MAX_CODINGS: usize = 2;

/// Also tells whether the end is missing. A `.gz` file is unpacked whatever the header says.
pub fn unpack(mut body: Vec<u8>, content_encoding: &str, limit: usize) -> Result<(Vec<u8>, bool)> {
    let header = content_encoding.to_ascii_lowercase();
    // Servers put charsets and other slips here, which browsers skip too.
    let is_known = |coding: &&str| matches!(*coding, "gzip" | "x-gzip" | "deflate" | "br" | "zstd");
    let mut codings: Vec<&str> = header.rsplit(',').map(str::trim).filter(is_known).collect();
    if codings.len() > MAX_CODINGS {
        return Err(Error::new(format!("The response is compressed {} times over, and was not read.", codings.len())));
    }
    if codings.is_empty() {
        codings.push("gzip");
    }
    let mut is_cut = false;
    for coding in codings {
        let (unpacked, is_whole) = match coding {
            "gzip" | "x-gzip" if body.starts_with(&GZIP_MAGIC) => read(&mut MultiGzDecoder::new(&*body), limit),
            "deflate" if !body.is_empty() => inflate(&body, limit),
            "br" if !body.is_empty() => read(&mut brotli_decompressor::Decompressor::new(&*body, 1 << 16), limit),
            "zstd" if !body.is_empty() => StreamingDecoder::new_with_max_window_size(&*body, ZSTD_WINDOW_BYTES)
                .map(|mut decoder| read(&mut decoder, limit))
                .unwrap_or_default(),
            _ => continue,
        };
        if unpacked.is_empty() && !is_whole {
            return Err(Error::new(format!("The response is marked as {coding}, and cannot be unpacked as that.")));
        }
        (body, is_cut) = (unpacked, is_cut || !is_whole);
    }
    Ok((body, is_cut))
}

/// With or without zlib's header, as both are met with. Also tells whether that was all.
pub fn inflate(packed: &[u8], limit: usize) -> (Vec<u8>, bool) {
    match *packed {
        [first, second, ..] if first & 0x0f == 8 && u16::from_be_bytes([first, second]).is_multiple_of(31) => {
            read(&mut ZlibDecoder::new(packed), limit)
        }
        _ => read(&mut DeflateDecoder::new(packed), limit),
    }
}

fn read(decoder: &mut dyn Read, limit: usize) -> (Vec<u8>, bool) {
    let mut bytes = Vec::new();
    let is_whole = decoder.take(limit as u64 + 1).read_to_end(&mut bytes).is_ok_and(|length| length <= limit);
    bytes.truncate(limit);
    (bytes, is_whole)
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};

    use super::*;

    #[test]
    fn each_coding_is_unpacked_up_to_the_limit() {
        let (text, level) = (&b"hello"[..], Compression::fast());
        let all = |encoder: &mut dyn Read| read(encoder, 1000).0;
        for (coding, packed) in [
            ("GZIP", all(&mut GzEncoder::new(text, level))),
            ("", all(&mut GzEncoder::new(text, level))),
            ("deflate", all(&mut ZlibEncoder::new(text, level))),
            ("deflate", all(&mut DeflateEncoder::new(text, level))),
            ("deflate, gzip", all(&mut GzEncoder::new(ZlibEncoder::new(text, level), level))),
            ("zstd", compress_to_vec(text, CompressionLevel::Fastest)),
            // One stored block, and an empty last one.
            ("br", b"\x0b\x02\x80hello\x03".into()),
        ] {
            assert_eq!(unpack(packed.clone(), coding, 99).unwrap(), (text.into(), false), "{coding}");
            assert!(coding.contains(',') || unpack(packed, coding, 4).unwrap() == (b"hell".into(), true), "{coding}");
        }
        assert_eq!(unpack(text.into(), "utf-8", 99).unwrap().0, text);
        assert!(unpack(text.into(), "zstd", 99).unwrap_err().to_string().contains("marked as zstd"));
    }
}
