use rustix::process::Signal;
use scripted_model::Reply;
use serde_json::{Value, json};

use super::{brief, overloaded, spans};
use crate::agents::{MAIN, agent, then};
use crate::call::{edit, exec, read, remove, steps, write};
use crate::hooks::hook;
use crate::world::{KEY, Run, Sleep, World, assert_contains};

fn end(span: &Value) -> i64 {
    span["start_ms"].as_i64().unwrap() + span["duration_ms"].as_i64().unwrap()
}

#[test]
fn a_turn_is_told_in_order_with_its_retries_effects_refusals_and_checks() {
    let work = steps([write("a.txt", "one\n"), write("secret.txt", "x"), exec("sleep 0.2; exit 3")]);
    let mut world = World::playing([vec![overloaded()], work, steps([write("ok", "")])].concat());
    let flags = ["--allow-write", "--deny", "write:secret.txt", "--verify", "test -e ok"];
    world.set("REEVE_PROVIDERS__TEST__MODELS__MODEL__PRICE", "{ input = 1000, output = 0 }");
    let result = world.run(&[&["--json"], &flags[..]].concat()).expect(0).result();

    let trace = world.traced("latest", &[]);
    let all = trace["spans"].as_array().unwrap();
    let expected = "context ok, prompt ok, model failed, model ok, tool ok, files ok, model ok, tool failed, refusal failed, \
        model ok, tool failed, command failed, model ok, check failed, command failed, notice ok, \
        model ok, tool ok, files ok, model ok, check ok, command ok";
    // A check and its command may begin in the same millisecond.
    let (mut found, mut expected) = (brief(all, &["kind", "state"]), Vec::from_iter(expected.split(", ")));
    let is_ordered = |item: &&str| !item.starts_with("command");
    assert!(
        found.iter().map(String::as_str).filter(is_ordered).eq(expected.iter().copied().filter(is_ordered)),
        "{found:?}"
    );
    found.sort();
    expected.sort_unstable();
    assert_eq!(found, expected);

    let (tools, commands, checks) = (spans(&trace, "tool"), spans(&trace, "command"), spans(&trace, "check"));
    assert_eq!(brief(commands.clone(), &["parent"]), brief([tools[2], checks[0], checks[1]], &["id"]));
    assert_eq!(brief(spans(&trace, "refusal"), &["capability", "by"]), ["write:secret.txt rule"]);
    assert_eq!(spans(&trace, "refusal")[0]["parent"], tools[1]["id"]);
    assert_eq!(brief(checks, &["check", "sent_back"]), ["verify true", "verify false"]);
    assert!(tools[2]["duration_ms"].as_u64() >= Some(200) && commands[0]["duration_ms"].as_u64() >= Some(200));
    assert!(end(tools[2]) <= spans(&trace, "model")[4]["start_ms"].as_i64().unwrap() + 1);
    assert_contains(spans(&trace, "model")[0]["error"].as_str().unwrap(), "answered 503: overloaded");

    let totals = &trace["totals"];
    assert_eq!(brief([totals], &["requests", "failed_requests", "tool_calls", "refusals"]), ["7 1 4 1"]);
    assert_eq!(
        brief([totals], &["input", "cached", "output"]),
        brief([&result["usage"]], &["input", "cached", "output"])
    );
    assert_eq!((&totals["cost"], &result["cost"]), (&json!(0.6), &json!(0.6)));

    let text = world.inspected(&["trace", "latest"]);
    for line in ["7 requests (1 failed), 4 tool calls (2 failed), 1 refusal", "$0.6000", "✗ sleep 0.2; exit 3 · exit 3"]
    {
        assert_contains(&text, line);
    }
    let sent = world.last_request().json().to_string();
    assert!(!sent.contains("overloaded") && !sent.contains("duration_ms"), "none of this is for the model");
}

#[test]
fn no_part_of_a_command_is_hidden_by_a_line_break_or_an_escape_sequence() {
    let world = World::playing(steps([exec("echo a\nrm -f b"), exec("echo '\x1b]x'; rm -f c; echo '\x07'")]));
    world.run(&["--allow-write"]).expect(0);
    let text = world.inspected(&["trace", "latest"]);
    assert_contains(&text, r"echo a\nrm -f b · exit 0");
    assert_contains(&text, r"echo '\u{1b}]x'; rm -f c; echo '\u{7}' · exit 0");
}

