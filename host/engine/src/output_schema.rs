//! The schema that an answer must satisfy, and finding the value in the answer.

use std::fmt::Write;
use std::sync::Arc;

use jsonschema::Validator;
use reeve_types::text;
use serde_json::Value;

use crate::Error;

/// It goes to the model whole.
const MAX_BYTES: usize = 32 << 10;
const DRAFTS: [&str; 5] = ["draft-04", "draft-06", "draft-07", "draft/2019-09", "draft/2020-12"];
const LISTED_PROBLEMS: usize = 8;
const PROBLEM_CHARACTERS: usize = 300;

/// A JSON Schema that stands alone.
#[derive(Clone, Debug)]
pub struct OutputSchema {
    text: String,
    validator: Arc<Validator>,
}

/// Nothing is fetched or read for a schema.
struct Nowhere;

impl jsonschema::Retrieve for Nowhere {
    fn retrieve(&self, _: &jsonschema::Uri<String>) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        Err("a $ref cannot lead outside the schema; put what it names under $defs".into())
    }
}

impl OutputSchema {
    /// Takes drafts 4 to 2020-12, in at most 32 KiB and with no `$ref` to anything outside.
    pub fn parse(json: &str) -> Result<Self, Error> {
        let wrong = |problem: String| Error::Setup(format!("the output schema {problem}"));
        if json.len() > MAX_BYTES {
            return Err(wrong(format!("has {} bytes, and may have 32 KiB; shorten it", json.len())));
        }
        let schema: Value = serde_json::from_str(json).map_err(|error| wrong(format!("is not JSON: {error}")))?;
        if let Some(draft) = schema.get("$schema").filter(|draft| !draft.as_str().is_some_and(is_known_draft)) {
            return Err(wrong(format!(
                "has the unknown $schema {draft:.200}; use https://json-schema.org/draft/2020-12/schema, or leave it out"
            )));
        }
        let validator = jsonschema::options().with_retriever(Nowhere).build(&schema);
        let validator = validator.map_err(|error| wrong(format!("cannot be used: {}", describe(&error))))?;
        Ok(Self { text: compact(json), validator: validator.into() })
    }

    pub(crate) fn instructions(&self) -> String {
        format!(
            "<output_schema>\nWhen the work is done, your final answer must be one JSON value that satisfies this \
             JSON Schema, and nothing else.\n{}\n</output_schema>",
            self.text
        )
    }

    /// The first value that fits, with its numbers as they were written, or what is wrong with the likeliest.
    pub(crate) fn find_in(&self, answer: &str) -> Result<String, String> {
        let (mut problems, mut broken) = (None, None);
        for piece in
            [answer].into_iter().chain(fenced(answer).into_iter().rev()).chain(balanced(answer).into_iter().rev())
        {
            let value = match serde_json::from_str::<Value>(piece) {
                Ok(value) => value,
                Err(error) => {
                    if is_meant_as_json(piece.trim_start()) {
                        broken.get_or_insert(error);
                    }
                    continue;
                }
            };
            if self.validator.is_valid(&value) {
                return Ok(compact(piece));
            }
            let list = || {
                self.validator
                    .iter_errors(&value)
                    .take(LISTED_PROBLEMS)
                    .map(|error| describe(&error))
                    .collect::<Vec<_>>()
                    .join("; ")
            };
            problems.get_or_insert_with(list);
        }
        Err(match (problems, broken) {
            (Some(problems), _) => problems,
            (None, Some(error)) => format!("it is not valid JSON ({error})"),
            (None, None) => "it holds no JSON value".into(),
        })
    }
}

fn is_known_draft(address: &str) -> bool {
    let path = address
        .trim_end_matches('#')
        .split_once("://json-schema.org/")
        .and_then(|(_, path)| path.strip_suffix("/schema"));
    path.is_some_and(|path| DRAFTS.contains(&path))
}

fn describe(error: &jsonschema::ValidationError<'_>) -> String {
    let (place, problem) = (error.instance_path().to_string(), error.to_string());
    // The value comes first in the library's words, and may be long.
    let problem = text::head_and_tail(&problem, PROBLEM_CHARACTERS).replace('\n', " ");
    if place.is_empty() { problem } else { format!("at {place}, {problem}") }
}

/// What stands between each pair of fences.
fn fenced(answer: &str) -> Vec<&str> {
    let (mut blocks, mut start, mut at) = (Vec::new(), None, 0);
    for line in answer.split_inclusive('\n') {
        if ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence)) {
            match start.take() {
                Some(start) => blocks.push(&answer[start..at]),
                None => start = Some(at + line.len()),
            }
        }
        at += line.len();
    }
    blocks.extend(start.map(|start| &answer[start..]));
    blocks
}

/// The outermost objects and arrays, broken ones too. A part of a value is not what the model meant.
fn balanced(answer: &str) -> Vec<&str> {
    let (mut pieces, mut at) = (Vec::new(), 0);
    while let Some(start) = answer[at..].find(['{', '[']).map(|found| at + found) {
        // Neither `items[0]` nor the `[ ]` of a list of things to do is a value.
        let is_code = answer[..start].ends_with(|before: char| before.is_ascii_alphanumeric());
        at = start + 1;
        if is_meant_as_json(&answer[start..]) && !is_code && !answer[start..].starts_with("[ ]") {
            at = start + bracketed(&answer[start..]);
            pieces.push(&answer[start..at]);
        }
    }
    pieces
}

fn is_meant_as_json(text: &str) -> bool {
    let inside = text.get(1..).unwrap_or_default().trim_start();
    let is_item = || {
        inside.starts_with(|first: char| first.is_ascii_digit() || "-{[]".contains(first))
            || ["true", "false", "null"].iter().any(|word| inside.starts_with(word))
    };
    // A key may have lost its quotes.
    let is_key =
        || inside.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_').starts_with(':');
    match text.as_bytes().first() {
        Some(b'{') => inside.starts_with(['"', '\'', '}']) || is_key(),
        Some(b'[') => inside.starts_with(['"', '\'']) || is_item(),
        _ => false,
    }
}

/// The length up to the bracket that closes the first, or all of it.
fn bracketed(text: &str) -> usize {
    let mut depth = 0_usize;
    let is_last = |(_, letter, is_in_string): &(usize, char, bool)| {
        match letter {
            '{' | '[' if !is_in_string => depth += 1,
            '}' | ']' if !is_in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0
    };
    letters(text).find(is_last).map_or(text.len(), |(at, ..)| at + 1)
}

/// Each with its place, and whether it is in a string.
fn letters(json: &str) -> impl Iterator<Item = (usize, char, bool)> {
    let (mut is_in_string, mut is_escaped) = (false, false);
    json.char_indices().map(move |(at, letter)| {
        is_in_string ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        (at, letter, is_in_string)
    })
}

/// Valid JSON on one line, with whatever a terminal would act on escaped.
fn compact(json: &str) -> String {
    let mut line = String::new();
    for (_, letter, is_in_string) in letters(json) {
        match letter {
            _ if !is_in_string && letter.is_whitespace() => {}
            '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                let _ = write!(line, "\\u{:04x}", u32::from(letter));
            }
            _ => line.push(letter),
        }
    }
    line
}
