//! `reeve doctor --export`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::read_to_string;

use flate2::read::GzDecoder;
use serde_json::{Value, json};

use crate::agents::then;
use crate::call::read;
use crate::world::{KEY, World, assert_contains};

/// Each value with `hush` in it is a secret. Few look like one, or have a name that says so.
const SETTINGS: &str = r#"
rules.deny = ["run:curl -H 'Authorization: Bearer hush-in-a-rule'"]
plugins.tracker = { secrets.token = "hushplugin", pin = "hush" }
hooks.notify = { event = "session_end", command = ["notify", "hush"], env = { WHERE = "hush" } }
[providers.other]
base_url = "https://me:hush@other.invalid/hush0123456789path/v1?scope=a,b&code=hush"
api_key = "hushinline"
apikey = "hush"
headers = { x-team = "hush", x-indirect = "${INDIRECT}", x-default = "${UNSET:-hush}" }
models.m.options = { user = "hush" }
[providers.third]
base_url = "third.invalid/hush"
token_command = ["echo", "hush"]
[mcp.servers.local]
command = "server"
args = ["-t", "hush", "--db=postgres://me:hush@db.invalid", "hush-9-positional"]
env = { PLAIN = "hush" }
enabled = false
[mcp.servers.remote]
url = "https://remote.invalid/mcp?a=(1);s=hush#hush"
headers = { x-who = "hush" }
enabled = false
# api_key = "hush"
[providers.test]
"#;

/// Each member's text, by name.
fn export(world: &World, flags: &[&str]) -> BTreeMap<String, String> {
    let path = world.outside("support.tar.gz");
    let run = world.reeve(&[&["doctor", "--json", "--export", path.to_str().unwrap()], flags].concat()).expect(0);
    let mut members = BTreeMap::new();
    for member in tar::Archive::new(GzDecoder::new(File::open(&path).unwrap())).entries().unwrap().map(Result::unwrap) {
        let name = member.path().unwrap().strip_prefix("reeve-support").unwrap().display().to_string();
        members.insert(name, read_to_string(member).unwrap());
    }
    fs::remove_file(path).unwrap();
    let said: Value = run.stdout.parse().unwrap();
    let mut listed = Vec::from_iter(said["members"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()));
    listed.sort_unstable();
    assert!(members.keys().eq(&listed), "{listed:?}");
    for (name, text) in &members {
        assert!(!text.contains("hush") && !text.contains(KEY), "{name}: {text}");
        assert!(name == "README.txt" || members["README.txt"].contains(name));
    }
    members
}

#[test]
fn it_has_what_helps_and_no_key_or_conversation() {
    let mut world = World::playing(then([read("hush-name")], "hush answer"));
    world.write("hush-name", "hush content");
    world.reeve(&["run", "hush prompt", "-c", "logs.level=debug"]).expect(0);
    assert_contains(&world.log(), "hush content");
    let said = "hush_from_the_file hush-9-positional hush-indirect-1 hush-of-the-process https://me:hush,hush@x.invalid/?q=hush \
        --password hushword sk-hush0123456789abcdefgh";
    let line = format!("2030-01-01T00:00:00Z WARN pid=1: warning text=\"a server said {said}\"\n");
    // The newest bytes of a log can begin within a debug line.
    fs::write(world.home("logs/reeve.log.1"), format!("of a result, hush pid=7\"\n{line}")).unwrap();
    let own = fs::read_to_string(world.home("config.toml")).unwrap().replace("[providers.test]", "");
    let (model, test) = own.split_once("base_url").unwrap();
    fs::write(world.home("config.toml"), format!("{model}{SETTINGS}base_url{test}")).unwrap();
    fs::write(world.home(".env"), "ANYTHING=hush_from_the_file\n").unwrap();
    world.set("INDIRECT", "hush-indirect-1");
    world.set("SOME_TOKEN", "hush-of-the-process");
    world.set("REEVE_PROVIDERS__OTHER__HEADERS__X_SET", "hush");
    world.set("ALL_PROXY", format!("http://me:hush@127.0.0.1:{}", world.server.port()));
    fs::write(world.outside("policy.toml"), "deny = ['read:**/*.pem']").unwrap();

    let members = export(&world, &["--policy", "../outside/policy.toml", "-c", "providers.other.headers.x-flag=hush"]);
    let json = |name: &str| members[name].parse::<Value>().unwrap();
    assert_eq!(json("system.json")["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(json("database.json")["sessions"], 1);
    let config = json("config.json");
    for (key, value) in [
        ("providers.test.api_key", json!("${TEST_KEY}")),
        ("providers.test.base_url", json!(world.server.base_url())),
        ("providers.other.base_url", json!("https://other.invalid/[withheld]/v1?…")),
        ("providers.third.token_command", json!(["echo", "[withheld]"])),
        ("mcp.servers.local.command", json!("server")),
    ] {
        assert_eq!(config.as_array().unwrap().iter().find(|setting| setting["key"] == key).unwrap()["value"], value);
    }
    for (name, expected) in [
        ("system.json", "ALL_PROXY"),
        ("checks.json", "test/model at"),
        ("sandbox.json", "\"tried\""),
        ("policy.json", "read:**/*.pem"),
        ("grants.json", "file_read"),
        ("plugins.json", "sha256:"),
        ("reeve.log", "turn ended status=done"),
        ("reeve.log.1", "a server said [key]"),
    ] {
        assert_contains(&members[name], expected);
    }
}

#[test]
fn it_is_made_when_the_settings_and_the_database_are_broken() {
    let world = World::new();
    fs::write(world.home("reeve.db"), "hush".repeat(2000)).unwrap();
    fs::create_dir(world.home("logs")).unwrap();
    fs::write(world.home("logs/reeve.log"), b"2030 WARN pid=1: \xff hush-0123456789\n").unwrap();
    for broken in ["model = \"a/b", "providers.a.headers = 'Bearer \"hush\"'", "approval = 'hush'"] {
        fs::write(world.home("config.toml"), format!("providers.a.api_key = 'hush-0123456789'\n{broken}")).unwrap();
        let members = export(&world, &[]);
        assert_contains(&members["config.json"], "config.toml:2:");
        assert_contains(&members["checks.json"], "config.toml:2:");
        assert_contains(&members["database.json"], "damaged");
        assert_contains(&members["reeve.log"], "[key]");
    }
    assert_eq!(fs::read_to_string(world.home("reeve.db")).unwrap(), "hush".repeat(2000));
}

#[test]
fn it_is_private_says_what_it_holds_and_replaces_nothing() {
    let world = World::new();
    let said = world.reeve(&["doctor", "--export", "help.tar.gz"]).expect(0).stdout;
    assert!(said.contains("config.json") && said.contains("read it before you send it"), "{said}");
    let before = fs::read(world.path("help.tar.gz")).unwrap();
    world.reeve(&["doctor", "--export", "help.tar.gz"]).expect(2).says("give another name");
    world.reeve(&["doctor", "--export", "absent/help.tar.gz"]).expect(2).says("cannot write absent/help.tar.gz");
    assert_eq!(fs::read(world.path("help.tar.gz")).unwrap(), before);
    assert_eq!(world.shell("stat -c '%a %n' $(ls -A)").stdout, "600 help.tar.gz\n");
}
