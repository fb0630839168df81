//! `reeve session undo`, and recovery from a crash in the middle of a change.

use reeve_types::Digest;
use serde_json::{Value, json};
use test_components::PROBE;

use crate::call::{Call, edit, exec, remove, shift, write};
use crate::world::{Run, World, assert_contains};

fn turn(world: &mut World, calls: impl IntoIterator<Item = Call>) {
    for outcome in world.calls_with(&["--allow-write", "--plugin", PROBE, "--session-id", "one"], calls) {
        outcome.ok();
    }
}

fn undo(world: &World, flags: &[&str]) -> Run {
    world.reeve(&[&["session", "undo", "one"], flags].concat())
}

/// Every name, with its kind, mode, link target and content.
fn tree(world: &World) -> String {
    world.shell("find . -printf '%p %y %m %l\n' | sort; find . -type f -exec md5sum {} + | sort").stdout
}

#[test]
fn bytes_modes_links_and_folders_come_back_and_created_files_go() {
    let mut world = World::new();
    let setup = r"printf 'caf\xe9\r\nold\r\n' > legacy; printf '\0\xff' > program; chmod 751 program; ln -s legacy link
        mkdir -m 700 private private/empty; echo x > private/file; echo x > first; ln first second; touch became-folder";
    world.shell(setup).expect(0);
    let before = tree(&world);
    turn(
        &mut world,
        [
            edit("link", "old", "new"),
            edit("legacy", "new", "newer"),
            remove("program"),
            remove("link"),
            write("a/b/created", ""),
        ],
    );
    turn(
        &mut world,
        [
            shift("private", "deep/public"),
            write("deep/public/file", "y"),
            write("first", "y"),
            remove("became-folder"),
            write("became-folder/x", ""),
        ],
    );
    assert_ne!(tree(&world), before);

    let report = undo(&world, &["--turns", "5"]).expect(0).stdout;
    assert_eq!(tree(&world), before);
    assert_contains(&report, "Undid the last 2 turns.\nRestored:\n  became-folder\n  first\n  legacy\n");
    assert_contains(&report, "Removed:\n  a/b/created\n");
    assert_eq!(undo(&world, &[]).expect(0).stdout, "There is no turn left to undo.\n");
}

#[test]
fn each_undo_goes_one_turn_further_back_and_the_model_is_told() {
    let mut world = World::new();
    ["one", "two", "three"].into_iter().for_each(|content| turn(&mut world, [write("a", content)]));
    let earlier = world.last_request();
    undo(&world, &[]).expect(0);
    assert_eq!(world.read("a"), "two");
    world.reeve(&["session", "undo", "latest"]).expect(0);
    assert_eq!(world.read("a"), "one");

    turn(&mut world, []);
    assert!(world.last_request().extends(&earlier));
    assert_contains(
        &world.last_request().body,
        "The user undid your changes to these files, which are as they were before: a",
    );
    assert_contains(&world.reeve(&["inspect", "audit"]).stdout, "undone      by user");
    world.reeve(&["session", "undo", "other"]).expect(4);
}

#[test]
fn a_file_that_the_user_has_changed_since_stops_the_whole_undo() {
    for change in ["echo mine >> a", "chmod +x a", "rm a", "rm a; ln -s ../outside/target a"] {
        let mut world = World::new();
        world.write("a", "old");
        let before = tree(&world);
        turn(&mut world, [write("a", "new"), write("b", "")]);
        world.shell(change).expect(0);
        let changed = tree(&world);
        undo(&world, &[]).expect(1).says("have changed since:\n  a\n").says("--force");
        assert_eq!(tree(&world), changed, "{change}");
        undo(&world, &["--force"]).expect(0);
        assert_eq!(tree(&world), before, "{change}");
        assert!(!world.outside("target").exists());
    }
}

#[test]
fn the_users_work_between_turns_and_in_new_folders_is_kept() {
    let mut world = World::new();
    turn(&mut world, [write("a", "first"), write("new/b", "")]);
    world.write("a", "first, and mine");
    world.write("new/mine", "");
    turn(&mut world, [crate::call::read("a"), edit("a", "first", "second")]);
    undo(&world, &["--turns", "2"]).expect(1).says("\n  a\n");
    undo(&world, &[]).expect(0);
    assert_eq!(world.read("a"), "first, and mine");
    undo(&world, &["--force"]).expect(0);
    assert_eq!(world.shell("find . -type f").stdout, "./new/mine\n");
}

#[test]
fn what_commands_changed_is_listed_and_left() {
    let mut world = World::new();
    world.shell("touch -d yesterday untouched").expect(0);
    turn(&mut world, [write("a", ""), exec("echo x > generated")]);
    let report: Value = serde_json::from_str(&undo(&world, &["--json"]).expect(0).stdout).unwrap();
    assert_eq!(
        (&report["commands"], &report["changed_by_commands"]),
        (&json!(["echo x > generated"]), &json!(["generated"]))
    );
    assert_eq!(world.shell("ls").stdout, "generated\nuntouched\n");

    turn(&mut world, [write("a", ""), exec("echo formatted > a")]);
    undo(&world, &[]).expect(1).says("a (while one of the turn's own commands ran)");
}

#[test]
fn a_change_that_could_not_be_undone_is_not_made() {
    let mut world = World::new();
    world.shell("truncate -s 17M large").expect(0);
    world.calls([remove("large")])[0].fails_with("too large to be undone");
    assert!(world.path("large").exists());
}

#[test]
fn a_change_that_a_crash_left_half_made_is_rolled_back_on_resume() {
    let mut world = World::new();
    world.shell("echo old > a; echo old > b").expect(0);
    let before = tree(&world);
    turn(&mut world, [("armed", json!({"changes": [{"path": "a", "write": "new"}, {"path": "b", "write": "new"}]}))]);
    // The log and the files, as they would be had the process died between the two writes.
    world
        .database()
        .execute("DELETE FROM entries WHERE seq > (SELECT seq FROM entries WHERE kind = 'intent')", [])
        .unwrap();
    world.write("b", "old\n");

    world.script(crate::call::steps([]));
    world.run(&["--continue"]).expect(0).says("has been rolled back");
    assert_eq!(tree(&world), before);
}

#[test]
fn an_undo_that_is_killed_is_finished_by_the_next_or_rolled_back_by_any_run() {
    for is_run_again in [true, false] {
        let mut world = World::new();
        world.shell("echo old > a; echo old > b").expect(0);
        let before = tree(&world);
        turn(
            &mut world,
            [("armed", json!({"changes": [{"path": "a", "write": "new"}, {"path": "b", "write": "new"}]}))],
        );
        let changed = tree(&world);
        undo(&world, &[]).expect(0);
        // As they would be had it died with the first file set aside.
        let unlogged = "DELETE FROM entries WHERE seq > (SELECT max(seq) FROM entries WHERE kind = 'intent')";
        assert_eq!(world.database().execute(unlogged, []).unwrap(), 2);
        let aside = format!(".reeve-{:.8}-0.tmp", Digest::of(world.path("a").to_str().unwrap()).as_str());
        world.shell(&format!("printf new > a; mv a {aside}; touch ~/.reeve/locks/one+changing")).expect(0);

        if !is_run_again {
            world.script(crate::call::steps([]));
            world.run(&[]).expect(0).says("has been rolled back");
            assert_eq!(tree(&world), changed);
        }
        undo(&world, &[]).expect(0);
        assert_eq!(tree(&world), before);
    }
}
