//! What a server's entry must hold to, whatever its variables are.

use reeve_types::text;
use url::Url;

use super::names::check_server_name;
use super::{ServerDraft, ServerSettings};
use crate::model::header_name;
use crate::{environment, program};

/// The protocol sets these.
const OWN_HEADERS: [&str; 3] = ["last-event-id", "mcp-protocol-version", "mcp-session-id"];

impl ServerDraft {
    /// Finds what is wrong with it, as far as that shows without its variables.
    pub(crate) fn check(&self) -> Result<(), String> {
        self.settings().map(drop)
    }

    pub(super) fn settings(&self) -> Result<ServerSettings, String> {
        check_server_name(&self.name)?;
        self.problem.clone().map_or(Ok(()), Err)?;
        let read = self.table.clone().try_into();
        let settings: ServerSettings =
            read.map_err(|error: toml::de::Error| error.to_string().trim().replace('\n', " "))?;
        let (kind, foreign): (_, &[&str]) = match (&settings.command, &settings.url) {
            (Some(_), None) => ("command", &["headers", "token_command"]),
            (None, Some(_)) => ("url", &["args", "cwd", "env", "capabilities"]),
            (Some(_), Some(_)) => return Err("it has both a command and a url; keep one".into()),
            (None, None) => {
                return Err("it has neither a command nor a url; each source must give all of a server".into());
            }
        };
        if let Some(key) = foreign.iter().find(|key| self.table.contains_key(**key)) {
            return Err(format!("`{key}` means nothing to a server with a {kind}; take it out"));
        }
        let is_no_program =
            |word: &String| word.trim().is_empty() || (word.contains(' ') && !word.contains(['/', '$']));
        if settings.command.as_ref().is_some_and(is_no_program) {
            return Err("its command must be one program; put the arguments in `args`".into());
        }
        if let Some(name) = settings.env.keys().find(|name| name.is_empty() || name.contains(['=', '\0'])) {
            return Err(format!("`{}` cannot name a variable", text::one_line(name, 80)));
        }
        settings
            .url
            .iter()
            .filter(|url| environment::names(url).next().is_none())
            .try_for_each(|url| address(url).map(drop))?;
        settings.headers.keys().try_for_each(|name| header(name).map(drop))?;
        settings.capabilities.as_deref().map(program::capabilities).transpose()?;
        Ok(settings)
    }
}

pub(super) fn address(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("its url must be one such as https://docs.example/mcp".into())
}

pub(super) fn header(name: &str) -> Result<String, String> {
    let name = header_name("headers", name).map_err(|error| error.to_string())?;
    if OWN_HEADERS.contains(&&*name) { Err(format!("the header `{name}` is the protocol's to set")) } else { Ok(name) }
}
