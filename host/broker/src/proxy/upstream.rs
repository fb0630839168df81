//! The user's own proxies, for Reeve's requests and its commands' alike.

use std::env;

use hyper::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use url::Url;

/// `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY`, each in either case.
pub struct Upstream {
    http: String,
    https: String,
    exceptions: String,
}

impl Upstream {
    pub fn from_environment() -> Self {
        let values = |name: &str| [name.to_owned(), name.to_uppercase()].map(env::var).into_iter().flatten();
        let proxy =
            |name| values(name).chain(values("all_proxy")).find(|value| !value.trim().is_empty()).unwrap_or_default();
        Self {
            http: proxy("http_proxy"),
            https: proxy("https_proxy"),
            exceptions: values("no_proxy").collect::<Vec<_>>().join(","),
        }
    }

    fn written_for(&self, url: &Url) -> &str {
        if url.scheme() == "https" { self.https.trim() } else { self.http.trim() }
    }

    pub fn find(&self, url: &Url) -> Option<Intercept> {
        let written = Some(self.written_for(url)).filter(|written| !written.is_empty())?;
        // The library knows neither `HOST:PORT` nor `*.DOMAIN`, nor that `*` covers addresses.
        let port = format!(":{}", url.port_or_known_default()?);
        let listed = self.exceptions.split([',', ' ']).map(|host| host.strip_suffix(&port).unwrap_or(host));
        let hosts: Vec<&str> = listed
            .map(|host| host.trim_start_matches("*.").trim_matches(['[', ']']))
            .filter(|host| !host.is_empty())
            .collect();
        let matcher = Matcher::builder().all(written).no(hosts.join(",")).build();
        matcher.intercept(&Uri::try_from(url.origin().ascii_serialization()).ok()?).filter(|_| !hosts.contains(&"*"))
    }

    /// With any user and password.
    pub fn url_for(&self, url: &Url) -> Option<Url> {
        let written = self.find(url).map(|_| self.written_for(url))?;
        Url::parse(&if written.contains("://") { written.into() } else { format!("http://{written}") }).ok()
    }
}
