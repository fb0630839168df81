//! `apply_patch`. How a hunk finds its place is tested in the plugin.

mod crash;
mod property;

use std::fs;

use serde_json::json;

use crate::call::{patch, read, steps};
use crate::terminal::User;
use crate::world::{World, assert_contains};

fn envelope(body: &str) -> crate::call::Call {
    patch(&format!("*** Begin Patch\n{body}\n*** End Patch"))
}

/// Every name but git's, with its kind, mode, link target and content.
fn tree(world: &World) -> String {
    let find = "find . -name .git -prune -o";
    world.shell(&format!("{find} -printf '%p %y %m %l\n' | sort; {find} -type f -exec md5sum {{}} + | sort")).stdout
}

#[test]
fn one_patch_adds_edits_moves_and_deletes_and_one_undo_takes_it_back() {
    let mut world = World::new();
    let setup = r"printf 'a\nb\n' > edited; printf 'echo old\n' > run; chmod 750 run; printf '\0\1' > image
        cp image gone; ln -s nowhere dangling; ln -s edited link";
    world.shell(setup).expect(0);
    let before = tree(&world);
    let call = envelope(
        "*** Add File: new/deep/file\n+one\n\n+three\n*** Add File: empty\n\
         *** Update File: edited\n@@\n a\n-b\n+c\n*** Update File: ./edited\n@@\n c\n+d\n\
         *** Update File: run\n*** Move to: bin/run\n@@\n-echo old\n+echo new\n*** Add File: run\n+stub\n\
         *** Update File: image\n*** Move to: art/image\n\
         *** Delete File: gone\n*** Delete File: dangling\n*** Delete File: link",
    );
    let [outcome] = world.calls([("apply_patch", json!({"input": call.1["patch"]}))]);
    assert_contains(
        outcome.ok(),
        "Created new/deep/file (3 lines).\nCreated empty (0 lines).\nEdited edited at line 2.",
    );
    assert_contains(outcome.ok(), "Moved run to bin/run and edited it at line 1.");
    assert_eq!(
        ["new/deep/file", "empty", "edited", "bin/run", "run", "art/image"].map(|path| world.read(path)),
        ["one\n\nthree\n", "", "a\nc\nd\n", "echo new\n", "stub\n", "\0\u{1}"]
    );
    assert_eq!(world.shell("stat -c %a bin/run; test -x run || ls").stdout, "750\nart\nbin\nedited\nempty\nnew\nrun\n");
    world.reeve(&["session", "undo", "latest"]).expect(0);
    assert_eq!(tree(&world), before);
}

#[test]
fn files_can_swap_places_or_be_written_anew() {
    let mut world = World::new();
    world.shell(r"echo a > a; echo b > b; printf '\xef\xbb\xbfold\r\n' > c; chmod 700 c").expect(0);
    let [outcome] = world.calls([envelope(
        "*** Update File: a\n*** Move to: t\n*** Update File: b\n*** Move to: a\n*** Update File: t\n*** Move to: b\n\
         *** Delete File: c\n*** Add File: c\n+new",
    )]);
    assert_contains(outcome.ok(), "a took another file's place");
    assert_eq!(["a", "b", "c"].map(|path| world.read(path)), ["b\n", "a\n", "\u{feff}new\r\n"]);
    assert_eq!(world.shell("ls; stat -c %a c").stdout, "a\nb\nc\n700\n");
}

#[test]
fn two_hard_links_of_one_file_cannot_be_given_different_content() {
    let mut world = World::new();
    world.shell("seq 2 > a; ln a b").expect(0);
    let both = |rest: &str| envelope(&format!("*** Update File: a\n-1\n+one\n*** Update File: b\n{rest}"));
    let [edited, moved] = world.calls([both("-2\n+two"), both("*** Move to: c\n-2\n+two")]);
    edited.fails_with("a is named by two changes, as b is a hard link of it");
    moved.fails_with("a is named by two changes, as c is a hard link of it");
    assert_eq!(world.shell("ls; cat a").stdout, "a\nb\n1\n2\n");
    // A real diff shows the one change under both names.
    world.calls([both("-1\n+one")])[0].ok();
    assert_eq!(world.shell("cat a b").stdout, "one\n2\none\n2\n");
}

