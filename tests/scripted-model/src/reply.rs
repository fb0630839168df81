//! What the model says.

use std::io::{self, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    /// Each is one HTTP chunk, which the client hands on by itself.
    chunks: Vec<Vec<u8>>,
    ending: Ending,
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Complete,
    Stall,
    HangUp,
}

impl Reply {
    pub fn text(text: &str) -> Self {
        Self::deltas([json!({"role": "assistant", "content": text})], "stop")
    }

    pub fn call(name: &str, arguments: Value) -> Self {
        Self::calls([(name, arguments)])
    }

    /// A JSON string stands for itself, so that arguments can be broken.
    pub fn calls<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let deltas = calls.into_iter().enumerate().flat_map(|(index, (name, arguments))| {
            let id = format!("call_{}", NEXT_ID.fetch_add(1, Ordering::Relaxed));
            let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), String::from);
            let (start, end) = arguments.split_at(arguments.floor_char_boundary(arguments.len() / 2));
            [
                json!({"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": start}}),
                json!({"index": index, "function": {"arguments": end}}),
            ]
        });
        Self::deltas(deltas.map(|call| json!({"tool_calls": [call]})), "tool_calls")
    }

    /// A whole stream, which reports 100 tokens of input, 40 of them cached, and 10 of output.
    pub fn deltas(deltas: impl IntoIterator<Item = Value>, finish_reason: &str) -> Self {
        let usage =
            json!({"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 40}});
        let mut reply = Self::unfinished(deltas);
        reply.chunks.extend([
            event(json!({"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}]})),
            event(json!({"choices": [], "usage": usage})),
            event("[DONE]"),
        ]);
        reply
    }

    /// A stream that stops after these deltas.
    pub fn unfinished(deltas: impl IntoIterator<Item = Value>) -> Self {
        Self::raw(200, deltas.into_iter().map(|delta| event(json!({"choices": [{"index": 0, "delta": delta}]}))))
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::raw(status, [json!({"error": {"message": message}}).to_string()])
    }

    pub fn raw(status: u16, chunks: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Self {
        Self {
            status,
            headers: Vec::new(),
            chunks: chunks.into_iter().map(Into::into).collect(),
            ending: Ending::Complete,
        }
    }

    /// Puts a remark before the rest of the reply.
    pub fn saying(mut self, text: &str) -> Self {
        self.chunks.splice(..0, Self::unfinished([json!({"content": text})]).chunks);
        self
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Keeps the connection open, and silent, until the client closes it.
    pub fn then_stall(self) -> Self {
        Self { ending: Ending::Stall, ..self }
    }

    pub fn then_hang_up(self) -> Self {
        Self { ending: Ending::HangUp, ..self }
    }

    /// Says whether the connection can serve another request.
    pub(crate) fn send(&self, mut stream: &TcpStream) -> io::Result<bool> {
        let kind = if self.status == 200 { "text/event-stream" } else { "application/json" };
        let mut bytes = Vec::new();
        write!(bytes, "HTTP/1.1 {} Scripted\r\ncontent-type: {kind}\r\ntransfer-encoding: chunked\r\n", self.status)?;
        for (name, value) in &self.headers {
            write!(bytes, "{name}: {value}\r\n")?;
        }
        bytes.extend(b"\r\n");
        for chunk in self.chunks.iter().filter(|chunk| !chunk.is_empty()) {
            write!(bytes, "{:x}\r\n", chunk.len())?;
            bytes.extend(chunk.iter().chain(b"\r\n"));
        }
        if self.ending == Ending::Complete {
            bytes.extend(b"0\r\n\r\n");
        }
        stream.write_all(&bytes)?;
        if self.ending == Ending::Stall {
            io::copy(&mut stream, &mut io::sink())?;
        }
        Ok(self.ending == Ending::Complete)
    }
}

fn event(data: impl std::fmt::Display) -> Vec<u8> {
    format!("data: {data}\n\n").into_bytes()
}
