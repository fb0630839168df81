//! The audit trail.

use std::fs;

use scripted_model::{Reply, Server};
use serde_json::{Value, json};

use crate::call::{exec, grep, read, steps, write};
use crate::terminal::User;
use crate::world::{KEY, Run, World, assert_contains};

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn trail(world: &World, session: &[&str]) -> Vec<Value> {
    lines(&world.reeve(&[&["inspect", "audit", "--json"], session].concat()).expect(0).stdout)
}

fn summary(record: &Value) -> String {
    ["plugin", "capability", "outcome", "by"].map(|field| record[field].as_str().unwrap_or("-")).join(" | ")
}

#[test]
fn every_effect_refusal_and_model_request_is_recorded_with_who_decided() {
    let calls = [read("a"), grep("x"), write("b", ""), exec("exit 3"), read("../outside/x"), write("c", "")];
    let world = World::playing([Reply::calls(calls), Reply::text("Done.")]);
    world.write("a", "x\n".repeat(500_000));
    let mut user = User::starting(world.task(&["--approval", "ask", "--allow", "run:exit", "--session-id", "one"]));
    user.answers("y");
    user.answers("n");
    user.finish().expect(0);

    let records = trail(&world, &["one"]);
    let mut summaries: Vec<String> = records.iter().map(summary).collect();
    // The two reads ran side by side.
    summaries[1..3].sort();
    assert_eq!(
        summaries,
        [
            "openai-chat | provider | status 200 | grant",
            "file-read | read:a | done | mode",
            "file-search | read:. | searched | mode",
            "file-edit | read:b | failed | mode",
            "file-edit | write:b | done | user",
            "shell | run:exit 3 | exit 3 | rule",
            "file-read | read:OUTSIDE/x | denied | workspace",
            "file-edit | read:c | failed | mode",
            "file-edit | write:c | denied | user",
            "openai-chat | provider | status 200 | grant",
        ]
        .map(|line| line.replace("OUTSIDE", &world.outside("").display().to_string()))
    );
    let (record, identity) = (&records[4], world.shell("uname -n; id -un").stdout);
    assert_eq!(format!("{}\n{}\n", record["machine"].as_str().unwrap(), record["user"].as_str().unwrap()), identity);
    assert_eq!(
        [&record["version"], &record["session"], &record["workspace"], &record["target"]],
        [&json!(1), &json!("one"), &json!(world.path("")), &json!(world.path("b"))]
    );
    assert_eq!(record["digest"], format!("sha256:{}", reeve_builtins::plugins().unwrap()[1].digest));
    assert!(record["time"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok());
    assert_eq!(records[0]["target"], format!("test/model at {}", world.server.base_url()));
    assert!(!json!(records).to_string().contains(KEY));
}

#[test]
fn the_trail_covers_ephemeral_runs_and_outlives_deleted_sessions() {
    let mut world = World::new();
    world.calls_with(&["--session-id", "stored"], [exec("true\n\x1b[2J# two")]);
    world.calls_with(&["--session-id", "fleeting", "--ephemeral"], [exec("false")]);
    world.reeve(&["session", "delete", "stored"]).expect(0);
    assert_eq!([&["stored"][..], &["flee"], &[]].map(|session| trail(&world, session).len()), [3, 3, 6]);
    let text = world.reeve(&["inspect", "audit", "stored"]).expect(0).stdout;
    assert_eq!(text.lines().count(), 3);
    assert_contains(&text, r"run true\n\u{1b}[2J# two");
    world.reeve(&["inspect", "audit", "unknown"]).expect(4);
}

#[test]
fn a_sink_gets_a_line_before_an_effect_and_one_after_and_no_tool_can_change_it() {
    let mut world = World::new();
    let policy = world.policy("[audit]\nsink = '../work/audit.jsonl'");
    let outcomes = world
        .calls_with(&[&policy[..], &["--allow-write"]].concat(), [exec("rm audit.jsonl"), write("audit.jsonl", "")]);
    assert!(outcomes[0].is_error);
    outcomes[1].is_denied_by("protection");
    let records = lines(&world.read("audit.jsonl"));
    assert_eq!(
        [&records[2], &records[3]].map(summary),
        ["started", "exit 1"].map(|outcome| format!("shell | run:rm audit.jsonl | {outcome} | mode"))
    );
    assert_eq!((&records[2]["id"], &records[2]["version"]), (&records[3]["id"], &json!(1)));
}

#[test]
fn syslog_gets_the_same_lines() {
    let world = World::playing(steps([]));
    let socket = std::os::unix::net::UnixDatagram::bind(world.outside("log")).unwrap();
    // The test's own socket stands in for the machine's.
    let log = world.outside("log").display().to_string();
    let machine =
        ["--bind", "/", "/", "--dev", "/dev", "--bind", &log, "/dev/log", env!("CARGO_BIN_EXE_reeve"), "run", "go"];
    Run::of(world.program("bwrap", &machine).args(world.policy("audit = { sink = 'syslog', required = true }")))
        .expect(0);
    let mut datagram = [0; 4096];
    socket.set_nonblocking(true).unwrap();
    let length = socket.recv(&mut datagram).unwrap();
    let (header, line) = std::str::from_utf8(&datagram[..length]).unwrap().split_once("]: ").unwrap();
    assert!(header.starts_with("<86>reeve["));
    assert_eq!(summary(&lines(line)[0]), "openai-chat | provider | started | grant");
}

#[test]
fn without_a_required_record_the_effect_does_not_happen() {
    let mut world = World::new();
    world.write("secret", "classified");
    let sink = world.outside("audit.jsonl");
    world.serve(Server::responding(move |_| {
        fs::remove_file(&sink).and_then(|()| fs::create_dir(&sink)).unwrap();
        Reply::calls([write("a", ""), exec("touch b"), read("secret")])
    }));
    let policy = world.policy("[audit]\nsink = 'audit.jsonl'\nrequired = true");
    let run = world
        .run(&[&policy[..], &["--allow-write", "--json"]].concat())
        .expect(1)
        .says("the policy requires an audit record");
    assert!(
        run.events_of("tool_result").iter().all(|result| result["is_error"] == true)
            && !run.stdout.contains("classified")
    );
    assert!(run.events_of("denied").iter().all(|denial| denial["by"] == "audit"));
    assert_eq!((world.shell("ls").stdout.as_str(), world.server.timings().len()), ("secret\n", 1));
    assert_eq!(summary(&trail(&world, &[]).pop().unwrap()), "openai-chat | provider | denied | audit");

    world.script(steps([write("a", "")]));
    let run = world.run(&[&world.policy("[audit]\nsink = 'audit.jsonl'")[..], &["--allow-write"]].concat()).expect(0);
    assert_eq!((run.stderr.matches("audit records are being lost").count(), world.path("a").exists()), (1, true));
}
