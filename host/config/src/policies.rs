//! Finds and reads the policy files. One that cannot be read stops Reeve.

use std::path::{Path, PathBuf};

use reeve_policy::Policy;

use crate::{ConfigError, Environment, SYSTEM_FOLDER, files};

/// The administrator's files, then those of `REEVE_POLICY`, then `named`.
pub fn load(environment: &Environment, named: &[PathBuf]) -> Result<Vec<Policy>, ConfigError> {
    let (system, mut policies) = (Path::new(SYSTEM_FOLDER), Vec::new());
    let main = system.join("policy.toml");
    if let Some(text) = files::read_if_present(&main)? {
        policies.push(parse(&main, &text)?);
    }
    let from_variable = std::env::split_paths(environment.get("REEVE_POLICY").unwrap_or_default());
    let from_variable = from_variable.filter(|path| !path.as_os_str().is_empty());
    for file in
        files::in_folder(&system.join("policy.d"))?.into_iter().chain(from_variable).chain(named.iter().cloned())
    {
        policies.push(read_policy(&file)?);
    }
    policies.iter().try_for_each(|policy| policy.check_version(env!("CARGO_PKG_VERSION"))).map_err(ConfigError)?;
    Ok(policies)
}

pub fn read_policy(file: &Path) -> Result<Policy, ConfigError> {
    parse(file, &files::read(file)?)
}

fn parse(file: &Path, text: &str) -> Result<Policy, ConfigError> {
    let file = std::path::absolute(file).unwrap_or(file.into());
    Policy::parse(&file, text, crate::user_home().as_deref()).map_err(ConfigError)
}
