//! How each other agent is pointed at the scripted server.
//!
//! Their settings turn off updates, telemetry and downloads, so that none waits for a network that is not there, and
//! compaction, so that all send the whole history. The rest is as it comes.

use std::path::Path;

use clap::ValueEnum;
use scripted_model::Reply;
use serde_json::json;

use super::offline::Offline;
use crate::agent::{Agent, ORIGIN};
use crate::workload::SYSTEM_PATH;

/// More tokens than any workload has.
const WINDOW: u64 = 100_000_000;
const KEY: &str = "not-a-key";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Peer {
    Codex,
    Claude,
    Opencode,
    Pi,
}

impl Peer {
    /// `folder` is as scripts/install-peers leaves it.
    pub fn agent(self, folder: &Path, _: &Offline) -> Agent {
        let mut agent = match self {
            Self::Codex => codex(folder),
            Self::Claude => claude(folder),
            Self::Opencode => opencode(folder),
            Self::Pi => pi(folder),
        };
        agent.variables.push(("PATH", format!("{}/bin:{SYSTEM_PATH}", folder.display())));
        agent
    }
}

fn switched_on(names: &[&'static str]) -> Vec<(&'static str, String)> {
    names.iter().map(|name| (*name, "1".into())).collect()
}

/// It has no tool for reading. The model is one for which it offers its tools as plain functions.
fn codex(folder: &Path) -> Agent {
    let features = ["api_key_model_discovery", "apps", "daemon_updates", "in_app_updates", "plugins", "remote_plugin"];
    let features = features.map(|name| format!("features.{name} = false\n")).concat();
    let exporters = ["", "metrics_", "trace_"].map(|kind| format!("otel.{kind}exporter = 'none'\n")).concat();
    let config = format!(
        "model = 'gpt-5.5'\nmodel_provider = 'bench'\nmodel_context_window = {WINDOW}\n\
         check_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\n\
         {features}{exporters}[model_providers.bench]\n\
         name = 'bench'\nbase_url = '{ORIGIN}/v1'\nwire_api = 'responses'\nenv_key = 'BENCH_KEY'\n"
    );
    Agent {
        title: "Codex CLI",
        program: folder.join("bin/codex"),
        arguments: vec!["exec", "--sandbox", "workspace-write"],
        variables: vec![("BENCH_KEY", KEY.into())],
        home: "codex",
        files: vec![(".codex/config.toml", config)],
        installed: folder.join("codex"),
        read: |path| Reply::call("exec_command", json!({"cmd": format!("cat {path}")})),
        shell: |command| Reply::call("exec_command", json!({"cmd": command})),
    }
}

fn claude(folder: &Path) -> Agent {
    let mut variables = switched_on(&[
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_AUTOUPDATER",
        "DISABLE_COMPACT",
        "DISABLE_ERROR_REPORTING",
        "DISABLE_TELEMETRY",
    ]);
    variables.extend([
        ("ANTHROPIC_API_KEY", KEY.into()),
        ("ANTHROPIC_BASE_URL", ORIGIN.into()),
        ("CLAUDE_CODE_MAX_CONTEXT_TOKENS", WINDOW.to_string()),
    ]);
    Agent {
        title: "Claude Code",
        program: folder.join("bin/claude"),
        arguments: vec!["--allowedTools", "Bash,Read", "--permission-mode", "manual", "--print"],
        variables,
        home: "claude",
        files: Vec::new(),
        installed: folder.join("claude"),
        read: |path| Reply::call("Read", json!({"file_path": path})),
        shell: |command| Reply::call("Bash", json!({"command": command})),
    }
}

fn opencode(folder: &Path) -> Agent {
    let provider = json!({
        "npm": "@ai-sdk/openai-compatible",
        "options": {"apiKey": KEY, "baseURL": format!("{ORIGIN}/v1")},
        "models": {"model": {"limit": {"context": WINDOW, "output": 32_000}}},
    });
    let config = json!({
        "model": "bench/model", "provider": {"bench": provider}, "enabled_providers": ["bench"],
        "autoupdate": false, "lsp": false, "share": "disabled",
    });
    // Unless it finds these two, it sets about installing a package at every start.
    let (modules, lock) = (".config/opencode/node_modules/.keep", ".config/opencode/package-lock.json");
    let locked = json!({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}});
    let mut variables = switched_on(&[
        "OPENCODE_DISABLE_AUTOCOMPACT",
        "OPENCODE_DISABLE_AUTOUPDATE",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS",
        "OPENCODE_DISABLE_LSP_DOWNLOAD",
        "OPENCODE_DISABLE_MODELS_FETCH",
        "OPENCODE_DISABLE_PRUNE",
    ]);
    variables.push(("npm_config_offline", "true".into()));
    Agent {
        title: "opencode",
        program: folder.join("bin/opencode"),
        arguments: vec!["run"],
        variables,
        home: "opencode",
        files: vec![
            (".config/opencode/opencode.json", config.to_string()),
            (modules, String::new()),
            (lock, locked.to_string()),
        ],
        installed: folder.join("opencode"),
        read: |path| Reply::call("read", json!({"filePath": path})),
        shell: |command| Reply::call("bash", json!({"command": command, "description": "Prints"})),
    }
}

/// Node.js is not counted in its size.
fn pi(folder: &Path) -> Agent {
    let provider = json!({
        "api": "openai-completions", "apiKey": KEY, "baseUrl": format!("{ORIGIN}/v1"),
        "models": [{"id": "model", "contextWindow": WINDOW}],
    });
    Agent {
        title: "pi",
        program: folder.join("bin/pi"),
        arguments: vec!["--model", "bench/model", "--print"],
        variables: switched_on(&["PI_OFFLINE", "PI_SKIP_VERSION_CHECK"]),
        home: "pi",
        files: vec![
            (".pi/agent/models.json", json!({"providers": {"bench": provider}}).to_string()),
            (".pi/agent/settings.json", json!({"cacheWarming": "off", "enableAnalytics": false}).to_string()),
        ],
        installed: folder.join("pi"),
        read: |path| Reply::call("read", json!({"path": path})),
        shell: |command| Reply::call("bash", json!({"command": command})),
    }
}
