//! Hard times for the real binary, and what must hold after each.

pub mod crowd;
pub mod disk;
pub mod examiner;
pub mod files;
pub mod kills;
mod landing;
mod log;
pub mod model;
pub mod servers;
pub mod site;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use self::site::Site;

/// More would only make the trials wait for each other on a small machine.
const LANES: usize = 2;

/// The figures of a trial, and all that went wrong in it.
#[derive(Default)]
pub struct Findings {
    pub figures: BTreeMap<String, u64>,
    pub faults: Vec<String>,
}

impl Findings {
    fn add(&mut self, figure: impl Into<String>, amount: u64) {
        *self.figures.entry(figure.into()).or_default() += amount;
    }

    /// Runs a trial. If that fails, its site is left there to be looked at.
    fn try_at(&mut self, site: Result<Site>, trial: impl FnOnce(&Site, &mut Self) -> Result<()>) {
        let outcome = site.and_then(|site| trial(&site, self).map_err(|fault| fault.context(site.keep())));
        self.faults.extend(outcome.err().map(|fault| format!("{fault:#}")));
    }

    /// Those of `count` trials, which run side by side.
    fn of(count: usize, trial: impl Fn(usize, &mut Self) + Sync) -> Self {
        let (next, all) = (AtomicUsize::new(0), Mutex::new(Self::default()));
        let lane = || {
            let mut own = Self::default();
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            numbers.take_while(|number| *number < count).for_each(|number| trial(number, &mut own));
            let mut all = all.lock().unwrap();
            own.figures.into_iter().for_each(|(figure, amount)| all.add(figure, amount));
            all.faults.extend(own.faults);
        };
        std::thread::scope(|scope| (0..LANES).for_each(|_| drop(scope.spawn(lane))));
        all.into_inner().unwrap()
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.figures.iter().try_for_each(|(figure, amount)| writeln!(formatter, "  {figure:60} {amount:6}"))?;
        writeln!(formatter, "  {:60} {:6}", "Faults", self.faults.len())?;
        self.faults.iter().try_for_each(|fault| writeln!(formatter, "    {fault:.1500}"))
    }
}

/// The choices of one trial, which do not depend on the order in which trials run.
fn dice(seed: u64, trial: usize) -> fastrand::Rng {
    let mut all = fastrand::Rng::with_seed(seed);
    (0..trial).for_each(|_| _ = all.fork());
    all.fork()
}
