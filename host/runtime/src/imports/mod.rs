//! One module for each interface that a component may import. They translate, and the gate decides.
//!
//! The outer `Result` of each function is a trap, which ends the call. The inner is the guest's to handle.

mod ask;
mod files;
mod log;
mod process;

/// The `other` case of an error kind, for a failure of the operating system.
const IO_ERROR: &str = r#"{"kind":"io"}"#;

impl crate::bindings::reeve::plugin::conversation::Host for crate::State {}
