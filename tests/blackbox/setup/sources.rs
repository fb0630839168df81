//! Where settings come from.

use std::fs;

use scripted_model::Reply;

use crate::world::{KEY, Run, World};

fn world() -> World {
    World::playing(vec![Reply::text("Done."); 8])
}

#[test]
fn with_nothing_configured_it_prints_three_lines_that_work() {
    let world = world();
    fs::remove_dir_all(world.home("")).unwrap();
    let run =
        world.run(&[]).expect(2).says(&format!("Put these three lines in {}", world.home("config.toml").display()));
    let lines: Vec<&str> = run.stderr.lines().filter(|line| line.starts_with("  ")).collect();
    assert_eq!(lines.len(), 3);

    let config = lines.join("\n").replace("https://llm.example/v1", &world.server.base_url());
    assert!(!config.contains("https:"), "the test must reach its own server alone");
    fs::write(world.home("config.toml"), config).unwrap();
    Run::of(world.task(&[]).env("LLM_API_KEY", KEY)).expect(0);
    assert_eq!(world.last_request().header("authorization"), Some(format!("Bearer {KEY}").as_str()));
}

#[test]
fn flags_beat_variables_which_beat_the_env_file_and_the_config_file() {
    let world = world();
    let model_after = |script: &str| {
        world.shell(script).expect(0);
        world.last_request().json()["model"].clone()
    };
    world.shell("sed s,test/model,test/named, ~/.reeve/config.toml > ../outside/named.toml").expect(0);
    assert_eq!(model_after("$0 run go"), "model");
    assert_eq!(model_after("REEVE_CONFIG=../outside/named.toml $0 run go"), "named");
    assert_eq!(model_after("REEVE_CONFIG=missing $0 run go --config-file ../outside/named.toml"), "named");
    fs::write(world.home(".env"), "REEVE_MODEL=test/dotenv").unwrap();
    assert_eq!(model_after("$0 run go"), "dotenv");
    assert_eq!(model_after("REEVE_MODEL=test/variable $0 run go"), "variable");
    assert_eq!(model_after("REEVE_MODEL=test/variable $0 run go -c model=test/setting"), "setting");
    assert_eq!(model_after("$0 run go -m test/flag -c 'model=\"test/setting\"'"), "flag");
}

#[test]
fn variables_alone_are_enough() {
    let world = world();
    fs::remove_file(world.home("config.toml")).unwrap();
    let url = world.server.base_url();
    let variables = [
        ("REEVE_MODEL", "env/m"),
        ("REEVE_PROVIDERS__ENV__BASE_URL", &url),
        ("REEVE_PROVIDERS__ENV__MAX_RETRIES", "0"),
    ];
    Run::of(world.task(&[]).envs(variables)).expect(0);
    assert_eq!(world.last_request().header("authorization"), None);
    Run::of(world.task(&[]).envs(variables).env("REEVE_PROVIDERS__ENV__API_KEY", "12345")).expect(0);
    assert_eq!(world.last_request().header("authorization"), Some("Bearer 12345"));
}

#[test]
fn files_work_as_people_save_them() {
    let world = world();
    let config = fs::read_to_string(world.home("config.toml")).unwrap().replace("TEST_KEY", "FROM_FILE");
    let savings: [fn(&str) -> Vec<u8>; 4] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.replace('\n', "\r\n").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| [b"# caf\xe9\n", text.as_bytes()].concat(),
    ];
    for save in savings {
        fs::write(world.home("config.toml"), save(&config)).unwrap();
        fs::write(world.home(".env"), save("FROM_FILE=\"file-key\"\nOTHER=1\n")).unwrap();
        assert_eq!(world.run(&[]).expect(0).stderr, "");
        assert_eq!(world.last_request().header("authorization"), Some("Bearer file-key"));
    }
}

#[test]
fn a_mistake_is_named_with_its_place_and_its_fix() {
    let world = world();
    world.write("syntax.toml", format!("model = 'a/b'\napi_key = {KEY}\n"));
    world.write("type.toml", "[providers.a]\nmax_retries = 'many'\n");
    for (arguments, problem) in [
        ("--config-file syntax.toml", "syntax.toml:2:11: "),
        ("--config-file type.toml", "type.toml:2:15: invalid type"),
        ("--config-file missing.toml", "cannot read missing.toml"),
        ("-c nonsense", "-c takes KEY=VALUE"),
        ("-c providers.test.max_retries=-1", "-c providers.test.max_retries: invalid value"),
        ("-m bare", "as in test/bare"),
        ("-m other/model", "use one of test"),
        ("-c providers.test.type=smoke", "there are [openai-chat, openai-responses, anthropic, gemini]"),
        ("-c providers.test.base_url=localhost:80", "must be the server's URL"),
        ("-c 'providers.test.api_key=${UNSET}'", "needs the variable UNSET"),
        ("-c providers.test.api_key=“pasted”", "copy it again"),
    ] {
        let run = world.shell(&format!("$0 run go {arguments}")).expect(2).says(problem);
        assert!(!run.stderr.contains(KEY));
    }
}

#[test]
fn what_is_skipped_is_reported_and_the_run_goes_on() {
    let world = world();
    fs::write(world.home(".env"), format!("A=1\njust {KEY}\n")).unwrap();
    let run = world.run(&["-c", "providers.test.max_retrys=1", "-c", "providers.unused.api_key=${UNSET}"]).expect(0);
    let run =
        run.says("`providers.test.max_retrys` has no effect; did you mean `max_retries`?").says(".env:2: skipped");
    assert!(!run.stderr.contains(KEY));
}
