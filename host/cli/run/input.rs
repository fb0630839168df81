//! The prompt and its attachments.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::Duration;

use reeve_engine::{Config, OutputSchema, Turn, Verify};

use super::Arguments;
use crate::exit::Fatal;
use crate::work::{STDIN, read};

const MAX_VERIFY_TIME: Duration = Duration::from_hours(24);

fn prompt(arguments: &Arguments) -> &str {
    // A recording's replies do not depend on it.
    let unsaid = if arguments.work.replay.is_some() { "Replay the recording." } else { STDIN };
    arguments.task.as_deref().or(arguments.prompt.as_deref()).unwrap_or(unsaid)
}

fn claims_on_stdin(arguments: &Arguments) -> usize {
    let schema = arguments.output_schema.as_deref() == Some(STDIN);
    usize::from(prompt(arguments) == STDIN) + usize::from(schema) + arguments.work.claims_on_stdin()
}

/// Finds what is wrong with the arguments alone, before anything is opened or waited for.
pub fn check(arguments: &Arguments) -> Result<(), Fatal> {
    if claims_on_stdin(arguments) > 1 {
        return Err(Fatal::usage(
            "standard input can be read only once; use `-` for one thing, and give the prompt as an argument",
        ));
    }
    if arguments.task.is_none()
        && arguments.prompt.is_none()
        && arguments.work.replay.is_none()
        && io::stdin().is_terminal()
    {
        return Err(Fatal::usage("there is no prompt; give one, as in: reeve run \"Explain this project\""));
    }
    Ok(())
}

pub fn turn(arguments: &Arguments, config: &Config) -> Result<Turn, Fatal> {
    let output_schema = arguments.output_schema.as_deref().map(schema).transpose()?;
    let prompt = match prompt(arguments) {
        STDIN => read(Path::new(STDIN))?.1,
        given => given.into(),
    };
    if prompt.trim().is_empty() {
        return Err(Fatal::usage("the prompt is empty; give it as an argument or on standard input"));
    }
    let mut turn = arguments.work.turn(&prompt)?;
    (turn.fail_on_denied, turn.is_read_only, turn.is_unattended) =
        (arguments.fail_on_denied, arguments.is_read_only, true);
    turn.verify = arguments.verify.as_deref().map(|command| verify(command, arguments)).transpose()?;
    turn.output_schema = output_schema;
    turn.timeout = turn.timeout.into_iter().chain(config.time_to_deadline().map_err(Fatal::usage)?).min();
    Ok(turn)
}

fn schema(given: &str) -> Result<OutputSchema, Fatal> {
    let is_inline = given.trim_start().starts_with(['{', '[']) || matches!(given, "true" | "false");
    Ok(OutputSchema::parse(&if is_inline { given.into() } else { read(Path::new(given))?.1 })?)
}

fn verify(command: &str, arguments: &Arguments) -> Result<Verify, Fatal> {
    // An unset variable must not become a check that cannot fail.
    if command.trim().is_empty() {
        return Err(Fatal::usage("--verify is empty; give it a command, such as --verify 'cargo test'"));
    }
    if arguments.verify_timeout.is_some_and(|timeout| timeout.is_zero() || timeout > MAX_VERIFY_TIME) {
        return Err(Fatal::usage("--verify-timeout must be more than 0, and a day at most"));
    }
    let mut verify = Verify::new(command);
    verify.rounds = arguments.verify_rounds.unwrap_or(verify.rounds);
    verify.timeout = arguments.verify_timeout.unwrap_or(verify.timeout);
    Ok(verify)
}

/// Whether data is waiting on a standard input that nothing asked for. It never blocks.
pub fn has_unread_stdin(arguments: &Arguments) -> bool {
    let stdin = io::stdin();
    claims_on_stdin(arguments) == 0
        && !stdin.is_terminal()
        && rustix::io::ioctl_fionread(&stdin).is_ok_and(|bytes| bytes > 0)
}
