use reeve_plugin::ask::{self, Access, Duration, FolderRequest};
use reeve_plugin::files::{self, Action, Change, Expect, Query, Selection, Splice};
use reeve_plugin::process::{self, Command, Event, Request};
use reeve_plugin::{Arguments, Error, Output, Result};

#[derive(Arguments)]
pub struct Act {
    read: Option<String>,
    folder: Option<String>,
    list: Option<String>,
    walk: Option<String>,
    search: Option<String>,
    changes: Option<Vec<Edit>>,
    argv: Option<Vec<String>>,
    script: Option<String>,
    stdin: Option<String>,
    unsandboxed: Option<String>,
    /// Starts the command this many times, and waits for the last.
    copies: Option<u32>,
    /// Kills the command once it has been quiet for this long.
    patience_ms: Option<u32>,
}

#[derive(Arguments)]
struct Edit {
    path: String,
    digest: Option<String>,
    write: Option<String>,
    /// Makes `write` replace three bytes from here.
    offset: Option<u64>,
    move_to: Option<String>,
}

pub fn act(act: Act) -> Result<Output> {
    let paths =
        |listing: files::Listing| listing.entries.into_iter().map(|entry| entry.path).collect::<Vec<_>>().join(" ");
    let everything = |path: &str| Selection { path: path.into(), glob: None, limit: u32::MAX, extra: None };
    let command = act.argv.clone().map(Command::Argv).or(act.script.clone().map(Command::Script));
    let text = if let Some(path) = &act.read {
        String::from_utf8_lossy(&files::read_all(path, u32::MAX)?.bytes).into()
    } else if let Some(path) = act.folder {
        let request =
            FolderRequest { path, access: Access::Read, duration: Duration::Turn, reason: String::new(), extra: None };
        ask::add_folder(&request).map_err(Error::new)?
    } else if let Some(path) = &act.list {
        paths(files::list(path)?)
    } else if let Some(path) = &act.walk {
        paths(files::walk(&everything(path))?)
    } else if let Some(pattern) = act.search {
        let found = files::search(&everything("."), &Query { pattern, ignore_case: false, context: 0, extra: None })?;
        found.files.into_iter().map(|file| file.path).collect::<Vec<_>>().join(" ")
    } else if let Some(command) = command {
        run(command, &act)?
    } else {
        files::apply(&act.changes.into_iter().flatten().map(change).collect::<Vec<_>>())?;
        "applied".into()
    };
    Ok(Output::new("acted", text))
}

fn change(Edit { path, digest, write, offset, move_to }: Edit) -> Change {
    let action = match (write.map(String::into_bytes), offset, move_to) {
        (Some(insert), Some(offset), _) => Action::Splice(vec![Splice { offset, remove: 3, insert }]),
        (Some(content), None, _) => Action::Write(content),
        (None, _, Some(destination)) => Action::MoveTo(destination),
        (None, _, None) => Action::Remove,
    };
    Change { path, expect: digest.map_or(Expect::Anything, Expect::Digest), action }
}

fn run(command: Command, act: &Act) -> Result<String> {
    let request = Request {
        stdin: act.stdin.is_some(),
        merge_output: false,
        unsandboxed: act.unsandboxed.clone(),
        ..Request::new(command)
    };
    let _others = (1..act.copies.unwrap_or(1)).map(|_| process::spawn(&request)).collect::<Vec<_>>();
    let child = process::spawn(&request)?;
    if let Some(input) = &act.stdin {
        child.write(input.as_bytes())?;
        child.close_stdin();
    }
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    loop {
        match child.next(act.patience_ms) {
            Event::Stdout(bytes) => stdout.extend(bytes),
            Event::Stderr(bytes) => stderr.extend(bytes),
            Event::Exited(exit) => {
                let (stdout, stderr) = (String::from_utf8_lossy(&stdout), String::from_utf8_lossy(&stderr));
                return Ok(format!("{exit:?} out={stdout} err={stderr}"));
            }
            Event::Blocked(_) | Event::Lingering => {}
            Event::Pending | Event::Other(_) => child.kill(),
        }
    }
}
