//! Patches as models write them, from their text to the file's.

use crate::parse;
use crate::patch::Operation;

fn apply(text: &str, patch: &str) -> Result<(String, String), String> {
    let sections = parse::sections(patch)?;
    super::patch(text, &sections[0].hunks).map(|patched| (patched.text, patched.notes.join("\n")))
}

fn update(text: &str, hunks: &str) -> Result<(String, String), String> {
    apply(text, &format!("*** Begin Patch\n*** Update File: f\n{hunks}\n*** End Patch"))
}

#[track_caller]
fn gives(text: &str, hunks: &str, expected: &str) {
    assert_eq!(update(text, hunks), Ok((expected.into(), String::new())));
}

#[track_caller]
fn gives_with_note(text: &str, hunks: &str, expected: &str, note: &str) {
    let (result, notes) = update(text, hunks).unwrap();
    assert_eq!(result, expected);
    assert!(notes.contains(note), "{notes}");
}

#[track_caller]
fn fails(text: &str, hunks: &str, problem: &str) {
    let error = update(text, hunks).unwrap_err();
    assert!(error.contains(problem), "{error}");
}

const TWINS: &str = "class A:\n    def f():\n        x\n    def go():\n        x\nclass B:\n    def f():\n        x\n";

fn twins_with_y(line: usize) -> String {
    TWINS
        .lines()
        .zip(1..)
        .map(|(text, at)| if at == line { "        y\n".into() } else { format!("{text}\n") })
        .collect()
}

#[test]
fn anchors_pick_among_equal_lines() {
    let change = "-        x\n+        y";
    gives(TWINS, &format!("@@ class B:\n{change}"), &twins_with_y(8));
    gives(TWINS, &format!("@@ def go\n{change}"), &twins_with_y(5));
    gives(TWINS, &format!("@@ class A\n@@     def f():\n{change}"), &twins_with_y(3));
    gives(TWINS, &format!("@@ def go():\n     def go():\n{change}"), &twins_with_y(5));
    gives(TWINS, &format!("@@\n     def go():\n@@\n{change}"), &twins_with_y(5));
    gives(TWINS, &format!("{change}\n*** End of File"), &twins_with_y(8));
    gives("[a]\nk\nv\n[b]\nk\nv\n[c]\nv\n", "@@ [b]\n-v\n+w", "[a]\nk\nv\n[b]\nk\nw\n[c]\nv\n");
    fails(TWINS, change, "hunk 1 matches 3 places (lines 3, 5, 8)");
    fails(TWINS, &format!("@@ def f():\n{change}"), "matches 2 places (lines 3, 8)");
    fails(TWINS, &format!("@@ def g\n{change}"), "matches 3 places");
    fails(TWINS, "@@ class B:\n-    def go():", "matches only before `class B:`");
}

#[test]
fn a_loose_match_under_the_anchor_beats_an_exact_one_elsewhere() {
    gives("def a():\n  k\n  x \ndef b():\n  x\n", "@@ def a():\n-  x\n+  y", "def a():\n  k\n  y\ndef b():\n  x\n");
    gives_with_note(
        "def a():\n  k\ndef b():\n  x\n",
        "@@ def a():\n-  x",
        "def a():\n  k\ndef b():\n",
        "after the end",
    );
    gives_with_note("a\n", "@@ gone\n-a\n+b", "b\n", "`gone`, which is not in the file");
}

#[test]
fn the_order_of_hunks_settles_what_it_can() {
    gives("x\na\nx\n", "@@\n-x\n+1\n@@\n-x\n+2", "1\na\n2\n");
    gives("x\na\nx\n", "@@\n-a\n+b\n@@\n-x\n+2", "x\nb\n2\n");
    gives("a\nb\nc\n", "@@\n-c\n+3\n@@\n-a\n+1", "1\nb\n3\n");
    gives("a\nb\nc\n", "@@\n-a\n+1\n b\n@@\n b\n-c\n+3", "1\nb\n3\n");
    fails("a\nb\n", "@@\n-a\n+1\n@@\n-a\n+2", "hunks 1 and 2 both change line 1");
    fails("a\nb\n", "@@\n a\n+1\n@@\n a\n+1", "both change");
}

