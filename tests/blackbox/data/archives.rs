//! Archives that are damaged, or were not made by Reeve.

use std::fs;

use flate2::Compression;
use flate2::write::GzEncoder;
use reeve_types::Digest;
use serde_json::{Value, json};
use tar::{EntryType, Header};

use super::{files_in, members};
use crate::world::World;

type Member<'a> = (&'a str, EntryType, &'a [u8]);

fn file<'a>(name: &'a str, bytes: &'a [u8]) -> Member<'a> {
    (name, EntryType::Regular, bytes)
}

fn list_of(files: &[Member<'_>]) -> Value {
    let listed =
        |(path, _, bytes): &Member<'_>| json!({"path": path, "bytes": bytes.len(), "sha256": Digest::of(bytes)});
    let files = Vec::from_iter(files.iter().map(listed));
    json!({"format": 1, "version": "0.1.0", "created": "2030-01-31T00:00:00Z", "files": files, "left_out": []})
}

fn pack(list: &Value, files: &[Member<'_>]) -> Vec<u8> {
    let (mut tar, list) = (tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast())), list.to_string());
    for (name, kind, bytes) in [file("reeve-backup.json", list.as_bytes())].iter().chain(files) {
        let mut header = Header::new_gnu();
        // The library would refuse some of these names.
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(*kind);
        header.set_link_name("../../outside").unwrap();
        header.set_size(bytes.len() as u64);
        header.set_cksum();
        tar.append(&header, *bytes).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

fn listed(files: &[Member<'_>]) -> Vec<u8> {
    pack(&list_of(files), files)
}

#[test]
fn nothing_is_written_or_removed_through_a_link_in_the_home() {
    for name in ["skills/tea", "skills/tea/SKILL.md", "skills/tea/new.md"] {
        let world = World::new();
        world.write("../outside/tea/SKILL.md", "Brew.");
        world.shell("mkdir ~/.reeve/skills; ln -s $PWD/../outside/tea ~/.reeve/skills/tea").expect(0);
        world.write("archive", listed(&[file(name, b"planted")]));
        assert_eq!(world.data(&["restore", "archive"])["unlinked"], json!(["skills/tea"]));
        assert_eq!(world.at_home(name), "planted");
        assert_eq!(files_in(&world.outside("")), [("tea/SKILL.md".into(), b"Brew.".into())].into(), "{name}");
    }
}

#[test]
fn one_that_is_not_sound_changes_nothing() {
    let world = World::with_sessions(&["first"]);
    let archive = world.backed_up();
    let (whole, database) = (fs::read(&archive).unwrap(), members(&archive).pop().unwrap().1);
    let after = |sql: &str| {
        world.write("copy.db", &database);
        rusqlite::Connection::open(world.path("copy.db")).unwrap().execute_batch(sql).unwrap();
        listed(&[file("reeve.db", &fs::read(world.path("copy.db")).unwrap())])
    };
    let flipped = |at: usize| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat();
    let (note, mut huge, mut newer) = (file("AGENTS.md", b"note"), list_of(&[file("AGENTS.md", b"")]), list_of(&[]));
    (huge["files"][0]["bytes"], newer["format"]) = (json!(1_u64 << 60), json!(2));
    let absolute = world.outside("planted.md");
    let mut cases = vec![
        (Vec::new(), "not a backup"),
        (b"some notes".into(), "not a backup"),
        (whole[..whole.len() / 2].into(), "cut short"),
        (whole[..whole.len() - 4].into(), "cut short"),
        (flipped(whole.len() / 2), "damaged"),
        (flipped(whole.len() - 6), "damaged"),
        (pack(&newer, &[]), "a newer Reeve"),
        (pack(&huge, &[]), "has room for"),
        (pack(&list_of(&[note]), &[]), "is missing"),
        (pack(&list_of(&[]), &[note]), "not a file as"),
        (pack(&list_of(&[note]), &[note, note]), "not a file as"),
        (pack(&list_of(&[note]), &[file("AGENTS.md", b"far longer")]), "not a file as"),
        (pack(&list_of(&[note]), &[file("AGENTS.md", b"nose")]), "checksum"),
        (pack(&list_of(&[note]), &[("x", EntryType::GNULongName, &[b'a'; 1 << 17]), note]), "far too long"),
        (listed(&[file("skills/a", b""), file("skills/a/b", b"")]), "cannot be unpacked"),
        (listed(&[file("reeve.db", &[7; 8192])]), "not a database"),
        (listed(&[file("reeve.db", &[&database[..8192], &vec![7; database.len() - 8192]].concat())]), "cannot be used"),
        (after("PRAGMA user_version = 99"), "newer Reeve (schema 99)"),
        (after("DROP TABLE inbox"), "the table inbox"),
        (after("CREATE TRIGGER mute AFTER INSERT ON audit BEGIN DELETE FROM audit; END"), "the trigger mute"),
    ];
    let names = ["../planted.md", "skills/../../planted", absolute.to_str().unwrap(), ".env", "cache/code/x", "skills"];
    let names = names.into_iter().chain(["skills/a/.git/config", "plugins/.manifests-0.1.0.json", "reeve.db-wal"]);
    cases.extend(names.map(|name| (listed(&[file(name, b"")]), "no backup may have")));
    let kinds = [EntryType::Symlink, EntryType::Link, EntryType::Fifo, EntryType::Directory];
    cases.extend(kinds.map(|kind| (listed(&[("skills/a", kind, b"")]), "not a file as")));

    let state = || [files_in(&world.users("")), files_in(&world.outside(""))];
    let before = state();
    for (bytes, problem) in cases {
        world.write("archive", bytes);
        world.reeve(&["data", "restore", "archive"]).expect(2).says("nothing changed").says(problem);
        assert!(state() == before, "{problem}");
    }
    world.reeve(&["data", "restore", "archive", "--dry-run"]).expect(2).says("not a file as");
    world.reeve(&["data", "restore", "absent"]).expect(2).says("No such file");
    world.write("archive", listed(&[note]));
    assert_eq!(world.data(&["restore", "archive"])["added"], json!(["AGENTS.md"]), "these archives can be sound");
}
