//! From source to a component, in each language.

mod js;
mod python;
mod rust;
mod toolchains;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Command, Stdio};

use reeve_package::Manifest;

pub(crate) use self::toolchains::Toolchains;
use crate::exports::RuleName;
use crate::{Error, Result, assets, unusable};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Rust,
    Python,
    Js,
}

pub(crate) struct Compiled {
    pub component: Vec<u8>,
    /// A line of `["tool", schema]` for each tool.
    pub parameters: Vec<u8>,
    /// Those that the code exports, where the build can tell.
    pub rules: Option<Vec<RuleName>>,
}

impl Language {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Rust => "rust",
            Self::Python => "python",
            Self::Js => "js",
        }
    }

    pub(crate) fn of(project: &Path) -> Result<Self> {
        let marks =
            [("plugin.py", Self::Python), ("plugin.js", Self::Js), ("plugin.ts", Self::Js), ("Cargo.toml", Self::Rust)];
        marks.into_iter().find(|(file, _)| project.join(file).is_file()).map(|(_, language)| language).ok_or_else(|| {
            Error::Usage(format!(
                "{} has no Cargo.toml, plugin.py or plugin.js; for another language, build a component and pass --component FILE",
                project.display()
            ))
        })
    }

    pub(crate) fn compile(
        self,
        project: &Path,
        manifest: &Manifest,
        toolchains: &Toolchains<'_>,
        warn: &dyn Fn(&str),
    ) -> Result<Compiled> {
        let mut driver = match self {
            Self::Rust => return rust::compile(project, toolchains, warn),
            Self::Python => python::driver(project, toolchains)?,
            Self::Js => js::driver(project, toolchains)?,
        };
        assets::write_sdk(project, self)?;
        let out = tempfile::tempdir().map_err(unusable(&std::env::temp_dir()))?;
        // A manifest that lists nothing is refused later, when it can be told what the code has.
        let exports = Some(manifest.exports().join(",")).filter(|all| !all.is_empty()).unwrap_or("tool".into());
        run(driver.current_dir(project).args(["--exports", &exports, "--out"]).arg(out.path()), "the build failed")?;
        let rules = fs::read(out.path().join("rules.json")).ok().and_then(|json| serde_json::from_slice(&json).ok());
        Ok(Compiled { rules, ..Compiled::read(&out.path().join("component.wasm"))? })
    }
}

impl Compiled {
    /// Takes the schemas from any `parameters.jsonl` beside it.
    pub fn read(file: &Path) -> Result<Self> {
        let component = fs::read(file).map_err(unusable(file))?;
        let parameters = fs::read(file.with_file_name("parameters.jsonl")).unwrap_or_default();
        Ok(Self { component, parameters, rules: None })
    }
}

/// All that it prints goes to stderr, so that stdout has the component's path alone.
pub(crate) fn run(command: &mut Command, failure: &str) -> Result<()> {
    let status =
        command.stdin(Stdio::null()).stdout(io::stderr()).status().map_err(|error| unstarted(command, &error))?;
    status.success().then_some(()).ok_or_else(|| Error::Failed(format!("{failure}; see above")))
}

/// Its standard output, if it succeeds.
fn ask(command: &mut Command) -> Result<Option<String>> {
    let output =
        command.stdin(Stdio::null()).stderr(Stdio::inherit()).output().map_err(|error| unstarted(command, &error))?;
    Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into()))
}

fn unstarted(command: &Command, error: &io::Error) -> Error {
    let program = command.get_program().to_string_lossy();
    Error::Failed(match error.kind() {
        ErrorKind::NotFound => format!("the build needs {program}, which is not in PATH; install it"),
        _ => format!("{program} cannot be started: {error}"),
    })
}
