//! Rust, with Cargo.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use reeve_package::build::{TARGET, WASI_TARGET, wrap};
use serde_json::Value;

use super::{Compiled, Language, Toolchains, ask};
use crate::{Error, Result, assets, unusable};

/// Reeve's own build finds its compiler the same way.
const FIND_RUSTC: &str = include_str!("../../../../scripts/wasm-toolchain");

pub fn compile(project: &Path, toolchains: &Toolchains<'_>, warn: &dyn Fn(&str)) -> Result<Compiled> {
    let manifest = project.join("Cargo.toml");
    if fs::read_to_string(&manifest).is_ok_and(|text| text.contains(assets::SDK_FOLDER)) {
        assets::write_sdk(project, Language::Rust)?;
    }
    let (rustc, target) = match wasi_rustc(project, toolchains) {
        Some(rustc) => (rustc, WASI_TARGET),
        None => {
            warn(&format!(
                "Rust's {WASI_TARGET} target cannot be added here, so the plugin will have no clock, random numbers or println!"
            ));
            (plain_rustc(project, toolchains)?, TARGET)
        }
    };
    let mut cargo =
        Command::new(Some(rustc.with_file_name("cargo")).filter(|own| own.exists()).unwrap_or("cargo".into()));
    cargo.current_dir(project).env("RUSTC", rustc);
    cargo.args(["build", "--lib", "--release", "--target", target, "--message-format", "json-render-diagnostics"]);
    let messages = ask(&mut cargo)?.ok_or(Error::Failed("the build failed; see above".into()))?;

    let own = messages
        .lines()
        .flat_map(str::parse::<Value>)
        .filter(|message| message["manifest_path"].as_str() == manifest.to_str());
    let files =
        own.flat_map(|mut message| serde_json::from_value::<Vec<PathBuf>>(message["filenames"].take())).flatten();
    let module = files.into_iter().find(|file| file.extension().is_some_and(|extension| extension == "wasm"));
    let module = module.ok_or(Error::Failed(
        "Cargo made no module; under [lib] in Cargo.toml, set crate-type = [\"cdylib\"]".into(),
    ))?;
    if target == WASI_TARGET {
        return Compiled::read(&module);
    }
    let component = wrap(&fs::read(&module).map_err(unusable(&module))?).map_err(|error| {
        let cause = std::iter::successors(Some(&*error), |error| error.source()).last().map(ToString::to_string);
        Error::Failed(format!(
            "{} cannot be made a component, as when a dependency uses wasm-bindgen: {}",
            module.display(),
            cause.unwrap_or_default()
        ))
    })?;
    Ok(Compiled { component, parameters: Vec::new(), rules: None })
}

fn wasi_rustc(project: &Path, toolchains: &Toolchains<'_>) -> Option<PathBuf> {
    let print = |what| {
        let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
        ask(rustc.current_dir(project).args(["--print", what, "--target", WASI_TARGET]))
            .ok()
            .flatten()
            .map(PathBuf::from)
    };
    let libraries = print("target-libdir")?;
    if !libraries.exists() && toolchains.check_may_install(WASI_TARGET).is_ok() {
        let _ = ask(Command::new("timeout").current_dir(project).args(["120", "rustup", "target", "add", WASI_TARGET]));
    }
    Some(print("sysroot")?.join("bin/rustc")).filter(|_| libraries.exists())
}

fn plain_rustc(project: &Path, toolchains: &Toolchains<'_>) -> Result<PathBuf> {
    let script = |flag| ask(Command::new("bash").args(["-c", FIND_RUSTC, "wasm-toolchain", flag]).current_dir(project));
    if let Some(rustc) = script("--find")? {
        return Ok(rustc.into());
    }
    toolchains.check_may_install(&format!("Rust's {TARGET} target"))?;
    let missing =
        || Error::Failed(format!("there is no Rust compiler with the {TARGET} target; install Rust with rustup"));
    script("")?.map(PathBuf::from).ok_or_else(missing)
}
