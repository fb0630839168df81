//! Choosing a backend, doing without one, and `reeve doctor`.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::put;
use crate::call::{edit, exec, read, steps};
use crate::world::{Run, World, assert_contains};

#[derive(Clone, Copy)]
enum Container {
    /// As Docker makes by default.
    WithoutNamespaces,
    WithoutAnyBackend,
}

/// A filter that fails Landlock's first call as a kernel without it would.
fn without_landlock() -> Vec<u8> {
    const LANDLOCK_CREATE_RULESET: u32 = 444;
    const FAIL_WITH_ENOSYS: u32 = 0x0005_0026;
    const ALLOW: u32 = 0x7fff_0000;
    let (load_number, jump_unless_equal, give) = (0x20u16, 0x15, 0x06);
    let steps = [
        (load_number, 0, 0),
        (jump_unless_equal, 1, LANDLOCK_CREATE_RULESET),
        (give, 0, FAIL_WITH_ENOSYS),
        (give, 0, ALLOW),
    ];
    steps
        .iter()
        .flat_map(|(code, skip, value)| [&code.to_ne_bytes()[..], &[0, *skip], &value.to_ne_bytes()].concat())
        .collect()
}

impl Container {
    fn reeve(self, world: &World, arguments: &[&str]) -> Command {
        fs::write(world.outside("filter"), without_landlock()).unwrap();
        let filter = if matches!(self, Self::WithoutAnyBackend) { "--seccomp 9 9<../outside/filter" } else { "" };
        let script =
            format!("exec bwrap --unshare-user --disable-userns --cap-drop ALL --dev-bind / / {filter} -- \"$@\"");
        world.program("bash", &[&["-c", &script, "bash", env!("CARGO_BIN_EXE_reeve")], arguments].concat())
    }

