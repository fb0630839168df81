//! A throw-away home and workspace, with a scripted model.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use scripted_model::{Protocol, Reply, Request, Server};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::sandbox::Backend;

pub const KEY: &str = "sk-test-0123456789abcdef";
/// Only turns a hang into a failure. Nothing is expected to come near it.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct World {
    root: TempDir,
    pub server: Server,
    settings: String,
    variables: Vec<(String, OsString)>,
}

impl World {
    pub fn new() -> Self {
        let mut world = Self {
            root: tempfile::tempdir().unwrap(),
            server: Server::playing([]),
            settings: String::new(),
            variables: Vec::new(),
        };
        for folder in [world.path(""), world.outside(""), world.home("")] {
            fs::create_dir_all(folder).unwrap();
        }
        world.script([]);
        world
    }

    pub fn under(backend: Backend) -> Self {
        let mut world = Self::new();
        world.set("REEVE_SANDBOX__BACKEND", backend.pick("bubblewrap", "landlock"));
        world
    }

    /// Gives every later program this variable.
    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.push((name.into(), value.into()));
    }

    /// Has `test/model` speak this protocol.
    pub fn speaking(protocol: Protocol) -> Self {
        let mut world = Self::new();
        world.set("REEVE_PROVIDERS__TEST__TYPE", protocol.plugin());
        world
    }

    pub fn playing(script: impl IntoIterator<Item = Reply>) -> Self {
        let mut world = Self::new();
        world.script(script);
        world
    }

    /// Starts a new server, and configures it as `test/model`.
    pub fn script(&mut self, script: impl IntoIterator<Item = Reply>) {
        self.serve(Server::playing(script));
    }

    pub fn serve(&mut self, server: Server) {
        self.server = server;
        self.configure(&self.settings.clone());
    }

    /// Puts these lines at the top of the user's configuration.
    pub fn configure(&mut self, settings: &str) {
        self.settings = settings.into();
        let url = self.server.base_url();
        let config = format!(
            "{settings}\nmodel = 'test/model'\n[providers.test]\nbase_url = '{url}'\napi_key = '${{TEST_KEY}}'\n"
        );
        fs::write(self.home("config.toml"), config).unwrap();
    }

    fn below(&self, folder: &str, path: &str) -> PathBuf {
        self.root.path().canonicalize().unwrap().join(folder).join(path).components().collect()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.below("work", path)
    }

    pub fn outside(&self, path: &str) -> PathBuf {
        self.below("outside", path)
    }

    /// In the user's home.
    pub fn users(&self, path: &str) -> PathBuf {
        self.below("home", path)
    }

    /// In Reeve's home.
    pub fn home(&self, path: &str) -> PathBuf {
        self.below("home/.reeve", path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// A program in the workspace, with this world's environment and nothing of the caller's.
    pub fn program(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.path("")).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.below("home", "")).env("TEST_KEY", KEY);
        command.env("TMPDIR", self.root.path());
        // Compiling each component once serves all the tests.
        command.env("REEVE_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        // With nothing configured Reeve looks for Ollama, and must find only what the test owns.
        command.env("OLLAMA_HOST", format!("127.0.0.1:{}", self.server.port()));
        // Most scripts end right after an edit, and have no reply for being sent back.
        command.env("REEVE_NUDGE", "false");
        command.envs(self.variables.iter().cloned());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.program(env!("CARGO_BIN_EXE_reeve"), arguments)
    }

    /// A shell script, in which `$0` is the binary.
    pub fn shell(&self, script: &str) -> Run {
        Run::of(&mut self.program("bash", &["-c", script, env!("CARGO_BIN_EXE_reeve")]))
    }

    pub fn reeve(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }

    pub fn task(&self, flags: &[&str]) -> Command {
        self.command(&[&["run", "Do it."], flags].concat())
    }

    pub fn run(&self, flags: &[&str]) -> Run {
        Run::of(&mut self.task(flags))
    }

    /// Has the model make each call in a step of its own, and gives what it was sent back.
    pub fn calls_with<'a>(
        &mut self,
        flags: &[&str],
        calls: impl IntoIterator<Item = (&'a str, Value)>,
    ) -> Vec<Outcome> {
        self.script(crate::call::steps(calls));
        let run = self.run(&[&["--json"], flags].concat()).expect(0);
        let (results, denials) = (run.events_of("tool_result"), run.events_of("denied"));
        let outcome = |result: &Value| Outcome {
            text: result["text"].as_str().unwrap().into(),
            is_error: result["is_error"] == true,
            denied_by: denials.iter().find(|denial| denial["id"] == result["id"]).map(|denial| denial["by"].clone()),
        };
        let outcomes: Vec<Outcome> = results.iter().map(outcome).collect();
        let texts: Vec<String> = outcomes.iter().map(|outcome| outcome.text.clone()).collect();
        assert!(self.last_request().contents("tool").ends_with(&texts), "the model was sent what the events say");
        outcomes
    }

    pub fn calls<const N: usize>(&mut self, calls: [(&str, Value); N]) -> [Outcome; N] {
        self.calls_with(&["--allow-write", "--plugin", test_components::PROBE], calls).try_into().unwrap()
    }

    pub fn call(&mut self, name: &str, arguments: Value) -> Outcome {
        let [outcome] = self.calls([(name, arguments)]);
        outcome
    }

    pub fn exec(&mut self, command: &str) -> Outcome {
        self.call("shell_exec", json!({"command": command}))
    }

    pub fn last_request(&self) -> Request {
        self.server.requests().pop().expect("a request")
    }

    /// All that the host has told the model besides results, as of the last request.
    pub fn notices(&self) -> Vec<String> {
        self.last_request().contents("user").into_iter().filter(|text| text.starts_with("<notice>")).collect()
    }

    pub fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.home("reeve.db")).unwrap()
    }
}

