//! `reeve plugin new`, `build` and `test`.

use std::path::{Path, PathBuf};

use anstyle::Style;
use indicatif::HumanBytes;
use reeve_authoring::{Built, Cases, Kind, Language, Project};
use reeve_engine::Config;

use crate::exit::{Exit, Fatal, after_printing, print};
use crate::flags::Sources;
use crate::output::{self, GOOD, one_line};
use crate::spinner::with_spinner;

#[derive(clap::Args)]
pub struct New {
    /// The plugin's name, and the folder to make
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    #[arg(long, value_enum, default_value = "rust")]
    lang: LanguageName,
    #[arg(long, value_enum, default_value = "tool")]
    kind: KindName,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LanguageName {
    Rust,
    #[value(alias = "py")]
    Python,
    #[value(alias = "javascript")]
    Js,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum KindName {
    Tool,
    Provider,
    Nudge,
    Output,
    Hook,
}

#[derive(clap::Args)]
pub struct Build {
    /// The folder with plugin.toml
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Compile nothing, and give the manifest to this component from another toolchain
    #[arg(long, value_name = "FILE")]
    component: Option<PathBuf>,
    #[command(flatten)]
    sources: Sources,
}

#[derive(clap::Args)]
pub struct Test {
    /// A project, which is built first, or a component
    #[arg(value_name = "DIR|FILE", default_value = ".")]
    subject: PathBuf,
    /// The cases [default: tests.toml in the project, or in this folder]
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sources: Sources,
}

pub fn new(New { folder, lang, kind }: &New) -> Result<Exit, Fatal> {
    let language = match lang {
        LanguageName::Rust => Language::Rust,
        LanguageName::Python => Language::Python,
        LanguageName::Js => Language::Js,
    };
    let kind = match kind {
        KindName::Tool => Kind::Tool,
        KindName::Provider => Kind::Provider,
        KindName::Nudge => Kind::Nudge,
        KindName::Output => Kind::Output,
        KindName::Hook => Kind::Hook,
    };
    let name = reeve_authoring::scaffold(folder, language, kind)?;
    let folder = folder.to_string_lossy();
    let folder = shlex::try_quote(&folder).unwrap_or_default();
    print(&format!(
        "Made {folder}. Next:\n  reeve plugin test {folder}\n  reeve plugin install {folder}/dist/{name}.wasm\n  reeve grant {name}"
    ))
}

pub fn build(Build { folder, component, sources }: &Build) -> Result<Exit, Fatal> {
    let built = make(&Project::open(folder)?, &sources.load(None)?, component.as_deref())?;
    print(&built.file.to_string_lossy())
}

pub fn make(project: &Project, config: &Config, ready: Option<&Path>) -> Result<Built, Fatal> {
    output::note(Style::new(), "Building ", &project.folder.to_string_lossy());
    let built = project.build(config, ready, &output::warning)?;
    output::note(GOOD, "Built ", &format!("{} ({})", built.name, HumanBytes(built.bytes as u64)));
    Ok(built)
}

pub fn test(Test { subject, cases, json, sources }: &Test) -> Result<Exit, Fatal> {
    let config = sources.load(None)?;
    let (component, folder) = match subject.is_file() {
        true => (subject.clone(), Path::new("")),
        false => (make(&Project::open(subject)?, &config, None)?.file, subject.as_path()),
    };
    let cases =
        Cases::open(&component, &cases.clone().unwrap_or(folder.join("tests.toml")), &config, sources.settings())?;
    let (runtime, mut verdicts) = (crate::threads::runtime()?, Vec::new());
    for case in cases.iter() {
        let verdict = with_spinner("Compiling and testing", || runtime.block_on(case))?;
        if !json {
            let is_passed = verdict.faults.is_empty();
            let details = verdict.faults.iter().chain(verdict.log.iter().filter(|_| !is_passed));
            let details: String = details.map(|detail| format!("\n    {}", one_line(detail))).collect();
            print(&format!("{} {}{details}", if is_passed { "ok    " } else { "FAILED" }, one_line(&verdict.name)))?;
        }
        verdicts.push(verdict);
    }
    let failed = verdicts.iter().filter(|verdict| !verdict.faults.is_empty()).count();
    let summary = format!("{} passed, {failed} failed", verdicts.len() - failed);
    after_printing(if *json { output::json(&verdicts) } else { output::text(&summary) })?;
    Ok(if failed == 0 { Exit::Done } else { Exit::Failed })
}
