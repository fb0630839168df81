//! Runs the user's program that prints a key.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use reeve_types::text;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::process::Command;
use tokio::time::timeout;

const PATIENCE: Duration = Duration::from_secs(5);
/// Several times the longest JWT.
const MAX_BYTES: u64 = 16 << 10;
/// An agent that the program started may hold its pipes open for ever.
const DRAIN_TIME: Duration = Duration::from_millis(100);
const COMPLAINT_CHARACTERS: usize = 200;

/// Kills a program that is given up on, with its children. One that ends may leave an agent running.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        self.0.map(|group| kill_process_group(group, Signal::KILL));
    }
}

/// The first line that it prints. An error says what it did instead, and quotes none of its output.
pub async fn fetch(argv: &[String], folder: &Path) -> Result<String, String> {
    let (program, arguments) = argv.split_first().ok_or("names no program")?;
    let mut command = Command::new(program);
    command.args(arguments).current_dir(folder).process_group(0);
    let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.map_err(|error| format!("could not be started: {error}"))?;
    let mut group = Group(child.id().and_then(|id| Pid::from_raw(id as i32)));
    let (pipes, mut printed, mut complaint) = ((child.stdout.take(), child.stderr.take()), Vec::new(), Vec::new());
    let status = {
        let reading = async { tokio::try_join!(read(pipes.0, &mut printed), read(pipes.1, &mut complaint)) };
        let waiting = timeout(PATIENCE, child.wait());
        tokio::pin!(reading, waiting);
        let (status, is_read) = tokio::select! {
            read = &mut reading => {
                read?;
                (waiting.await, true)
            }
            status = &mut waiting => (status, false),
        };
        let status = status.map_err(|_| format!("did not end within {} seconds", PATIENCE.as_secs()))?;
        group.0 = None;
        if !is_read && let Ok(read) = timeout(DRAIN_TIME, reading).await {
            read?;
        }
        status.map_err(|error| error.to_string())?
    };
    let token = text::decode(&printed).trim().lines().next().unwrap_or_default().trim().to_owned();
    if status.success() {
        return Some(token).filter(|token| !token.is_empty()).ok_or("printed nothing".into());
    }
    let complaint = text::lenient(&complaint);
    let last = complaint.lines().rfind(|line| !line.trim().is_empty() && (token.is_empty() || !line.contains(&token)));
    let last = last.map(|line| format!(": {}", text::one_line(line, COMPLAINT_CHARACTERS))).unwrap_or_default();
    Err(format!("failed ({status}){last}"))
}

/// Safe to cancel: `bytes` has all that was read.
async fn read(pipe: Option<impl AsyncRead + Unpin>, bytes: &mut Vec<u8>) -> Result<(), String> {
    let mut pipe = BufReader::new(pipe.ok_or("has no output")?.take(MAX_BYTES + 1));
    while pipe.read_until(b'\n', bytes).await.is_ok_and(|length| length > 0) {}
    if bytes.len() as u64 > MAX_BYTES { Err(format!("printed over {} KiB", MAX_BYTES >> 10)) } else { Ok(()) }
}
