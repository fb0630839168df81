//! The logs in the home, and `REEVE_DEBUG`.

use std::collections::BTreeSet;
use std::fs;

use emulator::Terminal;
use scripted_model::{Reply, Server};
use serde_json::{Value, json};
use test_components::PROBE;

use crate::acp::rpc::Rpc;
use crate::agents::{MAIN, agent, then};
use crate::call::{exec, read, steps, write};
use crate::hooks::hook;
use crate::world::{KEY, Run, World, assert_contains};

impl World {
    pub fn log(&self) -> String {
        fs::read_to_string(self.home("logs/reeve.log")).unwrap()
    }

    fn log_files(&self) -> Vec<String> {
        let mut paths = Vec::from_iter(fs::read_dir(self.home("logs")).unwrap().map(|file| file.unwrap().path()));
        paths.sort();
        paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
    }
}

/// The line must be one whole record. Gives its level, and all after its process.
#[track_caller]
fn record(line: &str) -> (&str, &str) {
    let [time, level, rest] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
    assert!(time.parse::<reeve_engine::Timestamp>().is_ok() && line.matches("pid=").count() == 1, "{line}");
    assert!(!line.contains(|letter: char| letter.is_control() || letter == '\u{2028}'), "{line:?}");
    (level, rest.strip_prefix("pid=").unwrap().trim_start_matches(|letter: char| letter.is_ascii_digit()))
}

#[track_caller]
fn assert_in_order(log: &str, expected: &[&str]) {
    let mut lines = log.lines().map(record).map(|(level, rest)| format!("{level}{rest}"));
    for pattern in expected {
        assert!(lines.any(|line| pattern.split('*').all(|part| line.contains(part))), "no {pattern:?} in\n{log}");
    }
}

