//! Changes the user's `config.toml`, and leaves all else in it as it is.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use reeve_types::text;
use toml_edit::{Document, DocumentMut, Item, Key, Table, TableLike};

use crate::layers::Layers;
use crate::model::check_alone;
use crate::secrets::is_literal_secret;
use crate::settings::Settings;
use crate::values::{leaves, parse_key};
use crate::{ConfigError, Environment, Home, ServerDraft, files};

const TEMPLATE: &str = include_str!("template.toml");

/// It can be changed even when what it says cannot be used.
pub struct ConfigFile {
    path: PathBuf,
    env_file: PathBuf,
}

impl ConfigFile {
    pub fn locate(named: Option<&Path>) -> Result<Self, ConfigError> {
        let home = Home::locate()?;
        let environment = Environment::load(&home.env_file(), &mut Vec::new());
        let named = environment.named_config_file(named);
        Ok(Self { path: named.unwrap_or_else(|| home.config_file()), env_file: home.env_file() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes a new file. Gives the backup of any that was there.
    pub fn start_afresh(&self, model: Option<&str>) -> Result<Option<PathBuf>, ConfigError> {
        let _turn = self.lock()?;
        let backup = self
            .path
            .exists()
            .then(|| self.back_up())
            .transpose()
            .map_err(|error| files::unwritable(&self.path, &error))?;
        let line = model
            .map_or("# model = \"PROVIDER/MODEL\"".into(), |model| format!("model = {}", toml::Value::from(model)));
        self.save(TEMPLATE.replace("MODEL_LINE", &line).as_bytes()).map(|()| backup)
    }

    /// `value` is taken as TOML if that suits the key, and otherwise as text.
    pub fn set(&self, key: &str, value: &str) -> Result<(), ConfigError> {
        let (path, mut layers) = (parse_key(key)?, Layers::new(PathBuf::new()));
        let layer = layers.assign(key, &path, value.trim())?;
        if let Some(unknown) = layers.unknown_keys.first() {
            return Err(ConfigError(unknown.clone()));
        }
        let leaves = leaves(&layer);
        if leaves.iter().any(|(path, value)| is_literal_secret(path, value)) {
            return Err(self.refuse_secret());
        }
        leaves.iter().try_for_each(|(path, value)| value.as_str().map_or(Ok(()), |text| check_alone(path, text)))?;
        let is_whole_list = value.trim_start().starts_with('[');
        let value =
            path.iter().try_fold(&toml::Value::Table(layer), |level, name| level.get(name)).map(ToString::to_string);
        let value: toml_edit::Value =
            value.and_then(|value| value.parse().ok()).ok_or(ConfigError(format!("{key} cannot hold that")))?;
        self.change(|text| put(text, &path, value, is_whole_list).map(Some)).map(drop)
    }

    /// Saves all of them or none. Unless `replaces`, one that the file has already is an error.
    pub fn add_servers(&self, servers: &[ServerDraft], replaces: bool) -> Result<(), ConfigError> {
        for server in servers {
            let name = &server.name;
            server.check().map_err(|problem| ConfigError(format!("the server {name} was not saved: {problem}")))?;
            if let Some(key) = server.secret_key() {
                return Err(ConfigError(format!("the server {name}, in `{key}`: {}", self.refuse_secret())));
            }
        }
        let add = |text: String, server: &ServerDraft| {
            let path = ["mcp", "servers", &server.name].map(String::from);
            let text = match remove(&text, &path) {
                Some(without) if replaces => without,
                Some(_) => {
                    return Err(format!("it has a server {} already; to replace that, add --force", server.name));
                }
                None => text,
            };
            let mut keys: Vec<_> = server.table.iter().collect();
            keys.sort_by_key(|(key, _)| !matches!(key.as_str(), "command" | "url"));
            keys.into_iter().try_fold(text, |text, (key, value)| {
                let value = value.to_string().parse().map_err(|_| format!("{key} cannot hold that"))?;
                put(&text, &[&path[..], std::slice::from_ref(key)].concat(), value, true)
            })
        };
        self.change(|text| servers.iter().try_fold(text.to_owned(), add).map(Some)).map(drop)
    }

    fn refuse_secret(&self) -> ConfigError {
        ConfigError(format!(
            "that looks like a secret, so it was not saved. Put it in a variable, or as NAME=value in {}, \
             and write '${{NAME}}' in its place",
            self.env_file.display()
        ))
    }

    /// Adds a variable to the home's `.env`, where it beats an earlier line of that name. Gives the file.
    pub fn save_key(&self, variable: &str, key: &str) -> Result<&Path, ConfigError> {
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\'') {
            return Err(ConfigError("a key has only printable ASCII, with no space or quote; copy it again".into()));
        }
        let file = Self { path: self.env_file.clone(), env_file: self.env_file.clone() };
        let _turn = file.lock()?;
        let before = files::read_if_present(&file.path)?.unwrap_or_default();
        let after = format!("{}\n{variable}='{key}'\n", before.trim_end());
        file.save(after.trim_start_matches('\n').as_bytes()).map(|()| &*self.env_file)
    }

    /// False if the file does not have the key.
    pub fn unset(&self, key: &str) -> Result<bool, ConfigError> {
        let path = parse_key(key)?;
        self.change(|text| Ok(remove(text, &path)))
    }

    fn change(&self, edit: impl FnOnce(&str) -> Result<Option<String>, String>) -> Result<bool, ConfigError> {
        let _turn = self.lock()?;
        let before = files::read_if_present(&self.path)?.unwrap_or_default();
        before.parse::<toml::Table>().map_err(|error| files::located(&self.path, &before, &error))?;
        let Some(mut after) =
            edit(&before).map_err(|problem| ConfigError(format!("{}: {problem}", self.path.display())))?
        else {
            return Ok(false);
        };
        if let (Ok(_), Err(error)) = (Settings::read(&before), Settings::read(&after)) {
            return Err(ConfigError(format!("that would leave {} unusable: {}", self.path.display(), error.message())));
        }
        let saved = fs::read(&self.path).unwrap_or_default();
        if text::decode(&saved).contains("\r\n") {
            after = after.replace('\n', "\r\n");
        }
        let marked = format!("\u{feff}{after}");
        let bytes = match saved[..] {
            [0xef, 0xbb, 0xbf, ..] => marked.into_bytes(),
            [0xff, 0xfe, ..] => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            [0xfe, 0xff, ..] => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => after.into_bytes(),
        };
        self.save(&bytes).map(|()| true)
    }

    /// Through any link, as to a repository of dotfiles.
    fn target(&self) -> PathBuf {
        self.path.canonicalize().or_else(|_| std::path::absolute(&self.path)).unwrap_or(self.path.clone())
    }

    fn lock(&self) -> Result<File, ConfigError> {
        let folder = self.target().with_file_name("");
        let made = fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder);
        made.and_then(|()| files::lock(&folder)).map_err(|error| files::unwritable(&self.path, &error))
    }

    fn save(&self, bytes: &[u8]) -> Result<(), ConfigError> {
        let target = self.target();
        let saved = match target.metadata().ok() {
            Some(old) if !old.is_file() => Err(io::Error::other("it is not a regular file")),
            old => files::replace(&target, bytes, old.map(|old| old.permissions())),
        };
        saved.map_err(|error| files::unwritable(&self.path, &error))
    }

    /// Under a name that no earlier backup has.
    fn back_up(&self) -> io::Result<PathBuf> {
        let endings = ["bak".to_owned()].into_iter().chain((2..).map(|number| format!("bak{number}")));
        let mut names = endings.map(|ending| self.path.with_added_extension(ending));
        let backup = names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default();
        // Half a backup would pass for a whole one.
        fs::copy(&self.path, &backup).inspect_err(|_| drop(fs::remove_file(&backup))).map(|_| backup)
    }
}

impl crate::Config {
    /// The user's own.
    #[doc(hidden)]
    pub fn own_file(&self) -> ConfigFile {
        ConfigFile { path: self.file.clone(), env_file: self.home.env_file() }
    }
}

fn put(text: &str, path: &[String], mut value: toml_edit::Value, is_whole_list: bool) -> Result<String, String> {
    let mut document: DocumentMut = text.parse().map_err(|_| "it is not valid TOML")?;
    let (name, parents) = path.split_last().ok_or("there is no key")?;
    // The library would put a new table, or a first key, among comments that are not about it.
    let line = format!("{} = {value}\n", Key::new(name));
    if parents.is_empty() && document.is_empty() {
        let (heading, rest) = text.split_at(text.find("\n\n").map_or(0, |end| end + 2));
        return Ok(format!("{heading}{line}{rest}"));
    }
    if parents.iter().try_fold(document.as_item(), |item, parent| item.get(parent)).is_none() {
        let heading: Vec<String> = parents.iter().map(|parent| Key::new(parent).to_string()).collect();
        let longer = format!("{}\n\n[{}]\n{line}", text.trim_end(), heading.join("."));
        if longer.parse::<DocumentMut>().is_ok() {
            return Ok(longer.trim_start_matches('\n').into());
        }
    }
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for parent in parents {
        if !table.contains_key(parent) {
            let mut new = Table::new();
            new.set_implicit(true);
            table.insert(parent, Item::Table(new));
        }
        table = table
            .get_mut(parent)
            .and_then(Item::as_table_like_mut)
            .ok_or(format!("`{parent}` is not a table; unset it first"))?;
    }
    match table.get_mut(name) {
        Some(Item::Value(old)) if !is_whole_list && old.as_array().is_some_and(|items| !items.is_empty()) => {
            return Err(format!("`{name}` is a list already; to replace it, give all of it, as in [\"a\", \"b\"]"));
        }
        Some(Item::Value(old)) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        Some(Item::Table(_)) => return Err(format!("`{name}` is a table; set its keys one by one, or unset it first")),
        _ => drop(table.insert(name, Item::Value(value))),
    }
    Ok(document.to_string())
}

fn remove(text: &str, path: &[String]) -> Option<String> {
    let (name, parents) = path.split_last()?;
    let spanned = Document::parse(text).ok()?;
    let holder = parents.iter().try_fold(spanned.as_item(), |item, parent| item.get(parent))?;
    // The library would drop the comments around it.
    if let Some(Item::Value(value)) = holder.as_table().and_then(|table| table.get(name)) {
        let span = value.span()?;
        let (line, rest) =
            (text[..span.start].rfind('\n').map_or(0, |end| end + 1), text[span.end..].trim_start_matches([' ', '\t']));
        return Some(format!("{}{}", &text[..line], rest.strip_prefix('\n').unwrap_or(rest)));
    }
    let mut document = spanned.into_mut();
    let holder = parents.iter().try_fold(document.as_item_mut(), |item, parent| item.get_mut(parent))?;
    let removed = holder.as_table_like_mut()?.remove(name)?;
    let above =
        removed.as_table().and_then(|table| table.decor().prefix()?.as_str()).filter(|above| above.contains('#'));
    Some(format!("{document}{}", above.unwrap_or_default()))
}
