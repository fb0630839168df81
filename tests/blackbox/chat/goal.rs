//! `/goal`.

use scripted_model::{Reply, Valve};
use serde_json::json;

use super::*;
use crate::world::{assert_contains, wait_until};

fn end(action: &str) -> Reply {
    Reply::call("tool_call", json!({"name": "goal", "arguments": {"action": action}}))
}

#[test]
fn a_goal_is_continued_until_it_is_complete_and_each_answer_stands_alone() {
    for flags in SCREENS {
        let world =
            World::playing([Reply::text("A **third"), Reply::text("Two"), end("complete"), Reply::text("All.")]);
        let mut chat = world.chat(flags);
        let screen = chat.ask("/goal --budget 50k All tests pass", "All.");
        chat.keep("goal");
        assert_contains(&screen, "A **third\n\nGoal: continuation 1 of 20\n\nTwo\n\nGoal: continuation 2 of 20\n");
        assert_shows(
            &screen,
            &["› /goal --budget 50k All tests pass Goal active", "Goal complete, after 2 continuations. All."],
        );
        assert_eq!(world.prompts()[0], "All tests pass");
        assert_shows(&chat.ask("/goal", "Tokens"), &["State complete Continuations 2 of 20", "of 50000"]);
        chat.ask("/goal resume", "The goal is complete");
        chat.ask("/goal clear", "The goal is cleared");
        chat.ask("/goal", "There is no goal");
    }
}

#[test]
fn a_goal_is_paused_by_esc_or_by_command_and_resumed() {
    let (valve, stalled) = (Valve::default(), Reply::unfinished([json!({"content": "Starting"})]).then_stall());
    let script = [stalled, Reply::text("Some.").behind(&valve), end("blocked"), Reply::text("Which one?")];
    let world = World::playing(script);
    let mut chat = world.chat(&[]);
    assert_shows(&chat.say("/goal Tidy up").wait_for("Starting"), &["ask · goal 0/20"]);
    assert!(!chat.keys(ESC).settle("Goal paused: Tidy up").contains("goal 0/20"));

    chat.say("/clear").say("/goal resume").wait_for("goal 0/20");
    wait_until("the request", || world.server.requests().len() == 2);
    chat.say("/goal pause").wait_for("Goal paused");
    valve.open();
    assert_eq!(chat.settle("Some.").matches("Goal paused").count(), 1);
    assert_eq!(world.server.requests().len(), 2);

    assert_shows(&chat.ask("/goal resume", "Which one?"), &["Goal blocked: Tidy up The model needs you"]);
    chat.quit();
    world.chat(&["--continue"]).settle("The model needs you");
}

#[test]
fn a_goal_ends_at_its_budget_and_bad_ones_start_nothing() {
    let world = World::playing(["So far.", "A plan."].map(Reply::text));
    let mut chat = world.chat(&[]);
    chat.ask("/goal pause", "There is no goal");
    chat.ask("/goal --budget lots Tidy up", "`lots` is not a number of tokens");
    chat.ask("/goal --budget 5", "Usage: /goal");
    chat.write("/goal ").paste(&"x".repeat(9000)).wait_for("[Pasted");
    assert_shows(&chat.keys("\r").settle("at most 8192 bytes"), &["▌ [Pasted"]);
    chat.keys("\x15").wait_for(IDLE);
    assert!(world.server.requests().is_empty());

    assert_shows(
        &chat.ask("/goal --budget=1 Tidy up", "used up"),
        &["Goal exhausted: Tidy up", "/goal resume goes on"],
    );
    assert_shows(&chat.say("/plan").ask("/goal resume", "A plan."), &["In plan mode the model is not sent back"]);
}
