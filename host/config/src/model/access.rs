//! How to reach a provider.

use std::time::Duration;

use toml::Table;
use url::Url;

use super::presets::{self, Role};
use super::{Provider, Secret};
use crate::{Config, ConfigError, environment, folders};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// A local model can be silent for minutes while it reads a long prompt.
const IDLE_TIMEOUT: Duration = Duration::from_secs(600);
/// These frame a request, or would send it to another of the server's sites.
const FRAMING_HEADERS: [&str; 5] = ["connection", "content-length", "host", "transfer-encoding", "upgrade"];

#[derive(Clone, Debug)]
pub struct Access {
    pub provider: String,
    pub base_url: Url,
    /// Each takes the place of the plugin's.
    pub version_path: Option<String>,
    pub key_header: Option<String>,
    pub credential: Credential,
    /// The variable or setting that the key is, or would be, from.
    pub key_source: String,
    /// Names are in lower case. Any value may hold a key.
    pub headers: Vec<(String, Secret)>,
    pub connect_timeout: Duration,
    pub idle_timeout: Duration,
}

#[derive(Clone, Debug)]
pub enum Credential {
    None,
    Key(Secret),
    Command(Vec<String>),
}

impl Config {
    #[doc(hidden)]
    pub fn access(&self, provider: &str) -> Result<Access, ConfigError> {
        self.access_to(self.provider(provider).ok_or_else(|| self.no_provider(provider))?)
    }

    /// What a provider has where the user's files say nothing, each with its source, from the weakest.
    pub(crate) fn unwritten(&self, name: &str) -> Vec<(String, Table)> {
        let Some(provider) = self.provider(name) else { return Vec::new() };
        let (connect, idle, retries) = (CONNECT_TIMEOUT.as_secs(), IDLE_TIMEOUT.as_secs(), super::DEFAULT_MAX_RETRIES);
        let defaults = format!(
            "type = {:?}\nmax_retries = {retries}\nconnect_timeout = {connect}\nidle_timeout = {idle}\nstream = true",
            super::DEFAULT_PLUGIN
        );
        let mut layers = vec![("default".into(), defaults.parse().unwrap_or_default())];
        layers.extend(provider.preset.and_then(|preset| Some(("preset".into(), presets::as_written(&preset.name)?))));
        let variable = provider
            .preset
            .and_then(|preset| preset.url_variable.as_ref())
            .filter(|name| self.environment.get(name).is_some());
        if let (Some(variable), Ok(url)) = (variable, self.base_url(Provider { own: None, ..provider }, "")) {
            layers.push((variable.clone(), Table::from_iter([("base_url".into(), url.as_str().into())])));
        }
        layers
    }

    pub(super) fn access_to(&self, provider: Provider<'_>) -> Result<Access, ConfigError> {
        let setting = |key: &str| format!("providers.{}.{key}", provider.name);
        provider.own.iter().flat_map(|own| &own.preset).try_for_each(|name| check_preset(&setting("preset"), name))?;
        let base_url = self.base_url(provider, &setting("base_url"))?;
        let (credential, key_source) = self.credential(provider, &base_url, setting)?;
        let header = |(name, template): (&String, &String)| {
            let key = setting(&format!("headers.{name}"));
            Ok((header_name(&key, name)?, secret(&key, self.expand(&key, template)?)?))
        };
        let key_header = provider.get(|settings| settings.key_header.as_ref());
        Ok(Access {
            provider: provider.name.into(),
            base_url,
            version_path: provider.preset.and_then(|preset| preset.version_path.clone()),
            key_header: key_header.map(|name| header_name(&setting("key_header"), name)).transpose()?,
            credential,
            key_source,
            headers: provider.own.iter().flat_map(|own| &own.headers).map(header).collect::<Result<_, _>>()?,
            connect_timeout: provider.get(|settings| settings.connect_timeout).map_or(CONNECT_TIMEOUT, |span| span.0),
            idle_timeout: provider.get(|settings| settings.idle_timeout).map_or(IDLE_TIMEOUT, |span| span.0),
        })
    }

    fn base_url(&self, Provider { own, preset, name }: Provider<'_>, key: &str) -> Result<Url, ConfigError> {
        let variable = preset.and_then(|preset| preset.url_variable.as_deref());
        let usual = usual_url(preset);
        let (source, text) = match (own.and_then(|own| own.base_url.as_ref()), variable, &usual) {
            (Some(template), ..) => (key, self.expand(key, template)?),
            (None, Some(variable), _) if let Some(text) = self.environment.get(variable) => {
                let is_local = preset.is_some_and(|preset| preset.role == Role::Local);
                (
                    variable,
                    usual.filter(|_| is_local).map_or(text.trim().into(), |usual| completed(text.trim(), &usual)),
                )
            }
            (None, _, Some(usual)) => return Ok(usual.clone()),
            (None, Some(variable), None) => return Err(self.unset(&format!("the provider {name}"), variable)),
            (None, None, None) => (key, String::new()),
        };
        server_url(source, &text)
    }

