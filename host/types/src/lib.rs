//! The words that the host's crates share. No I/O.

mod conversation;
mod entry;
mod event;
mod ids;
pub mod text;
mod tool;

pub use conversation::{Content, Message, Reply, ReplyPart, Stop, ToolCall, ToolResult, ToolSpec, Usage};
pub use entry::{Effect, Entry, Origin, Section, Segment, UnreadableEntry};
pub use event::{Denial, DeniedBy, Event, Failure, FailureKind, Limit, Status, TurnResult};
pub use ids::{Digest, InvalidSessionId, SessionId};
pub use tool::{BoxFuture, Observed, Tool, ToolOutput, ToolSource};
