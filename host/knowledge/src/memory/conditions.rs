//! `applies_when`.

use std::path::Path;

use globset::GlobMatcher;
use reeve_store::words::is_unspaced;

/// What names one thing comes before any pattern.
const EXACT: usize = 1000;

/// Whether it is about files. One such as `node.js` may be a keyword as well.
pub fn is_of_paths(condition: &str) -> bool {
    condition.contains(['/', '*', '.', '?', '{'])
}

/// As in `.gitignore`: one with no slash holds in any folder, and a folder's holds for all within it.
pub fn glob(condition: &str) -> Result<GlobMatcher, String> {
    let pattern = condition.trim_start_matches("./").trim_end_matches('/');
    let anywhere = if pattern.contains('/') { "" } else { "**/" };
    let pattern = format!("{anywhere}{}", pattern.trim_start_matches('/'));
    Ok(reeve_policy::glob(&pattern, true)?.compile_matcher())
}

/// How specific the narrowest of those that are met is, if any is. `message` is in lower case.
pub fn specificity(conditions: &[String], message: &str, files: &[String]) -> Option<usize> {
    let met = conditions.iter().filter(|it| holds_for_message(it, message) || holds_for_files(it, files));
    // Of `*.{a,b}`, only one ending counts.
    let fixed = |condition: &str| condition.split(',').next().unwrap_or_default().replace(['*', '?', '{'], "").len();
    met.map(|it| fixed(it) + if it.contains(['*', '?', '{']) { 0 } else { EXACT }).max()
}

/// A plain word may be a file's name, such as `Dockerfile`.
fn holds_for_files(condition: &str, files: &[String]) -> bool {
    let mut files = files.iter().map(Path::new).peekable();
    if !is_of_paths(condition) || files.peek().is_none() {
        return files.any(|file| file.file_name().is_some_and(|name| name.eq_ignore_ascii_case(condition)));
    }
    glob(condition).is_ok_and(|glob| files.flat_map(Path::ancestors).any(|path| glob.is_match(path)))
}

/// A keyword begins a word, and may have an ending.
fn holds_for_message(keyword: &str, message: &str) -> bool {
    let (keyword, is_letter) =
        (keyword.to_lowercase(), |letter: char| letter.is_alphanumeric() && !is_unspaced(letter));
    message.match_indices(&keyword).take_while(|_| !keyword.is_empty()).any(|(at, _)| {
        let after = &message[at + keyword.len()..];
        let ending = &after[..after.find(|letter| !is_letter(letter)).unwrap_or(after.len())];
        let is_inflected = keyword.len() > 3 && ["s", "es", "d", "ed", "ing", "ment", "ments"].contains(&ending);
        !(keyword.starts_with(is_letter) && message[..at].ends_with(is_letter))
            && (ending.is_empty() || is_inflected || !keyword.ends_with(is_letter))
    })
}

/// The words of a message that may be paths.
pub fn paths_in(message: &str) -> Vec<String> {
    let words = message.split(|letter: char| letter.is_whitespace() || "`'\"()[]<>,;:@，。：".contains(letter));
    let paths = words.map(|word| word.trim_start_matches("./").trim_end_matches(['.', '?', '!']));
    paths.filter(|word| word.contains(['/', '.'])).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_holds_as_in_gitignore() {
        let holds = |glob: &str| holds_for_files(glob, &["db/migrations/001.sql".into()]);
        assert_eq!(["*.sql", "db/**", "migrations/", "./db/migrations", "**/*.{sql,rs}"].map(holds), [true; 5]);
        assert_eq!(["db/*.sql", "*.rs", "db", "src/**", "[/"].map(holds), [false; 5]);
    }

    #[test]
    fn a_keyword_is_a_whole_word_in_any_case() {
        let holds = |keyword: &str| holds_for_message(keyword, "deploying c++ is good; 请发布ci版本");
        assert_eq!(["Deploy", "C++", "is good", "发布", "CI"].map(holds), [true; 5]);
        assert_eq!(["go", "ploy", "goo", ""].map(holds), [false; 4]);
    }
}
