//! `/plugins` and `/tools`.

use reeve_engine::admin::{Grantee, Grants, NeedReport, PluginGrant, PluginReport};
use reeve_types::text::{one_line, spelled_out};

use super::{misused, told};
use crate::chat::{Chat, Outcome};
use crate::look::{ACCENT, DIM, NOTABLE, PLAIN, STRONG};
use crate::picker::{Choice, Picker};
use crate::text::{Item, Wrap, span};
use crate::words::t;

pub fn tools(chat: &mut Chat, _: &str) -> Outcome {
    let tools = chat.idle_session()?.tools().map_err(told)?;
    let rows = tools.into_iter().map(|tool| {
        let purpose = tool.description.split_inclusive(". ").next().unwrap_or_default();
        let purpose = match one_line(purpose, PluginReport::QUOTED_CHARACTERS) {
            _ if !tool.is_offered => t!("plugins.not_offered"),
            purpose if tool.is_deferred => t!("plugins.deferred", purpose = purpose),
            purpose => purpose,
        };
        [tool.name, tool.plugin, purpose]
    });
    chat.transcript.answer(vec![Item::columns([ACCENT, DIM, PLAIN], rows)]);
    Ok(())
}

pub fn plugins(chat: &mut Chat, arguments: &str) -> Outcome {
    let mut words = arguments.splitn(3, ' ');
    match (words.next().unwrap_or_default(), words.next(), words.next().map(|rest| vec![super::unquoted(rest)])) {
        ("", ..) => {
            let controls = chat.controls.clone();
            let all = Grants::new(controls.config(), false)
                .and_then(|grants| grants.list(&chat.launch.options.plugins))
                .map_err(told)?;
            chat.pick(
                Picker::new(
                    t!("plugins.title"),
                    all.iter().map(|grant| Choice::new(&grant.plugin, held(grant))).collect(),
                ),
                examine,
            );
            Ok(())
        }
        // All that a plugin needs is granted only after it has been shown.
        (name, None | Some("grant"), None) => examine(chat, name),
        (name, Some("grant"), Some(capabilities)) => grant(chat, find(chat, name)?, &capabilities),
        (name, Some("revoke"), capabilities) => revoke(chat, name, &capabilities.unwrap_or_default()),
        _ => Err(misused("plugins")),
    }
}

fn held(grant: &PluginGrant) -> String {
    let list = |capabilities: &[_]| capabilities.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    match (grant.enabled, &grant.capabilities[..], &grant.except[..]) {
        (false, ..) => t!("plugins.off"),
        (true, [], _) => t!("plugins.nothing"),
        (true, held, []) => list(held),
        (true, held, except) => t!("plugins.except", held = list(held), except = list(except)),
    }
}

/// One that is loaded for this run goes by its file.
fn source(chat: &Chat, name: &str) -> String {
    let grants = Grants::new(chat.controls.config(), false).ok();
    let files = chat.launch.options.plugins.iter().map(|file| file.to_string_lossy().into_owned());
    let is_it = |file: &String| {
        grants.as_ref().is_some_and(|grants| grants.find(file).is_ok_and(|found| found.report.summary.name == name))
    };
    files.into_iter().find(is_it).unwrap_or(name.into())
}

fn find(chat: &Chat, name: &str) -> Result<Grantee, String> {
    Grants::new(chat.controls.config(), false).and_then(|grants| grants.find(&source(chat, name))).map_err(told)
}

/// The build that is shown is the one that is granted.
fn examine(chat: &mut Chat, name: &str) -> Outcome {
    let grantee = find(chat, name)?;
    let name = grantee.report.summary.name.clone();
    chat.transcript.answer(describe(&grantee.report));
    if !chat.has_screen() {
        chat.transcript.note(&t!("plugins.grant_outside", name = name));
        return Ok(());
    }
    let mut choices = vec![
        Choice::new(t!("plugins.keep"), "").worth(""),
        Choice::new(t!("plugins.grant"), t!("plugins.grant_detail")).worth("grant"),
        Choice::new(t!("plugins.revoke"), t!("plugins.revoke_detail")).worth("revoke"),
    ];
    choices.retain(|choice| choice.value != "grant" || grantee.report.is_grantable);
    chat.pick(Picker::new(name.clone(), choices), move |chat, value| match value {
        "grant" => grant(chat, grantee, &[]),
        "revoke" => revoke(chat, &name, &[]),
        _ => Ok(()),
    });
    Ok(())
}

fn grant(chat: &mut Chat, grantee: Grantee, capabilities: &[String]) -> Outcome {
    let controls = chat.controls.clone();
    let granted =
        Grants::new(controls.config(), false).and_then(|grants| grants.grant(&grantee, capabilities)).map_err(told)?;
    tell(chat, &granted);
    chat.spawn_blocking(
        move || Grants::new(controls.config(), false)?.compile(grantee),
        |_, compiled| compiled.map_err(told),
    );
    Ok(())
}

fn revoke(chat: &mut Chat, name: &str, capabilities: &[String]) -> Outcome {
    let revoked =
        Grants::new(chat.controls.config(), false).and_then(|grants| grants.revoke(&source(chat, name), capabilities));
    tell(chat, &revoked.map_err(told)?);
    Ok(())
}

fn tell(chat: &mut Chat, grant: &PluginGrant) {
    chat.transcript.say(&t!("plugins.now", name = grant.plugin, held = held(grant)));
    if chat.work.is_some() {
        chat.transcript.warn(&t!("plugins.next_turn"));
    }
}

fn describe(
    PluginReport { summary, description, tools, instructions, skills, needs, warnings, .. }: &PluginReport,
) -> Vec<Item> {
    let heading = span(format!("{} {}", summary.name, summary.version), STRONG);
    let mut items = vec![Item::new([heading, span(PluginReport::quoted(description), PLAIN)], Wrap::Words)];
    let origin = summary.source.as_deref().unwrap_or(summary.origin);
    items.push(Item::words(spelled_out(&format!("{origin} {}", summary.digest)), DIM));
    let names: Vec<&str> = tools.iter().map(|tool| &*tool.name).collect();
    items.extend((!names.is_empty()).then(|| Item::words(t!("plugins.tools", names = names.join(", ")), PLAIN)));
    if let Some(instructions) = instructions {
        items.push(Item::words(t!("plugins.instructions"), PLAIN));
        let lines = instructions.lines().filter(|line| !line.trim().is_empty());
        items.extend(lines.map(|line| Item::words(spelled_out(line), DIM).marked("│ ", DIM)));
    }
    for skill in skills {
        let name = span(spelled_out(&t!("plugins.skill", name = skill.name)), PLAIN);
        items.push(Item::new([name, span(PluginReport::quoted(&skill.description), DIM)], Wrap::Words));
    }
    for NeedReport { tool, capability, meaning, reason, optional } in needs {
        let who = tool.as_ref().unwrap_or(&summary.name);
        let need = t!(
            if *optional { "plugins.may_need" } else { "plugins.needs" },
            tool = who,
            capability = capability,
            meaning = meaning
        );
        items.push(
            Item::new([span(spelled_out(&need), PLAIN), span(PluginReport::quoted(reason), DIM)], Wrap::Words)
                .marked("• ", ACCENT),
        );
    }
    items.extend(
        warnings
            .iter()
            .chain(&summary.problems)
            .map(|warning| Item::words(spelled_out(warning), NOTABLE).marked("! ", NOTABLE)),
    );
    items
}
