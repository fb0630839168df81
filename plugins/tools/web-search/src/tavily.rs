//! Tavily's search API.

use reeve_plugin::http::Request;
use reeve_plugin::serde_json::{Value, json};

use crate::Search;
use crate::findings::{Findings, Hit};

pub fn request(base: &str, search: &Search) -> Request {
    let mut body = json!({"query": search.query, "max_results": search.count()});
    if let Some(site) = search.site() {
        body["include_domains"] = json!([site]);
    }
    if let Some(recency) = search.recency {
        body["time_range"] = recency.word().into();
    }
    Request::post(format!("{base}/search")).json(&body)
}

pub fn findings(answer: &Value) -> Option<Findings> {
    let hits = answer["results"].as_array()?.iter().map(|result| Hit::read(result, "content", "published_date"));
    Some(Findings { hits: hits.collect(), notes: Vec::new() })
}
