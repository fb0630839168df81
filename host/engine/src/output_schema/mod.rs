//! The schema that an answer must satisfy.

mod extract;

use std::sync::Arc;

use jsonschema::Validator;
use reeve_types::text;
use serde_json::Value;

use self::extract::{compact, is_meant_as_json, pieces};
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
        for piece in pieces(answer) {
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