/// What the model was told of a call.
#[derive(Debug)]
pub struct Outcome {
    pub text: String,
    pub is_error: bool,
    pub denied_by: Option<Value>,
}

impl Outcome {
    #[track_caller]
    pub fn ok(&self) -> &str {
        assert!(!self.is_error, "{}", self.text);
        &self.text
    }

    #[track_caller]
    pub fn fails_with(&self, expected: &str) {
        assert!(self.is_error, "no error: {}", self.text);
        assert_contains(&self.text, expected);
    }

    #[track_caller]
    pub fn is_denied_by(&self, by: &str) {
        self.fails_with("Not allowed");
        assert_eq!(self.denied_by, Some(by.into()), "{}", self.text);
    }
}

/// A finished process.
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        Self::wait(command.spawn().unwrap())
    }

    pub fn wait(child: Child) -> Self {
        let pid = Pid::from_child(&child);
        let (sender, receiver) = std::sync::mpsc::channel();
        std::thread::spawn(move || sender.send(child.wait_with_output().unwrap()));
        let output = receiver
            .recv_timeout(PATIENCE)
            .inspect_err(|_| kill_process(pid, Signal::KILL).unwrap())
            .expect("it hangs");
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    pub fn after_signal(child: Child, signal: Signal) -> Self {
        kill_process(Pid::from_child(&child), signal).unwrap();
        Self::wait(child)
    }

    #[track_caller]
    pub fn expect(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stderr: {}\nstdout: {:.2000}", self.stderr, self.stdout);
        self
    }

    #[track_caller]
    pub fn says(self, expected: &str) -> Self {
        assert_contains(&self.stderr, expected);
        self
    }

    /// Every event that any test reads is checked against the published schema.
    pub fn events(&self) -> Vec<Value> {
        static SCHEMA: std::sync::LazyLock<jsonschema::Validator> = std::sync::LazyLock::new(|| {
            jsonschema::validator_for(
                &serde_json::from_str(include_str!("../../docs/stream-json.schema.json")).unwrap(),
            )
            .unwrap()
        });
        let events: Vec<Value> = self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        events.iter().for_each(|event| SCHEMA.validate(event).unwrap_or_else(|error| panic!("{error}: {event}")));
        events
    }

    pub fn events_of(&self, kind: &str) -> Vec<Value> {
        self.events().into_iter().filter(|event| event["type"] == kind).collect()
    }

    pub fn result(&self) -> Value {
        self.events().pop().filter(|last| last["type"] == "result").expect("a result event, last")
    }
}

#[track_caller]
pub fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "{expected:?} is not in {text:.3000}");
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A long `sleep` that can be told from every other process by its argument.
pub struct Sleep(String);

impl Sleep {
    pub fn new() -> Self {
        Self(format!("300.{}", fastrand::u64(..)))
    }

    pub fn is_running(&self) -> bool {
        let wanted = format!("sleep\0{}\0", self.0);
        let is_it = |process: fs::DirEntry| {
            fs::read(process.path().join("cmdline")).is_ok_and(|line| line == wanted.as_bytes())
        };
        fs::read_dir("/proc").unwrap().flatten().any(is_it)
    }

    #[track_caller]
    pub fn wait_for_start(&self) {
        wait_until("the command starts", || self.is_running());
    }

    #[track_caller]
    pub fn wait_for_end(&self) {
        wait_until("the command ends", || !self.is_running());
    }
}

impl std::fmt::Display for Sleep {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "sleep {}", self.0)
    }
}
