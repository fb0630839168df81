mod captures;
mod choosing;
mod damaged;
mod figures;
mod fitting;
mod keeping;
mod lines;

use crate::RULES;

fn capture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/captures/{name}.log", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Chains the rules as the host does.
fn shorten(command: &str, text: &str) -> String {
    RULES.iter().fold(text.to_owned(), |text, (_, rule)| rule.apply(&[command], &text).unwrap_or(text))
}

#[track_caller]
fn assert_has(text: &str, parts: &[impl AsRef<str>]) {
    for part in parts.iter().map(AsRef::as_ref) {
        assert!(text.contains(part), "lost {part:?} from:\n{text}");
    }
}
