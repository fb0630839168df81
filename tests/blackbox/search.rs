//! `file_grep`, `file_find` and `file_list`.

use serde_json::json;

use crate::world::{World, assert_contains};

fn project() -> World {
    let world = World::new();
    world.shell("git init -q").expect(0);
    for (path, content) in [
        (".git/note", "needle"),
        (".github/ci.yml", "run: needle\n"),
        (".gitignore", "target/\n"),
        ("target/built.rs", "needle\n"),
        ("binary.rs", "\0needle"),
        ("src/a.rs", "one\r\nfn Alpha()\r\nthree\r\n"),
        ("src/deep/b.rs", "fn beta()\n"),
    ] {
        world.write(path, content);
    }
    world
}

#[test]
fn hidden_files_are_found_but_not_git_ignored_or_binary_ones() {
    let [grep, find, everything, ignored] = project().calls([
        ("file_grep", json!({"pattern": "needle"})),
        ("file_find", json!({"pattern": "**/*.yml"})),
        ("file_find", json!({"pattern": "*"})),
        ("file_grep", json!({"pattern": "needle", "path": "target"})),
    ]);
    assert_eq!(grep.ok(), ".github/ci.yml:1:run: needle\n");
    assert_eq!(find.ok(), ".github/ci.yml\n");
    assert_eq!(everything.ok(), ".github/ci.yml\n.gitignore\nbinary.rs\nsrc/a.rs\nsrc/deep/b.rs\n");
    assert_eq!(ignored.ok(), "target/built.rs:1:needle\n");
}

#[test]
fn a_glob_is_for_names_unless_it_has_a_slash() {
    let mut world = project();
    let absolute = format!("{}/src/*.rs", world.path("").display());
    for (pattern, path, expected) in [
        ("?.rs", ".", "src/a.rs\nsrc/deep/b.rs\n"),
        ("src/*.rs", ".", "src/a.rs\n"),
        ("./src/**/b.{rs,go}", "", "src/deep/b.rs\n"),
        ("deep/*", "src", "src/deep/b.rs\n"),
        ("src/deep/*", "src", "src/deep/b.rs\n"),
        (&absolute, ".", "src/a.rs\n"),
        ("!a.*", "src", "src/deep/b.rs\n"),
    ] {
        assert_eq!(world.call("file_find", json!({"pattern": pattern, "path": path})).ok(), expected, "{pattern}");
    }
}

#[test]
fn grep_takes_case_context_a_glob_and_a_single_file() {
    let [context, globbed, single, none] = project().calls([
        ("file_grep", json!({"pattern": r"alpha\(\)$", "ignore_case": true, "context": 1})),
        ("file_grep", json!({"pattern": "^fn", "glob": "b.*"})),
        ("file_grep", json!({"pattern": "fn", "path": "src/a.rs", "glob": "*.rs"})),
        ("file_grep", json!({"pattern": "alpha"})),
    ]);
    assert_eq!(context.ok(), "src/a.rs-1-one\nsrc/a.rs:2:fn Alpha()\nsrc/a.rs-3-three\n");
    assert_eq!(globbed.ok(), "src/deep/b.rs:1:fn beta()\n");
    assert_eq!(single.ok(), "src/a.rs:2:fn Alpha()\n");
    assert_contains(none.ok(), "No matches for alpha");
}

#[test]
fn a_match_in_a_minified_line_shows_a_window_and_spares_the_others() {
    let mut world = World::new();
    world.write("a.min.js", format!("{}needle1{}needle2;\nneedle3\n", "é".repeat(45_000), "x".repeat(50_000)));
    world.write("z.js", "needle4\n");
    let found = world.call("file_grep", json!({"pattern": "needle"}));
    for expected in ["a.min.js:1:[…89900 bytes…]é", "éneedle1x", "xneedle2;\n", "a.min.js:2:needle3", "z.js:1:needle4"]
    {
        assert_contains(found.ok(), expected);
    }
    assert!(found.text.len() < 1000 && !found.text.contains('\u{fffd}'));
}

#[test]
fn too_many_results_are_cut_with_advice() {
    let mut world = World::new();
    (0..501).for_each(|number| world.write(&format!("f{number}"), "hit\n"));
    let [grep, find] = world.calls([("file_grep", json!({"pattern": "hit"})), ("file_find", json!({"pattern": "f*"}))]);
    assert_eq!((grep.ok().lines().count(), find.ok().lines().count()), (201, 501));
    assert_contains(&grep.text, "Narrow the pattern");
    assert_contains(&find.text, "Narrow the pattern");
}

#[test]
fn a_bad_pattern_or_path_says_how_to_fix_it() {
    let [regex, glob, path] = project().calls([
        ("file_grep", json!({"pattern": "f("})),
        ("file_find", json!({"pattern": "[a"})),
        ("file_grep", json!({"pattern": "x", "path": "SRC"})),
    ]);
    regex.fails_with("Put a backslash before");
    glob.fails_with("The glob is not valid");
    path.fails_with("SRC does not exist. Did you mean src?");
}

#[test]
fn list_shows_what_each_name_is() {
    let mut world = project();
    std::os::unix::fs::symlink("a.rs", world.path("src/link")).unwrap();
    let [folder, workspace, file] = world.calls(
        [json!({"path": "src"}), json!(""), json!({"path": "src/a.rs"})].map(|arguments| ("file_list", arguments)),
    );
    assert_eq!(folder.ok(), "a.rs (24 bytes)\ndeep/\nlink (link)\n");
    assert_contains(workspace.ok(), "src/\ntarget/\n");
    file.fails_with("is a file, not a folder");
}

#[test]
fn awkward_files_and_names_are_still_found() {
    let mut world = World::new();
    world.write("log", [&b"line\n".repeat(50_000)[..], b"\0\nneedle caf\xe9\0\n"].concat());
    world.write(".gitignore", "built/");
    world.write("app/built/page", "");
    world.write("app/[id]/page", "");
    let everything = format!("{}/**", world.path("app").display());
    let [log, bracketed, below] = world.calls([
        ("file_grep", json!({"pattern": "needle"})),
        ("file_find", json!({"pattern": "app/[id]/*"})),
        ("file_find", json!({"pattern": everything, "path": "app"})),
    ]);
    assert_eq!(log.ok(), "log:50002:needle café\u{fffd}\n");
    assert_eq!([bracketed.ok(), below.ok()], ["app/[id]/page\n"; 2]);
}

#[test]
fn a_search_of_many_folders_gives_the_first_matches_in_path_order() {
    let mut world = World::new();
    let paths: Vec<String> =
        (0..900).map(|number| format!("{}/{}/{number:03}", number / 100, number / 7 % 2)).collect();
    // The first is too long for one read.
    let content =
        |index: usize| "hay\n".repeat(if index == 0 { 30_000 } else { 0 }) + ["needle", "hay", "hay"][index % 3];
    paths.iter().enumerate().for_each(|(index, path)| world.write(path, content(index)));
    let mut expected: Vec<&String> = paths.iter().step_by(3).collect();
    expected.sort();
    let found = world.call("file_grep", json!({"pattern": "needle"}));
    let (hits, note) = found.ok().rsplit_once('\n').unwrap();
    assert_eq!(Vec::from_iter(hits.lines().flat_map(|line| line.split(':').next())), expected[..200]);
    assert!(hits.starts_with("0/0/000:30001:needle") && note.starts_with("[There may be more"));
}
