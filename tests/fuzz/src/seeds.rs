//! Inputs to start from, out of the repository's own tests. Paths are from its root.

use std::fs;
use std::path::{Path, PathBuf};

use regex::{Captures, Regex};

/// The files at or below these paths whose names end so.
pub fn files(paths: &[&str], ending: &str) -> Vec<Vec<u8>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let (mut pending, mut found): (Vec<PathBuf>, _) = (paths.iter().map(|path| root.join(path)).collect(), Vec::new());
    while let Some(path) = pending.pop() {
        assert!(path.exists(), "the seeds in {} have moved", path.display());
        if let Ok(entries) = fs::read_dir(&path) {
            pending.extend(entries.flatten().filter(|it| it.file_name() != "target").map(|entry| entry.path()));
        } else if path.to_string_lossy().ends_with(ending) {
            found.extend(fs::read(path));
        }
    }
    found.sort();
    found
}

/// The string literals in the Rust files at or below these paths.
pub fn literals(paths: &[&str]) -> Vec<Vec<u8>> {
    let token = Regex::new(r##"(?s)//[^\n]*|'\\?"'|r#"(.*?)"#|\br"([^"]*)"|"((?:[^"\\]|\\.)*)""##).expect("a pattern");
    let escape = Regex::new(r"\\(?:\n\s*|u\{(\w+)\}|(.))").expect("a pattern");
    let meaning = |escape: &Captures| match escape.get(2).map(|letter| letter.as_str()) {
        Some("n") => "\n".into(),
        Some("r") => "\r".into(),
        Some("t") => "\t".into(),
        Some(other) => other.into(),
        None => String::from_iter(
            escape.get(1).and_then(|code| char::from_u32(u32::from_str_radix(code.as_str(), 16).ok()?)),
        ),
    };
    let mut found: Vec<Vec<u8>> = Vec::new();
    for source in files(paths, ".rs") {
        for token in token.captures_iter(&String::from_utf8_lossy(&source)) {
            found.extend(token.get(1).or(token.get(2)).map(|raw| raw.as_str().as_bytes().to_vec()));
            found.extend(token.get(3).map(|text| escape.replace_all(text.as_str(), meaning).as_bytes().to_vec()));
        }
    }
    found.sort();
    found.dedup();
    found
}
