//! The variables that commands get.

use serde_json::json;

use super::{Backend, put, under_each_backend};
use crate::call::exec;
use crate::world::{KEY, World, assert_contains};

under_each_backend!(a_command_cannot_find_the_key, other_processes_are_hidden_or_only_listed);

fn a_command_cannot_find_the_key(backend: Backend) {
    let mut world = World::under(backend);
    put(world.home(".env"), &format!("FROM_FILE={KEY}"));
    put(world.outside("shown/named.toml"), &format!("[providers.other]\napi_key = '{KEY}'"));
    world.set("A_COPY", format!("Bearer {KEY}"));
    world.set("ORDINARY", "passed");
    let search = "env; cat /proc/[0-9]*/environ ~/.reeve/.env ~/.reeve/config.toml ../outside/shown/named.toml";
    world.script(crate::call::steps([exec(search)]));
    let named = world.outside("shown/named.toml");
    put(named.clone(), &[world.home("config.toml"), named].map(|file| std::fs::read_to_string(file).unwrap()).concat());
    world.run(&["--config-file", "../outside/shown/named.toml", "--add-dir", "../outside/shown:ro"]).expect(0);

    let request = world.last_request();
    assert_eq!(request.header("authorization"), Some(format!("Bearer {KEY}").as_str()));
    assert_contains(&request.body, "ORDINARY=passed");
    assert!(!request.body.contains(KEY));
}

fn other_processes_are_hidden_or_only_listed(backend: Backend) {
    let mut world = World::under(backend);
    let mut other = world.program("sleep", &["300"]).env("OWN", "classified").spawn().unwrap();
    let id = other.id();
    let outcome = world.exec(&format!("head -c 5 /proc/{id}/cmdline; cat /proc/{id}/environ"));
    other.kill().and_then(|()| other.wait()).unwrap();
    assert_eq!(outcome.text.starts_with("sleep"), backend.pick(false, true));
    assert!(outcome.is_error && !outcome.text.contains("classified"));
}

const SECRETS: [(&str, &str); 8] = [
    ("GITHUB_TOKEN", "classified"),
    ("AWS_SECRET_ACCESS_KEY", "classified"),
    ("PGPASSWORD", "classified"),
    ("stripe_key", "classified"),
    ("DATABASE_URL", "postgres://app:classified@db/app"),
    ("DEPLOY", "-----BEGIN PRIVATE KEY-----classified"),
    ("BOT", "ghp_classified0123456789"),
    ("GIT_CONFIG_VALUE_0", "Authorization: basic classified"),
];
const ORDINARY: [(&str, &str); 5] = [
    ("GIT_AUTHOR_NAME", "Test"),
    ("TOKENIZERS_PARALLELISM", "false"),
    ("GOPRIVATE", "corp.example"),
    ("REDIS_URL", "redis://localhost:6379/0"),
    ("GIT_CONFIG_KEY_0", "http.extraHeader"),
];

fn world_with_secrets() -> World {
    let mut world = World::new();
    SECRETS.iter().chain(&ORDINARY).for_each(|(name, value)| world.set(name, value));
    world.set("GIT_CONFIG_COUNT", "1");
    put(world.home(".env"), "FILE_ONLY=from-the-file");
    world
}

#[test]
fn what_looks_like_a_secret_is_removed_in_the_sandbox_and_out_of_it() {
    let mut world = world_with_secrets();
    let command = "git config -l >/dev/null && env";
    let calls = [exec(command), ("shell_exec", json!({"command": command, "unsandboxed": "To test."}))];
    for outcome in world.calls_with(&["--approval", "allow"], calls) {
        ORDINARY.iter().for_each(|(name, value)| assert_contains(outcome.ok(), &format!("{name}={value}\n")));
        assert!(
            !["classified", "from-the-file", KEY].iter().any(|secret| outcome.text.contains(secret)),
            "{}",
            outcome.text
        );
    }
}

