//! The reports of `reeve data`, for people.

use indicatif::HumanBytes;
use reeve_engine::admin::data::{BackedUp, Changes, Collected, Family, Restored, Share, Usage, Vacuumed};
use reeve_engine::admin::moment;

use crate::output::{one_line, table};

/// `--json` has them all.
const MAX_LISTED: usize = 20;

pub fn usage(Usage { home, bytes, parts, database, content, workspaces, largest_sessions }: &Usage) -> String {
    let mut text = format!("{home} takes {}\n{}", HumanBytes(*bytes), shares(parts));
    if database.bytes > 0 {
        text += &format!(
            "\nThe database has {}, {} and {}\n{}",
            count(database.sessions, "session"),
            count(database.entries, "log record"),
            count(database.audit_records, "audit record"),
            shares(content)
        );
    }
    if database.free_bytes > 0 {
        text += &format!("{:>12}  unused, which `reeve data vacuum` gives back\n", size(database.free_bytes));
    }
    if !largest_sessions.is_empty() {
        text += &format!("\nSessions by workspace\n{}", shares(workspaces));
        text += &format!("\nThe largest sessions\n{}", sessions(largest_sessions));
    }
    text
}

pub fn vacuumed(&Vacuumed { bytes_before, bytes_after, rebuilt }: &Vacuumed) -> String {
    let sizes = format!("The database is sound. It took {}, and takes {}.", size(bytes_before), size(bytes_after));
    match rebuilt {
        _ if bytes_before == 0 => "There is no database yet.".into(),
        true => sizes,
        false => format!("{sizes}\nA session is running, so it was not rebuilt: only unused pages were given back."),
    }
}

pub fn collected(collected: &Collected) -> String {
    let Collected { applied, sessions: old, kept_pinned, kept_in_use, stale_files, bytes } = collected;
    let (is_empty, verb) = (old.is_empty() && *stale_files == 0, if *applied { "Deleted" } else { "Would delete" });
    let mut text = if old.is_empty() { String::new() } else { sessions(old) };
    let amounts = [(old.len(), "session"), (*stale_files, "stale file")].into_iter().filter(|(amount, _)| *amount > 0);
    text += &match Vec::from_iter(amounts.map(|(amount, noun)| count(amount as u64, noun))).join(" and ") {
        _ if is_empty => "There is nothing to delete.\n".into(),
        amounts => format!("{verb} {amounts}: {}.\n", size(*bytes)),
    };
    for (kept, why) in [(*kept_pinned, "pinned"), (*kept_in_use, "in use")].into_iter().filter(|(kept, _)| *kept > 0) {
        text += &format!("Kept, as {why}: {}.\n", count(kept as u64, "old session"));
    }
    if !applied && !is_empty {
        text += "Nothing was deleted. To delete, add --apply.";
    }
    text
}

pub fn backed_up(BackedUp { file, bytes, files, sessions, left_out, .. }: &BackedUp) -> String {
    let (sessions, files) = (count(*sessions, "session"), count(*files as u64, "file"));
    let rows = table(left_out.iter().map(|part| [format!("  {}", one_line(&part.path)), part.reason.clone()]));
    let heading = if left_out.is_empty() { "" } else { "Left out:\n" };
    format!("Wrote and verified {file}: {sessions}, {files}, {}.\n{heading}{rows}", size(*bytes))
}

pub fn restored(
    Restored { dry_run, home, version, created, sessions, changes, keys, previous, .. }: &Restored,
) -> String {
    let Changes { added, replaced, removed, unlinked } = changes;
    let verb = if *dry_run { "The backup is sound. It would restore" } else { "Restored" };
    let mut text = format!(
        "{verb} {} into {home}, as Reeve {} saved them at {}.\n",
        count(*sessions, "session"),
        one_line(version),
        moment(*created)
    );
    let unlinked = &Vec::from_iter(unlinked.iter().cloned());
    for (what, names) in [("add", added), ("replace", replaced), ("remove", removed), ("unlink", unlinked)] {
        text.extend(names.iter().take(MAX_LISTED).map(|name| format!("  {what:7}  {}\n", one_line(name))));
        if names.len() > MAX_LISTED {
            text += &format!("  {what:7}  and {} more\n", names.len() - MAX_LISTED);
        }
    }
    if !keys.missing_keys.is_empty() {
        let settings = one_line(&keys.missing_keys.join(", "));
        text += &format!("These settings lack their keys, and name a variable for you to set: {settings}.\n");
    }
    let tense = if *dry_run { "would be" } else { "are" };
    text.extend(
        keys.old_config.iter().map(|file| format!("This home's settings, with their keys, {tense} kept in {file}.\n")),
    );
    text.extend(previous.iter().map(|file| format!("To go back: reeve data restore {file}\n")));
    text + if *dry_run { "Nothing was changed." } else { "" }
}

fn shares(shares: &[Share]) -> String {
    let line = |Share { name, bytes }: &Share| format!("{:>12}  {}\n", size(*bytes), one_line(name));
    shares.iter().take(MAX_LISTED).map(line).collect()
}

fn sessions(families: &[Family]) -> String {
    let row = |Family { id, title, origin, updated, pinned, agents, bytes, .. }: &Family| {
        let agents =
            if *agents > 0 { format!(" (with {})", count(*agents as u64, "sub-agent")) } else { String::new() };
        let title = format!("{}{}{agents}", if *pinned { "[pinned] " } else { "" }, one_line(title));
        [id.clone(), moment(*updated), one_line(origin), format!("{:>10}", size(*bytes)), title]
    };
    let heading = ["ID", "LAST USED", "ORIGIN", "      SIZE", "TITLE"].map(String::from);
    table([heading].into_iter().chain(families.iter().map(row)))
}

fn size(bytes: u64) -> String {
    HumanBytes(bytes).to_string()
}

fn count(amount: u64, noun: &str) -> String {
    format!("{amount} {noun}{}", if amount == 1 { "" } else { "s" })
}
