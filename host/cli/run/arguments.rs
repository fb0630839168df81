//! The flags of `reeve run`.

use std::path::PathBuf;

use crate::work::Work;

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

    #[command(flatten, next_help_heading = None)]
    pub work: Work,
}

impl Arguments {
    pub fn is_json(&self) -> bool {
        self.json || self.output_format == Format::StreamJson
    }
}
