//! Which engine is set up, and what its failures mean.

use reeve_plugin::http::Response;
use reeve_plugin::serde_json::Value;
use reeve_plugin::{Arguments, Error, Result, settings};

use crate::findings::{Findings, one_line};
use crate::{Search, brave, searxng, tavily};

/// Far more than any engine's answer, and little enough to parse.
const MAX_ANSWER_BYTES: usize = 4 << 20;
const QUOTED_BYTES: usize = 300;
const SET: &str = "reeve config set plugins.web-search";

#[derive(Arguments, Clone, Copy)]
pub enum Engine {
    Searxng,
    Brave,
    Tavily,
}

impl Engine {
    pub fn chosen() -> Result<Self> {
        let has_instance = settings::get::<Option<String>>("searxng_url")?.is_some();
        match settings::get("engine").map_err(|error| format!("{error} The user can run `{SET}.engine NAME`."))? {
            None | Some(Self::Searxng) if !has_instance => Err(Error::new(format!(
                "No search engine is set up, and only the user can do that. Tell them to do one of these, and to \
                 start Reeve again:\n\
                 - SearXNG: run `{SET}.searxng_url URL`\n\
                 - Brave: run `{SET}.engine brave`, {}\n\
                 - Tavily: run `{SET}.engine tavily`, {}",
                Self::Brave.how_to_sign_in(),
                Self::Tavily.how_to_sign_in()
            ))),
            chosen => Ok(chosen.unwrap_or(Self::Searxng)),
        }
    }

    pub fn search(self, search: &Search) -> Result<Findings> {
        let base: String = settings::get(&format!("{}_url", self.key()))?;
        let base = base.trim_end_matches('/');
        let request = match self {
            Self::Searxng => searxng::request(base, search),
            Self::Brave => brave::request(base, search),
            Self::Tavily => tavily::request(base, search),
        };
        let response = request.header("accept", "application/json").limit(MAX_ANSWER_BYTES).send()?;
        if !(200..300).contains(&response.status) {
            return Err(self.failure(&response));
        }
        let findings = response.json::<Value>().ok().and_then(|answer| match self {
            Self::Searxng => searxng::findings(&answer),
            Self::Brave => brave::findings(&answer),
            Self::Tavily => tavily::findings(&answer),
        });
        findings.ok_or_else(|| {
            Error::new(format!(
                "{base} did not answer as {} does. The user should check plugins.web-search.{}_url. It said: {}",
                self.name(),
                self.key(),
                one_line(&response.text(), QUOTED_BYTES)
            ))
        })
    }

    fn failure(self, response: &Response) -> Error {
        let said = response.text();
        // Brave takes a missing or wrong key for a fault in the request.
        let is_about_key = response.status == 401
            || (matches!(self, Self::Brave)
                && said.to_ascii_lowercase().replace('-', "_").contains("subscription_token"));
        let advice = match (self, response.status) {
            _ if is_about_key => format!("The key is missing or wrong. The user can {}.", self.how_to_sign_in()),
            (Self::Searxng, 403) => "The instance must list `json` under search.formats in its settings.yml.".into(),
            (_, 429) => "That is too many searches. Wait before the next.".into(),
            (Self::Tavily, 432 | 433) => "The account has reached its limit, which only the user can raise.".into(),
            (_, 404) => format!("The user should check plugins.web-search.{}_url.", self.key()),
            (_, 500..) => "Try again later.".into(),
            _ => "Try a shorter or plainer query.".into(),
        };
        let (name, status, said) = (self.name(), response.status, one_line(&said, QUOTED_BYTES));
        Error::new(format!("{name} answered with status {status}. {advice} It said: {said}"))
    }

    fn how_to_sign_in(self) -> String {
        let variable = match self {
            Self::Searxng => "SEARXNG_PASSWORD",
            Self::Brave => "BRAVE_API_KEY",
            Self::Tavily => "TAVILY_API_KEY",
        };
        let user = if matches!(self, Self::Searxng) { "USER:" } else { "" };
        format!("export {variable}, and run `{SET}.secrets.{} '{user}${{{variable}}}'`", self.key())
    }

    fn name(self) -> &'static str {
        match self {
            Self::Searxng => "SearXNG",
            Self::Brave => "Brave",
            Self::Tavily => "Tavily",
        }
    }

    /// As the settings spell it.
    fn key(self) -> String {
        self.name().to_ascii_lowercase()
    }
}
