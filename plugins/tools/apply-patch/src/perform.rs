//! Carrying out one section of a patch on the stage.

use file_common::count;
use file_common::encoding::{self, Encoding, Format};
use file_common::style::in_the_style_of;
use reeve_plugin::{Error, Result};

use crate::parse::excerpt;
use crate::patch::{Mark, Operation, Section};
use crate::stage::Stage;
use crate::text::{self, Patched};

const BOM: char = '\u{feff}';
const LISTED_PLACES: usize = 10;

pub struct Done {
    pub summary: String,
    pub notes: Vec<String>,
}

/// `patch` is all of the sections.
pub fn section(stage: &mut Stage, section: &Section, patch: &[Section]) -> Result<Done> {
    let (path, settled) = settle_names(stage, section)?;
    if let Some(expected) = &section.sha256 {
        let actual = &stage.saved(path)?.digest;
        if actual != expected {
            return Err(Error::new(format!(
                "{path} has the SHA-256 {actual}, and not {expected}. Read it again, then redo the patch."
            )));
        }
    }
    let mut job = Job { stage, section, patch, path, notes: Vec::new() };
    let (summary, result) = match settled.as_ref().unwrap_or(&section.operation) {
        Operation::Add => (job.add()?, path),
        Operation::Delete => (job.delete()?, path),
        Operation::Update | Operation::Compare { .. } => match job.edit(path)? {
            Some(place) => (format!("Edited {path} at {place}"), path),
            None if section.mode.is_some() => (format!("Left {path} as it was"), path),
            None => return Err(job.failure("the patch has no changes for it. Mark lines with - and +.")),
        },
        Operation::MoveTo(to) => {
            let edit = job.edit(path)?;
            job.stage.rename(path, to)?;
            (format!("Moved {path} to {to}{}", and_edited(edit)), to.as_str())
        }
        Operation::CopyTo(to) => {
            // Git copies from the file as it was before any of the patch.
            let content = job.stage.saved(path)?.bytes.clone();
            job.check_vacant(to)?;
            job.stage.write(to, content)?;
            (format!("Copied {path} to {to}{}", and_edited(job.edit(to)?)), to.as_str())
        }
    };
    let unset = |mode| format!("a patch cannot set permissions. Use a command for `chmod {mode} {result}`.");
    job.notes.extend(section.mode.map(unset));
    if section.may_be_cut {
        job.notes.push(format!(
            "in {result}, the last hunk has fewer lines than its @@ line announces. Check that it was not cut short."
        ));
    }
    Ok(Done { summary, notes: job.notes })
}

fn and_edited(place: Option<String>) -> String {
    place.map(|place| format!(" and edited it at {place}")).unwrap_or_default()
}

/// Which file a unified diff's two names mean, and what is to happen to it.
fn settle_names<'a>(stage: &mut Stage, section: &'a Section) -> Result<(&'a str, Option<Operation>)> {
    let old = section.path.as_str();
    let Operation::Compare { new, is_from_git, empties } = &section.operation else { return Ok((old, None)) };
    // As in `old/src/a.c` and `new/src/a.c`.
    let below = old.split_once('/').zip(new.split_once('/')).filter(|(old, new)| old.1 == new.1);
    let below = below.filter(|(old, new)| old.0 != new.0 || (!is_from_git && matches!(old.0, "a" | "b")));
    // An absolute name beside a relative one is a copy made for comparing, and may be out of reach.
    let is_copy = |name: &str| name.starts_with('/') && !(old.starts_with('/') && new.starts_with('/'));
    // If both exist, GNU patch takes the shallower, then the shorter: `a.c` and not `a.c.orig`.
    let mut names = [old, new];
    if !empties {
        names.sort_by_key(|name| (name.starts_with("../"), name.matches('/').count(), name.len()));
    }
    for name in names.into_iter().chain(below.map(|(old, _)| old.1)).filter(|name| !is_copy(name)) {
        if stage.exists(name)? {
            let is_move = *is_from_git && name == old && below.is_none() && !stage.exists(new)?;
            let operation = if is_move { Operation::MoveTo(new.clone()) } else { Operation::Update };
            return Ok((name, Some(if *empties { Operation::Delete } else { operation })));
        }
    }
    let is_new = matches!(&section.hunks[..], [only] if only.stated == Some(0) && only.old().next().is_none());
    let name = match below {
        Some(((top, _), (_, name))) if !stage.exists(top)? => name,
        Some(_) => old,
        None => new,
    };
    Ok((name, Some(if is_new { Operation::Add } else { Operation::Update })))
}

struct Job<'a> {
    stage: &'a mut Stage,
    section: &'a Section<'a>,
    patch: &'a [Section<'a>],
    path: &'a str,
    notes: Vec<String>,
}

