//! The paths that a `read:` or `write:` capability covers.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use globset::{Glob, GlobMatcher};

const SPECIAL: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

/// A glob, relative to a workspace folder unless it is absolute.
#[derive(Clone, Debug)]
pub struct Scope {
    text: String,
    /// The leading folders, or the whole path, that have no wildcard.
    fixed: PathBuf,
    /// Text that every path it covers contains. Looking for that first is what keeps a long policy quick.
    required: String,
    shape: Shape,
}

/// The first two are told apart from globs because a kernel can enforce them.
#[derive(Clone, Debug)]
enum Shape {
    Exact,
    Subtree,
    Glob(Arc<LazyGlob>),
}

/// Compiling a long policy's globs would double start-up, and most never come near a match.
#[derive(Debug)]
struct LazyGlob {
    glob: Glob,
    matcher: OnceLock<GlobMatcher>,
}

fn is_literal(text: &str) -> bool {
    !text.contains(SPECIAL)
}

impl Scope {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches("./");
        if text.is_empty() || text.contains("//") || text.split('/').any(|part| part == ".." || part == ".") {
            return Err("give a glob with no `.` or `..` in it, such as `src/**`".into());
        }
        let text = if text.ends_with('/') { format!("{text}**") } else { text.into() };
        let fixed: PathBuf = text.split_inclusive('/').take_while(|part| is_literal(part)).collect();
        let shape = if is_literal(&text) {
            Shape::Exact
        } else if text == "**" || text.strip_suffix("/**").is_some_and(is_literal) {
            Shape::Subtree
        } else {
            let glob = crate::glob(&text, true)?;
            Shape::Glob(Arc::new(LazyGlob { glob, matcher: OnceLock::new() }))
        };
        let unconditional = text.split(['[', '{', '\\']).next().unwrap_or_default();
        let required = unconditional.split(['*', '?', '/']).max_by_key(|run| run.len()).unwrap_or_default().into();
        Ok(Self { required, fixed: fixed.components().collect(), text, shape })
    }

    /// Just this path, whatever characters are in it.
    pub fn exactly(path: &str) -> Option<Self> {
        // Parsing a capability trims it, and would take a leading `~` for the home folder.
        let escaped =
            path.chars().flat_map(|letter| SPECIAL.contains(&letter).then_some('\\').into_iter().chain([letter]));
        Self::parse(&escaped.collect::<String>()).ok().filter(|_| path.trim() == path && !path.starts_with('~'))
    }

    /// This folder and all that is in it.
    pub fn beneath(folder: &Path) -> Self {
        Self {
            text: folder.join("**").to_string_lossy().into(),
            fixed: folder.into(),
            required: String::new(),
            shape: Shape::Subtree,
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn is_absolute(&self) -> bool {
        self.text.starts_with('/')
    }

    /// Whether only a look at each file can tell what it covers.
    pub fn is_glob(&self) -> bool {
        matches!(self.shape, Shape::Glob(_))
    }

    pub(crate) fn is_exact(&self) -> bool {
        matches!(self.shape, Shape::Exact)
    }

    /// The place at or below which all that it covers lies.
    pub fn anchor(&self, base: &Path) -> PathBuf {
        base.join(&self.fixed).components().collect()
    }

    /// The part that has no wildcard, as it is written.
    pub(crate) fn fixed(&self) -> &Path {
        &self.fixed
    }

    /// The same scope, with `anchor` in place of its fixed part.
    pub(crate) fn moved_to(&self, anchor: &Path) -> Option<Self> {
        let wild: String = self.text.split_inclusive('/').skip_while(|part| is_literal(part)).collect();
        let anchor = Self::exactly(anchor.to_str()?)?;
        if wild.is_empty() {
            Some(anchor)
        } else {
            Self::parse(&format!("{}/{wild}", anchor.text.trim_end_matches("/**"))).ok()
        }
    }

    /// Whether it covers `path`, which is absolute if the scope is and relative if not.
    pub fn covers(&self, path: &Path) -> bool {
        match &self.shape {
            Shape::Exact => path == self.fixed,
            Shape::Subtree => path.starts_with(&self.fixed),
            Shape::Glob(lazy) => {
                path.to_str().is_none_or(|text| self.could_enclose(text))
                    && lazy.matcher.get_or_init(|| lazy.glob.compile_matcher()).is_match(path)
            }
        }
    }

    pub(crate) fn could_enclose(&self, path: &str) -> bool {
        path.contains(&self.required)
    }

    /// Whether it covers `path` or a folder above it. To forbid a folder is to forbid its content.
    pub(crate) fn encloses(&self, path: &Path) -> bool {
        match &self.shape {
            Shape::Glob(_) => path.ancestors().any(|above| above != Path::new("") && self.covers(above)),
            Shape::Exact | Shape::Subtree => path.starts_with(&self.fixed),
        }
    }

    /// Whether it could cover `folder` or something in it.
    pub(crate) fn reaches_into(&self, folder: &Path) -> bool {
        self.fixed.starts_with(folder) || (!self.is_exact() && folder.starts_with(&self.fixed))
    }

    /// True only if it covers all that `other` does.
    pub(super) fn includes(&self, other: &Self) -> bool {
        self.is_absolute() == other.is_absolute()
            && match self.shape {
                Shape::Subtree => other.fixed.starts_with(&self.fixed),
                _ => self.text == other.text || (other.is_exact() && self.covers(&other.fixed)),
            }
    }

    /// False only if no path is covered by both.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.is_absolute() != other.is_absolute() || self.reaches_into(&other.fixed) || other.reaches_into(&self.fixed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_covers_what_its_glob_says() {
        for (scope, path, expected) in [
            ("**", "", true),
            ("**", "a/b", true),
            ("docs/**", "docs/a/b", true),
            ("docs/", "docs/a", true),
            ("docs/**", "docs2/a", false),
            ("docs", "docs/a", false),
            ("*.md", "a.md", true),
            ("*.md", "docs/a.md", false),
            ("**/*.csv", "a.csv", true),
            ("**/key.{pem,der}", "a/key.der", true),
            ("/x/**", "/x/a", true),
            ("/**", "/x/a", true),
        ] {
            assert_eq!(Scope::parse(scope).unwrap().covers(Path::new(path)), expected, "{scope} on {path}");
        }
    }

    #[test]
    fn an_exact_scope_takes_no_character_for_a_wildcard() {
        let scope = Scope::exactly("app/[id]/*").unwrap();
        assert!(scope.covers(Path::new("app/[id]/*")));
        assert!(!scope.covers(Path::new("app/i/x")) && !scope.covers(Path::new("app/[id]/x")));
    }
}
