//! The flags that `run` and `chat` share, and the files that they attach.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reeve_engine::{Attachment, Options, Overrides, SessionChoice, SessionId, Turn, WorkMode};
use reeve_types::{Dollars, text};

use crate::exit::Fatal;
use crate::flags::{Authority, Sources};

/// More than any model's context, and an end to an input that has none.
const MAX_INPUT_BYTES: u64 = 8 << 20;
const MAX_IMAGE_BYTES: u64 = 64 << 20;
pub const STDIN: &str = "-";

#[derive(clap::Args)]
pub struct Work {
    /// Attach a text file to the prompt; for `run`, `-` is standard input
    #[arg(short, long = "file", value_name = "PATH")]
    files: Vec<PathBuf>,

    /// The model to use
    #[arg(short, long, value_name = "PROVIDER/MODEL", help_heading = "Model")]
    model: Option<String>,
    /// How hard the model is to reason; each model takes only some of these
    #[arg(long, value_name = "EFFORT", value_parser = reeve_types::Effort::NAMES, help_heading = "Model")]
    reasoning_effort: Option<String>,
    /// Attach a PNG, JPEG, GIF or WebP image to the prompt
    #[arg(short, long = "image", value_name = "FILE", help_heading = "Model")]
    images: Vec<PathBuf>,
    /// Save the traffic with the model in this folder, without keys
    #[arg(long, value_name = "DIR", help_heading = "Model")]
    record: Option<PathBuf>,
    /// Play a recording in place of a model; its tool calls really run
    #[arg(long, value_name = "DIR", conflicts_with = "record", help_heading = "Model")]
    pub replay: Option<PathBuf>,
    /// Add to the system prompt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Model")]
    instructions: Option<String>,
    /// Make no model calls beyond the turn's own: no distilling, and no compaction while idle
    #[arg(long, help_heading = "Model")]
    fast: bool,

    /// How the model works from now on: default, plan (read-only), execute or pair
    #[arg(long, value_name = "MODE", help_heading = "Model")]
    mode: Option<WorkMode>,

    /// Load one more component, with all that its manifest needs
    #[arg(long = "plugin", value_name = "FILE", help_heading = "Authority")]
    plugins: Vec<PathBuf>,
    /// Use the MCP servers of this JSON file too, which has the common `mcpServers` form
    #[arg(long = "mcp-config", value_name = "FILE", help_heading = "Configuration")]
    mcp_configs: Vec<PathBuf>,

    /// Continue a session
    #[arg(long, value_name = "ID|latest", group = "session", conflicts_with = "ephemeral", help_heading = "Session")]
    resume: Option<String>,
    /// Continue the workspace's latest session
    #[arg(long = "continue", group = "session", conflicts_with = "ephemeral", help_heading = "Session")]
    continue_latest: bool,
    /// Use this id: continue the session that has it, or start one
    #[arg(long, value_name = "ID", group = "session", help_heading = "Session")]
    session_id: Option<SessionId>,
    /// Start afresh, with a summary of that session and its plan
    #[arg(long, value_name = "ID|latest", group = "session", help_heading = "Session")]
    from: Option<String>,
    /// Go on here with a session of another workspace
    #[arg(long, help_heading = "Session")]
    allow_cwd_change: bool,
    /// Store nothing of the session
    #[arg(long, help_heading = "Session")]
    ephemeral: bool,

    /// Stop a turn after this many requests to the model; 0 is no limit
    #[arg(long, value_name = "N", default_value_t = Turn::DEFAULT_MAX_STEPS, help_heading = "Limits")]
    pub max_steps: u32,
    /// Stop a turn after this long, such as 90s or 1h30m; 0 is no limit
    #[arg(long, value_name = "DURATION", value_parser = duration, help_heading = "Limits")]
    timeout: Option<Duration>,
    /// Stop a turn once this many tokens have been read and written; 0 is no limit
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_tokens: Option<u64>,
    /// Stop a turn once this many US dollars have been spent; 0 is no limit
    #[arg(long, value_name = "USD", value_parser = parse_dollars, help_heading = "Limits")]
    max_cost: Option<f64>,

