//! What must hold after any run, however it ended, and what must once the session has been resumed.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use scripted_model::{Reply, Server};

use super::files::{self, Group, LEDGER, number_after};
use super::log::{Call, Log, text};
use super::model::{self, MARK, Step};
use super::site::{Ended, Running, Site};

/// For the processes of a run that is over.
const TIME_TO_END: Duration = Duration::from_secs(20);
pub const NO_ROOM: [&str; 3] = ["No space left", "disk has room", "disk is full"];

/// One turn's prompt, and the server that answers it.
pub struct Turn {
    pub prompt: String,
    pub server: Server,
}

impl Turn {
    pub fn new(server: Server) -> Self {
        Self { prompt: format!("Do job {}.", model::fresh_number()), server }
    }
}

pub struct Examiner<'a> {
    pub site: &'a Site,
    /// As of the last look.
    pub log: Log,
    /// Words that excuse a failed call.
    pub excuses: Vec<&'static str>,
}

impl<'a> Examiner<'a> {
    pub fn new(site: &'a Site) -> Result<Self> {
        files::lay_out(&site.path("work"))?;
        Ok(Self { site, log: Log::default(), excuses: vec!["The call was interrupted"] })
    }

    pub fn start(&self, turn: &Turn, session: &str, flags: &[&str]) -> Result<Running> {
        let is_stored = self.log.0.iter().any(|entry| entry.session == session);
        let own = ["run", &turn.prompt, "--json", "--allow-write", if is_stored { "--resume" } else { "--session-id" }];
        self.site.start(&turn.server, &[&own[..], &[session], flags].concat())
    }

    /// Runs a whole turn in the session, and checks everything.
    pub fn resume(&mut self, steps: &[Step]) -> Result<(Turn, Ended)> {
        let turn = Turn::new(model::serve(self.site.path("work"), steps, Reply::text("Done."), drop));
        let ended = self.start(&turn, "main", &[])?.wait()?;
        ended.succeeded().context("the session does not resume")?;
        self.after([(&turn, &ended)])?;
        self.at_rest().map(|()| (turn, ended))
    }

