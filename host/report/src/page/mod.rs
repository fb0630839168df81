//! The trace as a web page: saved in one file, or served while the session goes on.

mod document;
mod feed;
mod server;

pub use self::feed::Feed;
pub use self::server::Server;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Trace(#[from] crate::Error),
    #[error("the trace cannot be put as JSON: {0}")]
    Json(#[from] serde_json::Error),
}

/// A document that needs no server and no other file.
pub fn saved(feed: &Feed) -> String {
    document::render(feed, document::Kind::Saved)
}
