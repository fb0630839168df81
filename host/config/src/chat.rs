//! The chat's own settings.

use serde::Deserialize;

use crate::Config;

#[derive(Clone, Copy, Deserialize)]
#[serde(default)]
pub struct ChatSettings {
    pub alt_screen: bool,
    pub theme: Theme,
    pub history: HistoryScope,
    pub markdown: bool,
    pub show_reasoning: bool,
}

impl Default for ChatSettings {
    fn default() -> Self {
        Self {
            alt_screen: false,
            theme: Theme::Auto,
            history: HistoryScope::Project,
            markdown: true,
            show_reasoning: false,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    Auto,
    Dark,
    Light,
}

/// Whose earlier prompts are recalled.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HistoryScope {
    Project,
    All,
    /// None are saved.
    Off,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[default]
    Auto,
    En,
    #[serde(alias = "zh-CN", alias = "zh_CN")]
    Zh,
}

#[doc(hidden)]
impl Config {
    pub fn chat(&self) -> ChatSettings {
        self.settings.chat
    }

    /// Never `Auto`, which goes by the locale.
    pub fn language(&self) -> Language {
        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(|name| self.environment.get(name));
        match self.settings.language {
            Language::Auto if locale.is_some_and(|locale| locale.starts_with("zh")) => Language::Zh,
            Language::Auto => Language::En,
            chosen => chosen,
        }
    }
}
