//! HTTP, within the tool's `net:` capabilities.
//!
//! The host follows redirects and attaches the secrets that the tool needs, so a request names neither.
//!
//! ```no_run
//! use reeve_plugin::http::Request;
//! use reeve_plugin::serde_json::{Value, json};
//!
//! # fn example() -> reeve_plugin::Result<()> {
//! let issues = Request::get("https://tracker.example/issues").query("q", "is:open crash");
//! let issues: Value = issues.send()?.success()?.json()?;
//! Request::post("https://tracker.example/issues").json(&json!({"title": "It crashes"})).send()?.success()?;
//! # Ok(())
//! # }
//! ```

mod exchange;

use std::borrow::Cow;

use serde::de::DeserializeOwned;

use self::exchange::{Exchange, failure, unsent};
use crate::bindings::tool::wasi::http::outgoing_handler;
use crate::bindings::tool::wasi::http::types::{Fields, Method, OutgoingBody, OutgoingRequest, Scheme};
use crate::{Error, Result};

/// The most that one blocking write of WASI's takes.
const WRITE_BYTES: usize = 4096;
/// How much of a body explains a failure.
const QUOTED_CHARACTERS: usize = 500;

/// A request that is being put together.
#[derive(Clone, Debug)]
#[must_use]
pub struct Request {
    method: String,
    url: String,
    headers: Vec<(String, Vec<u8>)>,
    body: Vec<u8>,
    limit: usize,
}

/// A response.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Response {
    /// Such as 200.
    pub status: u16,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    /// As the server sent it, apart from any secret.
    pub body: Vec<u8>,
    /// Whether the body went on past the request's [`limit`](Request::limit).
    pub is_cut: bool,
}

impl Request {
    /// A request with any method, such as `PATCH`.
    pub fn new(method: &str, url: impl Into<String>) -> Self {
        Self { method: method.into(), url: url.into(), headers: Vec::new(), body: Vec::new(), limit: usize::MAX }
    }

    /// A `GET` request.
    pub fn get(url: impl Into<String>) -> Self {
        Self::new("GET", url)
    }

    /// A `POST` request.
    pub fn post(url: impl Into<String>) -> Self {
        Self::new("POST", url)
    }

    /// Adds a parameter to the URL's query, escaped.
    pub fn query(mut self, name: &str, value: impl ToString) -> Self {
        let lead = if self.url.contains('?') { '&' } else { '?' };
        self.url += &format!("{lead}{}={}", escape(name), escape(&value.to_string()));
        self
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets the body.
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }

    /// Sets a JSON body, and its content type.
    pub fn json(self, body: &serde_json::Value) -> Self {
        self.header("content-type", "application/json").body(body.to_string())
    }

    /// Stops reading the response's body after so many bytes. [`Response::is_cut`] tells if there were more.
    pub fn limit(self, bytes: usize) -> Self {
        Self { limit: bytes, ..self }
    }

    /// Has the host judge and record it, and ask the user, but send nothing. The status is then 204.
    /// Do this before you use a copy of an earlier response, since the rules may have changed.
    pub fn dry_run(self) -> Self {
        self.header("reeve-dry-run", "1")
    }

    /// Sends it and waits for all of the response, whatever its status. The user may be asked first.
    pub fn send(self) -> Result<Response> {
        send_all([self]).pop().unwrap_or_else(|| Err(unsent()))
    }

    fn start(self) -> Result<Exchange> {
        let request = self.head()?;
        let outgoing = request.body().map_err(|()| unsent())?;
        let future = outgoing_handler::handle(request, None).map_err(failure)?;
        {
            let stream = outgoing.write().map_err(|()| unsent())?;
            // If the host stops reading, its response says why.
            let _ = self.body.chunks(WRITE_BYTES).try_for_each(|piece| stream.blocking_write_and_flush(piece));
        }
        let _ = OutgoingBody::finish(outgoing, None);
        Ok(Exchange::Awaiting { future, limit: self.limit })
    }

    fn head(&self) -> Result<OutgoingRequest> {
        let invalid = || Error::new(format!("{} is not an http or https URL.", self.url));
        let (scheme, rest) = match self.url.split('#').next().and_then(|url| url.split_once("://")) {
            Some(("https", rest)) => (Scheme::Https, rest),
            Some(("http", rest)) => (Scheme::Http, rest),
            _ => return Err(invalid()),
        };
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let path = escape_but(path, |byte| byte.is_ascii_graphic() && !b"\"<>`".contains(&byte));
        let headers = Fields::from_list(&self.headers)
            .map_err(|_| Error::new("A header is malformed, or is the host's to set."))?;
        let request = OutgoingRequest::new(headers);
        request.set_method(&Method::Other(self.method.clone())).map_err(|()| Error::new("The method is malformed."))?;
        let slash = if path.starts_with('/') { "" } else { "/" };
        request
            .set_scheme(Some(&scheme))
            .and_then(|()| request.set_authority(Some(authority)))
            .and_then(|()| request.set_path_with_query(Some(&format!("{slash}{path}"))))
            .map_err(|()| invalid())?;
        Ok(request)
    }
}

impl Response {
    /// Fails, quoting the start of the body, unless the status is 2xx.
    pub fn success(self) -> Result<Self> {
        if (200..300).contains(&self.status) {
            return Ok(self);
        }
        let quoted: String = self.text().chars().take(QUOTED_CHARACTERS).collect();
        Err(Error::new(format!("The server answered with status {}: {quoted}", self.status)))
    }

    /// The first header of this name. `reeve-url` is where any redirects led.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// The body as UTF-8, with anything else replaced.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// The body as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body)
            .map_err(|error| Error::new(format!("The server's answer is not the JSON expected: {error}.")))
    }
}

/// Has the requests under way together, and gives what came of each, in their order.
pub fn send_all(requests: impl IntoIterator<Item = Request>) -> Vec<Result<Response>> {
    let start = |request: Request| request.start().unwrap_or_else(|error| Exchange::Over(Err(error)));
    exchange::finish(requests.into_iter().map(start).collect())
}

/// Makes text fit to be one segment of a path.
///
/// ```
/// assert_eq!(reeve_plugin::http::escape("a/b c?"), "a%2Fb%20c%3F");
/// ```
pub fn escape(text: &str) -> String {
    escape_but(text, |byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte))
}

fn escape_but(text: &str, is_kept: fn(u8) -> bool) -> String {
    text.bytes().map(|byte| if is_kept(byte) { char::from(byte).into() } else { format!("%{byte:02X}") }).collect()
}
