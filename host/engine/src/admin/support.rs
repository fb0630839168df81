//! An archive for whoever helps with a problem. It has no key and no conversation.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use reeve_config::{Config, ConfigError, Home, Overrides, Permissions, Redactor};
use reeve_store::{DATABASE_FILE, Store};
use serde::Serialize;
use serde_json::{Value, json};

use super::data::packer::Packer;
use super::{Grants, Plugins, examine_sandbox, in_force, run_checks};
use crate::{Error, logging};

const FOLDER: &str = "reeve-support";
/// The newest lines, and few enough to attach to a message once they are compressed.
const MAX_LOG_BYTES: u64 = 16 << 20;
pub const CAUTION: &str = "It has no keys and no conversations. It does have paths, the names of hosts and models, and \
    what servers and hooks have said in errors, so read it before you send it.";

#[derive(Serialize)]
pub struct Member {
    pub name: String,
    pub holds: &'static str,
    #[serde(skip)]
    text: String,
}

/// Whatever cannot be read is there as its error. `is_online` is as for [`run_checks`].
pub fn export(file: &Path, workspace: &Path, overrides: &Overrides, is_online: bool) -> Result<Vec<Member>, Error> {
    let unwritten = |error: io::Error| {
        let advice =
            if error.kind() == io::ErrorKind::AlreadyExists { "; remove it, or give another name" } else { "" };
        Error::Setup(format!("cannot write {}: {}{advice}", file.display(), error.kind()))
    };
    let mut packer = Packer::beside(file).map_err(unwritten)?;
    let (home, config) = (Home::locate()?, Config::load(workspace, overrides));
    let redactor = Redactor::new(&config, workspace, overrides, &home);
    let config = config.map_err(ConfigError::without_values);

    let report = |(name, holds, mut value): (&str, &'static str, Value)| {
        redact(&mut value, &redactor);
        Member { name: name.into(), holds, text: format!("{value:#}\n") }
    };
    let mut members = Vec::from_iter(reports(config, &home, is_online).into_iter().map(report));
    members.extend(logs(&home, &redactor));
    let list: String = members.iter().map(|member| format!("{:16}{}\n", member.name, member.holds)).collect();
    let readme = format!("Made by `reeve doctor --export`.\n\n{list}\n{CAUTION}\n");
    members.insert(0, Member { name: "README.txt".into(), holds: "This list", text: readme });

    for Member { name, text, .. } in &members {
        packer.add(&format!("{FOLDER}/{name}"), text.as_bytes()).map_err(unwritten)?;
    }
    packer.finish().and_then(|whole| Ok(whole.persist_noclobber(file)?)).map_err(unwritten)?;
    Ok(members)
}

fn reports(
    config: Result<Config, ConfigError>,
    home: &Home,
    is_online: bool,
) -> [(&'static str, &'static str, Value); 8] {
    let of_config = |report: fn(&Config) -> Result<Value, Error>| match &config {
        Ok(config) => report(config).unwrap_or_else(|error| json!({"error": error.to_string()})),
        Err(error) => json!({"error": error.to_string()}),
    };
    let policy = |config: &Config| {
        let mut permissions = Permissions::default();
        permissions.mode = Some(config.approval());
        Ok(json!(in_force(config, &permissions, "configuration")?))
    };
    [
        ("system.json", "Reeve's version, the system, and the names of Reeve's variables", system(home)),
        ("config.json", "The settings, with their sources", of_config(|config| Ok(json!(config.shareable_values())))),
        ("sandbox.json", "Which sandboxes work", of_config(|config| Ok(json!(examine_sandbox(config)?)))),
        ("policy.json", "The policy and the rules in force", of_config(policy)),
        (
            "grants.json",
            "What each plugin may do",
            of_config(|config| Ok(json!(Grants::new(config, false)?.list(&[])?))),
        ),
        (
            "plugins.json",
            "The plugins, with their digests",
            of_config(|config| Ok(json!(Plugins::new(config).list()?))),
        ),
        ("database.json", "The database's version, size and counts", database(home.root())),
        ("checks.json", "What `reeve doctor` finds", json!(run_checks(config, is_online))),
    ]
}

fn system(home: &Home) -> Value {
    let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
    let distribution = release.lines().find_map(|line| Some(line.strip_prefix("PRETTY_NAME=")?.trim_matches('"')));
    let matters = |name: &String| {
        name.starts_with("REEVE_") || name.starts_with("SSL_CERT_") || name.to_uppercase().ends_with("_PROXY")
    };
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "time": jiff::Timestamp::now(),
        "os": std::env::consts::OS,
        "architecture": std::env::consts::ARCH,
        "distribution": distribution,
        "kernel": rustix::system::uname().release().to_string_lossy(),
        "cores": std::thread::available_parallelism().ok(),
        "terminal": std::env::var("TERM").ok(),
        "home": home.root().to_string_lossy(),
        "variables": Vec::from_iter(names.filter(matters)),
    })
}

fn database(home: &Path) -> Value {
    let census = Store::open_existing(home).and_then(|store| store.map(|store| store.census()).transpose());
    let bytes = home.join(DATABASE_FILE).metadata().ok().map(|file| file.len());
    census.map_or_else(|error| json!({"error": error.to_string(), "bytes": bytes}), |census| json!(census))
}

/// From the newest.
fn logs(home: &Home, redactor: &Redactor) -> Vec<Member> {
    let (mut room, mut members) = (MAX_LOG_BYTES, Vec::new());
    for path in logging::paths(&home.logs()).into_iter().filter(|path| path.is_file()) {
        let text = match tail(&path, room) {
            Ok(bytes) => {
                room -= bytes.len() as u64;
                let text = String::from_utf8_lossy(&bytes);
                text.split_inclusive('\n').filter(|line| !logging::is_debug(line)).collect()
            }
            Err(error) => format!("It cannot be read: {error}\n"),
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy().into();
        members.push(Member { name, holds: "A log, without its debug lines", text: redactor.redact(&text) });
        if room == 0 {
            break;
        }
    }
    members
}

fn tail(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(most)))?;
    file.take(most).read_to_end(&mut bytes).map(|_| bytes)
}

fn redact(value: &mut Value, redactor: &Redactor) {
    match value {
        Value::String(text) => *text = redactor.redact(text),
        Value::Array(items) => items.iter_mut().for_each(|item| redact(item, redactor)),
        Value::Object(fields) => fields.values_mut().for_each(|field| redact(field, redactor)),
        _ => {}
    }
}
