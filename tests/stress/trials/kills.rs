//! SIGKILL at seeded moments of real work.
//!
//! A kill at a blind moment would seldom meet the few milliseconds in which files change. So each is aimed: at
//! a time within the start or a step, as long as those took in a rehearsal, or at a change to a folder.

use std::collections::BTreeMap;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fastrand::Rng;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use scripted_model::Reply;

use super::examiner::{Examiner, Turn};
use super::files::Group;
use super::landing::{PLACES, landing};
use super::model::{self, Step};
use super::site::{GLANCE, PATIENCE, Reeve, Site};
use super::{Findings, dice};

/// The first kill in each home meets a database that is new.
const KILLS_IN_A_HOME: usize = 5;
/// They are taken in turn, and all else about a kill is left to the seed.
const AIMS: [Aim; 13] = [
    Aim::Start,
    Aim::Change(Group::Small),
    Aim::Within(Step::SlowCommands),
    Aim::Within(Step::Compaction),
    Aim::Within(Step::SubAgent),
    Aim::Change(Group::Large),
    Aim::Within(Step::Task),
    Aim::Within(Step::SlowReply),
    Aim::Change(Group::Delegated),
    Aim::Within(Step::LargeWrite),
    Aim::Within(Step::NewFile),
    Aim::Within(Step::Patch),
    Aim::Within(Step::Command),
];

#[derive(Clone, Copy)]
enum Aim {
    Start,
    Within(Step),
    Change(Group),
    Recovery(Group),
}

/// What the work takes on this machine when nothing disturbs it.
#[derive(Default)]
struct Pace {
    start: Duration,
    steps: BTreeMap<Step, Duration>,
    /// How many things happen in a group's folder during a patch.
    changes: BTreeMap<Group, usize>,
}

pub fn run(reeve: &Reeve, seed: u64, kills: usize) -> Findings {
    let (mut rehearsal, mut pace) = (Findings::default(), Pace::default());
    rehearsal.try_at(Site::new(reeve), |site, _| Pace::measure(site).map(|measured| pace = measured));
    if !rehearsal.faults.is_empty() {
        return rehearsal;
    }
    let mut findings = Findings::of(kills.div_ceil(KILLS_IN_A_HOME), |home, findings| {
        let site = Site::new(reeve).map(|mut site| {
            site.sandbox = ["bubblewrap", "landlock"][home % 2];
            site
        });
        findings.try_at(site, |site, findings| {
            let (mut examiner, mut dice) = (Examiner::new(site)?, dice(seed, home));
            let mut numbers = (home * KILLS_IN_A_HOME..kills).take(KILLS_IN_A_HOME);
            while let Some(number) = numbers.next() {
                kill(&mut examiner, AIMS[number % AIMS.len()], &pace, &mut dice, findings)?;
                let half_made = Group::ALL.into_iter().find(|group| group.generation(&site.path("work")).is_err());
                if let Some(group) = half_made.filter(|_| dice.bool() && numbers.next().is_some()) {
                    kill(&mut examiner, Aim::Recovery(group), &pace, &mut dice, findings)?;
                }
                examiner.resume(&[Step::Command])?;
            }
            findings.add("Log entries at the end", examiner.log.0.len() as u64);
            Ok(())
        });
    });
    PLACES.iter().for_each(|place| findings.add(format!("Kills {place}"), 0));
    findings
}

