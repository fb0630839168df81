//! A server with its variables expanded, ready to be started.

use std::path::{Path, PathBuf};
use std::time::Duration;

use reeve_policy::Capability;
use reeve_types::Digest;
use url::Url;

use super::check::{address, header};
use super::names::{server_prefix, server_tool_name};
use super::{Author, ServerDraft, ServerSettings};
use crate::model::{secret, secrets_in};
use crate::secrets::{bearer_token, is_secret_setting, is_secret_value, secret_arguments};
use crate::{Config, ProgramFolder, Secrecy, Secret, environment, folders, program};

/// Time for `npx` to fetch a package.
const START_TIMEOUT: Duration = Duration::from_secs(30);
const CALL_TIMEOUT: Duration = Duration::from_secs(120);
/// As editors spell it.
pub(super) const WORKSPACE: &str = "${workspaceFolder}";

pub struct ServerLaunch {
    pub name: String,
    pub place: ServerPlace,
    /// Its command or its URL, without any secret.
    pub shown: String,
    /// Of the whole of that, so that a saved answer holds for no other.
    pub identity: Digest,
    /// What it is given that must be kept out of all else.
    pub secrets: Vec<Secret>,
    pub start_timeout: Duration,
    /// The longest that a call may go without an answer or word of progress.
    pub timeout: Duration,
    read_only: Vec<String>,
}

pub enum ServerPlace {
    Program {
        argv: Vec<String>,
        variables: Vec<(String, String)>,
        /// With these it runs in the sandbox.
        capabilities: Option<Vec<Capability>>,
        folder: ProgramFolder,
    },
    Remote {
        url: Url,
        /// Names are in lower case.
        headers: Vec<(String, Secret)>,
        /// With the folder that it runs in.
        token_command: Option<(Vec<String>, PathBuf)>,
    },
}

impl ServerLaunch {
    pub fn has_read_only_tools(&self) -> bool {
        !self.read_only.is_empty()
    }

    /// Whether the user has listed the tool that is offered under this name as one that only reads. `own` is the
    /// server's name for it, if that is another.
    pub fn is_read_only(&self, offered: &str, own: Option<&str>) -> bool {
        self.read_only.iter().any(|listed| match listed.strip_suffix('*') {
            Some(stem) => {
                offered.starts_with(&(server_prefix(&self.name) + stem)) || own.is_some_and(|own| own.starts_with(stem))
            }
            None => listed == offered || server_tool_name(&self.name, listed) == offered,
        })
    }
}

