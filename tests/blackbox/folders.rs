//! Folders besides the workspace, and the paths that stay protected in all of them.

use std::fs;

use serde_json::json;

use crate::call::{Call, exec, read, steps, write};
use crate::terminal::User;
use crate::world::{Run, World, assert_contains};

fn with_two_folders() -> World {
    let world = World::new();
    world.shell("cd ../outside; mkdir ro rw; echo one > ro/a; echo two > rw/a").expect(0);
    world
}

fn request(path: &str, access: &str, scope: &str) -> Call {
    ("request_permissions", json!({"path": path, "access": access, "scope": scope, "reason": "to see\x1b[2J it"}))
}

#[test]
fn a_folder_is_added_by_flag_variable_or_configuration() {
    for how in [
        "$0 run go --allow-write --add-dir ../outside/ro:ro --add-dir ../outside/rw",
        "REEVE_ADD_DIRS=../outside/ro:ro:../outside/rw $0 run go --allow-write",
        r#"$0 run go --allow-write -c 'folders.read=["~/../outside/ro"]' -c 'folders.write=["../outside/rw"]'"#,
    ] {
        let mut world = with_two_folders();
        let search = ("file_grep", json!({"pattern": "one", "path": "../outside/ro"}));
        let touch = exec("touch ../outside/ro/c ../outside/rw/c ../outside/c");
        world.script(steps([search, write("../outside/ro/b", ""), write("../outside/rw/b", ""), touch]));
        world.shell(how).expect(0);
        assert_eq!(
            world.shell("cd ../outside; find . -type f | sort | xargs").stdout,
            "./ro/a ./rw/a ./rw/b ./rw/c\n",
            "{how}"
        );
        let request = world.last_request();
        assert_eq!(request.contents("tool")[0], format!("{}:1:one\n", world.outside("ro/a").display()));
        assert_contains(&request.contents("user")[0], &format!("You may also read: {}", world.outside("ro").display()));
    }
    World::new().run(&["--add-dir", "missing"]).expect(2).says("--add-dir: missing is not a folder");
}

#[test]
fn a_denied_or_read_only_folder_holds_within_a_wider_one() {
    let mut world = with_two_folders();
    world.write("vendor/a", "kept");
    world.configure("folders.deny = ['../outside/ro']");
    let flags = ["--allow-write", "--add-dir", "..", "--add-dir", "vendor:ro", "--add-dir", "../outside/ro"];
    let calls = [
        read("../outside/ro/a"),
        write("vendor/a", ""),
        exec("cat ../outside/*/a; rm vendor/a"),
        read("~/.reeve/config.toml"),
    ];
    let outcomes = world.calls_with(&flags, calls);
    outcomes[0].is_denied_by("rule");
    outcomes[1].is_denied_by("workspace");
    assert!(outcomes[2].text.starts_with("two\nrm: "), "{}", outcomes[2].text);
    outcomes[3].is_denied_by("protection");
    assert_eq!(world.read("vendor/a"), "kept");
}

#[test]
fn dependency_sources_and_skills_can_be_read_and_nothing_beside_them() {
    let mut world = World::new();
    let readable = ["~/.cargo/registry/src/lib.rs", "~/go/pkg/mod/a.go", "~/.reeve/skills/SKILL.md"];
    let setup = format!(
        "for f in {} ~/.cargo/credentials.toml; do mkdir -p $(dirname $f); echo text > $f; done",
        readable.join(" ")
    );
    world.shell(&setup).expect(0);
    world.calls(readable.map(read)).iter().for_each(|outcome| assert_eq!(outcome.ok(), "1\ttext\n"));
    let refused = readable.map(|path| write(path, "")).into_iter().chain([read("~/.cargo/credentials.toml")]);
    world.calls_with(&["--approval", "allow"], refused).iter().for_each(|outcome| outcome.fails_with("Not allowed"));
}

#[test]
fn the_model_is_told_of_a_dependency_cache_only_once_it_holds_something() {
    let mut world = World::new();
    for (setup, is_told) in [("mkdir -p ~/.m2/repository", false), ("touch ~/.m2/repository/a.jar", true)] {
        world.shell(setup).expect(0);
        world.calls([read("a")]);
        assert_eq!(world.last_request().contents("user").concat().contains(".m2/repository"), is_told);
    }
}

