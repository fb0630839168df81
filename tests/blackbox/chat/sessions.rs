//! Moving between sessions, and undoing within one.

use scripted_model::Reply;

use super::*;
use crate::call::{steps, write};
use crate::world::assert_contains;

#[test]
fn clear_keeps_the_conversation_new_starts_another_and_a_picker_goes_back() {
    for flags in SCREENS {
        let world = World::playing(["One.", "Two.", "Three.", "Four."].map(Reply::text));
        let mut chat = world.chat(flags);
        chat.ask("About apples", "One.");
        chat.say("/clear").wait_until("an empty screen", |screen| !screen.contains("apples"));
        chat.ask("More", "Two.");
        assert_eq!(world.prompts(), ["About apples", "More"]);

        chat.ask("/new", "To resume");
        chat.ask("/rename Pears", "now called");
        chat.ask("Something else", "Three.");
        assert_eq!(world.prompts(), ["Something else"]);
        assert_shows(
            &chat.say("/clear").say("/sessions").wait_for("1/2"),
            &["› Pears this one · 1 turn", "About apples"],
        );
        chat.keep("sessions");
        let screen = chat.keys("apls\r").settle("Two.");
        assert!(screen.contains("› More") && !screen.contains("One."), "{screen}");
        chat.ask("/rename Fruit", "now called");
        chat.ask("Back", "Four.");
        assert_eq!(world.prompts(), ["About apples", "More", "Back"]);
        let listed = world.reeve(&["session", "list"]).stdout;
        assert!(listed.contains("Fruit") && listed.contains("Pears"), "{listed}");
        chat.ask("/resume latest", "Three.");
    }
}

#[test]
fn a_session_that_cannot_be_opened_leaves_the_present_one() {
    let world = World::playing(["One.", "Two.", "Three."].map(Reply::text));
    let mut holder = world.chat(&["--session-id", "held"]);
    holder.ask("Hold", "One.");
    let mut chat = world.chat(&[]);
    chat.ask("Mine", "Two.");
    chat.ask("/resume nope", "there is no session `nope`");
    chat.ask("/resume held", "in use");
    chat.ask("Still", "Three.");
    assert_eq!(world.prompts(), ["Mine", "Still"]);

    let mut missing = Terminal::start(&world.command(&["--resume", "nope"]), 80, 24);
    assert_eq!(missing.wait_for_exit(), Some(4));
    assert_eq!(missing.modes_left_on(), [""; 0]);
    assert_shows(&missing.history(), &["there is no session `nope`"]);
}

#[test]
fn undo_goes_back_to_a_checkpoint_and_keeps_the_users_own_changes() {
    let script = [
        steps([write("a.txt", "1")]),
        steps([write("sub/b.txt", "2")]),
        ["Just talk.", "Noted."].map(Reply::text).into(),
    ];
    let world = World::playing(script.concat());
    let mut chat = world.chat(&["--allow-write"]);
    chat.ask("/undo", "no change by a tool to undo");
    chat.ask("Make a", "Done.");
    chat.say("/clear").ask("Make b", "Done.");
    chat.ask("Chat", "Just talk.");
    assert_shows(&chat.ask("/checkpoints", "/undo N"), &["Chat no changes 2", "Make b sub/b.txt 3", "Make a a.txt"]);
    assert_shows(&chat.ask("/undo", "before the last 2 turns"), &["removed sub/b.txt"]);
    world.write("a.txt", "mine");
    chat.ask("/undo 2", "Only 1 turn");
    chat.ask("/undo", "/undo 1 --force");
    assert_eq!(world.read("a.txt"), "mine");
    chat.ask("/undo 1 --force", "removed a.txt");
    assert!(!world.path("a.txt").exists() && !world.path("sub").exists());
    chat.ask("And now?", "Noted.");
    assert_contains(&world.prompts().concat(), "as they were before: a.txt</notice>And now?");
}

#[test]
fn a_prompt_and_files_on_the_command_line_are_the_first_message() {
    let world = World::playing(["One.", "Two."].map(Reply::text));
    world.write("notes.txt", "a note");
    world.run(&[]).expect(0);
    let chat = world.chat(&["chat", "Read this", "-f", "notes.txt", "--continue"]);
    assert_shows(&chat.settle("Two."), &["› Do it. One. › Read this [notes.txt] Two."]);
    assert_contains(&world.last_request().body, "a note");
}

#[test]
fn the_queue_waits_for_a_picker_and_each_session_has_its_own_recording() {
    let valve = scripted_model::Valve::default();
    let world = World::playing([Reply::text("One."), Reply::text("Two.").behind(&valve), Reply::text("Three.")]);
    let mut chat = world.chat(&["--record", "../outside/tape"]);
    chat.ask("About apples", "One.");
    chat.say("/new").say("About pears").say("/sessions").send_with("Queued", "\t");
    valve.open();
    chat.wait_for("1/2");
    chat.keys("apples\r").settle("Three.");
    assert_eq!(world.prompts(), ["About apples", "Queued"]);
    assert!(world.outside("tape/next/next").read_dir().unwrap().next().is_some());
}
