//! `file_grep` beside ripgrep, on the sources that Cargo has downloaded.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::median;
use crate::workload::Bench;

const LEAST_FILES: usize = 20_000;
const RUNS: usize = 11;
const TARGET: f64 = 1.3;
/// Each has too few matches for the search to stop early.
const SEARCHES: [(&str, &str, bool); 3] = [
    ("file_grep to rg: a word", "ResourceTableError", false),
    ("file_grep to rg: either case", "fn spawn_scoped", true),
    ("file_grep to rg: a regex", r"impl<\w+> \w+Limiter for|fn \w+_growing\(", false),
];

pub fn rows(bench: &Bench) -> Result<Vec<(&'static str, f64, f64)>> {
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let tree = fs::canonicalize(cargo_home.context("no home")?.join("registry/src"))?;
    let files = ripgrep(&tree, &["--files"])?.0.len();
    ensure!(files >= LEAST_FILES, "{} has only {files} files", tree.display());

    let mut rows = Vec::new();
    for (name, pattern, ignore_case) in SEARCHES {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..RUNS {
            let (expected, ms) = ripgrep(&tree, &["-n", if ignore_case { "-i" } else { "-s" }, "-e", pattern])?;
            let arguments = json!({"pattern": pattern, "ignore_case": ignore_case}).to_string();
            let mut call = bench.command(bench.reeve.clone());
            call.args(["plugin", "call", "file-search", "file_grep", &arguments, "--json", "-w"]).arg(&tree);
            let report: Value = serde_json::from_slice(&call.output()?.stdout)?;
            ensure!(places(report["text"].as_str().unwrap_or_default()) == expected, "the two found different lines");
            ours.push(report["ms"].as_f64().context("no time")?);
            theirs.push(ms);
        }
        let (ours, theirs) = (median(ours), median(theirs));
        println!("({files} files: {ours:.0} ms, and rg {theirs:.0})");
        rows.push((name, ours / theirs, TARGET));
    }
    Ok(rows)
}

/// Over the same files as `file_grep`.
fn ripgrep(tree: &Path, arguments: &[&str]) -> Result<(Vec<String>, f64)> {
    let (mut rg, started) = (Command::new("rg"), Instant::now());
    let output =
        rg.args(["--no-config", "--hidden", "--no-require-git"]).args(arguments).arg(".").current_dir(tree).output()?;
    let ms = started.elapsed().as_secs_f64() * 1000.0;
    ensure!(output.status.success(), "rg found nothing");
    Ok((places(&String::from_utf8_lossy(&output.stdout)), ms))
}

/// Each `path:line`, in order.
fn places(text: &str) -> Vec<String> {
    let place = |line: &str| Vec::from_iter(line.trim_start_matches("./").split(':').take(2)).join(":");
    let mut places: Vec<String> = text.lines().map(place).collect();
    places.sort();
    places.dedup();
    places
}
