//! The providers that need no configuration. Their own addresses are only ever printed.

use std::fs;

use scripted_model::Reply;
use serde_json::json;

use super::answering;
use crate::world::{KEY, Run, World};

#[test]
fn each_has_its_address_its_variable_and_its_deviations() {
    let bearer = "authorization";
    for (model, address, variable, path, header, expected) in [
        (
            "openai/m",
            "https://api.openai.com/v1",
            "OPENAI_API_KEY",
            "/v1/responses",
            bearer,
            json!({"/reasoning/effort": "low"}),
        ),
        (
            "anthropic/m",
            "https://api.anthropic.com/v1",
            "ANTHROPIC_API_KEY",
            "/v1/messages",
            "x-api-key",
            json!({"/max_tokens": 99}),
        ),
        (
            "gemini/m",
            "https://generativelanguage.googleapis.com/v1beta",
            "GEMINI_API_KEY",
            "/v1beta/models/m:streamGenerateContent?alt=sse",
            "x-goog-api-key",
            json!({}),
        ),
        (
            "openrouter/anthropic/m",
            "https://openrouter.ai/api/v1",
            "OPENROUTER_API_KEY",
            "/api/v1/chat/completions",
            bearer,
            json!({"/reasoning/effort": "low", "/messages/2/content/0/cache_control/type": "ephemeral"}),
        ),
        (
            "deepseek/m",
            "https://api.deepseek.com/v1",
            "DEEPSEEK_API_KEY",
            "/v1/chat/completions",
            bearer,
            json!({"/thinking/type": "enabled"}),
        ),
        (
            "groq/m",
            "https://api.groq.com/openai/v1",
            "GROQ_API_KEY",
            "/openai/v1/chat/completions",
            bearer,
            json!({"/max_completion_tokens": 99}),
        ),
        (
            "mistral/m",
            "https://api.mistral.ai/v1",
            "MISTRAL_API_KEY",
            "/v1/chat/completions",
            bearer,
            json!({"/max_tokens": 99, "/stream_options": null}),
        ),
        (
            "xai/m",
            "https://api.x.ai/v1",
            "XAI_API_KEY",
            "/v1/chat/completions",
            bearer,
            json!({"/reasoning_effort": "low"}),
        ),
        (
            "azure/m",
            "",
            "AZURE_OPENAI_API_KEY",
            "/openai/v1/chat/completions",
            "api-key",
            json!({"/max_completion_tokens": 99}),
        ),
        ("azure/gpt-5.6", "", "AZURE_OPENAI_API_KEY", "/openai/v1/responses", "api-key", json!({"/model": "gpt-5.6"})),
        (
            "ollama/m:7b",
            "http://127.0.0.1:11434/v1",
            "OLLAMA_API_KEY",
            "/v1/chat/completions",
            bearer,
            json!({"/model": "m:7b"}),
        ),
        (
            "llamacpp/m",
            "http://127.0.0.1:8080/v1",
            "LLAMA_API_KEY",
            "/v1/chat/completions",
            bearer,
            json!({"/max_tokens": 99}),
        ),
        (
            "vllm/m",
            "http://127.0.0.1:8000/v1",
            "VLLM_API_KEY",
            "/v1/chat/completions",
            bearer,
            json!({"/max_tokens": 99}),
        ),
    ] {
        let (world, provider) = (answering(), format!("providers.{}", model.split('/').next().unwrap()));
        let mut get = world.command(&["config", "get", &format!("{provider}.base_url")]);
        assert_eq!(Run::of(get.env_remove("OLLAMA_HOST")).stdout.trim(), address);
        let settings =
            [format!("base_url=http://127.0.0.1:{}/", world.server.port()), "models.'*'.max_output_tokens=99".into()];
        let mut task = world.task(&["-m", model, "--reasoning-effort", "low"]);
        Run::of(task.args(settings.map(|setting| format!("--config={provider}.{setting}"))).env(variable, KEY))
            .expect(0);
        let request = world.last_request();
        assert_eq!(
            (&*request.path, request.header(header).map(|value| value.trim_start_matches("Bearer "))),
            (path, Some(KEY))
        );
        assert_eq!(request.header(bearer).is_some(), header == bearer);
        for (pointer, value) in expected.as_object().unwrap() {
            assert_eq!(request.json().pointer(pointer).unwrap_or_default(), value, "{model}: {pointer}");
        }
    }
}

