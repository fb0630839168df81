//! `--record` and `--replay`.

use std::fs;

use scripted_model::{Reply, Server};
use serde_json::Value;

use super::answering;
use crate::call::write;
use crate::world::{Run, World};

const TAPE: &str = "../outside/tape";

#[test]
fn a_run_plays_again_with_no_server_key_or_configuration() {
    let spare = Server::playing([Reply::calls([write("made", "by the model")]).thinking("Hm."), Reply::text("Done.")]);
    let busy = Reply::error(429, "busy").with_header("retry-after-ms", "5").with_header("x-account", "classified");
    let mut world = World::playing([busy, Reply::unfinished([]).saying("Lost").then_hang_up()]);
    world.configure(&format!(
        "fallback_models = ['spare/m']\nproviders.spare = {{ type = 'gemini', base_url = '{}', models.m.price = {{ input = 1, output = 2 }} }}",
        spare.base_url()
    ));
    // Ids are made afresh, and the address is no longer known.
    let story = |run: Run| -> Vec<Value> {
        let told = |event: Value| {
            ["type", "model", "text", "arguments", "delay_ms", "fallback", "usage", "cost"]
                .map(|key| event[key].clone())
                .into()
        };
        run.expect(0).events().into_iter().map(told).collect()
    };
    let flags = ["--json", "--allow-write", "--config=providers.test.max_retries=1", "--record", TAPE];
    let recorded = story(world.run(&flags));
    assert_eq!(world.read(&format!("{TAPE}/0004.request.json")), spare.requests()[1].body);
    world.shell(&format!("grep -r classified {TAPE}")).expect(1);
    world.run(&flags).expect(2).says("has a recording already");

    let elsewhere = World::new();
    fs::remove_dir_all(elsewhere.home("")).unwrap();
    assert_eq!(
        story(elsewhere.run(&["--json", "--allow-write", "--replay", world.path(TAPE).to_str().unwrap()])),
        recorded
    );
    assert_eq!(elsewhere.read("made"), "by the model");
    assert_eq!([&world.server, &spare, &elsewhere.server].map(|server| server.timings().len()), [2, 2, 0]);
}

#[test]
fn a_recording_that_cannot_be_played_says_why() {
    let mut world = answering();
    world.run(&["--replay", TAPE]).expect(2).says("has no recording");
    world.script([super::list(), super::list()]);
    world.run(&["--record", TAPE, "--max-steps", "1"]).expect(3);
    world.run(&["--replay", TAPE]).expect(1).says("no more replies from test/model");
    for (damage, code, problem) in [
        ("ln -sf ~/.reeve/config.toml 0001.response.txt", 1, "not a regular file"),
        ("sed -i 's/\"version\": 1/\"version\": 2/' 0001.json", 2, "a newer Reeve"),
        ("echo { > 0001.json", 2, "cannot replay"),
    ] {
        world.shell(&format!("cd {TAPE} && {damage}")).expect(0);
        world.run(&["--replay", TAPE]).expect(code).says(problem);
    }
}

/// The stored format. A release that fails here cannot play what an earlier one recorded.
#[test]
fn a_recording_of_the_first_version_plays() {
    let world = World::new();
    let model = r#"{"name":"a/b","id":"b","plugin":"openai-chat","max_retries":1,"context_window":null,"max_output_tokens":9,
        "stream":true,"thinking":{"budget":9},"reasoning_effort":"low","vision":true,"max_images":20,"parallel_calls":null,
        "service_tier":null,"price":{"input":1.0,"output":2.0},"options":"{}"}"#;
    let outcomes = [r#"null,"error":{"network":{"message":"lost","is_permanent":false}}"#, r#"200,"error":null"#];
    for (number, outcome) in (1..).zip(outcomes) {
        let exchange =
            format!(r#"{{"version":1,"model":{model},"path":"/p","headers":[["a","b"]],"status":{outcome}}}"#);
        world.write(&format!("tape/000{number}.json"), exchange);
    }
    world.write("tape/0002.response.txt", r#"{"choices":[{"message":{"content":"Played."}}]}"#);
    assert_eq!(world.reeve(&["run", "--replay", "tape"]).expect(0).says("retry: lost").stdout, "Played.\n");
}
