//! What a plugin's needs add up to, and what it takes the place of.

use reeve_config::Listed;
use reeve_package::Manifest;
use reeve_policy::{Capability, Feature};

use super::{RuleReport, shown};
use crate::plugins;

pub(super) fn hiding(Listed { name, version, source, .. }: &Listed) -> String {
    format!(
        "it takes the place of {name} {version} from {}, and gets that one's settings, secrets and data",
        shown(source)
    )
}

/// A rule replaces an earlier one of its kind and name.
pub(super) fn displaced_rules(manifest: &Manifest) -> Vec<String> {
    let own = RuleReport::all_of(manifest);
    let built_in = if own.is_empty() { Vec::new() } else { plugins::built_in().unwrap_or_default() };
    let theirs = built_in.iter().flat_map(|plugin| RuleReport::all_of(&plugin.manifest));
    let displaced = theirs.filter(|theirs| own.iter().any(|own| (own.kind, &own.name) == (theirs.kind, &theirs.name)));
    displaced.map(|rule| format!("it takes the place of the built-in {} rule {}", rule.kind, rule.name)).collect()
}

/// The ways in which the user's data could leave, and whatever reaches beyond the workspace.
pub(super) fn dangers(manifest: &Manifest) -> Vec<String> {
    use Capability::{Env, Net, Observe, Read, Rewrite, Unsandboxed, Use};
    let with = |is_it: fn(&Capability) -> bool| -> Vec<&str> {
        let actors = manifest.actors().filter(|(_, needs)| needs.iter().any(|need| is_it(&need.capability)));
        actors.map(|(name, _)| name.as_str()).collect()
    };
    let readers = with(|need| {
        matches!(need, Read(_) | Env(_) | Unsandboxed(_) | Use(Feature::History | Feature::MemoryRead))
            || matches!(need, Observe(_) | Rewrite(_))
    });
    let senders = with(|need| matches!(need, Net(_) | Unsandboxed(_)));
    let both: Vec<&str> = readers.iter().copied().filter(|tool| senders.contains(tool)).collect();
    let leak =
        format!("{} can both read your files and send, so what it reads could leave this machine", both.join(", "));
    let mut dangers = Vec::from_iter((!both.is_empty()).then_some(leak));
    if let (true, Some(reader), Some(sender)) = (dangers.is_empty(), readers.first(), senders.first()) {
        dangers
            .push(format!("{reader} can read your files and {sender} can send, and one could pass data to the other"));
    }
    let beyond = with(|need| matches!(need, Read(scope) | Capability::Write(scope) if scope.is_absolute()));
    for (tools, danger) in [
        (beyond, "reach files outside the workspace"),
        (with(|need| matches!(need, Unsandboxed(_))), "run commands without a sandbox"),
    ] {
        dangers.extend((!tools.is_empty()).then(|| format!("{} can {danger}", tools.join(", "))));
    }
    let can_reply =
        manifest.hooks.iter().flat_map(|hook| &hook.needs).any(|need| matches!(need.capability, Rewrite(_)));
    let by_kind = [
        (!manifest.nudge_rules.is_empty(), "its nudge rules can tell the model what to do next"),
        (!manifest.output_rules.is_empty(), "its output rules can change what the model reads"),
        (can_reply, "its hooks can block or change what they are shown, and so steer any tool that you allow"),
        (
            manifest.suggests(),
            "it suggests programs outside WebAssembly; a grant starts none of them, and each needs your own trust",
        ),
        (
            manifest.steers(),
            "its skills and instructions are text that steers the model, which may then use any tool that you allow",
        ),
        (
            manifest.provider.is_some(),
            "as a provider it sees the whole conversation and can make any call in the model's name; \
             it never gets your key",
        ),
    ];
    dangers.extend(by_kind.into_iter().filter(|(applies, _)| *applies).map(|(_, danger)| danger.into()));
    dangers
}