#[test]
fn endings_and_encodings_survive() {
    let cases: [(&[u8], &[u8]); 6] = [
        (b"caf\xc3\xa9\r\nb\r\nc\n", b"caf\xc3\xa9\r\n\xc3\xa9\r\nx\r\nc\n"),
        (b"caf\xc3\xa9\nb", b"caf\xc3\xa9\n\xc3\xa9\nx"),
        (b"\xef\xbb\xbfcaf\xc3\xa9\nb\n", b"\xef\xbb\xbfcaf\xc3\xa9\n\xc3\xa9\nx\n"),
        (b"caf\xe9\nb\n\x80", b"caf\xe9\n\xe9\nx\n\x80"),
        (b"\xff\xfec\0a\0f\0\xe9\0\n\0b\0", b"\xff\xfec\0a\0f\0\xe9\0\n\0\xe9\0\n\0x\0"),
        (b"\xfe\xff\0c\0a\0f\0\xe9\0\r\0\n\0b", b"\xfe\xff\0c\0a\0f\0\xe9\0\r\0\n\0\xe9\0\r\0\n\0x"),
    ];
    let mut world = World::new();
    cases.iter().zip(0..).for_each(|(case, name)| world.write(&name.to_string(), case.0));
    let body: String = (0..cases.len()).map(|name| format!("*** Update File: {name}\n café\n-b\n+é\n+x\n")).collect();
    world.calls([envelope(&body)])[0].ok();
    for ((_, after), name) in cases.iter().zip(0..) {
        assert_eq!(fs::read(world.path(&name.to_string())).unwrap(), *after, "case {name}");
    }
}

#[test]
fn a_patch_that_fails_anywhere_changes_nothing_and_says_why() {
    let mut world = World::new();
    let setup = r"echo old > first; printf 'let total = 1;\nx\nx\n' > code; printf 'a\n\xe9' > legacy; printf 'a\n\0' > binary
        printf 'a\n\xc3\xa9\xe9' > unknown; mkdir folder; ln -s code link";
    world.shell(setup).expect(0);
    world.write("cafe\u{301}", "");
    let before = tree(&world);
    let after_one =
        |rest: &str| envelope(&format!("*** Add File: made/a\n+a\n*** Update File: first\n-old\n+new\n{rest}"));
    let diff = |rest: &str| patch(&format!("--- a/first\n+++ b/first\n@@ -1 +1 @@\n-old\n+new\n{rest}"));
    let cases = [
        (after_one("*** Update File: code\n-let total = 2;"), "closest lines:\n1\tlet total = 1;"),
        (after_one("*** Update File: code\n-x"), "code: hunk 1 matches 2 places (lines 2, 3)"),
        (after_one("*** Update File: Code\n-x"), "Did you mean code?"),
        (after_one("*** Update File: code\n x"), "no changes for it"),
        (after_one("*** Delete File: absent\n*** Add File: code\n+x"), "right path.\n\ncode exists already"),
        (after_one("*** Update File: code\n*** Move to: legacy"), "legacy exists already"),
        (after_one("*** Delete File: code\n*** Update File: code\n-x"), "deleted earlier in the patch"),
        (after_one("*** Delete File: folder"), "is a folder"),
        (after_one("*** Update File: link\n*** Move to: moved\n-let total = 1;"), "only of a regular file"),
        (after_one("*** Delete File: link\n*** Add File: link\n+x"), "link is a symbolic link"),
        (after_one("*** Delete File: café"), "Did you mean cafe\u{301}?"),
        (after_one("*** Update File: legacy\n-a\n+→"), "has no '→'"),
        (after_one("*** Update File: unknown\n-a\n+é"), "must be ASCII"),
        (after_one("*** Update File: binary\n-a"), "binary file"),
        (after_one("*** Update File: code\n-let total = 1;\n+// ... rest unchanged"), "is a placeholder"),
        (after_one("*** Update File: code\n-let total = 1;\n-x\n-x\n+// ..."), "is a placeholder"),
        (after_one("*** Add File: b\n+a\n+# ... existing code ..."), "is a placeholder"),
        (after_one("*** Add File: b\n+a\nb"), "Line 9 of the patch, `b`, lacks its +"),
        (after_one("*** Rename File: code"), "is unknown"),
        (after_one("*** Add File: ../outside/a\n+a"), "Not allowed"),
        (after_one("*** Add File: .git/hooks/pre-commit\n+a"), "Not allowed"),
        // Only the disk finds this one out, after the other files have been written.
        (after_one("*** Add File: z\n+a\n*** Add File: z/below\n+a"), "Nothing was changed"),
        (patch("*** Begin Patch\n*** Update File: first\n-old\n+ne"), "cut short"),
        (diff("--- /dev/null\n+++ b/n\n@@ -0,0 +1,40 @@\n+a\n+b = f("), "cut short"),
        (patch("Make it faster."), "names no file"),
        (envelope("*** Update File: first\n-old\n+old"), "leaves every file as it is"),
        (diff("diff --git a/binary b/binary\nBinary files a/binary and b/binary differ"), "for a binary file"),
        (diff("--- a/code\n+++ /dev/null\n@@ -1 +0,0 @@\n-let total = 1;"), "more lines than the patch deletes"),
        (diff("diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+x"), "symbolic link"),
        (patch("diff --git a/code b/code\nold mode 100644\nnew mode 100755"), "`chmod 755 code`"),
    ];
    let outcomes = world.calls_with(&["--allow-write"], cases.iter().map(|case| case.0.clone()));
    outcomes.iter().zip(&cases).for_each(|(outcome, case)| outcome.fails_with(case.1));
    assert_eq!((outcomes.len(), tree(&world)), (cases.len(), before));
    assert!(!world.outside("a").exists());
}

