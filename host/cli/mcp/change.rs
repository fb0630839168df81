//! `reeve mcp add`, `remove`, `login`, `logout` and `reload`.

use std::path::PathBuf;

use anstyle::Style;
use reeve_engine::Config;
use reeve_engine::admin::{McpServer, ServerDraft, no_such_server, suggested_server};
use serde_json::{Map, Value, json};

use super::show;
use crate::exit::{Exit, Fatal, print};
use crate::flags::Sources;
use crate::output::{self, one_line};
use crate::terminal::require_consent;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("server").required(true).args(["command", "address", "url", "from", "import"]))]
pub struct Add {
    /// Its tools are offered as mcp__NAME__TOOL
    #[arg(required_unless_present = "import")]
    name: Option<String>,
    /// Where it answers Streamable HTTP
    #[arg(value_name = "URL")]
    address: Option<String>,
    /// The program and its arguments. No shell runs it
    #[arg(last = true)]
    command: Vec<String>,
    /// The same as URL
    #[arg(long)]
    url: Option<String>,
    /// Trust the server that this plugin suggests under NAME, after showing it
    #[arg(long, value_name = "PLUGIN")]
    from: Option<String>,
    /// Copy NAME, or every server, from a JSON file in the `mcpServers` form
    #[arg(long, value_name = "FILE")]
    import: Option<PathBuf>,
    /// Give the program a variable, as in 'TOKEN=${DOCS_TOKEN}'
    #[arg(short, long, value_name = "NAME=VALUE", conflicts_with_all = ["from", "import"])]
    env: Vec<String>,
    /// Send a header, as in 'Authorization: Bearer ${DOCS_TOKEN}'
    #[arg(short = 'H', long, value_name = "NAME: VALUE", conflicts_with_all = ["from", "import"])]
    header: Vec<String>,
    /// Put the program in the sandbox, with this read:, write: or net: capability
    #[arg(long, value_name = "CAPABILITY", conflicts_with_all = ["from", "import"])]
    capability: Vec<String>,
    /// Say that this tool only reads, so that it goes ahead unasked, in read-only mode too
    #[arg(long, value_name = "TOOL", conflicts_with_all = ["from", "import"])]
    read_only: Vec<String>,
    /// Replace a server of that name
    #[arg(long)]
    force: bool,
    /// Do not ask before trusting a plugin's server
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    sources: Sources,
}

#[derive(clap::Args)]
pub struct Named {
    name: String,
    #[command(flatten)]
    sources: Sources,
}

