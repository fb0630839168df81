//! The trace page, in a real browser, and its server. The scripts of `tests/browser` say what a reader must see.

use std::fs;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Child;
use std::sync::LazyLock;
use std::time::Duration;

use rustix::process::Signal;
use scripted_model::{Reply, Valve};
use serde_json::{Value, json};

use crate::call::{self, steps};
use crate::peers;
use crate::world::{Run, World, assert_contains, wait_until};

const SESSION: [&str; 2] = ["--session-id", "shown"];

/// `inspect trace --web`, until it is dropped.
struct Served {
    child: Option<Child>,
    url: String,
}

impl Served {
    fn start(world: &World) -> Self {
        let mut child = world.command(&["inspect", "trace", "shown", "--web"]).spawn().unwrap();
        let url = next_line(&mut child);
        Self { child: Some(child), url }
    }

    /// The host with its port, and the path.
    fn parts(&self) -> (&str, &str) {
        let rest = self.url.strip_prefix("http://").unwrap();
        rest.split_at(rest.find('/').unwrap())
    }

    fn send(&self, method: &str, path: &str, host: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.parts().0).unwrap();
        write!(stream, "{method} {path} HTTP/1.1\r\nHost: {host}\r\n\r\n").unwrap();
        stream
    }

    fn ask(&self, method: &str, path: &str, host: &str) -> String {
        std::io::read_to_string(self.send(method, path, host)).unwrap()
    }

    fn since(&self, edition: u64) -> String {
        let (host, path) = self.parts();
        self.ask("GET", &format!("{path}since/{edition}"), host)
    }

    fn stop(mut self) -> Run {
        Run::after_signal(self.child.take().unwrap(), Signal::INT)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        if let Some(child) = self.child.take() {
            Run::after_signal(child, Signal::KILL);
        }
    }
}

/// Of a program that prints nothing more until it is acted on.
#[track_caller]
fn next_line(child: &mut Child) -> String {
    let line = BufReader::new(child.stdout.as_mut().unwrap()).lines().next();
    line.unwrap_or_else(|| panic!("{}", std::io::read_to_string(child.stderr.take().unwrap()).unwrap())).unwrap()
}

fn browse(world: &World, script: &str, arguments: &[&str]) -> Child {
    static SCRIPTS: LazyLock<PathBuf> = LazyLock::new(|| peers::install("browser"));
    world.program("node", &[&[SCRIPTS.join(script).to_str().unwrap()], arguments].concat()).spawn().unwrap()
}

/// Gives the file's address.
fn save(world: &World) -> String {
    let file = world.outside("trace.html");
    world.reeve(&["inspect", "trace", "shown", "--html", file.to_str().unwrap()]).expect(0);
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    format!("file://{}", file.display())
}

fn answered() -> World {
    let world = World::playing([Reply::text("A private answer."), Reply::text("Another.")]);
    world.run(&SESSION).expect(0);
    world
}

fn failing_reads() -> [call::Call; 3] {
    [(); 3].map(|()| call::read("missing.txt"))
}

#[test]
fn a_saved_page_has_plots_findings_diffs_and_filters() {
    let calls = [call::read("notes.txt"), call::edit("notes.txt", "beta", "delta")];
    let mut world = World::playing(steps(calls.into_iter().chain(failing_reads())));
    world.write("notes.txt", "alpha\nbeta\ngamma\n");
    let price = "providers.test.models.model.price={input = 1000, output = 2000, cached = 100}";
    let flags = [&SESSION[..], &["--allow-write", "--deny", "write:kept.txt", "-c", price]].concat();
    world.run(&flags).expect(0);
    let (name, arguments) = call::write("kept.txt", "x");
    world.script([Reply::call(name, arguments), Reply::text("Nothing else.")]);
    world.run(&flags).expect(0);
    Run::wait(browse(&world, "saved.js", &[&save(&world)])).expect(0);
}

#[test]
fn stored_text_runs_nothing_and_loads_nothing() {
    let markup = r#"</script><!--<script>ran=1</script><img src=x onerror="ran=2">&amp;'{data}"#;
    let text = format!("{markup}\u{202e}\u{2028}\u{200b}\u{1b}[2J\u{7}.");
    let shown = format!(r"{markup}\u{{202e}}\u{{2028}}\u{{200b}}\u{{1b}}[2J\u{{7}}.");
    let calls = [call::write(&text, &text), call::read(&text), (text.as_str(), json!({}))];
    let mut script = steps(calls);
    script[0] = script[0].clone().saying(&text).thinking(&text);
    let world = World::playing(script);
    world.reeve(&[&["run", &text, "--allow-write"], &SESSION[..]].concat()).expect(0);
    Run::wait(browse(&world, "hostile.js", &[&save(&world), &shown])).expect(0);
}

