//! Just within a limit the work is done, and just beyond it the refusal names the cause.

use std::fs;

use scripted_model::Reply;
use serde_json::json;

use crate::call::{exec, grep, patch, read};
use crate::world::{World, assert_contains};

fn nested(depth: usize, [open, close]: [&str; 2], inner: &str) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn what_is_too_large_to_start_with_is_refused_before_any_request() {
    let mut world = World::new();
    let schema = json!({"description": "x".repeat(32 << 10)}).to_string();
    world.run(&["--output-schema", &schema]).expect(2).says("may have 32 KiB");
    world.run(&["--output-schema", &nested(5000, ["[", "]"], "")]).expect(2).says("is not JSON");
    world.run(&["--deny", &format!("read:{}", "a".repeat(4096))]).expect(2).says("at most 4096 bytes");
    world.run(&["--session-id", &"a".repeat(129)]).expect(2).says("1 to 128");
    for settings in [format!("# {}", "x".repeat(1 << 20)), format!("deep = {}", nested(100_000, ["[", "]"], ""))] {
        world.configure(&settings);
        world.run(&[]).expect(2).says("config.toml");
    }
    assert!(world.server.requests().is_empty());
}

#[test]
fn a_glob_that_could_not_be_compiled_is_refused_where_it_is_written() {
    let glob = |depth| format!("*{}", nested(depth, ["{b,", "}"], "a"));
    let mut world = World::new();
    world.write("a", "text");
    let within = world.calls_with(&["--deny", &format!("read:{}", glob(32))], [read("a")]);
    within[0].fails_with("Not allowed");

    world.run(&["--deny", &format!("read:{}", glob(300))]).expect(2).says("32 pairs of braces");
    world.write("policy.toml", format!("models = ['{}']", glob(300)));
    world.run(&["--policy", "policy.toml"]).expect(2).says("32 pairs of braces");

    // Nobody checks a file of memory before it is read.
    fs::create_dir(world.home("memory")).unwrap();
    fs::write(world.home("memory/fact.md"), format!("---\napplies_when: ['{}']\n---\nA fact.\n", glob(300))).unwrap();
    assert_contains(world.call("file_read", read("a").1).ok(), "text");
}

#[test]
fn a_call_beyond_a_limit_fails_alone() {
    let mut world = World::new();
    let command = |bytes: usize| exec(&format!("echo ran #{}", "x".repeat(bytes - 10)));
    let files: String = (0..2001).map(|number| format!("*** Add File: new/{number}\n+a\n")).collect();
    let [within, long, path, pattern, query, many] = world.calls([
        command((120 << 10) - 1),
        command(120 << 10),
        read(&"a/".repeat(2049)),
        grep(&"a".repeat((8 << 10) + 1)),
        ("session_search", json!({"query": "word ".repeat(201)})),
        patch(&format!("*** Begin Patch\n{files}*** End Patch\n")),
    ]);
    assert_contains(within.ok(), "ran");
    long.fails_with("The command is too long");
    path.fails_with("at most 4096 bytes");
    pattern.fails_with("at most 8192 bytes");
    query.fails_with("at most 1000 bytes");
    many.fails_with("at most 2000 files");
    assert!(!world.path("new").exists());
}

#[test]
fn arguments_and_answers_that_nest_without_end_are_only_malformed() {
    let deep = nested(100_000, ["[", "]"], "");
    let call = json!({"tool_calls": [{"id": "a", "function": {"name": "file_read", "arguments": deep}}]});
    let world = World::playing([Reply::deltas([call], "tool_calls"), Reply::text(&deep), Reply::text(&deep)]);
    let run = world.run(&["--json", "--output-schema", "{}"]).expect(6);
    assert_eq!(run.events_of("tool_result")[0]["is_error"], true);
    assert_contains(&world.notices()[0], "recursion limit");
}

#[test]
fn no_padding_spares_a_script_the_question_on_deleting_the_workspace() {
    let mut world = World::new();
    world.write("sub/kept", "");
    let scripts = [
        format!("a={}; top=.; : {}; rm -rf $top/*", "x".repeat(4000), "$a ".repeat(300)),
        format!("cd sub; cd {}..; rm -rf *", "./".repeat(2100)),
        format!("{}\nrm -rf *", ")".repeat(14_000)),
    ];
    for outcome in world.calls_with(&["--allow-write"], scripts.map(|script| exec(&script))) {
        outcome.fails_with("Not allowed");
    }
    assert!(world.path("sub/kept").exists());
}

#[test]
fn a_script_that_is_too_much_to_follow_does_not_get_past_a_rule() {
    let mut world = World::new();
    let scripts = [
        nested(100, ["( ", " )"], "touch made"),
        format!("{}touch made", "eval ".repeat(2000)),
        format!("touch made\n{}", ")".repeat(100_000)),
        format!("touch made\n{}", "cat <<a ".repeat(14_000)),
        format!("{}touch made", "env ".repeat(10_000)),
        format!("a={}; echo {}> made", "x".repeat(4000), "$a ".repeat(300)),
    ];
    let flags = ["--allow-write", "--deny", "run:git push"];
    for outcome in world.calls_with(&flags, scripts.map(|script| exec(&script))) {
        outcome.fails_with("Not allowed");
    }
    assert!(!world.path("made").exists());
    world.calls_with(&flags, [exec(&nested(20, ["( ", " )"], "eval env touch made"))])[0].ok();
    assert!(world.path("made").exists());
}