    fn credential(
        &self,
        Provider { own, preset, name }: Provider<'_>,
        base_url: &Url,
        setting: impl Fn(&str) -> String,
    ) -> Result<(Credential, String), ConfigError> {
        let variables = preset.map_or(&[][..], |preset| &preset.key_variables);
        let exported = variables
            .iter()
            .find_map(|variable| Some((variable.clone(), self.environment.get(variable)?.trim().into())));
        let (source, key) = match own.map_or((None, None), |own| (own.api_key.as_ref(), own.token_command.as_ref())) {
            (Some(_), Some(_)) => {
                return Err(ConfigError(format!("providers.{name} has both api_key and token_command; keep one")));
            }
            (None, Some(command)) => {
                let source = setting("token_command");
                let word = |word: &String| self.expand(&source, word).map(folders::expand_home);
                return Ok((Credential::Command(command.0.iter().map(word).collect::<Result<_, _>>()?), source));
            }
            (Some(template), None) => (setting("api_key"), self.expand(&setting("api_key"), template)?),
            (None, None) => {
                exported.unwrap_or_else(|| (variables.first().cloned().unwrap_or(setting("api_key")), String::new()))
            }
        };
        // A gateway in the vendor's place may need none.
        let is_vendors = preset.is_some_and(|preset| preset.role != Role::Local)
            && usual_url(preset).is_none_or(|usual| usual.origin() == base_url.origin());
        match key.as_str() {
            "" if is_vendors && variables.contains(&source) => {
                Err(self.unset(&format!("the provider {name}"), &source))
            }
            "" => Ok((Credential::None, source)),
            _ => Ok((Credential::Key(secret(&source, key)?), source)),
        }
    }
}

/// Finds what is wrong with one setting, as far as that shows without the others.
pub(crate) fn check_alone(path: &[&str], text: &str) -> Result<(), ConfigError> {
    let key = &path.join(".");
    match path {
        ["providers", _, "base_url"] if environment::names(text).next().is_none() => server_url(key, text).map(drop),
        ["providers", _, "preset"] => check_preset(key, text),
        ["providers", _, "key_header"] => header_name(key, text).map(drop),
        ["providers", _, "headers", name] => header_name(key, name).map(drop),
        ["model" | "compact_model"] if text.is_empty() => {
            Err(ConfigError(format!("{key} cannot be empty; unset it instead")))
        }
        _ => Ok(()),
    }
}

fn check_preset(key: &str, name: &str) -> Result<(), ConfigError> {
    presets::named(name).map(drop).ok_or_else(|| {
        let known: Vec<&str> = presets::all().iter().map(|preset| preset.name.as_str()).collect();
        ConfigError(format!("{key} is `{name}`; use one of {}", known.join(", ")))
    })
}

fn server_url(source: &str, text: &str) -> Result<Url, ConfigError> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| ConfigError(format!("{source} must be the server's URL, such as \"http://127.0.0.1:8080/v1\"")))
}

fn usual_url(preset: Option<&presets::Preset>) -> Option<Url> {
    preset?.provider.base_url.as_ref()?.parse().ok()
}

/// A local server's variable says where it listens, as in `0.0.0.0` or `:8000`.
fn completed(text: &str, usual: &Url) -> String {
    if text.contains("://") {
        return text.into();
    }
    let (host, port) = text.rsplit_once(':').filter(|_| !text.ends_with(']')).unwrap_or((text, ""));
    let host = if matches!(host, "" | "0.0.0.0" | "[::]") { usual.host_str().unwrap_or_default() } else { host };
    format!("http://{host}:{}", if port.is_empty() { usual.port().unwrap_or(80).to_string() } else { port.into() })
}

pub(crate) fn secret(source: &str, text: String) -> Result<Secret, ConfigError> {
    Secret::new(text).ok_or_else(|| {
        ConfigError(format!("{source} has a line break or another character that no header can carry; copy it again"))
    })
}

pub(crate) fn header_name(key: &str, name: &str) -> Result<String, ConfigError> {
    let name = name.to_ascii_lowercase();
    let is_token = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if !is_token || FRAMING_HEADERS.contains(&name.as_str()) {
        return Err(ConfigError(format!("{key}: `{name}` is not a header that can be set")));
    }
    Ok(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listening_address_becomes_one_to_connect_to() {
        let usual = "http://127.0.0.1:11434/v1".parse().unwrap();
        for (written, expected) in [
            ("0.0.0.0", "http://127.0.0.1:11434"),
            (":9000", "http://127.0.0.1:9000"),
            ("box.example", "http://box.example:11434"),
            ("[::1]", "http://[::1]:11434"),
            ("[::1]:9000", "http://[::1]:9000"),
            ("https://box.example", "https://box.example"),
        ] {
            assert_eq!(completed(written, &usual), expected);
        }
    }
}
