//! The `[sandbox]` settings.

use std::path::Path;
use std::str::FromStr;

use reeve_policy::{HostPattern, SandboxLists};
use serde::Deserialize;

use crate::{ConfigError, folders};

/// What is to confine commands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum SandboxChoice {
    /// The best backend that works here.
    #[default]
    Auto,
    Bubblewrap,
    Landlock,
    /// Reeve itself is in a container, which is the boundary.
    External,
    Off,
}

impl FromStr for SandboxChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(match text {
            "auto" => Self::Auto,
            "bubblewrap" => Self::Bubblewrap,
            "landlock" => Self::Landlock,
            "external" => Self::External,
            "off" => Self::Off,
            _ => return Err(format!("`{text}` is not a sandbox; use auto, bubblewrap, landlock, external or off")),
        })
    }
}

impl TryFrom<String> for SandboxChoice {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a table of the sandbox's settings, such as sandbox.backend = \"auto\"")]
pub(crate) struct SandboxSettings {
    pub backend: SandboxChoice,
    network: Vec<String>,
    host_ports: Vec<i64>,
    readable: Vec<String>,
    writable: Vec<String>,
    pass_env: Vec<String>,
}

impl SandboxSettings {
    /// `place` says where a value is written.
    pub fn add_to(
        &self,
        lists: &mut SandboxLists,
        workspace: &Path,
        place: impl Fn(&str) -> String,
    ) -> Result<(), ConfigError> {
        let invalid =
            |key: &str, value: &str, problem: &str| ConfigError(format!("{}: sandbox.{key}: {problem}", place(value)));
        for host in &self.network {
            lists
                .hosts
                .push((host.parse().map_err(|problem: String| invalid("network", host, &problem))?, place(host)));
        }
        for (port, text) in self.host_ports.iter().map(|port| (u16::try_from(*port), port.to_string())) {
            let port = port.ok().filter(|port| *port > 0);
            let port =
                port.ok_or_else(|| invalid("host_ports", &text, &format!("{text} is not a port from 1 to 65535")))?;
            lists.hosts.push((HostPattern::of_host_port(port), place(&text)));
        }
        for (key, paths, list) in
            [("readable", &self.readable, &mut lists.readable), ("writable", &self.writable, &mut lists.writable)]
        {
            for written in paths {
                let path = written.trim_end_matches("/**");
                if path.is_empty() || path.contains(['*', '$', '\0']) {
                    let problem = format!("`{written}` must be a path, with no wildcard or variable; `~/` is the home");
                    return Err(invalid(key, written, &problem));
                }
                list.push((folders::locate(workspace, Path::new(path)), place(written)));
            }
        }
        for name in &self.pass_env {
            let unnamed =
                |_| invalid("pass_env", name, &format!("`{name}` must be a variable's name, which may end in `*`"));
            lists.pass_env.push((format!("env:{name}").parse().map_err(unnamed)?, place(name)));
        }
        Ok(())
    }
}
