//! The keys that the configuration holds or names, which must be kept out of all else.

use url::Url;

use super::{Secret, presets};
use crate::secrets::is_secret_name;
use crate::{Config, environment};

impl Config {
    /// Every key that any provider has, whether or not it is in use.
    #[doc(hidden)]
    pub fn keys(&self) -> Vec<Secret> {
        let mut keys: Vec<String> =
            self.key_variables().filter_map(|name| self.environment.get(name)).map(String::from).collect();
        for settings in self.settings.providers.values() {
            let headers = settings.headers.iter().filter(|(name, _)| is_secret_name(name)).map(|(_, value)| value);
            keys.extend(
                settings.api_key.iter().chain(headers).filter_map(|template| self.environment.expand(template).ok()),
            );
            let url = settings.base_url.as_ref().and_then(|url| Url::parse(&self.environment.expand(url).ok()?).ok());
            keys.extend(url.iter().flat_map(secrets_in));
        }
        keys.extend(self.plugin_secret_templates().filter_map(|template| self.environment.expand(template).ok()));
        // Without any scheme, such as `Bearer`.
        keys.iter().filter_map(|key| Secret::new(key.split_whitespace().last()?.into())).collect()
    }

    /// The variables that hold providers' keys and plugins' secrets.
    pub(crate) fn key_variables(&self) -> impl Iterator<Item = &str> {
        let own = self.settings.providers.values().flat_map(|settings| {
            let in_headers = settings.headers.values().flat_map(|template| environment::names(template));
            settings
                .api_key
                .iter()
                .flat_map(|template| environment::names(template))
                .chain(in_headers.filter(|name| is_secret_name(name)))
        });
        own.chain(self.plugin_secret_templates().flat_map(|template| environment::names(template)))
            .chain(presets::all().iter().flat_map(|preset| &preset.key_variables).map(String::as_str))
    }
}

/// Its password, and the values in its query whose names tell of a secret.
pub(crate) fn secrets_in(url: &Url) -> impl Iterator<Item = String> {
    let named = url.query_pairs().filter(|(name, _)| is_secret_name(name)).map(|(_, value)| value.into());
    named.chain(url.password().map(String::from))
}
