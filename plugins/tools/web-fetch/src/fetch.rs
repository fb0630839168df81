//! Gets each URL's document, from the cache or from its server.

use std::time::Duration;

use reeve_plugin::http::{Request, Response, send_all};
use reeve_plugin::{Error, Result, settings};
use url::Url;

use crate::cache::{Cache, Entry};
use crate::clock::Deadline;
use crate::document::{CUT_NOTE, Content, Document, Manner, Source};

/// Five of these, and the work on one, fit the memory limit.
pub const MAX_BODY_BYTES: usize = 20 << 20;
/// Of the ten seconds for which a call may compute.
const CONVERSION_TIME: Duration = Duration::from_secs(6);
const ACCEPT: &str = "text/markdown, text/html;q=0.9, */*;q=0.8";

/// Which copy will do.
#[derive(Clone, Copy, PartialEq)]
pub enum Wish {
    /// One that its server would still stand by.
    Fresh,
    /// Any, since an offset means nothing in a text that has changed.
    AsBefore,
    Anew,
}

pub struct Fetched {
    pub asked: Url,
    /// Where any redirects led.
    pub url: String,
    pub status: u16,
    pub content: Content,
    /// Of a copy from the cache.
    pub age: Option<Duration>,
}

struct Job {
    asked: Url,
    /// All that the text depends on.
    name: String,
    kept: Option<Entry>,
    requests: Vec<Request>,
}

pub fn all(urls: Vec<Result<Url>>, manner: Manner, wish: Wish) -> Result<Vec<Result<Fetched>>> {
    let user_agent = settings::get::<Option<String>>("user_agent")?.filter(|agent| !agent.is_empty());
    if user_agent.as_ref().is_some_and(|agent| agent.contains(char::is_control)) {
        return Err(Error::new("The user must make plugins.web-fetch.user_agent one line of text."));
    }
    let mut cache = Cache::open(Duration::from_secs(60 * u64::from(settings::get::<u32>("cache_minutes")?)));
    let plan = |asked| Job::new(asked, user_agent.as_deref(), manner, wish, &cache);
    let jobs: Vec<Result<Job>> = urls.into_iter().map(|url| url.map(plan)).collect();
    let mut responses = send_all(jobs.iter().flatten().flat_map(|job| job.requests.clone())).into_iter();

    let (deadline, count) = (Deadline::after(CONVERSION_TIME), jobs.len());
    let finish = |(index, job): (usize, Result<Job>)| {
        let job = job?;
        let own: Vec<Result<Response>> = responses.by_ref().take(job.requests.len()).collect();
        let response = own.into_iter().collect::<Result<Vec<_>>>()?.pop().ok_or("There was no response.")?;
        job.finish(response, manner, deadline.share(count - index), count == 1, &mut cache)
    };
    Ok(jobs.into_iter().enumerate().map(finish).collect())
}

impl Job {
    fn new(asked: Url, user_agent: Option<&str>, manner: Manner, wish: Wish, cache: &Cache) -> Self {
        let url = &asked[..url::Position::AfterQuery];
        let name = format!("{url} {} {} {}", manner.is_raw, manner.first_page, user_agent.unwrap_or_default());
        let kept = if wish == Wish::Anew { None } else { cache.get(&name) };
        let kept = kept.filter(|entry| wish == Wish::AsBefore || entry.age < entry.fresh_for);
        let requests = match &kept {
            // A copy is shown only if the page could be fetched now, from both ends of any redirects.
            Some(entry) => {
                let ends = [url].into_iter().chain(Some(entry.url.as_str()).filter(|last| *last != url));
                ends.map(|url| Request::get(url).dry_run()).collect()
            }
            None => {
                let request = Request::get(url).header("accept", ACCEPT).header("accept-encoding", "gzip");
                let request =
                    user_agent.into_iter().fold(request, |request, agent| request.header("user-agent", agent));
                vec![request.limit(MAX_BODY_BYTES)]
            }
        };
        Self { asked, name, kept, requests }
    }

    fn finish(
        self,
        mut response: Response,
        manner: Manner,
        deadline: Deadline,
        is_alone: bool,
        cache: &mut Cache,
    ) -> Result<Fetched> {
        let Self { asked, name, kept, .. } = self;
        if let Some(Entry { url, document, age, .. }) = kept {
            return Ok(Fetched { asked, url, status: 200, content: Content::Text(document), age: Some(age) });
        }
        let url = response.header("reeve-url").and_then(|url| Url::parse(url).ok()).unwrap_or_else(|| asked.clone());
        let body = std::mem::take(&mut response.body);
        let source = Source {
            url: &url,
            content_type: response.header("content-type").unwrap_or_default(),
            content_encoding: response.header("content-encoding").unwrap_or_default(),
            body,
            is_cut: response.is_cut,
        };
        let content = match source.convert(manner, deadline) {
            // The status says more than that its explanation cannot be read.
            Err(_) if response.status >= 300 => Content::Text(Document::default()),
            converted => converted?,
        };
        cache.remove(&name);
        if let (200, Content::Text(document), Some(fresh_for)) = (response.status, &content, freshness(&response))
            // Fetched alone, it would have more time, and might be read to its end.
            && (is_alone || document.note.as_deref() != Some(CUT_NOTE))
        {
            cache.put(&name, url.as_str(), document, fresh_for);
        }
        Ok(Fetched { asked, url: url.into(), status: response.status, content, age: None })
    }
}

/// How long the server lets a copy stand for the page. `None` if it must not be kept at all.
fn freshness(response: &Response) -> Option<Duration> {
    let values = response.headers.iter().filter(|(name, _)| name == "cache-control");
    let mut seconds = u32::MAX;
    for directive in values.flat_map(|(_, value)| value.split(',')) {
        match directive.trim().to_ascii_lowercase().as_str() {
            "no-store" => return None,
            "no-cache" => seconds = 0,
            other => {
                let age = other.strip_prefix("max-age=").and_then(|age| age.parse().ok());
                seconds = seconds.min(age.unwrap_or(u32::MAX));
            }
        }
    }
    Some(Duration::from_secs(seconds.into()))
}
