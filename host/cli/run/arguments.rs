//! The flags of `reeve run`.

use std::path::PathBuf;
use std::time::Duration;

use reeve_engine::{Options, Overrides, SessionChoice, SessionId, Turn};
use reeve_types::Dollars;

use crate::flags::{Authority, Sources};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// The answer on stdout, and progress on stderr
    Text,
    /// One JSON event on each line of stdout
    StreamJson,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The task; `-` or none reads it from standard input
    #[arg(value_name = "PROMPT")]
    pub task: Option<String>,
    /// The task, as a flag
    #[arg(long, value_name = "TEXT", conflicts_with = "task", allow_hyphen_values = true)]
    pub prompt: Option<String>,
    /// Attach a text file to the prompt; `-` is standard input
    #[arg(short, long = "file", value_name = "PATH")]
    pub files: Vec<PathBuf>,

    /// The model to use
    #[arg(short, long, value_name = "PROVIDER/MODEL", help_heading = "Model")]
    model: Option<String>,
    /// How hard the model is to reason; each model takes only some of these
    #[arg(long, value_name = "EFFORT", value_parser = reeve_types::Effort::NAMES, help_heading = "Model")]
    reasoning_effort: Option<String>,
    /// Attach a PNG, JPEG, GIF or WebP image to the prompt
    #[arg(short, long = "image", value_name = "FILE", help_heading = "Model")]
    pub images: Vec<PathBuf>,
    /// Save the traffic with the model in this folder, without keys
    #[arg(long, value_name = "DIR", help_heading = "Model")]
    record: Option<PathBuf>,
    /// Play a recording in place of a model; its tool calls really run
    #[arg(long, value_name = "DIR", conflicts_with = "record", help_heading = "Model")]
    pub replay: Option<PathBuf>,
    /// Add to the system prompt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Model")]
    instructions: Option<String>,

    /// Load one more component, with all that its manifest needs
    #[arg(long = "plugin", value_name = "FILE", help_heading = "Authority")]
    plugins: Vec<PathBuf>,
    /// Exit 7 if anything was refused
    #[arg(long, help_heading = "Authority")]
    pub fail_on_denied: bool,

    /// Continue a session
    #[arg(long, value_name = "ID|latest", group = "session", conflicts_with = "ephemeral", help_heading = "Session")]
    resume: Option<String>,
    /// Continue the workspace's latest session
    #[arg(long = "continue", group = "session", conflicts_with = "ephemeral", help_heading = "Session")]
    continue_latest: bool,
    /// Use this id: continue the session that has it, or start one
    #[arg(long, value_name = "ID", group = "session", help_heading = "Session")]
    session_id: Option<SessionId>,
    /// Store nothing of the session
    #[arg(long, help_heading = "Session")]
    ephemeral: bool,

    /// Stop after this many requests to the model; 0 is no limit
    #[arg(long, value_name = "N", default_value_t = Turn::DEFAULT_MAX_STEPS, help_heading = "Limits")]
    pub max_steps: u32,
    /// Stop after this long, such as 90s or 1h30m; 0 is no limit
    #[arg(long, value_name = "DURATION", value_parser = duration, help_heading = "Limits")]
    pub timeout: Option<Duration>,
    /// Stop once this many tokens have been read and written; 0 is no limit
    #[arg(long, value_name = "N", help_heading = "Limits")]
    pub max_tokens: Option<u64>,
    /// Stop once this many US dollars have been spent; 0 is no limit
    #[arg(long, value_name = "USD", value_parser = dollars, help_heading = "Limits")]
    pub max_cost: Option<f64>,

    /// How to report
    #[arg(long, value_name = "FORMAT", default_value = "text", help_heading = "Output")]
    output_format: Format,
    /// The same as --output-format stream-json
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// Also write the final answer to this file
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub output_last_message: Option<PathBuf>,

    #[command(flatten)]
    authority: Authority,
    #[command(flatten)]
    pub sources: Sources,
}

/// A bare number is seconds.
fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.or(humantime::parse_duration(text).ok()).ok_or("give a duration such as 90s, 10m or 1h30m".into())
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse::<f64>().ok().and_then(|amount| Dollars::try_from(amount).ok());
    amount.map(|Dollars(amount)| amount).ok_or("give an amount such as 0.50")
}

impl Arguments {
    pub fn overrides(&self) -> Overrides {
        let mut overrides = Overrides::default();
        (overrides.model, overrides.reasoning_effort) = (self.model.clone(), self.reasoning_effort.clone());
        overrides
    }

    pub fn is_json(&self) -> bool {
        self.json || self.output_format == Format::StreamJson
    }

    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.permissions = self.authority.permissions();
        options.plugins.clone_from(&self.plugins);
        options.instructions.clone_from(&self.instructions);
        options.ephemeral = self.ephemeral;
        (options.record, options.replay) = (self.record.clone(), self.replay.clone());
        options.origin = Some("run".into());
        options
    }

    pub fn session(&self) -> SessionChoice {
        match (self.resume.as_deref(), &self.session_id) {
            (Some("latest"), _) => SessionChoice::Latest,
            (Some(name), _) => SessionChoice::Resume(name.into()),
            (None, Some(id)) => SessionChoice::Named(id.clone()),
            (None, None) if self.continue_latest => SessionChoice::Latest,
            (None, None) => SessionChoice::New,
        }
    }

    pub fn is_resumable(&self) -> bool {
        !self.ephemeral
    }
}
