//! All that the workloads need to know of an agent.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use scripted_model::{Reply, Server};
use serde_json::json;

/// In a variable or a file, it stands for the scripted server's scheme, address and port.
pub const ORIGIN: &str = "<origin>";

pub struct Agent {
    pub title: &'static str,
    pub program: PathBuf,
    /// The prompt follows them.
    pub arguments: Vec<&'static str>,
    pub variables: Vec<(&'static str, String)>,
    /// Where the bench keeps its home.
    pub home: &'static str,
    /// By their paths in its home.
    pub files: Vec<(&'static str, String)>,
    /// The file or folder whose size is its own.
    pub installed: PathBuf,
    /// Its call to read the file at an absolute path.
    pub read: fn(&str) -> Reply,
    /// Its call to run a command.
    pub shell: fn(&str) -> Reply,
}

impl Agent {
    pub fn reeve(program: &Path) -> Self {
        let config = format!("model = 'bench/model'\n[providers.bench]\nbase_url = '{ORIGIN}/v1'\n");
        Self {
            title: "Reeve",
            program: program.into(),
            arguments: vec!["run", "--allow-write", "--max-steps", "0"],
            variables: Vec::new(),
            home: "home",
            files: vec![(".reeve/config.toml", config)],
            installed: program.into(),
            read: |path| Reply::call("file_read", json!({"file_path": path})),
            shell: |command| Reply::call("shell_exec", json!({"command": command})),
        }
    }

    /// Writes its files, and gives its variables.
    pub fn configure(&self, home: &Path, server: &Server) -> Result<Vec<(&'static str, String)>> {
        let origin = format!("http://127.0.0.1:{}", server.port());
        fs::create_dir_all(home)?;
        for (name, text) in &self.files {
            let path = home.join(name);
            fs::create_dir_all(path.parent().context("no folder")?)?;
            fs::write(path, text.replace(ORIGIN, &origin))?;
        }
        Ok(self.variables.iter().map(|(name, value)| (*name, value.replace(ORIGIN, &origin))).collect())
    }

    pub fn installed_mib(&self) -> Result<f64> {
        let (mut unseen, mut files) = (vec![self.installed.clone()], HashMap::new());
        while let Some(path) = unseen.pop() {
            let metadata = path.symlink_metadata()?;
            if metadata.is_dir() {
                fs::read_dir(path)?.try_for_each(|entry| entry.map(|entry| unseen.push(entry.path())))?;
            } else {
                // A file with several names counts once.
                files.insert(metadata.ino(), metadata.len());
            }
        }
        Ok(files.values().sum::<u64>() as f64 / f64::from(1 << 20))
    }
}
