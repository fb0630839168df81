//! Each import in turn. Where a call would need a user or another session, its refusal is the evidence.

use reeve_plugin::agents::{self, Assignment, Kind};
use reeve_plugin::ask::{self, FolderRequest, Question};
use reeve_plugin::files::{self, Query, Selection};
use reeve_plugin::memory::{self, Fields};
use reeve_plugin::plan::{self, Step, StepStatus};
use reeve_plugin::process::{self, Command, Event};
use reeve_plugin::serde_json::{Value, json};
use reeve_plugin::tasks::{self, Terms, Wait};
use reeve_plugin::{Output, Result, history, http, log, messages, progress, settings, skills, state, tools};

pub fn testify((): ()) -> Result<Output> {
    log::write(log::Level::Info, "testifying");
    progress::report("testifying", Some(0.5));
    let url: String = settings::get("url")?;
    let evidence = json!({
        "files": of_files()?,
        "process": of_process()?,
        "tasks": of_tasks()?,
        "state": of_state()?,
        "plan": of_plan()?,
        "memory": of_memory()?,
        "history": of_history()?,
        "skills": of_skills()?,
        "agents": of_agents()?,
        "tools": [tools::list()?.iter().any(|tool| tool.name == "tally"), tools::hand_over("absent", "{}").is_err()],
        "messages": [messages::list()?.is_empty(), messages::send("nobody", "Hello.").is_err()],
        "ask": [
            ask::questions(&[Question::new("Which?", ["This", "That"])]).is_err(),
            ask::add_folder(&FolderRequest::new("/absent", "to look")).is_err(),
        ],
        // Last, since memory is closed to a session that has read from the network.
        "http": http::Request::get(format!("{url}/evidence")).send()?.text(),
    });
    Ok(Output::new("testified", evidence.to_string()))
}

fn of_files() -> Result<Value> {
    const FILE: &str = "evidence/a.txt";
    files::write(FILE, "one\ntwo\n")?;
    let selection = Selection { path: "evidence".into(), glob: None, limit: 9, extra: None };
    let query = Query { pattern: "tw.".into(), ignore_case: false, context: 0, extra: None };
    Ok(json!([
        files::stat(FILE)?.size,
        files::read_text(FILE)?,
        files::peek(FILE, 4, 3)?.bytes == b"two",
        files::may_read(&[FILE.into()])?,
        files::list("evidence")?.entries.len(),
        files::walk(&selection)?.entries[0].path,
        files::search(&selection, &query)?.files[0].lines[0].number,
    ]))
}

fn cat() -> Result<process::Child> {
    Ok(process::spawn(&process::Request { stdin: true, ..process::Request::new(Command::Argv(vec!["cat".into()])) })?)
}

fn of_process() -> Result<Value> {
    let (child, mut printed) = (cat()?, Vec::new());
    child.write(b"piped")?;
    child.close_stdin();
    loop {
        match child.next(None) {
            Event::Stdout(bytes) => printed.extend(bytes),
            Event::Exited(_) => break,
            _ => {}
        }
    }
    cat()?.kill();
    Ok(json!([String::from_utf8(printed)?, child.elapsed_ms() < 3_600_000]))
}

fn of_tasks() -> Result<Value> {
    let id = tasks::adopt(cat()?, &Terms::default())?;
    tasks::watch(id, Some("heard"))?;
    tasks::write(id, b"heard\n", false)?;
    let evidence = json!([tasks::read(id, &Wait::at_most(60_000))?.output, tasks::list()[0].command]);
    Ok(tasks::stop(id).map(|()| evidence)?)
}

fn of_state() -> Result<Value> {
    state::set("passing", b"value")?;
    let before = json!([state::keys("pass")?, state::get("passing")?.map(|value| value.len())]);
    state::remove("passing")?;
    Ok(json!([before, state::keys("pass")?]))
}

fn of_plan() -> Result<Value> {
    plan::set_steps(&[Step { text: "Testify".into(), status: StepStatus::Completed, extra: None }])?;
    plan::start_goal("Be heard", None)?;
    Ok(json!([plan::steps()?[0].text, plan::current_goal()?.is_some(), plan::end_goal(true)?.objective]))
}

fn of_memory() -> Result<Value> {
    let title = Some("Quinces ripen late".into());
    let fields =
        Fields { kind: Some(memory::Kind::Project), title, body: Some("In October.".into()), ..Fields::default() };
    memory::add(&memory::Scope::Project, &fields)?;
    let id = memory::search("quinces", 1)?.remove(0).id;
    memory::update(&id, &Fields { body: Some("In November.".into()), ..Fields::default() })?;
    let body = memory::read(&id)?.body;
    memory::remove(&id)?;
    Ok(json!([body.trim(), memory::read(&id).is_err()]))
}

fn of_history() -> Result<Value> {
    let hit = history::search("marmalade", history::Scope::Workspace, 1)?.remove(0);
    let text = history::read_from(&hit.session.unwrap_or_default(), hit.entry)?;
    Ok(json!([text.contains("marmalade"), history::read(u64::MAX).is_err()]))
}

fn of_skills() -> Result<Value> {
    Ok(json!([
        skills::list()?.iter().any(|skill| skill.name == "brew"),
        skills::load("brew")?.instructions.contains("Warm the pot"),
        String::from_utf8(skills::read("brew", "times.txt")?)?,
    ]))
}

fn of_agents() -> Result<Value> {
    let id = agents::start(&Assignment::new(Kind::Explore, "Report."))?;
    let report = agents::wait(&[id], None)?.remove(0).report;
    Ok(json!([
        report,
        agents::list()?.len(),
        agents::send(id + 1, "More.").is_err(),
        agents::interrupt(id + 1).is_err()
    ]))
}