fn unconfigured() -> World {
    let world = answering();
    fs::remove_dir_all(world.home("")).unwrap();
    world
}

#[test]
fn an_exported_key_is_all_that_it_takes() {
    let mut world = unconfigured();
    world.set("ANTHROPIC_BASE_URL", format!("http://127.0.0.1:{}", world.server.port()));
    world.set("ANTHROPIC_API_KEY", KEY);
    for (flags, model) in [
        (&["-m", "anthropic/any"][..], "any"),
        (&["-m", "claude-opus-9"], "claude-opus-9"),
        (&["-m", "anthropic"], "claude-sonnet-5-5"),
        (&[], "claude-sonnet-5-5"),
    ] {
        let run = world.run(flags).expect(0);
        assert_eq!((world.last_request().model(), world.last_request().header("x-api-key")), (model, Some(KEY)));
        assert_eq!(run.stderr.contains("is used, as ANTHROPIC_API_KEY is set"), flags.is_empty());
    }
    assert!(!world.home("config.toml").exists());
}

#[test]
fn a_running_ollama_is_all_that_it_takes() {
    let world = unconfigured();
    world.run(&[]).expect(2).says("Start Ollama and pull a model, or export one of ANTHROPIC_API_KEY, OPENAI_API_KEY");
    world.server.list(&["nomic-embed-text", "bge-m3", "coder:7b", "other"]);
    world.run(&[]).expect(0).says("ollama/coder:7b is used").says("OLLAMA_CONTEXT_LENGTH");
    assert_eq!(world.last_request().model(), "coder:7b");
}

#[test]
fn no_guess_goes_past_a_configured_provider_or_the_policy() {
    let mut world = unconfigured();
    world.server.list(&["coder"]);
    world.set("OPENAI_BASE_URL", world.server.base_url());
    world.set("OPENAI_API_KEY", KEY);
    world
        .run(&["-c", &format!("providers.corp.base_url={}", world.server.base_url())])
        .expect(2)
        .says("pass -m corp/MODEL");
    world.write("policy.toml", "providers = ['https://llm.corp.example']");
    world.run(&["--policy", "policy.toml"]).expect(2).says("the provider at http://127.0.0.1");
    assert!(world.server.timings().is_empty());
}

#[test]
fn what_a_preset_lacks_is_named() {
    let world = World::playing([Reply::text("Done.")]);
    // `doctor` makes no request, so nothing could reach the vendors even if this broke.
    for (model, lack) in [
        ("xai/m", "needs the variable XAI_API_KEY; export it"),
        ("azure/m", "needs the variable AZURE_OPENAI_ENDPOINT"),
    ] {
        crate::world::assert_contains(
            &world.reeve(&["doctor", "-c", &format!("model={model}")]).expect(1).stdout,
            lack,
        );
    }
    world.run(&["-c", "providers.test.preset=azure"]).expect(0);
    assert_eq!(world.last_request().header("api-key"), Some(KEY));
    world.run(&["-c", "providers.test.preset=azur"]).expect(2).says("is `azur`; use one of anthropic");
}

#[test]
fn a_guess_goes_by_keys_and_hides_no_fault_in_one() {
    let mut world = unconfigured();
    world.server.list(&["coder"]);
    world.set("ANTHROPIC_BASE_URL", world.server.base_url());
    world.run(&["-c", "providers.groq.max_retries=1"]).expect(0).says("ollama/coder is used");
    Run::of(world.task(&[]).env("ANTHROPIC_API_KEY", "“pasted”")).expect(2).says("copy it again");
    let shown = world.reeve(&["config", "get", "providers.anthropic.base_url"]).says("from ANTHROPIC_BASE_URL");
    assert_eq!(shown.stdout.trim(), world.server.base_url());
}

#[test]
fn another_spelling_of_a_preset_has_the_users_settings() {
    let world = World::new();
    let url = world.server.base_url();
    let report =
        world.reeve(&["doctor", "-m", "llama.cpp/m", "-c", &format!("providers.llamacpp.base_url={url}")]).stdout;
    crate::world::assert_contains(&report, &format!("llamacpp/m at {url}"));
}

#[test]
fn an_option_that_the_plugin_does_not_take_is_reported() {
    let options =
        ["--config=providers.test.options.stream_usge=false", "--config=providers.test.options.cache_markers=no"];
    answering()
        .run(&options)
        .expect(0)
        .says("did you mean `stream_usage`?")
        .says("takes a value such as false, and not \"no\"");
}
