//! Tells what a response is, and makes it fit for the model.

use reeve_plugin::{Error, Result};
use url::Url;

use crate::clock::Deadline;
use crate::fetch::MAX_BODY_BYTES;
use crate::{charset, compression, html, pdf};

/// What is kept of a document. It bounds memory, and leaves room in the cache for others.
pub const MAX_TEXT_BYTES: usize = 4 << 20;
/// Markup is mostly tags, so more of it is read.
const MAX_MARKUP_BYTES: usize = 12 << 20;
pub const CUT_NOTE: &str = "Only the start of it could be read.";

/// How a document is to be read.
#[derive(Clone, Copy)]
pub struct Manner {
    pub is_raw: bool,
    /// Of a PDF, from 1.
    pub first_page: usize,
}

#[derive(Debug, Default)]
pub struct Document {
    pub title: String,
    pub text: String,
    /// What the reader must know to make sense of it.
    pub note: Option<String>,
    /// The offset to which each fragment leads.
    pub anchors: Vec<(String, usize)>,
}

pub enum Content {
    Text(Document),
    Image(Vec<u8>),
    /// What there is to say of something that cannot be shown.
    Notice(String),
}

pub struct Source<'a> {
    pub url: &'a Url,
    pub content_type: &'a str,
    pub content_encoding: &'a str,
    pub body: Vec<u8>,
    pub is_cut: bool,
}

impl Source<'_> {
    /// The bytes count for more than the type, which servers often get wrong.
    pub fn convert(self, manner: Manner, deadline: Deadline) -> Result<Content> {
        let sent = self.body.len();
        let (mut body, is_partial) = compression::unpack(self.body, self.content_encoding, MAX_BODY_BYTES)?;
        let mut is_cut = self.is_cut || is_partial;
        let media_type = self.content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        let is_pdf = body.trim_ascii_start().starts_with(b"%PDF-")
            || (media_type == "application/pdf" && body.windows(5).take(1024).any(|bytes| bytes == b"%PDF-"));
        if is_pdf || is_image(&body) {
            return match (is_cut, is_pdf) {
                (true, _) => Err(Error::new(format!(
                    "The file is incomplete, or over the limit of {} MiB. Download it with a command instead.",
                    MAX_BODY_BYTES >> 20
                ))),
                (false, true) => pdf::read(body, manner.first_page, deadline).map(Content::Text),
                (false, false) => Ok(Content::Image(body)),
            };
        }

        let is_html = match media_type.as_str() {
            "text/html" | "application/xhtml+xml" => !is_json(&body),
            "" | "application/octet-stream" => looks_like_html(&body),
            _ => false,
        };
        let is_converted = is_html && !manner.is_raw;
        let limit = if is_converted { MAX_MARKUP_BYTES } else { MAX_TEXT_BYTES };
        is_cut |= body.len() > limit;
        body.truncate(limit);
        let Some(text) = charset::decode(&body, self.content_type, is_html) else {
            let kind =
                if media_type.is_empty() { "no type" } else { &media_type[..media_type.floor_char_boundary(100)] };
            let over = if self.is_cut { "over " } else { "" };
            return Ok(Content::Notice(format!(
                "It is a binary file ({kind}, {over}{sent} bytes), which cannot be shown. A command can download it."
            )));
        };
        drop(body);
        let mut document =
            if is_converted { html::read(&text, self.url, deadline) } else { Document { text, ..Document::default() } };
        if is_cut || document.text.len() > MAX_TEXT_BYTES {
            document.text.truncate(document.text.floor_char_boundary(MAX_TEXT_BYTES));
            document.note = Some(CUT_NOTE.into());
        }
        document.text.shrink_to_fit();
        Ok(Content::Text(document))
    }
}

/// Text can begin with the letters of a header, but has no NUL.
fn is_image(body: &[u8]) -> bool {
    let is_webp = body.starts_with(b"RIFF") && body.get(8..12) == Some(b"WEBP");
    let headers: [&[u8]; 4] = [b"\x89PNG\r\n", b"\xff\xd8\xff", b"GIF87a", b"GIF89a"];
    (is_webp || headers.iter().any(|header| body.starts_with(header))) && body.contains(&0)
}

/// `text/html` is what many frameworks call anything.
fn is_json(body: &[u8]) -> bool {
    matches!(body.trim_ascii(), [b'{', .., b'}'] | [b'[', .., b']'])
}

fn looks_like_html(body: &[u8]) -> bool {
    let start = body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(body).trim_ascii_start();
    let begins = |tag: &str| start.get(..tag.len()).is_some_and(|bytes| bytes.eq_ignore_ascii_case(tag.as_bytes()));
    ["<!doctype html", "<html", "<head", "<body"].into_iter().any(begins)
}
