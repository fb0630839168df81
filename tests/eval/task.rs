//! A task, as its file in `tasks/` describes it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use reeve_types::text;
use serde::Deserialize;

use crate::toolchain::Language;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    #[serde(skip)]
    pub name: String,
    /// A checksum of the file, since results of different texts cannot be compared.
    #[serde(skip)]
    pub revision: String,
    pub language: Language,
    level: Level,
    /// A script that makes what is too long to write out, such as a log.
    pub setup: Option<String>,
    #[serde(default)]
    files: Files,
    pub turns: Vec<Turn>,
    pub judge: Judge,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Easy,
    Medium,
    Hard,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Turn {
    pub prompt: String,
    pub solution: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "`edit` with `old` and `new`, `write` with `text`, or `run`")]
pub enum Step {
    Edit { edit: String, old: String, new: String },
    Write { write: String, text: String },
    Run { run: String },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Judge {
    pub script: String,
    #[serde(default)]
    pub files: Files,
}

#[derive(Default, Deserialize)]
pub struct Files(BTreeMap<String, Content>);

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "text, or a table of `text`, `crlf` and `encoding`")]
enum Content {
    Plain(String),
    Saved {
        text: String,
        #[serde(default)]
        crlf: bool,
        encoding: Option<Encoding>,
    },
}

#[derive(Deserialize)]
enum Encoding {
    #[serde(rename = "utf-8-bom")]
    Utf8Bom,
    #[serde(rename = "utf-16")]
    Utf16,
    #[serde(rename = "latin-1")]
    Latin1,
}

/// The tasks that any of `words` names, by a part of the name or by level. No word means all.
pub fn select(folder: &Path, words: &[String]) -> Result<Vec<Task>> {
    let mut tasks = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot list the tasks in {}", folder.display()))? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "toml") {
            tasks.push(Task::load(&path).with_context(|| format!("{} is not a task", path.display()))?);
        }
    }
    ensure!(!tasks.is_empty(), "{} has no .toml file", folder.display());
    tasks.sort_by(|one, other| one.name.cmp(&other.name));
    if let Some(word) = words.iter().find(|word| !tasks.iter().any(|task| task.matches(word))) {
        let names: Vec<&str> = tasks.iter().map(|task| &*task.name).collect();
        bail!("no task matches `{word}`; give easy, medium, hard, or a part of one of: {}", names.join(", "));
    }
    tasks.retain(|task| words.is_empty() || words.iter().any(|word| task.matches(word)));
    Ok(tasks)
}

impl Task {
    fn load(path: &Path) -> Result<Self> {
        let text = text::with_lf(&text::decode(&fs::read(path)?));
        let mut checksum = flate2::Crc::new();
        checksum.update(text.as_bytes());
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
        let task = Self { name, revision: format!("{:08x}", checksum.sum()), ..toml::from_str(&text)? };
        ensure!(!task.turns.is_empty(), "it has no turn");
        for (name, content) in task.files.0.iter().chain(&task.judge.files.0) {
            let is_within = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
            ensure!(is_within, "the path {name} must be relative, and have no `.` or `..`");
            content.bytes().with_context(|| format!("{name} has a character that its encoding lacks"))?;
        }
        Ok(task)
    }

    fn matches(&self, word: &str) -> bool {
        match word {
            "easy" => matches!(self.level, Level::Easy),
            "medium" => matches!(self.level, Level::Medium),
            "hard" => matches!(self.level, Level::Hard),
            _ => self.name.contains(word),
        }
    }

    pub fn has_file(&self, name: &str) -> bool {
        self.files.0.contains_key(name)
    }

    pub fn write_files(&self, workspace: &Path) -> Result<()> {
        fs::create_dir_all(workspace)?;
        self.files.write(workspace)
    }
}

/// Agents expect a repository, and some refuse to work without one.
pub fn commit(workspace: &Path) -> Result<()> {
    let identity = ["-c", "user.name=eval", "-c", "user.email=eval@example.invalid"];
    for arguments in [&["init", "-qb", "main"][..], &["add", "."], &["commit", "-qm", "Start", "--allow-empty"]] {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default()).env("GIT_CONFIG_NOSYSTEM", "1");
        let output = git.args(identity).args(arguments).current_dir(workspace).output().context("install git")?;
        ensure!(output.status.success(), "git {} failed: {}", arguments[0], text::lenient(&output.stderr));
    }
    Ok(())
}

impl Files {
    pub fn write(&self, folder: &Path) -> Result<()> {
        for (name, content) in &self.0 {
            let (path, bytes) = (folder.join(name), content.bytes()?);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(&path, &bytes)?;
            if bytes.starts_with(b"#!") {
                fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
            }
        }
        Ok(())
    }
}

impl Content {
    fn bytes(&self) -> Result<Vec<u8>> {
        let (text, encoding) = match self {
            Self::Plain(text) => (text.clone(), &None),
            Self::Saved { text, crlf, encoding } => (text.replace('\n', if *crlf { "\r\n" } else { "\n" }), encoding),
        };
        Ok(match encoding {
            None => text.into_bytes(),
            Some(Encoding::Utf8Bom) => format!("\u{feff}{text}").into_bytes(),
            Some(Encoding::Utf16) => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some(Encoding::Latin1) => text.chars().map(u8::try_from).collect::<Result<_, _>>()?,
        })
    }
}
