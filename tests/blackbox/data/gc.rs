//! `gc`, `usage` and `vacuum`.

use std::fs;

use rustix::process::Signal;
use scripted_model::Reply;
use serde_json::json;

use super::each;
use crate::agents::{MAIN, agent, then};
use crate::world::{Run, World, assert_contains};

fn age(world: &World, condition: &str, days: u32) {
    let sql = format!("UPDATE sessions SET updated_ms = (unixepoch() - ?1 * 86400) * 1000 WHERE {condition}");
    assert!(world.database().execute(&sql, [days]).unwrap() > 0);
}

/// The cache that other tests share is left alone.
fn with_own_cache(world: &mut World) {
    world.set("REEVE_CACHE_DIR", world.home("cache"));
}

#[test]
fn retention_goes_by_origin_and_spares_the_pinned_and_the_running() {
    let sessions = [("chat-179", 179), ("chat-181", 181), ("pinned", 900), ("run-29", 29), ("run-31", 31)];
    let mut world = World::with_sessions(&sessions.map(|(id, _)| id));
    world.reeve(&["session", "pin", "pinned"]).expect(0);
    let running = world.hold_session("running");
    world.database().execute("UPDATE sessions SET front_end = 'chat' WHERE id LIKE 'chat%'", []).unwrap();
    for (id, days) in sessions.into_iter().chain([("running", 900)]) {
        age(&world, &format!("id = '{id}'"), days);
    }
    with_own_cache(&mut world);

    let said = world.reeve(&["data", "gc", "--retention"]).expect(0).stdout;
    for part in ["run-31", "Would delete 2 sessions", "as pinned: 1", "as in use: 1", "--apply"] {
        assert_contains(&said, part);
    }
    assert_eq!(world.stored_ids().len(), 6);
    assert_eq!(each(&world.data(&["gc", "--retention", "--apply"])["sessions"], "id"), ["chat-181", "run-31"]);
    assert_eq!(world.stored_ids(), ["chat-179", "pinned", "run-29", "running"]);
    world.data(&["gc", "--older-than", "30d", "--apply"]);
    assert_eq!(world.stored_ids(), ["pinned", "run-29", "running"]);
    assert_eq!(world.data(&["vacuum"])["rebuilt"], false);
    Run::after_signal(running, Signal::INT).expect(130);

    for (flags, problem) in [
        (&[][..], "--older-than"),
        (&["--retention", "--older-than", "1d"], "cannot be used with"),
        (&["--older-than", "30"], "with a unit"),
        (&["--older-than", "6m"], "minutes or months"),
    ] {
        world.reeve(&[&["data", "gc", "--apply"], flags].concat()).expect(2).says(problem);
    }
    assert_eq!(world.data(&["gc", "--older-than", "99999999years"])["sessions"], json!([]));
}

#[test]
fn sub_agents_and_unread_messages_go_with_a_session_and_its_forks_and_audit_trail_stay() {
    let mut world = World::new();
    world.cast([(MAIN, then([agent("explore", "Look.")], "Done.")), ("Look.", then([], "Quinces."))]);
    world.run(&["--session-id", "parent"]).expect(0);
    let fork = world.reeve(&["session", "fork", "parent"]).expect(0).stdout;
    world.database().execute("INSERT INTO inbox (recipient, json) VALUES ('parent', '\"unread\"')", []).unwrap();
    with_own_cache(&mut world);
    let audit = world.reeve(&["inspect", "audit"]).expect(0).stdout;
    let collect = || world.data(&["gc", "--retention", "--apply"]);

    age(&world, "id = 'parent'", 99);
    assert_eq!(collect()["sessions"], json!([]), "its sub-agent is recent");
    age(&world, "agent_of = 'parent'", 99);
    world.put("locks/parent+changing", "");
    assert_eq!(collect()["kept_in_use"], 1, "its snapshots are still needed");
    fs::remove_file(world.home("locks/parent+changing")).unwrap();
    assert_eq!(collect()["sessions"][0]["agents"], 1);
    assert_eq!(world.stored_ids(), [fork.trim()]);
    assert_contains(&world.reeve(&["session", "show", fork.trim()]).expect(0).stdout, "Done.");
    assert!(audit.contains("parent") && world.reeve(&["inspect", "audit"]).expect(0).stdout == audit);
    world.shell("grep -r '\"unread\"' ~").expect(1);
}

