//! The session's other tools, with the `tools` capability.

pub use crate::bindings::tool::reeve::plugin::tools::{Entry, hand_over, list};
