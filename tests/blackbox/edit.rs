//! `file_edit`, `file_write`, `file_remove`, and the list of changes beneath them.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use scripted_model::Reply;
use serde_json::{Value, json};

use crate::call::{edit, read, write};
use crate::world::{World, assert_contains};

#[test]
fn an_edit_changes_no_byte_but_those_it_names() {
    let cases: [(&[u8], &str, &str, &[u8]); 7] = [
        (b"a\r\nb\r\n", "a\nb", "a\nx\nb", b"a\r\nx\r\nb\r\n"),
        (b"\xef\xbb\xbfone\ntwo", "one", "1", b"\xef\xbb\xbf1\ntwo"),
        (b"\xef\xbb\xbfone", "\u{feff}one", "\u{feff}1", b"\xef\xbb\xbf1"),
        (b"one\ntwo", "one", "1", b"1\ntwo"),
        (b"one\n\n\n\n\n\n\n\ncaf\xe9\n", "one", "1", b"1\n\n\n\n\n\n\n\ncaf\xe9\n"),
        (b"caf\xe9", "café", "thé €", b"th\xe9 \x80"),
        (b"\xff\xfea\0\r\0\n\0", "a", "é\nb", b"\xff\xfe\xe9\0\r\0\n\0b\0\r\0\n\0"),
    ];
    let mut world = World::new();
    for (before, old, new, after) in cases {
        world.write("file", before);
        let [outcome] = world.calls([edit("file", old, new)]);
        assert_eq!(outcome.ok(), "Edited file at line 1.");
        assert_eq!(fs::read(world.path("file")).unwrap(), after);
    }
}

#[test]
fn text_that_the_encoding_cannot_hold_is_refused() {
    let mut world = World::new();
    for (before, problem) in
        [(&b"a caf\xe9"[..], "has no '→'"), (b"a \xc3\xa9 \xe9", "must be ASCII"), (b"a \0", "binary")]
    {
        world.write("file", before);
        world.calls([edit("file", "a ", "→")])[0].fails_with(problem);
        assert_eq!(fs::read(world.path("file")).unwrap(), before);
    }
}

#[test]
fn a_miss_says_why_and_shows_the_real_lines() {
    let mut world = World::new();
    let text = "func f() {\n\tif ready {\n\t\treturn total + 1\n\t}\n}\n";
    world.write("a.go", text);
    let [spaces, numbered, near, absent, twice] = world.calls([
        edit("a.go", "    if ready {\n        return total + 1", "x"),
        edit("a.go", "1\tfunc f() {", "x"),
        edit("a.go", "\t\treturn total + 2", "x"),
        edit("a.go", "nothing like it", "ready"),
        edit("a.go", "}", "x"),
    ]);
    spaces.fails_with("the indentation differs: the file uses tabs");
    spaces.fails_with("\n2\t\tif ready {\n3\t\t\treturn total + 1");
    numbered.fails_with("includes line numbers");
    near.fails_with("closest lines:\n3\t\t\treturn total + 1");
    absent.fails_with("new_string is already there");
    twice.fails_with("occurs 2 times (lines 4, 5)");
    assert_eq!(world.read("a.go"), text);

    let all =
        world.call("file_edit", json!({"path": "a.go", "old_string": "}", "new_string": "]", "replace_all": "true"}));
    assert_eq!(all.ok(), "Edited a.go at 2 places, from line 4.");
    assert_eq!(world.read("a.go"), text.replace('}', "]"));
}

#[test]
fn modes_and_links_survive_and_a_new_file_follows_the_umask() {
    let mut world = World::new();
    for name in ["script", "target", "first"] {
        world.write(name, "old text");
    }
    fs::set_permissions(world.path("script"), PermissionsExt::from_mode(0o755)).unwrap();
    symlink("target", world.path("link")).unwrap();
    fs::hard_link(world.path("first"), world.path("second")).unwrap();
    let calls =
        [edit("script", "old", "new"), edit("link", "old", "new"), write("first", "new"), write("a/b/created", "x")];
    world.script([Reply::calls(calls), Reply::text("Done.")]);
    let run = world.shell("umask 022; exec $0 run --allow-write --json go").expect(0);

    let mode = |path| fs::metadata(world.path(path)).unwrap().mode() & 0o7777;
    assert_eq!((world.read("script"), mode("script")), ("new text".into(), 0o755));
    assert!(world.path("link").is_symlink());
    assert_eq!((world.read("target"), world.read("second")), ("new text".into(), "new".into()));
    assert_eq!((mode("a/b/created"), mode("a/b")), (0o644, 0o755));
    assert_eq!(run.result()["changed_files"], json!(["a/b/created", "first", "script", "target"]));
}

