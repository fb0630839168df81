//! A real diff between two texts, applied to the first, gives the second byte for byte, and a
//! failed patch changes nothing. `REEVE_TEST_SEED` tries other texts.

use std::fs;

use fastrand::Rng;

use super::{envelope, tree};
use crate::call::{Call, edit, patch};
use crate::world::{Outcome, World};

const CASES: usize = 120;
/// They repeat, differ only in whitespace or quotes, or pass for a patch's own syntax.
const AWKWARD: [&str; 20] = [
    "",
    "",
    " ",
    "}",
    "x",
    "x ",
    "\tx",
    "    x",
    "“é”",
    "\"é\"",
    "-- a/x",
    "++ b/x",
    "- ",
    "@@ -1 +1 @@",
    "...",
    "```",
    "*** End Patch",
    "\\ No newline at end of file",
    "diff --git a/x b/x",
    "a\rb",
];

/// Which differences a form of edit can express.
#[derive(Clone, Copy, PartialEq)]
enum Range {
    /// Each line has its own ending, and the BOM and the last newline come and go.
    AnyBytes,
    /// Both texts are saved in the same way, as a model never sees how.
    OneStyle,
}

struct Case {
    name: String,
    first: String,
    second: String,
    /// The two with LF endings and no BOM, as `file_read` shows them.
    shown: [String; 2],
}