#[test]
fn nudges_schema_checks_and_hooks_are_in_it() {
    let answers = vec![Reply::text("It is done."), Reply::text("{}")];
    let mut world = World::playing([steps([write("a.py", "x = 1\n"), read("a.py")]), answers].concat());
    world.set("REEVE_NUDGE", "");
    world.trust_hooks(&[hook("no-reads", "pre_tool_use", "file_read", "echo no >&2; exit 2")]);
    world.write("schema.json", r#"{"type": "object"}"#);
    let nudges = world.run(&["--json", "--allow-write", "--output-schema", "schema.json"]).expect(0).events_of("nudge");

    let trace = world.traced("latest", &[]);
    assert!(!nudges.is_empty());
    assert_eq!(
        brief(spans(&trace, "nudge"), &["rule", "text", "sent_back"]),
        brief(&nudges, &["rule", "evidence", "sent_back"])
    );
    assert_eq!(brief(spans(&trace, "check"), &["check", "state"]), ["schema failed", "schema ok"]);
    assert_eq!(brief(spans(&trace, "hook"), &["event", "outcome", "turn"]), ["pre_tool_use denied 1"]);
    assert_eq!(brief(spans(&trace, "refusal"), &["capability", "by"]), ["tool:file_read hook"]);
}

#[test]
fn diffs_are_of_what_was_written_then_and_hold_no_key() {
    let mut world = World::new();
    world.write("a.txt", format!("key = {KEY}\nold\n"));
    world.write("big.txt", "line\n".repeat(300_000) + "end\n");
    world.write("gone.txt", "bye\n");
    let changes =
        [edit("a.txt", "old", "new"), edit("big.txt", "end", "END"), write("sub/b.txt", "b\n"), remove("gone.txt")];
    world.calls_with(&["--allow-write"], [read("a.txt"), read("big.txt"), read("gone.txt")].into_iter().chain(changes));
    world.write("a.txt", "later\n");

    let trace = world.traced("latest", &[]);
    let files = spans(&trace, "files").into_iter().flat_map(|span| span["files"].as_array().unwrap());
    let expected = [
        "changed a.txt @@ -1,2 +1,2 @@\n key = [key]\n-old\n+new\n null",
        "changed big.txt null the file is too large",
        "created sub/b.txt @@ -0,0 +1 @@\n+b\n null",
        "removed gone.txt @@ -1 +0,0 @@\n-bye\n null",
    ];
    assert_eq!(brief(files, &["change", "path", "diff", "no_diff"]), expected);
    assert!(!trace.to_string().contains(KEY));
}

#[test]
fn a_sub_agents_work_is_part_of_the_turn_and_has_a_trace_of_its_own() {
    let mut world = World::new();
    let work = then([write("a.txt", "a\n"), write("no.txt", "")], "Written.");
    world.cast([(MAIN, then([agent("worker", "Write.")], "Done.")), ("Write.", work)]);
    let result = world.run(&["--json", "--allow-write", "--deny", "write:no.txt"]).expect(0).result();

    let trace = world.traced("latest", &["--turn", "1"]);
    assert_eq!(brief([&trace["totals"]], &["requests", "refusals"]), ["5 1"]);
    assert_eq!(trace["totals"]["input"], result["usage"]["input"]);
    let (theirs, files) = (spans(&trace, "tool")[1], spans(&trace, "files")[0]);
    assert_eq!((&theirs["parent"], &files["parent"]), (&spans(&trace, "agent")[0]["id"], &theirs["id"]));
    assert_eq!(brief([theirs, files], &["agent", "turn"]), ["1 1", "1 1"]);

    let own = world.traced(trace["agents"][0]["session"].as_str().unwrap(), &[]);
    assert_eq!((&own["totals"]["requests"], spans(&own, "files")), (&json!(3), vec![files]));
    let fork = world.reeve(&["session", "fork", "latest"]).expect(0).stdout;
    let copy = world.traced(fork.trim(), &[]);
    assert_eq!((&copy["totals"]["input"], &copy["turns"][0]["inherited"]), (&result["usage"]["input"], &json!(true)));
}

#[test]
fn a_session_is_traced_while_it_runs_and_after_it_is_killed() {
    let sleep = Sleep::new();
    let world = World::playing(steps([exec(&sleep.to_string())]));
    let child = world.task(&["--allow-write"]).spawn().unwrap();
    sleep.wait_for_start();
    let states = |trace: &Value| {
        brief([&trace["turns"][0], spans(trace, "tool")[0], spans(trace, "command")[0]], &["state"]).join(" ")
    };
    let live = world.traced("latest", &[]);
    assert_eq!((&live["running"], states(&live)), (&json!(true), "running running running".into()));

    Run::after_signal(child, Signal::KILL);
    sleep.wait_for_end();
    let dead = world.traced("latest", &[]);
    assert_eq!(states(&dead), "interrupted interrupted interrupted");
    world.run(&["--continue"]).expect(0);
    let resumed = world.traced("latest", &["--turn", "1"]);
    assert_eq!((states(&resumed), &resumed["turns"]), (states(&dead), &dead["turns"]));
    assert_eq!(brief(spans(&resumed, "tool"), &["id"]), brief(spans(&live, "tool"), &["id"]));
}

#[test]
fn one_turn_can_be_asked_for_and_a_wrong_request_says_what_there_is() {
    let world = World::playing([Reply::text("One."), Reply::text("Two.")]);
    world.reeve(&["inspect", "trace", "nothing"]).expect(4).says("there is no session `nothing`");
    assert!(!world.home("reeve.db").exists());
    world.reeve(&["run", "a\x1b[2Jb\nTurn 9"]).expect(0);
    world.run(&["--continue"]).expect(0);

    let second = world.traced("latest", &["--turn", "2"]);
    assert_eq!(brief(second["spans"].as_array().unwrap(), &["turn", "text"]), ["2 Do it.", "2 Two."]);
    assert_eq!(second["totals"]["requests"], 1);
    let text = world.inspected(&["trace", "latest"]);
    assert!(!text.contains('\x1b') && !text.contains("Turn 9"), "{text}");
    for turn in ["0", "3"] {
        world.reeve(&["inspect", "trace", "latest", "--turn", turn]).expect(2).says("it has turns 1 to 2");
    }
    world.reeve(&["inspect", "trace", "latest", "--no-reasoning"]).expect(2).says("--transcript");
    world.reeve(&["inspect", "trace", "latest", "--json", "-o", "x"]).expect(2);
}