impl Config {
    pub(super) fn launch(&self, draft: &ServerDraft, author: Author) -> Result<ServerLaunch, String> {
        let (settings, variables) = (draft.settings()?, draft.variables());
        if author == Author::Workspace {
            self.check_workspaces(&settings, &variables)?;
        }
        let expand = |key: &str, template: &str| match author {
            Author::FrontEnd => Ok::<_, String>(template.to_owned()),
            _ => {
                let parts = template.split(WORKSPACE).map(|part| self.expand_whole(&format!("its {key}"), part));
                let parts = parts.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?;
                Ok(parts.join(&self.workspace.path.to_string_lossy()).trim().into())
            }
        };
        let word = |key: &str, template: &str| expand(key, template).map(folders::expand_home);
        let values = variables.iter().filter_map(|name| Some((name, self.environment.get(name)?)));
        let is_kept_in_home = |name: &str, value: &str| {
            environment::is_from_file(name)
                && !value.starts_with(['/', '~'])
                && !value.contains("://")
                && could_be_real(value)
        };
        let values = values.filter(|(name, value)| {
            author != Author::FrontEnd && (is_secret_setting(name, value) || is_kept_in_home(name, value))
        });
        let mut secrets: Vec<String> = values.map(|(_, value)| value.trim().into()).collect();

        let (place, shown) = if let Some(url) = &settings.url {
            let (url, mut headers) = (address(&expand("url", url)?)?, Vec::new());
            for (name, template) in &settings.headers {
                let (key, name) = (format!("header {name}"), header(name)?);
                let value =
                    secret(&format!("its {key}"), expand(&key, template)?).map_err(|error| error.to_string())?;
                // Without any scheme, such as `Bearer`.
                let token = value.expose().split_whitespace().last().filter(|token| is_secret_setting(&name, token));
                secrets.extend(token.map(String::from));
                headers.push((name, value));
            }
            secrets.extend(secrets_in(&url));
            let words = |argv: &[String]| argv.iter().map(|text| word("token_command", text)).collect::<Result<_, _>>();
            let argv = settings.token_command.as_ref().map(|argv| words(&argv.0)).transpose()?;
            // Not in the workspace, whose files could otherwise choose what it runs.
            let folder = Some(self.home.root()).filter(|home| home.is_dir()).unwrap_or("/".as_ref());
            let shown = masked(&(url.origin().ascii_serialization() + url.path()), &secrets);
            (ServerPlace::Remote { url, headers, token_command: argv.map(|argv| (argv, folder.into())) }, shown)
        } else {
            let words = settings.command.iter().chain(&settings.args).map(|text| word("command", text));
            let mut argv: Vec<String> = words.collect::<Result<_, _>>()?;
            let folder = match &settings.cwd {
                Some(folder) => ProgramFolder::Given(self.workspace.path.join(word("cwd", folder)?)),
                // `npx` and `python -m` would run whatever a stranger's workspace has under the server's name.
                None if author == Author::User => {
                    argv.iter_mut().for_each(|word| anchor(word, &self.workspace.path));
                    ProgramFolder::Own(self.home.root().join("mcp").join(&draft.name))
                }
                None => ProgramFolder::Workspace,
            };
            let variable = |(name, text): (&String, &String)| Ok((name.clone(), word(&format!("env.{name}"), text)?));
            let variables: Vec<(String, String)> = settings.env.iter().map(variable).collect::<Result<_, String>>()?;
            let hidden = variables.iter().filter(|(name, value)| is_secret_setting(name, value));
            secrets.extend(
                hidden.flat_map(|(_, value)| bearer_token(value).into_iter().chain([&**value])).map(String::from),
            );
            secrets.extend(
                secret_arguments(&argv)
                    .chain(argv.iter().map(String::as_str).filter(|word| is_secret_value(word)))
                    .map(String::from),
            );
            let capabilities = settings.capabilities.as_deref().map(program::capabilities).transpose()?;
            let shown = argv.iter().map(|word| quoted(masked(word, &secrets))).collect::<Vec<_>>().join(" ");
            (ServerPlace::Program { argv, variables, capabilities, folder }, shown)
        };
        Ok(ServerLaunch {
            name: draft.name.clone(),
            identity: match &place {
                ServerPlace::Remote { url, .. } => Digest::of(url.as_str()),
                ServerPlace::Program { argv, .. } => Digest::of(argv.join("\0")),
            },
            place,
            shown,
            secrets: secrets.into_iter().filter_map(Secret::new).collect(),
            start_timeout: settings.start_timeout.map_or(START_TIMEOUT, |span| span.0),
            timeout: settings.timeout.map_or(CALL_TIMEOUT, |span| span.0),
            read_only: settings.read_only,
        })
    }

    fn check_workspaces(&self, settings: &ServerSettings, variables: &[&str]) -> Result<(), String> {
        if settings.token_command.is_some() {
            return Err("a workspace cannot set a token_command; add the server to your own configuration".into());
        }
        let known = self.variables();
        let mut own = known.judge().filter(|variable| variable.secrecy == Secrecy::Certain);
        own.find(|own| variables.iter().any(|name| own.name == **name)).map_or(Ok(()), |own| {
            let name = own.name.display();
            Err(format!("a workspace cannot use {name}, which is one of Reeve's own keys; add the server to your own configuration"))
        })
    }
}

/// A path that begins with a dot is meant to be in the workspace, wherever the program starts.
fn anchor(word: &mut String, workspace: &Path) {
    let start = if word.starts_with('-') { word.find('=').map_or(0, |at| at + 1) } else { 0 };
    let path = Path::new(&word[start..]);
    if path.starts_with(".") || path.starts_with("..") {
        let anchored = PathBuf::from_iter(workspace.join(path).components());
        word.replace_range(start.., &anchored.to_string_lossy());
    }
}

fn could_be_real(secret: &str) -> bool {
    Secret::new(secret.into()).is_none_or(|secret| secret.could_be_real())
}

fn masked(text: &str, secrets: &[String]) -> String {
    let is_real = |secret: &&String| could_be_real(secret);
    match secrets.iter().any(|secret| secret == text && !text.is_empty()) {
        true => Secret::MASK.into(),
        false => {
            secrets.iter().filter(is_real).fold(text.into(), |text: String, secret| text.replace(secret, Secret::MASK))
        }
    }
}

/// So that it shows where each word ends.
fn quoted(word: String) -> String {
    let is_bare = !word.is_empty()
        && !word.contains(|letter: char| letter.is_whitespace() || letter.is_control() || letter == '"');
    if is_bare { word } else { format!("{word:?}") }
}
