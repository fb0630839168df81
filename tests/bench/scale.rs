//! Jobs at a usual size and at ten times that, and refusals beyond a limit. Each is a whole run, less an idle one.

use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use scripted_model::{Reply, Server};
use serde_json::{Value, json};

use crate::workload::Bench;
use crate::{launcher, median};

const RUNS: usize = 3;
/// Ten, with room for noise. What is quadratic comes near a hundred.
const GROWTH: f64 = 15.0;
const REFUSAL_MS: f64 = 500.0;

/// Makes a job of this size in an empty workspace.
type Maker = fn(&Path, usize) -> Result<Job>;

/// The names of its two rows, its usual size, and how it is made.
macro_rules! job {
    ($name:literal, $usual:expr, $maker:expr) => {
        ([concat!($name, ": time"), concat!($name, ": memory")], $usual, $maker)
    };
}

const JOBS: [([&str; 2], usize, Maker); 12] = [
    job!("Prompt of 400 KB", 400_000, prompt),
    job!("Reply in 5,000 pieces", 5000, |_, pieces| Ok(reply("word ", pieces))),
    job!("Reply of 5,000 blanks", 5000, |_, pieces| Ok(reply("\n \n ", pieces))),
    job!("Call in 5,000 pieces", 5000, fragments),
    job!("50 calls in a reply", 50, calls),
    job!("Patch of 500 hunks", 500, hunks),
    job!("Patch of 100 files", 100, files),
    job!("Search in a 1 MB line", 1_000_000, long_line),
    job!("Script of 500 commands", 500, script),
    job!("500 rules", 500, rules),
    job!("100 skills", 100, skills),
    job!("JSON after 20,000 braces", 20_000, braces),
];

#[derive(Default)]
struct Job {
    flags: Vec<String>,
    replies: Vec<Reply>,
    /// What the events or the errors hold if it went as it should.
    proof: String,
    exit_code: i32,
}

#[derive(Clone, Copy)]
struct Cost {
    ms: f64,
    mib: f64,
}

pub fn rows(bench: &Bench) -> Result<Vec<(&'static str, f64, f64)>> {
    let mut rows = Vec::new();
    for ([time, memory], usual, make) in JOBS {
        let cost = |size| typical_cost(bench, make, size).context(time);
        let (idle, small, large) = (cost(1)?, cost(usual)?, cost(10 * usual)?);
        eprintln!("{time:36} {:.0} ms idle, {:.0} as usual, {:.0} at ten times that", idle.ms, small.ms, large.ms);
        // A job that is smaller than the noise counts as that large.
        let noise = Cost { ms: (idle.ms / 4.0).max(10.0), mib: 2.0 };
        let growth = |of: fn(Cost) -> f64| (of(large) - of(idle)).max(0.0) / (of(small) - of(idle)).max(of(noise));
        rows.extend([(time, growth(|cost| cost.ms), GROWTH), (memory, growth(|cost| cost.mib), GROWTH)]);
    }
    let refusals: [(&str, Maker); 8] = [
        ("Refused: an endless file, ms", |_, _| Ok(unstarted(&["-f", "/dev/zero"], "is over 8 MiB"))),
        ("Refused: an endless policy, ms", |_, _| Ok(unstarted(&["--policy", "/dev/zero"], "/dev/zero"))),
        ("Refused: a 1 MB command, ms", |_, _| Ok(command(&"true; ".repeat(170_000), "too long"))),
        ("Refused: 20,000 subshells, ms", |_, _| {
            Ok(command(&["( ", "a", " )"].map(|it| it.repeat(20_000)).concat(), "Not allowed"))
        }),
        ("Refused: 100,000 brackets, ms", |_, _| Ok(command(&")".repeat(100_000), "Not allowed"))),
        ("Refused: 14,000 here-documents, ms", |_, _| Ok(command(&"cat <<a ".repeat(14_000), "Not allowed"))),
        ("Refused: 20,000 evals, ms", |_, _| Ok(command(&"eval ".repeat(20_000), "Not allowed"))),
        ("Refused: 3,000 files in a patch, ms", |work, _| {
            Ok(Job { proof: "at most 2000 files".into(), ..files(work, 3000)? })
        }),
    ];
    for (name, make) in refusals {
        rows.push((name, typical_cost(bench, make, 0).context(name)?.ms, REFUSAL_MS));
    }
    Ok(rows)
}

/// The median leaves out a first run that compiles components.
fn typical_cost(bench: &Bench, make: Maker, size: usize) -> Result<Cost> {
    let run = |_| {
        let work = tempfile::tempdir_in(bench.path(""))?;
        let job = make(work.path(), size)?;
        let mut replies = job.replies.into_iter();
        let server = Server::responding(move |_| replies.next().unwrap_or_else(|| Reply::text("Done.")));
        bench.configure(&server)?;
        let mut command = bench.command(bench.reeve.clone());
        command.current_dir(work.path()).args(["run", "Do it.", "--json", "--allow-write", "--trust"]).args(job.flags);
        let done = launcher::run(command.env("REEVE_NUDGE", "false"), &bench.path("output"))?;
        let cost = Cost { ms: done.started.elapsed().as_secs_f64() * 1000.0, mib: done.peak_mib };
        let end = &done.output[done.output.floor_char_boundary(done.output.len().saturating_sub(2000))..];
        ensure!(done.status.code() == Some(job.exit_code) && done.output.contains(&job.proof), "at {size}: {end}");
        Ok(cost)
    };
    let costs: Vec<Cost> = (0..RUNS).map(run).collect::<Result<_>>()?;
    let typical = |of: fn(&Cost) -> f64| median(costs.iter().map(of).collect());
    Ok(Cost { ms: typical(|cost| cost.ms), mib: typical(|cost| cost.mib) })
}

