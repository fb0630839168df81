//! The prompt and its attachments.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use reeve_engine::{Attachment, Turn};
use reeve_types::text;

use super::Arguments;
use crate::exit::Fatal;

/// More than any model's context, and an end to an input that has none.
const MAX_INPUT_BYTES: u64 = 8 << 20;
const MAX_IMAGE_BYTES: u64 = 64 << 20;
const STDIN: &str = "-";

fn prompt(arguments: &Arguments) -> &str {
    // A recording's replies do not depend on it.
    let unsaid = if arguments.replay.is_some() { "Replay the recording." } else { STDIN };
    arguments.task.as_deref().or(arguments.prompt.as_deref()).unwrap_or(unsaid)
}

fn claims_on_stdin(arguments: &Arguments) -> usize {
    usize::from(prompt(arguments) == STDIN)
        + arguments.files.iter().chain(&arguments.images).filter(|path| *path == Path::new(STDIN)).count()
}

/// Finds what is wrong with the arguments alone, before anything is opened or waited for.
pub fn check(arguments: &Arguments) -> Result<(), Fatal> {
    if claims_on_stdin(arguments) > 1 {
        return Err(Fatal::usage("standard input can be read only once; with `-f -`, give the prompt as an argument"));
    }
    if arguments.task.is_none() && arguments.prompt.is_none() && arguments.replay.is_none() && io::stdin().is_terminal()
    {
        return Err(Fatal::usage("there is no prompt; give one, as in: reeve run \"Explain this project\""));
    }
    Ok(())
}

pub fn turn(arguments: &Arguments) -> Result<Turn, Fatal> {
    let prompt = match prompt(arguments) {
        STDIN => read(Path::new(STDIN))?.1,
        given => given.into(),
    };
    if prompt.trim().is_empty() {
        return Err(Fatal::usage("the prompt is empty; give it as an argument or on standard input"));
    }
    let mut turn = Turn::new(prompt.trim_end());
    for path in &arguments.files {
        let (name, text) = read(path)?;
        turn.attachments.push(Attachment::new(name, text));
    }
    for path in &arguments.images {
        let (name, bytes) = read_bytes(path, MAX_IMAGE_BYTES, "scale it down")?;
        turn.attachments.push(Attachment::image(name, bytes)?);
    }
    turn.max_tokens = arguments.max_tokens.filter(|most| *most > 0);
    turn.max_cost = arguments.max_cost.filter(|most| *most > 0.0);
    turn.fail_on_denied = arguments.fail_on_denied;
    turn.max_steps = arguments.max_steps;
    turn.timeout = arguments.timeout.filter(|timeout| !timeout.is_zero());
    Ok(turn)
}

/// Whether data is waiting on a standard input that nothing asked for. It never blocks.
pub fn has_unread_stdin(arguments: &Arguments) -> bool {
    let stdin = io::stdin();
    claims_on_stdin(arguments) == 0
        && !stdin.is_terminal()
        && rustix::io::ioctl_fionread(&stdin).is_ok_and(|bytes| bytes > 0)
}

/// Gives a name for the input, and its text.
fn read(path: &Path) -> Result<(String, String), Fatal> {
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
