//! Memory as text for people.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use reeve_engine::admin::{Disagreement, Lint, Memories, Reviser, Revision, line_of, moment};
use reeve_types::memory::Memory;
use reeve_types::text::one_line;

use crate::output;

const SUMMARY_CHARACTERS: usize = 100;

pub fn table(entries: &[Memory]) -> String {
    let row = |entry @ Memory { id, kind, updated, .. }: &Memory| {
        let gist = one_line(&line_of(entry), SUMMARY_CHARACTERS);
        [id.clone(), kind.as_str().into(), updated.map(day).unwrap_or_default(), gist]
    };
    let heading = (!entries.is_empty()).then(|| ["ID", "KIND", "UPDATED", "SUMMARY"].map(String::from));
    output::table(heading.into_iter().chain(entries.iter().map(row)))
}

pub fn entry(entry: &Memory) -> String {
    let facts = [
        ("id", entry.id.clone()),
        ("kind", entry.kind.as_str().into()),
        ("under", entry.heading.clone()),
        ("title", entry.title.clone()),
        ("summary", entry.summary.clone()),
        ("applies when", entry.applies_when.join(", ")),
        ("pinned", if entry.pinned { "yes".into() } else { String::new() }),
        ("updated", entry.updated.map(moment).unwrap_or_default()),
        ("file", entry.file.as_ref().map(|file| file.display().to_string()).unwrap_or_default()),
    ];
    let facts = facts.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| [name.into(), value]);
    format!("{}\n{}", output::table(facts), entry.body)
}

pub fn lint(lint: &Lint) -> String {
    let duplicates = lint
        .duplicates
        .iter()
        .map(|group| ["duplicate".into(), format!("{} (similarity {:.2})", group.ids.join(", "), group.similarity)]);
    let conflicts = lint.conflicts.iter().map(|conflict| {
        let why = match conflict.reason {
            Disagreement::Negation => "one denies what the other says",
            Disagreement::Reversal => "each prefers what the other rejects",
            Disagreement::Value => "they differ in one number, day or name",
            Disagreement::Title => "they say different things under one title",
        };
        ["conflict".into(), format!("{} ({why})", conflict.ids.join(", "))]
    });
    let stale = lint.stale.iter().map(|stale| ["stale".into(), format!("{} ({} days old)", stale.id, stale.days)]);
    let advice = match lint.findings() {
        0 => "",
        _ if lint.can_consolidate => " Edit or remove them, or run `reeve memory consolidate`.",
        _ => " Edit or remove them.",
    };
    let findings = output::table(duplicates.chain(conflicts).chain(stale));
    format!("{findings}Entries: {}. Findings: {}.{advice}", lint.entries, lint.findings())
}

pub fn heading(revision: &Revision) -> String {
    let by = match revision.by {
        Reviser::Distilling => "distilling",
        Reviser::Consolidation => "consolidation",
        Reviser::Summaries => "summaries",
    };
    let [added, changed, removed] = revision.counts();
    format!("{by} of {} ({added} added, {changed} changed, {removed} removed)", moment(revision.time))
}

pub fn revisions(revisions: &[Revision], memories: &Memories) -> String {
    let describe = |revision: &Revision| {
        let diffs: String = revision.changes.iter().map(|change| memories.diff(change)).collect();
        let skill = revision.skill.as_ref().map(|folder| {
            let folder = shlex::try_quote(&folder.to_string_lossy()).unwrap_or_default().into_owned();
            format!("It proposes a skill. Read it, and to use it run: reeve skills install {folder}\n")
        });
        format!("# {}\n{diffs}{}\n", heading(revision), skill.unwrap_or_default())
    };
    revisions.iter().map(describe).collect()
}

fn day(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%F").to_string()
}
