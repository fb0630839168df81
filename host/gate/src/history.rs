//! Reading what the session has stored.

use reeve_policy::Feature;
use reeve_types::{Content, Entry};

use crate::{Error, ErrorKind, Pass, Result};

impl Pass {
    pub async fn recall(&mut self, seq: u64) -> Result<String> {
        self.use_feature(Feature::History, "read").await?;
        let unreadable = |error| Error::new(ErrorKind::Io, format!("Entry {seq} cannot be read: {error}."));
        let log = &self.gate.log;
        match log.entry(seq).map_err(unreadable)? {
            Some(Entry::Output { digest, .. }) => {
                Ok(String::from_utf8_lossy(&log.blob(&digest).map_err(unreadable)?).into())
            }
            Some(Entry::User { content }) => Ok(texts(content)),
            Some(Entry::ToolResult { result, .. }) => Ok(texts(result.content)),
            Some(Entry::Assistant(reply)) => Ok(reply.text()),
            Some(Entry::Notice { text }) => Ok(text),
            _ => Err(Error::new(
                ErrorKind::NotFound,
                format!("This session has no text as entry {seq}. Give the number from a shortened result."),
            )),
        }
    }
}

fn texts(content: Vec<Content>) -> String {
    let texts = content.into_iter().filter_map(|part| if let Content::Text(text) = part { Some(text) } else { None });
    texts.collect::<Vec<_>>().join("\n")
}
