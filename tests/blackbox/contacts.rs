//! Reeve contacts nothing but what is configured, as `strace` sees it and every process that it starts.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use emulator::Terminal;
use scripted_model::{Reply, Server};
use serde_json::json;

use crate::call::{exec, grep, read, steps, write};
use crate::world::{Run, World};

/// Every call that names a peer, so a lookup of a name shows too. A ring could hide them.
const CALLS: &str = "trace=connect,sendto,sendmsg,sendmmsg,io_uring_setup";
/// Where the C library asks for the user's name.
const USER_DATABASES: [&str; 3] = ["/var/run/nscd/socket", "/run/systemd/userdb/", "/var/lib/sss/pipes/"];

impl World {
    /// A script, in which `$0` is the binary.
    fn observed(&self, script: &str) -> Command {
        let trace = self.outside("trace");
        let flags = [
            "-f",
            "--seccomp-bpf",
            "-qq",
            "-s0",
            "-A",
            "-o",
            trace.to_str().unwrap(),
            "-e",
            CALLS,
            "-e",
            "signal=none",
        ];
        self.program("strace", &[&flags[..], &["sh", "-ec", script, env!("CARGO_BIN_EXE_reeve")]].concat())
    }

    /// Since this was last asked, as `strace` writes them. The kernel itself is no peer.
    fn contacts(&self) -> BTreeSet<String> {
        let trace = fs::read_to_string(self.outside("trace")).unwrap();
        fs::remove_file(self.outside("trace")).unwrap();
        assert!(!trace.contains("io_uring_setup"), "{trace}");
        let addresses = trace.split("{sa_family=").skip(1).map(|rest| rest.split('}').next().unwrap());
        let is_peer = |address: &&str| {
            !address.starts_with("AF_NETLINK") && !USER_DATABASES.iter().any(|path| address.contains(path))
        };
        addresses.filter(is_peer).map(String::from).collect()
    }
}

fn only<const N: usize>(servers: [&Server; N]) -> BTreeSet<String> {
    servers
        .map(|server| format!("AF_INET, sin_port=htons({}), sin_addr=inet_addr(\"127.0.0.1\")", server.port()))
        .into()
}

#[test]
fn a_run_with_tools_and_a_chat_contact_the_model_alone() {
    let calls = [write("a", "text"), read("a"), grep("text"), exec("cp a b")];
    let world = World::playing(steps(calls).into_iter().chain([Reply::text("Hello.")]));
    Run::of(&mut world.observed("$0 run --allow-write Go")).expect(0);
    assert_eq!(world.read("b"), "text");
    assert_eq!(world.contacts(), only([&world.server]));

    let mut chat = Terminal::start(&world.observed("exec $0 chat Hi"), 100, 30);
    chat.wait_until("the answer", |screen| screen.contains("Hello.") && !screen.contains("Esc stops"));
    assert_eq!(chat.keys("\x03\x03").wait_for_exit(), Some(0));
    assert_eq!(world.contacts(), only([&world.server]));
}

#[test]
fn the_other_commands_contact_nothing_unless_they_are_told_to() {
    let world = World::playing(steps([]));
    world.run(&[]).expect(0);
    let commands = [
        "version",
        "doctor",
        "doctor --export support.tar.gz",
        "models",
        "config list",
        "plugin list",
        "grants",
        "policy show",
        "session list",
        "skills list",
        "memory list",
        "mcp list",
        "hooks list",
        "ps",
        "inspect manifest",
        "inspect trace latest",
        "inspect stats",
        "data usage",
        "data backup --output backup.tar.gz",
    ];
    Run::of(&mut world.observed(&commands.map(|command| format!("$0 {command}\n")).concat())).expect(0);
    assert_eq!(world.contacts(), only([]));

    world.server.list(&["model"]);
    Run::of(&mut world.observed("$0 doctor --online; $0 models test")).expect(0);
    assert_eq!(world.contacts(), only([&world.server]));
}

#[test]
fn a_first_start_looks_only_for_local_model_servers() {
    let (mut world, others) = (World::new(), Server::playing([]));
    fs::remove_dir_all(world.home("")).unwrap();
    world.server.list(&["coder"]);
    Run::of(&mut world.observed("$0 init --config-file ../outside/config.toml")).expect(0);
    assert_eq!(world.contacts(), only([&world.server]));

    world.set("REEVE_PROVIDERS__LLAMACPP__BASE_URL", others.base_url());
    world.set("REEVE_PROVIDERS__VLLM__BASE_URL", others.base_url());
    let mut chat = Terminal::start(&world.observed("exec $0"), 100, 30);
    chat.wait_for("Choose a provider");
    assert_eq!(chat.keys("\x1b").wait_for_exit(), Some(0));
    assert_eq!(world.contacts(), only([&world.server, &others]));
}

#[test]
fn another_contact_would_be_seen_be_it_reeves_own_or_a_commands() {
    let (site, other) = (Server::responding(|_| Reply::raw(200, ["A page."])), Server::playing([]));
    let fetch = ("web_fetch", json!({"url": site.base_url()}));
    let world = World::playing(steps([fetch, exec(&format!("bash -c ': >/dev/tcp/127.0.0.1/{}'", other.port()))]));
    let script = format!("$0 run Go --approval allow --sandbox external --allow net:http://127.0.0.1:{}", site.port());
    Run::of(&mut world.observed(&script)).expect(0);
    assert_eq!(world.contacts(), only([&world.server, &site, &other]));
}