impl Job<'_> {
    fn failure(&self, problem: &str) -> Error {
        Error::new(format!("{}: {problem}", self.path))
    }

    fn check_vacant(&mut self, path: &str) -> Result<()> {
        if self.stage.exists(path)? {
            return Err(Error::new(format!("{path} exists already. Update it, or delete it earlier in the patch.")));
        }
        Ok(())
    }

    fn add(&mut self) -> Result<String> {
        self.check_vacant(self.path)?;
        if self
            .section
            .lines()
            .any(|line| line.mark == Mark::Removed || (line.mark == Mark::Context && !line.raw.is_empty()))
        {
            return Err(self.failure("it is new, so each of its lines must begin with +."));
        }
        let ending = |is_unterminated| if is_unterminated { "" } else { "\n" };
        let content: String = self.section.lines().flat_map(|line| [line.raw, ending(line.is_unterminated)]).collect();
        let lines = count(content.lines().count(), "line");
        let old = self.stage.replaced(self.path).unwrap_or_default().to_vec();
        self.refuse_placeholders(&encoding::decode(&old).map(|(text, _)| text).unwrap_or_default())?;
        let (bytes, remark) = in_the_style_of(&old, content);
        self.notes.extend((!remark.is_empty()).then(|| format!("{}:{remark}", self.path)));
        self.stage.write(self.path, bytes)?;
        Ok(format!("Created {} ({lines})", self.path))
    }

    fn delete(&mut self) -> Result<String> {
        if self.section.lines().next().is_some() && !self.patched(self.path)?.0.text.trim().is_empty() {
            return Err(self.failure("it has more lines than the patch deletes. Read it again, or give no lines."));
        }
        self.stage.remove(self.path)?;
        Ok(format!("Removed {}", self.path))
    }

    /// Says where, if there is anything to change.
    fn edit(&mut self, path: &str) -> Result<Option<String>> {
        if self.section.lines().all(|line| line.mark == Mark::Context) {
            return Ok(None);
        }
        let (Patched { text, lines, notes }, format) = self.patched(path)?;
        let bytes = format.encode(&text).map_err(|character| {
            self.failure(&format!("it is in Windows-1252, which has no {character:?}. Write that another way."))
        })?;
        self.stage.write(path, bytes)?;
        self.notes.extend(notes.iter().map(|note| format!("in {path}, {note}")));
        let numbers: Vec<String> = lines.iter().map(usize::to_string).collect();
        Ok(Some(match &numbers[..] {
            [only] => format!("line {only}"),
            [first, ..] if numbers.len() > LISTED_PLACES => format!("{} places, from line {first}", numbers.len()),
            _ => format!("lines {}", numbers.join(", ")),
        }))
    }

    fn patched(&mut self, path: &str) -> Result<(Patched, Format)> {
        let Some((mut old, mut format)) = encoding::decode(self.stage.read(path)?) else {
            return Err(self.failure("it is a binary file, and patches hold only text."));
        };
        let has_foreign_text = || self.section.lines().any(|line| line.mark == Mark::Added && !line.raw.is_ascii());
        if format.encoding == Encoding::Unknown && has_foreign_text() {
            return Err(self.failure("its encoding is unknown, so added lines must be ASCII."));
        }
        self.refuse_placeholders(&old)?;
        // A real diff shows the BOM as part of the first line, and may move or remove it.
        let shows_bom =
            self.section.hunks.iter().any(|hunk| hunk.old().next().is_some_and(|it| it.raw.starts_with(BOM)));
        if shows_bom && format.has_bom {
            old.insert(0, BOM);
            format.has_bom = format.encoding != Encoding::Utf8;
        }
        let mut patched = text::patch(&old, &self.section.hunks).map_err(|problem| self.failure(&problem))?;
        if format.has_bom && patched.text.starts_with(BOM) {
            patched.text.remove(0);
        }
        Ok((patched, format))
    }

    fn refuse_placeholders(&self, old: &str) -> Result<()> {
        // Text that the patch takes from one file may go into another.
        let removed = || self.patch.iter().flat_map(Section::lines).filter(|line| line.mark == Mark::Removed);
        let is_known = |text: &str| old.lines().chain(removed().map(|line| line.raw)).any(|line| line.trim() == text);
        match crate::placeholder::find(self.path, &self.section.hunks, is_known) {
            None => Ok(()),
            Some(line) => Err(self.failure(&format!(
                "`{}` is a placeholder, and would be saved as it is. Write the code out, or leave unchanged lines \
                 out of the patch. If you do mean this text, reword it or use file_write.",
                excerpt(line)
            ))),
        }
    }
}