#[test]
fn stale_code_and_what_dead_processes_left_go_too() {
    let mut world = World::with_sessions(&["first"]);
    with_own_cache(&mut world);
    let [stale, read, new] = ["a", "b", "c"].map(|digit| format!("cache/code/{}-0123456789abcdef", digit.repeat(64)));
    let names: [&str; 6] =
        [&stale, "locks/dead", "restore-staging/new/reeve.db", &read, &new, "cache/code/my-notes.py"];
    names.iter().for_each(|name| world.put(name, "12345"));
    world.shell("cd ~/.reeve/cache/code; touch -d '31 days ago' aaaa* bbbb* my-notes.py; touch -a bbbb*").expect(0);
    assert_eq!(world.data(&["gc", "--retention"])["stale_files"], 3);
    assert_eq!(names.map(|name| world.home(name).exists()), [true; 6]);
    assert_eq!(world.data(&["gc", "--retention", "--apply"])["stale_files"], 3);
    assert_eq!(names.map(|name| world.home(name).exists()), [false, false, false, true, true, true]);
}

#[test]
fn usage_says_where_the_room_goes_and_vacuum_wins_it_back() {
    let mut world = World::with_sessions(&["small"]);
    world.script([Reply::text(&"word ".repeat(20_000))]);
    world.run(&["--session-id", "large"]).expect(0);
    with_own_cache(&mut world);
    world.put("skills/tea/SKILL.md", [0; 1234]);
    let waste = "INSERT INTO blobs VALUES (1, 'waste', zeroblob(500000)); DELETE FROM blobs WHERE digest = 'waste'";
    world.database().execute_batch(waste).unwrap();

    let (usage, export) = (world.data(&["usage"]), world.exported());
    let size = |value: &serde_json::Value| value.as_u64().unwrap();
    assert_eq!(each(&usage["largest_sessions"], "id"), ["large", "small"]);
    assert!((100_000..130_000).contains(&size(&usage["largest_sessions"][0]["bytes"])), "{usage}");
    assert!(usage["parts"].as_array().unwrap().contains(&json!({"name": "skills", "bytes": 1234})), "{usage}");
    assert_eq!(usage["parts"][0]["bytes"], fs::metadata(world.home("reeve.db")).unwrap().len());
    assert_eq!(each(&usage["workspaces"], "name"), [world.path("").to_str().unwrap()]);
    assert_contains(&world.reeve(&["data", "usage"]).expect(0).stdout, "unused, which `reeve data vacuum` gives back");

    let vacuumed = world.data(&["vacuum"]);
    assert!(size(&vacuumed["bytes_before"]) - size(&vacuumed["bytes_after"]) > 490_000, "{vacuumed}");
    assert_eq!((world.exported(), size(&world.data(&["usage"])["database"]["free_bytes"])), (export, 0));
    assert_contains(&world.reeve(&["session", "list", "word"]).expect(0).stdout, "large");
}

#[test]
fn a_home_that_does_not_exist_is_not_created_by_looking() {
    let mut world = World::new();
    world.set("REEVE_HOME", world.outside("absent"));
    world.set("REEVE_CACHE_DIR", world.outside("absent/cache"));
    assert_eq!(world.data(&["usage"])["bytes"], 0);
    assert_eq!(world.data(&["vacuum"])["bytes_after"], 0);
    assert_eq!(world.data(&["gc", "--retention", "--apply"])["bytes"], 0);
    assert!(!world.outside("absent").exists());
}
