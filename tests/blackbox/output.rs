//! What scripts and people see.

use std::fs;
use std::io::{BufRead, BufReader, Read};

use scripted_model::Reply;
use serde_json::json;
use test_components::PROBE;

use crate::world::{Run, Sleep, World, assert_contains};

fn small_task() -> World {
    let calls = [("file_read", json!({"file_path": "a"})), ("file_remove", json!({"file_path": "a"}))];
    let answer = [json!({"reasoning": "Hm."}), json!({"content": "All "}), json!({"content": "done."})];
    let world = World::playing([Reply::calls(calls).saying("Looking."), Reply::deltas(answer, "stop")]);
    world.write("a", "text\n");
    world
}

#[test]
fn text_mode_has_the_answer_alone_on_stdout() {
    let world = small_task();
    let run = world.run(&["--output-last-message", "../outside/answer"]).expect(0);
    assert_eq!(run.stdout, "All done.\n");
    assert_eq!(
        run.stderr,
        "Looking.\n✓ Read a (1 line)\nrefused: write:** for file-edit; to allow it, run again with --allow-write\n\
         ✗ file_remove: Not allowed to use this tool: this run is read-only. Describe the change in your answer instead.\n"
    );
    assert_eq!(fs::read_to_string(world.outside("answer")).unwrap(), "All done.");
}

#[test]
fn stream_json_tells_the_whole_turn() {
    let run = small_task().run(&["--output-format", "stream-json", "--session-id", "one"]).expect(0);
    let (events, calls) = (run.events(), run.events_of("tool_call"));
    let kinds: Vec<&str> = events.iter().map(|event| event["type"].as_str().unwrap()).collect();
    assert_eq!(
        kinds.join(" "),
        "session text usage tool_call tool_result tool_call denied tool_result reasoning text text usage result"
    );
    assert_eq!(
        events[0],
        json!({"type": "session", "id": "one", "schema_version": 1, "model": "test/model", "sandbox": "bubblewrap"})
    );
    assert_eq!((&calls[0]["name"], &calls[0]["arguments"]), (&json!("file_read"), &json!({"file_path": "a"})));
    let denial = json!({"id": calls[1]["id"], "plugin": "file-edit", "capability": "write:**", "by": "mode", "remedy": "run again with --allow-write"});
    assert_eq!(
        run.result(),
        json!({
            "type": "result", "session": "one", "status": "done", "text": "All done.", "cost": null,
            "usage": {"input": 200, "cached": 80, "output": 20}, "denials": [denial], "changed_files": [],
        })
    );
    assert_eq!(run.stderr, "");
}

#[test]
fn a_terminal_gets_a_spinner_and_a_line_for_each_call() {
    let world = World::playing([Reply::call("shell_exec", json!({"command": "sleep 0.3"})), Reply::text("Done.")]);
    let (mut controller, terminal) = emulator::pair();
    let child = world.task(&[]).env("TERM", "xterm").stderr(terminal).spawn().unwrap();
    let mut screen = Vec::new();
    // A terminal ends with an error, once the program has closed its side.
    controller.read_to_end(&mut screen).unwrap_err();
    assert_eq!(Run::wait(child).expect(0).stdout, "Done.\n");
    let screen = String::from_utf8(screen).unwrap();
    for expected in ["Waiting for the model", "shell_exec sleep 0.3", "\x1b[32m✓ \x1b[0m$ sleep 0.3 (exit 0)\r\n"] {
        assert_contains(&screen, expected);
    }
    assert!(screen.ends_with("\x1b[2K"), "the spinner is cleared: {screen:?}");
}

#[test]
fn no_control_sequence_from_a_model_a_tool_or_a_server_is_printed() {
    let hostile = "a\x1b[2J\x1b]0;title\x07\u{9b}\rb";
    let script = || {
        let calls = [
            ("misbehave", json!({"how": "escapes"})),
            ("file_read", json!({"path": format!("../{hostile}")})),
            (hostile, json!({})),
        ];
        [
            Reply::error(500, hostile).with_header("retry-after", "0"),
            Reply::calls(calls).saying(hostile),
            Reply::text(hostile),
        ]
    };
    let world = World::playing(script().into_iter().chain(script()));
    let text = world.reeve(&["run", hostile, "--plugin", PROBE]).expect(0).says("✓ title\n");
    let json = world.run(&["--json", "--plugin", PROBE]).expect(0);
    assert_eq!((text.stdout.as_str(), &json.result()["text"]), ("ab\n", &json!(hostile)));
    for printed in [text.stderr, json.stdout, world.reeve(&["session", "list"]).stdout] {
        assert!(!printed.contains(|character: char| character.is_control() && character != '\n'), "{printed:?}");
    }
}

#[test]
fn a_reader_that_leaves_ends_the_run_quietly_with_the_session_saved() {
    let sleep = Sleep::new();
    let world = World::playing([
        Reply::call("shell_exec", json!({"command": format!("{sleep} | cat")})),
        Reply::text("Resumed."),
    ]);
    let mut child = world.task(&["--json"]).spawn().unwrap();
    let mut reader = BufReader::new(child.stdout.take().unwrap());
    reader.read_line(&mut String::new()).unwrap();
    sleep.wait_for_start();
    drop(reader);
    assert_eq!(Run::wait(child).expect(141).stderr, "");
    sleep.wait_for_end();
    world.run(&["--continue"]).expect(0);
    assert_eq!(world.last_request().contents("tool"), ["[interrupted before it finished]"]);
}

#[test]
fn an_answer_that_head_cuts_short_is_no_error_but_a_full_disk_is() {
    let world = World::playing([Reply::text(&"line\n".repeat(100_000)), Reply::text("Lost."), Reply::text("Lost.")]);
    let run = world.shell("set -o pipefail; $0 run go | head -1").expect(0);
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("line\n", ""));
    world.shell("$0 run go > /dev/full").expect(1).says("cannot write the output");
    world.shell("$0 run go --json > /dev/full").expect(1).says("cannot write the output");
}

#[test]
fn the_last_message_file_is_never_stale_and_cannot_be_redirected() {
    let plant = Reply::call("shell_exec", json!({"command": "ln -sf ../outside/victim answer"}));
    let world = World::playing([Reply::error(400, "no"), plant, Reply::text("Payload.")]);
    world.write("answer", "from an earlier run");
    world.run(&["--output-last-message", "answer"]).expect(1);
    assert_eq!(world.read("answer"), "");
    world.run(&["--output-last-message", "answer", "--allow-write"]).expect(1).says("became a link");
    assert!(!world.outside("victim").exists());
}

#[test]
fn a_signal_ends_a_run_whose_reader_is_stuck() {
    let world = World::playing([Reply::text(&"line\n".repeat(100_000))]);
    let mut child = world.task(&[]).spawn().unwrap();
    let mut stdout = child.stdout.take().unwrap();
    stdout.read_exact(&mut [0]).unwrap();
    Run::after_signal(child, rustix::process::Signal::TERM).expect(143);
}
