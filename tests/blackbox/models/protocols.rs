//! The four protocols, against a server that refuses what the real ones do.

use rustix::process::Signal;
use scripted_model::{Protocol, Reply};
use serde_json::{Value, json};

use super::{list, png, with};
use crate::call::{exec, read};
use crate::world::{KEY, Run, Sleep, World, assert_contains};

/// The four, and those whose presets deviate most.
const VENDORS: [&str; 7] = [
    "vllm/model",
    "openai/gpt-6-luna",
    "anthropic/claude-opus-5-5",
    "gemini/gemini-4-carbon",
    "gemini/gemini-2.5-pro",
    "mistral/mistral-small-latest",
    "deepseek/deepseek-flash",
];

fn task(world: &World, model: &str) -> std::process::Command {
    let url = format!("providers.{}.base_url={}", model.split('/').next().unwrap(), world.server.base_url());
    world.task(&["--session-id", "one", "-m", model, "-c", &url])
}

#[test]
fn a_session_moves_between_every_pair_of_vendors() {
    for first in VENDORS {
        let (mut world, sleep) = (World::new(), Sleep::new());
        world.write("shot.png", png(1));
        world.write("attached.png", png(2));
        let calls = [
            read("shot.png"),
            read("missing"),
            ("no such tool", json!({})),
            exec(&sleep.to_string()),
            read("shot.png"),
        ];
        world.script([Reply::calls(calls).saying("Looking.").thinking("private to the first")]);
        let child = task(&world, first).args(["-i", "attached.png"]).spawn().unwrap();
        sleep.wait_for_start();
        Run::after_signal(child, Signal::INT).expect(130);
        world.shell("cp -r ~/.reeve ../outside/interrupted").expect(0);

        for second in VENDORS.into_iter().filter(|second| *second != first) {
            world.shell("rm -r ~/.reeve && cp -r ../outside/interrupted ~/.reeve").expect(0);
            let more = Reply::calls([read("shot.png"), read("missing")]).thinking("private to the second");
            world.script([more, Reply::text("Second.").thinking("private to the second"), Reply::text("First.")]);
            assert_eq!(Run::of(&mut task(&world, second)).expect(0).stdout, "Second.\n", "{first} to {second}");
            assert_eq!(Run::of(&mut task(&world, first)).expect(0).stdout, "First.\n", "{second} back to {first}");
            let [taken_over, _, back] = &world.server.requests()[..] else {
                panic!("{first} to {second} took retries")
            };
            assert_eq!([taken_over, back].map(|request| request.body.matches("iVBORw0K").count()), [2, 3]);
            assert!(taken_over.body.contains("Looking.") && taken_over.body.contains("was interrupted"));
            assert!(!taken_over.body.contains("private to") && !taken_over.body.contains("signed:"));
            assert!(!back.body.contains("private to the second") && back.body.contains("Second."));
        }
    }
}

