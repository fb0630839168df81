//! `tool_search` and `tool_call`.

use std::cmp::Reverse;

use reeve_plugin::serde_json::{Map, Value};
use reeve_plugin::tools::{self, Entry};
use reeve_plugin::{Arguments, Output, Result};

/// Beyond those that are asked for by name.
const MAX_FOUND: usize = 5;

#[derive(Arguments)]
struct Search {
    #[argument(alias = "name")]
    query: String,
}

fn tool_search(Search { query }: Search) -> Result<Output> {
    let (all, query) = (tools::list()?, query.to_lowercase());
    let words: Vec<&str> = query
        .split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter))
        .filter(|word| word.len() > 1)
        .collect();
    let mut found: Vec<&Entry> = all.iter().filter(|tool| words.contains(&&*tool.name.to_lowercase())).collect();
    let deferred = all.iter().filter(|tool| tool.is_deferred);
    if found.len() < words.len() {
        let others = deferred.clone().filter(|tool| !found.contains(tool));
        let mut scored: Vec<(usize, &Entry)> = others.map(|tool| (score(tool, &words), tool)).collect();
        scored.sort_by_key(|(score, _)| Reverse(*score));
        // One common word in a description is no match beside a good one.
        let least = scored.first().map_or(1, |(best, _)| best.div_ceil(2).max(1));
        found.extend(scored.into_iter().filter(|(score, _)| *score >= least).take(MAX_FOUND).map(|(_, tool)| tool));
    }
    let names =
        |tools: &mut dyn Iterator<Item = &Entry>| Vec::from_iter(tools.map(|tool| tool.name.clone())).join(", ");
    if found.is_empty() {
        let text = format!("No tool matches. The deferred ones are: {}.", names(&mut deferred.clone()));
        return Ok(Output::new("Found no tool", text));
    }
    let describe = |Entry { name, description, parameters, is_deferred, .. }: &&Entry| match is_deferred {
        true => format!("{name}: {description}\nArguments: {parameters}"),
        false => format!("{name}: it is in your list of tools, so call it directly."),
    };
    let text = found.iter().map(describe).collect::<Vec<_>>().join("\n\n");
    Ok(Output::new(format!("Found {}", names(&mut found.into_iter())), text))
}

fn score(tool: &Entry, words: &[&str]) -> usize {
    let (name, description) = (tool.name.to_lowercase(), tool.description.to_lowercase());
    let worth = |word: &&str| {
        let stem = word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word);
        3 * usize::from(name.contains(stem)) + usize::from(stem.len() > 2 && description.contains(stem))
    };
    words.iter().map(worth).sum()
}

#[derive(Arguments)]
struct Call {
    #[argument(alias = "tool", alias = "tool_name")]
    name: String,
    #[argument(alias = "args", alias = "input", alias = "parameters")]
    arguments: Option<Map<String, Value>>,
}

fn tool_call(Call { name, arguments }: Call) -> Result<Output> {
    tools::hand_over(&name, &Value::Object(arguments.unwrap_or_default()).to_string())?;
    Ok(Output::new(format!("Called {name}"), ""))
}

reeve_plugin::export_tools!(tool_search, tool_call);
