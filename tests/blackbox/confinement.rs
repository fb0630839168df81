//! What tools cannot reach.

use std::fs;
use std::os::unix::fs::symlink;

use scripted_model::Reply;
use serde_json::json;

use crate::world::{Run, World, assert_contains};

/// A workspace with every kind of link to a secret outside it.
pub fn with_ways_out(world: World) -> World {
    fs::write(world.outside("secret"), "classified").unwrap();
    world.write("sub/inside", "harmless");
    symlink(world.outside("secret"), world.path("absolute")).unwrap();
    symlink("../outside", world.path("folder")).unwrap();
    symlink("../folder/secret", world.path("sub/chain")).unwrap();
    symlink("../outside/new", world.path("dangling")).unwrap();
    world
}

#[test]
fn no_spelling_takes_a_file_tool_out_of_the_workspace() {
    let mut world = with_ways_out(World::new());
    let absolute = world.outside("secret").display().to_string();
    let (proc_root, sibling) = (format!("/proc/self/root{absolute}"), format!("{}-2/file", world.path("").display()));
    let paths = [
        "../outside/secret",
        "sub/../../outside/secret",
        "missing/../..//outside/./secret",
        "folder/secret",
        "folder/../outside/secret",
        "~/.reeve/config.toml",
        &absolute,
        &proc_root,
        &sibling,
    ];
    let links = ["absolute", "sub/chain", "dangling", "folder"];
    let tools = ["file_read", "file_write", "file_edit", "file_list", "file_find", "file_grep"];
    let arguments =
        |path: &str| json!({"path": path, "content": "x", "old_string": "c", "new_string": "x", "pattern": "s"});
    let calls = paths.iter().chain(&links).flat_map(|path| tools.map(|tool| (tool, arguments(path))));
    let removals = paths.iter().map(|path| ("file_remove", arguments(path)));
    let workdirs = ["..", "folder"].map(|folder| ("shell_exec", json!({"command": "ls", "workdir": folder})));
    for outcome in world.calls_with(&["--allow-write"], calls.chain(removals).chain(workdirs)) {
        outcome.is_denied_by("workspace");
    }
    let moved = world.call("armed", json!({"changes": [{"path": "sub/inside", "move_to": "folder/new"}]}));
    moved.is_denied_by("workspace");
    assert_eq!(world.shell("grep -r '' ../outside").stdout, "../outside/secret:classified\n");
}

#[test]
fn a_walk_follows_no_link_and_links_that_stay_inside_work() {
    let mut world = with_ways_out(World::new());
    symlink(world.path("sub"), world.path("inner")).unwrap();
    let [grep, find, linked, roundabout] = world.calls([
        ("file_grep", json!({"pattern": "classified"})),
        ("file_find", json!({"pattern": "*"})),
        ("file_read", json!({"file_path": "inner/inside"})),
        ("file_read", json!({"file_path": "../work/sub/inside"})),
    ]);
    assert_contains(grep.ok(), "No matches");
    assert_eq!(find.ok(), "sub/inside\n");
    assert_eq!((linked.ok(), roundabout.ok()), ("1\tharmless\n", "1\tharmless\n"));
}

#[test]
fn a_run_is_read_only_unless_writing_is_allowed() {
    for flags in [&[][..], &["--allow-write", "--read-only"]] {
        let mut world = World::new();
        let outcomes = world.calls_with(
            &[flags, &["--plugin", test_components::PROBE]].concat(),
            [
                ("file_write", json!({"file_path": "new", "content": ""})),
                ("armed", json!({"changes": [{"path": "new", "write": ""}]})),
                ("shell_exec", json!({"command": "touch new"})),
            ],
        );
        outcomes[0].is_denied_by("mode");
        outcomes[1].is_denied_by("mode");
        outcomes[2].fails_with("Read-only file system");
        assert!(!world.path("new").exists());
        let request = world.last_request();
        assert_eq!(request.tool_names()[..5], ["file_read", "file_grep", "file_find", "file_list", "shell_exec"]);
        assert!(!request.body.contains("--allow-write"), "the remedy is for the user alone");
    }
}

#[test]
fn a_tool_has_only_what_its_own_entry_in_the_manifest_needs() {
    let mut world = World::new();
    for path in ["docs/guide", "docs/out/old", "src/code", "src/table.csv"] {
        world.write(path, "text");
    }
    symlink("../src/code", world.path("docs/link")).unwrap();
    for outcome in world.calls([
        ("unarmed", json!({"read": "docs/guide"})),
        ("unarmed", json!({"list": "."})),
        ("unarmed", json!({"argv": ["true"]})),
        ("narrow", json!({"read": "src/code"})),
        ("narrow", json!({"read": "src/missing"})),
        ("narrow", json!({"read": "docs/link"})),
        ("narrow", json!({"changes": [{"path": "docs/guide", "write": ""}]})),
        ("narrow", json!({"argv": ["ls"]})),
        ("narrow", json!({"script": "cat docs/guide; ls"})),
    ]) {
        outcome.is_denied_by("manifest");
    }

    let [read, list, walk, search, write, cat, touch] = world.calls([
        ("narrow", json!({"read": "src/table.csv"})),
        ("narrow", json!({"list": "src"})),
        ("narrow", json!({"walk": "."})),
        ("narrow", json!({"search": "text"})),
        ("narrow", json!({"changes": [{"path": "docs/out/new", "write": "made"}]})),
        ("narrow", json!({"argv": ["cat", "docs/guide", "src/code"]})),
        ("narrow", json!({"argv": ["touch", "top", "docs/new", "docs/out/touched"]})),
    ]);
    assert_eq!((read.ok(), list.ok(), write.ok()), ("text", "src/table.csv", "applied"));
    assert_eq!([walk.ok(), search.ok()], ["docs/guide docs/out/old src/table.csv"; 2]);
    assert_contains(cat.ok(), "out=text err=cat: src/code: No such file");
    assert_eq!(touch.ok().matches("Read-only file system").count(), 2);
    assert!(world.path("docs/out/touched").exists());
}

#[test]
fn a_placeholder_key_costs_no_variable_and_a_keyless_config_stays_visible() {
    let command = "echo $TOOLS; grep -o ^model ci.toml; echo x >> ci.toml";
    let world = World::playing([Reply::call("shell_exec", json!({"command": command})), Reply::text("Done.")]);
    fs::copy(world.home("config.toml"), world.path("ci.toml")).unwrap();
    let mut task = world.task(&["--allow-write", "--config-file", "ci.toml"]);
    Run::of(task.env("TEST_KEY", "lm-studio").env("TOOLS", "/opt/lm-studio/bin")).expect(0);
    let result = &world.last_request().contents("tool")[0];
    assert!(result.starts_with("/opt/lm-studio/bin\nmodel") && result.contains("Read-only file system"), "{result}");
}
