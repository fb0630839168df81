//! Keeping the keys that are written in the files which a restore replaces.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use reeve_config::{Rekeyed, with_keys_of};
use serde::Serialize;

use super::changes::Changes;
use super::create;
use super::survey::{CONFIG_FILE, PLUGIN_LIST};
use crate::admin::plugins::shown;

#[derive(Default, Serialize)]
pub struct Keys {
    /// The settings whose keys neither the backup nor the home has.
    pub missing_keys: Vec<String>,
    /// Where the home's own settings are kept, if they have keys for which the backup's have no place.
    pub old_config: Option<String>,
}

impl Keys {
    /// Writes the home's keys into the files in `staged`.
    pub(super) fn carry(home: &Path, staged: &Path, changes: &Changes) -> io::Result<Self> {
        if let (Some(new), Some(old)) = (read(staged, PLUGIN_LIST)?, read(home, PLUGIN_LIST)?)
            && let (Ok(new), Ok(old)) = (String::from_utf8(new), String::from_utf8(old))
        {
            let whole = |piece| old.split('"').find(|source| shown(source) == piece).unwrap_or(piece);
            write(staged, PLUGIN_LIST, Vec::from_iter(new.split('"').map(whole)).join("\"").as_bytes())?;
        }
        let (new, old) = (read(staged, CONFIG_FILE)?, read(home, CONFIG_FILE)?);
        let Rekeyed { bytes, missing, leaves_keys } = with_keys_of(new.as_deref().unwrap_or_default(), old.as_deref());
        if new.is_some() {
            write(staged, CONFIG_FILE, &bytes)?;
        }
        let endings = (1..).map(|number| if number == 1 { String::new() } else { number.to_string() });
        let mut names = endings.map(|ending| home.join(format!("{CONFIG_FILE}.bak{ending}")));
        let free = names.find(|name| name.symlink_metadata().is_err());
        let old_config = free.filter(|_| leaves_keys && changes.touches(CONFIG_FILE));
        Ok(Self { missing_keys: missing, old_config: old_config.map(|file| file.display().to_string()) })
    }

    pub(super) fn set_aside(&self, home: &Path) -> io::Result<()> {
        let Some(name) = self.old_config.as_ref().and_then(|file| Path::new(file).file_name()) else { return Ok(()) };
        let (bytes, mut file) = (fs::read(home.join(CONFIG_FILE))?, create(&home.join(name), false)?);
        file.write_all(&bytes).and_then(|()| file.sync_all())
    }
}

fn read(folder: &Path, name: &str) -> io::Result<Option<Vec<u8>>> {
    Some(folder.join(name)).filter(|file| file.is_file()).map(fs::read).transpose()
}

fn write(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    let mut file = fs::File::create(folder.join(name))?;
    file.write_all(bytes).and_then(|()| file.sync_all())
}
