//! `web_search`: one query to the engine that the user has chosen. The host attaches the key.

mod brave;
mod engine;
mod findings;
mod searxng;
mod tavily;

use reeve_plugin::{Arguments, Error, Output, Result};

use crate::engine::Engine;

const DEFAULT_COUNT: usize = 8;
/// The most that Brave and Tavily give.
const MAX_COUNT: usize = 20;

#[derive(Arguments)]
struct Search {
    /// What to search for.
    #[argument(alias = "q")]
    query: String,
    /// Number of results, up to 20. The default is 8.
    #[argument(alias = "max_results")]
    count: Option<usize>,
    /// Only results from this domain, such as docs.rs.
    site: Option<String>,
    /// Only results from the past day, week, month or year.
    recency: Option<Recency>,
}

#[derive(Arguments, Clone, Copy)]
enum Recency {
    Day,
    Week,
    Month,
    Year,
}

impl Recency {
    fn word(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
            Self::Year => "year",
        }
    }
}

impl Search {
    fn count(&self) -> usize {
        self.count.filter(|&count| count > 0).map_or(DEFAULT_COUNT, |count| count.min(MAX_COUNT))
    }

    fn site(&self) -> Option<&str> {
        let site = self.site.as_deref()?.trim();
        Some(site.split_once("://").map_or(site, |(_, rest)| rest).trim_end_matches('/'))
            .filter(|site| !site.is_empty())
    }

    /// For an engine that takes the site as an operator.
    fn query_with_site(&self) -> String {
        self.site().map_or_else(|| self.query.clone(), |site| format!("{} site:{site}", self.query))
    }
}

fn web_search(search: Search) -> Result<Output> {
    if search.query.trim().is_empty() {
        return Err(Error::new("The query is empty. Say what to search for."));
    }
    let mut findings = Engine::chosen()?.search(&search)?;
    findings.hits.retain(|hit| hit.is_usable());
    findings.hits.truncate(search.count());
    let count = match findings.hits.len() {
        1 => "1 result".into(),
        many => format!("{many} results"),
    };
    Ok(Output::new(format!("Searched the web for {} ({count})", search.query), findings.to_string()))
}

reeve_plugin::export_tools!(web_search);