    /// Checks what holds even after a crash. Gives the number of entries that there were before these runs.
    pub fn after<'b>(&mut self, runs: impl IntoIterator<Item = (&'b Turn, &'b Ended)>) -> Result<usize> {
        self.site.await_desertion(TIME_TO_END)?;
        let earlier = std::mem::replace(&mut self.log, Log::read(self.site)?);
        ensure!(self.log.0.starts_with(&earlier.0), "an earlier entry is lost or changed");
        let mut lengths = HashMap::new();
        for entry in &self.log.0 {
            let length = lengths.entry(&entry.session).and_modify(|length| *length += 1).or_insert(1);
            ensure!(entry.seq == *length, "entry {length} of {} is lost", entry.session);
        }
        let calls = self.log.calls();
        for (turn, ended) in runs {
            ensure!(!ended.stderr.contains("panicked"), "{}", ended.stderr);
            self.has_what_was_reported(ended, &calls, earlier.0.len())?;
            self.has_what_was_sent(turn, &calls)?;
        }
        self.ran_once(&calls)?;
        self.has_whole_files(&calls).map(|()| earlier.0.len())
    }

    fn has_what_was_reported(&self, ended: &Ended, calls: &[Call<'_>], earlier: usize) -> Result<()> {
        for event in ended.events_of("tool_call").chain(ended.events_of("tool_result")) {
            ensure!(has(calls, text(&event["id"]), event["text"].as_str()), "this was reported, and is lost: {event}");
        }
        let added = |kind| self.log.0[earlier..].iter().filter(|entry| entry.kind == kind).count();
        ensure!(added("handoff") + added("fold") >= ended.events_of("compaction").count(), "a summary is lost");
        for answer in ended.events_of("result").map(|result| text(&result["text"])).filter(|it| !it.is_empty()) {
            let is_stored = self.log.0[earlier..].iter().any(|entry| entry.json["parts"][0]["text"] == answer);
            ensure!(is_stored, "the answer was reported, and is lost");
        }
        Ok(())
    }

    fn has_what_was_sent(&self, Turn { prompt, server }: &Turn, calls: &[Call<'_>]) -> Result<()> {
        let requests = server.requests();
        ensure!(requests.is_empty() || self.log.has_prompt(prompt), "the prompt was sent, and is lost");
        for result in requests.iter().flat_map(|request| request.messages()).filter(|it| it["role"] == "tool") {
            let is_stored = has(calls, text(&result["tool_call_id"]), Some(text(&result["content"])));
            ensure!(is_stored, "this was sent to the model, and is lost: {result}");
        }
        Ok(())
    }

    fn ran_once(&self, calls: &[Call<'_>]) -> Result<()> {
        let ledger = fs::read_to_string(self.site.path("work").join(LEDGER))?;
        let marks: Vec<u64> = ledger.lines().filter_map(|line| number_after(MARK, line)).collect();
        for mark in &marks {
            let is_on_record = |call: &Call<'_>| call.effects > 0 && number_after(MARK, call.arguments) == Some(*mark);
            ensure!(calls.iter().any(is_on_record), "command {mark} ran, and the log does not say so");
        }
        for call @ Call { id, name, arguments, effects, results, .. } in calls {
            let runs = number_after(MARK, arguments).map(|own| marks.iter().filter(|mark| **mark == own).count());
            ensure!(*effects <= 1 && runs <= Some(1), "{id} ran twice");
            ensure!(results.len() <= 1, "{id} has two results");
            ensure!(runs != Some(1) || call.may_have_acted(), "{id} ran, and the model is told: {}", results[0].text);
            let must_have_run = call.has_succeeded() && !arguments.contains("background");
            ensure!(runs != Some(0) || !must_have_run, "{id} succeeded, and never ran");
            for failure in results.iter().filter(|result| result.is_error).map(|result| result.text) {
                ensure!(self.excuses.iter().any(|excuse| failure.contains(excuse)), "{name} failed: {failure}");
            }
        }
        Ok(())
    }

    fn has_whole_files(&self, calls: &[Call<'_>]) -> Result<()> {
        let work = self.site.path("work");
        if let Some(path) = Group::ALL.into_iter().find_map(|group| group.torn_file(&work)) {
            bail!("{path} is half written");
        }
        for call in calls.iter().filter(|call| call.name == "file_write") {
            let (path, content) = files::new_file(number_after("new/file-", call.arguments).context("a file's name")?);
            match fs::read(work.join(&path)) {
                Ok(found) => ensure!(found == content.as_bytes() && call.may_have_acted(), "{path} is half written"),
                Err(_) => ensure!(!call.has_succeeded(), "{path} was written, and is gone"),
            }
        }
        Ok(())
    }

    /// For when no crash is left to recover from.
    pub fn has_whole_changes(&self) -> Result<()> {
        let (work, calls) = (self.site.path("work"), self.log.calls());
        let mut paths = files::below(&work).into_iter().chain(files::below(&self.site.path("home")));
        let is_temporary =
            |path: &PathBuf| path.file_name().is_some_and(|it| it.display().to_string().contains(".tmp"));
        if let Some(path) = paths.find(is_temporary).or(files::below(&self.site.path("tmp")).pop()) {
            bail!("a temporary file is left: {}", path.display());
        }
        for group in Group::ALL {
            let mut possible = vec![0];
            for call in calls.iter().filter(|call| call.arguments.contains(&format!("File: {}/", group.folder()))) {
                if call.has_succeeded() {
                    possible.clear();
                }
                possible.extend(number_after("+generation ", call.arguments).filter(|_| call.may_have_acted()));
            }
            let found = group.generation(&work)?;
            ensure!(
                possible.contains(&found),
                "{} is of generation {found}, and the log says {possible:?}",
                group.folder()
            );
        }
        ensure!(fs::read(work.join("link"))? == fs::read(work.join("large/edited-1"))?, "a hard link is broken");
        Ok(())
    }

    /// A sub-agent's calls get their results if ever it is set to work again.
    pub fn at_rest(&self) -> Result<()> {
        match self.log.calls().iter().find(|call| call.results.is_empty() && !call.is_sub_agents) {
            Some(call) => bail!("{} has no result", call.id),
            None => self.has_whole_changes(),
        }
    }
}

/// Whether there is such a call, with this result if one is given.
fn has(calls: &[Call<'_>], id: &str, result: Option<&str>) -> bool {
    let call = calls.iter().find(|call| call.id == id);
    call.is_some_and(|call| result.is_none_or(|text| call.results.iter().any(|stored| stored.text == text)))
}
