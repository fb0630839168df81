//! What third parties' plugins cost: one call in each language, and a start with many.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::run::Sample;
use crate::workload::{Bench, Workload, file_name};
use crate::{RUNS, median};

const MANY: usize = 50;
const CALL_RUNS: usize = 5;
const CALLS: &str = "1001";

const RUST_SOURCE: &str = r#"
#[derive(reeve_plugin::Arguments)]
struct File {
    file_path: String,
}

fn read_lines(file: File) -> reeve_plugin::Result<reeve_plugin::Output> {
    Ok(reeve_plugin::Output::new("Read", reeve_plugin::files::read_text(&file.file_path)?))
}

reeve_plugin::export_tools!(read_lines);
"#;

/// Each has a tool `read_lines`, which gives a file's text. The first is made from the template.
const LANGUAGES: [(&str, &str, f64); 3] = [
    ("Plugin call: Rust, ms", "read-lines", 0.3),
    ("Plugin call: Python, ms", "python-probe", 4.0),
    ("Plugin call: JavaScript, ms", "js-probe", 5.0),
];

/// `crowded` is given the many plugins.
pub fn rows(bench: &Bench, crowded: &Bench) -> Result<Vec<(&'static str, f64, f64)>> {
    let mut rows = Vec::new();
    for (name, project, target) in LANGUAGES {
        let component = bench.build(project)?;
        let times = (0..CALL_RUNS).map(|_| bench.call_ms(&component));
        rows.push((name, median(times.collect::<Result<_>>()?), target));
    }
    let reeve = Agent::reeve(&bench.reeve);
    crowded.crowd()?;
    crowded.run(&reeve, Workload::Answer)?;
    let (mut plain, mut many) = (Vec::new(), Vec::new());
    for _ in 0..3 * RUNS {
        plain.push(bench.run(&reeve, Workload::Answer)?);
        many.push(crowded.run(&reeve, Workload::Answer)?);
    }
    ensure!(many[0].tools == plain[0].tools + MANY, "not every plugin was offered");
    let start_ms = |samples: &[Sample]| median(samples.iter().map(|sample| sample.start_ms).collect());
    rows.push(("Start with 50 plugins, to none", start_ms(&many) / start_ms(&plain), 1.25));
    Ok(rows)
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::piped()).output()?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.trim_end().into())
}

impl Bench {
    /// Builds it with the caller's own environment, in which the toolchains are found.
    fn build(&self, project: &str) -> Result<String> {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/components").join(project);
        if source.exists() {
            output(Command::new("cp").arg("-r").arg(source).arg(self.path("")))?;
        } else {
            output(Command::new(&self.reeve).args(["plugin", "new"]).arg(self.path(project)))?;
            fs::write(self.path(project).join("src/lib.rs"), RUST_SOURCE)?;
        }
        let mut build = Command::new(&self.reeve);
        build.env("REEVE_HOME", self.path("builder")).args(["plugin", "build"]).arg(self.path(project));
        output(&mut build)
    }

    /// The median of many calls in one process, each with its fresh instance and its audit record.
    fn call_ms(&self, component: &str) -> Result<f64> {
        let text = fs::read_to_string(self.path("work").join(file_name(0)))?;
        fs::write(self.path("work/lines.md"), &text)?;
        let arguments = json!({"file_path": "lines.md"}).to_string();
        let call = ["plugin", "call", component, "read_lines", &arguments, "--repeat", CALLS, "--json"];
        let report: Value = output(self.command(self.reeve.clone()).args(call))?.parse()?;
        ensure!(report["text"] == text, "the call read something else");
        report["ms"].as_f64().context("no time")
    }

    /// Installs and grants as many different plugins, each with a tool of its own.
    fn crowd(&self) -> Result<()> {
        let mut bare = fs::read(test_components::PROBE)?;
        for section in [&b"reeve:manifest"[..], b"reeve:parameters"] {
            let at = bare.windows(section.len()).position(|window| window == section).context("no such section")?;
            bare[at] = b'x';
        }
        for number in 0..MANY {
            let manifest = format!(
                "name = 'extra-{number}'\nversion = '1.0.0'\n[[tools]]\nname = 'extra_{number}'\n\
                 description = 'Summarise one file of the project, and say what else refers to it.'\nneeds = [\n\
                 {{ capability = 'read:**/*.ext{number}', reason = 'to summarise them' }},\n\
                 {{ capability = 'run:tool{number} check', reason = 'to check them' }},\n\
                 {{ capability = 'ask', reason = 'to ask for more folders' }},\n]"
            );
            let path = json!({"type": "string", "description": "The file to summarise."});
            let schema = json!([format!("extra_{number}"), {"type": "object", "properties": {"file_path": path}}]);
            fs::write(
                self.path("extra.wasm"),
                reeve_package::embed(bare.clone(), manifest.as_bytes(), schema.to_string().as_bytes())?,
            )?;
            output(self.command(self.reeve.clone()).args(["plugin", "install", "../extra.wasm"]))?;
            output(self.command(self.reeve.clone()).args(["grant", &format!("extra-{number}"), "--yes"]))?;
        }
        Ok(())
    }
}