#[test]
fn overwriting_keeps_the_line_endings_and_bom() {
    let mut world = World::new();
    world.write("file", "\u{feff}a\r\nb\r\n");
    assert_contains(world.calls([write("file", "x\ny\n")])[0].ok(), "Replaced file (2 lines)");
    assert_eq!(world.read("file"), "\u{feff}x\r\ny\r\n");
}

#[test]
fn a_file_that_changed_since_it_was_read_is_refused_until_read_again() {
    let mut world = World::new();
    world.write("changed", "v1");
    world.write("touched", "v1");
    let flags = ["--allow-write", "--session-id", "one"];
    world.calls_with(&flags, [read("changed"), read("touched")]);
    world.shell("echo -n 'v1 and the user' > changed; touch -d tomorrow touched").expect(0);

    let remove = ("file_remove", json!({"file_path": "changed"}));
    let stale = [write("changed", "v2"), write("changed", "v2"), edit("changed", "v1", "v2"), remove];
    for outcome in world.calls_with(&flags, stale) {
        outcome.fails_with("has changed since you last read it, so nothing was changed. Read it again");
    }
    assert_eq!(world.read("changed"), "v1 and the user");

    for outcome in world
        .calls_with(&flags, [write("touched", "v2"), read("changed"), write("changed", "v2"), write("changed", "v3")])
    {
        outcome.ok();
    }
    assert_eq!((world.read("touched"), world.read("changed")), ("v2".into(), "v3".into()));
}

#[test]
fn calls_of_one_reply_land_in_order() {
    let calls = [edit("file", "a", "b"), read("file"), edit("file", "b", "c"), read("file")];
    let world = World::playing([Reply::calls(calls), Reply::text("Done.")]);
    world.write("file", "a");
    world.run(&["--allow-write"]).expect(0);
    assert_eq!(
        world.last_request().contents("tool"),
        ["Edited file at line 1.", "1\tb\n", "Edited file at line 1.", "1\tc\n"]
    );
    assert_eq!(world.read("file"), "c");
}

#[test]
fn remove_takes_a_file_or_a_link_and_never_a_folder() {
    let mut world = World::new();
    world.write("folder/file", "kept");
    world.write("gone", "");
    symlink("folder/file", world.path("link")).unwrap();
    let [file, link, folder] =
        world.calls(["gone", "link", "folder"].map(|name| ("file_remove", json!({"file_path": name}))));
    assert_eq!((file.ok(), link.ok()), ("Removed gone.", "Removed link."));
    folder.fails_with("is a folder, not a file. To delete it, use shell_exec.");
    assert_eq!(world.shell("find . -mindepth 1 | sort").stdout, "./folder\n./folder/file\n");
}

#[test]
fn a_list_of_changes_happens_whole_or_not_at_all() {
    let mut world = World::new();
    for name in ["spliced", "removed", "moved", "linked"] {
        world.write(name, "0123456");
    }
    fs::hard_link(world.path("linked"), world.path("twin")).unwrap();
    let tree = |world: &World| world.shell("find . -mindepth 1 | sort; grep -r '' . | sort").stdout;
    let before = tree(&world);
    let changes = |last: Value| {
        let changes = json!([
            {"path": "spliced", "offset": 2, "write": "-"},
            {"path": "removed"},
            {"path": "moved", "move_to": "new/place"},
            {"path": "linked", "write": "much longer than it was"},
            {"path": "new/deep/file", "write": "made"},
            last,
        ]);
        json!({"changes": changes})
    };
    for (last, problem) in [
        (json!({"path": "twin", "write": "", "digest": "00"}), "does not have the expected content"),
        (json!({"path": "./spliced", "write": ""}), "named by two changes"),
        (json!({"path": "twin", "offset": 5, "write": ""}), "runs past the end"),
        // Only the steps before it make this one impossible.
        (json!({"path": "new/deep/file/below", "write": ""}), "Nothing was changed"),
    ] {
        world.call("armed", changes(last)).fails_with(problem);
        assert_eq!(tree(&world), before);
    }

    world.call("armed", changes(json!({"path": "last", "write": "z"}))).ok();
    let after =
        "./last:z\n./linked:much longer than it was\n./new/deep/file:made\n./new/place:0123456\n./spliced:01-56\n";
    assert_eq!(world.shell("grep -r '' . | LC_ALL=C sort | grep -v twin").stdout, after);
}

#[test]
fn a_read_counts_only_once_the_model_has_had_its_result() {
    let user_edits = ("shell_exec", json!({"command": "echo theirs > file"}));
    let blind = Reply::calls([user_edits, read("file"), write("file", "blind")]);
    let world = World::playing([Reply::calls([read("file")]), blind, Reply::text("Done.")]);
    world.write("file", "v1");
    world.run(&["--allow-write"]).expect(0).says("has changed since you last read it");
    assert_eq!(world.read("file"), "theirs\n");
}