#[test]
fn additions_alone_go_after_their_anchor_or_at_the_end() {
    gives("a\nb\n", "@@ a\n+x", "a\nx\nb\n");
    gives("a\nb\n", "@@\n a\n@@\n+x", "a\nx\nb\n");
    gives("", "+x", "x\n");
    gives_with_note("a\nb", "@@\n+x", "a\nb\nx", "went to the end");
    fails("a\n", "@@ b\n+x", "not in the file");
    fails("a\n", "@@ -7,0 +8 @@\n+x", "the file has 1");
}

#[test]
fn context_keeps_the_files_bytes() {
    gives("a \r\n\r\nb\t\nc\r\n", " a\n\n+x\n b\n+y\n c\n\n", "a \r\n\r\nx\r\nb\t\ny\nc\r\n");
    gives_with_note("“a” – b\nc\n", " \"a\" - b\n-c\n+d", "“a” – b\nd\n", "style of quotes");
    gives("b\na\nb\n", "-b\n+c\n ", "b\na\nc\n");
    gives("a\r\nb", " a\n-b\n+c\n+d", "a\r\nc\r\nd");
    gives("def f():\n    a\n", "def f():\n-    a\n+    b", "def f():\n    b\n");
}

#[test]
fn added_lines_follow_the_files_indentation_or_the_hunk_is_refused() {
    let note = "indented otherwise";
    gives_with_note("\tif a {\n\t\tb\n", "     if a {\n-        b\n+            c", "\tif a {\n\t\t\tc\n", note);
    gives_with_note("    if a:\n        b\n", " if a:\n+    c\n+\n     b", "    if a:\n        c\n\n        b\n", note);
    gives_with_note("a\nb\n", "  a\n- b\n+ c", "a\nc\n", note);
    gives_with_note("    a\n    b\n", "    a\n+    x\n    b", "    a\n    x\n    b\n", note);
    fails("if a:\n    b\nc\n", " if a:\n b\n+x\n c", "closest lines:\n1\tif a:\n2\t    b");
}

#[test]
fn a_miss_says_why() {
    let text = "fn total() {\n    let sum = 1 + 2;\n    print(sum);\n}\n";
    fails(text, " fn total() {\n-    let sum = 1 + 3;", "line 2 differs where it has `let sum = 1 + 3;`");
    fails(text, " fn total() {\n-    let sum = 1+2;", "line 2 is spaced otherwise");
    fails(text, " fn total() {\n ...\n-}", "the placeholder `...`");
    fails(text, "-1\tfn total() {", "includes line numbers");
    fails(text, "-    show(it);\n+    print(sum);", "may have been applied already");
}

#[test]
fn a_wrong_line_number_picks_a_place_only_if_one_is_much_nearer() {
    let text = format!("x\n{}x\n", "-\n".repeat(40));
    gives_with_note(&text, "@@ -40 +40 @@\n-x", &text[..text.len() - 2], "took the nearest");
    fails(&text, "@@ -20 +20 @@\n-x", "matches 2 places (lines 1, 42)");
    gives("0\n0\na\nx\nx\nx\n", "@@ -1 +1 @@\n-a\n+b\n@@ -3 +3 @@\n-x\n+y", "0\n0\nb\nx\ny\nx\n");
}

