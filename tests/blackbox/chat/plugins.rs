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
