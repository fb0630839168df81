//! JSON in an answer, memory's files, text in any encoding, and what the web sends.

use std::time::Duration;

use file_common::encoding;
use reeve_types::memory::Memory;
use reeve_types::text;
use serde_json::{Value, json};

use crate::clock::Deadline;
use crate::document::{Content, MAX_TEXT_BYTES, Manner, Source};
use crate::included::memory::{clean, format};
use crate::included::{extract, memory_answer};
use crate::seeds::{files, literals};

/// A value keeps its meaning on one line, and is found among prose whatever its strings hold.
pub fn json(input: &[u8]) -> bool {
    let answer = String::from_utf8_lossy(input);
    let parsed = |text: &str| serde_json::from_str::<Value>(text).ok();
    let mut has_value = false;
    for piece in extract::pieces(&answer) {
        let (Some(value), line) = (parsed(piece), extract::compact(piece)) else { continue };
        assert_eq!(parsed(&line), Some(value));
        assert_eq!(text::for_terminal(&line).replace('\n', ""), line);
        has_value = true;
    }
    memory_answer(&answer, &["merge", "drop"]);

    let value = json!({"drop": [answer]});
    for around in [format!("See items[0] and {{this}}: {value}. Done."), format!("So:\n```json\n{value:#}\n```\n")] {
        assert_eq!(extract::pieces(&around).find_map(parsed).as_ref(), Some(&value));
        assert_eq!(memory_answer(&around, &["drop"]).as_ref(), Some(&value));
    }
    has_value
}

pub fn memories() -> Vec<Vec<u8>> {
    let heads = literals(&["host/knowledge/src/front_matter.rs"]);
    let entries = heads.iter().map(|head| String::from_utf8_lossy(head).replace("a:", "applies_when:"));
    let entries = entries.map(|head| format!("---\n{head}\n---\nA fact.\n").into_bytes()).collect();
    let written = literals(&["host/knowledge/src/memory/format.rs", "host/knowledge/src/memory/clean.rs"]);
    [entries, written, files(&["skills"], "SKILL.md")].concat()
}

/// To read an entry and save it changes nothing that it says.
pub fn memory(input: &[u8]) -> bool {
    let read = |text: &str| format::parse(text, Memory::default(), &mut Vec::new());
    let source = text::visible(&text::decode(input));
    let entry = read(&source);
    let saved = format::render(&entry);
    let meaning = |entry: &Memory| {
        let words = |text: &String| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let texts: Vec<_> = [&entry.title, &entry.summary].into_iter().chain(&entry.applies_when).map(words).collect();
        (entry.kind, entry.pinned, texts, entry.body.clone())
    };
    assert_eq!(meaning(&read(&saved)), meaning(&entry), "{saved}");
    assert!(!format::line_of(&entry).contains('\n'));
    assert!(!format::name_of(&entry.title).contains(['/', '.']));
    clean::for_saving(&source, &[]);
    !entry.pinned
}

/// A file that can be edited is saved as it was, and nothing that a terminal acts on is shown.
pub fn text(input: &[u8]) -> bool {
    let decoded = text::decode(input);
    for shown in [text::for_terminal, text::as_shown, text::spelled_out, text::visible].map(|show| show(&decoded)) {
        assert!(shown.chars().all(|letter| !letter.is_control() || "\n\t".contains(letter)), "{shown:?}");
    }
    assert!(text::one_line(&decoded, 20).chars().count() <= 20);
    let Some((content, format)) = encoding::decode(input) else { return false };
    assert_eq!(format.encode(&content).as_deref(), Ok(input));
    true
}

pub fn html(input: &[u8]) -> bool {
    fetched(input, "text/html")
}

pub fn pdf(input: &[u8]) -> bool {
    fetched(input, "application/pdf")
}

/// Each anchor is a place at which the text can be cut.
fn fetched(input: &[u8], content_type: &str) -> bool {
    let url = &"https://site.example/docs/page".parse().expect("an address");
    let source = Source { url, content_type, content_encoding: "", body: input.into(), is_cut: false };
    let converted = source.convert(Manner { is_raw: false, first_page: 1 }, Deadline::after(Duration::from_secs(2)));
    let Ok(Content::Text(document)) = converted else { return false };
    assert!(document.text.len() <= MAX_TEXT_BYTES);
    for (name, at) in &document.anchors {
        assert!(document.text.is_char_boundary(document.text.len().min(*at)), "#{name} in {:?}", document.text);
    }
    !document.text.is_empty()
}
