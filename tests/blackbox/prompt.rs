//! How the prompt, attachments, instructions and project rules reach the model.

use std::io::Write;
use std::process::Stdio;

use scripted_model::Reply;

use crate::world::{Run, World, assert_contains};

fn world() -> World {
    World::playing(vec![Reply::text("Done."); 4])
}

fn last_prompt(world: &World) -> String {
    world.last_request().contents("user").pop().unwrap()
}

#[test]
fn the_prompt_is_an_argument_a_flag_or_standard_input() {
    let world = world();
    for script in
        ["$0 run --prompt '- é'", "$0 run -- '- é'", "echo '- é' | $0 run", r"printf '\xff\xfe-\0 \0\xe9\0' | $0 run -"]
    {
        world.shell(script).expect(0);
        assert_eq!(last_prompt(&world), "- é", "{script}");
    }
}

#[test]
fn an_open_silent_pipe_is_read_only_when_asked_for() {
    let world = world();
    let mut ignoring = world.task(&[]).stdin(Stdio::piped()).spawn().unwrap();
    let _open = ignoring.stdin.take();
    assert_eq!(Run::wait(ignoring).expect(0).stderr, "");

    let mut reading = world.command(&["run", "-"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut stdin = reading.stdin.take().unwrap();
    stdin.write_all(b"first line\n").unwrap();
    world.run(&[]).expect(0);
    assert_eq!(world.server.requests().len(), 2, "it waits for the end of its input");
    stdin.write_all(b"second line\n").unwrap();
    drop(stdin);
    Run::wait(reading).expect(0);
    assert_eq!(last_prompt(&world), "first line\nsecond line");
}

#[test]
fn piped_data_that_is_left_unread_gets_a_warning() {
    let world = world();
    world.shell("echo a diff | $0 run Review").expect(0).says("add `-f -`");
    assert_eq!(last_prompt(&world), "Review");
}

#[test]
fn attachments_follow_the_prompt() {
    let world = world();
    world.write("notes \"1\".txt", b"\xef\xbb\xbfa note\n");
    world.shell("echo a diff | $0 run -f - -f notes* Review").expect(0);
    assert_eq!(
        last_prompt(&world),
        "Review\n\n<attachment name=\"standard input\">\na diff\n</attachment>\n\n\
         <attachment name=\"notes \\\"1\\\".txt\">\na note\n</attachment>"
    );
}

#[test]
fn bad_usage_is_exit_2_and_makes_no_session() {
    let world = world();
    for (arguments, problem) in [
        ("-f -", "only once"),
        ("go -f - -f -", "only once"),
        ("", "the prompt is empty"),
        ("go --prompt go", "cannot be used with"),
        ("go -f missing", "cannot read missing"),
        ("go -f /bin/sh", "is binary"),
        ("go -f /dev/zero", "is over 8 MiB"),
        ("go -w missing", "missing cannot be the workspace"),
        ("go --timeout soon", "such as 90s"),
        ("go --continue --ephemeral", "cannot be used with"),
        ("go --output-last-message missing/file", "cannot write the last message"),
    ] {
        assert_eq!(world.shell(&format!("$0 run {arguments}")).expect(2).says(problem).stdout, "");
    }
    assert!(world.server.requests().is_empty() && !world.home("reeve.db").exists());
}

#[test]
fn rules_and_instructions_reach_the_model_from_anywhere_in_the_repository() {
    let world = world();
    world.write("AGENTS.md", b"\xff\xfeT\0a\0b\0s\0\r\0\n\0!\0");
    world.shell("git init -q; mkdir sub; cd sub; $0 run go --instructions 'Answer in French.'").expect(0);
    let request = world.last_request();
    assert!(request.contents("system")[0].ends_with("Answer in French."));
    for expected in
        ["<rules>\nTabs\n!\n</rules>", &format!("Workspace: {} (a git", world.path("").display()), "its folder sub."]
    {
        assert_contains(&request.contents("user")[0], expected);
    }
}

#[test]
fn rules_that_are_cut_or_link_outside_are_announced() {
    let world = world();
    world.write("AGENTS.md", "é".repeat(50_000));
    world.run(&[]).expect(0).says("AGENTS.md is over 64 KiB");
    assert_contains(&world.last_request().body, "é\\n[Cut for length. Read the rest of AGENTS.md");

    world.shell("echo classified > ../outside/secret; ln -sf ../outside/secret AGENTS.md").expect(0);
    world.run(&[]).expect(0).says("AGENTS.md was not sent");
    assert!(!world.last_request().body.contains("classified"));
}

#[test]
fn the_model_is_told_the_local_date() {
    // A day and more lies between these two.
    for zone in [None, Some("AAA-14"), Some("BBB12")] {
        let mut world = World::playing([Reply::text("Done.")]);
        zone.inspect(|zone| world.set("TZ", zone));
        let today = || format!("Date: {}", world.shell("date +%F").stdout);
        let before = today();
        world.run(&[]).expect(0);
        let told = world.last_request().contents("user").concat();
        assert!(told.contains(&before) || told.contains(&today()), "{before} is not in {told}");
    }
}
