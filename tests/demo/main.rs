//! `make demo`: Reeve fixes a failing test in a copy of `sample/`. Takes the path of the binary.
//! With the path of a picture after that, it does so in the chat, for `make demo-cast`.

mod cast;

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use scripted_model::{Reply, Server};
use serde_json::json;

const TASK: &str = "A test fails. Find out why and fix it.";
const SAMPLE: [(&str, &str); 2] =
    [("Cargo.toml", include_str!("sample/Cargo.toml")), ("src/lib.rs", include_str!("sample/src/lib.rs"))];

fn script() -> [Reply; 6] {
    let test = || Reply::call("shell_exec", json!({"command": "cargo test --offline"}));
    let fix = json!({
        "file_path": "src/lib.rs",
        "old_string": "year % 4 == 0 && year % 100 != 0",
        "new_string": "year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)",
    });
    [
        test().saying("First I'll see the failure."),
        Reply::call("file_grep", json!({"pattern": "fn is_leap_year"})).saying("February 2000 comes out a day short."),
        Reply::call("file_read", json!({"file_path": "src/lib.rs"})),
        Reply::call("file_edit", fix).saying("The rule for every 400th year is missing."),
        test(),
        Reply::text(
            "is_leap_year (src/lib.rs:4) treated every century as a common year. Years divisible by 400 are now leap years.",
        ),
    ]
}

fn main() -> Result<()> {
    let reeve = fs::canonicalize(env::args().nth(1).context("usage: demo PATH_TO_REEVE [PICTURE]")?)?;
    let folder = tempfile::tempdir()?;
    let project = folder.path().join("calendar");
    fs::create_dir_all(project.join("src"))?;
    SAMPLE.iter().try_for_each(|(path, text)| fs::write(project.join(path), text))?;
    if let Some(picture) = env::args().nth(2) {
        fs::write(&picture, cast::record(&reeve, &project)?)?;
        ensure!(tests_pass(&project, Stdio::null())?, "the sample's test still fails");
        println!("Wrote {picture}");
        return Ok(());
    }

    println!("The model in this demo is scripted: it needs no key and no network.");
    println!("The tools, the sandbox and the edit are real, on a temporary copy of a sample project.\n");
    ensure!(!tests_pass(&project, Stdio::null())?, "the sample's test should fail before the fix");

    println!("$ reeve run --allow-write \"{TASK}\"");
    let server = Server::playing(script());
    let status = in_project(&reeve, &project)
        .args(["run", "--allow-write", TASK, "-w", ".", "-m", "demo/scripted", "--config-file", "/dev/null", "-c"])
        .arg(format!("providers.demo.base_url={}", server.base_url()))
        .env("REEVE_HOME", folder.path().join("home"))
        .env("NO_PROXY", "127.0.0.1")
        .status()?;
    ensure!(status.success(), "reeve ended with {status}");
    // The script says the same whatever happens, so the results are what count.
    let results = server.requests().pop().context("the model was never asked")?.contents("tool");
    ensure!(
        results.last().is_some_and(|last| last.contains("1 passed")),
        "the sandboxed test run failed: {results:#?}"
    );

    println!("\n$ cargo test");
    ensure!(tests_pass(&project, Stdio::inherit())?, "the sample's test still fails");
    println!("The sample's test failed before the run, and passes now.");
    Ok(())
}

fn tests_pass(project: &Path, output: Stdio) -> Result<bool> {
    let mut cargo = in_project(Path::new("cargo"), project);
    Ok(cargo.args(["test", "--offline", "--lib", "--quiet"]).stdout(output).stderr(Stdio::null()).status()?.success())
}

fn in_project(program: &Path, project: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(project).stdin(Stdio::null()).env("CARGO_TARGET_DIR", "target").env("RUSTC_WRAPPER", "");
    command
}
