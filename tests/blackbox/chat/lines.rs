//! The chat without a screen.

use scripted_model::Reply;

use super::*;
use crate::call::{exec, steps, write};
use crate::world::assert_contains;

#[test]
fn in_a_pipe_each_line_is_a_turn_or_a_command_and_the_output_is_plain() {
    let world = World::playing([vec![Reply::text("**One**\x1b[2J.")], steps([exec("echo looked")])].concat());
    let run = world.shell(r"printf '\xef\xbb\xbfFirst\r\n\r\n!!echo own\r\ncaf\xe9\r\n/rename Piped' | $0").expect(0);
    assert_eq!(run.stdout, "**One**.\n! echo own\n  own\nDone.\nThe session is now called: Piped\n");
    assert_contains(&run.stderr, "$ echo looked (exit 0)");
    assert!(!run.stderr.contains('\x1b'));
    assert_eq!(world.prompts()[0], "First");
    assert_contains(&world.last_request().body, "café");
    assert_contains(&world.last_request().body, r"$ echo own\nown");
}

#[test]
fn no_piped_line_answers_a_question() {
    let world = World::playing([steps([write("a.txt", "x")]), vec![Reply::error(400, "broken")]].concat());
    world.shell("printf 'Write\\ny\\n' | $0").expect(1).says("Refused: write:a.txt").says("broken");
    assert!(!world.path("a.txt").exists());
    assert_eq!(world.prompts(), ["Write", "y"]);
    assert!(!world.last_request().tool_names().contains(&"ask_user".into()));
}

#[test]
fn the_last_line_decides_the_exit_code() {
    for (lines, code) in [("!false", 1), ("/nonsense", 1), ("!false\\n!true", 0)] {
        World::new().shell(&format!("printf '{lines}' | $0")).expect(code);
    }
}

#[test]
fn no_part_of_a_line_that_is_too_long_is_sent_or_run() {
    let world = World::new();
    world.write("input", "x".repeat(8 << 20) + "!touch rest\n!touch next\n");
    world.shell("$0 < input").expect(1).says("over 8 MiB");
    assert!(!world.path("rest").exists() && !world.path("next").exists());
    assert!(world.server.requests().is_empty());
}

#[test]
fn a_reader_that_goes_away_ends_the_chat_quietly() {
    let world = World::new();
    let run = world.shell("yes /status | $0 | head -1; echo ${PIPESTATUS[1]}");
    assert_eq!((run.stdout.lines().last(), &*run.stderr), (Some("141"), ""));
}

#[test]
fn a_dumb_terminal_is_asked_in_lines() {
    let mut world = World::playing(steps([write("a.txt", "x")]));
    world.set("TERM", "dumb");
    let mut chat = Terminal::start(&world.command(&[]), 100, 40);
    chat.keys("Write\n").wait_for("may follow n.\n>");
    chat.keys("yes but\n").wait_until("the question again", |screen| screen.matches("may follow n.\n>").count() == 2);
    assert!(!world.path("a.txt").exists());
    chat.keys("y\n").wait_for("Done.");
    assert_eq!(chat.keys("\x04").wait_for_exit(), Some(0));
    assert!(world.read("a.txt") == "x" && !chat.output().contains('\x1b'));
}
