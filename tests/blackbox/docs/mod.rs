//! The manual is true of the binary and of the tree.

mod commands;
mod keys;
mod tree;

use std::fs;
use std::path::{Path, PathBuf};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

struct Page {
    path: PathBuf,
    text: String,
}

impl Page {
    fn all() -> Vec<Self> {
        let root = Path::new(REPOSITORY);
        let manual = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
        let paths = manual.chain(["README.md", "skills/write-a-plugin/SKILL.md"].map(|path| root.join(path)));
        let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
        pages.map(|path| Self { text: fs::read_to_string(&path).unwrap(), path }).collect()
    }

    fn name(&self) -> &str {
        self.path.file_name().unwrap().to_str().unwrap()
    }

    /// The parts outside fenced blocks.
    fn prose(&self) -> impl Iterator<Item = &str> {
        self.text.split("\n```").step_by(2)
    }

    fn blocks<'a>(&'a self, language: &'a str) -> impl Iterator<Item = &'a str> {
        let blocks = self.text.split("\n```").skip(1).step_by(2);
        blocks.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
    }

    /// What stands between backticks in the prose.
    fn spans(&self) -> impl Iterator<Item = &str> {
        self.prose().flat_map(|prose| prose.split('`').skip(1).step_by(2))
    }

    /// The spans, and the commands of shell blocks without their comments.
    fn code(&self) -> Vec<String> {
        let joined: String = self.blocks("sh").map(|block| block.replace("\\\n", " ") + "\n").collect();
        let lines = joined.lines().map(|line| line.split(" # ").next().unwrap_or_default());
        self.spans().chain(lines).map(String::from).collect()
    }
}

#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
