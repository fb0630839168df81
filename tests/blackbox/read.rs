//! `file_read`.

use serde_json::json;

use crate::world::{World, assert_contains};

#[test]
fn lines_are_numbered_and_keep_their_tabs() {
    let mut world = World::new();
    world.write("a.go", "\u{feff}func f() {\r\n\treturn\r\n}");
    world.write("empty", "");
    let absolute = world.path("a.go");
    let [relative, absolute, empty] = world.calls([
        ("file_read", json!({"file_path": "a.go"})),
        ("file_read", json!({"path": absolute, "offset": "2", "limit": "5", "unknown": true})),
        ("file_read", json!({"file_path": "empty"})),
    ]);
    assert_eq!(relative.ok(), "1\tfunc f() {\n2\t\treturn\n3\t}\n");
    assert_eq!(absolute.ok(), "2\t\treturn\n3\t}\n");
    assert_eq!(empty.ok(), "[The file is empty.]\n");
}

#[test]
fn a_long_file_is_read_in_pages_that_join_up() {
    let mut world = World::new();
    world.write("short-lines", "x\n".repeat(2001));
    world.write("long-lines", (1..=9000).map(|number| format!("{number:099}\n")).collect::<String>());
    let [by_lines, by_bytes, far, beyond] = world.calls([
        ("file_read", json!({"file_path": "short-lines", "limit": 9999})),
        ("file_read", json!({"file_path": "long-lines"})),
        ("file_read", json!({"file_path": "long-lines", "offset": 8999, "limit": 1})),
        ("file_read", json!({"file_path": "long-lines", "offset": u64::MAX})),
    ]);
    assert_contains(by_lines.ok(), "2000\tx\n[Lines 1-2000 of a file of 4002 bytes. Continue with offset=2001.]");
    assert!(by_bytes.ok().len() <= 50 << 10);
    let shown = by_bytes.text.lines().count() - 1;
    assert_contains(&by_bytes.text, &format!("Continue with offset={}.", shown + 1));
    assert!(far.ok().starts_with(&format!("8999\t{:099}\n[", 8999)));
    beyond.fails_with("has only 9000 lines");
}

#[test]
fn one_huge_line_gives_a_bounded_part_and_a_way_to_the_rest() {
    let mut world = World::new();
    world.write("big.json", format!("[{}\"end\"]", "\"é\",".repeat(1_000_000)));
    let [start, next, end] = world.calls([
        ("file_read", json!({"file_path": "big.json"})),
        ("file_read", json!({"file_path": "big.json", "offset": 1, "column": 2001})),
        ("file_read", json!({"file_path": "big.json", "column": 4_999_999})),
    ]);
    assert!(start.ok().len() < 3000);
    assert_contains(&start.text, "\"é\" [line cut, 4998007 more bytes: read them with offset=1, column=2001]");
    assert!(next.ok().starts_with("1\t,\"é\",") && next.text.len() < 50 << 10);
    assert_eq!(end.ok(), "1\t\",\"end\"]\n");
}

#[test]
fn an_executable_gives_a_short_notice() {
    let mut world = World::new();
    std::fs::copy("/bin/sh", world.path("program")).unwrap();
    let notice = world.call("file_read", json!({"file_path": "program"}));
    assert_contains(notice.ok(), "is a binary file");
    assert!(notice.text.len() < 200);
}

#[test]
fn other_encodings_are_shown_as_text() {
    let mut world = World::new();
    world.write("utf16", b"\xff\xfec\0\xe9\0\r\0\n\0");
    world.write("legacy", b"caf\xe9 \x80\n");
    let [utf16, legacy] = world.calls(["utf16", "legacy"].map(|name| ("file_read", json!({"file_path": name}))));
    assert_eq!(utf16.ok(), "1\tcé\n");
    assert_eq!(legacy.ok(), "1\tcafé €\n[The file is not UTF-8, and is shown as Windows-1252.]\n");
}

#[test]
fn an_exact_name_wins_and_a_single_look_alike_stands_in() {
    let mut world = World::new();
    world.write("Shot 9\u{202f}AM.txt", "narrow space");
    world.write("cafe\u{301}/re\u{301}sume\u{301}", "decomposed");
    world.write("a b", "exact");
    for twin in ["a\u{202f}b", "c\u{202f}d", "c\u{a0}d", "README.md"] {
        world.write(twin, "twin");
    }
    let names = ["Shot 9 AM.txt", "café/résumé", "a b", "c d", "readme.md"];
    let [space, accent, exact, ambiguous, case] =
        world.calls(names.map(|name| ("file_read", json!({"file_path": name}))));
    assert_eq!(space.ok(), "1\tnarrow space\n[The file's exact name is Shot 9\u{202f}AM.txt]\n");
    assert_contains(accent.ok(), "decomposed");
    assert_eq!(exact.ok(), "1\texact\n");
    ambiguous.fails_with("c d does not exist. Use file_find");
    case.fails_with("Did you mean README.md?");

    world.call("file_remove", json!({"file_path": "Shot 9 AM.txt"})).fails_with("Did you mean Shot 9\u{202f}AM.txt?");
    assert!(world.path("Shot 9\u{202f}AM.txt").exists());
}

#[test]
fn what_is_no_file_is_an_error_and_never_a_wait() {
    let mut world = World::new();
    world.write("folder/file", "");
    world.shell("mkfifo pipe && ln -s loop loop").expect(0);
    let names = ["folder", "pipe", "loop", "folder/file/below", "a\0b"];
    let [folder, pipe, cycle, below, nul] = world.calls(names.map(|name| ("file_read", json!({"file_path": name}))));
    folder.fails_with("is a folder");
    pipe.fails_with("is a pipe or a device");
    cycle.fails_with("symbolic links");
    below.fails_with("has a file where a folder is needed");
    nul.fails_with("no NUL");
    world.call("file_write", json!({"file_path": "pipe", "content": ""})).fails_with("is a pipe or a device");
}
