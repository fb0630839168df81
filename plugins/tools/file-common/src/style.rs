//! Replacing a file's whole content while keeping the way it is saved.

use crate::encoding::{self, Encoding};

/// The model never sees a file's line endings or encoding, so it cannot be asked to repeat them.
pub fn in_the_style_of(old: &[u8], content: String) -> (Vec<u8>, &'static str) {
    let Some((old_text, format)) = encoding::decode(old) else { return (content.into_bytes(), "") };
    let content = if format.has_bom { content.trim_start_matches('\u{feff}') } else { &content };
    let (content, note) = if is_mostly_crlf(&old_text) && !content.contains('\r') {
        (content.replace('\n', "\r\n"), " Its CRLF line endings were kept.")
    } else {
        (content.to_owned(), "")
    };
    match format.encode(&content) {
        Ok(bytes) if format.encoding != Encoding::Unknown || content.is_ascii() => (bytes, note),
        _ => (content.into_bytes(), " It was in another encoding, and is now UTF-8."),
    }
}

fn is_mostly_crlf(text: &str) -> bool {
    text.matches("\r\n").count() * 2 > text.matches('\n').count()
}