fn kill(examiner: &mut Examiner<'_>, aim: Aim, pace: &Pace, dice: &mut Rng, findings: &mut Findings) -> Result<()> {
    let (site, share) = (examiner.site, dice.f64());
    let (steps, place) = match aim {
        Aim::Start | Aim::Recovery(_) => (vec![Step::Command], 0),
        Aim::Within(step) => step.among_others(dice),
        Aim::Change(group) => [Step::Patch, Step::LargeWrite, Step::SubAgent][group as usize].among_others(dice),
    };
    // With no answer at the end, even a late kill meets a living process.
    let (turn, begun) = timed_turn(site, &steps, Reply::unfinished([]).then_stall());
    let watched = if let Aim::Change(group) | Aim::Recovery(group) = aim { Some(group) } else { None };
    let mut watch = watched.map(|group| Watch::new(site, group)).transpose()?;
    let (due, delay) = match aim {
        Aim::Start => (0, pace.start.mul_f64(share)),
        Aim::Within(step) => (0, pace.steps[&step].mul_f64(share)),
        Aim::Change(group) => (1 + (pace.changes[&group] as f64 * share) as usize, Duration::ZERO),
        // On average half of the change is there to be taken back.
        Aim::Recovery(group) => (1 + (pace.changes[&group] as f64 * share / 2.0) as usize, Duration::ZERO),
    };

    let (mut running, started, mut requests) = (examiner.start(&turn, "main", &[])?, Instant::now(), 0);
    while running.is_alive()? {
        ensure!(started.elapsed() < PATIENCE, "it hangs");
        requests += begun.try_iter().count();
        match &mut watch {
            Some(watch) if watch.seen < due && requests <= place + 1 => watch.wait()?,
            None if matches!(aim, Aim::Within(_)) && requests <= place => {
                requests += usize::from(begun.recv_timeout(GLANCE).is_ok());
            }
            _ => break,
        }
    }
    std::thread::sleep(delay);
    let ended = running.kill()?;
    ensure!(ended.code.is_none(), "a run ended by itself: {}", ended.stderr);

    let earlier = examiner.after([(&turn, &ended)])?;
    let was_recovering = matches!(aim, Aim::Recovery(_)) && watch.is_some_and(|watch| watch.seen > 0);
    findings.add("Kills", 1);
    findings.add(format!("Kills {}", landing(examiner, earlier, &turn, &ended, was_recovering)), 1);
    Ok(())
}

/// Also gives the time at which each step begins.
fn timed_turn(site: &Site, steps: &[Step], ending: Reply) -> (Turn, Receiver<Instant>) {
    let (sender, begun) = mpsc::channel();
    (Turn::new(model::serve(site.path("work"), steps, ending, move |_| _ = sender.send(Instant::now()))), begun)
}

impl Pace {
    fn measure(site: &Site) -> Result<Self> {
        // The first turn may have components to compile.
        let mut examiner = Examiner::new(site)?;
        examiner.resume(&Step::ALL)?;
        let watches = Group::ALL.map(|group| Watch::new(site, group));
        let ((turn, begun), started) = (timed_turn(site, &Step::ALL, Reply::text("Done.")), Instant::now());
        examiner.start(&turn, "main", &[])?.wait()?.succeeded()?;
        let times: Vec<Instant> = begun.try_iter().collect();
        let steps = Step::ALL.into_iter().zip(times.windows(2).map(|pair| pair[1] - pair[0])).collect();
        let mut pace = Self { start: times[0] - started, steps, ..Self::default() };
        for (group, watch) in Group::ALL.into_iter().zip(watches) {
            let mut watch = watch?;
            watch.wait()?;
            pace.changes.insert(group, watch.seen);
        }
        Ok(pace)
    }
}

/// Counts what is made, written, renamed and removed in a group's folder.
struct Watch {
    events: OwnedFd,
    seen: usize,
}

impl Watch {
    fn new(site: &Site, group: Group) -> Result<Self> {
        let events = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC)?;
        let kinds = WatchFlags::CREATE | WatchFlags::MODIFY | WatchFlags::MOVED_TO | WatchFlags::DELETE;
        inotify::add_watch(&events, site.path("work").join(group.folder()), kinds)?;
        Ok(Self { events, seen: 0 })
    }

    fn wait(&mut self) -> Result<()> {
        poll(&mut [PollFd::new(&self.events, PollFlags::IN)], Some(&GLANCE.try_into()?))?;
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut reader = inotify::Reader::new(&self.events, &mut buffer);
        while reader.next().is_ok() {
            self.seen += 1;
        }
        Ok(())
    }
}
