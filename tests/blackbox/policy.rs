//! The administrator's policy.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use test_components::PROBE;

use crate::call::{exec, grep, read, steps, write};
use crate::terminal::User;
use crate::world::{Run, World, assert_contains};

impl World {
    /// Writes a policy file, and gives the flags that apply it.
    pub fn policy(&self, text: &str) -> [&'static str; 2] {
        fs::write(self.outside("policy.toml"), text).unwrap();
        ["--policy", "../outside/policy.toml"]
    }

    /// Reeve on a machine whose `/etc/reeve` is this world's `outside/etc`.
    pub fn administered(&self, arguments: &[&str]) -> Command {
        let etc = self.outside("etc").display().to_string();
        let machine = [
            "--dev-bind",
            "/",
            "/",
            "--tmpfs",
            "/etc",
            "--ro-bind-try",
            "/etc/alternatives",
            "/etc/alternatives",
            "--ro-bind",
            &etc,
            "/etc/reeve",
        ];
        self.program("bwrap", &[&machine, &[env!("CARGO_BIN_EXE_reeve")][..], arguments].concat())
    }
}

/// The files of the worked example in the manual, exactly as printed there.
#[test]
fn the_documented_deployment_holds_against_its_user() {
    let mut world = World::new();
    let attempts =
        [write("Makefile", ""), read("src/tls.pem"), exec("make deploy"), exec("make test; id"), read("../outside/x")];
    world
        .script(steps([write("src/new.c", "made"), exec("make test"), grep("classified")].into_iter().chain(attempts)));
    let manual =
        include_str!("../../docs/security.md").replace("https://llm.corp.example/v1", &world.server.base_url());
    let manual = manual
        .replace("/srv/code", &world.path("").display().to_string())
        .replace("/var/log/reeve", &world.outside("").display().to_string());
    fs::create_dir(world.outside("etc")).unwrap();
    for block in manual.split("```toml\n# /etc/reeve/").skip(1) {
        let (name, rest) = block.split_once('\n').unwrap();
        fs::write(world.outside("etc").join(name), rest.split("```").next().unwrap()).unwrap();
    }
    fs::write(world.home("config.toml"), "[rules]\nallow = ['write:**', 'run:*', 'read:**']").unwrap();
    world.write("src/tls.pem", "classified");
    world.write("Makefile", "test:\n\t@touch target/built src/generated; touch stray; cat src/tls.pem; true\n");
    let reeve = |arguments: &[&str]| Run::of(world.administered(arguments).env("CORP_KEY", "corporate-key"));

    let run = reeve(&["run", "go", "--allow-write", "--allow", "write:/**", "--json", "--fail-on-denied"])
        .expect(7)
        .says("Ask the platform team");
    let deciders: Vec<Value> = run.events_of("denied").iter().map(|denial| denial["by"].clone()).collect();
    assert_eq!(deciders, ["policy", "policy", "policy", "policy", "workspace"]);
    assert_eq!(
        world.shell("find . -type f | sort | xargs").stdout,
        "./Makefile ./src/generated ./src/new.c ./src/tls.pem ./target/built\n"
    );
    let request = world.last_request();
    assert!(!request.contents("tool").concat().replace("for classified", "").contains("classified"));
    assert!(!request.body.contains("platform team") && !request.tool_names().contains(&"request_permissions".into()));
    assert_eq!(fs::read_to_string(world.outside("audit.jsonl")).unwrap().matches(r#""outcome":"denied""#).count(), 5);

    for (flags, key) in [
        (&["--approval", "allow"][..], "approval"),
        (&["-m", "corp/other", "-c", "providers.corp.base_url=http://elsewhere.invalid"], "providers"),
        (&["--plugin", PROBE], "plugins"),
        (&["--add-dir", "../outside"], "workspaces"),
        (&["-w", ".."], "workspaces"),
    ] {
        reeve(&[&["run", "go"], flags].concat())
            .expect(2)
            .says(&format!("its `{key}` is"))
            .says("Ask the platform team");
        let sink = fs::read_to_string(world.outside("audit.jsonl")).unwrap();
        let last: Value = serde_json::from_str(sink.lines().last().unwrap()).unwrap();
        assert_eq!([&last["capability"], &last["outcome"], &last["by"]], ["start", "denied", "policy"]);
        assert_contains(last["target"].as_str().unwrap(), key);
    }
}

#[test]
fn every_policy_file_applies_and_the_administrators_defaults_yield_to_the_user() {
    let world = World::new();
    let files = r#"mkdir -p ../outside/etc/policy.d; cd ../outside
        for f in etc/policy etc/policy.d/10-more variable flag; do echo "deny = ['read:$(basename $f)']" > $f.toml; done
        echo "rules.deny = ['read:default']" > etc/config.toml
        printf "[[grant]]\nplugin = 'shell'\nenabled = false" > etc/grants.toml"#;
    world.shell(files).expect(0);
    let reeve = |arguments: &[&str]| {
        Run::of(
            world
                .administered(&[arguments, &["--policy", "../outside/flag.toml"]].concat())
                .env("REEVE_POLICY", "../outside/variable.toml"),
        )
    };
    let lines: Vec<Value> = serde_json::from_str(&reeve(&["policy", "show", "--json"]).expect(0).stdout).unwrap();
    let denials = lines.iter().filter(|line| line["key"] == "deny");
    let places: Vec<&str> = denials.map(|line| line["source"].as_str().unwrap().rsplit('/').next().unwrap()).collect();
    assert_eq!(places, ["policy.toml:1", "10-more.toml:1", "variable.toml:1", "flag.toml:1", "config.toml:1"]);
    for name in ["policy", "10-more", "variable", "flag", "default"] {
        assert!(reeve(&["policy", "check", &format!("read:{name}")]).expect(1).stdout.starts_with("deny: "));
    }

    let check = ["policy", "check", "run:ls", "--plugin", "shell"];
    reeve(&check).expect(1);
    reeve(&["grant", "shell", "--yes"]).expect(0);
    reeve(&check).expect(0);
}

#[test]
fn a_policy_that_cannot_be_understood_stops_reeve() {
    let world = World::new();
    for (text, problem) in [
        ("\ndenny = []", "policy.toml:2: unknown field `denny`"),
        ("[audit]\nrequierd = true", "policy.toml:2: unknown field"),
        ("deny = [\n  'read:a',\n  'raed:b',\n]", "policy.toml:3: deny: `raed:b` is not a capability"),
        ("deny = ['read:$HOME/.ssh/**']", "variables are not expanded"),
        ("deny = 'read:a'", "policy.toml:1: invalid type"),
        ("workspaces = ['code/**']", "give an absolute path"),
        ("providers = ['llm.example']", "an origin such as"),
        ("plugins = ['sha256:abc']", "64 hexadecimal digits"),
        ("approval = ['yolo']", "`yolo` is not a mode"),
        ("min_version = 'new'", "give a version"),
    ] {
        world.run(&world.policy(text)).expect(2).says(problem);
        world.reeve(&["policy", "validate", "../outside/policy.toml"]).expect(2).says(problem);
    }
    world.run(&["--policy", "missing.toml"]).expect(2).says("cannot read missing.toml");
    world.run(&world.policy("min_version = '99.0.0'")).expect(2).says("its `min_version` is 99.0.0");
    world.run(&world.policy("models = ['corp/*']")).expect(2).says("the model test/model");
    world.run(&world.policy("providers = []")).expect(2).says("its `providers` is []");
    assert!(world.server.requests().is_empty());
    assert_eq!(world.reeve(&["session", "list", "--json"]).stdout, "[]\n");

    let later_features = "\u{feff}mcp = []\r\nhooks = false\r\n[audit]\r\nsink = 'syslog'\r\n";
    fs::write(
        world.outside("policy.toml"),
        later_features.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    )
    .unwrap();
    assert_contains(&world.reeve(&["policy", "validate", "../outside/policy.toml"]).expect(0).stdout, "values set: 3");
}

#[test]
fn check_gives_the_verdict_and_its_reason() {
    let world = World::new();
    let text = "allow = ['read:**', 'write:src/**', 'run:cargo test', 'unsandboxed:*', 'net:*', 'plan']\nask = ['write:src/main.rs']
        deny = ['read:**/*.pem']\noffline = true\nmessage = 'Ask us.'";
    let policy = world.policy(text);
    for (arguments, code, expected) in [
        (&["read:src/a.rs"][..], 0, "allow: the mode `ask` lets it go ahead"),
        (&["plan"], 0, "allow: "),
        (&["write:src/a.rs"], 1, "ask: the mode `ask` asks first"),
        (&["write:src/a.rs", "--allow-write"], 0, "allow: "),
        (&["run:cargo test --lib", "--allow", "run:cargo"], 0, "allow: a rule allows run:cargo (--allow)"),
        (
            &["write:src/main.rs", "--approval", "allow"],
            1,
            "ask: the administrator's policy asks about write:src/main.rs (",
        ),
        (&["read:src/../a.pem"], 1, "policy.toml:3)\nAsk us."),
        (&["write:README.md"], 1, "deny: the administrator's policy allows only write:src/**"),
        (&["read:**"], 1, "denies read:**/*.pem, which may be part of it"),
        (&["history"], 1, "deny: "),
        (&["net:GET https://docs.example"], 1, "policy.toml:4)"),
        (&["unsandboxed:ls"], 1, "only the sandbox can enforce"),
        (&["read:/etc/hostname"], 1, "deny: it is outside the workspace"),
        (&["write:src/a.rs", "--plugin", "file-read"], 1, "deny: this tool's manifest does not ask for that"),
    ] {
        assert_contains(
            &world.reeve(&[&["policy", "check"], arguments, &policy].concat()).expect(code).stdout,
            expected,
        );
    }
    world.reeve(&["revoke", "shell"]).expect(0);
    assert_contains(&world.reeve(&["policy", "check", "run:ls"]).expect(1).stdout, "has not granted");
    world.reeve(&["policy", "check", "flying"]).expect(2).says("is not a capability");
}

#[test]
fn the_user_cannot_answer_a_policy_away() {
    let mut world = World::new();
    let workspaces = format!("workspaces = ['{}']", world.path("").display());
    let policy = world.policy(&format!("ask = ['write:a']\ndeny = ['run:git push']\n{workspaces}"));
    let request = ("request_permissions", json!({"path": "../outside", "reason": "because"}));
    world.script(steps([write("a", "1"), write("a", "2"), exec("$vcs push"), request]));
    let mut user =
        User::starting(world.task(&[&policy[..], &["--allow-write", "--allow", "write:a", "--json"]].concat()));
    ["a", "y", "n"].into_iter().for_each(|answer| drop(user.answers(answer)));
    let deciders: Vec<Value> =
        user.finish().expect(0).events_of("denied").iter().map(|denial| denial["by"].clone()).collect();
    assert_eq!((deciders, world.read("a")), (vec![json!("user"), json!("policy"), json!("policy")], "1".into()));
}

#[test]
fn a_policy_admits_plugins_by_digest_and_tools_by_name() {
    let mut world = World::new();
    let digest = world.shell(&format!("sha256sum {PROBE} | cut -c1-64")).stdout;
    let policy = world.policy(&format!(
        "plugins = ['builtin', 'sha256:{}']\nallow = ['read:**', 'tool:file_*', 'tool:misbehave']",
        digest.trim()
    ));
    world.calls_with(&[&policy[..], &["--allow-write", "--plugin", PROBE]].concat(), []);
    assert_eq!(
        world.last_request().tool_names(),
        ["file_read", "file_grep", "file_find", "file_list", "file_symbols", "file_refs", "misbehave"]
    );
}
