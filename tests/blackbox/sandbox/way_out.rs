//! Running a command outside the sandbox.

use serde_json::{Value, json};

use super::{Backend, put, under_each_backend};
use crate::call::{exec, steps};
use crate::terminal::User;
use crate::world::{Sleep, World, assert_contains};

under_each_backend!(a_blocked_push_is_rerun_outside_and_the_answer_saved_for_its_prefix);

const ESCAPE: &str = "touch ../outside/new";

fn outside(command: &str) -> (&'static str, Value) {
    ("shell_exec", json!({"command": command, "unsandboxed": "The remote is outside."}))
}

fn a_blocked_push_is_rerun_outside_and_the_answer_saved_for_its_prefix(backend: Backend) {
    let mut world = World::under(backend);
    put(world.users(".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
    world.shell("git init -qb main; git commit -qm one --allow-empty; git init -q --bare ../outside/remote").expect(0);
    world.shell("git remote add origin ../outside/remote").expect(0);
    let push = "git push -qu origin main";
    // What lingers must not be blamed for the change that the push makes to git's configuration.
    world.script(steps([exec("sleep 300 &"), exec(push), outside(push), exec("true")]));
    let mut user = User::starting(world.task(&["--allow-write"]));
    let question = user.answers("a");
    assert_contains(&question, "shell wants to run WITHOUT A SANDBOX, in ");
    assert_contains(&question, &format!("(its reason: The remote is outside.):\n│ {push}"));
    assert_contains(&question, "adds a rule for: unsandboxed:git push\n");
    user.finish().expect(0);
    let results = world.last_request().contents("tool");
    let remote = world.outside("remote").display().to_string();
    assert_contains(
        &results[1],
        &format!(
            "[Sandbox: {remote} is outside what commands can reach. If the task needs that, call again with `unsandboxed`"
        ),
    );
    assert_eq!(world.shell("git log --format=%s @{upstream}").stdout, "one\n");

    let [again, other, joined] =
        world.calls([outside("git push -q origin main:side"), outside(ESCAPE), outside(&format!("{push}; {ESCAPE}"))]);
    again.ok();
    other.is_denied_by("approval");
    joined.is_denied_by("approval");
    assert_contains(&world.reeve(&["inspect", "audit"]).stdout, "unsandboxed git push -q origin main:side");
}

#[test]
fn only_an_unsandboxed_rule_or_the_widest_mode_lets_a_command_out_unasked() {
    let mut world = World::new();
    for (flags, by) in [
        (&["--allow-write", "--allow", "run:*", "--allow", "tool:shell_exec"][..], "approval"),
        (&[], "mode"),
        (&["--read-only", "--allow", "unsandboxed:*"], "mode"),
        (&["--approval", "allow", "--deny", "run:touch"], "rule"),
        (&["--approval", "allow", "--deny", "net:*"], "approval"),
    ] {
        world.calls_with(flags, [outside(ESCAPE)])[0].is_denied_by(by);
    }
    world.calls_with(&["--allow-write"], [outside("pwd")])[0].is_denied_by("approval");
    assert!(!world.outside("new").exists());
    for flags in [&["--approval", "allow"], &["--allow", "unsandboxed:touch"]] {
        world.calls_with(flags, [outside(ESCAPE)])[0].ok();
        std::fs::remove_file(world.outside("new")).unwrap();
    }
}

#[test]
fn a_policy_or_a_grant_shuts_the_way_out_and_the_model_is_not_sent_to_it() {
    let mut world = World::new();
    let flags = ["--approval", "allow", "--allow", "unsandboxed:*", "--policy", "../outside/policy.toml"];
    for (policy, by) in [("require_sandbox = true", "policy"), ("offline = true", "policy"), ("", "grant")] {
        put(world.outside("policy.toml"), policy);
        if by == "grant" {
            world.reeve(&["grant", "shell", "run:touch ../home/new"]).expect(0);
        }
        let outcomes = world.calls_with(&flags, [exec("touch ../home/new"), outside(ESCAPE)]);
        outcomes[0].fails_with("[Sandbox: ");
        assert_eq!(outcomes[0].text.contains("unsandboxed"), by == "grant", "{}", outcomes[0].text);
        outcomes[1].is_denied_by(by);
    }
    let narrow = json!({"argv": ["cat", "/dev/null"], "unsandboxed": "To test."});
    world.calls_with(&["--approval", "allow", "--plugin", test_components::PROBE], [("reader", narrow)])[0]
        .is_denied_by("manifest");
}

#[test]
fn a_filled_in_argument_asks_for_nothing() {
    let mut world = World::new();
    let call = |value: &Value| ("shell_exec", json!({"command": ESCAPE, "unsandboxed": value}));
    let outcomes = world
        .calls_with(&["--approval", "allow"], [json!(false), json!(""), json!("false"), json!(true)].iter().map(call));
    outcomes[3].fails_with("must be a string");
    assert!(
        outcomes[..3].iter().all(|outcome| outcome.text.contains("[exit code 1]")) && !world.outside("new").exists()
    );
}

#[test]
fn an_unsandboxed_command_is_stopped_with_all_that_it_started() {
    let (mut world, sleep) = (World::new(), Sleep::new());
    let call =
        json!({"command": format!("setsid {sleep} & {sleep} | cat"), "unsandboxed": "To test.", "timeout_ms": 500});
    world.calls_with(&["--approval", "allow"], [("shell_exec", call)])[0].fails_with("timed out");
    assert!(!sleep.is_running());
}
