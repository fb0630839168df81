//! `/plugins` and `/tools`.

use serde_json::json;

use super::*;
use crate::call::steps;
use crate::world::assert_contains;

#[test]
fn a_plugin_is_shown_granted_and_revoked_from_the_picker() {
    let act = || steps([("armed", json!({"read": "a.txt"}))]);
    let world = World::playing([act(), act(), act()].concat());
    world.write("a.txt", "the content");
    world.reeve(&["plugin", "install", test_components::PROBE]).expect(0);
    let mut chat = world.chat_in(&[], 120, 50);
    assert!(!chat.ask("/tools", "shell_exec").contains("armed"));

    chat.say("/clear").say("/plugins").keys("prob").wait_for("› probe  off");
    assert_shows(&chat.keys("\r").wait_for("Leave it as it is"), &["sha256:", "(run:*)", "(net:*, optional)"]);
    chat.keep("plugins");
    assert!(!world.reeve(&["grants"]).stdout.contains("probe: read"));
    chat.keys(&format!("{DOWN}\r")).wait_for("probe in this workspace: read:");
    chat.ask("Act", "Done.");
    assert_eq!(world.last_request().contents("tool"), ["the content"]);

    chat.say("/clear").ask("/plugins probe revoke read:a.txt", "except read:a.txt");
    chat.ask("Act", "Done.");
    assert_contains(&world.last_request().contents("tool")[1], "has not granted");

    chat.say("/clear").say("/plugins probe").keys("revoke\r").wait_for("probe in this workspace: off");
    chat.ask("Act", "Done.");
    assert_contains(&world.last_request().contents("tool")[2], "There is no tool named `armed`");
}

#[test]
fn a_plugins_request_its_own_data_and_a_way_out_of_the_sandbox_each_have_their_card() {
    let mut world = World::new();
    let api = scripted_model::Server::playing([]);
    let url = format!("http://127.0.0.1:{}", api.port());
    world.set("STRAY_TOKEN", "tok-0123456789abcdef");
    world.configure(&format!(
        "rules.ask = ['state']\nplugins.stray = {{ url = '{url}', secrets.token = '${{STRAY_TOKEN}}' }}"
    ));
    world.reeve(&["plugin", "install", test_components::STRAY]).expect(0);
    world.reeve(&["grant", "stray", "--yes"]).expect(0);
    world.script(steps([
        ("signed", json!({"url": format!("{url}/api/new?a=1"), "method": "POST", "header": ["x-mine", "yes"], "body": "the body"})),
        ("signed", json!({"key": "a", "value": ""})),
        ("shell_exec", json!({"command": "touch ../outside/made", "unsandboxed": "it must"})),
    ]));
    let mut chat = world.chat(&[]);
    let card = chat.say("Act").answer("n\r");
    assert_shows(
        &card,
        &[
            "Allow stray to send this request?",
            &format!("│ POST {url}/api/new?a=1 │ with your secret token │ x-mine: yes │ │ the body"),
        ],
    );
    let card = chat.keys("\r").answer("Y");
    assert_shows(&card, &["read and change the data that it keeps", "Asked because a rule asks about state"]);
    assert!(!card.contains("Always"), "no answer can lift a rule that asks");
    assert_shows(&chat.answer("y"), &["WITHOUT A SANDBOX", "Its reason: it must"]);
    chat.settle("Done.");
    assert!(api.timings().is_empty() && world.outside("made").exists());
    assert_eq!(world.last_request().contents("tool")[1], "set");
}
