//! `init`, `config`, `models`, `doctor` and `completion`.

use std::fs;

use scripted_model::{Protocol, Reply};
use serde_json::{Value, json};

use crate::world::{KEY, Run, World, assert_contains};

fn file(world: &World) -> String {
    fs::read_to_string(world.home("config.toml")).unwrap()
}

fn json(run: Run) -> Value {
    serde_json::from_str(&run.stdout).unwrap()
}

#[test]
fn init_writes_a_file_that_works_and_never_loses_one() {
    let world = World::playing([Reply::text("Done.")]);
    fs::remove_dir_all(world.home("")).unwrap();
    world.server.list(&["coder"]);
    assert_contains(&world.reeve(&["init"]).expect(0).stdout, "The model is ollama/coder, as its server is running");
    assert_eq!(world.run(&[]).expect(0).stderr, "");

    fs::write(world.home("config.toml"), "broken [").unwrap();
    assert_contains(&world.reeve(&["init"]).expect(0).stdout, "left as it is");
    world.reeve(&["init", "--force", "-m", "nowhere/m"]).expect(2).says(".reeve/config.toml");
    assert_eq!(file(&world), "broken [");
    world.server.list(&[]);
    assert_contains(&world.reeve(&["init", "--force"]).expect(0).stdout, "No model was found");
    world.reeve(&["init", "--force", "-m", "claude-opus-5-5"]).expect(0);
    assert_contains(&file(&world), "\nmodel = \"anthropic/claude-opus-5-5\"\n");
    assert_eq!(
        world.shell("cd ~/.reeve; cat *.bak; stat -c ' %a' . config.toml *.bak2").stdout,
        "broken [ 700\n 600\n 600\n"
    );

    // Every example in it is right, and stays so when a table is added.
    world.reeve(&["config", "set", "providers.ollama.models.qwen3:8b.vision", "false"]).expect(0);
    world.shell("sed -i -E 's/^# ([a-z_]+ = |\\[)/\\1/' ~/.reeve/config.toml").expect(0);
    assert_eq!(world.reeve(&["config", "list"]).expect(0).stderr, "");
}

#[test]
fn set_and_unset_change_just_their_key() {
    let world = World::new();
    let before = "# Mine.\nmodel = 'a/b'  # why\n\n# Above.\napproval = 'ask' # beside\n\n[providers.a] # local\nheaders = { x = '1', y = '2' }\n";
    let after = "# Mine.\nmodel = \"a/c\"  # why\n\n# Above.\n# beside\nfallback_models = [\"a/d\"]\n";
    fs::write(world.outside("real.toml"), before).unwrap();
    world.shell("ln -sf $PWD/../outside/real.toml ~/.reeve/config.toml").expect(0);
    for command in [
        &["set", "model", "a/c"][..],
        &["set", "fallback_models", "a/d"],
        &["unset", "approval"],
        &["unset", "providers.a.headers.x"],
        &["set", "providers.a.headers.z", "3"],
        &["set", "providers.a.api_key", "${A_KEY}"],
        &["set", "providers.a.models.'m-1.5'.price.input", "1"],
        &["set", "providers.a.models.'m-1.5'.price.output", "2.5"],
    ] {
        assert_eq!(world.reeve(&[&["config"], command].concat()).expect(0).stderr, "");
    }
    assert!(file(&world).starts_with(after) && file(&world).contains("[providers.a] # local\n"), "{}", file(&world));
    assert!(world.home("config.toml").is_symlink());
    let listed = json(world.reeve(&["config", "get", "providers", "--json"]).expect(0));
    let pairs: Vec<String> = listed
        .as_array()
        .unwrap()
        .iter()
        .map(|setting| format!("{}={}", setting["key"].as_str().unwrap(), setting["value"]))
        .collect();
    let expected = [
        "api_key=\"${A_KEY}\"",
        "headers.y=\"2\"",
        "headers.z=\"3\"",
        "models.\"m-1.5\".price.input=1",
        "models.\"m-1.5\".price.output=2.5",
    ];
    assert_eq!(pairs, expected.map(|pair| format!("providers.a.{pair}")));
}

#[test]
fn set_keeps_the_encoding_and_mends_a_file_that_cannot_be_used() {
    let world = World::new();
    let savings: [fn(&str) -> Vec<u8>; 2] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for save in savings {
        fs::write(world.home("config.toml"), save("# é\napproval = 5\n")).unwrap();
        world.reeve(&["config", "set", "approval", "auto"]).expect(0);
        assert_eq!(fs::read(world.home("config.toml")).unwrap(), save("# é\napproval = \"auto\"\n"));
    }
}

#[test]
fn set_refuses_secrets_and_mistakes() {
    let world = World::new();
    world.reeve(&["config", "set", "rules.deny", "run:a"]).expect(0);
    let before = file(&world);
    for (key, value, problem) in [
        ("rules.deny", "run:b", "is a list already"),
        ("fallback_models", "a/b,c/d", "invalid type"),
        ("providers.a.base_url", "localhost:1234", "must be the server's URL"),
        ("providers.a.preset", "olama", "use one of"),
        ("providers.a.headers.authorization", &format!("Bearer${{E}}{KEY}"), "looks like a secret"),
        ("providers.a.api_key", KEY, "looks like a secret"),
        ("providers.a.api_key", &format!("${{A:-{KEY}}}"), "looks like a secret"),
        ("providers.a", &format!("{{ api_key = '{KEY}' }}"), "looks like a secret"),
        ("providers.a.headers.Authorization", "Bearer abc", "looks like a secret"),
        ("providers.a.base_url", "https://me:word@host.example", "looks like a secret"),
        ("providers.a.base_url", "https://host.example/v1?key=abc", "looks like a secret"),
        ("providers.a.apikey", KEY, "did you mean `api_key`?"),
        ("modle", "a/b", "did you mean `model`?"),
        ("providers.a.max_retries", "many", "invalid type"),
        ("rules.deny", "fly", "not a capability"),
        ("a b", "c", "is not a key"),
    ] {
        assert!(!world.reeve(&["config", "set", key, value]).expect(2).says(problem).stderr.contains(KEY));
    }
    assert_eq!(file(&world), before);
}