impl Job {
    fn new(flags: &[&str], reply: Reply, proof: impl Into<String>) -> Self {
        let flags = flags.iter().map(|flag| flag.to_string()).collect();
        Self { flags, replies: vec![reply], proof: proof.into(), exit_code: 0 }
    }
}

const SUCCESS: &str = r#""is_error":false"#;

fn each(numbers: Range<usize>, text: impl Fn(usize) -> String) -> String {
    numbers.map(text).collect()
}

fn unstarted(flags: &[&str], proof: &str) -> Job {
    Job { exit_code: 2, ..Job::new(flags, Reply::text(""), proof) }
}

/// A rule against a command makes Reeve follow the whole script.
fn command(script: &str, proof: &str) -> Job {
    Job::new(&["--deny", "run:git push"], Reply::call("shell_exec", json!({"command": script})), proof)
}

fn patch(sections: &str) -> Job {
    let patch = format!("*** Begin Patch\n{sections}*** End Patch\n");
    Job::new(&[], Reply::call("apply_patch", json!({"patch": patch})), SUCCESS)
}

fn prompt(work: &Path, bytes: usize) -> Result<Job> {
    fs::write(work.join("log"), each(0..bytes / 20 + 1, |line| format!("line {line:14}\n")))?;
    Ok(Job::new(&["-f", "log"], Reply::text("Read."), "Read."))
}

fn reply(piece: &str, pieces: usize) -> Job {
    let deltas = std::iter::repeat_n(piece, pieces).chain(["The end."]).map(|text| json!({"content": text}));
    Job::new(&[], Reply::deltas(deltas, "stop"), "The end.")
}

/// As some servers send it, with the name in each piece.
fn fragments(_: &Path, pieces: usize) -> Result<Job> {
    let delta = |text| -> Value { json!({"tool_calls": [{"function": {"name": "file_write", "arguments": text}}]}) };
    let content = std::iter::repeat_n(r"\nfn name() {}", pieces);
    let arguments = [r#"{"file_path": "a", "content": ""#].into_iter().chain(content).chain([r#""}"#]);
    Ok(Job::new(&[], Reply::deltas(arguments.map(delta), "tool_calls"), SUCCESS))
}

fn calls(work: &Path, count: usize) -> Result<Job> {
    (0..count).try_for_each(|file| fs::write(work.join(file.to_string()), format!("in file {file}")))?;
    let reads = (0..count).map(|file| ("file_read", json!({"file_path": file.to_string()})));
    Ok(Job::new(&[], Reply::calls(reads), format!("in file {}", count - 1)))
}

/// None has a line number, so each must be looked for.
fn hunks(work: &Path, count: usize) -> Result<Job> {
    fs::write(
        work.join("a"),
        each(0..count, |n| format!("fn name_{n}() {{\n{}    old({n});\n}}\n", "    step();\n".repeat(7))),
    )?;
    let hunks = each(0..count, |n| format!("@@ fn name_{n}\n-    old({n});\n+    new({n});\n"));
    Ok(patch(&format!("*** Update File: a\n{hunks}")))
}

fn files(_: &Path, count: usize) -> Result<Job> {
    Ok(patch(&each(0..count, |file| format!("*** Add File: {file}\n+in file {file}\n"))))
}

fn long_line(work: &Path, bytes: usize) -> Result<Job> {
    fs::write(work.join("a"), "word ".repeat(bytes / 5) + "needle here")?;
    Ok(Job::new(&[], Reply::call("file_grep", json!({"pattern": "needle"})), "needle here"))
}

fn script(_: &Path, count: usize) -> Result<Job> {
    Ok(command(&(each(0..count, |n| format!("true {n} && ")) + "echo ran-$?"), "ran-0"))
}

fn rules(work: &Path, count: usize) -> Result<Job> {
    let denials = each(0..count, |n| format!("'read:**/*.key{n}', 'run:tool{n} push',\n"));
    fs::write(work.join("policy.toml"), format!("deny = [{denials}]"))?;
    Ok(Job { flags: vec!["--policy=policy.toml".into()], ..command("echo ran-$?", "ran-0") })
}

fn skills(work: &Path, count: usize) -> Result<Job> {
    for n in 0..count {
        let folder = work.join(format!(".reeve/skills/skill-{n}"));
        fs::create_dir_all(&folder)?;
        fs::write(
            folder.join("SKILL.md"),
            format!("---\nname: skill-{n}\ndescription: For task {n}.\n---\nStep {n}."),
        )?;
    }
    Ok(Job::new(&[], Reply::call("skill", json!({"name": "skill-0"})), "Step 0."))
}

fn braces(_: &Path, count: usize) -> Result<Job> {
    let answer = format!(r#"{{"n": 1}} {}"#, "{a} [1] { [x ".repeat(count / 4) + r#"{"m": 2}"#);
    Ok(Job::new(&["--output-schema", r#"{"type": "object", "required": ["n"]}"#], Reply::text(&answer), r#"{\"n\":1}"#))
}
