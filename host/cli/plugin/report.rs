//! A plugin's needs, for the person who must decide on them.

use anstyle::Style;
use reeve_engine::admin::{NeedReport, PluginReport, Update};
use reeve_types::text::one_line;

use crate::{hooks, output};

pub fn show(text: &str) {
    if !text.is_empty() {
        output::note(Style::new(), "", text.trim_end());
    }
}

pub fn describe(report: &PluginReport) -> String {
    let summary = &report.summary;
    let mut lines = vec![format!("{} {}{}", summary.name, summary.version, PluginReport::quoted(&report.description))];
    lines.push(format!("  {}", summary.digest));
    lines.extend(summary.source.iter().map(|source| format!("  from {source}")));
    lines.push(String::new());
    for setting in &report.settings {
        let value = setting
            .value
            .as_ref()
            .map_or("not set".into(), |value| one_line(&value.to_string(), PluginReport::QUOTED_CHARACTERS));
        lines.push(format!("Setting {}{}: {value}", setting.name, PluginReport::quoted(&setting.description)));
    }
    for secret in &report.secrets {
        lines.push(format!(
            "Secret {}{}: {}",
            secret.name,
            PluginReport::quoted(&secret.description),
            if secret.is_set { "set" } else { "not set" }
        ));
    }
    if let Some(instructions) = &report.instructions {
        lines.push("Instructions, which the model gets with every request:".into());
        lines.extend(instructions.lines().filter(|line| !line.trim().is_empty()).map(|line| format!("  | {line}")));
    }
    for skill in &report.skills {
        lines.push(format!("Skill {}{}", skill.name, PluginReport::quoted(&skill.description)));
        lines.extend(
            (!skill.triggers.is_empty())
                .then(|| format!("  loads on{}", PluginReport::quoted(&skill.triggers.join(", ")))),
        );
    }
    lines.extend((!report.skills.is_empty()).then(|| "  `reeve plugin inspect --json` has each skill's text".into()));
    for suggestion in &report.suggestions {
        let what = suggestion.event.map_or("MCP server".into(), |event| format!("{event} hook"));
        lines.push(format!("Suggested {what} {}{}", suggestion.name, PluginReport::quoted(&suggestion.description)));
        lines.push(match &suggestion.url {
            Some(url) => format!("  a server at {}", one_line(url, PluginReport::QUOTED_CHARACTERS)),
            None => format!(
                "  a program outside WebAssembly, {}: {}",
                hooks::confinement(suggestion.capabilities.is_some(), suggestion.capabilities.as_deref()),
                one_line(&output::one_line(&hooks::words(&suggestion.command)), PluginReport::QUOTED_CHARACTERS)
            ),
        });
        let given: Vec<String> =
            suggestion.env.iter().chain(&suggestion.headers).map(|(name, value)| format!("{name}={value}")).collect();
        lines.extend((!given.is_empty()).then(|| format!("  given{}", PluginReport::quoted(&given.join(" ")))));
        lines.push(format!("  a grant does not start it; `{}` takes it up", suggestion.adopt_with));
    }
    let needs_of = |tool: Option<&String>| -> Vec<String> {
        report.needs.iter().filter(|need| need.tool.as_ref() == tool).flat_map(need).collect()
    };
    // Those that need something come last, where the question is.
    let mut tools: Vec<_> = report.tools.iter().collect();
    tools.sort_by_key(|tool| !needs_of(Some(&tool.name)).is_empty());
    for tool in tools {
        let needs = needs_of(Some(&tool.name));
        lines.push(format!("Tool {}{}", tool.name, PluginReport::quoted(&tool.description)));
        lines.extend(needs.is_empty().then(|| "  needs nothing, and can only compute".into()));
        lines.extend(needs);
    }
    for rule in &report.rules {
        let kind = if rule.kind == "nudge" { "Nudge" } else { "Output" };
        let state = if rule.enabled { "" } else { " (off until it is configured)" };
        lines.push(format!("{kind} rule {}{state}{}", rule.name, PluginReport::quoted(&rule.description)));
        lines.extend(needs_of(Some(&rule.name)));
    }
    for hook in &report.hooks {
        let when = hooks::when(hook.event, &hook.matcher);
        lines.push(format!("Hook {}, at {when}{}", hook.name, PluginReport::quoted(&hook.description)));
        lines.extend(needs_of(Some(&hook.name)));
    }
    lines.extend(
        Some(needs_of(None))
            .filter(|needs| !needs.is_empty())
            .map(|needs| [vec!["Provider".into()], needs].concat())
            .unwrap_or_default(),
    );
    lines.push(String::new());
    lines.extend(
        report
            .warnings
            .iter()
            .map(|warning| format!("Warning: {warning}{}", if warning.ends_with('?') { "" } else { "." })),
    );
    lines.extend(summary.problems.iter().map(|problem| format!("Before it can be used: {problem}")));
    lines.iter().map(|line| output::one_line(line) + "\n").collect::<String>().trim_end().to_owned() + "\n"
}

fn need(NeedReport { capability, meaning, reason, optional, .. }: &NeedReport) -> Vec<String> {
    let why = Some(PluginReport::quoted(reason)).filter(|why| !why.is_empty()).map(|why| format!("      why:{why}"));
    [format!("  can {meaning} ({capability}{})", if *optional { ", optional" } else { "" })]
        .into_iter()
        .chain(why)
        .collect()
}

pub fn changes(update: &Update) -> String {
    let marked =
        update.added.iter().map(|change| ('+', change)).chain(update.removed.iter().map(|change| ('-', change)));
    let line = |(mark, change): (char, &reeve_engine::admin::NeedChange)| {
        let tool = change.tool.as_ref().map(|tool| format!("{tool}: ")).unwrap_or_default();
        format!("  {mark} {tool}{}{}\n", output::one_line(&change.capability), PluginReport::quoted(&change.reason))
    };
    let tools = [('+', &update.added_tools), ('-', &update.removed_tools)];
    let tools =
        tools.into_iter().flat_map(|(mark, tools)| tools.iter().map(move |tool| format!("  {mark} the tool {tool}\n")));
    let steering = update
        .steering
        .iter()
        .chain(&update.suggestions)
        .map(|(mark, piece)| format!("  {mark} {}\n", output::one_line(piece)));
    tools.chain(steering).chain(marked.map(line)).collect()
}
