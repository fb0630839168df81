//! Files, reached one folder at a time from a handle on the root.
//!
//! A path is first resolved to one without links, which the gate judges. It is then opened
//! without following any link, so one swapped in meanwhile fails rather than leads elsewhere.

mod change;
mod resolve;
mod root;
mod scan;
mod search;
mod trawl;
mod walk;

pub use change::{Failure, Operation, Step};
pub use resolve::{LastLink, resolve, trace};
pub use root::{Entry, Kind, MAX_HASHED_BYTES, OpenFile, Root};
pub use scan::Scanner;
pub use search::{Line, Query};
pub use trawl::{FileMatches, Matches};
pub use walk::Selection;
