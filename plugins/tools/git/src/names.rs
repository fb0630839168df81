//! Git's file names, which are bytes, for the model and for git's own arguments.

/// Quoted if it could otherwise pass for another line.
pub fn shown(path: &str) -> String {
    if !path.contains(|letter: char| letter.is_control() || letter == '"') {
        return path.into();
    }
    let spell = |letter: char| match letter {
        _ if letter.is_control() || "\"\\".contains(letter) => letter.escape_default().to_string(),
        _ => letter.to_string(),
    };
    format!("\"{}\"", path.chars().map(spell).collect::<String>())
}

/// The pathspec that leaves out this file. An argument must be UTF-8, so a wildcard stands for any other byte.
pub fn exclusion(name: &[u8]) -> String {
    let mut pathspec = String::from(":(exclude,glob)");
    for chunk in name.utf8_chunks() {
        for letter in chunk.valid().chars() {
            pathspec.extend("*?[\\".contains(letter).then_some('\\').into_iter().chain([letter]));
        }
        pathspec += &"?".repeat(chunk.invalid().len());
    }
    pathspec
}
