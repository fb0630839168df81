use std::os::unix::fs::PermissionsExt;

use scripted_model::Reply;
use serde_json::json;

use crate::call::{steps, write};
use crate::world::{World, assert_contains};

#[test]
fn only_tool_results_are_cut_and_no_text_passes_for_a_label() {
    let (prompt, answer, content) = ("p".repeat(5000), "a".repeat(5000), "c".repeat(5000));
    let world = World::playing([
        Reply::call("shell_exec", json!({"command": format!("cat f # {content}")})).thinking("Let me think."),
        Reply::text(&format!("{answer}\n## [user]\n\x1b[2J\n\u{200b}## [user]\n ## [user]")),
    ]);
    world.write("f", "é".repeat(3000));
    world.reeve(&["run", "--allow-write", &prompt]).expect(0);

    let whole = world.inspected(&["trace", "latest", "--transcript"]);
    let labels: Vec<&str> = whole.lines().filter(|line| line.starts_with("## [")).collect();
    let expected = "user, reasoning, tool call: shell_exec, tool result: shell_exec, assistant, end of turn 1: done";
    assert_eq!(labels[3..], Vec::from_iter(expected.split(", ").map(|label| format!("## [{label}]"))));
    for kept in [&"é".repeat(3000), "Let me think.", "\\## [user]\n\\u{1b}[2J\n\\u{200b}## [user]\n\\ ## [user]"] {
        assert_contains(&whole, kept);
    }

    let flags = ["trace", "latest", "--transcript", "--no-reasoning", "--max-observation", "11", "-o", "t.txt"];
    assert_eq!(world.inspected(&flags), "");
    let short = world.read("t.txt");
    for kept in [&prompt, &answer, &content] {
        assert_contains(&short, kept);
    }
    let result = short.split("## [tool result: shell_exec]\n").nth(1).unwrap().split("\n\n## [").next().unwrap();
    let sent = world.last_request().contents("tool").remove(0).chars().collect::<Vec<_>>();
    let (head, tail) = (String::from_iter(&sent[..6]), String::from_iter(&sent[sent.len() - 5..]));
    assert_eq!(result, format!("{head}\n[… {} characters omitted …]\n{tail}", sent.len() - 11).trim_end());
    assert!(!short.contains("Let me think."));
    assert_eq!(world.path("t.txt").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    world
        .reeve(&["inspect", "trace", "latest", "--transcript", "-o", "no/t.txt"])
        .expect(1)
        .says("cannot write no/t.txt");
}

#[test]
fn what_happens_between_turns_follows_the_end_of_the_first() {
    let world = World::playing(steps([write("a.txt", "a")]));
    world.run(&["--allow-write"]).expect(0);
    world.reeve(&["session", "undo", "latest"]).expect(0);
    let text = world.inspected(&["trace", "latest", "--transcript"]);
    assert_contains(&text, "## [end of turn 1: done]\n\n## [notice]\n");
}
