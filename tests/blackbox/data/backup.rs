//! Writing a backup.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;
use serde_json::json;

use super::{ARCHIVE, each, files_in, members};
use crate::call::{steps, write};
use crate::world::{Run, World, assert_contains, wait_until};

#[test]
fn a_backup_restores_to_an_identical_export_in_another_home() {
    let mut world = World::playing(steps([write("made.txt", "new")]));
    world.run(&["--allow-write", "--session-id", "first"]).expect(0);
    world.reeve(&["session", "fork", "first"]).expect(0);
    world.reeve(&["plugin", "install", test_components::WARDEN, "--yes"]).expect(0);
    world.reeve(&["revoke", "shell"]).expect(0);
    let long = format!("skills/tea/{}/naïve 茶.txt", "deep/".repeat(25));
    for name in ["AGENTS.md", "history.jsonl", "lang-rules.toml", "memory/a.md", "skills/tea/run.sh", &long] {
        world.put(name, format!("# {name}\n"));
    }
    for name in ["logs/old.log", "cache/code/x", "mcp/docs/token", "notes.txt", "skills/tea/.git/config"] {
        world.put(name, "not for a backup");
    }
    world.shell("chmod 755 ~/.reeve/skills/tea/run.sh; touch -d @1000000000 ~/.reeve/memory/a.md").expect(0);

    let report = world.data(&["backup", "--output", ARCHIVE]);
    assert_eq!(each(&report["left_out"], "path"), ["cache", "logs", "mcp", "notes.txt", "skills/tea/.git"]);
    assert_eq!(report["sessions"], 2);
    assert_eq!(Vec::from_iter(files_in(&world.outside("")).into_keys()), ["backup.tar.gz"]);
    assert_eq!(fs::metadata(world.path(ARCHIVE)).unwrap().mode() & 0o777, 0o600);

    let (export, home) = (world.exported(), world.outside("new/home"));
    assert_contains(&export, "made.txt");
    world.set("REEVE_HOME", &home);
    assert_eq!(world.data(&["restore", ARCHIVE])["previous"], json!(null));
    let restored = files_in(&home);
    for (name, bytes) in restored.iter().filter(|(name, _)| *name != "reeve.db") {
        assert_eq!(*bytes, fs::read(world.home(name)).unwrap(), "{name}");
    }
    assert_eq!(restored.len(), 11, "{:?}", restored.keys());
    let modes = ["", "reeve.db", "skills", "skills/tea/run.sh", "AGENTS.md"]
        .map(|name| fs::metadata(home.join(name)).unwrap().mode() & 0o777);
    assert_eq!(modes, [0o700, 0o600, 0o700, 0o700, 0o600]);
    assert_eq!(fs::metadata(home.join("memory/a.md")).unwrap().mtime(), 1_000_000_000);
    assert_eq!(world.exported(), export);
    world.reeve(&["session", "undo", "first"]).expect(0);
    assert!(!world.path("made.txt").exists());
}

#[test]
fn it_is_of_one_moment_while_others_write() {
    let mut world = World::new();
    let running = world.hold_session("running");
    // Enough for the copy to take several steps.
    let ballast = "INSERT INTO blobs VALUES (1, 'ballast', zeroblob(4300000))";
    world.database().execute(ballast, []).unwrap();
    let is_done = AtomicBool::new(false);
    let count = |world: &World, table: &str| -> u32 {
        world.database().query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
    };
    let database = world.database();
    let run = std::thread::scope(|scope| {
        let is_done = &is_done;
        scope.spawn(move || {
            let pair = "BEGIN IMMEDIATE; INSERT INTO inbox (recipient, json) VALUES ('r', '{}');
                        INSERT INTO plugin_state VALUES ('o', 'w', last_insert_rowid(), x'00'); COMMIT";
            while !is_done.load(Ordering::Relaxed) {
                database.execute_batch(pair).unwrap();
                std::thread::sleep(std::time::Duration::from_millis(2));
            }
        });
        wait_until("it writes", || count(&world, "inbox") > 0);
        let run = world.reeve(&["data", "backup", "-o", ARCHIVE]);
        is_done.store(true, Ordering::Relaxed);
        run.expect(0)
    });
    run.says("Copying the database (4.").says("Writing the backup (").says("Verifying the backup (");
    Run::after_signal(running, Signal::INT).expect(130);

    let other = World::new();
    other.data(&["restore", world.path(ARCHIVE).to_str().unwrap()]);
    assert_eq!(count(&other, "inbox"), count(&other, "plugin_state WHERE owner = 'o'"));
    assert!((1..count(&world, "inbox")).contains(&count(&other, "inbox")));
    assert_eq!(other.stored_ids(), ["running"]);
}

