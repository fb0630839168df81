//! The plan, the goal and the modes.

use scripted_model::Reply;
use serde_json::json;

use crate::call::{Call, exec, steps, write};
use crate::world::{World, assert_contains};

pub fn plan(statuses: &[&str]) -> Call {
    let step = |(index, status)| json!({"step": format!("Step {index}"), "status": status});
    ("update_plan", json!({"plan": Vec::from_iter(statuses.iter().enumerate().map(step))}))
}

fn goal(action: &str) -> Reply {
    Reply::call("goal", json!({"action": action, "objective": "All tests pass"}))
}

#[test]
fn a_plan_has_one_step_in_progress_and_is_announced() {
    let world = World::playing(steps([plan(&["in_progress", "in_progress"]), plan(&["completed", "in_progress"])]));
    let run = world.run(&["--json"]).expect(0);
    let results = world.last_request().contents("tool");
    assert_contains(&results[0], "Only one step can be in progress");
    assert_eq!(results[1], "1 of 2 steps are completed.");
    let steps = json!([{"text": "Step 0", "status": "completed"}, {"text": "Step 1", "status": "in_progress"}]);
    assert_eq!(run.events_of("plan"), [json!({"type": "plan", "steps": steps})]);
}

#[test]
fn a_goal_sends_the_model_back_until_it_is_complete() {
    let world = World::playing([goal("set"), Reply::text("Half."), goal("set"), goal("complete"), Reply::text("All.")]);
    let run = world.run(&["--json"]).expect(0);
    assert_eq!(run.result()["text"], "All.");
    assert_contains(&world.notices()[0], "<goal>\nAll tests pass\n</goal>");
    assert_contains(&world.last_request().contents("tool")[1], "only the user can replace");
    let course =
        run.events_of("goal").into_iter().map(|event| format!("{} {}", event["status"], event["continuations"]));
    assert_eq!(Vec::from_iter(course), [r#""active" 0"#, r#""active" 1"#, r#""complete" 1"#]);
}

#[test]
fn a_goal_has_twenty_continuations_and_a_later_turn_can_set_another() {
    let answers = (0..21).map(|_| Reply::text("Not yet."));
    let later = [goal("set"), goal("blocked"), goal("set"), Reply::text("Stuck.")];
    let world = World::playing([goal("set")].into_iter().chain(answers).chain(later));
    assert_eq!(world.run(&["--json"]).expect(3).result()["limit"], "goal");
    assert_eq!(world.notices().len(), 20);

    world.run(&["--continue"]).expect(0);
    let results = world.last_request().contents("tool");
    assert_contains(&results[1], "The goal is active");
    assert_contains(&results[3], "only the user can replace");
}

#[test]
fn a_goal_is_neither_pursued_nor_charged_in_plan_mode() {
    let set = ("goal", json!({"action": "set", "objective": "Tidy up", "token_budget": 1}));
    let world = World::playing(steps([set, ("file_list", json!({})), ("goal", json!({"action": "get"}))]));
    world.run(&["--mode", "plan"]).expect(0);
    assert_contains(&world.last_request().contents("tool")[2], "Used: 0 of 1 tokens");
}

#[test]
fn a_goal_ends_at_its_budget_with_a_summary_and_stays_ended_on_resume() {
    let set = Reply::call("goal", json!({"action": "set", "objective": "Tidy up", "token_budget": 1}));
    let script = [set, Reply::call("file_list", json!({})), Reply::text("So far."), goal("get"), Reply::text("Later.")];
    let world = World::playing(script);
    let result = world.run(&["--json"]).expect(3).result();
    assert_eq!([&result["limit"], &result["text"]], ["goal", "So far."]);
    world.run(&["--continue"]).expect(0);
    assert_contains(&world.last_request().contents("tool")[2], "The goal is out of budget: Tidy up");
}

#[test]
fn plan_mode_is_read_only_lasts_with_the_session_and_leaves_the_prefix_alone() {
    let attempts = || steps([write("a", ""), exec("touch b")]);
    let world = World::playing([attempts(), attempts(), attempts()].into_iter().flatten());
    world.run(&["--approval", "allow", "--allow", "write:**", "--mode", "plan"]).expect(0).says("leave plan mode");
    world.run(&["--approval", "allow", "--continue"]).expect(0);
    assert!(!world.path("a").exists() && !world.path("b").exists());
    assert_contains(&world.last_request().contents("user")[0], "<mode>Plan mode");
    assert_contains(&world.last_request().contents("tool")[2], "plan mode, which is read-only");

    world.run(&["--approval", "allow", "--continue", "--mode", "default"]).expect(0);
    assert!(world.path("a").exists() && world.path("b").exists());
    assert_contains(&world.last_request().contents("user").concat(), "That mode has ended");
    assert!(world.server.requests().windows(2).all(|pair| pair[1].extends(&pair[0])));
}

#[test]
fn the_other_modes_are_told_to_the_model() {
    let world = World::playing([Reply::text("One."), Reply::text("Two.")]);
    world.run(&["--mode", "execute"]).expect(0);
    world.run(&["--mode", "pair", "--continue"]).expect(0);
    let said = world.last_request().contents("user");
    assert_contains(&said[0], "without questions");
    assert_contains(&said[2], "one small step");
    world.run(&["--mode", "plna"]).expect(2).says("use default, plan, execute or pair");
}
