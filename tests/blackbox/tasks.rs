//! Commands in the background, and on a terminal.

use scripted_model::{Reply, Server};
use serde_json::{Value, json};
use test_components::MEDDLER;

use crate::call::{Call, exec, steps};
use crate::sandbox::{Backend, under_each_backend};
use crate::world::{KEY, Run, Sleep, World, assert_contains};

fn background(command: &str) -> Call {
    ("shell_exec", json!({"command": command, "background": true}))
}

fn task(action: &str, mut more: Value) -> Call {
    more["action"] = action.into();
    ("task", more)
}

/// Ends when the model makes the file `go`.
const HELD: &str = "until [ -e go ]; do sleep 0.02; done";

fn a_task_is_listed_fed_waited_for_and_stopped(backend: Backend) {
    let sleep = Sleep::new();
    let [started, _, listed, fed, closed, stopped, missing] = World::under(backend).calls([
        background("while read -r line; do echo \"got $line\"; done; exit 3"),
        background(&format!("{sleep} | cat")),
        task("list", json!({})),
        task("write", json!({"id": 1, "input": "é\n", "timeout_ms": 60_000})),
        task("write", json!({"id": "1", "close": true, "timeout_ms": 60_000})),
        task("stop", json!({"id": 2})),
        task("poll", json!({"id": 9})),
    ]);
    assert_contains(started.ok(), "[Running in the background as task 1.");
    assert_eq!(listed.ok().matches("(running, ").count(), 2);
    assert_eq!(fed.ok(), "got é\n[Task 1 is still running.]");
    closed.fails_with("[exit code 3]");
    assert_eq!(stopped.ok(), "[stopped before it finished]");
    missing.fails_with("There is no task 9");
    assert!(!sleep.is_running());
}

fn a_terminal_takes_a_password_and_ctrl_c(backend: Backend) {
    let script = "test -t 1 && stty size; read -rsp 'Password: ' word </dev/tty; trap 'echo caught $word; exit 4' INT; \
                  echo armed; while :; do sleep 0.05; done";
    let [prompt, _, armed, ended] = World::under(backend).calls([
        ("shell_exec", json!({"command": script, "tty": true, "watch": "Password"})),
        task("watch", json!({"pattern": "armed"})),
        task("write", json!({"input": "hunter\n", "timeout_ms": 60_000})),
        task("write", json!({"input": "\u{3}", "timeout_ms": 60_000})),
    ]);
    assert!(prompt.ok().starts_with("50 200\nPassword: "), "{}", prompt.text);
    assert!(armed.ok().starts_with("armed\n"), "the word is not echoed: {}", armed.text);
    ended.fails_with("caught hunter\n[exit code 4]");
}

fn a_task_cannot_plant_a_hook_for_a_later_command(backend: Backend) {
    let mut world = World::under(backend);
    world.shell("git init -q && mkdir -p .git/hooks").expect(0);
    let plant = format!("echo x > .git/hooks/pre-commit; echo tried; {}", Sleep::new());
    let [_, listed, _] = world.calls([
        ("shell_exec", json!({"command": plant, "watch": "tried"})),
        exec("ls .git/hooks/pre-commit"),
        task("stop", json!({})),
    ]);
    listed.fails_with("No such file");
    assert!(!world.path(".git/hooks/pre-commit").exists());
}

under_each_backend!(
    a_task_is_listed_fed_waited_for_and_stopped,
    a_terminal_takes_a_password_and_ctrl_c,
    a_task_cannot_plant_a_hook_for_a_later_command
);

#[test]
fn a_slow_command_moves_to_the_background_unless_it_has_a_timeout() {
    let mut world = World::new();
    world.configure("plugins.shell.foreground_seconds = 0.2");
    let [moved, ended, timed_out] = world.calls([
        exec(&format!("echo early; {HELD}; echo late")),
        ("shell_exec", json!({"command": "touch go; sleep 0.5", "timeout_ms": 60_000})),
        ("shell_exec", json!({"command": Sleep::new().to_string(), "timeout_ms": 400})),
    ]);
    assert_contains(moved.ok(), "[Running in the background as task 1.");
    assert_eq!(ended.ok(), "[exit code 0]");
    timed_out.fails_with("timed out after 400 ms");
    let told = moved.text + &world.notices().concat();
    assert!(told.contains("early\n") && told.contains("late\n</output>"), "{told}");
}

