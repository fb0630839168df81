//! Commands in the background.

use std::time::Duration;

use scripted_model::{Reply, Valve};
use serde_json::json;

use super::*;
use crate::call::{Call, exec, steps};
use crate::world::{Sleep, assert_contains};

/// Ends when the test makes the file `go`.
const HELD: &str = "until [ -e go ]; do sleep 0.02; done";

fn background(command: &str) -> Call {
    ("shell_exec", json!({"command": command, "background": true}))
}

#[test]
fn tasks_are_counted_listed_shown_and_stopped() {
    for (flags, columns) in SCREENS.into_iter().zip([80, 40]) {
        let sleeps = [(); 3].map(|()| Sleep::new());
        let first = format!("printf 'on \\033]0;x\\007%s\\n' 8080; {}", sleeps[0]);
        let commands = [first, sleeps[1].to_string(), sleeps[2].to_string()];
        let world =
            World::playing([steps(commands.map(|line| background(&line))), vec![Reply::text("Noted.")]].concat());
        let mut chat = world.chat_in(&[flags, &["--allow-write"]].concat(), columns, 40);
        chat.ask("/tasks", "There are no tasks");
        let screen = chat.ask("Start", "Done.");
        assert_shows(&screen, &["(in the background as task 2)", "3 tasks"]);
        assert!(!screen.contains("stopped") && !screen.contains('✗') && !screen.contains("You will be"), "{screen}");
        sleeps.iter().for_each(Sleep::wait_for_start);

        chat.ask("/tasks 1", "│ on 8080");
        chat.ask("/tasks 2", "It has printed nothing");
        chat.ask("/tasks 9", "There is no task 9");
        chat.ask("/stop it", "Usage: /stop [N|all]");
        assert_shows(&chat.say("/clear").ask("/stop 2", "Task 2 was stopped"), &["2 tasks"]);
        assert_eq!(sleeps.each_ref().map(Sleep::is_running), [true, false, true]);
        assert_shows(&chat.ask("/tasks", "/stop N"), &["1 running", "2 stopped", "3 running"]);
        chat.keep(&format!("tasks-{columns}"));
        chat.ask("/stop 2", "already ended");
        chat.say("/stop").wait_for("Stop a task");
        chat.keys("all\r").wait_for("Task 3 was stopped");
        assert!(!sleeps.iter().any(Sleep::is_running));
        chat.ask("/stop", "No task is running");

        assert_eq!(chat.ask("And now?", "Noted.").matches("was stopped").count(), 3);
        assert_eq!(world.notices().concat().matches("has been stopped").count(), 3);
        assert!(!chat.output().contains("\x1b]0;x"));
    }
}

#[test]
fn an_idle_chat_ignores_a_tasks_output_and_tells_of_its_end_once() {
    for flags in SCREENS {
        let chatty = background("until [ -e go ]; do echo tick; sleep 0.01; done; exit 3");
        let world = World::playing([steps([chatty]), vec![Reply::text("I see.")]].concat());
        let mut chat = world.chat(&[flags, &["--allow-write"]].concat());
        assert_shows(&chat.ask("Start", "Done."), &["1 task"]);
        let written = chat.output();
        std::thread::sleep(Duration::from_millis(600));
        assert_eq!(chat.output(), written);

        world.write("go", "");
        assert!(!chat.wait_for("! Task 1 ended (exit 3): until").contains("· 1 task"));
        assert_eq!(chat.ask("Well?", "I see.").matches("Task 1 ended").count(), 1);
        assert_contains(&world.notices()[0], "has ended with exit code 3");
    }
}

#[test]
fn what_a_task_does_during_a_turn_is_told_between_its_steps() {
    let valve = Valve::default();
    let watched = json!({"command": format!("{HELD}; echo ready $((6*7))"), "background": true, "watch": "ready"});
    let world =
        World::playing([Reply::call("shell_exec", watched), call(exec("true")).behind(&valve), Reply::text("Done.")]);
    let mut chat = world.chat(&["--allow-write"]);
    chat.say("Start").wait_for("· 1 task");
    chat.wait_for("as task 1");
    world.write("go", "");
    chat.wait_until("the task's end", |screen| !screen.contains("· 1 task"));
    valve.open();
    let screen = chat.settle("Done.");
    assert_shows(&screen, &["Task 1 printed watched lines", "ready 42 Task 1 ended (exit 0)"]);
    assert_eq!(screen.matches("Task 1 ended").count(), 1);
}

#[test]
fn a_slow_command_moves_to_the_background_and_a_wait_for_it_streams() {
    let slow = exec("until [ -e go ]; do echo tick $((6*7)); sleep 0.05; done; echo over $((6*8))");
    let wait = ("tool_call", json!({"name": "task", "arguments": {"action": "wait", "id": 1}}));
    let world = World::playing(steps([slow, wait]));
    let mut chat = world.chat(&["--allow-write", "-c", "plugins.shell.foreground_seconds=0.2"]);
    chat.say("Build").wait_until("the wait's output", |screen| {
        screen.split_once("task wait 1").is_some_and(|(_, below)| below.contains("tick 42"))
    });
    world.write("go", "");
    let screen = chat.settle("Done.");
    chat.keep("task-cards");
    assert_shows(&screen, &["(in the background as task 1)", "(exit 0) task", "over 48"]);
    for absent in ["stopped", "✗", "tool_call", "Task 1 ended", "· 1 task"] {
        assert!(!screen.contains(absent), "{absent} is in\n{screen}");
    }
}

#[test]
fn leaving_a_session_stops_its_tasks_and_says_so() {
    let sleep = Sleep::new();
    let world = World::playing([(); 4].map(|()| steps([background(&sleep.to_string())])).concat());
    let (mut chat, said) = (world.chat(&["--allow-write"]), format!("Task 1 was stopped: {sleep}"));
    for command in ["/new", "/resume latest"] {
        chat.say("/clear").ask("Start", "Done.");
        sleep.wait_for_start();
        assert!(!chat.ask(command, &said).contains("· 1 task") && !sleep.is_running());
    }
    chat.wait_for("Done.");
    chat.say("/clear").ask("Start", "Done.");
    chat.keys("\x03").wait_for("Ctrl+C again quits, and stops 1 task");
    assert_eq!(chat.keys("\x04").wait_for_exit(), Some(0));
    assert_shows(&chat.screen(), &[&format!("{said} To resume")]);
    assert!(!sleep.is_running());

    let piped = world.shell(r"printf 'Start\n/tasks\n' | $0 --allow-write").expect(0).says(&said);
    assert_contains(&piped.stdout, "1  running");
}
