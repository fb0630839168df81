//! Whether a run would work, and how to mend what would not.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};

use reeve_config::{Config, ConfigError, Credential, Wanted};
use reeve_gate::wait;
use reeve_store::Store;
use serde::Serialize;

use crate::Error;
use crate::model::Link;
use crate::model::providers::Providers;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    Warning,
    Failed,
}

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Health,
    /// Unless it is `ok`, this says how to mend it.
    pub detail: String,
}

impl Check {
    fn new(name: &'static str, outcome: Result<String, String>, when_wrong: Health) -> Self {
        let status = if outcome.is_ok() { Health::Ok } else { when_wrong };
        Self { name, status, detail: outcome.unwrap_or_else(|problem| problem) }
    }
}

/// `is_online` also asks each model's server whether it takes the key.
pub fn run_checks(config: Result<Config, ConfigError>, is_online: bool) -> Vec<Check> {
    let git = Check::new("git", git(), Health::Warning);
    let config = match config {
        Ok(config) => config,
        Err(error) => {
            let problem =
                format!("{error}\nMend that, or start afresh with `reeve init --force`, which keeps a backup.");
            return vec![Check::new("configuration", Err(problem), Health::Failed), git];
        }
    };
    config.home().create();
    let warnings = Some(config.warnings().join("\n")).filter(|warnings| !warnings.is_empty());
    let configuration = Check::new("configuration", warnings.map_or(Ok("valid".into()), Err), Health::Warning);
    let machine = [
        git,
        Check::new("database", database(config.home().root()), Health::Failed),
        Check::new("home", privacy(config.home().root()), Health::Warning),
        Check::new("cache", cache(config.home().cache()), Health::Warning),
    ];
    let servers = servers(&config).map(|outcome| Check::new("mcp", outcome, Health::Warning));
    let models = match super::models::open(config) {
        Ok(engine) => {
            let providers = engine.providers(None);
            let problems = Some(providers.roster.warnings.join("\n")).filter(|problems| !problems.is_empty());
            let plugins = problems.map(|problems| Check::new("plugins", Err(problems), Health::Warning));
            models(&providers, is_online).into_iter().chain(plugins).collect()
        }
        Err(error) => vec![Check::new("start", Err(error.to_string()), Health::Failed)],
    };
    [configuration].into_iter().chain(models).chain(servers).chain(machine).collect()
}

fn models(providers: &Providers<'_>, is_online: bool) -> Vec<Check> {
    let config = providers.config;
    let link = |wanted: Result<Wanted, ConfigError>| providers.link(&wanted?);
    let chosen = config.wanted(None).transpose().map_or_else(|| providers.guess().map(|(link, _)| link), link);
    let check = |name, link: Result<Link, Error>| {
        let outcome = link.map_err(|error| error.to_string()).and_then(|link| model(providers, link, is_online));
        let warnings = providers.wire.auditor.take_warnings();
        match outcome {
            Ok(detail) if !warnings.is_empty() => {
                Check::new(name, Err(format!("{detail}\n{}", warnings.join("\n"))), Health::Warning)
            }
            // A run goes on without the others.
            outcome => Check::new(name, outcome, if name == "model" { Health::Failed } else { Health::Warning }),
        }
    };
    let mut checks = vec![check("model", chosen)];
    checks.extend(config.fallbacks().into_iter().map(|wanted| check("fallback_models", link(wanted))));
    checks.extend(config.compact_model().map(|wanted| check("compact_model", link(wanted))));
    checks
}

fn model(providers: &Providers<'_>, mut link: Link, is_online: bool) -> Result<String, String> {
    wait(async { link.gate.fetch_key().await.map_err(|error| format!("{error}\nRun it yourself to see why.")) })?;
    let access = link.gate.access().ok_or("it has no server")?;
    let key = match access.credential {
        Credential::None => "no key".into(),
        _ => format!("the key from {}", access.key_source),
    };
    let mut detail = format!("{} at {}, with {key}", link.profile.name, link.gate.address());
    if is_online {
        let (provider, id) = (&access.provider, &link.profile.id);
        let listed = providers.list(provider).map_err(|error| error.to_string())?;
        match listed
            .map(|listed| listed.iter().any(|name| name.strip_suffix(":latest").unwrap_or(name) == id || name == id))
        {
            Some(true) => detail += "; the server has it",
            Some(false) => {
                providers.wire.auditor.warn(format!("The server does not list it; see `reeve models {provider}`."))
            }
            None => {
                providers.wire.auditor.warn("The server keeps no list of models, so only a run can check it.".into())
            }
        }
    }
    detail.extend(providers.config.advice_on(&access.provider).into_iter().flat_map(|advice| ["\n", advice]));
    Ok(detail)
}

/// `None` if there are none.
fn servers(config: &Config) -> Option<Result<String, String>> {
    let (mut names, mut problems) = (Vec::new(), Vec::new());
    for server in config.mcp_servers().into_iter().filter(|server| server.is_enabled) {
        problems.extend(server.launch.err().map(|problem| format!("{} ({}): {problem}", server.name, server.source)));
        names.push(server.name);
    }
    let fine = || Ok(format!("{}; `reeve mcp status` tries each", names.join(", ")));
    (!names.is_empty()).then(|| if problems.is_empty() { fine() } else { Err(problems.join("\n")) })
}

fn git() -> Result<String, String> {
    // Not in the workspace, where a relative entry of PATH would find the repository's own.
    match Command::new("git").arg("--version").current_dir("/").stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).trim().into()),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err("git is not in PATH, so the model cannot use it; install it".into())
        }
        _ => Err("`git --version` fails; reinstall git".into()),
    }
}

fn database(home: &Path) -> Result<String, String> {
    Store::open(home).and_then(|store| store.check()).map(|()| "sound".into()).map_err(|error| error.to_string())
}

fn privacy(home: &Path) -> Result<String, String> {
    match home.metadata() {
        Ok(folder) if folder.mode() & 0o077 == 0 => Ok(home.display().to_string()),
        Ok(_) => Err(format!("other users can look into it; run: chmod 700 {}", home.display())),
        Err(error) => Err(format!("{}: {error}; set REEVE_HOME to a folder that you can write", home.display())),
    }
}

fn cache(folder: &Path) -> Result<String, String> {
    tempfile::tempfile_in(folder).map(|_| folder.display().to_string()).map_err(|error| {
        format!(
            "{} cannot be written ({error}), so each run compiles anew; set REEVE_CACHE_DIR to a folder that can",
            folder.display()
        )
    })
}