#[test]
fn a_last_hunk_that_is_a_little_short_applies_with_a_note() {
    let mut world = World::new();
    let [outcome] = world.calls([patch("--- /dev/null\n+++ b/n\n@@ -0,0 +1,3 @@\n+a\n+b\n")]);
    assert_contains(outcome.ok(), "Note: in n, the last hunk has fewer lines");
    assert_eq!(world.read("n"), "a\nb\n");
}

#[test]
fn what_only_looks_like_a_placeholder_is_saved() {
    let mut world = World::new();
    world.write("a.py", "# ... rest unchanged\n");
    world.calls([envelope(
        "*** Update File: a.py\n # ... rest unchanged\n+def f():\n+    ...\n+    # ... rest unchanged\n\
         *** Add File: guide.md\n+```\n+// ... existing code ...\n+```",
    )])[0]
        .ok();
    assert_eq!(world.read("a.py"), "# ... rest unchanged\ndef f():\n    ...\n    # ... rest unchanged\n");
    assert_eq!(world.read("guide.md"), "```\n// ... existing code ...\n```\n");
}

#[test]
fn a_sha256_line_must_match_the_file_before_the_patch() {
    let mut world = World::new();
    ["a", "b"].iter().for_each(|name| world.write(name, "old\n"));
    let (right, wrong) = (world.shell("sha256sum a").stdout[..64].to_owned(), "0".repeat(64));
    let update = |hex: &str| envelope(&format!("*** Update File: a\n*** SHA-256: {hex}\n-old\n+new"));
    let delete = |hex: &str| patch(&format!("--- a/b\n+++ /dev/null\n*** SHA-256: {hex}\n"));
    let [stale, kept, short, misplaced] = world.calls([
        update(&wrong),
        delete(&wrong),
        update("abc"),
        envelope(&format!("*** Update File: a\n-old\n+new\n*** SHA-256: {right}")),
    ]);
    stale.fails_with(&format!("a has the SHA-256 {right}"));
    kept.fails_with("b has the SHA-256");
    short.fails_with("64 hexadecimal digits");
    misplaced.fails_with("out of place");
    assert_eq!(world.shell("cat a b").stdout, "old\nold\n");
    world.calls([update(&right.to_uppercase()), delete(&right)]).iter().for_each(|outcome| _ = outcome.ok());
    assert_eq!(world.shell("ls; cat a").stdout, "a\nnew\n");
}

#[test]
fn a_file_that_changed_since_it_was_read_stops_the_patch() {
    let mut world = World::new();
    world.write("a", "old\n");
    let call = envelope("*** Add File: b\n+b\n*** Update File: a\n-old\n+new");
    let [_, _, stale] = world.calls([read("a"), crate::call::exec("echo mine >> a"), call]);
    stale.fails_with("a has changed since you last read it");
    assert_eq!(world.shell("ls; cat a").stdout, "a\nold\nmine\n");
}

