//! What a kill leaves for the next run to clear up or to own up to.

use std::fs;

use rustix::process::Signal;
use scripted_model::Reply;

use crate::agents::{MAIN, agent, then};
use crate::call::{exec, steps};
use crate::world::{Run, Sleep, World, assert_contains};

#[test]
fn a_killed_runs_temporary_folder_goes_with_the_next_command_and_a_living_runs_stays() {
    let sleep = Sleep::new();
    let mut world = World::playing(steps([exec(&format!("touch $TMPDIR/note; {sleep}"))]));
    world.set("TMPDIR", world.outside(""));
    fs::create_dir(world.outside("reeve-run-mine")).unwrap();
    let folders = |world: &World| fs::read_dir(world.outside("")).unwrap().count();
    let running = world.task(&["--allow-write"]).spawn().unwrap();
    sleep.wait_for_start();
    world.exec("true").ok();
    assert_eq!(folders(&world), 2);

    Run::after_signal(running, Signal::KILL);
    sleep.wait_for_end();
    world.exec("true").ok();
    assert!(folders(&world) == 1 && world.outside("reeve-run-mine").exists());
}

#[test]
fn a_run_that_fails_while_a_task_runs_leaves_no_temporary_folder() {
    let task = serde_json::json!({"command": Sleep::new().to_string(), "background": true});
    let mut world = World::playing([Reply::call("shell_exec", task), Reply::error(400, "no")]);
    world.set("TMPDIR", world.outside(""));
    world.run(&["--allow-write"]).expect(1);
    assert_eq!(fs::read_dir(world.outside("")).unwrap().count(), 0);
}

#[test]
fn neither_a_sub_agent_nor_its_parent_is_told_that_nothing_changed_once_it_has_begun_a_command() {
    let (mut world, sleep) = (World::new(), Sleep::new());
    world.cast([(MAIN, then([agent("worker", "Work.")], "")), ("Work.", then([exec(&sleep.to_string())], ""))]);
    let running = world.task(&["--allow-write"]).spawn().unwrap();
    sleep.wait_for_start();
    Run::after_signal(running, Signal::KILL);

    let send = ("agent", serde_json::json!({"action": "send", "id": 1, "prompt": "Go on."}));
    world.cast([(MAIN, then([send], "Done.")), ("Work.", then([], "It is done."))]);
    world.run(&["--allow-write", "--continue"]).expect(0);
    for prompt in [MAIN, "Work."] {
        assert_contains(&world.sent_to(prompt, "tool")[0], "its outcome is unknown");
    }
}
