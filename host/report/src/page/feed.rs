//! A trace as the page takes it: whole at first, and then with only the spans that have changed.

use std::collections::HashMap;

use super::Error;
use crate::trace::{Span, Tracer};

pub struct Feed {
    tracer: Tracer,
    turn: Option<u32>,
    revision: Option<u64>,
    /// Counts the times that the trace was loaded. A reader says which of them it has.
    edition: u64,
    /// The JSON of the trace without its spans.
    outline: String,
    spans: Vec<Encoded>,
}

struct Encoded {
    id: String,
    json: String,
    /// The edition that last changed it.
    edition: u64,
}

impl Feed {
    pub fn open(tracer: Tracer, turn: Option<u32>) -> Result<Self, Error> {
        let mut feed = Self { tracer, turn, revision: None, edition: 0, outline: String::new(), spans: Vec::new() };
        feed.refresh()?;
        Ok(feed)
    }

    pub(super) fn refresh(&mut self) -> Result<(), Error> {
        // Taken first, so that an entry which arrives during the load causes another.
        let revision = Some(self.tracer.revision()?);
        if revision == self.revision {
            return Ok(());
        }
        let mut trace = self.tracer.load(self.turn)?;
        let known: HashMap<&str, &Encoded> = self.spans.iter().map(|span| (span.id.as_str(), span)).collect();
        let edition = self.edition + 1;
        let encode = |span: Span| {
            let json = serde_json::to_string(&span)?;
            let same = known.get(span.id.as_str()).filter(|known| known.json == json);
            Ok(Encoded { edition: same.map_or(edition, |same| same.edition), id: span.id, json })
        };
        let spans = trace.spans.drain(..).map(encode).collect::<Result<_, Error>>()?;
        self.outline = serde_json::to_string(&trace)?;
        (self.spans, self.edition, self.revision) = (spans, edition, revision);
        Ok(())
    }

    pub(super) fn edition(&self) -> u64 {
        self.edition
    }

    /// The JSON of an `Update`, in which a span that the reader has is only its id. Edition 0 has none.
    pub(super) fn since(&self, edition: u64) -> String {
        let mut update = format!(r#"{{"edition":{},"trace":{},"spans":["#, self.edition, self.outline);
        for (index, span) in self.spans.iter().enumerate() {
            update.extend((index > 0).then_some(','));
            match span.edition > edition {
                true => update += &span.json,
                false => update += &serde_json::Value::from(span.id.as_str()).to_string(),
            }
        }
        update + "]}"
    }
}
