//! What a search found, in one form for all engines.

use std::fmt;

use reeve_plugin::serde_json::Value;

/// With these, twenty results and the notes stay within 30 KiB.
const TITLE_BYTES: usize = 150;
const URL_BYTES: usize = 600;
const DATE_BYTES: usize = 30;
const EXCERPT_BYTES: usize = 600;
const NOTE_BYTES: usize = 500;
const MAX_NOTES: usize = 4;

pub struct Findings {
    pub hits: Vec<Hit>,
    /// Such as a direct answer, or a corrected spelling.
    pub notes: Vec<String>,
}

pub struct Hit {
    pub title: String,
    pub url: String,
    pub date: String,
    pub excerpt: String,
}

impl Hit {
    /// All engines agree on `title` and `url`.
    pub fn read(result: &Value, excerpt: &str, date: &str) -> Self {
        let field = |name: &str| text(&result[name]).to_owned();
        Self { title: field("title"), url: field("url"), date: field(date), excerpt: field(excerpt) }
    }

    /// A URL that had to be cut would lead nowhere.
    pub fn is_usable(&self) -> bool {
        (1..=URL_BYTES).contains(&self.url.len())
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut blocks: Vec<String> =
            self.notes.iter().take(MAX_NOTES).map(|note| one_line(note, NOTE_BYTES)).collect();
        if self.hits.is_empty() {
            blocks.push("There are no results. Try fewer or other words.".into());
        }
        for (number, hit) in (1..).zip(&self.hits) {
            // Of a timestamp, the day is enough.
            let day = hit.date.split_once('T').filter(|(day, _)| day.len() == 10).map_or(&*hit.date, |(day, _)| day);
            let date = if day.is_empty() { String::new() } else { format!(" ({})", one_line(day, DATE_BYTES)) };
            let (title, url) = (one_line(&hit.title, TITLE_BYTES), one_line(&hit.url, URL_BYTES));
            let block = format!("{number}. {title}{date}\n{url}\n{}", one_line(&hit.excerpt, EXCERPT_BYTES));
            blocks.push(block.trim_end().into());
        }
        formatter.write_str(&blocks.join("\n\n"))
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn one_line(text: &str, bytes: usize) -> String {
    let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
    let line = words.filter(|word| !word.is_empty()).take(bytes).collect::<Vec<_>>().join(" ");
    if line.len() <= bytes { line } else { format!("{}…", &line[..line.floor_char_boundary(bytes)]) }
}
