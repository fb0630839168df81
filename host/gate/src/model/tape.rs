//! Recordings of a run's traffic with its models. Request `N` is `N.json`, which describes it,
//! `N.request.json` and `N.response.txt`.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use reeve_types::{Profile, text};
use serde::{Deserialize, Serialize};

use super::response::MAX_STREAM_BYTES;
use super::{ModelError, ModelRequest, Wire};
use crate::audit::Auditor;
use crate::lock;

const VERSION: u32 = 1;
const DESCRIPTION: &str = "json";
const REQUEST: &str = "request.json";
const RESPONSE: &str = "response.txt";

#[derive(Serialize, Deserialize)]
struct Exchange {
    version: u32,
    model: Profile,
    /// As the plugin's manifest has it. The server's address is left out.
    path: String,
    /// `None` if no response came.
    status: Option<u16>,
    headers: Vec<(String, String)>,
    /// Why no response came, or why it broke off.
    error: Option<ModelError>,
}

fn file(folder: &Path, number: usize, ending: &str) -> PathBuf {
    folder.join(format!("{number:04}.{ending}"))
}

pub struct Recorder {
    folder: PathBuf,
    count: AtomicUsize,
    has_failed: AtomicBool,
}

/// One exchange, as it is being recorded.
pub(super) struct Take {
    recorder: Arc<Recorder>,
    auditor: Arc<Auditor>,
    number: usize,
    exchange: Exchange,
    response: Option<File>,
}

impl Recorder {
    pub fn open(folder: &Path) -> Result<Arc<Self>, String> {
        let unusable = |problem: &dyn std::fmt::Display| format!("cannot record in {}: {problem}", folder.display());
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(|error| unusable(&error))?;
        tempfile::tempfile_in(folder).map_err(|error| unusable(&error))?;
        if file(folder, 1, DESCRIPTION).symlink_metadata().is_ok() {
            return Err(unusable(&"it has a recording already; choose another folder, or empty it"));
        }
        let folder = folder.canonicalize().map_err(|error| unusable(&error))?;
        Ok(Arc::new(Self { folder, count: 0.into(), has_failed: false.into() }))
    }

    pub(super) fn begin(self: &Arc<Self>, wire: &Wire, model: &Profile, request: &ModelRequest) -> Take {
        let (model, path) = (model.clone(), request.path.clone());
        let exchange = Exchange { version: VERSION, model, path, status: None, headers: Vec::new(), error: None };
        let number = self.count.fetch_add(1, Ordering::Relaxed) + 1;
        let take = Take { recorder: self.clone(), auditor: wire.auditor.clone(), number, exchange, response: None };
        let mut sieve = wire.keyring.sieve(false);
        let mut body: Vec<Bytes> = request.body.iter().flatten().map(|piece| sieve.feed(piece.clone())).collect();
        body.push(sieve.finish());
        take.write(REQUEST, &body.concat());
        take.describe();
        take
    }
}

impl Take {
    pub fn answer(&mut self, status: u16, headers: &[(String, String)]) {
        // Others can name the account.
        let is_kept = |name: &str| name == "content-type" || name.contains("retry") || name.ends_with("request-id");
        self.exchange.headers = headers.iter().filter(|(name, _)| is_kept(name)).cloned().collect();
        self.exchange.status = Some(status);
        self.describe();
        self.response = self.write(RESPONSE, &[]);
    }

    pub fn append(&mut self, bytes: &[u8]) {
        let written = self.response.as_mut().map_or(Ok(()), |file| file.write_all(bytes));
        self.report(written);
    }

    pub fn fail(&mut self, error: &ModelError) {
        self.exchange.error = Some(error.clone());
        self.describe();
    }

    fn describe(&self) {
        self.write(DESCRIPTION, &serde_json::to_vec_pretty(&self.exchange).unwrap_or_default());
    }

    /// Always as a new file, so that no link in its place is followed.
    fn write(&self, ending: &str, bytes: &[u8]) -> Option<File> {
        let path = file(&self.recorder.folder, self.number, ending);
        let _ = fs::remove_file(&path);
        let created = File::options().write(true).create_new(true).mode(0o600).open(path);
        self.report(created.and_then(|mut file| file.write_all(bytes).map(|()| file)))
    }

    /// The run is worth more than its recording.
    fn report<T>(&self, result: io::Result<T>) -> Option<T> {
        let warn = |error: &io::Error| {
            if !self.recorder.has_failed.swap(true, Ordering::Relaxed) {
                self.auditor.warn(format!("the recording in {} is not whole: {error}", self.recorder.folder.display()));
            }
        };
        result.inspect_err(warn).ok()
    }
}

pub struct Player {
    folder: PathBuf,
    models: Vec<Profile>,
    rest: Mutex<VecDeque<(usize, Exchange)>>,
}

pub(super) struct Played {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
    pub error: Option<ModelError>,
}

impl Player {
    pub fn open(folder: &Path) -> Result<Arc<Self>, String> {
        let (mut exchanges, mut models) = (VecDeque::new(), Vec::<Profile>::new());
        for (number, path) in
            (1..).map(|number| (number, file(folder, number, DESCRIPTION))).take_while(|(_, path)| path.exists())
        {
            let exchange = parse(&path).map_err(|problem| format!("cannot replay {}: {problem}", path.display()))?;
            if models.iter().all(|known| known.name != exchange.model.name) {
                models.push(exchange.model.clone());
            }
            exchanges.push_back((number, exchange));
        }
        if exchanges.is_empty() {
            return Err(format!("{} has no recording; make one with --record", folder.display()));
        }
        Ok(Arc::new(Self { folder: folder.into(), models, rest: Mutex::new(exchanges) }))
    }

    /// In the order in which they were first asked.
    pub fn models(&self) -> &[Profile] {
        &self.models
    }

    pub(super) fn next(&self, model: &Profile) -> Result<Played, ModelError> {
        let lasting = |message| ModelError::Network { message, is_permanent: true };
        let next = lock(&self.rest).pop_front_if(|(_, exchange)| exchange.model.name == model.name);
        let (number, Exchange { status, headers, error, .. }) =
            next.ok_or_else(|| lasting(format!("the recording has no more replies from {}", model.name)))?;
        let Some(status) = status else {
            return Err(error.unwrap_or(lasting("the recorded run was stopped here".into())));
        };
        let path = file(&self.folder, number, RESPONSE);
        let body = read(&path).map_err(|error| lasting(format!("cannot replay {}: {error}", path.display())))?;
        Ok(Played { status, headers, body: body.into(), error })
    }
}

fn parse(path: &Path) -> Result<Exchange, Box<dyn std::error::Error>> {
    let json: serde_json::Value = serde_json::from_str(&text::decode(&read(path)?))?;
    if json["version"].as_u64().is_some_and(|version| version > VERSION.into()) {
        return Err("it was recorded by a newer Reeve; upgrade".into());
    }
    Ok(serde_json::from_value(json)?)
}

/// A recording may be a stranger's, so a link to one of the user's files is not followed.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    if !path.symlink_metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_STREAM_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}