    #[command(flatten)]
    authority: Authority,
    #[command(flatten)]
    pub sources: Sources,
}

/// A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.or(humantime::parse_duration(text).ok()).ok_or("give a duration such as 90s, 10m or 1h30m".into())
}

fn parse_dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse::<f64>().ok().and_then(|amount| Dollars::try_from(amount).ok());
    amount.map(|Dollars(amount)| amount).ok_or("give an amount such as 0.50")
}

impl Work {
    pub fn overrides(&self) -> Overrides {
        let mut overrides = Overrides::default();
        (overrides.model, overrides.reasoning_effort) = (self.model.clone(), self.reasoning_effort.clone());
        overrides.mcp_configs.clone_from(&self.mcp_configs);
        overrides
    }

    pub fn options(&self, origin: &str) -> Options {
        let mut options = Options::default();
        options.permissions = self.authority.permissions();
        options.plugins.clone_from(&self.plugins);
        options.instructions.clone_from(&self.instructions);
        (options.ephemeral, options.is_fast) = (self.ephemeral, self.fast);
        (options.record, options.replay) = (self.record.clone(), self.replay.clone());
        options.allows_move = self.allow_cwd_change;
        options.origin = Some(origin.into());
        options
    }

    pub fn session(&self) -> SessionChoice {
        match (self.resume.as_deref(), &self.session_id) {
            (Some("latest"), _) => SessionChoice::Latest,
            (Some(name), _) => SessionChoice::Resume(name.into()),
            (None, Some(id)) => SessionChoice::Named(id.clone()),
            (None, None) if self.continue_latest => SessionChoice::Latest,
            (None, None) => self.from.clone().map_or(SessionChoice::New, SessionChoice::From),
        }
    }

    pub fn is_resumable(&self) -> bool {
        !self.ephemeral
    }

    /// How many attachments are to be read from standard input.
    pub fn claims_on_stdin(&self) -> usize {
        self.files.iter().chain(&self.images).filter(|path| *path == Path::new(STDIN)).count()
    }

    pub fn turn(&self, prompt: &str) -> Result<Turn, Fatal> {
        let mut turn = Turn::new(prompt.trim_end());
        for path in &self.files {
            let (name, text) = read(path)?;
            turn.attachments.push(Attachment::new(name, text));
        }
        for path in &self.images {
            let (name, bytes) = read_bytes(path, MAX_IMAGE_BYTES, "scale it down")?;
            turn.attachments.push(Attachment::image(name, bytes)?);
        }
        turn.max_tokens = self.max_tokens.filter(|most| *most > 0);
        turn.max_cost = self.max_cost.filter(|most| *most > 0.0);
        (turn.max_steps, turn.mode) = (self.max_steps, self.mode);
        turn.timeout = self.timeout.filter(|timeout| !timeout.is_zero());
        Ok(turn)
    }
}

/// Gives a name for the input, and its text.
pub fn read(path: &Path) -> Result<(String, String), Fatal> {
    let (name, bytes) = read_bytes(path, MAX_INPUT_BYTES, "put it in the workspace and name it in the prompt instead")?;
    let text = text::decode(&bytes);
    if text.contains('\0') {
        return Err(Fatal::usage(format!("{name} is binary, and only text can be sent; an image goes with -i")));
    }
    Ok((name, text.into()))
}

fn read_bytes(path: &Path, limit: u64, if_over: &str) -> Result<(String, Vec<u8>), Fatal> {
    let (name, source): (_, io::Result<Box<dyn Read>>) = if path == Path::new(STDIN) {
        ("standard input".into(), Ok(Box::new(io::stdin())))
    } else {
        (path.display().to_string(), File::open(path).map(|file| Box::new(file) as _))
    };
    let mut bytes = Vec::new();
    source
        .and_then(|source| source.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| Fatal::usage(format!("cannot read {name}: {error}")))?;
    if bytes.len() as u64 > limit {
        return Err(Fatal::usage(format!("{name} is over {} MiB; {if_over}", limit >> 20)));
    }
    Ok((name, bytes))
}
