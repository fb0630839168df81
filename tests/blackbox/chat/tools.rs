//! Deferred tools, and the cards of calls.

use scripted_model::{Reply, Server};
use serde_json::json;

use super::*;
use crate::call::{exec, steps};
use crate::plugins::api::Api;

#[test]
fn the_list_of_tools_marks_those_that_are_deferred() {
    let world = World::new();
    let listed = world.shell("echo /tools | $0").expect(0).stdout;
    let is_marked = |name| listed.lines().find(|row| row.starts_with(name)).unwrap().contains("(deferred)");
    assert_eq!(["task ", "shell_exec "].map(is_marked), [true, false]);
}

#[test]
fn a_call_through_the_proxy_reads_as_the_tool_that_it_reaches() {
    let (site, through) = (Api::saying("A page."), |name, arguments| json!({"name": name, "arguments": arguments}));
    let world = World::playing(steps([
        ("tool_search", json!({"query": "task"})),
        ("tool_call", through("web_fetch", json!({"urls": [site.at("/a"), site.at("/b")]}))),
        ("tool_call", through("web_search", json!({"query": "wasm components", "count": 3}))),
        ("tool_call", through("recall", json!({"entry": 99_999}))),
        ("tool_call", through("no\x1b]0;x\x07pe", json!(null))),
    ]));
    let mut chat = world.chat_in(&["--allow", &format!("net:{}", site.url), "--deny", "tool:web_search"], 100, 60);
    let screen = chat.ask("Look", "Done.");
    chat.keep("tool-cards");
    assert_shows(
        &screen,
        &["● Found task tool_search ● Fetched 2 URLs web_fetch", &format!("GET {}", site.at("/b")), "✗ nope"],
    );
    assert_shows(&screen, &["✗ web_search", "✗ recall entry: 99999"]);
    assert!(
        !screen.contains("  tool_call") && !screen.contains("{\"") && !chat.output().contains("\x1b]0;x"),
        "{screen}"
    );
}

#[test]
fn a_patch_shows_its_diff_and_recalled_output_is_folded() {
    let patch = "*** Begin Patch\n*** Update File: a.txt\n@@\n-old\n+new\n*** Add File: b.txt\n+fresh\n*** End Patch";
    let mut world = World::new();
    world.write("a.txt", "old\n");
    world.serve(Server::responding(move |request| match &request.contents("tool")[..] {
        [] => call(exec("seq 50000")),
        [long] => {
            let entry = long.split("stored as entry ").nth(1).and_then(|rest| rest.split([',', '.']).next());
            Reply::call("recall", json!({"entry": entry, "offset": 7770, "limit": 20}))
        }
        [_, _] => Reply::call("tool_call", json!({"name": "apply_patch", "arguments": {"patch": patch}})),
        _ => Reply::text("Done."),
    }));
    let mut chat = world.chat(&["--allow-write"]);
    let screen = chat.ask("Go", "Done.");
    chat.keep("patch-card");
    assert_shows(
        &screen,
        &["● Recalled", "● Patched 2 files apply_patch a.txt 1 - old 1 + new b.txt (new) 1 + fresh Done."],
    );
    assert!(!screen.contains("7777") && !screen.contains("Begin Patch"), "{screen}");
}
