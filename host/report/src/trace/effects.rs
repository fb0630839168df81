//! What the gate has done.

use std::path::Path;

use reeve_types::{Effect, FileChange, FileState};

use super::{ChangedFile, Detail, Span, State};

pub fn span(plugin: String, effect: Effect, workspace: &str) -> Span {
    let (title, detail) = match effect {
        Effect::Files(changes) => {
            let is_folder = |state: &FileState| matches!(state, FileState::Folder { .. });
            // A folder that is made on the way to a file is no news.
            let is_of_folder = |change: &FileChange| is_folder(&change.before) || is_folder(&change.after);
            let has_files = !changes.iter().all(is_of_folder);
            let shown = changes.into_iter().filter(|change| !has_files || !is_of_folder(change));
            let files: Vec<ChangedFile> = shown.map(|states| changed_file(states, workspace)).collect();
            let each: Vec<String> = files.iter().map(|file| format!("{} {}", file.change, file.path)).collect();
            (each.join(", "), Detail::Files { plugin, outcome: None, files })
        }
        Effect::Command { command, workdir, sandbox, .. } => {
            (command.clone(), Detail::Command { plugin, outcome: None, command, workdir, sandbox })
        }
        Effect::Request { method, url } => {
            (format!("{method} {url}"), Detail::Request { plugin, outcome: None, method, url })
        }
    };
    Span::new(&Span::verbatim(&title), State::Running, detail)
}

fn changed_file(states: FileChange, workspace: &str) -> ChangedFile {
    let path = Path::new(&states.path);
    let path = path.strip_prefix(workspace).unwrap_or(path).to_string_lossy().into();
    let change = match (&states.before, &states.after) {
        (FileState::Absent, _) => "created",
        (_, FileState::Absent) => "removed",
        _ => "changed",
    };
    ChangedFile { path, change, diff: None, no_diff: None, states }
}

pub fn conclude(span: &mut Span, words: String, duration_ms: u64) {
    span.duration_ms = Some(duration_ms);
    span.state = match words.as_str() {
        "done" | "exit 0" | "allowed" | "input sent" | "not sent" => State::Ok,
        "interrupted" | "killed" => State::Interrupted,
        status if ["status 1", "status 2", "status 3"].iter().any(|start| status.starts_with(start)) => State::Ok,
        _ => State::Failed,
    };
    if let Detail::Files { outcome, .. } | Detail::Command { outcome, .. } | Detail::Request { outcome, .. } =
        &mut span.detail
    {
        *outcome = Some(words);
    }
}
