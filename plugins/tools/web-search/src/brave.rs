//! Brave's web search API.

use reeve_plugin::http::Request;
use reeve_plugin::serde_json::Value;

use crate::findings::{Findings, Hit, items};
use crate::{Recency, Search};

/// `&amp;` is last, so that nothing is unescaped twice.
const ESCAPES: [(&str, &str); 6] =
    [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#x27;", "'"), ("&#39;", "'"), ("&amp;", "&")];

pub fn request(base: &str, search: &Search) -> Request {
    let request = Request::get(format!("{base}/res/v1/web/search"))
        .query("q", search.query_with_site())
        .query("count", search.count())
        .query("text_decorations", false);
    let freshness = search.recency.map(|recency| match recency {
        Recency::Day => "pd",
        Recency::Week => "pw",
        Recency::Month => "pm",
        Recency::Year => "py",
    });
    freshness.into_iter().fold(request, |request, freshness| request.query("freshness", freshness))
}

/// With no results there is no `web`.
pub fn findings(answer: &Value) -> Option<Findings> {
    if answer["type"] != "search" && !answer["web"].is_object() {
        return None;
    }
    let hits = items(&answer["web"]["results"]).iter().map(|result| {
        let hit = Hit::read(result, "description", "age");
        Hit { title: unescaped(hit.title), excerpt: unescaped(hit.excerpt), ..hit }
    });
    let altered = answer["query"]["altered"].as_str().map(|query| format!("These results are for: {query}"));
    Some(Findings { hits: hits.collect(), notes: altered.into_iter().collect() })
}

fn unescaped(text: String) -> String {
    ESCAPES.iter().fold(text, |text, (escape, letter)| text.replace(escape, letter))
}