#[test]
fn a_line_number_does_not_override_a_heading() {
    let (text, change) = ("def f():\n  k\n  x\ndef g():\n  k\n  x\n", "   k\n-  x\n+  y");
    let (in_f, in_g) = (text.replacen('x', "y", 1), "def f():\n  k\n  x\ndef g():\n  k\n  y\n");
    fails(
        text,
        &format!("@@ -2,2 +2,2 @@ def g():\n{change}"),
        "says line 2, but it also fits under `def g():` at line 5",
    );
    fails(text, "@@ -2,0 +3 @@ def g():\n+  y", "is ambiguous");
    fails(TWINS, "@@ class B:\n@@ -3 +3 @@ def f():\n-        x\n+        y", "is ambiguous");
    gives_with_note(text, &format!("@@ -5,2 +5,2 @@ def f():\n{change}"), in_g, "also fits under `def f():` at line 2");
    gives(text, &format!("@@ -2,2 +2,2 @@ def f():\n{change}"), &in_f);
    gives(text, &format!("@@ -5,2 +5,2 @@ def g():\n{change}"), in_g);
    gives(text, &format!("@@ -2,2 +2,2 @@ gone\n{change}"), &in_f);
    gives(text, &format!("@@ -1,3 +1,3 @@ def g():\n def f():\n{change}"), &in_f);
    // Git names the function before one that begins the hunk, and a model names that one.
    for name in ["f", "g"] {
        gives(text, &format!("@@ -4,3 +4,3 @@ def {name}():\n def g():\n{change}"), in_g);
    }
    let long = "n".repeat(80);
    let cut = |first: &str| format!("{long}ger\n  {first}\n{long}\n  x\n");
    gives(&cut("x"), &format!("@@ -2 +2 @@ {long}\n-  x\n+  y"), &cut("y"));
}

#[test]
fn wrappers_and_wrong_counts_lose_no_line() {
    let (names, body) = ("--- a/f\n+++ b/f\n", " a\n-b\n+B\n\n-c\n+C\n");
    let envelope = format!("*** Begin Patch\n*** Update File: f\n@@\n{body}*** End Patch\n");
    for patch in [
        format!("{names}@@ -1,2 +1,2 @@\n{body}"),
        format!("{names}@@ -9,5 +9,5 @@\n{body}--- a/g\n+++ b/g\n@@ -1 +1 @@\n-x\n+y\n"),
        format!("{names}@@ ... @@\n{body}\n\n"),
        format!("{names}{body}"),
        format!("Here:\n```diff\n{names}@@\n{body}```\n- I changed b."),
        format!("git apply <<'EOF'\n{names}@@ -X,Y +X,Y @@\n{body}EOF\n"),
        format!("Subject: x\n---\n f | 2\n\ndiff --git a/f b/f\n{names}@@ -1,4 +1,4 @@\n{body}-- \n2.39\n\n- more"),
        format!("*** Begin Patch\n{names}@@\n{body}*** End Patch"),
        format!("apply_patch <<\"EOF\"\n{envelope}EOF\n"),
        format!("```\n{envelope}```"),
        envelope.replace('\n', "\r\n"),
        envelope.replace("@@\n", &format!("{names}@@\n")),
        envelope.replace("*** End", "+*** End"),
        envelope.lines().map(|line| format!("  {line}\n")).collect(),
    ] {
        assert_eq!(apply("a\nb\n\nc\n", &patch), Ok(("a\nB\n\nC\n".into(), String::new())), "{patch}");
    }
}

#[test]
fn a_diff_that_was_cut_short_is_told_from_one_that_is_miscounted() {
    let may_be_cut = |patch: &str| parse::sections(patch).map(|sections| sections[0].may_be_cut);
    let diff = |hunks: &str| format!("--- a/f\n+++ b/f\n{hunks}");
    for hunks in [
        "@@ -1,5 +1,5 @@\n 1\n-2\n-3\n-4\n+tw",
        "@@ -1,5 +1,5 @@\n 1\n-2\n+tw\n",
        "@@ -1,3 +1,3 @@\n 1\n-2\n-3\n",
        "@@ -0,0 +1,40 @@\n+a\n+b = foo(",
        "@@ -1 +1 @@\n-1\n+one\n@@ -4,3 +4,3 @@\n 4\n",
        "@@ -1 +1 @@\n-1\n+one\n@@ -4,3 +4,3 @@\n",
        "@@ -1 +1 @@\n-1\n+one\n@@ -4,",
    ] {
        assert!(may_be_cut(&diff(hunks)).is_err_and(|error| error.contains("cut short")), "{hunks}");
        assert_eq!(may_be_cut(&format!("```\n{}\n```", diff(hunks))), Ok(true), "{hunks}");
    }
    for (hunks, is_doubtful) in [
        ("@@ -1,3 +1,3 @@\n 1\n-2\n+two", true),
        ("@@ -1,3 +1,3 @@\n-1\n+one", true),
        ("@@ -1,9 +1,9 @@\n 1\n-2\n+two\n 3", true),
        ("@@ -1,1 +1,9 @@\n 1\n-2\n+two", true),
        (&format!("@@ -0,0 +1,40 @@\n{}", "+a\n".repeat(35)), true),
        ("@@ -1,4 +1,5 @@\n 1\n-2\n+two\n 3", false),
        ("@@ -1 +1 @@\n 1\n-2\n+two", false),
        ("@@ -1,3 +1,3 @@\n 1\n-2\n+two\n\n", false),
        ("@@ -0,0 +1,9 @@\n+a\n\\ No newline at end of file", false),
        ("@@ -1,9 +1,9 @@\n-1\n+one\n@@ -5 +5 @@\n-5\n+five\n@@", false),
    ] {
        assert_eq!(may_be_cut(&diff(hunks)), Ok(is_doubtful), "{hunks}");
    }
}