fn cases(range: Range, salt: u64) -> Vec<Case> {
    let seed = std::env::var("REEVE_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut rng = Rng::with_seed(seed * 100 + salt);
    let all = std::iter::repeat_with(|| case(&mut rng, range)).filter(|case| case.shown[0] != case.shown[1]);
    all.zip(0..CASES).map(|(case, number)| Case { name: format!("f{number}"), ..case }).collect()
}

fn case(rng: &mut Rng, range: Range) -> Case {
    let (awkward_in_ten, crlf_in_two) = (rng.u8(..=10), if range == Range::AnyBytes { rng.u8(..3) } else { 0 });
    let line = |rng: &mut Rng| {
        let is_awkward = rng.u8(..10) < awkward_in_ten;
        let text =
            if is_awkward { AWKWARD[rng.usize(..AWKWARD.len())].into() } else { format!("line {}", rng.u16(..)) };
        text + if rng.u8(..2) < crlf_in_two { "\r\n" } else { "\n" }
    };
    let length = if rng.bool() { rng.usize(..4) } else { rng.usize(..60) };
    let first: Vec<String> = (0..length).map(|_| line(rng)).collect();
    let mut second = first.clone();
    for _ in 0..rng.usize(1..6) {
        let start = rng.usize(..=second.len());
        let (end, added) = (second.len().min(start + rng.usize(..4)), rng.usize(..4));
        second.splice(start..end, (0..added).map(|_| line(rng)));
    }
    let shown = [first.concat(), second.concat()];
    // A text needs two lines to show its line ending, and a last one with text to lack its newline.
    let has_style = shown.iter().all(|text| text.lines().count() > 1 && !text.ends_with("\n\n"));
    let mut style = || [4, 4, 3].map(|one_in| rng.u8(..one_in) == 0);
    let styles = match range {
        Range::AnyBytes => [style(), style()].map(|[has_bom, is_cut, _]| [has_bom, is_cut, false]),
        Range::OneStyle => [style().map(|is_so| is_so && has_style); 2],
    };
    let [first, second] = [0, 1].map(|side| {
        let (text, [has_bom, is_cut, is_crlf]) = (&shown[side], styles[side]);
        let text = text.strip_suffix('\n').filter(|_| is_cut).unwrap_or(text);
        [if has_bom { "\u{feff}" } else { "" }, &text.replace('\n', if is_crlf { "\r\n" } else { "\n" })].concat()
    });
    Case { name: String::new(), first, second, shown }
}

/// What `command` prints for each case's two texts.
fn diffs(world: &World, cases: &[Case], command: &str, texts: fn(&Case) -> [&str; 2]) -> Vec<String> {
    for case in cases {
        for (side, text) in ["a", "b"].iter().zip(texts(case)) {
            fs::create_dir_all(world.outside(side)).unwrap();
            fs::write(world.outside(side).join(&case.name), text).unwrap();
        }
    }
    let script =
        format!(r"cd ../outside; for n in $(seq 0 {}); do {command} a/f$n b/f$n; printf '\0'; done", CASES - 1);
    world.shell(&script).stdout.split_terminator('\0').map(String::from).collect()
}

/// The lines of each hunk.
fn hunks(diff: &str) -> Vec<&str> {
    diff.split("\n@@ -").skip(1).map(|hunk| hunk.split_once('\n').unwrap().1.trim_end_matches('\n')).collect()
}

fn run(world: &mut World, cases: &[Case], calls: Vec<Call>) -> Vec<Outcome> {
    cases.iter().for_each(|case| world.write(&case.name, &case.first));
    // One reply, as each further request would carry all that came before.
    world.script([scripted_model::Reply::calls(calls.clone()), scripted_model::Reply::text("Done.")]);
    let results = world.run(&["--json", "--allow-write"]).expect(0).events_of("tool_result");
    assert_eq!(results.len(), calls.len());
    let outcome = |result: &serde_json::Value| Outcome {
        text: result["text"].as_str().unwrap().into(),
        is_error: result["is_error"] == true,
        denied_by: None,
    };
    results.iter().map(outcome).collect()
}

#[test]
fn a_real_unified_diff_gives_the_second_text() {
    let git = "git diff --no-index --no-prefix --text";
    for (salt, command) in (0..).zip([git, "diff -u", &format!("{git} --patience -U1")]) {
        let (mut world, cases) = (World::new(), cases(Range::AnyBytes, salt));
        let diffs = diffs(&world, &cases, command, |case| [&case.first, &case.second]);
        let outcomes = run(&mut world, &cases, diffs.iter().map(|diff| patch(diff)).collect());
        for ((case, diff), outcome) in cases.iter().zip(&diffs).zip(&outcomes) {
            assert_eq!(world.read(&case.name), case.second, "{diff:?}: {}", outcome.text);
        }
    }
}

#[test]
fn a_real_diff_without_context_gives_the_second_text() {
    let (mut world, cases) = (World::new(), cases(Range::OneStyle, 3));
    let diffs = diffs(&world, &cases, "diff -U0", |case| [&case.first, &case.second]);
    // All in one patch, so that each file's last lines run into the next file's names.
    let outcomes = run(&mut world, &cases, vec![patch(&diffs.concat())]);
    outcomes[0].ok();
    cases.iter().zip(&diffs).for_each(|(case, diff)| assert_eq!(world.read(&case.name), case.second, "{diff:?}"));
}

/// Without line numbers, three lines of context may fit twice. The whole file as context cannot.
#[test]
fn a_real_diff_as_begin_patch_gives_the_second_text_or_is_called_ambiguous() {
    for (salt, context, most_refused) in [(4, 3, CASES / 20), (5, 1000, 0)] {
        let (mut world, cases) = (World::new(), cases(Range::OneStyle, salt));
        let diffs = diffs(&world, &cases, &format!("diff -U{context}"), |case| [&case.shown[0], &case.shown[1]]);
        let call = |(case, diff): (&Case, &String)| {
            envelope(&format!("*** Update File: {}\n@@\n{}", case.name, hunks(diff).join("\n@@\n")))
        };
        let outcomes = run(&mut world, &cases, cases.iter().zip(&diffs).map(call).collect());
        for ((case, diff), outcome) in cases.iter().zip(&diffs).zip(&outcomes) {
            let expected = if outcome.text.contains("Give it more context") { &case.first } else { &case.second };
            assert_eq!(world.read(&case.name), *expected, "{diff:?}: {}", outcome.text);
        }
        assert!(outcomes.iter().filter(|outcome| outcome.is_error).count() <= most_refused);
    }
}

#[test]
fn a_patch_with_one_wrong_line_changes_no_file() {
    let (mut world, cases) = (World::new(), cases(Range::AnyBytes, 6));
    let diffs = diffs(&world, &cases, "diff -u", |case| [&case.first, &case.second]);
    let mut rng = Rng::with_seed(6);
    let spoil = |three: &[String]| {
        let mut three = three.to_vec();
        let victim = &mut three[rng.usize(..3)];
        let old_lines = victim.match_indices('\n').skip(2).filter(|(at, _)| victim[at + 1..].starts_with([' ', '-']));
        let (at, _) = rng.choice(old_lines.collect::<Vec<_>>())?;
        victim.insert_str(at + 2, "never there");
        Some(patch(&three.concat()))
    };
    let calls: Vec<Call> = diffs.windows(3).filter_map(spoil).collect();
    assert!(calls.len() > CASES / 2);
    cases.iter().for_each(|case| world.write(&case.name, &case.first));
    let before = tree(&world);
    run(&mut world, &cases, calls).iter().for_each(|outcome| outcome.fails_with("No file was changed"));
    assert_eq!(tree(&world), before);
}

/// A hunk as `file_edit` takes it, widened over `text` until its old side occurs once.
fn as_edit(name: &str, text: &mut String, start_line: usize, hunk: &str) -> Call {
    let side = |other: char| -> String {
        hunk.split('\n').filter(|line| !line.starts_with(other)).map(|line| format!("{}\n", &line[1..])).collect()
    };
    let (old, new) = (side('+'), side('-'));
    let start: usize = text.split_inclusive('\n').take(start_line).map(str::len).sum();
    let end = start + old.len();
    // The last newline may be missing from the file, so it is left out where both sides have it.
    let body = |text: &str| text.strip_suffix('\n').unwrap_or(text).to_owned();
    let is_unique = text.find(&body(&old)) == text.rfind(&body(&old));
    let (from, to) = if is_unique { (start, end) } else { (0, text.len()) };
    let (old, replacement) = (text[from..to].to_owned(), [&text[from..start], &new, &text[end..to]].concat());
    text.replace_range(start..end, &new);
    let is_whole_lines = old.len() < 2 || replacement.is_empty();
    if is_whole_lines { edit(name, &old, &replacement) } else { edit(name, &body(&old), &body(&replacement)) }
}

#[test]
fn a_real_diff_as_edits_gives_the_second_text_and_a_wrong_edit_changes_nothing() {
    let (mut world, cases) = (World::new(), cases(Range::OneStyle, 7));
    let diffs = diffs(&world, &cases, "diff -u", |case| [&case.shown[0], &case.shown[1]]);
    let mut calls = Vec::new();
    for (case, diff) in cases.iter().zip(&diffs) {
        let mut text = case.shown[0].clone();
        for (header, hunk) in diff.split("\n@@ -").skip(1).zip(hunks(diff)) {
            // The new side's number counts the hunks before it.
            let number: usize = header.split_once('+').unwrap().1.split([',', ' ']).next().unwrap().parse().unwrap();
            calls.push(as_edit(&case.name, &mut text, number.saturating_sub(1), hunk));
        }
    }
    let spoil = |(tool, arguments): &Call| {
        let mut arguments = arguments.clone();
        arguments["old_string"] = format!("{}never there", arguments["old_string"].as_str().unwrap()).into();
        (*tool, arguments)
    };
    run(&mut world, &cases, calls.iter().map(spoil).collect()).iter().for_each(|it| it.fails_with("was not changed"));
    cases.iter().for_each(|case| assert_eq!(world.read(&case.name), case.first));

    run(&mut world, &cases, calls).iter().for_each(|outcome| _ = outcome.ok());
    cases.iter().zip(&diffs).for_each(|(case, diff)| assert_eq!(world.read(&case.name), case.second, "{diff:?}"));
}
