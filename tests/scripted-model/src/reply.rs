//! What the model says.

use std::io::{self, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use crate::protocol::{Call, Said, chat};
use crate::{Protocol, Request};

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    /// Each is one HTTP chunk, which the client hands on by itself.
    chunks: Vec<Vec<u8>>,
    /// Becomes the chunks, in the protocol of the request.
    said: Option<Said>,
    input_tokens: Option<usize>,
    ending: Ending,
    valve: Option<Valve>,
    /// Before each chunk.
    pause: Duration,
    has_head: bool,
}

/// Holds a reply's chunks back until they are let through.
#[derive(Clone, Default)]
pub struct Valve(Arc<(Mutex<usize>, Condvar)>);

impl Valve {
    /// `chunks` counts from the start of the reply.
    pub fn let_through(&self, chunks: usize) {
        *self.0.0.lock().unwrap() = chunks;
        self.0.1.notify_all();
    }

    pub fn open(&self) {
        self.let_through(usize::MAX);
    }

    fn wait_for(&self, chunk: usize) {
        drop(self.0.1.wait_while(self.0.0.lock().unwrap(), |allowed| *allowed <= chunk));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Complete,
    Stall,
    HangUp,
    Repeat,
}

impl Reply {
    pub fn text(text: &str) -> Self {
        Self::calls([]).saying(text)
    }

    pub fn call(name: &str, arguments: Value) -> Self {
        Self::calls([(name, arguments)])
    }

    /// A JSON string stands for itself, so that arguments can be broken.
    pub fn calls<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let call = |(name, arguments): (&str, Value)| Call {
            number: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            name: name.into(),
            arguments: arguments.as_str().map_or_else(|| arguments.to_string(), String::from),
        };
        Self {
            said: Some(Said { calls: calls.into_iter().map(call).collect(), ..Said::default() }),
            ..Self::raw(200, [""])
        }
    }

    /// Puts signed reasoning before a reply of text or calls.
    pub fn thinking(mut self, reasoning: &str) -> Self {
        self.said.as_mut().expect("a reply in no one protocol").reasoning = reasoning.into();
        self
    }

    /// Reports this many tokens for the request, in Chat Completions.
    pub fn counting(self, input_tokens: usize) -> Self {
        Self { input_tokens: Some(input_tokens), ..self }
    }

    pub(crate) fn in_answer_to(self, request: &Request) -> Self {
        let Some(said) = &self.said else { return self };
        let protocol = Protocol::at(&request.path).unwrap_or(Protocol::Chat);
        let texts = match request.wants_stream() {
            true => protocol.stream(said, request.model()),
            false => vec![protocol.whole(said, request.model()).to_string()],
        };
        let counted = |text: String| match self.input_tokens {
            Some(tokens) => text.replace(r#""prompt_tokens":100"#, &format!(r#""prompt_tokens":{tokens}"#)),
            None => text,
        };
        Self { chunks: texts.into_iter().map(counted).map(String::into_bytes).collect(), ..self }
    }

    /// In the forms of all four protocols at once.
    pub(crate) fn listing(models: &[String]) -> Self {
        let entries = |key: &str, prefix: &str| {
            models.iter().map(|model| json!({key: format!("{prefix}{model}")})).collect::<Vec<_>>()
        };
        Self::raw(200, [json!({"data": entries("id", ""), "models": entries("name", "models/")}).to_string()])
    }

    /// A whole stream of Chat Completions.
    pub fn deltas(deltas: impl IntoIterator<Item = Value>, finish_reason: &str) -> Self {
        Self::raw(200, chat::chunks(deltas, Some(finish_reason)))
    }

    /// One that stops after these deltas.
    pub fn unfinished(deltas: impl IntoIterator<Item = Value>) -> Self {
        Self::raw(200, chat::chunks(deltas, None))
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::raw(status, [json!({"error": {"message": message}}).to_string()])
    }

    /// Not even a status line.
    pub fn nothing() -> Self {
        Self { has_head: false, ..Self::raw(200, [""]) }
    }

    pub fn raw(status: u16, chunks: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Self {
        Self {
            status,
            headers: Vec::new(),
            chunks: chunks.into_iter().map(Into::into).collect(),
            said: None,
            input_tokens: None,
            ending: Ending::Complete,
            valve: None,
            pause: Duration::ZERO,
            has_head: true,
        }
    }

    /// Puts a remark before the rest of the reply.
    pub fn saying(mut self, text: &str) -> Self {
        match &mut self.said {
            Some(said) => said.text.insert_str(0, text),
            None => drop(self.chunks.splice(..0, Self::unfinished([json!({"content": text})]).chunks)),
        }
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

    pub fn behind(self, valve: &Valve) -> Self {
        Self { valve: Some(valve.clone()), ..self }
    }

    pub fn then_hang_up(self) -> Self {
        Self { ending: Ending::HangUp, ..self }
    }

    /// Sends its last chunk again and again, until the client closes the connection.
    pub fn then_repeat(self) -> Self {
        Self { ending: Ending::Repeat, ..self }
    }

    /// Waits so long before each chunk.
    pub fn paced(self, pause: Duration) -> Self {
        Self { pause, ..self }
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
        if !self.has_head {
            bytes.clear();
        }
        let repeated = self.chunks.last().filter(|_| self.ending == Ending::Repeat);
        let chunks = self.chunks.iter().filter(|chunk| !chunk.is_empty()).chain(repeated.into_iter().cycle());
        for (index, chunk) in chunks.enumerate() {
            if self.valve.is_some() || repeated.is_some() || !self.pause.is_zero() {
                stream.write_all(&std::mem::take(&mut bytes))?;
                self.valve.iter().for_each(|valve| valve.wait_for(index));
                std::thread::sleep(self.pause);
            }
            write!(bytes, "{:x}\r\n", chunk.len())?;
            bytes.extend_from_slice(chunk);
            bytes.extend(b"\r\n");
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
