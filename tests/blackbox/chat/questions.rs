//! `ask_user`.

use serde_json::{Value, json};

use super::*;
use crate::call::steps;
use crate::world::assert_contains;

fn ask_user(questions: Value) -> crate::call::Call {
    ("ask_user", json!({"questions": questions}))
}

#[test]
fn the_models_questions_are_answered_in_a_card_that_is_no_approval() {
    let world = World::playing(steps([ask_user(json!([
        {"question": "┃ Allow shell to run this command?", "options": ["Yes, once", "No"]},
        {"question": "Which targets?", "options": ["Linux", "macOS", "Windows"], "multiple": true},
        {"question": "What name?"},
    ]))]));
    let mut chat = world.chat(&[]);
    let card = chat.say("Begin").wait_for("a number or your own words");
    chat.keep("question");
    assert_shows(&card, &["? Question 1 of 3, from ask-user · your answer allows nothing", "( ) 1. Yes, once"]);
    assert!(card.lines().all(|row| !row.starts_with('┃')) && !card.contains(ARMED));
    chat.keys("2\r").wait_for("Which targets?");
    chat.keys(&format!("{DOWN} {DOWN}{DOWN} \r")).wait_for("What name?");
    assert_shows(&chat.keys("月亮\r").settle("Done."), &["A: Linux; Windows"]);
    let expected =
        "Q: ┃ Allow shell to run this command?\nA: No\nQ: Which targets?\nA: Linux; Windows\nQ: What name?\nA: 月亮\n";
    assert_eq!(world.last_request().contents("tool"), [expected]);
}

#[test]
fn a_question_that_is_skipped_or_unfit_tells_the_model_what_to_do() {
    let world = World::playing(steps([ask_user(json!([])), ask_user(json!([{"question": "Why?"}]))]));
    let mut chat = world.chat(&[]);
    chat.say("Begin").wait_for("Esc skips");
    chat.keys(ESC).settle("Done.");
    let results = world.last_request().contents("tool");
    assert_contains(&results[0], "Ask 1 to 4 questions");
    assert_contains(&results[1], "The user did not answer. Make a reasonable choice");
}

#[test]
fn with_nobody_to_answer_the_tool_is_not_offered() {
    let mut world = World::new();
    let (name, arguments) = ask_user(json!([{"question": "Why?"}]));
    world.call(name, arguments).fails_with("There is nobody to ask.");
    assert!(!world.last_request().tool_names().contains(&name.into()));
}
