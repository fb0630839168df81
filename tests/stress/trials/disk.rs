//! A disk that fills: the home's, the workspace's or both, at a seeded step and with a seeded amount of room left.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use rustix::fs::{FallocateFlags, fallocate, fstatvfs};
use scripted_model::{Reply, Server};

use super::examiner::{Examiner, NO_ROOM, Turn};
use super::log::Entry;
use super::model::{self, Step};
use super::site::{Reeve, Site};
use super::{Findings, dice, files};

const FILLS_IN_A_HOME: usize = 4;
const DISKS: [&[&str]; 3] = [&["home"], &["work"], &["home", "work"]];
/// Each changes one of the files in the home.
const SAVES: [&[&str]; 4] = [
    &["config", "set", "run.loop_guard", "false"],
    &["init", "--force", "--model", "ollama/other"],
    &["revoke", "web_fetch"],
    &["trust"],
];

pub fn run(reeve: &Reeve, seed: u64, fills: usize) -> Findings {
    let homes = fills.div_ceil(FILLS_IN_A_HOME);
    Findings::of(homes + 1, |home, findings| {
        findings.try_at(Site::on_small_disks(reeve), |site, findings| {
            if home == homes {
                return save_settings(site, findings);
            }
            let (mut examiner, mut dice) = (Examiner::new(site)?, dice(seed, home));
            // A turn that fails interrupts its sub-agents.
            examiner.excuses.extend(NO_ROOM.into_iter().chain(["interrupted"]));
            let mut numbers = (home * FILLS_IN_A_HOME..fills).take(FILLS_IN_A_HOME);
            numbers.try_for_each(|number| work(&mut examiner, DISKS[number % DISKS.len()], &mut dice, findings))
        });
    })
}

fn work(examiner: &mut Examiner<'_>, disks: &[&str], dice: &mut Rng, findings: &mut Findings) -> Result<()> {
    let site = examiner.site;
    let is_for_edit = !disks.contains(&"home");
    let choices = if is_for_edit { &[Step::Patch, Step::LargeWrite, Step::NewFile][..] } else { &Step::ALL };
    let step = choices[dice.usize(..choices.len())];
    let (steps, place) = step.among_others(dice);
    // Mostly less than the step needs.
    let most_blocks = if step == Step::LargeWrite { 600 } else { 6 << dice.u8(..if is_for_edit { 1 } else { 5 }) };
    let (blocks, is_at_start) = (dice.u64(..most_blocks), !is_for_edit && dice.u8(..4) == 0);
    let ballasts: Vec<PathBuf> = disks.iter().map(|disk| site.path(disk).join("ballast")).collect();
    let fill_all = {
        let ballasts = ballasts.clone();
        move || ballasts.iter().for_each(|ballast| fill(ballast, blocks).expect("a disk to fill"))
    };
    is_at_start.then(&fill_all);
    let before_step = move |now| _ = (now == place && !is_at_start).then(&fill_all);
    let turn = Turn::new(model::serve(site.path("work"), &steps, Reply::text("Done."), before_step));
    let ended = examiner.start(&turn, "main", &[])?.wait()?;

    let earlier = examiner.after([(&turn, &ended)])?;
    examiner.has_whole_changes()?;
    let is_refusal = |entry: &&Entry| entry.json["is_error"] == true;
    let fate = match (ended.code, examiner.log.0[earlier..].iter().find(is_refusal)) {
        (Some(0), None) => "left enough room",
        (Some(0), Some(_)) => "refused an edit, after which the turn went on",
        _ if examiner.log.has_prompt(&turn.prompt) => ended.failed_with(&NO_ROOM).map(|()| "ended a turn")?,
        _ => ended.failed_with(&NO_ROOM).map(|()| "kept a turn from starting")?,
    };
    ballasts.iter().try_for_each(fs::remove_file)?;
    examiner.resume(&[Step::Command])?;
    findings.add("Full disks", 1);
    findings.add(format!("Full disks that {fate}"), 1);
    Ok(())
}

fn save_settings(site: &Site, findings: &mut Findings) -> Result<()> {
    let (server, ballast) = (Server::playing([]), site.path("home/ballast"));
    let run = |arguments: &[&str]| site.start(&server, arguments)?.wait();
    let settings = || -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = files::below(&site.path("home/.reeve")).into_iter();
        let is_setting = |path: &PathBuf| [".toml", ".tmp"].iter().any(|it| path.display().to_string().contains(it));
        paths.filter(is_setting).filter_map(|path| fs::read(&path).ok().map(|content| (path, content))).collect()
    };
    fs::create_dir(site.path("work/.reeve"))?;
    fs::write(site.path("work/.reeve/config.toml"), "[rules]\nallow = ['run:make']\n")?;
    run(&["config", "set", "run.loop_guard", "true"])?.succeeded()?;
    run(&["revoke", "web_search"])?.succeeded()?;
    for arguments in SAVES {
        let before = settings();
        fill(&ballast, 0)?;
        run(arguments)?.failed_with(&NO_ROOM).with_context(|| arguments.join(" "))?;
        ensure!(settings() == before, "{arguments:?} failed, and changed the settings");
        fs::remove_file(&ballast)?;
        run(arguments)?.succeeded()?;
        ensure!(settings() != before, "{arguments:?} had nothing to save");
        findings.add("Settings that a full disk left as they were", 1);
    }
    Ok(())
}

/// Takes all but so many blocks of the disk that it is on.
fn fill(ballast: &Path, blocks: u64) -> Result<()> {
    let file = File::create(ballast)?;
    loop {
        let disk = fstatvfs(&file)?;
        let bytes = disk.f_bavail.saturating_sub(blocks) * disk.f_frsize;
        match (bytes > 0).then(|| fallocate(&file, FallocateFlags::empty(), 0, bytes)) {
            // Reeve has taken some meanwhile.
            Some(Err(rustix::io::Errno::NOSPC)) => {}
            outcome => return Ok(outcome.transpose().map(drop)?),
        }
    }
}
