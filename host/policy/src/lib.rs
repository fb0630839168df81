//! Capabilities, and the decisions made on them. No I/O.

mod authority;
mod bound;
mod capability;
mod glob;
mod ledger;
mod policy;
mod request;
mod rule;
mod script;

pub use authority::{Authority, Decision, Folder, FolderKind, Holder, Mode, Passing, Reach, SandboxLists};
pub use bound::Bound;
pub use capability::{Capability, Endpoint, Feature, HostPattern, InvalidCapability, Scope};
pub use glob::glob;
pub use ledger::{Grant, GrantRecord, Ledger, PluginId, SavedRule};
pub use policy::{AuditSettings, Policy, Sink};
pub use request::{Access, Request};
pub use rule::{Rule, RuleOrigin, Verdict};
pub use script::Script;
