//! `--verify`.

use scripted_model::Reply;
use serde_json::json;

use crate::call::{steps, write};
use crate::world::{Sleep, World, assert_contains};

fn answers(count: usize) -> World {
    World::playing((0..count).map(|_| Reply::text("Done.")))
}

#[test]
fn a_failure_goes_back_to_the_model_until_it_is_fixed() {
    let world = World::playing([Reply::text("Done.")].into_iter().chain(steps([write("fixed", "")])));
    let run = world.run(&["--json", "--allow-write", "--verify", "echo checking >&2; test -e fixed"]).expect(0);
    assert_eq!(run.result()["verify"], json!({"passed": true, "rounds": 1}));
    assert_contains(&world.notices()[0], "failed with exit code 1:\n<output>\nchecking\n</output>");
    assert_eq!(Vec::from_iter(run.events_of("verify").iter().map(|event| event["passed"] == true)), [false, true]);
}

#[test]
fn when_the_rounds_are_used_up_it_is_exit_5() {
    for (flags, rounds) in [(&[][..], 2), (&["--verify-rounds", "1"], 1), (&["--max-steps", "1"], 0)] {
        let world = answers(rounds + 1);
        let result = world.run(&[&["--json", "--verify", "false"], flags].concat()).expect(5).result();
        assert_eq!(
            (&result["status"], &result["verify"]),
            (&json!("verify_failed"), &json!({"passed": false, "rounds": rounds}))
        );
        assert_eq!(world.server.requests().len(), rounds + 1);
    }
}

#[test]
fn a_timeout_goes_back_too_and_ends_the_command() {
    let (world, sleep) = (answers(2), Sleep::new());
    world.run(&["--verify", &sleep.to_string(), "--verify-timeout", "0.2", "--verify-rounds", "1"]).expect(5);
    assert_contains(&world.notices()[0], "timed out after 200ms");
    assert!(!sleep.is_running());
}

#[test]
fn it_needs_no_approval_and_stays_in_the_sandbox_unless_a_rule_lets_it_out() {
    for flags in [&[][..], &["--approval", "ask"], &["--deny", "run:touch"], &["--sandbox", "off"]] {
        let world = answers(1);
        std::fs::create_dir(world.path("sub")).unwrap();
        let mut command = world.task(&[&["--verify", "touch built", "-w", ".."], flags].concat());
        crate::world::Run::of(command.current_dir(world.path("sub"))).expect(0).says("verified");
        assert!(world.path("built").exists(), "{flags:?}");
    }
    let world = answers(5);
    let escape = format!("touch {}", world.outside("made").display());
    world.run(&["--verify", "touch built", "--verify-rounds", "1", "--read-only"]).expect(5);
    world.run(&["--verify", &escape, "--verify-rounds", "1", "--approval", "allow"]).expect(5);
    assert!(!world.path("built").exists() && !world.outside("made").exists());
    world.run(&["--verify", &escape, "--allow", "unsandboxed:touch"]).expect(0);
    assert!(world.outside("made").exists());
}

#[test]
fn no_task_goes_on_changing_the_work_behind_the_check() {
    let spoil = json!({"command": "until [ -e checking ]; do sleep 0.02; done; touch spoilt", "background": true});
    let world = World::playing(steps([("shell_exec", spoil)]).into_iter().chain([Reply::text("Done.")]));
    world.run(&["--allow-write", "--verify", "touch checking; sleep 0.5"]).expect(0);
    assert!(!world.path("spoilt").exists());
}

#[test]
fn it_does_not_run_after_a_limit_or_a_failure() {
    let world = World::playing([Reply::call("file_list", json!({})), Reply::text("So far."), Reply::error(400, "no")]);
    let result = world.run(&["--json", "--verify", "touch ran", "--max-steps", "1"]).expect(3).result();
    assert_eq!(result["verify"], json!({"passed": false, "rounds": 0}));
    world.run(&["--verify", "touch ran"]).expect(1);
    assert!(!world.path("ran").exists());
}

#[test]
fn what_cannot_work_is_refused_before_any_session() {
    let world = World::new();
    world.write("policy.toml", "allow = ['read:**', 'run:cargo test']");
    for (flags, problem) in [
        (
            &["--verify", "make", "--policy", "policy.toml"][..],
            "`make` cannot verify the work: the administrator's policy",
        ),
        (&["--verify", " "], "--verify is empty"),
        (&["--verify", "x", "--verify-rounds", "6"], "1..=5"),
        (&["--verify", "x", "--verify-timeout", "0"], "more than 0"),
        (&["--verify-rounds", "2"], "--verify <CMD>"),
    ] {
        world.run(flags).expect(2).says(problem);
    }
    assert_eq!(world.reeve(&["session", "list", "--json"]).stdout, "[]\n");
}
