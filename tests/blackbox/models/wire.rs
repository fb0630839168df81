//! What goes over the wire, and what a provider's component cannot do.

use scripted_model::Reply;
use serde_json::json;
use test_components::ROGUE_PROVIDER;

use crate::world::{KEY, World};

#[test]
fn the_first_request_is_plain_and_small() {
    let world = World::playing([Reply::text("Hello.")]);
    world
        .run(&[
            "--allow-write",
            "-m",
            "test/org/model-1.5",
            "-c",
            "providers.test.models.'org/model-1.5'.max_output_tokens=99",
        ])
        .expect(0);
    let (request, body) = (world.last_request(), world.last_request().json());
    assert_eq!(request.path, "/v1/chat/completions");
    assert_eq!(
        (&body["model"], &body["stream"], &body["max_tokens"]),
        (&json!("org/model-1.5"), &json!(true), &json!(99))
    );
    assert_eq!(body["stream_options"], json!({"include_usage": true}));
    assert_eq!(
        body["tools"][1]["function"]["parameters"]["required"],
        json!(["file_path", "old_string", "new_string"])
    );
    assert!(request.body.len() <= 9000, "{} bytes", request.body.len());
}

#[test]
fn a_base_url_may_end_in_a_slash_the_endpoint_or_a_query() {
    let world = World::playing([(); 3].map(|()| Reply::text("Hello.")));
    for (ending, query) in [("/", ""), ("/chat/completions", ""), ("?api-version=1", "?api-version=1")] {
        world.run(&["-c", &format!("providers.test.base_url={}{ending}", world.server.base_url())]).expect(0);
        assert_eq!(world.last_request().path, format!("/v1/chat/completions{query}"));
    }
}

#[test]
fn missing_and_repeated_call_ids_are_replaced() {
    let call =
        |id| json!({"tool_calls": [{"index": 0, "id": id, "function": {"name": "file_list", "arguments": "{}"}}]});
    let reply = Reply::deltas([call("same"), call("same"), call("")], "stop");
    let world = World::playing([reply.clone(), reply, Reply::text("Done.")]);
    // The server refuses a repeated or empty id.
    world.run(&[]).expect(0);
    assert_eq!(world.last_request().contents("tool").len(), 6);
}

#[test]
fn reasoning_goes_back_as_it_came_and_only_to_its_own_model() {
    let detail = |fields: serde_json::Value| json!({"reasoning_details": [fields]});
    let signed = json!({"index": 0, "id": "a", "function": {"name": "file_list"}, "extra_content": {"signature": "g"}});
    let deltas = [
        json!({"reasoning_content": "Let me "}),
        detail(json!({"type": "reasoning.text", "index": 0, "text": "lo"})),
        detail(json!({"type": "reasoning.text", "index": 0, "text": "ok.", "signature": "s"})),
        detail(json!({"type": "reasoning.encrypted", "index": 0, "data": "e"})),
        json!({"tool_calls": [signed]}),
    ];
    let unasked = Reply::deltas([json!({"reasoning": "Groq would refuse this.", "content": "Done."})], "stop");
    let world =
        World::playing([Reply::deltas(deltas, "tool_calls"), unasked, Reply::text("Same."), Reply::text("Other.")]);
    world.run(&[]).expect(0);
    world.run(&["--continue"]).expect(0);
    let call = json!({"id": "a", "type": "function", "function": {"name": "file_list", "arguments": "{}"}});
    let messages = world.last_request().messages();
    assert_eq!(messages[3]["reasoning_content"], "Let me look.");
    assert_eq!(
        messages[3]["reasoning_details"],
        json!([
            {"type": "reasoning.text", "index": 0, "text": "look.", "signature": "s"},
            {"type": "reasoning.encrypted", "index": 0, "data": "e"},
        ])
    );
    assert_eq!(messages[3]["tool_calls"][0]["extra_content"], json!({"signature": "g"}));
    assert_eq!(messages[5], json!({"role": "assistant", "content": "Done."}));

    world.run(&["--continue", "-m", "test/other"]).expect(0);
    assert_eq!(world.last_request().messages()[3], json!({"role": "assistant", "content": null, "tool_calls": [call]}));
}

fn rogue(world: &World, model: &str) -> crate::world::Run {
    world
        .run(&["--plugin", ROGUE_PROVIDER, "-c", "providers.test.type=rogue", "-m", &format!("test/{model}")])
        .expect(1)
}

#[test]
fn a_provider_cannot_redirect_a_request_or_bring_reeve_down() {
    let mut world = World::new();
    for (model, problem) in [
        ("path=/files", "its manifest does not list"),
        ("path=/chat/completions/../../admin", "its manifest does not list"),
        ("header=Host", "only Reeve may set"),
        ("header=X-Api-Key", "only Reeve may set"),
        ("header=bad name", "is not valid"),
        ("blob=00", "not in the conversation"),
        ("overcount", "more messages than it was given"),
        ("panic", "the provider gave up"),
    ] {
        rogue(&world, model).says(problem);
    }
    assert!(world.server.requests().is_empty());
    world.script([Reply::text("Anything.")]);
    rogue(&world, "flood").says("over the limit of 32 MiB");
}

#[test]
fn a_key_that_the_server_echoes_reaches_neither_component_nor_user_nor_disk() {
    let echo = Reply::error(401, &format!("wrong key {KEY}")).with_header("x-echo", KEY);
    let in_stream = Reply::raw(200, [format!("data: {}\n\n", json!({"error": {"message": KEY, "code": 401}}))]);
    let world = World::playing([echo, in_stream]);
    let shown: String = rogue(&world, "honest").stderr.chars().rev().collect();
    assert!(shown.contains("wrong key [key]") && shown.contains("x-echo") && !shown.contains(KEY), "{shown}");
    assert_eq!(world.last_request().header("x-api-key"), Some(KEY));

    let run = world.run(&["--json"]).expect(1).says("[key]");
    assert!(!run.stdout.contains(KEY) && !run.stderr.contains(KEY));
    world.shell("grep -r $TEST_KEY ~").expect(1);
}
