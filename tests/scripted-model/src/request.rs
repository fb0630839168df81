//! What the model was sent.

use std::io::{self, BufRead};
use std::time::Instant;

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    headers: Vec<(String, String)>,
    pub body: String,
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

    /// Whether it is `earlier` with messages appended, byte for byte.
    pub fn extends(&self, earlier: &Self) -> bool {
        earlier.body.strip_suffix("]}").is_some_and(|prefix| self.body.starts_with(prefix))
    }

    /// Why a real server would refuse it.
    pub(crate) fn fault(&self) -> Option<String> {
        if !self.json()["messages"].is_array() {
            return Some("the body is not JSON with messages".into());
        }
        let (mut awaited, mut used) = (Vec::new(), Vec::new());
        for message in self.messages() {
            if message["role"] == "tool" {
                if awaited.is_empty() || awaited.remove(0) != message["tool_call_id"] {
                    return Some(format!("the result {} has no call", message["tool_call_id"]));
                }
                continue;
            }
            let calls = message["tool_calls"].as_array();
            if !awaited.is_empty() {
                break;
            }
            if calls.map_or(message["content"].as_str().is_none_or(str::is_empty), Vec::is_empty) {
                return Some(format!("a message is empty: {message}"));
            }
            for call in calls.into_iter().flatten() {
                let arguments = call["function"]["arguments"].as_str().unwrap_or_default();
                if call["id"] == "" || used.contains(&call["id"]) || serde_json::from_str::<Value>(arguments).is_err() {
                    return Some(format!("a call has a bad id or bad arguments: {call}"));
                }
                used.push(call["id"].clone());
                awaited.push(call["id"].clone());
            }
        }
        awaited.first().map(|id| format!("the call {id} has no result"))
    }
}