#[test]
fn an_unattended_run_can_be_followed_and_none_of_its_content_is_there() {
    let mut world = World::new();
    world.write("notes", "content-of-file");
    let busy = Reply::error(503, &format!("busy\n\x1b[2J\u{2028}{KEY}")).with_header("retry-after", "0");
    let calls = [read("notes"), write("new", "content-to-write"), exec("curl content-of-command")];
    world.script([busy].into_iter().chain(then(calls, "content-of-answer")));
    world.reeve(&["run", "content-of-prompt", "--session-id", "one", "--deny", "run:curl"]).expect(0);
    world.script([(); 2].map(|()| Reply::text("\"content-of-answer\"")));
    world.write("schema.json", r#"{"type": "integer"}"#);
    world.run(&["--continue", "--output-schema", "schema.json"]).expect(6);
    world.run(&["--continue"]).expect(1);

    let log = world.log();
    assert_in_order(
        &log,
        &[
            "INFO session=one turn=1: turn began version=*front_end=\"run\"*model=\"test/model\"",
            "WARN session=one turn=1: model failed model=\"test/model\" ms=*kind=provider*503*[key]",
            "WARN*retrying attempt=1",
            "model replied*stop=end input=",
            "tool began*tool=\"file_read\"",
            "tool ended*tool=\"file_read\" is_error=false",
            "WARN*refused*plugin=\"file-edit\"*by=mode",
            "WARN*refused*capability=\"run:curl\" by=rule",
            "turn=1: turn ended status=done*refusals=2",
            "WARN session=one turn=2: warning*output schema",
            "turn=2: turn ended status=schema_failed",
            "ERROR session=one turn=3: turn failed kind=provider*the script has ended",
        ],
    );
    assert!(log.lines().all(|line| record(line).1.starts_with(" session=one turn=")), "{log}");
    assert!(!log.contains("content-") && !log.contains(KEY), "{log}");
    assert_eq!(world.shell("cd ~/.reeve; stat -c %a logs logs/*").stdout, "700\n600\n");
}

#[test]
fn a_sub_agents_lines_and_a_plugins_have_the_turns_ids() {
    let mut world = World::new();
    let (panic, chatter) = (("misbehave", json!({"how": "panic"})), ("misbehave", json!({"how": "chatter"})));
    world.cast([(MAIN, then([agent("worker", "Look."), panic], "Done.")), ("Look.", then([chatter], "Seen."))]);
    world.run(&["--session-id", "one", "--allow-write", "--plugin", PROBE, "-c", "logs.level=debug"]).expect(0);
    let log = world.log();
    assert_in_order(
        &log,
        &[
            "session=one turn=1 agent=*agent_turn=1: turn began",
            "DEBUG session=one turn=1 agent=*plugin=\"probe\"*chatter",
            "agent_turn=1: turn ended status=done",
            "turn=1: sub-agent id=*status=done",
            "ERROR session=one turn=1: plugin failed*tool=\"misbehave\" cause=\"it crashed\"",
        ],
    );
    assert!(log.lines().all(|line| record(line).1.starts_with(" session=one turn=1")), "{log}");
}

#[test]
fn failures_of_servers_hooks_and_starts_are_there_and_the_level_leaves_out_the_rest() {
    let mut world = World::playing(steps([read("a")]));
    let server = "mcp.wait = 100\nmcp.servers.gone = { command = 'false' }\nlogs.level = 'warn'\n";
    world.trust_hooks(&[
        server.into(),
        hook("guard", "pre_tool_use", "*", "exit 9"),
        hook("last", "session_end", "*", "exit 9"),
    ]);
    world.run(&["--session-id", "one"]).expect(0);
    world.run(&["--resume", "nobody"]).expect(4);
    assert_in_order(
        &world.log(),
        &[
            "WARN session=one turn=1: warning*the MCP server gone did not start",
            "WARN session=one turn=1: refused*by=hook",
            "WARN session=one: warning*last",
            "ERROR: command failed exit=4*nobody",
        ],
    );
    assert!(!world.log().contains("INFO"));
}

#[test]
fn nothing_is_written_until_there_is_work_that_is_stored() {
    let world = World::playing([(); 3].map(|()| Reply::text("Done.")));
    for command in ["version", "doctor", "models", "inspect manifest", "config list"] {
        world.shell(&format!("$0 {command}"));
    }
    world.run(&["-c", "logs.level=off"]).expect(0);
    world.run(&["-c", "logs.level=warn"]).expect(0);
    Run::of(world.task(&["--ephemeral"]).env("REEVE_DEBUG", "1")).expect(0).says("turn ended");
    assert!(!world.home("logs").exists());
}

#[test]
fn only_the_user_sets_the_logs_and_a_bad_value_is_named() {
    let world = World::playing([Reply::text("Done.")]);
    world.write(".reeve/config.toml", "logs.level = 'off'");
    world.run(&["--trust"]).expect(0).says("a workspace cannot set `logs`");
    assert_in_order(&world.log(), &["WARN: warning*a workspace cannot set", "turn ended"]);
    world.run(&["-c", "logs.level=loud"]).expect(2).says("`debug`");
    world.run(&["-c", "logs.max_bytes=-1"]).expect(2).says("at least 4096");
    world.run(&["-c", "logs.max_files=0"]).expect(2).says("logs.max_files");
}

#[test]
fn processes_that_rotate_side_by_side_lose_no_line_and_keep_to_the_bounds() {
    const RUNS: usize = 32;
    let mut world = World::new();
    world.serve(Server::responding(|_| Reply::text("Done.")));
    world.configure("logs = { max_bytes = 4096, max_files = 50 }");
    world.run(&["--ephemeral"]).expect(0);
    for child in [(); RUNS].map(|()| world.task(&["--sandbox", "off"]).spawn().unwrap()) {
        Run::wait(child).expect(0);
    }
    let files = world.log_files();
    let all = files.concat();
    let records: BTreeSet<_> = all.lines().map(record).collect();
    for words in ["turn began", "model replied", "turn ended"] {
        assert_eq!(records.iter().filter(|(_, rest)| rest.contains(words)).count(), RUNS, "{all}");
    }
    assert!(files.len() > 1);

    for (age, letter) in [("", "a"), (".1", "b"), (".2", "c"), (".9", "d"), (".mine", "e")] {
        fs::write(world.home(&format!("logs/reeve.log{age}")), letter.repeat(4096)).unwrap();
    }
    world.run(&["-c", "logs.max_files=3"]).expect(0);
    let starts: String = world.log_files().iter().map(|text| &text[..1]).collect();
    assert_eq!(starts, "2abe");
}

#[test]
fn a_log_that_cannot_be_written_changes_nothing() {
    for obstacle in
        ["touch logs", "mkdir -p logs/reeve.log", "mkdir logs; mkfifo logs/reeve.log", "ln -s gone/too logs"]
    {
        let world = World::playing([Reply::text("Done.")]);
        world.shell(&format!("cd ~/.reeve; {obstacle}")).expect(0);
        let run = world.run(&[]).expect(0);
        assert_eq!((&*run.stdout, &*run.stderr), ("Done.\n", ""), "{obstacle}");
    }

    // Writes fail as on a full disk, since this file alone is at the process's limit.
    let world = World::playing([Reply::text("Done.")]);
    let fill = "mkdir ~/.reeve/logs; truncate -s 64M ~/.reeve/logs/reeve.log; trap '' XFSZ; ulimit -f 65536";
    let run = world.shell(&format!("{fill}; $0 run Go -c logs.max_bytes=100000000")).expect(0);
    assert_eq!((&*run.stdout, &*run.stderr), ("Done.\n", ""));
    assert_eq!(world.home("logs/reeve.log").metadata().unwrap().len(), 64 << 20);
}

#[test]
fn debugging_shows_calls_without_keys_of_any_source() {
    let (mut world, fetched) = (World::new(), "fetched-0123456789abcdef");
    world.script(steps([exec(&format!("echo {KEY} {fetched} {}", "long ".repeat(5000)))]));
    let provider = format!("{{ base_url = '{}', token_command = ['echo', '{fetched}'] }}", world.server.base_url());
    world.configure(&format!("providers.other = {provider}"));
    let run = Run::of(world.task(&["-m", "other/model"]).env("REEVE_DEBUG", "1")).expect(0);
    assert_eq!(run.stdout, "Done.\n");
    let log = world.log();
    assert_in_order(&log, &["DEBUG*arguments*echo [key] [key] long*bytes omitted", "DEBUG*result"]);
    assert!(log.lines().all(|line| run.stderr.contains(line) && line.len() < 2048));
    assert!(!run.stderr.contains(KEY) && !run.stderr.contains(fetched));
}

#[test]
fn debugging_keeps_off_the_chats_screen_and_a_servers_output() {
    let mut world = World::playing([Reply::text("Hello."), Reply::text("Hello.")]);
    world.set("REEVE_DEBUG", "1");
    let mut chat = Terminal::start(&world.command(&["chat", "Hi"]), 100, 30);
    chat.wait_until("the answer", |screen| screen.contains("Hello.") && !screen.contains("Esc stops"));
    assert_eq!(chat.keys("\x03\x03").wait_for_exit(), Some(0));
    assert!(!chat.output().contains("pid="), "{}", chat.history());
    assert_contains(&world.log(), "front_end=\"chat\"");

    // The client takes nothing but JSON.
    let mut editor = Rpc::start(world.command(&["acp"]));
    editor.request("initialize", json!({"protocolVersion": 1}));
    let opened: Value = editor.request("session/new", json!({"cwd": world.path(""), "mcpServers": []}));
    editor.request(
        "session/prompt",
        json!({"sessionId": opened["sessionId"], "prompt": [{"type": "text", "text": "Hi"}]}),
    );
    assert_contains(&world.log(), &format!("session={} turn=1: turn ended", opened["sessionId"].as_str().unwrap()));

    let mut client = Rpc::start(world.command(&["mcp", "serve"]));
    let identity = json!({"name": "tests", "version": "1"});
    client.request("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": identity}));
    client.notify("notifications/initialized", json!({}));
    client.request("tools/call", json!({"name": "file_read", "arguments": {"file_path": "absent"}}));
    assert_in_order(&world.log(), &["INFO session=*tool ended call=\"call-1\" tool=\"file_read\" is_error=true"]);
}
