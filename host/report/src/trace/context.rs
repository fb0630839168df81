//! Changes in what the model is sent.

use reeve_types::{Entry, Section, Segment};

use super::{ContextChange, Detail, Span, State};
use crate::counted;

pub fn of_entry(entry: Entry) -> Option<Span> {
    let names = |sections: &[Section]| sections.iter().map(|section| &*section.name).collect::<Vec<_>>().join(", ");
    let (change, title, sections) = match entry {
        Entry::Update { sections } => (ContextChange::Update, format!("updated {}", names(&sections)), sections),
        Entry::Addendum { sections } => (ContextChange::Addendum, format!("added {}", names(&sections)), sections),
        Entry::Handoff { sections, is_local, .. } => {
            let title = if is_local { "compacted to excerpts" } else { "compacted to a summary" };
            (ContextChange::Compaction, title.into(), sections)
        }
        Entry::Fold { results, .. } if results.is_empty() => {
            (ContextChange::Fold, "left out old images".into(), Vec::new())
        }
        Entry::Fold { results, .. } => {
            (ContextChange::Fold, format!("folded {}", counted(results.len(), "old result")), Vec::new())
        }
        Entry::Withdrawn { names } if !names.is_empty() => {
            (ContextChange::Withdrawal, format!("withdrew {}", names.join(", ")), Vec::new())
        }
        Entry::Move { workspace } => (ContextChange::Move, format!("moved to {workspace}"), Vec::new()),
        Entry::StaleReasoning {} => {
            (ContextChange::ReasoningDropped, "dropped reasoning that the server refused".into(), Vec::new())
        }
        _ => return None,
    };
    Some(Span::new(&title, State::Ok, Detail::Context { change, text: Section::join(&sections) }))
}

pub fn of_segment(earlier: Option<&Segment>, segment: &Segment) -> Span {
    let title = match earlier.map(|earlier| differences(earlier, segment)) {
        None => format!("system prompt and {}", counted(segment.tools.len(), "tool")),
        Some(differences) if differences.is_empty() => "new segment".into(),
        Some(differences) => format!("new segment: {}", differences.join("; ")),
    };
    let text = Section::join(&[&segment.system[..], &segment.context].concat());
    Span::new(&title, State::Ok, Detail::Context { change: ContextChange::Segment, text })
}

/// A part's name, and its texts.
type Part<'a> = (&'a str, [&'a str; 2]);

fn differences(earlier: &Segment, later: &Segment) -> Vec<String> {
    fn tools(segment: &Segment) -> Vec<Part<'_>> {
        segment.tools.iter().map(|tool| (&*tool.name, [&*tool.description, &*tool.parameters])).collect()
    }
    fn sections(segment: &Segment) -> Vec<Part<'_>> {
        segment.system.iter().chain(&segment.context).map(|section| (&*section.name, [&*section.text, ""])).collect()
    }

    let mut differences = Vec::new();
    for (noun, old, new) in [("tools", tools(earlier), tools(later)), ("sections", sections(earlier), sections(later))]
    {
        let has_name = |parts: &[Part<'_>], part: &Part<'_>| parts.iter().any(|other| other.0 == part.0);
        let (changed, added): (Vec<&Part<'_>>, _) =
            new.iter().filter(|part| !old.contains(part)).partition(|part| has_name(&old, part));
        let removed = old.iter().filter(|part| !has_name(&new, part)).collect();
        for (verb, parts) in [("added", added), ("removed", removed), ("changed", changed)] {
            let names: Vec<&str> = parts.iter().map(|part| part.0).collect();
            differences.extend((!names.is_empty()).then(|| format!("{noun} {verb}: {}", names.join(", "))));
        }
    }
    differences
}
