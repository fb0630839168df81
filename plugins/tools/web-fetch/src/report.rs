//! The result: a section for each URL, within one budget for all.

use std::fmt::Write;

use reeve_plugin::{Error, Output, Result};

use crate::document::{Content, Document, Manner};
use crate::fetch::Fetched;
use crate::{find, window};

const MAX_BYTES: usize = 30 << 10;
/// For what follows a section's text.
const FOOTER_BYTES: usize = 250;
/// An error page seldom says more than its status.
const ERROR_PAGE_BYTES: usize = 1500;
const URL_BYTES: usize = 500;
const TITLE_BYTES: usize = 200;

/// Which part of each document is wanted.
pub struct View<'a> {
    pub offset: usize,
    pub find: Option<&'a str>,
    pub manner: Manner,
}

pub fn output(written: &[&str], results: Vec<Result<Fetched>>, view: &View) -> Output {
    let headers: Vec<String> = written.iter().zip(&results).map(|(url, result)| header(url, result)).collect();
    let room = MAX_BYTES.saturating_sub(headers.iter().map(|header| header.len() + FOOTER_BYTES).sum());
    let wanted = |result: &Result<Fetched>| match result {
        Ok(Fetched { content: Content::Text(_), status: 300.., .. }) => ERROR_PAGE_BYTES,
        Ok(Fetched { content: Content::Text(_), .. }) if view.find.is_some() => MAX_BYTES,
        Ok(Fetched { content: Content::Text(document), .. }) => document.text.len().saturating_sub(view.offset) + 4,
        _ => 0,
    };
    let shares = window::shares(&results.iter().map(wanted).collect::<Vec<_>>(), room);

    let (mut sections, mut images, mut failures) = (Vec::new(), Vec::new(), 0);
    for ((header, result), room) in headers.into_iter().zip(results).zip(shares) {
        let body = result.and_then(|fetched| body(fetched, view, room, &mut images)).unwrap_or_else(|error| {
            failures += 1;
            format!("Failed: {error}")
        });
        sections.push(format!("{header}\n{}", body.trim_end_matches('\n')));
    }
    let title = match (written, failures) {
        ([only], 0) => format!("Fetched {only}"),
        ([only], _) => format!("Could not fetch {only}"),
        (all, 0) => format!("Fetched {} URLs", all.len()),
        (all, _) => format!("Fetched {} of {} URLs", all.len() - failures, all.len()),
    };
    let output = images.into_iter().fold(Output::new(title, sections.join("\n\n---\n\n")), Output::with_image);
    if failures == written.len() { output.failed() } else { output }
}

fn header(written: &str, result: &Result<Fetched>) -> String {
    let mut header = format!("URL: {}\n", one_line(written, URL_BYTES));
    let Ok(fetched) = result else { return header };
    if fetched.url != fetched.asked[..url::Position::AfterQuery] {
        let _ = writeln!(header, "Redirected to: {}", one_line(&fetched.url, URL_BYTES));
    }
    if let Content::Text(document) = &fetched.content {
        if !document.title.trim().is_empty() {
            let _ = writeln!(header, "Title: {}", one_line(&document.title, TITLE_BYTES));
        }
        if let Some(note) = document.note.as_ref().filter(|_| fetched.status < 300) {
            let _ = writeln!(header, "[{note}]");
        }
    }
    if let Some(age) = fetched.age {
        let _ = writeln!(header, "[A copy from {} s ago. refresh=true fetches it again.]", age.as_secs());
    }
    header
}

fn body(fetched: Fetched, view: &View, room: usize, images: &mut Vec<Vec<u8>>) -> Result<String> {
    match fetched.content {
        content if fetched.status >= 300 => {
            let said =
                if let Content::Text(document) = &content { window::page(&document.text, 0, room)?.0 } else { "" };
            Err(Error::new(format!("The server answered with status {}.\n{said}", fetched.status)))
        }
        Content::Notice(notice) => Ok(notice),
        Content::Image(image) => {
            images.push(image);
            Ok("It is an image.".into())
        }
        Content::Text(document) if document.text.is_empty() => Ok("[It has no text.]".into()),
        Content::Text(document) => match view.find {
            Some(wanted) => matches(&document.text, wanted, view, room),
            None => page(&document, fetched.asked.fragment(), view, room),
        },
    }
}

fn page(document: &Document, fragment: Option<&str>, view: &View, room: usize) -> Result<String> {
    let Document { text, anchors, .. } = document;
    let anchor = fragment.filter(|_| view.offset == 0 && text.len() > room).and_then(|fragment| {
        let name = percent_encoding::percent_decode_str(fragment).decode_utf8_lossy();
        anchors.iter().find(|(own, at)| *own == name && *at < text.len())
    });
    let start = window::start(text, anchor.map_or(view.offset, |(_, at)| *at))?;
    let (shown, next) = window::page(text, start, room)?;
    let (length, shown) = (text.len(), shown.trim_end_matches('\n'));
    Ok(match next {
        Some(next) => format!(
            "{shown}\n\n[Bytes {start}-{next} of {length}. Continue with {}, or search with find.]",
            view.continuation(next)
        ),
        None if start > 0 => format!("{shown}\n\n[Bytes {start}-{length} of {length}. That is the end.]"),
        None => shown.into(),
    })
}

fn matches(text: &str, wanted: &str, view: &View, room: usize) -> Result<String> {
    let start = window::start(text, view.offset)?;
    let find::Found { excerpts, matches, next } = find::find(text, wanted, start, room);
    let place = format!("in bytes {start}-{}", text.len());
    let count = if matches == 1 { "1 match".into() } else { format!("{matches} matches") };
    Ok(match next {
        _ if matches == 0 => format!("[No match {place}. Try fewer words, or leave out find.]"),
        Some(next) => format!("{excerpts}[{count} {place}. For more, repeat find with {}.]", view.continuation(next)),
        None => format!("{excerpts}[{count} {place}. To read on from one, give its offset without find.]"),
    })
}

impl View<'_> {
    /// An offset holds only for a document that is read in the same way.
    fn continuation(&self, offset: usize) -> String {
        let Manner { is_raw, first_page } = self.manner;
        let page = if first_page > 1 { format!(", pdf_page={first_page}") } else { String::new() };
        format!("offset={offset}{page}{}", if is_raw { ", raw=true" } else { "" })
    }
}

fn one_line(text: &str, bytes: usize) -> String {
    let line = text.split_whitespace().take(bytes).collect::<Vec<_>>().join(" ");
    if line.len() <= bytes { line } else { format!("{}…", &line[..line.floor_char_boundary(bytes)]) }
}
