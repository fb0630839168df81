//! `reeve mcp list`, `get` and `status`.

use std::path::PathBuf;

use reeve_engine::admin::{Condition, ListedServer, ServerStatus, list_servers, no_such_server, try_servers};
use reeve_engine::{Config, Overrides};
use reeve_types::text;
use serde_json::Value;

use crate::exit::{Exit, Fatal, after_printing, print, print_json};
use crate::flags::Sources;
use crate::output::{self, one_line};
use crate::spinner::with_spinner;

const NONE: &str = "There are no MCP servers. `reeve mcp add` adds one.";
const DESCRIPTION_CHARACTERS: usize = 80;

#[derive(clap::Args)]
pub struct List {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Take the servers of this JSON file too
    #[arg(long = "mcp-config", value_name = "FILE")]
    mcp_configs: Vec<PathBuf>,
    #[command(flatten)]
    sources: Sources,
}

#[derive(clap::Args)]
pub struct Get {
    name: String,
    #[command(flatten)]
    list: List,
}

#[derive(clap::Args)]
pub struct Status {
    /// Only these, each with its tools and prompts [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    list: List,
}

impl List {
    fn load(&self) -> Result<Config, Fatal> {
        let mut overrides = Overrides::default();
        overrides.mcp_configs.clone_from(&self.mcp_configs);
        self.sources.load(Some(overrides))
    }
}

pub fn list(list: &List) -> Result<Exit, Fatal> {
    let all = list_servers(&list.load()?)?;
    if list.json {
        return print_json(&all);
    }
    let row =
        |server: &ListedServer| [&server.name, &place(&server.settings), &state(server)].map(|cell| one_line(cell));
    let heading = ["NAME", "COMMAND OR URL", "STATE"].map(String::from);
    print(&if all.is_empty() { NONE.into() } else { output::table([heading].into_iter().chain(all.iter().map(row))) })
}

pub fn get(Get { name, list }: &Get) -> Result<Exit, Fatal> {
    let server = list_servers(&list.load()?)?.into_iter().find(|server| server.name == *name);
    let server = server.ok_or_else(|| no_such_server(name))?;
    if list.json {
        return print_json(&server);
    }
    print(&format!("{}\n{}", one_line(&format!("{name}: {}", state(&server))), settings(&server.settings)))
}

pub fn settings(settings: &Value) -> String {
    let row = |(key, value): (&String, &Value)| [format!("  {key}"), one_line(&value.to_string())];
    output::table(settings.as_object().into_iter().flatten().map(row))
}

fn place(settings: &Value) -> String {
    let arguments = settings["args"].as_array().map_or(std::slice::from_ref(&settings["args"]), Vec::as_slice);
    let words = [&settings["url"], &settings["command"]].into_iter().chain(arguments).filter_map(Value::as_str);
    words.collect::<Vec<_>>().join(" ")
}

fn state(ListedServer { name, status, source, reason, .. }: &ListedServer) -> String {
    match (*status, reason) {
        ("suggested", _) => {
            format!("not trusted; {source} suggests it, and `reeve mcp add --from {source} {name}` takes it")
        }
        (_, Some(reason)) => format!("{status}, in {source}: {reason}"),
        (_, None) => format!("{status}, in {source}"),
    }
}

pub fn status(Status { names, list }: &Status) -> Result<Exit, Fatal> {
    let config = list.load()?;
    let all = with_spinner("Starting the servers", || try_servers(config, names))?;
    let text: String = all.iter().map(|server| describe(server, !names.is_empty())).collect();
    after_printing(if list.json {
        output::json(&all)
    } else {
        output::text(if all.is_empty() { NONE } else { &text })
    })?;
    let is_well = all.iter().all(|server| matches!(server.status, Condition::Ready | Condition::Disabled));
    Ok(if is_well { Exit::Done } else { Exit::Failed })
}

fn describe(server: &ServerStatus, in_full: bool) -> String {
    let ServerStatus { name, status, reason, place, sandboxed, title, tools, prompts } = server;
    let state = match status {
        Condition::Ready => format!("ready, with {} tools and {} prompts", tools.len(), prompts.len()),
        Condition::Starting => "starting".into(),
        Condition::Failed => "FAILED".into(),
        Condition::Refused => "REFUSED".into(),
        Condition::Disabled => "disabled".into(),
    };
    let title = title.as_ref().map(|title| format!(" ({})", one_line(title))).unwrap_or_default();
    let mut text = format!("{}: {state}{title}\n", one_line(name));
    let confinement = match place {
        Some(url) if url.starts_with("http://") || url.starts_with("https://") => "at",
        _ if *sandboxed => "in the sandbox:",
        _ => "without a sandbox:",
    };
    text.extend(place.iter().map(|place| format!("  {confinement} {}\n", one_line(place))));
    text.extend(reason.iter().map(|reason| format!("  {reason}\n")));
    if in_full {
        let tools = tools.iter().map(|tool| {
            let mark = match (tool.offered, tool.read_only) {
                (false, _) => "(not offered) ",
                (true, true) => "(read-only) ",
                (true, false) => "",
            };
            [format!("  {}", tool.name), format!("{mark}{}", text::one_line(&tool.description, DESCRIPTION_CHARACTERS))]
        });
        let prompts = prompts.iter().map(|prompt| {
            [
                format!("  prompt {}", one_line(&prompt.usage())),
                text::one_line(&prompt.description, DESCRIPTION_CHARACTERS),
            ]
        });
        text += &output::table(tools.chain(prompts));
    }
    text
}
