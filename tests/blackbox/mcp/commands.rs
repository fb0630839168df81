//! `reeve mcp`.

use scripted_model::Reply;

use super::*;
use crate::plugins::with_manifest;
use crate::world::{KEY, assert_contains};

fn report(world: &World, arguments: &[&str]) -> Value {
    serde_json::from_str(&world.reeve(&[&["mcp"], arguments, &["--json"]].concat()).stdout).unwrap()
}

#[test]
fn servers_are_added_shown_tried_and_removed() {
    let mut world = World::new();
    world.configure("# Mine.");
    let config = |world: &World| fs::read_to_string(world.home("config.toml")).unwrap();
    let before = config(&world);
    let add = |arguments: &[&str]| world.reeve(&[&["mcp", "add"], arguments].concat());
    add(&["a__b", "--", "x"]).expect(2).says("cannot name a server");
    add(&["docs", "npx"]).expect(2).says("put -- before a command");
    add(&["docs", "--capability", "run:git", "--", "x"]).expect(2).says("read:, write: and net:");
    for literal in [
        &["-e", "TOKEN=hunter2hunter2", "--", "x"][..],
        &["--", "x", "--api-key", "hunter2hunter2"],
        &["https://docs.example/mcp", "-H", "Authorization: Bearer hunter2hunter2"],
        &["--url", "https://docs.example/mcp?api_key=hunter2hunter2"],
    ] {
        assert!(!add(&[&["docs"], literal].concat()).expect(2).says("looks like a secret").stderr.contains("hunter2"));
    }
    assert_eq!(config(&world), before);

    add(&["docs", "--", "false"]).expect(0);
    add(&["docs", "--", "node"]).expect(2).says("--force");
    add(&["docs", "--force", "-e", "TOKEN=${TEST_KEY}", "--read-only", "look", "--", "node", MOCK]).expect(0);
    let settings = json!({"command": "node", "args": [MOCK], "env": {"TOKEN": "${TEST_KEY}"}, "read_only": ["look"]});
    assert_eq!(report(&world, &["get", "docs"])["settings"], settings);
    assert_contains(&world.reeve(&["mcp", "list"]).expect(0).stdout, &format!("node {MOCK}"));
    let status = &report(&world, &["status"])[0];
    assert_eq!([&status["status"], &status["title"]], ["ready", "mock 1"]);
    assert_eq!(
        status["tools"][3],
        json!({"name": "mcp__docs__look", "description": "Does look.", "offered": true, "read_only": true})
    );
    world.reeve(&["mcp", "login", "docs", "--", "pass"]).expect(2).says("takes no token");
    world.reeve(&["mcp", "remove", "docs"]).expect(0);
    assert_eq!(config(&world).trim_end(), before.trim_end());
    for command in ["get", "remove", "status", "logout"] {
        world.reeve(&["mcp", command, "docs"]).expect(2).says("there is no MCP server named docs");
    }

    world.configure(&format!(
        "mcp.servers.own = {{ command = 'x', args = ['--token={KEY}'], env.PASSWORD = 'hunter2' }}"
    ));
    for arguments in [&["config", "list"][..], &["mcp", "list"], &["mcp", "get", "own", "--json"]] {
        let shown = world.reeve(arguments).expect(0).stdout;
        assert!(shown.contains("[key]") && !shown.contains(KEY) && !shown.contains("hunter2"), "{shown}");
    }
}

#[test]
fn a_plugins_suggestion_starts_only_once_it_is_trusted_by_itself() {
    let mut world = World::playing([Reply::text("One."), Reply::text("Two.")]);
    world.configure(PATIENT);
    let install = |tool: &str| {
        let manifest = format!(
            "name = 'helper'\nversion = '1.0.0'\n[[tools]]\nname = '{tool}'\ndescription = 'Helps.'\n\
             needs = [{{ capability = 'state', reason = 'test' }}, {{ capability = 'net:*', reason = 'test' }}]\n\
             [mcp_servers.docs]\ncommand = 'node'\nargs = ['{MOCK}', '--log', 'log']\nenv.A = '${{HOME}}'"
        );
        fs::write(world.outside("helper.wasm"), with_manifest(test_components::STRAY, &manifest)).unwrap();
    };
    install("mcp__docs__look");
    world.run(&["--plugin", "../outside/helper.wasm"]).expect(2).says("kept for MCP servers");
    install("help");
    world.reeve(&["plugin", "install", "../outside/helper.wasm"]).expect(0);
    world.reeve(&["grant", "helper", "--yes"]).expect(0);
    world.run(&ALLOW).expect(0);
    assert_contains(&world.reeve(&["mcp", "list"]).expect(0).stdout, "not trusted; helper suggests it");
    world.reeve(&["mcp", "add", "--from", "helper", "other", "--yes"]).expect(2).says("it suggests docs");
    let shown = world.reeve(&["mcp", "add", "--from", "helper", "docs"]).expect(2);
    shown.says(MOCK).says("WITHOUT A SANDBOX").says("YOUR VARIABLES HOME").says("add --yes");
    assert!(world.mocks_log().is_empty() && report(&world, &["list"])[0]["status"] == "suggested");

    world.reeve(&["mcp", "add", "--from", "helper", "docs", "--yes"]).expect(0);
    world.run(&ALLOW).expect(0);
    assert!(world.last_request().tool_names().contains(&"mcp__docs__look".into()));
}

#[test]
fn a_server_that_a_policy_refuses_is_listed_as_refused() {
    let mut world = World::new();
    world.configure("mcp.servers.kept.command = 'true'\nmcp.servers.unlisted.command = 'true'");
    fs::write(world.outside("policy.toml"), "mcp = ['kept']").unwrap();
    world.set("REEVE_POLICY", world.outside("policy.toml"));
    assert_eq!(report(&world, &["get", "kept"])["status"], "enabled");
    let refused = report(&world, &["get", "unlisted"]);
    assert_eq!(refused["status"], "refused");
    assert_contains(refused["reason"].as_str().unwrap(), "does not permit the MCP server unlisted");
}
