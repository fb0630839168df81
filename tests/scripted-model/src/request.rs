//! What the model was sent.

use std::io::{self, BufRead};
use std::time::Instant;

use serde_json::Value;

use crate::Protocol;

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    headers: Vec<(String, String)>,
    pub body: String,
    /// When it began to arrive.
    pub first_byte: Instant,
}

impl Request {
    /// `None` once the client has hung up. Also gives the time of the first byte.
    pub(crate) fn read(reader: &mut impl BufRead) -> io::Result<Option<(Self, Instant)>> {
        if reader.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let first_byte = Instant::now();
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") && reader.read_until(b'\n', &mut head)? > 0 {}
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).map_err(io::Error::other)?;
        let header =
            |header: &httparse::Header<'_>| (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into());
        let mut request = Self {
            path: parsed.path.unwrap_or_default().into(),
            headers: parsed.headers.iter().map(header).collect(),
            body: String::new(),
            first_byte,
        };
        let mut body = vec![0; request.header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0)];
        reader.read_exact(&mut body)?;
        request.body = String::from_utf8(body).map_err(io::Error::other)?;
        Ok(Some((request, first_byte)))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.0 == name).map(|header| header.1.as_str())
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    pub fn messages(&self) -> Vec<Value> {
        self.json()["messages"].as_array().cloned().unwrap_or_default()
    }

    /// The content of each message with this role.
    pub fn contents(&self, role: &str) -> Vec<String> {
        let content = |message: &Value| message["content"].as_str().unwrap_or_default().to_owned();
        self.messages().iter().filter(|message| message["role"] == role).map(content).collect()
    }

    pub fn tool_names(&self) -> Vec<String> {
        let name = |tool: &Value| tool["function"]["name"].as_str().map(String::from);
        self.json()["tools"].as_array().into_iter().flatten().filter_map(name).collect()
    }

    /// Without parsing the body.
    pub fn offers_tools(&self) -> bool {
        self.body.contains(r#""tools":[{"#)
    }

    /// Whether it is `earlier` with messages appended, byte for byte.
    pub fn extends(&self, earlier: &Self) -> bool {
        earlier.body.strip_suffix("]}").is_some_and(|prefix| self.body.starts_with(prefix))
    }

    pub(crate) fn is_listing(&self) -> bool {
        self.body.is_empty() && self.path.split('?').next().is_some_and(|path| path.ends_with("/models"))
    }

    pub(crate) fn wants_stream(&self) -> bool {
        !self.path.contains(":generateContent") && !self.body.contains(r#""stream":false"#)
    }

    pub fn model(&self) -> &str {
        let named = self.path.split_once("/models/").and_then(|(_, rest)| rest.split(':').next());
        named.or_else(|| self.start().split_once(r#""model":""#)?.1.split('"').next()).unwrap_or_default()
    }

    /// A benchmark's body can be long.
    fn start(&self) -> &str {
        &self.body[..self.body.floor_char_boundary(300)]
    }

    /// Fails with the status and the reason for which a real server would refuse it.
    pub(crate) fn check(&self) -> Result<(), (u16, String)> {
        let protocol = Protocol::at(&self.path).ok_or((404, format!("there is nothing at {}", self.path)))?;
        if protocol == Protocol::Anthropic && self.header("anthropic-version").is_none() {
            return Err((400, "anthropic-version is required".into()));
        }
        protocol.check(self.model(), &self.json()).map_err(|fault| (400, fault))
    }
}