#[test]
fn each_value_is_shown_with_its_source_and_without_secrets() {
    let mut world = World::new();
    world.configure(&format!("rules.deny = ['run:a']\nproviders.other.api_key = '{KEY}'\napikey = 'misplaced'"));
    world.write(".reeve/config.toml", "rules.deny = ['run:b']\napproval = 'allow'");
    world.set("REEVE_MODEL", "test/variable");
    let own = world.reeve(&["config", "path"]).expect(0).stdout.trim().to_owned();
    let listed = json(world.reeve(&["config", "list", "--json", "-c", "providers.test.stream=false"]));
    for (key, value, source) in [
        ("approval", json!("ask"), "default"),
        ("apikey", json!("[key]"), &own),
        ("model", json!("test/variable"), "REEVE_MODEL"),
        ("providers.other.api_key", json!("[key]"), &own),
        ("providers.test.stream", json!(false), "-c providers.test.stream"),
        ("rules.deny", json!(["run:a"]), &own),
        ("rules.deny", json!(["run:b"]), world.path(".reeve/config.toml").to_str().unwrap()),
    ] {
        assert!(
            listed.as_array().unwrap().contains(&json!({"key": key, "value": value, "source": source})),
            "{key} in {listed}"
        );
    }
    assert_eq!(world.reeve(&["config", "get", "model"]).expect(0).says("from REEVE_MODEL").stdout, "test/variable\n");
    world.reeve(&["config", "get", "compact_model"]).expect(1).says("is not set");
    world.reeve(&["config", "get", "compact_modle"]).expect(2).says("did you mean `compact_model`?");
}

#[test]
fn models_lists_what_is_known_and_asks_a_server_only_by_name() {
    let world = World::new();
    let listed = world.reeve(&["models", "-c", "compact_model=gpt-5.5"]).expect(0).stdout;
    let rows: Vec<String> = listed.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(rows[1], "test/model model");
    assert!(
        rows.contains(&"openai/gpt-5.5 1050k 5, 30 compact_model, needs the variable OPENAI_API_KEY".into()),
        "{listed}"
    );
    assert!(world.server.timings().is_empty());
    for protocol in Protocol::ALL {
        let world = World::speaking(protocol);
        world.server.list(&["b", "a\x1b[2J"]);
        let models = &json(world.reeve(&["models", "test", "--json"]).expect(0))[0]["models"];
        assert_eq!([&models[0]["name"], &models[1]["name"]], ["test/a", "test/b"]);
    }
}

#[test]
fn doctor_gives_the_fix_for_each_failure() {
    let world = World::new();
    world.server.list(&["model"]);
    let well = world.reeve(&["doctor", "--online"]).expect(0).stdout;
    assert_contains(&well, "with the key from providers.test.api_key; the server has it");
    world.write("file", "");
    for (script, code, name, status, fix) in [
        ("$0 doctor --json -c modle=a", 0, "configuration", "warning", "did you mean `model`?"),
        ("$0 doctor --json -c approval=5", 1, "configuration", "failed", "reeve init --force"),
        ("TEST_KEY= $0 doctor --json", 1, "model", "failed", "needs the variable TEST_KEY; export it"),
        (
            "$0 doctor --json -c compact_model=nowhere/m",
            0,
            "compact_model",
            "warning",
            "there is no provider `nowhere`",
        ),
        (
            "$0 doctor --json -c fallback_models=vllm/m -c 'providers.vllm.token_command=[\"false\"]'",
            0,
            "fallback_models",
            "warning",
            "Run it yourself",
        ),
        ("PATH=/nowhere $0 doctor --json", 0, "git", "warning", "install it"),
        ("REEVE_CACHE_DIR=file/cache $0 doctor --json", 0, "cache", "warning", "set REEVE_CACHE_DIR"),
        ("chmod 755 ~/.reeve; $0 doctor --json", 0, "home", "warning", "chmod 700"),
        (
            "yes | head -c 9999 > ~/.reeve/reeve.db; rm -f ~/.reeve/*.db-*; $0 doctor --json",
            1,
            "database",
            "failed",
            "move it out",
        ),
    ] {
        let report = json(world.shell(script).expect(code));
        let check = report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap();
        assert_eq!(check["status"], status, "{script}");
        assert_contains(check["detail"].as_str().unwrap(), fix);
    }
    assert!(!well.contains(KEY) && world.server.timings().len() == 1);
}

#[test]
fn completion_completes() {
    let script = "source <($0 completion bash); COMP_WORDS=(reeve run --max-c) COMP_CWORD=2; _reeve reeve --max-c run; echo $COMPREPLY";
    assert_eq!(World::new().shell(script).expect(0).stdout, "--max-cost\n");
}
