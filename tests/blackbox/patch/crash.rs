//! A process that is killed in the middle of a patch.

use std::fs;

use reeve_types::Digest;
use rustix::process::Signal;

use super::{envelope, tree};
use crate::call::steps;
use crate::world::{Run, World};

const EACH_KIND: usize = 150;
/// The kill races with the writes, and on a busy machine may come after the last.
const ATTEMPTS: usize = 20;

/// A workspace in which session `crashed` died half way, and its tree as it was before.
fn killed_half_way() -> (World, String) {
    let section = |n| {
        format!(
            "*** Update File: edited/{n}\n-old\n+new\n*** Add File: added/{n}/file\n+new\n*** Delete File: deleted/{n}\n\
             *** Update File: moved/{n}\n*** Move to: arrived/{n}\n-old\n+new\n"
        )
    };
    for _ in 0..ATTEMPTS {
        let world = World::playing(steps([envelope(&(0..EACH_KIND).map(section).collect::<String>())]));
        for folder in ["edited", "deleted", "moved"] {
            (0..EACH_KIND).for_each(|n| world.write(&format!("{folder}/{n}"), "old\n"));
        }
        world.shell("chmod 750 moved/*; ln edited/1 ../outside/link").expect(0);
        let before = tree(&world);
        let mut child = world.task(&["--allow-write", "--session-id", "crashed"]).spawn().unwrap();
        let [early, last] = [5, EACH_KIND - 1].map(|n| world.path(&format!("added/{n}/file")));
        while !early.exists() {
            assert!(child.try_wait().unwrap().is_none(), "{}", Run::wait(child).stderr);
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
        Run::after_signal(child, Signal::KILL);
        if !last.exists() {
            assert_eq!(fs::read(world.path("edited/0")).unwrap(), b"new\n");
            return (world, before);
        }
    }
    panic!("the patch was always done before the kill");
}

#[test]
fn resuming_the_session_puts_every_file_back() {
    let (mut world, before) = killed_half_way();
    world.script(steps([]));
    world.run(&["--continue"]).expect(0).says("has been rolled back");
    assert_eq!(tree(&world), before);
}

#[test]
fn it_does_so_whatever_else_the_kill_met() {
    let (mut world, before) = killed_half_way();
    // A file with a hard link is written in place.
    world.write("edited/1", "ned\n");
    // A sub-agent's change can be followed by its parent's command.
    let command = r#"{"call_id": "a", "plugin": "shell", "effect": {"command": {"command": "ls", "workdir": "/", "can_write": false}}}"#;
    let append = "INSERT INTO entries (session, seq, time_ms, kind, version, origin, json)
        SELECT session, max(seq) + 1, time_ms, kind, version, origin, ?1 FROM entries";
    world.database().execute(append, [command]).unwrap();
    // An earlier roll-back was killed when it had set a new folder aside.
    for path in ["added/0/file", "added/0"].map(|path| world.path(path)) {
        let name = format!(".reeve-{:.8}-0.tmp", Digest::of(path.to_str().unwrap()).as_str());
        fs::rename(&path, path.with_file_name(name)).unwrap();
    }
    world.script(steps([]));
    world.run(&["--continue"]).expect(0).says("has been rolled back");
    assert_eq!((tree(&world), fs::read(world.outside("link")).unwrap()), (before, b"old\n".into()));
}

#[test]
fn undoing_its_turn_does_too() {
    let (world, before) = killed_half_way();
    world.reeve(&["session", "undo", "crashed"]).expect(0);
    assert_eq!(tree(&world), before);
}

#[test]
fn so_does_any_new_session_in_that_workspace_and_in_no_other() {
    let (mut world, before) = killed_half_way();
    let half_made = tree(&world);
    world.script([steps([]), steps([]), steps([])].concat());
    assert_eq!(world.run(&["-w", "../outside"]).expect(0).stderr, "");
    assert_eq!(tree(&world), half_made);

    world.run(&[]).expect(0).says("when session crashed stopped has been rolled back");
    assert_eq!(tree(&world), before);
    assert_eq!(fs::read_dir(world.home("locks")).unwrap().count(), 0);
    let recap = world.run(&["--resume", "crashed"]).expect(0).stderr;
    assert_eq!(recap, "warning: the last turn of session crashed was cut off.\n  It was working on: Do it.\n");
}

#[test]
fn the_users_work_since_the_crash_is_never_rolled_back_unasked() {
    let (mut world, before) = killed_half_way();
    world.write("edited/1", "mine");
    world.write("edited/2", "ned\n");
    let changed = tree(&world);
    world.script(steps([]));
    world.run(&[]).expect(0).says("edited/1 has changed since; `reeve session undo crashed --force`");
    world.reeve(&["session", "undo", "crashed"]).expect(1).says("edited/2");
    assert_eq!(tree(&world), changed);
    world.reeve(&["session", "undo", "crashed", "--force"]).expect(0);
    assert_eq!(tree(&world), before);
}

#[test]
fn a_change_that_a_living_process_is_making_is_left_alone() {
    let (mut world, _) = killed_half_way();
    let half_made = tree(&world);
    let lock = fs::File::open(world.home("locks/crashed")).unwrap();
    lock.lock().unwrap();
    world.script(steps([]));
    assert_eq!(world.run(&[]).expect(0).stderr, "");
    assert_eq!(tree(&world), half_made);
}