#[test]
fn names_are_read_as_git_and_diff_write_them() {
    let compare = |new: &str, is_from_git| Operation::Compare { new: new.into(), is_from_git, empties: false };
    for (header, path, operation) in [
        ("--- \"a/caf\\303\\251\\t\\\"\"\n+++ /dev/null", "café\t\"", Operation::Delete),
        ("--- /dev/null\n+++ b/x y\t", "x y", Operation::Add),
        ("--- x.orig  2024-01-02 03:04:05\n+++ x\t2024-01-02 03:04:05 +0000", "x.orig", compare("x", false)),
        ("diff --git a/x b/y b/x b/y\nnew file mode 100644", "x b/y", Operation::Add),
        ("diff --git c/n w/n\nnew file mode 100644\n--- /dev/null\n+++ w/n", "n", Operation::Add),
        ("diff --git i/d/x w/d/x\ndeleted file mode 100644\n--- i/d/x\n+++ /dev/null", "d/x", Operation::Delete),
        ("diff --git b/x a/x\n--- b/x\n+++ a/x", "x", compare("x", true)),
        ("diff --git old/x newer/x\nnew file mode 100644", "x", Operation::Add),
        ("diff --git w/n w/n\nnew file mode 100644\n--- /dev/null\n+++ w/n", "w/n", Operation::Add),
        ("diff --git c/x w/x\nrename from c/x\nrename to w/x", "c/x", Operation::MoveTo("w/x".into())),
        ("diff --git a/x b/y z\nrename from x\nrename to y z", "x", Operation::MoveTo("y z".into())),
    ] {
        let sections = parse::sections(header).unwrap();
        assert_eq!((sections.len(), sections[0].path.as_str(), &sections[0].operation), (1, path, &operation));
    }
}

#[test]
fn no_mangling_of_a_patch_panics() {
    let patch = "```\ndiff --git \"a/\\303\" b/é\nnew mode 1\n--- a/é\n+++ b/é\n*** SHA-256: 0\n\
        @@ -18446744073709551615,0 +1,18446744073709551615 @@ é\n é\n-\n+é\r\n\\ No\n@@ -0,0 +1 @@\n\n\
        *** Begin Patch\n*** Add File: é\n*** Update File: é\n*** Move to: x\n@@ é\n@@\n  é\n*** End of File\n*** End Patch";
    let (lines, mut state, mut applied) = (patch.split('\n').collect::<Vec<_>>(), 1_u64, 0);
    let mut random = |below: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % below
    };
    for _ in 0..100_000 {
        let opening = ["--- a/f\n+++ b/f\n", "*** Update File: f\n", ""][random(3)];
        let body: Vec<&str> = (0..random(9)).map(|_| lines[random(lines.len())]).collect();
        applied += usize::from(
            apply(["", "é", "é\n\n é\r\né\n"][random(3)], &(opening.to_owned() + &body.join("\n"))).is_ok(),
        );
    }
    assert!(applied > 1000, "{applied}");
}
