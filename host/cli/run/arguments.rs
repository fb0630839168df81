//! The flags of `reeve run`.

use std::path::PathBuf;
use std::time::Duration;

use crate::work::{Work, duration};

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

    /// How to report
    #[arg(long, value_name = "FORMAT", default_value = "text", help_heading = "Output")]
    output_format: Format,
    /// The same as --output-format stream-json
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// Also write the final answer to this file
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub output_last_message: Option<PathBuf>,
    /// Exit 7 if anything was refused
    #[arg(long, help_heading = "Output")]
    pub fail_on_denied: bool,

    /// Run this after the answer; a failure goes back to the model, and in the end is exit 5
    #[arg(long, value_name = "CMD", help_heading = "Checks")]
    pub verify: Option<String>,
    /// How often a failure goes back to the model, from 1 to 5 [default: 2]
    #[arg(long, value_name = "N", requires = "verify", value_parser = clap::value_parser!(u32).range(1..=5), help_heading = "Checks")]
    pub verify_rounds: Option<u32>,
    /// How long the command may take [default: 10m]
    #[arg(long, value_name = "DURATION", requires = "verify", value_parser = duration, help_heading = "Checks")]
    pub verify_timeout: Option<Duration>,
    /// The JSON Schema that the answer must satisfy, or exit 6: a file, JSON itself, or `-`
    #[arg(long, value_name = "SCHEMA", help_heading = "Checks")]
    pub output_schema: Option<String>,
    #[arg(skip)]
    pub is_read_only: bool,

    #[command(flatten, next_help_heading = None)]
    pub work: Work,
}

impl Arguments {
    pub fn is_json(&self) -> bool {
        self.json || self.output_format == Format::StreamJson
    }
}
