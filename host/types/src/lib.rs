//! The words that the host's crates share. No I/O.

mod agenda;
mod agent;
mod approval;
mod constructors;
mod conversation;
mod effect;
mod entry;
mod event;
mod hook;
mod ids;
mod incident;
mod inquiry;
pub mod memory;
mod model;
mod secret;
mod skill;
pub mod text;
mod tool;

pub use agenda::{Agenda, Goal, GoalStatus, Step, StepStatus, WorkMode};
pub use agent::{Agent, AgentKind, AgentStatus, Commission, Letter};
pub use approval::{Answer, Approver, Proposal, Question, Remember};
pub use conversation::{Content, Image, Message, Reply, ReplyPart, Stop, ToolCall, ToolResult, ToolSpec, Usage};
pub use effect::{AuditRecord, Effect, FileChange, FileState};
pub use entry::{Entry, Origin, Section, Segment, Source, UnreadableEntry};
pub use event::{
    Activity, CheckOutcome, Compaction, CompactionMethod, Decider, Denial, Event, Failure, FailureKind, Limit, Status,
    TurnResult,
};
pub use hook::{HOOK_PREFIX, HookCommand, HookEvent, HookReply, Matcher, Occasion};
pub use ids::{Digest, InvalidSessionId, SessionId};
pub use incident::{Check, FailedRequest, Timing};
pub use inquiry::{Choice, Inquirer, Inquiry, Query, Response};
pub use model::{Dollars, Effort, LongPrice, Price, Profile, Thinking};
pub use secret::Placing;
pub use skill::{LoadedSkill, SkillFile, SkillSummary};
pub use tool::{Aliases, BoxFuture, ChangedFile, Observed, RanCommand, Report, Reporter, Tool, ToolOutput, ToolSource};
