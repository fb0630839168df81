//! Compiles `plugins/` and writes the table that embeds the components.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use reeve_package::{Plugin, build};

/// In the order in which the model sees their tools.
const PACKAGES: [&str; 10] = [
    "file-read",
    "file-edit",
    "file-search",
    "shell",
    "permissions",
    "ask-user",
    "openai-chat",
    "openai-responses",
    "anthropic",
    "gemini",
];

fn main() -> ExitCode {
    let Err(error) = embed() else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn embed() -> build::Result<()> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..").canonicalize()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed={}", root.join("plugins").display());

    let mut table = String::new();
    for (package, component) in PACKAGES.iter().zip(build::components(&root, &PACKAGES)?) {
        let path = out.join(format!("{package}.wasm"));
        fs::write(&path, &component)?;
        let plugin = Plugin::parse(component).map_err(|error| format!("{package}: {error}"))?;
        writeln!(table, "(include_bytes!({path:?}), \"{}\"),", plugin.digest)?;
    }
    Ok(fs::write(out.join("components.rs"), format!("&[\n{table}]"))?)
}