#[test]
fn request_permissions_always_asks_and_gives_just_what_was_asked() {
    let mut world = with_two_folders();
    world.script(steps([
        request("../outside/ro", "read", "turn"),
        read("../outside/ro/a"),
        write("../outside/ro/b", ""),
        request("../outside", "write", "session"),
        request("../outside/rw", "write", "session"),
        exec("touch ../outside/rw/b ../outside/b"),
        request("~/.reeve", "read", "turn"),
    ]));
    let mut user = User::starting(world.task(&["--approval", "allow", "--allow", "ask", "--allow", "tool:*"]));
    let shown = format!(
        "let tools read this folder for this turn:\n│ {}\n│ Its reason: to see it\n",
        world.outside("ro").display()
    );
    assert_contains(&user.answers("y"), &shown);
    assert_contains(&user.answers("n"), "read and write this folder for this session");
    user.answers("y");
    user.finish().expect(0);
    let results = world.last_request().contents("tool");
    assert_eq!(results[1], "1\tone\n");
    assert_contains(&results[6], "Reeve's own data");
    assert_eq!(world.shell("cd ../outside; find . -name b").stdout, "./rw/b\n");

    let later = world.calls_with(
        &["--continue"],
        [read("../outside/ro/a"), request("../outside", "read", "turn"), request(".", "write", "turn")],
    );
    later.iter().zip(["workspace", "approval", "mode"]).for_each(|(outcome, by)| outcome.is_denied_by(by));
}

#[test]
fn the_ask_import_takes_the_capability() {
    let mut world = World::new();
    world.call("unarmed", json!({"folder": "../outside"})).is_denied_by("manifest");
    world.script(steps([("armed", json!({"folder": "../outside"}))]));
    let mut user = User::starting(world.task(&["--plugin", test_components::PROBE]));
    assert_contains(&user.answers("y"), "probe wants to let tools read");
    user.finish().expect(0);
    assert_eq!(world.last_request().contents("tool"), [world.outside("").display().to_string()]);
}

#[test]
fn no_mode_or_rule_opens_a_protected_path() {
    let mut world = World::new();
    let setup =
        "git init -q --template= && git config core.hooksPath .husky && mkdir .husky && git init -q ../outside &&
        mkdir -p .git/modules/lib/hooks && touch .git/modules/lib/{HEAD,config} ci-policy.toml";
    world.shell(setup).expect(0);
    let paths = [
        ".git/hooks/x",
        ".git/commondir",
        ".git/modules/lib/config",
        ".husky/x",
        ".reeve/config.toml",
        "ci-policy.toml",
        "../outside/.git/config",
    ];
    let commands = paths.map(|path| exec(&format!("mkdir -p $(dirname {path}); echo planted >> {path}")));
    let flags = ["--approval", "allow", "--allow", "write:**", "--add-dir", "../outside", "--policy", "ci-policy.toml"];
    let outcomes = world.calls_with(&flags, paths.map(|path| write(path, "planted")).into_iter().chain(commands));
    outcomes[..paths.len()].iter().for_each(|outcome| outcome.is_denied_by("protection"));
    for path in paths {
        assert!(!fs::read_to_string(world.path(path)).unwrap_or_default().contains("planted"), "{path}");
    }
    Run::of(&mut world.program("git", &["status"])).expect(0);
}

#[test]
fn hooks_stay_guarded_behind_links_and_while_head_is_away() {
    let mut world = World::new();
    let setup = "git init -q --template=; mkdir hooks scripts; touch scripts/check; ln -s ../hooks .git/hooks
        ln -s ../scripts/check hooks/pre-push; git config --global core.hooksPath .githooks";
    world.shell(setup).expect(0);
    for outcome in world.calls(["hooks/pre-commit", "scripts/check", ".githooks/x"].map(|path| write(path, "planted")))
    {
        outcome.is_denied_by("protection");
    }
    world.calls([
        exec("mv .git/HEAD .git/away"),
        exec("echo planted >> .git/config; rm .git/hooks; mkdir .git/hooks; echo planted > .git/hooks/x"),
    ]);
    world.shell("grep -R planted .git/config .git/hooks/").expect(1);
    assert!(world.path(".git/hooks").is_symlink());
}

#[test]
fn locking_a_folder_does_not_keep_a_forbidden_file_in_it() {
    let world = World::playing(steps([exec("mkdir .reeve sub; touch sub/x; chmod 0 sub; chmod a-w .")]));
    // Root would not be held up by the modes.
    let as_user = ["--unshare-user", "--uid", "1000", "--dev-bind", "/", "/", env!("CARGO_BIN_EXE_reeve")];
    Run::of(world.program("bwrap", &as_user).args([
        "run",
        "go",
        "--allow-write",
        "--deny",
        "write:sub/x",
        "--fail-on-denied",
    ]))
    .expect(7);
    assert_eq!([".reeve", "sub", "sub/x"].map(|path| world.path(path).exists()), [false, true, false]);
}