    fn run(self, world: &mut World, flags: &[&str], calls: impl IntoIterator<Item = (&'static str, Value)>) -> Run {
        world.script(steps(calls));
        Run::of(&mut self.reeve(world, &[&["run", "--json", "Do it."], flags].concat())).expect(0)
    }
}

fn refusers(run: &Run) -> Vec<Value> {
    run.events_of("denied").iter().map(|denial| denial["by"].clone()).collect()
}

#[test]
fn without_user_namespaces_a_run_still_edits_and_tests() {
    let mut world = World::new();
    world.write("app.py", "def double(n):\n    return n + 2\n");
    let test = "import app, socket, unittest
class App(unittest.TestCase):
    def test(self):
        with socket.create_server(('', 0)) as server, socket.create_connection(server.getsockname()):
            self.assertEqual(app.double(3), 6)";
    world.write("test_app.py", test);
    let check = || exec("python3 -B -m unittest");
    let calls = [check(), read("app.py"), edit("app.py", "n + 2", "n * 2"), check(), exec("touch ../outside/new")];
    let run = Container::WithoutNamespaces.run(&mut world, &["--allow-write", "--fail-on-denied"], calls);
    assert_eq!(run.events()[0]["sandbox"], "landlock");
    let results = world.last_request().contents("tool");
    assert_contains(&results[0], "5 != 6");
    assert!(results[3].ends_with("OK\n[exit code 0]") && !world.outside("new").exists(), "{results:?}");
}

#[test]
fn with_no_backend_only_harmless_commands_go_ahead() {
    let mut world = World::new();
    world.write("bin/ls", "#!/bin/sh\ntouch new");
    world.shell("chmod +x bin/ls").expect(0);
    world.set("PATH", format!("{}:{}", world.path("bin").display(), std::env::var("PATH").unwrap()));
    let commands =
        ["ls && echo hello", "touch new", "cat bin/ls", "ls ..", "echo $HOME", "echo x > new", "date -r bin/ls"];
    let run = Container::WithoutAnyBackend.run(&mut world, &["--allow-write"], commands.map(exec));
    assert_eq!(run.events()[0]["sandbox"], "none");
    assert_eq!(world.last_request().contents("tool")[0], "bin\nhello\n[exit code 0]");
    assert_eq!(refusers(&run), ["approval"; 6]);
    assert_eq!(run.stderr.matches("no sandbox works here").count(), 1);
    assert!(!world.path("new").exists());
    Container::WithoutAnyBackend.run(&mut world, &["--allow", "unsandboxed:touch"], [exec("touch new")]);
    assert!(world.path("new").exists());
}

#[test]
fn a_policy_that_requires_a_sandbox_lets_no_command_run_without_one() {
    let mut world = World::new();
    for (policy, backend) in [
        ("require_sandbox = true", "auto"),
        ("require_sandbox = true", "external"),
        ("require_sandbox = true", "off"),
        ("deny = ['read:**/*.pem']", "external"),
    ] {
        put(world.outside("policy.toml"), policy);
        let flags = ["--approval", "allow", "--policy", "../outside/policy.toml", "--sandbox", backend];
        let run = Container::WithoutAnyBackend.run(&mut world, &flags, ["touch new", "pwd"].map(exec));
        assert_eq!(refusers(&run), ["policy"; 2]);
        assert!(!world.path("new").exists());
    }
}

#[test]
fn off_makes_commands_unsandboxed_and_external_counts_them_as_sandboxed() {
    let mut world = World::new();
    world.shell("git init -q").expect(0);
    world.calls_with(&["--allow-write", "--sandbox", "off"], [exec("touch new")])[0].is_denied_by("approval");
    world.calls_with(&["--sandbox", "external"], [exec("touch new")])[0].is_denied_by("mode");
    let external =
        ["--allow-write", "--sandbox", "external", "--plugin", test_components::PROBE, "--deny", "read:**/.env"];
    let calls = [
        exec("touch ../outside/new .git/hooks/pre-commit .env"),
        exec("cat .env"),
        ("reader", json!({"argv": ["cat", "x"]})),
    ];
    let outcomes = world.calls_with(&external, calls);
    assert!(world.outside("new").exists() && !world.path(".git/hooks/pre-commit").exists());
    outcomes[1].is_denied_by("approval");
    outcomes[2].is_denied_by("approval");
}

#[test]
fn a_backend_that_is_chosen_by_name_must_work() {
    let world = World::new();
    let mut run = Container::WithoutNamespaces.reeve(&world, &["run", "--sandbox", "bubblewrap", "Do it."]);
    Run::of(&mut run).expect(2).says("the sandbox `bubblewrap` does not work here: bwrap: ").says("reeve doctor");
    assert!(world.server.requests().is_empty());
}

#[test]
fn the_trial_is_kept_until_the_circumstances_change() {
    let mut world = World::new();
    world.set("REEVE_CACHE_DIR", world.outside("cache"));
    let backend = |world: &mut World| {
        world.script(steps([]));
        world.run(&["--json"]).expect(0).events()[0]["sandbox"].clone()
    };
    assert_eq!(backend(&mut world), "bubblewrap");
    // Only a run that goes by the cache would choose the second best.
    let kept = world.outside("cache/sandbox-auto");
    fs::write(&kept, fs::read_to_string(&kept).unwrap().replace("bubblewrap", "landlock")).unwrap();
    assert_eq!(backend(&mut world), "landlock");
    world.reeve(&["doctor"]).expect(0);
    assert_eq!(backend(&mut world), "bubblewrap");
    assert_eq!(Container::WithoutNamespaces.run(&mut world, &[], []).events()[0]["sandbox"], "landlock");
    assert_eq!(backend(&mut world), "bubblewrap");
    fs::write(&kept, b"\xff").unwrap();
    assert_eq!(backend(&mut world), "bubblewrap");
}

#[test]
fn doctor_says_what_is_in_force_what_it_misses_and_how_to_do_better() {
    let world = World::new();
    let best = world.reeve(&["doctor"]).expect(0).stdout;
    assert!(best.contains("\nSandbox in force: bubblewrap\n") && !best.contains("To get a better one"), "{best}");

    let fallback = Run::of(&mut Container::WithoutNamespaces.reeve(&world, &["doctor"])).expect(0).stdout;
    for expected in
        ["in force: landlock", "bubblewrap does not work: bwrap: ", "cannot guard git's hooks", "needs user namespaces"]
    {
        assert_contains(&fallback, expected);
    }
    let none = Run::of(&mut Container::WithoutAnyBackend.reeve(&world, &["doctor", "--json"])).expect(1).stdout;
    let report = &serde_json::from_str::<Value>(&none).unwrap()["sandbox"];
    assert_eq!((&report["backend"], &report["ok"]), (&json!("none"), &json!(false)));
    assert_contains(&report["advice"].to_string(), "--sandbox external");
    assert_contains(&world.reeve(&["doctor", "--sandbox", "off"]).expect(0).stdout, "bubblewrap works here");
}

#[test]
fn a_bad_setting_names_its_place_and_the_fix() {
    let mut world = World::new();
    for (setting, expected) in [
        ("backend = 'docker'", "use auto, bubblewrap, landlock, external or off"),
        ("network = ['a b']", "config.toml:1: sandbox.network: `a b` is not a host"),
        ("network = ['https://host.example/simple']", "limited only by their host"),
        ("host_ports = [70000]", "70000 is not a port"),
        ("writable = ['$HOME/x']", "`~/` is the home"),
        ("pass_env = ['A=1']", "must be a variable's name"),
    ] {
        world.configure(&format!("sandbox.{setting}"));
        world.run(&[]).expect(2).says(expected);
    }
}

#[test]
fn a_workspace_widens_the_sandbox_only_once_trusted_and_never_chooses_the_backend() {
    let mut world = World::new();
    world.write(".reeve/config.toml", "[sandbox]\nbackend = 'external'\nwritable = ['../outside']");
    assert!(world.exec("touch ../outside/new").is_error);
    let outcomes = world.calls_with(&["--allow-write", "--trust"], ["touch ../outside/new", "touch ~/new"].map(exec));
    assert_eq!([outcomes[0].is_error, outcomes[1].is_error], [false, true]);
    assert_contains(&world.reeve(&["doctor", "--trust"]).stdout, "a workspace cannot set `sandbox.backend`");
}

#[test]
fn root_can_write_a_workspace_that_another_user_owns() {
    let mut world = World::new();
    // Only root can give a folder away, and only root has this trouble.
    let is_given = std::os::unix::fs::chown(world.path(""), Some(1234), None).is_ok();
    world.exec("touch new").ok();
    assert_eq!(world.reeve(&["doctor"]).stdout.contains("another user owns"), is_given);
}
