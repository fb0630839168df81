//! Where each language's programs really are. A version manager's shim needs the user's home, which
//! neither the judge nor Reeve gets.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;

#[derive(Clone, Copy, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    C,
    Go,
    JavaScript,
    Python,
    Rust,
    Shell,
}

pub struct Toolchain {
    /// The folder of its programs.
    pub programs: PathBuf,
    /// All that they need to read, besides the system's folders.
    pub installation: PathBuf,
}

impl Language {
    /// Succeeds where the toolchain can be used.
    pub fn probe(self) -> &'static str {
        match self {
            Self::C => "cc --version",
            Self::Go => "go version",
            Self::JavaScript => "node --version",
            Self::Python => "python3 -c 'import json'",
            Self::Rust => "rustc --version && cc --version",
            Self::Shell => "awk 'BEGIN { exit }'",
        }
    }

    /// `None` for one that the system's folders hold.
    pub fn locate(self) -> Result<Option<Toolchain>> {
        let (program, arguments): (_, &[&str]) = match self {
            Self::C | Self::Shell => return Ok(None),
            Self::Go => ("go", &["env", "GOROOT"]),
            Self::JavaScript => ("node", &["-p", "path.dirname(process.execPath)"]),
            Self::Python => ("python3", &["-c", "import sys; print(sys.base_prefix)"]),
            Self::Rust => ("rustc", &["--print", "sysroot"]),
        };
        let output = Command::new(program).args(arguments).output().ok().filter(|output| output.status.success());
        let output = output.with_context(|| format!("{program} does not run; install it, or choose other tasks"))?;
        let installation = PathBuf::from(String::from_utf8(output.stdout)?.trim_end());
        let programs = if self == Self::JavaScript { installation.clone() } else { installation.join("bin") };
        Ok(Some(Toolchain { programs, installation }))
    }
}
