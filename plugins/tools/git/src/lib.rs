//! `git_status` and `git_diff`.

mod changes;
mod command;
mod diff;
mod names;
mod page;
mod repository;
mod revision;
mod safety;
mod status;
mod untracked;

use crate::diff::git_diff;
use crate::status::git_status;

/// Under bubblewrap such a file looks changed whether it is or not, so no number is given.
const WITHHELD: &str = "[Files that you may not read are left out, changed or not.]\n";

reeve_plugin::export_tools!(git_status, git_diff);
