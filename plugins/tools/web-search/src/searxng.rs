//! SearXNG's search API.

use reeve_plugin::http::Request;
use reeve_plugin::serde_json::Value;

use crate::Search;
use crate::findings::{Findings, Hit, items, text};

/// It takes no count, and gives a page of about twenty.
pub fn request(base: &str, search: &Search) -> Request {
    let request = Request::get(format!("{base}/search")).query("q", search.query_with_site()).query("format", "json");
    search.recency.into_iter().fold(request, |request, recency| request.query("time_range", recency.word()))
}

pub fn findings(answer: &Value) -> Option<Findings> {
    let results = answer["results"].as_array()?;
    let mut notes = Vec::new();
    // It answers with success even when every engine behind it has failed.
    let failed = items(&answer["unresponsive_engines"]);
    if results.is_empty() && !failed.is_empty() {
        let causes: Vec<String> =
            failed.iter().map(|pair| format!("{} ({})", text(&pair[0]), text(&pair[1]))).collect();
        notes.push(format!("These engines did not answer SearXNG: {}.", causes.join(", ")));
    }
    // Older versions give an answer as plain text.
    let answers = items(&answer["answers"]).iter().filter_map(|answer| answer.as_str().or(answer["answer"].as_str()));
    notes.extend(answers.map(|answer| format!("Answer: {answer}")));
    notes.extend(answer["corrections"][0].as_str().map(|query| format!("Did you mean: {query}")));
    Some(Findings { hits: results.iter().map(|result| Hit::read(result, "content", "publishedDate")).collect(), notes })
}
