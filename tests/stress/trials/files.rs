//! The files that the model works on. Each tells which change wrote it, so a half-made one shows.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};

/// Each command appends its mark to this file.
pub const LEDGER: &str = "ledger";
const SMALL_FILES: usize = 8;
const NEW_FILE_LINES: usize = 1000;
/// A mebibyte in which no two lines are the same.
static FILLER: LazyLock<String> = LazyLock::new(|| (0..1 << 14).map(|line| format!("{line:063}\n")).collect());

/// A folder of files that one patch takes from one generation to another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    /// Some are edited, one is moved, and one gives way to another in new folders.
    Small,
    /// One of them has a hard link, and so is written in place.
    Large,
    /// Like the small ones, for sub-agents.
    Delegated,
}

impl Group {
    pub const ALL: [Self; 3] = [Self::Small, Self::Large, Self::Delegated];

    pub fn folder(self) -> &'static str {
        ["small", "large", "delegated"][self as usize]
    }

    fn edited(self) -> impl Iterator<Item = String> {
        (0..if self == Self::Large { 2 } else { SMALL_FILES })
            .map(move |file| format!("{}/edited-{file}", self.folder()))
    }

    fn moved_and_added(self, generation: u64) -> Option<[String; 2]> {
        let folder = self.folder();
        (self != Self::Large)
            .then(|| [format!("{folder}/moved-{generation}"), format!("{folder}/added-{generation}/deep/file")])
    }

    fn content(self, generation: u64) -> String {
        format!("{}\n{}", heading(generation), if self == Self::Large { FILLER.as_str() } else { "" })
    }

    fn files(self, generation: u64) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = self.edited().chain(self.moved_and_added(generation).into_iter().flatten());
        paths.map(|path| (path.into(), self.content(generation).into())).collect()
    }

    /// From whatever generation is there.
    pub fn patch(self, work: &Path, generation: u64) -> Result<String> {
        let from = self.claimed_generation(work)?;
        let hunk = format!("-{}\n+{}\n", heading(from), heading(generation));
        let mut sections: Vec<String> = self.edited().map(|path| format!("*** Update File: {path}\n{hunk}")).collect();
        if let Some(([moved, deleted], [arrived, added])) =
            self.moved_and_added(from).zip(self.moved_and_added(generation))
        {
            sections
                .insert(1, format!("*** Add File: {added}\n+{}\n*** Delete File: {deleted}\n", heading(generation)));
            sections.insert(3, format!("*** Update File: {moved}\n*** Move to: {arrived}\n{hunk}"));
        }
        Ok(format!("*** Begin Patch\n{}*** End Patch\n", sections.concat()))
    }

    fn claimed_generation(self, work: &Path) -> Result<u64> {
        let (path, mut line) = (work.join(self.folder()).join("edited-0"), String::new());
        BufReader::new(fs::File::open(&path).context("edited-0 is gone")?).read_line(&mut line)?;
        number_after("generation ", &line).with_context(|| format!("{} is half written", path.display()))
    }

    /// Fails unless the folder has exactly the files of one generation.
    pub fn generation(self, work: &Path) -> Result<u64> {
        let generation = self.claimed_generation(work)?;
        let (expected, found) = (self.files(generation), self.read(work)?);
        match expected.keys().chain(found.keys()).find(|path| expected.get(*path) != found.get(*path)) {
            Some(path) => bail!("a change is half made: {} is not of generation {generation}", path.display()),
            None => Ok(generation),
        }
    }

    /// A file that is replaced in one step, which even a crash must find whole.
    pub fn torn_file(self, work: &Path) -> Option<String> {
        let is_whole = |text: &str| number_after("generation ", text).is_some_and(|it| text == self.content(it));
        let mut replaced = self.edited().filter(|path| path != "large/edited-1");
        replaced.find(|path| fs::read_to_string(work.join(path)).is_ok_and(|text| !is_whole(&text)))
    }

    pub fn read(self, work: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
        let files = below(&work.join(self.folder())).into_iter().filter(|path| path.is_file());
        files.map(|path| Ok((path.strip_prefix(work)?.into(), fs::read(&path)?))).collect()
    }
}

/// Its length varies, so that a change shifts all that follows.
fn heading(generation: u64) -> String {
    format!("generation {generation} {}", ".".repeat(generation as usize % 7 + 1))
}

pub fn number_after(label: &str, text: &str) -> Option<u64> {
    text.split_once(label)?.1.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}

pub fn new_file(number: u64) -> (String, String) {
    (format!("new/file-{number}"), format!("a line of file {number}\n").repeat(NEW_FILE_LINES))
}

/// Generation 0.
pub fn lay_out(work: &Path) -> Result<()> {
    for (path, content) in Group::ALL.into_iter().flat_map(|group| group.files(0)) {
        fs::create_dir_all(work.join(&path).with_file_name(""))?;
        fs::write(work.join(path), content)?;
    }
    fs::hard_link(work.join("large/edited-1"), work.join("link"))?;
    // With its first block taken, it has room even on a full disk.
    Ok(fs::write(work.join(LEDGER), "\n")?)
}

/// Every file and folder, at any depth.
pub fn below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| below(&path).into_iter().chain([path])).collect()
}
