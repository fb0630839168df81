//! Measuring, trimming, backing up and restoring a home, and databases that cannot be used.

mod archives;
mod backup;
mod database;
mod gc;
mod keys;
mod restore;

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::Child;

use flate2::read::GzDecoder;
use scripted_model::Reply;
use serde_json::Value;

use crate::world::{World, wait_until};

/// Relative to any world's workspace.
const ARCHIVE: &str = "../outside/backup.tar.gz";

impl World {
    /// Has a session of each of these ids.
    fn with_sessions(ids: &[&str]) -> Self {
        let mut world = Self::new();
        ids.iter().for_each(|id| world.add_session(id));
        world
    }

    fn add_session(&mut self, id: &str) {
        self.script([Reply::text(&format!("Answer of {id}."))]);
        self.run(&["--session-id", id]).expect(0);
    }

    /// A run that stays in its turn.
    fn hold_session(&mut self, id: &str) -> Child {
        self.script([Reply::unfinished([]).then_stall()]);
        let child = self.task(&["--session-id", id]).spawn().unwrap();
        wait_until("it has asked", || self.server.requests().len() == 1);
        child
    }

    fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        self.write(self.home(name).to_str().unwrap(), content);
    }

    fn at_home(&self, name: &str) -> String {
        fs::read_to_string(self.home(name)).unwrap()
    }

    #[track_caller]
    fn data(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.reeve(&[&["data"], arguments, &["--json"]].concat()).expect(0).stdout).unwrap()
    }

    /// Gives the archive's absolute path.
    #[track_caller]
    fn backed_up(&self) -> String {
        self.data(&["backup", "--output", ARCHIVE, "--force"])["file"].as_str().unwrap().into()
    }

    #[track_caller]
    fn exported(&self) -> String {
        self.reeve(&["inspect", "export"]).expect(0).stdout
    }

    fn stored_ids(&self) -> Vec<String> {
        let database = self.database();
        let mut select = database.prepare("SELECT id FROM sessions ORDER BY id").unwrap();
        select.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }
}

/// The files of an archive, in order.
fn members(archive: impl AsRef<Path>) -> Vec<(String, Vec<u8>)> {
    let mut tar = tar::Archive::new(GzDecoder::new(fs::File::open(archive).unwrap()));
    let member = |mut entry: tar::Entry<'_, _>| {
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).unwrap();
        (entry.path().unwrap().display().to_string(), bytes)
    };
    tar.entries().unwrap().map(Result::unwrap).map(member).collect()
}

/// Each file below a folder, with its bytes.
fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            files.extend(files_in(&entry.path()).into_iter().map(|(below, bytes)| (format!("{name}/{below}"), bytes)));
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

/// One field of each object in a list.
fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}
