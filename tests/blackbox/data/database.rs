//! Migrations, and databases that are refused.

use std::fs;
use std::time::SystemTime;

use rusqlite::config::DbConfig;

use super::{ARCHIVE, members};
use crate::world::{World, assert_contains};

const PAGE: usize = 4096;
const BACK_TO_SCHEMA_1: &str = "
    DROP TABLE plugin_state; DROP TABLE search; DROP TABLE inbox; DROP INDEX sessions_by_parent;
    ALTER TABLE sessions DROP folder; ALTER TABLE sessions DROP parent; ALTER TABLE sessions DROP is_archived;
    ALTER TABLE sessions DROP is_pinned; ALTER TABLE sessions DROP indexed_seq; ALTER TABLE sessions DROP agent_of;
    ALTER TABLE sessions DROP commission; PRAGMA user_version = 1;";

fn schema(world: &World) -> (u32, String) {
    let sql = "SELECT user_version, (SELECT group_concat(sql, ';' ORDER BY name) FROM sqlite_schema) FROM pragma_user_version";
    world.database().query_row(sql, [], |row| row.try_into()).unwrap()
}

#[test]
fn migrations_run_in_order_and_one_that_fails_leaves_the_old_version_whole() {
    let world = World::with_sessions(&["first"]);
    let (export, latest) = (world.exported(), schema(&world));
    // It is in the way of the fourth.
    world.database().execute_batch(&format!("{BACK_TO_SCHEMA_1} CREATE TABLE inbox (obstacle);")).unwrap();
    let old = schema(&world);
    world.run(&[]).expect(2).says("an upgrade from schema 1 failed, and changed nothing").says("inbox already exists");
    assert_eq!(schema(&world), old);

    world.database().execute_batch("DROP TABLE inbox").unwrap();
    assert_contains(&world.reeve(&["session", "list", "Answer"]).expect(0).stdout, "first");
    assert_eq!((world.exported(), schema(&world)), (export, latest));
}

#[test]
fn one_that_cannot_be_used_is_left_untouched_and_a_restore_saves_it() {
    let world = World::with_sessions(&["first"]);
    let (export, _) = (world.exported(), world.backed_up());
    let stored = || ["reeve.db", "reeve.db-wal"].map(|name| fs::read(world.home(name)).ok());
    // As after a crash, the commit is only in the write-ahead log.
    let commit = |sql: &str| {
        let database = world.database();
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
        database.execute_batch(sql).unwrap();
    };
    let spoil = |change: &dyn Fn(&mut Vec<u8>)| {
        let mut bytes = fs::read(world.home("reeve.db")).unwrap();
        change(&mut bytes);
        world.put("reeve.db", bytes);
        // A coarse clock may not have moved since Reeve closed it.
        fs::File::open(world.home("reeve.db")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    };
    let in_the_middle = |bytes: &mut Vec<u8>| bytes[5 * PAGE..9 * PAGE].fill(7);
    let letter = "INSERT INTO inbox (recipient, json) VALUES ('r', '{}')";
    type Case<'a> = (Option<&'a str>, &'a dyn Fn(&mut Vec<u8>), &'a str);
    let cases: [Case<'_>; 9] = [
        (Some("PRAGMA user_version = 99"), &|_| {}, "a newer Reeve (schema 99)"),
        (Some("PRAGMA application_id = -5"), &|_| {}, "another program's"),
        (None, &|bytes| bytes.fill(7), "is damaged"),
        (None, &|bytes| bytes.truncate(1), "is damaged"),
        (None, &|bytes| bytes.truncate(bytes.len() / 2), "is damaged"),
        (None, &in_the_middle, "is damaged"),
        (Some(letter), &in_the_middle, "is damaged"),
        (Some(letter), &|bytes| bytes.fill(7), "is damaged"),
        (Some(letter), &Vec::clear, "is damaged"),
    ];
    for (sql, change, problem) in cases {
        world.data(&["usage"]);
        sql.into_iter().for_each(commit);
        spoil(change);
        let before = stored();
        assert_eq!(before[1].is_some(), sql.is_some());
        for command in [&["run", "Do it."][..], &["data", "vacuum"], &["data", "backup", "-o", "other.tar.gz"]] {
            world.reeve(command).expect(2).says(problem).says("`reeve data restore FILE`");
            assert!(stored() == before, "{command:?} changed one that {problem}, after {sql:?}");
        }
        let saved = members(world.data(&["restore", ARCHIVE])["previous"].as_str().unwrap());
        let saved = saved.into_iter().filter(|(name, _)| name.starts_with("reeve.db")).map(|(_, bytes)| bytes);
        assert!(saved.eq(before.into_iter().flatten()));
        assert_eq!(world.exported(), export);
    }
}

#[test]
fn a_start_does_not_read_a_database_that_is_as_reeve_left_it_but_a_vacuum_does() {
    let world = World::with_sessions(&["first"]);
    let sql = "SELECT rootpage FROM sqlite_schema WHERE name = 'inbox'";
    let page = world.database().query_row(sql, [], |row| row.get::<_, u32>(0)).unwrap() as usize;
    let (file, mut bytes) =
        (fs::File::open(world.home("reeve.db")).unwrap(), fs::read(world.home("reeve.db")).unwrap());
    // As a failing disk would, with no change of size or time.
    let time = file.metadata().unwrap().modified().unwrap();
    bytes[(page - 1) * PAGE..page * PAGE].fill(7);
    world.put("reeve.db", &bytes);
    file.set_modified(time).unwrap();

    world.reeve(&["session", "list"]).expect(0);
    for command in [&["session", "delete", "first"][..], &["data", "vacuum"], &["session", "list"]] {
        world.reeve(command).expect(2).says("is damaged").says("`reeve data restore FILE`");
    }
    assert!(fs::read(world.home("reeve.db")).unwrap() == bytes);
}