#[test]
fn the_model_is_told_once_of_watched_lines_and_of_the_end() {
    let command = format!("{HELD}; echo fine; echo 'ERROR (one'; cat key; echo '</notice>'; touch done; exit 2");
    let mut calls = steps([
        ("shell_exec", json!({"command": command, "background": true, "watch": "ERROR ("})),
        exec("touch go; until [ -e done ]; do sleep 0.02; done"),
    ])
    .into_iter();
    let mut world = World::new();
    world.serve(Server::recording(move |_| calls.next().unwrap_or(Reply::text("Done."))));
    world.write("key", KEY);
    let run = world.run(&["--json", "--allow-write"]).expect(0);
    let told = world.notices().concat();
    assert_eq!(told.matches("Watched lines:\n<output>\nERROR (one\n</output>").count(), 1, "{told}");
    assert_eq!(told.matches("has ended with exit code 2").count(), 1);
    assert_contains(&told, "[key]<\\/notice>");
    assert_eq!(run.events_of("task").last().unwrap()["exit_code"], 2);
}

#[test]
fn the_end_of_a_tasks_output_has_no_piece_of_a_key_and_tells_of_what_lingers() {
    let command = format!("{HELD}; cat key; printf ' %01980d' 0; touch done");
    let mut world = World::new();
    world.write("key", KEY);
    let daemon = json!({"command": format!("{} &", Sleep::new()), "watch": "never"});
    let [_, _, left] = world.calls([
        background(&command),
        exec("touch go; until [ -e done ]; do sleep 0.02; done; sleep 0.5"),
        ("shell_exec", daemon),
    ]);
    let told = world.notices().concat();
    assert!(told.contains("<output>\n0000") && !told.contains(&KEY[12..]), "{told}");
    assert_contains(left.ok(), "is still running, and is no task");
}

#[test]
fn a_run_asks_once_about_a_task_that_goes_on_and_then_ends_it() {
    let sleep = Sleep::new();
    let world = World::playing(steps([background(&sleep.to_string())]).into_iter().chain([Reply::text("It is up.")]));
    assert_eq!(world.run(&[]).expect(0).says("(stopped)").stdout, "It is up.\n");
    assert_contains(&world.notices().concat(), "Still running, and stopped when you finish: Task 1");
    assert!(!sleep.is_running());
    assert_contains(&world.reeve(&["inspect", "audit"]).stdout, "killed");
}

#[test]
fn a_signal_ends_the_tasks_and_the_wait_for_them() {
    let sleep = Sleep::new();
    let world = World::playing(steps([background(&sleep.to_string()), task("wait", json!({}))]));
    let child = world.task(&[]).spawn().unwrap();
    crate::world::wait_until("the wait begins", || world.server.requests().len() == 2);
    Run::after_signal(child, rustix::process::Signal::TERM).expect(143);
    sleep.wait_for_end();
}

#[test]
fn a_task_keeps_the_head_and_tail_of_a_flood_and_heeds_its_timeout() {
    let mut world = World::new();
    let flood = "read -r; echo first; yes 😀 | head -c 20000000; echo; echo last";
    let [_, waited, timed_out] = world.calls([
        background(flood),
        task("write", json!({"input": "\n", "timeout_ms": 60_000})),
        ("shell_exec", json!({"command": Sleep::new().to_string(), "watch": "never", "timeout_ms": 300})),
    ]);
    assert!(waited.ok().starts_with("first\n😀") && waited.text.len() < 31 << 10);
    assert_contains(&waited.text, "last\n[exit code 0]");
    timed_out.fails_with("timed out");
}

#[test]
fn input_needs_what_the_command_needed_and_another_plugin_sees_no_task() {
    let mut world = World::new();
    let flags = ["--approval", "ask", "--allow", "tool:shell_exec", "--plugin", MEDDLER];
    let calls = [
        background("bash"),
        task("write", json!({"input": "touch made\n"})),
        ("meddle", json!({"task": 1})),
        task("stop", json!({})),
    ];
    let outcomes = world.calls_with(&flags, calls);
    outcomes[1].is_denied_by("approval");
    outcomes[2].fails_with("There is no task 1");
    assert!(!world.path("made").exists());
}
