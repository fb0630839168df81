//! Nudge rules, and the layers that rules are configured in.

use scripted_model::Reply;
use serde_json::{Value, json};
use test_components::{MEDDLER, PROBE};

use crate::agenda::plan;
use crate::call::{exec, steps, write};
use crate::world::{World, assert_contains};

const PROMISE: &str = "Now I'll run the tests.";

fn nudged(script: impl IntoIterator<Item = Reply>) -> World {
    let mut world = World::playing(script);
    world.set("REEVE_NUDGE", "");
    world
}

/// Each nudge of a run that ends well.
fn nudges(world: &World, flags: &[&str]) -> Vec<String> {
    let events = world.run(&[&["--json", "--allow-write"], flags].concat()).expect(0).events_of("nudge");
    let describe = |event: &Value| {
        format!("{}{}", event["rule"].as_str().unwrap(), if event["sent_back"] == true { "" } else { " (warned)" })
    };
    events.iter().map(describe).collect()
}

#[test]
fn an_edit_by_any_plugin_and_an_open_plan_send_the_model_back_once_together() {
    let edit = ("armed", json!({"changes": [{"path": "a.rs", "write": "x"}]}));
    let calls = steps([plan(&["completed", "pending"]), exec("sh -c :"), edit, exec("cat a.rs")]);
    let world = nudged(calls.into_iter().chain([Reply::text("Really done.")]));
    assert_eq!(
        nudges(&world, &["--plugin", PROBE]),
        ["unverified_write", "plan_open", "unverified_write (warned)", "plan_open (warned)"]
    );
    let [notice] = &world.notices()[..] else { panic!("one notice") };
    assert_contains(notice, "No check has run since the change to a.rs.");
    assert_contains(notice, "open steps: Step 1.");
}

#[test]
fn finished_work_and_a_question_are_left_alone() {
    let mut script = steps([plan(&["in_progress"]), write("a.sh", ":"), exec("sh a.sh"), plan(&["completed"])]);
    *script.last_mut().unwrap() = Reply::text("I'll add more tests next, shall I?");
    assert_eq!(nudges(&nudged(script), &[]), [""; 0]);
    assert_eq!(nudges(&nudged(steps([write("a", "")])), &["--tools", "file_write"]), [""; 0], "it could run no check");
    assert_eq!(nudges(&nudged([Reply::text(PROMISE)]), &["--mode", "pair"]), [""; 0]);
}

#[test]
fn a_check_that_began_before_the_edit_does_not_count() {
    let check = ("shell_exec", json!({"command": "sh -c 'until [ -e a ]; do sleep 0.02; done'", "background": true}));
    let script = steps([check, write("a", ""), ("task", json!({"action": "wait"}))]);
    assert_eq!(nudges(&nudged(script), &["--max-steps", "4"]), ["unverified_write (warned)"]);
}

#[test]
fn a_misspelt_option_is_reported() {
    let run = nudged([Reply::text("Done.")]).run(&["-c", "nudge_rules.unverified_write.check=make"]);
    run.expect(0).says("is skipped: it has no option `check`; there are checks, ignore, enabled, use");
}

#[test]
fn a_promise_sends_the_model_back_twice_at_most() {
    let world = nudged([PROMISE, "接下来我将运行测试。", PROMISE].map(Reply::text));
    assert_eq!(nudges(&world, &[]), ["promise", "promise", "promise (warned)"]);
    assert_contains(&world.notices()[1], "\"接下来我将运行测试。\"");

    let world = nudged([PROMISE, "They pass."].map(Reply::text));
    assert_eq!(world.run(&[]).expect(0).says("sent back: ").stdout, "They pass.\n");
}

#[test]
fn nothing_is_sent_back_with_verify_at_a_limit_or_when_turned_off() {
    for (flags, expected) in [
        (&["--verify", "true"][..], &[][..]),
        (&["-c", "nudge=false"], &[]),
        (&["-c", "nudge_rules.promise.enabled=false"], &[]),
        (&["--deny", "observe:*"], &[]),
        (&["--max-steps", "1"], &["promise (warned)"]),
    ] {
        assert_eq!(nudges(&nudged([Reply::text(PROMISE)]), flags), expected, "{flags:?}");
    }
}

#[test]
fn a_later_layer_replaces_a_rule_whole_and_a_workspace_needs_trust() {
    let mut world = nudged(steps([write("a.md", ""), exec("sh -c :")]).into_iter().chain([Reply::text("No.")]));
    world.configure("nudge_rules.unverified_write = { ignore = ['.md'] }\nnudge_rules.promise.enabled = false\nnudge_rules.promse = {}");
    world.write(".reeve/config.toml", "[nudge_rules.unverified_write]\nchecks = ['just test']");
    let rule = |flags: &[&str], name: &str| {
        let all: Value =
            world.reeve(&[&["inspect", "rules", "--json"], flags].concat()).expect(0).stdout.parse().unwrap();
        all.as_array().unwrap().iter().find(|rule| rule["name"] == name).unwrap().clone()
    };
    assert_eq!(rule(&[], "unverified_write")["options"], json!({"ignore": [".md"]}));
    assert_eq!(rule(&["--trust"], "unverified_write")["options"], json!({"checks": ["just test"]}));
    assert_eq!([&rule(&[], "promise")["enabled"], &rule(&["--builtin"], "promise")["enabled"]], [false, true]);
    assert_contains(
        &world.reeve(&["inspect", "rules"]).says("did you mean `promise`?").stdout,
        "plan_open         on   built in",
    );

    assert_eq!(nudges(&world, &["--trust"])[0], "unverified_write");
    assert_contains(&world.notices()[0], "Run `just test`");
}

#[test]
fn a_rule_sees_only_what_it_needs_and_has_no_authority() {
    let find = || ("file_find", json!({"pattern": "*"}));
    let world = nudged(
        steps([("file_list", json!({})), find(), exec("echo"), find()]).into_iter().chain([Reply::text("Yes.")]),
    );
    world.write("a", "");
    let run = world.run(&["--plugin", MEDDLER]).expect(0);
    assert_contains(&world.notices()[0], r#"saw ["file_list"] and """#);
    assert_eq!(world.last_request().contents("tool")[1].trim(), "a");
    let skipped = "the rule burglar (the plugin meddler) is skipped: it reached for an import with authority";
    assert_eq!(run.stderr.matches(skipped).count(), 1, "{}", run.stderr);
}
