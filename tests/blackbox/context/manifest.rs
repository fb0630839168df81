//! `reeve inspect manifest`.

use scripted_model::{Reply, Request};
use serde_json::{Value, json};

use super::*;
use crate::call::{read, steps};
use crate::hooks::{hook, replying};
use crate::world::{KEY, assert_contains};

fn manifest(world: &World, arguments: &[&str]) -> Value {
    world.reeve(&[&["inspect", "manifest", "--json"], arguments].concat()).expect(0).stdout.parse().unwrap()
}

fn part<'a>(parts: &'a Value, name: &str) -> &'a Value {
    parts.as_array().unwrap().iter().find(|part| part["name"] == name).expect(name)
}

#[test]
fn its_parts_are_those_of_the_request_and_what_is_too_large_is_marked() {
    let mut world = World::new();
    world.set_window(100_000);
    world.write("AGENTS.md", "Short.");
    world.script(steps(world.with_files(1)));
    world.reeve(&["memory", "add", "Herons eat fish."]).expect(0);
    let before = manifest(&world, &[]);
    world.run(&[]).expect(0);
    let request = &world.server.requests()[0];
    assert_eq!(part(&before["parts"], "prompt")["bytes"], request.contents("system")[0].len());
    let resident = before["resident"]["bytes"].as_u64().unwrap() as usize;
    assert!((request.body.len() * 8 / 10..request.body.len()).contains(&resident), "{resident}");
    assert_eq!((&before["threshold"], &part(&before["parts"], "rules")["advice"]), (&90_000.into(), &Value::Null));
    assert!(["memory", "skills"].iter().all(|name| part(&before["parts"], name)["soft_limit"] == 8192));
    let stored = manifest(&world, &["latest"]);
    assert_eq!(stored["parts"], before["parts"]);
    assert_eq!(part(&stored["conversation"], "results")["bytes"], world.last_request().contents("tool")[0].len());

    world.write("AGENTS.md", "A rule. ".repeat(7800));
    world.script(steps([]));
    world.run(&["--continue"]).expect(0);
    assert!(part(&manifest(&world, &["latest"])["parts"], "rules")["advice"].is_string());
    std::fs::remove_file(world.home("config.toml")).unwrap();
    let text =
        world.shell("unset REEVE_PROVIDERS__TEST__MODELS__MODEL__CONTEXT_WINDOW; $0 inspect manifest").expect(0).stdout;
    for expected in [
        "over its soft limit of 32 KiB",
        "over its soft limit of 64 KiB",
        "rules: Keep only",
        "\n  AGENTS.md ",
        "context_window is not set",
    ] {
        assert_contains(&text, expected);
    }
}

/// Every text of a request but its protocol's own, and those of its tools and calls.
fn texts(request: &Request) -> (Vec<String>, usize) {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let (body, mut contents, mut functions) = (request.json(), Vec::new(), Vec::new());
    functions.extend(body["tools"].as_array().unwrap());
    for message in body["messages"].as_array().unwrap() {
        contents.extend(
            message["content"].as_str().into_iter().chain(message["reasoning_content"].as_str()).map(String::from),
        );
        functions.extend(message["tool_calls"].as_array().into_iter().flatten());
    }
    contents.retain(|text| !text.is_empty());
    let fields = functions.iter().flat_map(|tool| tool["function"].as_object().unwrap().values());
    (contents, fields.map(|field| text(field).len()).sum())
}

/// `next` is the request that came after the manifest, with only `added` more messages.
#[track_caller]
fn assert_accounts_for(manifest: &Value, next: &Request, added: usize) {
    let (mut contents, of_functions) = texts(next);
    contents.truncate(contents.len() - added);
    assert_eq!(manifest["bytes"], contents.concat().len() + of_functions);
    let pieces = manifest["request"].as_array().unwrap();
    let (tools, said): (Vec<&Value>, _) = pieces.iter().partition(|piece| piece["role"] == "tool");
    let mut said =
        Vec::from_iter(said.iter().filter(|it| it["name"] != "calls").map(|it| it["text"].as_str().unwrap()));
    said.sort_unstable();
    contents.sort_unstable();
    assert_eq!(said, contents);
    assert_eq!(Vec::from_iter(tools.iter().map(|tool| tool["name"].as_str().unwrap())), next.tool_names());
}

#[test]
fn it_accounts_for_every_byte_of_text_that_is_sent() {
    let mut world = World::new();
    let mock = json!([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/peers/mock-server.js")]);
    let settings = format!(
        "mcp.wait = 100\nmcp.servers.mock = {{ command = 'node', args = {mock} }}\nreasoning_effort = 'low'\n\
         agents.roles.critic.description = 'Finds faults.'\n"
    );
    world.trust_hooks(&[
        settings,
        hook("hint", "user_prompt_submit", "*", &replying(json!({"additionalContext": "A hint."}))),
    ]);
    world.set("REEVE_PROVIDERS__TEST__MODELS__MODEL__OPTIONS__ECHO_REASONING", "true");
    world.write("AGENTS.md", format!("Règles: {KEY}"));
    world.write("lib/AGENTS.md", "For this folder.");
    world.write("lib/a", "Text.");
    world.write(".agents/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\nTidy up.");
    world.reeve(&["memory", "add", "Herons eat fish."]).expect(0);
    let (name, arguments) = read("lib/a");
    world.script([
        Reply::call(name, arguments).thinking("Hm."),
        Reply::text("One."),
        Reply::text("Two."),
        Reply::text("Three."),
    ]);

    let flags = ["--allow-write", "--instructions", "Be brief.", "--plugin", test_components::PROBE];
    // The first process to start makes the folders of some caches, which the model is then told of.
    manifest(&world, &flags);
    let first = manifest(&world, &[&flags[..], &["--text"]].concat());
    world.reeve(&[&["run", "What do herons eat? $tidy"], &flags[..]].concat()).expect(0);
    let request = &world.server.requests()[0];
    assert_accounts_for(&first, request, request.messages().len() - 2);
    let sources = &part(&first["parts"], "tools")["parts"];
    part(&part(sources, "mcp:mock")["parts"], "mcp__mock__look");
    part(&part(sources, "probe")["parts"], "misbehave");
    assert_eq!((&first["model"]["id"], &first["model"]["reasoning_effort"]), (&json!("model"), &json!("low")));

    world.write("AGENTS.md", "Other rules.");
    world.run(&[&flags[..], &["--continue"]].concat()).expect(0);
    let later = manifest(&world, &["latest", "--text"]);
    world.run(&[&flags[..], &["--continue"]].concat()).expect(0);
    assert_accounts_for(&later, &world.last_request(), 2);
    let additions = part(&later["conversation"], "additions")["parts"].to_string();
    for name in ["superseded", "hooks", "skill:tidy", "memory:", "rules:lib"] {
        assert_contains(&additions, name);
    }
    assert_eq!(part(&part(&later["conversation"], "replies")["parts"], "reasoning")["bytes"], 3);
    let text = world.reeve(&["inspect", "manifest", "latest", "--text"]).expect(0).stdout;
    assert_contains(&text, "==> assistant: text, 4 bytes <==\nTwo.\n");
    assert_contains(&text, "Règles: [key]");
}
