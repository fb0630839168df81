//! Work modes, and reviews.

use scripted_model::{Reply, Valve};

use super::*;
use crate::call::{steps, write};
use crate::world::assert_contains;

#[test]
fn plan_mode_refuses_changes_and_says_how_to_leave() {
    let world = World::playing([steps([write("a.txt", "x")]), steps([write("b.txt", "x")])].concat());
    world.write("spec.txt", "what is wanted");
    let mut chat = world.chat(&["--allow-write"]);
    chat.write("/plan Follow @spec.txt and ").paste(&"pasted\n".repeat(20)).wait_for("[Pasted");
    assert_shows(
        &chat.keys("\r").settle("Done."),
        &["› /plan Follow", "(/plan off leaves plan mode)", "▌ Ask for a plan · /plan off leaves", "auto · plan mode"],
    );
    chat.keep("plan-mode");
    assert!(world.prompts()[0].starts_with("Follow @spec.txt and pasted\npasted"));
    assert_contains(&world.last_request().body, "what is wanted");
    assert_shows(&chat.ask("/status", "Workspace"), &["Approval auto:", "Work mode plan:"]);

    assert!(!chat.say("/clear").ask("/plan off", "The work mode is default").contains("plan mode"));
    chat.ask("Do it", "Done.");
    assert!(!world.path("a.txt").exists() && world.path("b.txt").exists());
    chat.ask("/plan", "Every change is refused until /plan off");
    assert_eq!(world.server.requests().len(), 4);
}

#[test]
fn the_work_mode_is_picked_kept_with_its_session_and_told_from_the_approval_mode() {
    let world = World::playing(["One.", "Two.", "Three."].map(Reply::text));
    let mut chat = world.chat(&["--mode", "execute"]);
    chat.wait_for("ask · execute mode");
    chat.ask("/mode auto", "an approval mode, which /permissions auto sets");
    chat.ask("/permissions plan", "a work mode, which /mode plan sets");
    chat.ask("/mode plna", "Use default, plan, execute or pair");
    chat.ask("First", "One.");
    assert_contains(&world.last_request().body, "without questions");

    chat.say("/mode").wait_for("› execute");
    chat.keys("pair\r").wait_for("ask · pair mode");
    assert_shows(&chat.ask("Second", "Two."), &["ask · pair mode"]);
    assert_contains(&world.last_request().body, "one small step");

    let screen = chat.say("/new").say("/clear").ask("Third", "Three.");
    assert!(!screen.contains(" mode") && !world.last_request().body.contains("<mode>"), "{screen}");
    chat.ask("/resume latest", "ask · pair mode");
}

#[test]
fn a_plan_that_is_asked_for_during_a_turn_waits_for_its_end() {
    let valve = Valve::default();
    let writing = call(write("a.txt", "x")).behind(&valve);
    let world = World::playing([writing, Reply::text("Written."), Reply::text("Planned.")]);
    let mut chat = world.chat(&["--allow-write"]);
    chat.say("Write").say("/plan What next?").wait_for("queued: /plan What next?");
    valve.open();
    assert_shows(&chat.settle("Planned."), &["plan mode"]);
    assert!(world.path("a.txt").exists() && world.last_request().body.contains("<mode>Plan mode"));
}

#[test]
fn a_review_is_shown_as_its_command_and_only_its_own_turn_is_read_only() {
    let script = [steps([write("a.txt", "x")]), steps([write("b.txt", "x")]), vec![Reply::text("Ready."); 2]];
    let world = World::playing(script.concat());
    let mut chat = world.chat(&["--allow-write"]);
    chat.ask("/review", "no git repository");
    world.shell("git init -q").expect(0);
    for wrong in ["--base", "--staged --base main", "--stagd", "locks --staged"] {
        chat.say("/clear").ask(&format!("/review {wrong}"), "Usage: /review");
    }
    let screen = chat.ask("/review --base main the locks", "Done.");
    assert_shows(&screen, &["› /review --base main the locks", "(a review changes nothing)"]);
    let prompt = &world.prompts()[0];
    assert!(prompt.starts_with("Review the changes since main") && prompt.ends_with("Focus on this: the locks"));
    assert!(!screen.contains("Change nothing"));

    chat.say("/clear").ask("Fix it", "Done.");
    assert!(!world.path("a.txt").exists() && world.path("b.txt").exists());
    for (command, changes) in [("/review --staged", "the staged"), ("/review", "the uncommitted")] {
        chat.say("/clear").ask(command, "Ready.");
        assert!(world.prompts().last().unwrap().starts_with(&format!("Review {changes} changes")));
    }
}
