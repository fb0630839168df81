//! What the session has stored, with the `history` capability.

pub use crate::bindings::tool::reeve::plugin::history::read;
