//! Reeve's engine: sessions and the turn loop. Front ends send it prompts and get events back.
//!
//! ```no_run
//! use reeve_engine::{CancellationToken, Config, Engine, Options, Overrides, SessionChoice, Turn};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let engine = Engine::open(Config::load(".", &Overrides::default())?, Options::default())?;
//! let mut session = engine.session(SessionChoice::New)?;
//! let turn = Turn::new("What does this project do?");
//! let result = session.run(turn, |event| eprintln!("{event:?}"), CancellationToken::new()).await;
//! println!("{}", result.text);
//! session.close().await;
//! # Ok(())
//! # }
//! ```
#![warn(missing_docs)]

#[doc(hidden)]
pub mod admin;
mod agents;
mod briefing;
mod context;
mod conversation;
mod engine;
mod error;
mod handle;
mod hooks;
#[doc(hidden)]
pub mod logging;
mod mcp;
mod memory;
mod model;
mod options;
mod output_schema;
mod own_tools;
mod picture;
mod plugins;
mod presence;
mod project_rules;
mod prompt;
mod recovery;
mod reply;
mod rulebook;
mod session;
mod sessions;
mod skills;
mod spending;
mod steering;
mod stopwatch;
mod tool_info;
mod toolbox;
mod transcript;
mod turn;
mod undo;
mod workbench;

pub use jiff::Timestamp;
pub use reeve_config::{AddedFolder, Config, ConfigError, Overrides, Permissions};
pub use reeve_policy::Mode;
pub use reeve_store::SessionSummary;
pub use reeve_types::memory::{Memory, Scope as MemoryScope};
pub use reeve_types::text::spelled_out;
pub use reeve_types::{
    Activity, Agent, AgentKind, AgentStatus, Answer, Approver, AuditRecord, BoxFuture, ChangedFile, CheckOutcome,
    Compaction, CompactionMethod, Decider, Denial, Event, Failure, FailureKind, Goal, GoalStatus, InvalidSessionId,
    Letter, Limit, Proposal, Question, Remember, SessionId, Status, Step, StepStatus, TurnResult, Usage, WorkMode,
};
pub use serde_json;
pub use tokio_util::sync::CancellationToken;

#[doc(inline)]
pub use crate::admin::Memories;
pub use crate::engine::{Engine, default_workspace};
pub use crate::error::Error;
pub use crate::handle::Handle;
pub use crate::options::{Options, SessionChoice};
pub use crate::output_schema::OutputSchema;
pub use crate::own_tools::{Call, Tool};
pub use crate::prompt::{Attachment, Turn, Verify};
pub use crate::session::Session;
pub use crate::sessions::{Filter, Hit, Sessions};
pub use crate::steering::Steering;
pub use crate::tool_info::{ToolInfo, ToolKind};
pub use crate::transcript::Passage;
pub use crate::undo::Undone;
pub use crate::workbench::{CallResult, Image, Workbench};

/// The questions that a tool such as `ask_user` puts to the user.
pub mod inquiry {
    pub use reeve_types::{Choice, Inquirer, Inquiry, Query, Response};
}

/// They hold keys and whole conversations, so they show no field.
macro_rules! debug_by_name {
    ($($type:ident),*) => {$(
        impl std::fmt::Debug for $type {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.debug_struct(stringify!($type)).finish_non_exhaustive()
            }
        }
    )*};
}

debug_by_name!(Engine, Handle, Memories, Options, Session, Sessions, Tool, Workbench);

/// Where a turn's events go.
type Emit<'a> = &'a (dyn Fn(Event) + Send + Sync);