#[test]
fn a_live_session_is_followed_and_the_reader_keeps_their_place() {
    let (valve, names) = (Valve::default(), (0..110).map(|number| format!("{number}.txt")).collect::<Vec<_>>());
    let mut script = steps(failing_reads());
    script[0] = script[0].clone().behind(&valve);
    script.insert(0, Reply::calls(names.iter().map(|name| call::read(name))));
    let world = World::playing(script);
    names.iter().for_each(|name| world.write(name, name));
    let task = world.task(&SESSION).spawn().unwrap();
    wait_until("the files have been read", || world.server.requests().len() == 2);

    let served = Served::start(&world);
    let mut reader = browse(&world, "live.js", &[&served.url]);
    assert_eq!(next_line(&mut reader), "reading");
    valve.open();
    Run::wait(task).expect(0);
    assert_eq!(next_line(&mut reader), "done");
    served.stop().expect(130);
    Run::wait(reader).expect(0);
}

#[test]
fn only_a_get_with_the_token_and_a_loopback_name_is_answered() {
    let world = answered();
    let served = Served::start(&world);
    let (host, path) = served.parts();
    assert!(host.starts_with("127.0.0.1:") && path.len() == 34, "{}", served.url);
    assert_ne!(path, Served::start(&world).parts().1);
    let (short, wrong, other) = (format!("{}/", &path[..32]), format!("{}x/", &path[..32]), format!("{path}reeve.db"));
    for (method, path, host, status) in [
        ("GET", path, host, 200),
        ("GET", path, "localhost:8000", 200),
        ("GET", path, "rebound.example", 403),
        ("GET", path, "localhost.example:80", 403),
        ("GET", path, "", 403),
        ("GET", "/", host, 404),
        ("GET", "//", host, 404),
        ("GET", "/since/0", host, 404),
        ("GET", &short, host, 404),
        ("GET", &wrong, host, 404),
        ("GET", &other, host, 404),
        ("POST", path, host, 405),
        ("DELETE", path, host, 405),
    ] {
        let reply = served.ask(method, path, host);
        assert!(reply.starts_with(&format!("HTTP/1.1 {status} ")), "{method} {path} at {host}: {reply:.300}");
        assert_eq!(reply.contains("A private answer."), status == 200);
        for header in ["cache-control: no-store", "referrer-policy: no-referrer", "frame-ancestors 'none'"] {
            assert_contains(&reply, header);
        }
    }
}

#[test]
fn an_update_repeats_nothing_that_the_page_has() {
    let world = answered();
    let served = Served::start(&world);
    assert!(served.since(1).starts_with("HTTP/1.1 204 "));
    world.run(&SESSION).expect(0);
    let update: Value = serde_json::from_str(served.since(1).split_once("\r\n\r\n").unwrap().1).unwrap();
    let texts: Vec<_> = update["spans"].as_array().unwrap().iter().map(|span| span["text"].as_str()).collect();
    assert_eq!(texts, [None, None, None, Some("Do it."), Some("Another.")]);
}

#[test]
fn connections_beyond_the_limit_wait() {
    let world = answered();
    let served = Served::start(&world);
    let (host, path) = served.parts();
    let idle: Vec<_> = (0..32).map(|_| TcpStream::connect(host).unwrap()).collect();
    let mut waiting = served.send("GET", path, host);
    waiting.set_read_timeout(Some(Duration::from_millis(300))).unwrap();
    assert_eq!(waiting.read(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
    drop(idle);
    waiting.set_read_timeout(None).unwrap();
    assert_contains(&std::io::read_to_string(waiting).unwrap(), "A private answer.");
}

#[test]
fn what_cannot_be_served_or_saved_is_explained() {
    let world = answered();
    let trace = |flags: &[&str]| world.reeve(&[&["inspect", "trace", "shown"], flags].concat());
    trace(&["--web", "--port", &world.server.port().to_string()]).expect(1).says("choose another with --port");
    trace(&["--port", "1"]).expect(2).says("--web");
    trace(&["--web", "--html", "trace.html"]).expect(2);
    trace(&["--web", "--turn", "9"]).expect(2).says("turn");
    trace(&["--html", "missing/trace.html"]).expect(1).says("missing/trace.html");
    world.reeve(&["inspect", "trace", "absent", "--web"]).expect(4);
}