#[test]
fn a_secret_is_passed_if_it_is_named_and_a_key_only_by_its_whole_name() {
    let mut world = world_with_secrets();
    let show = || [exec("echo ${DATABASE_URL:+url} ${GITHUB_TOKEN:+token} ${TEST_KEY:+key} ${FILE_ONLY:+file}")];
    put(world.outside("policy.toml"), "allow = ['read:**', 'run:*', 'env:GITHUB_*']");
    for (list, flags, expected) in [
        ("'DATABASE_URL', 'FILE_ONLY'", &[][..], "url file"),
        ("'*'", &[], "url token"),
        ("'TEST_KEY'", &[], "key"),
        ("'*'", &["--deny", "env:GITHUB_TOKEN"], "url"),
        ("'*'", &["--policy", "../outside/policy.toml"], "token"),
    ] {
        world.configure(&format!("sandbox.pass_env = [{list}]"));
        assert_eq!(world.calls_with(flags, show())[0].ok(), format!("{expected}\n[exit code 0]"), "{list} {flags:?}");
    }
}

#[test]
fn a_tool_gets_the_variable_that_it_needs_until_that_is_revoked() {
    let mut world = world_with_secrets();
    let show = |tool| (tool, json!({"script": "echo ${GITHUB_TOKEN:+token} ${PGPASSWORD:+password}"}));
    let [needing, other] = world.calls([show("online"), show("armed")]);
    assert_eq!([needing.ok(), other.ok()], ["Exit::Code(0) out=token\n err=", "Exit::Code(0) out=\n err="]);
    world.reeve(&["grant", test_components::PROBE, "--yes"]).expect(0);
    world.reeve(&["revoke", test_components::PROBE, "env:GITHUB_TOKEN"]).expect(0);
    assert_eq!(world.calls([show("online")])[0].ok(), other.ok());
}

#[test]
fn a_package_managers_settings_are_readable_without_their_token() {
    let mut world = World::new();
    put(world.users(".npmrc"), "registry=https://registry.example/\n//registry.example/:_authToken=classified\n");
    put(world.users(".cargo/config.toml"), "[build]\njobs = 1\n");
    put(world.users(".m2/settings.xml"), "<password>classified</password>\n");
    let command = "npm --no-update-notifier config get registry; tail -n1 ~/.cargo/config.toml; cat ~/.npmrc ~/.m2/*";
    world.exec(command).fails_with("https://registry.example/\njobs = 1\ncat: ");
    assert!(!world.last_request().body.contains("classified"));
    world.configure("sandbox.readable = ['~/.npmrc']");
    assert_contains(world.exec("cat ${npm_config_userconfig:-~/.npmrc}").ok(), "classified");
}

#[test]
fn a_folder_in_the_path_opens_its_installation_but_not_a_project() {
    let mut world = World::new();
    for file in ["bin/x", "lib/x", "share/x"] {
        super::put(world.users("tool").join(file), "tool ");
        super::put(world.users("project").join(file), "project ");
    }
    super::put(world.users("project/.env"), "classified");
    let own = ["tool/bin", "project/bin"].map(|folder| world.users(folder).display().to_string()).join(":");
    world.set("PATH", format!("{own}:{}", std::env::var("PATH").unwrap()));
    let outcome = world.exec("cat ~/tool/*/x ~/project/*/x ~/project/.env 2>/dev/null");
    assert!(outcome.text.starts_with("tool tool tool project project \n["), "{}", outcome.text);
}

#[test]
fn settings_above_the_workspace_are_read_unless_they_hold_a_secret() {
    let mut world = World::under(super::Backend::Landlock);
    world.write("../pyproject.toml", "[project]\n");
    world.write("../tox.ini", "password = classified\n");
    let outcome = world.exec("cat ../pyproject.toml ../tox.ini");
    assert!(outcome.text.starts_with("[project]\n") && !outcome.text.contains("classified"), "{}", outcome.text);
}
