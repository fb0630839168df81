//! The short form of `make stress`.

mod aftermath;
mod damage;
#[path = "../../stress/trials/mod.rs"]
mod trials;

use std::path::Path;

use self::trials::model::Step;
use self::trials::site::Reeve;
use self::trials::{Findings, crowd, disk, kills, servers};

const SEED: u64 = 1;

fn reeve() -> Reeve {
    Reeve { binary: env!("CARGO_BIN_EXE_reeve").into(), cache: Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache") }
}

#[track_caller]
fn assert_sound(findings: &Findings, figure: &str, least: u64) {
    println!("{findings}");
    assert!(findings.faults.is_empty() && findings.figures[figure] >= least);
}

#[test]
fn kills_lose_nothing() {
    assert_sound(&kills::run(&reeve(), SEED, 10), "Kills", 10);
}

#[test]
fn thirty_two_runs_share_a_new_home() {
    assert_sound(&crowd::run(&reeve(), &[Step::NewFile]), "Calls that they made", 32);
}

#[test]
fn a_full_disk_is_one_clear_error_and_the_session_resumes_once_there_is_room() {
    let findings = disk::run(&reeve(), SEED, 4);
    assert_sound(&findings, "Full disks", 4);
    assert!(findings.figures.get("Full disks that left enough room") < Some(&3));
}

#[test]
fn a_server_that_stalls_drops_or_never_stops_ends_the_run_and_the_session_resumes() {
    let chosen = [
        "stalls before its headers",
        "stalls, with comments",
        "drops within a call",
        "floods an error",
        "floods one line",
    ];
    let cases: Vec<_> = servers::cases().into_iter().filter(|case| chosen.contains(&case.name)).collect();
    let findings = servers::run(&reeve(), &cases);
    assert_sound(&findings, "Peak MiB with a server that floods one line", 1);
    assert_eq!(findings.figures.len(), chosen.len());
}
