//! Says what the sandbox blocked. The kernel tells only the program, so this reads the program's
//! complaints, and keeps those that the sandbox accounts for.

use std::path::{Path, PathBuf};

use reeve_broker::files::{LastLink, resolve};
use reeve_broker::sandbox::{Layout, View};
use reeve_policy::Authority;
use reeve_types::text;

use crate::pass::from_home;

/// Programs complain last.
const TAIL_BYTES: usize = 32 << 10;
const MAX_FINDINGS: usize = 5;
/// Cargo names the path this many lines before the cause.
const LOOK_BACK: usize = 4;
const PATH_CHARACTERS: usize = 200;

/// All in lower case.
const REFUSED: [&str; 7] =
    ["read-only file system", "permission denied", "not permitted", "resource busy", "eacces", "erofs", "cross-device"];
const OFFLINE: [&str; 8] = [
    "could not resolve host",
    "couldn't resolve host",
    "failure in name resolution",
    "name or service not known",
    "network is unreachable",
    "eai_again",
    "enetunreach",
    "unknownhostexception",
];
const UNANSWERED: [&str; 4] =
    ["connection refused", "econnrefused", "couldn't connect to server", "could not connect to server"];

/// The end of a command's output.
#[derive(Default)]
pub struct Tail(Vec<u8>);

impl Tail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        if self.0.len() > 4 * TAIL_BYTES {
            self.0.drain(..self.0.len() - TAIL_BYTES);
        }
    }
}

pub struct Scene {
    pub layout: Layout,
    pub workdir: PathBuf,
    /// As the command knows it.
    pub temporary: PathBuf,
    pub can_write: bool,
}

impl Scene {
    /// One sentence for each thing.
    pub fn explain(&self, Tail(output): &Tail, authority: &Authority, has_failed: bool) -> Vec<String> {
        let output = String::from_utf8_lossy(&output[output.len().saturating_sub(TAIL_BYTES)..]);
        let (lines, mut findings): (Vec<&str>, _) = (output.lines().collect(), Vec::new());
        for (index, line) in lines.iter().enumerate() {
            let lower = line.to_ascii_lowercase();
            let says = |marks: &[&str]| marks.iter().any(|mark| lower.contains(mark));
            let is_refused = says(&REFUSED);
            let of_file = || {
                let earlier = lines[index.saturating_sub(LOOK_BACK)..index]
                    .iter()
                    .rev()
                    .take_while(|_| lower.contains("(os error"));
                let named = std::iter::once(line).chain(earlier).find_map(|line| path_in(line))?;
                self.blame(&resolve(&self.workdir, &from_home(named), LastLink::Follow).ok()?, is_refused, authority)
            };
            let finding = if says(&OFFLINE) {
                Some("Commands have no direct network. Only programs that heed HTTPS_PROXY reach other hosts.".into())
            } else if says(&UNANSWERED) && has_failed && says(&["localhost", "127.0.0.1", "::1"]) {
                Some("Commands have a localhost of their own, without the services of the user's machine.".into())
            } else if says(&["out of pty devices"]) {
                Some("Commands have no pseudo-terminals.".into())
            } else if is_refused || has_failed || lower.contains("no such file") {
                of_file()
            } else {
                None
            };
            findings.extend(finding.filter(|finding| !findings.contains(finding)));
            if findings.len() == MAX_FINDINGS {
                break;
            }
        }
        findings
    }

    fn blame(&self, path: &Path, is_refused: bool, authority: &Authority) -> Option<String> {
        let shown = text::one_line(&authority.display(path), PATH_CHARACTERS);
        let in_tmp = path.parent() == Some(Path::new("/tmp"));
        match self.layout.at(path) {
            _ if path.starts_with("/proc") || (path.starts_with("/dev") && !is_refused) => None,
            View::Writable => None,
            View::ReadOnly if !is_refused => None,
            View::ReadOnly if self.can_write => Some(format!("Commands may not write {shown}.")),
            View::ReadOnly => Some(format!("This command may write nothing, so not {shown}.")),
            View::Masked => Some(format!("{shown} is withheld from commands.")),
            View::Unseen if path.starts_with(&self.temporary) && (in_tmp || !is_refused) && !path.exists() => None,
            View::Unseen if is_refused && in_tmp && !path.exists() => {
                Some(format!("Commands may not write {shown}. Use $TMPDIR."))
            }
            // What is not there at all is not the sandbox's doing.
            View::Unseen if is_refused || path.exists() => Some(format!("{shown} is outside what commands can reach.")),
            View::Unseen => None,
        }
    }
}

/// The last word that is spelled like a path, or else the one that a program would put a file's name in.
fn path_in(line: &str) -> Option<&str> {
    let is_edge = |letter: char| letter.is_whitespace() || "'\"‘’`()[]<>,;".contains(letter);
    let words = || line.split(is_edge).map(|word| word.trim_start_matches("unix://").trim_end_matches([':', '.']));
    // The first is the program's own name.
    let spelled = words().skip(1).filter(|word| word.contains('/') && !word.contains("://")).last();
    let quoted = || line.rsplit(['\'', '‘', '’', '"']).nth(1).filter(|name| !name.is_empty());
    let before_cause = || line.rsplit(": ").nth(1)?.rsplit(' ').next().filter(|_| line.matches(": ").count() > 1);
    spelled.or_else(quoted).or_else(before_cause)
}
