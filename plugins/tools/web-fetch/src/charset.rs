//! Bytes to text. A byte order mark beats the header, which beats what the document says of itself.

use encoding_rs::{Encoding, REPLACEMENT, UTF_8, WINDOWS_1252};

/// Browsers promise to look at less, and pages count on more.
const DECLARATION_BYTES: usize = 16 << 10;

/// `None` if it is not text.
pub fn decode(body: &[u8], content_type: &str, is_markup: bool) -> Option<String> {
    let (encoding, skipped) = Encoding::for_bom(body).unwrap_or_else(|| {
        let declared = labelled(&content_type.to_ascii_lowercase(), "charset").or_else(|| declared(body, is_markup));
        (declared.unwrap_or_else(|| guessed(body)), 0)
    });
    let text = encoding.decode_without_bom_handling(&body[skipped..]).0;
    let start = &text.as_bytes()[..text.len().min(DECLARATION_BYTES)];
    let odd = start.iter().filter(|byte| matches!(byte, 0..=8 | 14..=26 | 28..=31)).count();
    // Some model servers reject a NUL even when it is escaped.
    (odd * 50 <= start.len()).then(|| text.replace('\0', "\u{fffd}"))
}

fn declared(body: &[u8], is_markup: bool) -> Option<&'static Encoding> {
    let start = String::from_utf8_lossy(&body[..body.len().min(DECLARATION_BYTES)]).to_ascii_lowercase();
    let in_tag = |tag: &str, key| labelled(tag.split('>').next()?, key);
    let in_prolog = start.strip_prefix("<?xml").and_then(|tag| in_tag(tag, "encoding"));
    let in_meta = || {
        let mut uncommented = start.split("<!--").map(|part| part.split_once("-->").map_or(part, |(_, rest)| rest));
        uncommented.find_map(|part| part.split("<meta").skip(1).find_map(|tag| in_tag(tag, "charset")))
    };
    // What could be read as ASCII is not UTF-16, whatever it says.
    in_prolog.or_else(|| is_markup.then(in_meta)?).map(Encoding::output_encoding)
}

fn labelled(text: &str, key: &str) -> Option<&'static Encoding> {
    let value = text.split_once(key)?.1.trim_start().strip_prefix('=')?.trim_start_matches([' ', '"', '\'']);
    let label = value.split([' ', '"', '\'', ';', ',', '/', '?']).next()?;
    Encoding::for_label(label.as_bytes()).filter(|encoding| *encoding != REPLACEMENT)
}

/// A few bad bytes, or a cut in the last character, do not make it a legacy text.
fn guessed(body: &[u8]) -> &'static Encoding {
    let (mut sound, mut broken) = (0, 0);
    for chunk in body.utf8_chunks() {
        sound += chunk.valid().bytes().filter(|byte| *byte >= 0xc0).count();
        broken += usize::from(!chunk.invalid().is_empty());
    }
    if sound >= broken { UTF_8 } else { WINDOWS_1252 }
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn the_strongest_sign_decides() {
        for (body, content_type, ending) in [
            (&b"\xef\xbb\xbf\xc3\xa9"[..], "text/html; charset=gbk", "é"),
            (b"\xff\xfe\xe9\x00", "", "é"),
            (b"<meta charset=utf-8>\xd6\xd0", "text/html; Charset=\"GB2312\"", "中"),
            (b"<!-- <meta charset=gbk> --><META CHARSET='Shift_JIS'/>\x93\xfa", "text/html", "日"),
            (b"<meta http-equiv=content-type content='text/html; charset=koi8-r'>\xf1", "", "Я"),
            (b"<?xml version='1.0' encoding='euc-kr'?>\xc7\xd1", "", "한"),
            (b"<meta charset=utf-16>\xc3\xa9", "", "é"),
            (b"\x93caf\xe9\x94", "text/html; charset=nonsense", "“café”"),
            (b"\xc3\xa9\xc3", "", "é\u{fffd}"),
        ] {
            let text = decode(body, content_type, true).unwrap();
            assert!(text.ends_with(ending), "{text}");
        }
        assert_eq!(decode(b"\x7fELF\x02\x01\0\0", "", false), None);
    }
}
