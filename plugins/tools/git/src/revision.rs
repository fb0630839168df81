//! What `base` may be.

use reeve_plugin::Result;

/// `base` as an argument for `git diff`. Each end is made to name a commit: the paths in a diff of two
/// blobs or subtrees are not the files' own, so rules on paths could not judge them.
pub fn argument(base: &str) -> Result<String> {
    let commit = |name: &str| match name {
        "" => Ok("HEAD".to_owned()),
        _ if name.starts_with(['-', '^']) || name.contains(':') || name.contains("..") => Err(format!(
            "`base` must be a commit or a range, such as main, HEAD~2, v1..v2 or main...HEAD, and {base:?} is not. \
             Give a file as `path`."
        )),
        _ => Ok(format!("{name}^{{commit}}")),
    };
    if let Some(one) = base.strip_suffix("^!") {
        return Ok(format!("{0}^..{0}", commit(one)?));
    }
    for dots in ["...", ".."] {
        if let Some((from, to)) = base.split_once(dots) {
            return Ok(format!("{}{dots}{}", commit(from)?, commit(to)?));
        }
    }
    Ok(commit(base)?)
}

pub fn is_range(argument: &str) -> bool {
    argument.contains("..")
}
