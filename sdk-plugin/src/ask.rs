//! Questions for the user, with the `ask` capability.

pub use crate::bindings::tool::reeve::plugin::ask::{Access, Duration, FolderRequest, add_folder};