#[test]
fn one_that_fails_or_is_interrupted_leaves_nothing_and_replaces_nothing() {
    let world = World::with_sessions(&["first"]);
    world.write(ARCHIVE, "an earlier backup");
    let before = files_in(&world.outside(""));
    let database = world.home("reeve.db");
    for (output, problem) in [
        (ARCHIVE, "--force"),
        ("../outside", "not a file's name"),
        ("-", "not a file's name"),
        ("absent/backup", "does not exist"),
        (database.to_str().unwrap(), "among Reeve's own files"),
    ] {
        world.reeve(&["data", "backup", "--output", output]).expect(2).says(problem);
    }
    let backup = format!("$0 data backup --force -o {ARCHIVE}");
    world.shell(&format!("trap '' XFSZ; ulimit -f 40; {backup}")).expect(2).says("has room");

    world.shell("mkdir ~/.reeve/skills; truncate -s 300M ~/.reeve/skills/large").expect(0);
    let child = world.command(&["data", "backup", "--force", "-o", ARCHIVE]).spawn().unwrap();
    wait_until("it has begun", || fs::read_dir(world.outside("")).unwrap().count() > 1);
    Run::after_signal(child, Signal::INT).expect(130);
    assert_eq!((files_in(&world.outside("")), fs::read_dir(world.outside("")).unwrap().count()), (before, 1));
}

#[test]
fn links_to_dotfiles_are_followed_and_others_are_not() {
    let world = World::new();
    world.write("../outside/tea/SKILL.md", "Brew.");
    world.write("../outside/id_rsa", "private");
    world.put(".env", "KEY=private");
    world.put("memory/a.md", "");
    for (target, link) in [
        (world.outside("tea"), world.home("skills/tea")),
        (world.outside("id_rsa"), world.outside("tea/key")),
        (world.outside("tea"), world.outside("tea/circle")),
        (world.home(".env"), world.home("memory/b.md")),
        (world.home("config.toml"), world.home("memory/c.md")),
        (world.outside("absent"), world.home("memory/d.md")),
    ] {
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(target, link).unwrap();
    }
    world.shell("mkfifo ~/.reeve/memory/pipe").expect(0);
    let said = world.reeve(&["data", "backup", "-o", ARCHIVE]).expect(0).stdout;
    let names = Vec::from_iter(members(world.path(ARCHIVE)).into_iter().map(|(name, _)| name));
    assert_eq!(names, ["reeve-backup.json", "config.toml", "memory/a.md", "skills/tea/SKILL.md"]);
    assert_eq!(said.matches("a link that leads elsewhere").count(), 5, "{said}");

    assert_eq!(world.data(&["restore", ARCHIVE])["unlinked"], json!([]));
    world.write("../outside/tea/SKILL.md", "Boil.");
    assert_eq!(world.data(&["restore", ARCHIVE])["unlinked"], json!(["skills/tea"]));
    assert_eq!([world.at_home("skills/tea/SKILL.md"), world.read("../outside/tea/SKILL.md")], ["Brew.", "Boil."]);
}
