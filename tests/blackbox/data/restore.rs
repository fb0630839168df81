//! Restoring over a home that has something to lose.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use super::{ARCHIVE, files_in};
use crate::world::{Run, World, assert_contains};

/// A home that has moved on since its backup, and its exports then and now.
fn moved_on() -> (World, [String; 2]) {
    let mut world = World::with_sessions(&["first"]);
    world.put("memory/changed.md", "old");
    world.put("memory/deleted.md", "old");
    world.backed_up();
    let then = world.exported();
    world.add_session("second");
    world.put("memory/changed.md", "new");
    world.put("skills/later/SKILL.md", "new");
    fs::remove_file(world.home("memory/deleted.md")).unwrap();
    let now = world.exported();
    (world, [then, now])
}

#[test]
fn a_dry_run_says_what_a_restore_does_and_the_restore_can_be_taken_back() {
    let (world, [then, now]) = moved_on();
    let before = files_in(&world.home(""));
    let rehearsed = world.data(&["restore", ARCHIVE, "--dry-run"]);
    let said = world.reeve(&["data", "restore", ARCHIVE, "--dry-run"]).expect(0).stdout;
    assert_contains(&said, "  remove   skills/later/SKILL.md\nNothing was changed.");
    assert!(files_in(&world.home("")) == before);

    let restored = world.data(&["restore", ARCHIVE]);
    for (change, names) in [
        ("added", json!(["memory/deleted.md"])),
        ("replaced", json!(["config.toml", "memory/changed.md", "reeve.db"])),
        ("removed", json!(["skills/later/SKILL.md"])),
    ] {
        assert_eq!([&rehearsed[change], &restored[change]], [&names; 2]);
    }
    assert_eq!((world.exported(), world.at_home("memory/changed.md")), (then, "old".into()));
    assert!(!world.home("skills/later").exists());

    world.data(&["restore", restored["previous"].as_str().unwrap()]);
    assert_eq!((world.exported(), world.at_home("skills/later/SKILL.md")), (now, "new".into()));
}

#[test]
fn it_is_refused_while_another_reeve_has_the_home_and_drops_a_dead_ones_commits() {
    let (mut world, [then, _]) = moved_on();
    let running = world.hold_session("running");
    world.reeve(&["data", "restore", ARCHIVE]).expect(2).says("another Reeve is using this home");
    world.data(&["restore", ARCHIVE, "--dry-run"]);
    Run::after_signal(running, Signal::KILL);
    assert!(fs::metadata(world.home("reeve.db-wal")).unwrap().len() > 0);

    let restored = world.data(&["restore", ARCHIVE]);
    assert_eq!(world.exported(), then);
    world.data(&["restore", restored["previous"].as_str().unwrap()]);
    assert_eq!(world.stored_ids(), ["first", "running", "second"]);
}

#[test]
fn one_that_runs_out_of_room_changes_nothing() {
    let (world, _) = moved_on();
    let mut random = fastrand::Rng::with_seed(1);
    for number in 0..3 {
        world.put(&format!("skills/later/{number}"), Vec::from_iter((0..100_000).map(|_| random.u8(..))));
    }
    let before = files_in(&world.home(""));
    for (kib, problem) in [(16, "cannot be unpacked"), (250, "what is there cannot be saved")] {
        world.shell(&format!("trap '' XFSZ; ulimit -f {kib}; $0 data restore {ARCHIVE}")).expect(2).says(problem);
        assert!(files_in(&world.home("")) == before, "{problem}");
    }
}

#[test]
fn one_that_stops_half_way_keeps_reeve_out_until_it_is_finished_or_taken_back() {
    let (world, [then, _]) = moved_on();
    world.put("memory/deleted.md/.env", "in the way");
    world.reeve(&["data", "restore", ARCHIVE]).expect(2).says("stopped half way: memory/deleted.md");
    world.run(&[]).expect(2).says("was cut short; finish it with `reeve data restore ").says("before-restore-");
    fs::remove_dir_all(world.home("memory/deleted.md")).unwrap();
    world.data(&["restore", ARCHIVE]);
    assert_eq!(world.exported(), then);
}

#[test]
fn a_kill_at_any_stage_leaves_the_old_home_or_the_new_or_the_way_to_both() {
    let (world, [then, now]) = moved_on();
    for sign in ["restore-staging", "restore-staging/old", "backups", "restore-unfinished"] {
        let mut child = world.command(&["data", "restore", ARCHIVE]).spawn().unwrap();
        while !world.home(sign).exists() && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        child.kill().unwrap();
        child.wait().unwrap();
        let export = world.reeve(&["inspect", "export"]);
        if export.stdout != now {
            assert!(export.stdout == then || export.stderr.contains("cut short"), "{sign}: {}", export.stderr);
            let saved = files_in(&world.home("backups")).into_keys().next().unwrap();
            world.data(&["restore", world.home("backups").join(saved).to_str().unwrap()]);
        }
        assert_eq!((&world.exported(), world.at_home("memory/changed.md")), (&now, "new".into()), "{sign}");
        let _ = ["backups", "restore-staging"].map(|name| fs::remove_dir_all(world.home(name)));
    }
}