#[test]
fn each_runs_parallel_calls_and_sends_reasoning_back_with_or_without_a_stream() {
    for (protocol, (header, key), echo) in [
        (Protocol::Chat, ("authorization", format!("Bearer {KEY}")), r#""content":"Looking.""#),
        (Protocol::Responses, ("authorization", format!("Bearer {KEY}")), r#""phase":"commentary""#),
        (Protocol::Anthropic, ("x-api-key", KEY.into()), r#""signature":"signed:model:3""#),
        (Protocol::Gemini, ("x-goog-api-key", KEY.into()), r#""thoughtSignature":"signed:model:0""#),
    ] {
        for stream in ["stream=true", "stream=false"] {
            let mut world = World::speaking(protocol);
            world.write("a", "first");
            world.write("b", "second");
            world.script([
                Reply::calls([read("a"), read("b")]).saying("Looking.").thinking("Hm."),
                Reply::text("Done."),
            ]);
            let run = Run::of(world.task(&["--json"]).args(with([stream]))).expect(0);
            assert_eq!(
                (&run.result()["text"], &run.result()["usage"]),
                (&json!("Done."), &json!({"input": 200, "cached": 80, "output": 20}))
            );
            assert_eq!(run.events_of("reasoning")[0]["text"], "Hm.");
            let request = world.last_request();
            assert_eq!(request.header(header), Some(&*key));
            assert_eq!(request.json()["stream"] == true || request.path.ends_with("alt=sse"), stream == "stream=true");
            [r"1\tfirst", r"1\tsecond", echo].into_iter().for_each(|expected| assert_contains(&request.body, expected));
            assert_eq!(request.body.contains("signed:model"), protocol != Protocol::Chat);
        }
    }
}

#[test]
fn each_puts_the_settings_in_its_own_words() {
    use Protocol::{Anthropic, Chat, Gemini, Responses};
    let thinking = "/generationConfig/thinkingConfig";
    let adaptive = json!({"type": "adaptive", "display": "summarized"});
    for (protocol, settings, expected) in [
        (
            Chat,
            "",
            json!({"/reasoning_effort": null, "/prompt_cache_key": null, "/parallel_tool_calls": null, "/max_tokens": null}),
        ),
        (
            Chat,
            "reasoning_effort='high', parallel_calls=false, service_tier='flex'",
            json!({"/reasoning_effort": "high", "/parallel_tool_calls": false, "/service_tier": "flex"}),
        ),
        (
            Chat,
            "reasoning_effort='high', thinking=false, model_id='real'",
            json!({"/reasoning_effort": null, "/model": "real"}),
        ),
        (Responses, "", json!({"/store": false, "/reasoning": null, "/include": ["reasoning.encrypted_content"]})),
        (
            Responses,
            "reasoning_effort='max', max_output_tokens=99",
            json!({"/reasoning": {"effort": "max", "summary": "auto"}, "/max_output_tokens": 99}),
        ),
        (
            Responses,
            "thinking=false, parallel_calls=false, service_tier='flex'",
            json!({"/include": null, "/parallel_tool_calls": false, "/service_tier": "flex"}),
        ),
        (Anthropic, "", json!({"/thinking": null, "/max_tokens": 8192, "/system/0/cache_control/type": "ephemeral"})),
        (Anthropic, "reasoning_effort='minimal'", json!({"/thinking": adaptive, "/output_config/effort": "low"})),
        (
            Anthropic,
            "reasoning_effort='none', parallel_calls=false",
            json!({"/thinking/type": "disabled", "/tool_choice/disable_parallel_tool_use": true}),
        ),
        (
            Anthropic,
            "model_id='claude-opus-5-5', reasoning_effort='none'",
            json!({"/thinking": adaptive, "/output_config/effort": "low"}),
        ),
        (Anthropic, "thinking=9000", json!({"/thinking": {"type": "enabled", "budget_tokens": 6144}})),
        (Anthropic, "model_id='claude-opus-4-7'", json!({"/thinking": adaptive, "/max_tokens": 64000})),
        (
            Anthropic,
            "model_id='claude-haiku-4-5-20251001', reasoning_effort='low'",
            json!({"/thinking/budget_tokens": 2048, "/output_config": null}),
        ),
        (
            Gemini,
            "max_output_tokens=99, service_tier='flex'",
            json!({"/generationConfig": {"maxOutputTokens": 99}, "/serviceTier": "flex"}),
        ),
        (Gemini, "reasoning_effort='low'", json!({thinking: {"includeThoughts": true, "thinkingLevel": "low"}})),
        (
            Gemini,
            "model_id='gemini-2.5-pro', reasoning_effort='high'",
            json!({thinking: {"includeThoughts": true, "thinkingBudget": 16384}}),
        ),
    ] {
        let mut world = World::speaking(protocol);
        world.script([Reply::text("Done.")]);
        Run::of(world.task(&[]).args(with([&*format!("models.model={{{settings}}}")]))).expect(0);
        for (pointer, value) in expected.as_object().unwrap() {
            assert_eq!(
                world.last_request().json().pointer(pointer).unwrap_or_default(),
                value,
                "{protocol:?} {settings}: {pointer}"
            );
        }
    }
}

#[test]
fn the_flags_effort_beats_the_models_which_beats_the_general_one() {
    let world = super::answering();
    let flags = [
        "--config=reasoning_effort=low",
        "--config=providers.test.models.'*'.reasoning_effort=medium",
        "--reasoning-effort=high",
    ];
    for (count, expected) in [(1, "low"), (2, "medium"), (3, "high")] {
        world.run(&flags[..count]).expect(0);
        assert_eq!(world.last_request().json()["reasoning_effort"], expected);
    }
}

#[test]
fn anthropics_cache_is_marked_where_this_request_and_the_last_one_end() {
    let mut world = World::speaking(Protocol::Anthropic);
    world.script([list(), list(), list(), Reply::text("Done.")]);
    world.run(&[]).expect(0);
    let is_marked =
        |message: &Value| message["content"].as_array().unwrap().last().unwrap()["cache_control"].is_object();
    assert_eq!(
        world.last_request().messages().iter().map(is_marked).collect::<Vec<_>>(),
        [false, false, false, false, true, false, true]
    );
}

/// A resumed session encodes afresh what the run before it encoded step by step.
#[test]
fn a_request_only_appends_and_equals_a_fresh_encoding() {
    let mut random = fastrand::Rng::with_seed(5);
    for model in VENDORS.into_iter().chain(["openrouter/anthropic/claude"]).cycle().take(24) {
        let mut world = World::new();
        world.write("shot.png", png(1));
        world.write("a", "\"é\\\n");
        let mut reply = |_| {
            let calls: Vec<_> =
                (0..random.usize(1..4)).map(|_| read(["a", "shot.png", "missing"][random.usize(..3)])).collect();
            Reply::calls(calls).saying(["", " ", "So:\n"][random.usize(..3)]).thinking(["", "Hm."][random.usize(..2)])
        };
        world.script((0..4).map(&mut reply).chain([Reply::error(400, "no"), Reply::text("Done.")]));
        Run::of(&mut task(&world, model)).expect(1);
        Run::of(&mut task(&world, model)).expect(0);
        let bodies: Vec<String> = world
            .server
            .requests()
            .iter()
            .map(|request| request.body.replace(r#","cache_control":{"type":"ephemeral"}"#, ""))
            .collect();
        assert_eq!(bodies.len(), 6);
        assert!(bodies.windows(2).all(|pair| pair[1].starts_with(pair[0].trim_end_matches([']', '}']))), "{model}");
    }
}

#[test]
fn reasoning_that_is_no_longer_taken_is_dropped_for_good() {
    for protocol in [Protocol::Responses, Protocol::Anthropic, Protocol::Gemini] {
        let mut world = World::speaking(protocol);
        world.script([list().thinking("Hm."), Reply::text("One."), Reply::text("Two."), Reply::text("Three.")]);
        world.run(&[]).expect(0);
        // The name now stands for a model that did not sign it.
        let resume = || Run::of(world.task(&["--continue"]).args(with(["models.model.model_id=other"]))).expect(0);
        resume().says("its earlier reasoning is dropped");
        assert_eq!((resume().stderr.as_str(), world.server.requests().len()), ("", 5));
        assert!(!world.last_request().body.contains("signed:model"));
    }
}

#[test]
fn each_sorts_its_errors() {
    let anthropic = |status, kind: &str, message: &str| {
        Reply::raw(status, [json!({"type": "error", "error": {"type": kind, "message": message}}).to_string()])
    };
    let gemini = |status: u16, message: &str| {
        Reply::raw(
            status,
            [json!([{"error": {"code": status, "message": message, "details": [{"retryDelay": "0.01s"}]}}])
                .to_string()],
        )
    };
    let event = |data: Value| Reply::raw(200, [format!("data: {data}\n\n")]);
    let failed =
        |code: &str| event(json!({"type": "response.failed", "response": {"error": {"code": code, "message": "no"}}}));
    for (protocol, reply, requests, kind) in [
        (Protocol::Anthropic, anthropic(529, "overloaded_error", "busy"), 2, "provider"),
        (
            Protocol::Anthropic,
            anthropic(400, "invalid_request_error", "prompt is too long: 9 > 8"),
            1,
            "context_overflow",
        ),
        (Protocol::Anthropic, anthropic(401, "authentication_error", "no"), 1, "authentication"),
        (Protocol::Anthropic, event(json!({"type": "error", "error": {"type": "api_error"}})), 2, "provider"),
        (
            Protocol::Anthropic,
            event(json!({"type": "message_delta", "delta": {"stop_reason": "refusal"}})),
            1,
            "refusal",
        ),
        (Protocol::Gemini, gemini(429, "slow down"), 2, "provider"),
        (Protocol::Gemini, gemini(400, "API key not valid."), 1, "authentication"),
        (Protocol::Gemini, gemini(400, "The input token count (9) exceeds the maximum"), 1, "context_overflow"),
        (Protocol::Gemini, event(json!({"promptFeedback": {"blockReason": "SAFETY"}})), 1, "refusal"),
        (Protocol::Gemini, event(json!({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]})), 2, "provider"),
        (Protocol::Responses, failed("server_error"), 2, "provider"),
        (Protocol::Responses, failed("insufficient_quota"), 1, "provider"),
        (Protocol::Responses, failed("context_length_exceeded"), 1, "context_overflow"),
    ] {
        let mut world = World::speaking(protocol);
        world.script([reply.clone(), reply]);
        let run = Run::of(world.task(&["--json"]).args(with(["max_retries=1"]))).expect(1);
        assert_eq!(
            (&run.result()["error"]["kind"], world.server.requests().len()),
            (&json!(kind), requests),
            "{}",
            run.stderr
        );
    }
}
