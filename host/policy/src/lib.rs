//! Capabilities, and the decisions made on them. No I/O.

mod authority;
mod capability;
mod scope;

pub use authority::{Access, Authority, Mode, Refusal, Request};
pub use capability::{Capability, InvalidCapability};
pub use scope::Scope;
