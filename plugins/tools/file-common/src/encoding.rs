//! Text files as people save them. Decoding and encoding again gives back the same bytes.
//!
//! Written out here because a general encoding library would triple each component's size.

/// Windows-1252 from 0x80 to 0x9F. Every other byte is the code point of the same number.
const WINDOWS_1252: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";
/// As in git, a NUL this near the start marks a binary file.
const BINARY_PROBE_BYTES: usize = 8000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
    Windows1252,
    /// Not UTF-8, and not plausibly Windows-1252 either. Only its ASCII can be trusted.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    pub encoding: Encoding,
    pub has_bom: bool,
}

pub fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}

pub fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(BINARY_PROBE_BYTES)].contains(&0)
}

pub fn windows_1252(bytes: &[u8]) -> String {
    let special = |byte: u8| WINDOWS_1252.chars().nth(usize::from(byte.checked_sub(0x80)?));
    bytes.iter().map(|&byte| special(byte).unwrap_or(byte.into())).collect()
}

/// The text without its BOM, or `None` for a binary file.
pub fn decode(bytes: &[u8]) -> Option<(String, Format)> {
    if is_utf16(bytes) {
        let (encoding, unit): (_, fn([u8; 2]) -> u16) = match bytes[0] {
            0xff => (Encoding::Utf16Le, u16::from_le_bytes),
            _ => (Encoding::Utf16Be, u16::from_be_bytes),
        };
        let (pairs, []) = bytes[2..].as_chunks() else { return None };
        let text: String = char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()?;
        return (!is_binary(text.as_bytes())).then_some((text, Format { encoding, has_bom: true }));
    }
    if is_binary(bytes) {
        return None;
    }
    let body = bytes.strip_prefix("\u{feff}".as_bytes());
    let (has_bom, body) = (body.is_some(), body.unwrap_or(bytes));
    let (text, encoding) = match std::str::from_utf8(body) {
        Ok(text) => (text.to_owned(), Encoding::Utf8),
        Err(_) if !has_bom && body.utf8_chunks().all(|chunk| chunk.valid().is_ascii()) => {
            (windows_1252(body), Encoding::Windows1252)
        }
        Err(_) => (windows_1252(body), Encoding::Unknown),
    };
    Some((text, Format { encoding, has_bom }))
}

impl Format {
    /// The bytes for `text`, or the first character that the encoding lacks.
    pub fn encode(self, text: &str) -> Result<Vec<u8>, char> {
        let bom = if self.has_bom { "\u{feff}" } else { "" };
        let units = bom.encode_utf16().chain(text.encode_utf16());
        let single_byte = |character: char| match u8::try_from(character) {
            Ok(byte) if !(0x80..0xa0).contains(&byte) => Ok(byte),
            _ => WINDOWS_1252.chars().zip(0x80..).find(|pair| pair.0 == character).map(|pair| pair.1).ok_or(character),
        };
        match self.encoding {
            Encoding::Utf8 => Ok([bom, text].concat().into_bytes()),
            Encoding::Utf16Le => Ok(units.flat_map(u16::to_le_bytes).collect()),
            Encoding::Utf16Be => Ok(units.flat_map(u16::to_be_bytes).collect()),
            Encoding::Windows1252 | Encoding::Unknown => {
                bom.bytes().map(Ok).chain(text.chars().map(single_byte)).collect()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_decodes_encodes_to_the_same_bytes() {
        let every_byte: Vec<u8> = (1..=255).collect();
        let cases: [(&[u8], Encoding); 7] = [
            ("caf\u{e9}\r\n".as_bytes(), Encoding::Utf8),
            (b"\xef\xbb\xbfa", Encoding::Utf8),
            (b"\xff\xfea\0\x3d\xd8\x00\xde", Encoding::Utf16Le),
            (b"\xfe\xff\0a", Encoding::Utf16Be),
            (&every_byte, Encoding::Windows1252),
            (b"caf\xc3\xa9 caf\xe9", Encoding::Unknown),
            (b"\xef\xbb\xbf\xe9", Encoding::Unknown),
        ];
        for (bytes, encoding) in cases {
            let (text, format) = decode(bytes).unwrap();
            assert_eq!(format.encoding, encoding);
            assert_eq!(format.encode(&text).unwrap(), bytes);
        }
        assert_eq!(windows_1252(b"\x80\x93\x9f\xe9"), "€“Ÿé");
    }
}
