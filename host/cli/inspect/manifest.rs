//! `reeve inspect manifest`.

use std::path::PathBuf;

use reeve_engine::admin::{self, Manifest, Part};
use reeve_engine::{Engine, Options, Overrides, Sessions, spelled_out};
use serde_json::{Value, json};

use crate::exit::{Exit, Fatal, after_printing};
use crate::flags::{Authority, Sources};
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// A session's id, a unique start of it, or `latest` [default: a new one]
    session: Option<String>,
    /// Print the text itself; with --json, add it
    #[arg(long)]
    text: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The model, in place of the session's or the configured one
    #[arg(short, long, value_name = "PROVIDER/MODEL")]
    model: Option<String>,
    /// Add to the system prompt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "session")]
    instructions: Option<String>,
    /// Load one more component
    #[arg(long = "plugin", value_name = "FILE")]
    plugins: Vec<PathBuf>,
    /// Use the MCP servers of this JSON file too
    #[arg(long = "mcp-config", value_name = "FILE", conflicts_with = "session")]
    mcp_configs: Vec<PathBuf>,
    #[command(flatten)]
    authority: Authority,
    #[command(flatten)]
    sources: Sources,
}

pub fn run(arguments: Arguments) -> Result<Exit, Fatal> {
    let Arguments { session, text, json, model, instructions, plugins, mcp_configs, authority, sources } = arguments;
    let (mut overrides, mut options) = (Overrides::default(), Options::default());
    (overrides.model, overrides.mcp_configs) = (model, mcp_configs);
    let config = sources.load(Some(overrides))?;
    let find = |name: String| crate::session::find(&Sessions::open()?, &name, &config.workspace().path);
    let session = session.map(find).transpose()?;
    (options.permissions, options.instructions, options.plugins) = (authority.permissions(), instructions, plugins);
    let mut manifest = admin::manifest(&Engine::open(config, options)?, session.as_ref(), output::warn_of)?;
    manifest.request.retain(|_| text);
    after_printing(match (json, text) {
        (true, _) => output::json(&manifest),
        (false, true) => output::text(&quote(&manifest)),
        (false, false) => output::text(&describe(&manifest)),
    })
    .map(|()| Exit::Done)
}

fn quote(manifest: &Manifest) -> String {
    let mut text = String::new();
    for piece in &manifest.request {
        let name = output::one_line(if piece.name.is_empty() { piece.part } else { &piece.name });
        text += &format!("==> {}: {name}, {} bytes <==\n{}\n\n", piece.role, piece.bytes, spelled_out(&piece.text));
    }
    text
}

fn describe(manifest: &Manifest) -> String {
    let Manifest { model, parts, resident, conversation, bytes, tokens, window, threshold, .. } = manifest;
    let mut text = match model {
        Some(model) => format!("Model: {} ({})\n\n", output::one_line(&model.name), settings(json!(model))),
        None => "No model is chosen.\n\n".into(),
    };
    let all = || parts.iter().chain([resident]).chain(conversation);
    let mut rows = vec![["PART", "  BYTES", "TOKENS", ""].map(String::from)];
    all().for_each(|part| add_rows(&mut rows, part, 0));
    text += &output::table(rows.into_iter());
    text += &format!("\nThe next request has {bytes} bytes in these parts, and about {tokens} tokens. ");
    text += &match window.zip(*threshold) {
        Some((window, threshold)) => format!("The window is {window}, and compaction comes at {threshold}."),
        None => "The model's context_window is not set, so compaction waits for the server to refuse one.".into(),
    };
    text.extend(all().filter_map(|part| Some(format!("\n{}: {}", part.name, part.advice?))));
    text
}

/// Those that are set.
fn settings(model: Value) -> String {
    let unset = [Value::Null, json!({}), json!("unset")];
    let set = model.as_object().into_iter().flatten().filter(|(key, value)| *key != "name" && !unset.contains(value));
    output::one_line(&Vec::from_iter(set.map(|(key, value)| format!("{key} = {value}"))).join(", "))
}

fn add_rows(rows: &mut Vec<[String; 4]>, part: &Part, depth: usize) {
    let over = part.soft_limit.filter(|_| part.advice.is_some());
    // A plugin's only tool shares its line.
    let (name, inner) = match &part.parts[..] {
        [only] if depth > 0 => (format!("{}: {}", part.name, only.name), &[][..]),
        inner => (part.name.clone(), inner),
    };
    rows.push([
        output::one_line(&("  ".repeat(depth) + &name)),
        format!("{:7}", part.bytes),
        format!("{:6}", part.tokens),
        over.map(|bytes| format!("over its soft limit of {} KiB", bytes >> 10)).unwrap_or_default(),
    ]);
    inner.iter().for_each(|inner| add_rows(rows, inner, depth + 1));
}