#[test]
fn what_git_writes_for_a_commit_gives_that_commit() {
    let mut world = World::new();
    let commits = r#"set -e; git init -q .; git config user.name n; git config user.email n@example.com
        seq 30 > 'with space'; seq 100 130 > script; chmod +x script; seq 200 230 > café; echo x > gone; : > was-empty
        seq 300 330 > same; ln -s gone link; echo y > 'q"uote'; git add -A; git commit -qm first; git tag first
        sed -i 's/^15$/-- x/' 'with space'; mkdir bin; git mv script bin/script; sed -i s/115/x/ bin/script
        sed s/215/y/ café > copy; sed -i s/201/z/ café; rm gone link was-empty; git mv same 'the same'; printf z > 'q"uote'
        mkdir d; printf 'no end' > d/new; git add -A; git commit -qm $'second\n\n- a list'; git tag second"#;
    world.shell(commits).expect(0);
    let wanted = tree(&world);
    for command in [
        "diff -C first second",
        "format-patch --stdout first..second",
        "diff --no-prefix -U0 first second",
        "-c diff.mnemonicPrefix diff first",
    ] {
        let diff = world.shell(&format!("git {command} && git reset -q --hard first")).expect(0).stdout;
        world.calls([patch(&diff)])[0].ok();
        assert_eq!(tree(&world), wanted, "{diff}");
        world.shell("git add -A").expect(0);
    }
}

#[test]
fn what_diff_writes_for_two_folders_or_a_backup_applies() {
    let mut world = World::new();
    let folders = "mkdir -p old/s new/s; seq 5 > old/s/a; seq 6 > new/s/a; echo x > old/gone; echo y > new/made";
    let diff = world.shell(&format!("cd ../outside; {folders}; cp -r old/. ../work; diff -ruN old new")).stdout;
    let backup = "--- s/a.orig\t2024-01-02 03:04:05\n+++ s/a\t2024-01-02 03:04:06\n@@ -1 +1 @@\n-1\n+one\n";
    let mode = "diff --git a/run b/run\nnew file mode 100755\n--- /dev/null\n+++ b/run\n@@ -0,0 +1 @@\n+x\n";
    let [folders, backup, mode] = world.calls([patch(&diff), patch(backup), patch(mode)]);
    assert_eq!(folders.ok(), "Removed gone.\nCreated made (1 line).\nEdited s/a at line 6.");
    assert_eq!(backup.ok(), "Edited s/a at line 1.");
    assert_contains(mode.ok(), "`chmod 755 run`");
    assert_eq!(world.shell("ls; cat made s/a").stdout, "made\nrun\ns\ny\none\n2\n3\n4\n5\n6\n");
}

#[test]
fn of_two_names_that_both_exist_the_one_that_gnu_patch_takes_is_edited() {
    let mut world = World::new();
    let cases = [
        ("a.c.orig", "a.c", "a.c"),
        ("a/b.c.orig", "b/b.c", "b.c"),
        ("c.c", "c.c.new", "c.c"),
        ("p.orig/x", "p/x", "p/x"),
        ("p/y", "longer", "longer"),
        ("e", "d", "e"),
    ];
    let names = "a.c.orig a.c b.c.orig b.c c.c c.c.new p.orig/x p/x p/y longer e d";
    world.shell(&format!("mkdir p p.orig; echo 1 | tee {names}")).expect(0);
    let outcomes =
        world.calls(cases.map(|(old, new, _)| patch(&format!("--- {old}\n+++ {new}\n@@ -1 +1 @@\n-1\n+2\n"))));
    for (outcome, (.., edited)) in outcomes.iter().zip(cases) {
        assert_eq!(outcome.ok(), format!("Edited {edited} at line 1."));
    }
}

#[test]
fn one_question_shows_the_whole_patch_with_a_moved_files_edit() {
    let call = envelope("*** Update File: a\n*** Move to: b\n-two\n+2\n*** Add File: a\n+stub");
    let world = World::playing(steps([call]));
    world.write("a", "one\ntwo\n");
    let mut user = User::starting(world.task(&["--approval", "ask"]));
    let diff = "│ rename from a\n│ rename to b\n│ --- /dev/null\n│ +++ a\n│ @@ -0,0 +1 @@\n│ +stub\n\
        │ --- b\n│ +++ b\n│ @@ -1,2 +1,2 @@\n│  one\n│ -two\n│ +2\n";
    assert_contains(&user.answers("y"), diff);
    user.finish().expect(0);
    assert_eq!(["a", "b"].map(|path| world.read(path)), ["stub\n", "one\n2\n"]);
}
