//! What a language must hold to, beyond its shape. Each complaint says how to mend it.

use super::{Body, Language, Pattern, Region, Rule};

type Checked = Result<(), String>;

pub fn language(language: &Language) -> Checked {
    require(!language.files.is_empty(), "it has no `files`. Add some, such as files = [\"*.zig\"]")?;
    let is_plain = |file: &String| !file.strip_prefix('*').unwrap_or(file).contains(['*', '?', '[', '{', '/']);
    let is_ending = |file: &String| file.starts_with('.') && language.name == file[1..];
    require(
        language.files.iter().all(|file| is_plain(file) && !is_ending(file)),
        "each of `files` must be a whole name, or * and an ending, such as \"*.zig\"",
    )?;
    require(language.directive.as_deref() != Some(""), "`directive` is empty. Leave it out")?;
    require(
        language.brackets.as_ref().is_none_or(|pairs| pairs.is_ascii() && pairs.len() % 2 == 0),
        "`brackets` must be pairs, such as \"()[]\"",
    )?;
    let is_ended_comment = |start| language.comments.iter().any(|own| own.start.contains(start) && own.end.is_some());
    require(
        language.starts_in.as_ref().is_none_or(is_ended_comment),
        "`starts_in` must be the `start` of a comment that has an `end`",
    )?;
    patterns(&[
        ("indentation", &language.indentation),
        ("continues", &language.continues),
        ("modifiers", &language.modifiers),
    ])?;
    require([0, 3].contains(&language.branches.len()), "`branches` must be three patterns: for if, else and endif")?;
    language.branches.iter().try_for_each(|pattern| pattern.check("branches"))?;
    language.comments.iter().chain(&language.strings).try_for_each(region)?;
    language.definitions.iter().try_for_each(rule)?;
    names(language)
}

fn region(region: &Region) -> Checked {
    let holes = region.code.iter().flat_map(|hole| hole.end.iter().chain([&hole.start]));
    let mut texts = region.start.iter().chain(&region.literal).chain(&region.end).chain(holes);
    require(
        !region.start.is_empty() && texts.all(|text| !text.is_empty()),
        "a comment or string has no `start`, or an empty `start`, `end` or `literal`. Give it a character or more",
    )?;
    require(
        region.end.is_some() || region.body != Some(Body::Heredoc),
        "a heredoc has no `end`. Capture its tag in `then`, and add end = \"$1\"",
    )?;
    for hole in &region.code {
        require(hole.then.is_some() == hole.end.is_empty(), "each of `code` needs either `end` or `then`")?;
        patterns(&[("then", &hole.then)])?;
    }
    patterns(&[("then", &region.then), ("after", &region.after)])
}

fn rule(rule: &Rule) -> Checked {
    rule.pattern.check("pattern")?;
    patterns(&[("unless", &rule.unless), ("more", &rule.more), ("closing", &rule.closing)])?;
    require(
        rule.kind.is_some() || rule.pattern.has_group("kind"),
        "a definition has no kind. Add one, such as kind = \"function\"",
    )?;
    require(
        rule.more.iter().chain(&rule.closing).all(|pattern| pattern.has_group("name")),
        "`more` or `closing` captures no name. Put {{name}} where the name is",
    )
}

/// A rule without a name shows nothing, and is of use only for others to be within.
fn names(language: &Language) -> Checked {
    let is_around = |kind: &String| language.definitions.iter().any(|rule| rule.within.contains(kind));
    let is_of_use = |rule: &Rule| rule.pattern.has_group("name") || rule.kind.as_ref().is_some_and(is_around);
    require(
        language.definitions.iter().all(is_of_use),
        "a definition's `pattern` captures no name. Put {{name}} where the name is",
    )
}

fn patterns(all: &[(&str, &Option<Pattern>)]) -> Checked {
    all.iter().try_for_each(|(key, pattern)| pattern.as_ref().map_or(Ok(()), |pattern| pattern.check(key)))
}

fn require(holds: bool, complaint: &str) -> Checked {
    holds.then_some(()).ok_or_else(|| complaint.into())
}
