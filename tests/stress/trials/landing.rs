//! Where a kill landed, going by what it left.

use super::examiner::{Examiner, Turn};
use super::files::Group;
use super::log::{Entry, text};
use super::site::Ended;

pub const PLACES: [&str; 9] = [
    "while a half-made change was rolled back",
    "at the start, before the turn was stored",
    "with a patch of small files half made",
    "with a write of large files half made",
    "while a sub-agent worked",
    "during a compaction",
    "while a command ran",
    "while a task ran in the background",
    "while a reply was awaited or streamed",
];
const ELSEWHERE: &str = "in a call, before or after its effect";

/// The first that applies. The log had `earlier` entries before the run.
pub fn landing(
    examiner: &Examiner<'_>,
    earlier: usize,
    turn: &Turn,
    ended: &Ended,
    was_recovering: bool,
) -> &'static str {
    let (entries, work) = (&examiner.log.0[earlier..], examiner.site.path("work"));
    let is_half_made = |group: Group| group.generation(&work).is_err();
    let is_open = |intent: &&Entry| !entries.iter().any(|it| it.kind == "outcome" && it.json["intent"] == intent.seq);
    let open = entries.iter().filter(|entry| entry.kind == "intent").filter(is_open);
    let commands: Vec<&str> = open.map(|intent| text(&intent.json["effect"]["command"]["command"])).collect();
    let signs = [
        was_recovering && entries.is_empty(),
        !examiner.log.has_prompt(&turn.prompt),
        is_half_made(Group::Small) || is_half_made(Group::Delegated),
        is_half_made(Group::Large),
        ended.events_of("agent").next_back().is_some_and(|event| event["status"] == "running"),
        ended.events_of("compacting").count() > ended.events_of("compaction").count(),
        commands.iter().any(|command| !command.is_empty() && !command.contains("setsid")),
        commands.iter().any(|command| command.contains("setsid")),
        examiner.log.calls().iter().all(|call| call.is_sub_agents || !call.results.is_empty()),
    ];
    PLACES.into_iter().zip(signs).find_map(|(place, applies)| applies.then_some(place)).unwrap_or(ELSEWHERE)
}
