//! Completes an authority with what only a look at the disk can tell.

use std::path::{Path, PathBuf};

use reeve_broker::files::{LastLink, resolve};
use reeve_policy::{Authority, Grant};

use crate::process::git;

fn follow(base: &Path, path: &Path) -> Option<PathBuf> {
    resolve(base, path, LastLink::Follow).ok()
}

/// Follows the links in what is forbidden, and guards the files through which git runs code.
pub fn survey(authority: &mut Authority) {
    authority.follow_links(follow);
    let potent: Vec<PathBuf> = authority.work_folders().flat_map(git::controls_elsewhere).collect();
    authority.guarded.extend(potent);
}

/// Follows the links in what has been revoked.
pub fn survey_grant(authority: &Authority, grant: &mut Grant) {
    let aliases: Vec<_> = grant.except.iter().flat_map(|taken| authority.aliases(taken, follow)).collect();
    grant.except.extend(aliases);
}
