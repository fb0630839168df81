//! Files, reached through a handle on their root folder.
//!
//! A path is first resolved to one without links, which the gate judges. It is then opened
//! without following any link, so one swapped in meanwhile fails rather than leads elsewhere.

mod change;
mod resolve;
mod root;
mod search;
mod walk;

pub use change::{Failure, Operation, Step};
pub use resolve::{LastLink, resolve};
pub use root::{Entry, Kind, OpenFile, Root};
pub use search::{Line, Query, Search};
pub use walk::Selection;
