//! The checks of `make stress` can fail.

use std::process::Command;
use std::time::Duration;

use super::reeve;
use super::trials::examiner::Examiner;
use super::trials::model::Step;
use super::trials::site::Site;
use crate::world::assert_contains;

#[test]
fn each_kind_of_damage_is_found() {
    let site = Site::new(&reeve()).unwrap();
    let mut examiner = Examiner::new(&site).unwrap();
    let (turn, ended) = examiner.resume(&[Step::Command, Step::Patch, Step::NewFile]).unwrap();
    let shell = |script: &str| {
        assert!(Command::new("sh").args(["-ec", script]).current_dir(site.path("")).status().unwrap().success());
    };
    let sql = |sql: &str| {
        let database = rusqlite::Connection::open(site.path("home/.reeve/reeve.db")).unwrap();
        database.execute_batch(&format!("DROP TRIGGER entries_are_append_only; {sql}")).unwrap();
    };
    shell("mkdir sound; cp -a home work tmp sound");
    let mut verdict = |damage: &dyn Fn(), remembers: bool| {
        shell("rm -r home work tmp; cp -a sound/* .");
        examiner.log = Default::default();
        remembers.then(|| examiner.after([]).unwrap());
        damage();
        examiner.after([(&turn, &ended)]).and_then(|_| examiner.at_rest()).map_err(|fault| format!("{fault:#}"))
    };
    assert_eq!(verdict(&|| (), false), Ok(()));

    let last_result = "(SELECT max(key) FROM entries WHERE kind = 'tool_result')";
    for (damage, fault) in [
        (format!("DELETE FROM entries WHERE key >= {last_result}"), "this was reported, and is lost"),
        ("DELETE FROM entries WHERE kind = 'outcome'".into(), "of main is lost"),
        ("UPDATE entries SET kind = 'notice' WHERE kind = 'user'".into(), "the prompt was sent, and is lost"),
        ("UPDATE entries SET kind = 'notice' WHERE kind = 'intent'".into(), "ran, and the log does not say so"),
        (
            format!("UPDATE entries SET (kind, json) = (SELECT kind, json FROM entries WHERE key = {last_result}) WHERE kind = 'turn_end'"),
            "has two results",
        ),
        (
            r#"UPDATE entries SET kind = 'assistant', json = '{"parts": [{"tool_call": {"id": "a"}}]}' WHERE kind = 'turn_end'"#.into(),
            "a has no result",
        ),
    ] {
        assert_contains(&verdict(&|| sql(&damage), false).unwrap_err(), fault);
    }
    let changed = verdict(&|| sql("UPDATE entries SET json = '{}' WHERE kind = 'segment'"), true);
    assert_contains(&changed.unwrap_err(), "an earlier entry is lost or changed");
    for (damage, fault) in [
        ("truncate -s -4096 home/.reeve/reeve.db", "the database is damaged"),
        ("tail -1 sound/work/ledger >> work/ledger", "ran twice"),
        ("echo > work/ledger", "succeeded, and never ran"),
        ("truncate -s 9000 work/large/edited-0", "large/edited-0 is half written"),
        ("truncate -s 9000 work/large/edited-1", "a change is half made"),
        ("truncate -s 10 work/new/*", "is half written"),
        ("cp work/delegated/edited-3 work/small", "a change is half made: small/edited-3"),
        ("rm -r work/small; cp -r work/delegated work/small", "small is of generation 0, and the log says"),
        ("mkdir work/small/.reeve-1-2.tmp", "a temporary file is left"),
        ("mkdir tmp/reeve-1", "a temporary file is left"),
    ] {
        assert_contains(&verdict(&|| shell(damage), false).unwrap_err(), fault);
    }

    let mut stray = Command::new("sleep").arg("300").current_dir(site.path("work")).spawn().unwrap();
    let found = site.await_desertion(Duration::ZERO);
    stray.kill().unwrap();
    stray.wait().unwrap();
    assert_contains(&found.unwrap_err().to_string(), "a process is left behind");
}
