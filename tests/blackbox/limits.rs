//! The loop guard, the last step at a limit, and deadlines.

use scripted_model::{Reply, Server};
use serde_json::json;

use crate::call::{exec, steps};
use crate::world::{Sleep, World, assert_contains};

/// A model that makes these calls round and round, until it is told to sum up.
fn circling(commands: &'static [&'static str]) -> World {
    let (mut world, mut commands) = (World::new(), commands.iter().cycle());
    world.serve(Server::recording(move |request| match request.contents("user").concat().contains("Sum up") {
        true => Reply::text("I am stuck."),
        false => Reply::call("shell_exec", json!({"command": commands.next()})),
    }));
    world
}

#[test]
fn the_same_calls_get_a_warning_and_then_end_the_turn() {
    for (commands, calls) in [(&["echo took 0.${RANDOM}s"][..], 5), (&["echo a", "echo b"], 10)] {
        let world = circling(commands);
        let result = world.run(&["--json"]).expect(3).says("kept making the same calls").result();
        assert_eq!([&result["limit"], &result["text"]], ["loop", "I am stuck."]);
        assert_eq!(world.last_request().contents("tool").len(), calls);
        assert_contains(&world.notices()[0], "the same call 3 times");
        assert_eq!(world.notices().len(), 2);
    }
}

#[test]
fn a_call_that_is_repeated_with_news_between_is_no_loop() {
    let world = circling(&["echo fails", "echo x >> log; echo loss 0.$(wc -l < log)"]);
    assert_eq!(world.run(&["--json", "--allow-write", "--max-steps", "14"]).expect(3).result()["limit"], "steps");
    assert_eq!(world.notices().len(), 1);
}

#[test]
fn at_a_limit_the_model_sums_up_with_the_same_prefix_and_no_call_runs() {
    for limit in ["--max-steps", "--max-tokens"] {
        let world = circling(&["echo a"]);
        assert_eq!(world.run(&[limit, "1"]).expect(3).stdout, "I am stuck.\n");
        let [first, last] = &world.server.requests()[..] else { panic!("two requests") };
        assert!(last.extends(first));
    }
    let world = World::playing(steps([exec("true"), exec("touch late")]));
    world.run(&["--allow-write", "--max-steps", "1"]).expect(3);
    world.run(&["--continue"]).expect(0);
    assert!(!world.path("late").exists() && !world.last_request().json().to_string().contains("touch late"));
}

#[test]
fn a_command_is_stopped_in_time_for_the_model_to_sum_up() {
    let sleep = Sleep::new();
    let world = World::playing([exec("true"), exec(&sleep.to_string())].into_iter().flat_map(|call| steps([call])));
    // The first run compiles the components.
    world.run(&[]).expect(0);
    let result = world.run(&["--json", "--timeout", "6s"]).expect(3).result();
    assert_eq!(result["limit"], "time");
    assert_contains(&world.notices()[0], "about 6 seconds. Wrap up");
    assert_contains(&world.notices()[1], "The time is up");
    assert!(!sleep.is_running());
}

#[test]
fn a_reply_that_has_not_begun_is_given_up_in_time_for_a_summary() {
    let held = Reply::text("Late.").behind(&scripted_model::Valve::default());
    let world = World::playing([Reply::text("Compiled."), held, Reply::text("So far.")]);
    world.run(&[]).expect(0);
    world.run(&["--timeout", "5s"]).expect(3);
    assert_contains(&world.notices()[1], "The time is up");
}

#[test]
fn a_deadline_comes_from_the_variable_that_is_named() {
    let mut world = World::playing([(); 3].map(|()| Reply::text("Hello.")));
    world.configure("run.deadline_env = 'JOB_ENDS'");
    world.run(&[]).expect(0);
    assert_eq!(world.notices(), [""; 0]);

    let later = jiff::Timestamp::now() + std::time::Duration::from_secs(7220);
    world.set("JOB_ENDS", later.to_string());
    world.run(&[]).expect(0);
    assert_eq!(world.notices(), ["<notice>Time left for this turn: about 120 minutes.</notice>"]);
    world.run(&["--timeout", "4m"]).expect(0);
    assert_contains(&world.notices()[0], "about 4 minutes. Wrap up");

    world.set("JOB_ENDS", "2001-01-01T02:00:00+02:00");
    assert_eq!(world.run(&["--json"]).expect(3).result()["limit"], "time");
    world.set("JOB_ENDS", "tomorrow");
    world.run(&[]).expect(2).says("JOB_ENDS, which run.deadline_env names, must hold an RFC 3339 time");
    assert_eq!(world.server.requests().len(), 3);
}
