//! The text of a PDF, page by page. A library reads the file's objects, and this follows what they draw.

mod encoding;
mod font;
mod layout;
mod matrix;
mod painter;
mod stream;

use std::fmt::Write;

use encoding_rs::{UTF_8, WINDOWS_1252};
use hayro_syntax::object::{self, Array, Dict};
use hayro_syntax::{LoadPdfError, Pdf};
use reeve_plugin::{Error, Result};

use self::painter::Painter;
use crate::clock::Deadline;
use crate::document::{Document, MAX_TEXT_BYTES};

const DAMAGED: &str = "The PDF is damaged, and cannot be read. Look for another copy.";
const MAX_LINKS_ON_A_PAGE: usize = 100;
const MAX_LINK_BYTES: usize = 2000;
/// Reading stops between pages once there is this much, so that `pdf_page` can go on from there.
const ENOUGH_BYTES: usize = MAX_TEXT_BYTES / 2;

pub fn read(file: Vec<u8>, first_page: usize, deadline: Deadline) -> Result<Document> {
    let pdf = Pdf::new(file).map_err(|error| match error {
        LoadPdfError::Decryption(_) => "The PDF is encrypted, and cannot be read without its password.",
        LoadPdfError::Invalid => DAMAGED,
    })?;
    let count = pdf.pages().len();
    if count == 0 {
        return Err(Error::new(DAMAGED));
    }
    if first_page > count {
        return Err(Error::new(format!("The PDF's pages end at {count}, so there is no page {first_page}.")));
    }
    let mut document =
        Document { title: pdf.metadata().title.as_deref().map(text).unwrap_or_default(), ..Document::default() };
    let (mut painter, mut notes, mut has_text) = (Painter::new(deadline), Vec::new(), false);
    for (number, page) in (1..).zip(pdf.pages().iter()).skip(first_page - 1) {
        if number > first_page && (document.text.len() > ENOUGH_BYTES || deadline.has_passed()) {
            notes.push(format!("Pages {first_page}-{} were read. For the rest, give pdf_page={number}.", number - 1));
            break;
        }
        let drawn = painter.page(page);
        has_text |= !drawn.is_empty();
        document.anchors.push((format!("page={number}"), document.text.len()));
        let _ = write!(document.text, "[Page {number} of {count}]\n{drawn}\n{}\n", links(page.raw()));
    }
    if painter.has_skipped {
        notes.push("Some content was too large or too damaged to read.".into());
    }
    if painter.unknown_glyphs > document.text.len() / 100 {
        notes.push("Some text is missing, as its fonts do not say which letters they draw.".into());
    } else if !has_text && !painter.has_skipped {
        notes.push("These pages have no text. They may be scans, which cannot be read, or be damaged.".into());
    }
    document.note = Some(notes.join(" ")).filter(|note| !note.is_empty());
    Ok(document)
}

/// A line for each address that the page links to.
fn links(page: &Dict) -> String {
    let list = page.get::<Array>("Annots");
    let annotations = list.iter().flat_map(Array::filter_iter::<Dict>);
    let addresses = annotations.take(10 * MAX_LINKS_ON_A_PAGE).filter_map(|link| {
        let address = link.get::<Dict>("A")?.get::<object::String>("URI")?;
        (address.as_bytes().len() <= MAX_LINK_BYTES).then(|| format!("Link: <{}>\n", text(address.as_bytes())))
    });
    let mut lines: Vec<String> = addresses.take(MAX_LINKS_ON_A_PAGE).collect();
    lines.dedup();
    lines.concat()
}

/// Outside a page, text is Unicode with a byte order mark, or else close to Windows-1252.
fn text(bytes: &[u8]) -> String {
    let bytes = &bytes[..bytes.len().min(MAX_LINK_BYTES)];
    let encoding = if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    encoding.decode(bytes).0.replace(char::is_control, " ")
}
