//! The paths that a `read:` or `write:` capability covers.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

/// A glob, relative to the workspace unless it is absolute.
#[derive(Clone, Debug)]
pub struct Scope {
    text: String,
    shape: Shape,
}

/// The first two are told apart from globs because a kernel can enforce them, and because they
/// cost nothing to compile at start-up.
#[derive(Clone, Debug)]
enum Shape {
    Exact(PathBuf),
    Subtree(PathBuf),
    Glob(GlobMatcher),
}

fn is_literal(text: &str) -> bool {
    !text.contains(['*', '?', '[', '{', '\\'])
}

impl Scope {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches("./");
        if text.is_empty() || text.split('/').any(|part| part == ".." || part == ".") {
            return Err("give a glob with no `.` or `..` in it, such as `src/**`".into());
        }
        let folder = text.strip_suffix("**").unwrap_or(text);
        let shape = if is_literal(folder) && (folder.is_empty() || folder.ends_with('/')) {
            Shape::Subtree(folder.into())
        } else if is_literal(text) {
            Shape::Exact(text.into())
        } else {
            let glob =
                GlobBuilder::new(text).literal_separator(true).build().map_err(|error| error.kind().to_string())?;
            Shape::Glob(glob.compile_matcher())
        };
        Ok(Self { text: text.into(), shape })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// `path` in the terms of this scope: as it is, or relative to the workspace.
    fn subject<'a>(&self, workspace: &Path, path: &'a Path) -> Option<&'a Path> {
        if self.text.starts_with('/') { Some(path) } else { path.strip_prefix(workspace).ok() }
    }

    /// Whether it covers `path`, which is absolute and resolved.
    pub fn covers(&self, workspace: &Path, path: &Path) -> bool {
        self.subject(workspace, path).is_some_and(|path| match &self.shape {
            Shape::Exact(exact) => path == exact,
            Shape::Subtree(top) => path.starts_with(top),
            Shape::Glob(glob) => glob.is_match(path),
        })
    }

    /// Whether it could cover something in `folder`.
    pub fn reaches_into(&self, workspace: &Path, folder: &Path) -> bool {
        let fixed: PathBuf = self.text.split_inclusive('/').take_while(|part| is_literal(part)).collect();
        self.subject(workspace, folder).is_some_and(|folder| fixed.starts_with(folder) || folder.starts_with(&fixed))
    }

    /// The file or folder that it covers entirely, if it has that shape.
    pub fn subtree(&self, workspace: &Path) -> Option<PathBuf> {
        match &self.shape {
            Shape::Subtree(top) => Some(workspace.join(top).components().collect()),
            Shape::Exact(_) | Shape::Glob(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_covers_what_its_glob_says() {
        for (scope, path, expected) in [
            ("**", "/w", true),
            ("**", "/w/a/b", true),
            ("**", "/w2/a", false),
            ("docs/**", "/w/docs/a/b", true),
            ("docs/", "/w/docs/a", true),
            ("docs/**", "/w/docs2/a", false),
            ("docs", "/w/docs/a", false),
            ("*.md", "/w/a.md", true),
            ("*.md", "/w/docs/a.md", false),
            ("**/*.csv", "/w/a.csv", true),
            ("**/*.csv", "/x/a.csv", false),
            ("/x/**", "/x/a", true),
        ] {
            let covers = Scope::parse(scope).unwrap().covers(Path::new("/w"), Path::new(path));
            assert_eq!(covers, expected, "{scope} on {path}");
        }
    }
}