#[derive(clap::Args)]
pub struct Login {
    #[command(flatten)]
    server: Named,
    /// The program that prints the token, and its arguments. No shell runs it
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

pub fn add(add: &Add) -> Result<Exit, Fatal> {
    let (config, name) = (add.sources.load(None)?, add.name.as_deref().unwrap_or_default());
    let servers = match (&add.from, &add.import) {
        (Some(plugin), _) => vec![trusted(suggested_server(&config, plugin, name)?, add.yes)?],
        (_, Some(file)) => {
            let mut warnings = Vec::new();
            let mut servers = ServerDraft::read(file, &mut warnings).map_err(Fatal::usage)?;
            warnings.iter().for_each(|warning| output::warning(warning));
            servers.retain(|server| name.is_empty() || server.name == name);
            if servers.is_empty() {
                return Err(Fatal::usage(format!("{} has no server {name}", file.display()).trim_end()));
            }
            servers
        }
        _ => vec![described(add, name)?],
    };
    let file = config.own_file();
    file.add_servers(&servers, add.force).map_err(Fatal::usage)?;
    let names = servers.iter().map(|server| &*server.name).collect::<Vec<_>>().join(" ");
    print(&format!("Added {names} to {}. To try it: reeve mcp status {names}", file.path().display()))
}

/// Neither error quotes what it was given, which may be a secret.
fn described(add: &Add, name: &str) -> Result<ServerDraft, Fatal> {
    let pairs = |given: &[String], separator: char, usage: &str| {
        let pair =
            |text: &String| text.split_once(separator).map(|(name, value)| (name.trim().into(), value.trim().into()));
        given.iter().map(pair).collect::<Option<Map<String, Value>>>().ok_or_else(|| Fatal::usage(usage))
    };
    if add.address.as_ref().is_some_and(|address| !address.contains("://") && !address.contains("${")) {
        return Err(Fatal::usage(format!("put -- before a command, as in: reeve mcp add {name} -- npx docs-server")));
    }
    let entry = json!({
        "command": add.command.first(),
        "args": add.command.get(1..),
        "env": pairs(&add.env, '=', "--env takes NAME=VALUE, as in 'TOKEN=${DOCS_TOKEN}'")?,
        "capabilities": Some(&add.capability).filter(|all| !all.is_empty()),
        "url": add.url.as_ref().or(add.address.as_ref()),
        "headers": pairs(&add.header, ':', "--header takes NAME: VALUE, as in 'Authorization: Bearer ${DOCS_TOKEN}'")?,
        "read_only": add.read_only,
    });
    let mut server = ServerDraft::from_json(name, "", &entry, &mut Vec::new());
    // A name that cannot be used is an error here, where the user can choose another.
    server.name = name.into();
    Ok(server)
}

fn trusted(server: ServerDraft, is_agreed: bool) -> Result<ServerDraft, Fatal> {
    let (settings, variables) = (server.shown(), server.variables().join(", "));
    let nature = match (settings.get("url"), settings.get("capabilities")) {
        (Some(_), _) => "It is a program outside WebAssembly, which is sent the arguments of each call.",
        (None, Some(_)) => {
            "It is a program outside WebAssembly. Each session starts it in the sandbox, with those capabilities."
        }
        (None, None) => "It is a program outside WebAssembly. Each session starts it WITHOUT A SANDBOX, as you.",
    };
    let given = if variables.is_empty() {
        variables
    } else {
        format!("\nIt is given YOUR VARIABLES {}.", one_line(&variables))
    };
    let heading = one_line(&format!("{} suggests the MCP server {}:", server.source, server.name));
    output::note(Style::new(), "", &format!("{heading}\n{}{nature}{given}", show::settings(&settings)));
    if !is_agreed {
        require_consent("Trust it, in every workspace?", "nothing was added", "trust this server")?;
    }
    Ok(server)
}

fn key(name: &str) -> String {
    format!("mcp.servers.{}", Value::from(name))
}

/// For a server that the user's own file does not have.
fn not_own(config: &Config, name: &str) -> Fatal {
    match config.mcp_servers().into_iter().find(|server| server.name == name) {
        Some(server) => Fatal::usage(format!("the server {name} is set by {}; change it there", server.source)),
        None => no_such_server(name).into(),
    }
}

pub fn remove(Named { name, sources }: &Named) -> Result<Exit, Fatal> {
    let config = sources.load(None)?;
    if !config.own_file().unset(&key(name)).map_err(Fatal::usage)? {
        return Err(not_own(&config, name));
    }
    print(&format!("Removed {name}. Running sessions keep it until `reeve mcp reload`."))
}

pub fn login(Login { server: Named { name, sources }, command }: &Login) -> Result<Exit, Fatal> {
    let config = sources.load(None)?;
    let file = config.own_file();
    let is_own = |server: &McpServer| server.name == *name && file.path().as_os_str() == &*server.source;
    let server = config.mcp_servers().into_iter().find(is_own).ok_or_else(|| not_own(&config, name))?;
    if server.settings.get("url").is_none() {
        return Err(Fatal::usage(format!(
            "{name} is a program, which takes no token; give it a variable in its `env`"
        )));
    }
    file.set(&format!("{}.token_command", key(name)), &json!(command).to_string()).map_err(Fatal::usage)?;
    print(&format!("{name} now gets its token from {}. To try it: reeve mcp status {name}", one_line(&command[0])))
}

pub fn logout(Named { name, sources }: &Named) -> Result<Exit, Fatal> {
    let config = sources.load(None)?;
    if config.own_file().unset(&format!("{}.token_command", key(name))).map_err(Fatal::usage)? {
        return print(&format!(
            "{name} has no token command now. Running sessions keep the token until `reeve mcp reload`."
        ));
    }
    match config.mcp_servers().iter().find(|server| server.name == *name) {
        Some(server) if server.settings.get("token_command").is_none() => {
            print(&format!("{name} has no token command."))
        }
        _ => Err(not_own(&config, name)),
    }
}

pub fn reload(sources: &Sources) -> Result<Exit, Fatal> {
    let config = sources.load(None)?;
    let mut names = Vec::new();
    for server in config.mcp_servers().into_iter().filter(|server| server.is_enabled) {
        match server.launch {
            Ok(_) => names.push(server.name),
            Err(problem) => {
                output::warning(&format!("the MCP server {} is not used: {}: {problem}", server.name, server.source))
            }
        }
    }
    config.request_mcp_reload().map_err(Fatal::failed)?;
    let here = if names.is_empty() { "none".into() } else { names.join(", ") };
    print(&format!(
        "Each running session will read its MCP servers' settings again and restart them, before its next turn.\n\
         This workspace has: {here}"
    ))
}
