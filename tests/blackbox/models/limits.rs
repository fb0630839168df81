//! What a run costs, and the limits on that.

use scripted_model::{Protocol, Reply};
use serde_json::json;

use super::{answering, list, with};
use crate::world::{Run, World};

#[test]
fn cost_counts_each_kind_of_token_at_its_price() {
    // 35 fresh, 40 read from the cache, 25 written to it, and 10 of output.
    for (settings, cost) in [
        ("price={input=1000, output=10000}", json!(0.2)),
        ("price={input=1000, output=10000, cached=100, cache_write=2000}", json!(0.189)),
        ("price={input=1000, output=10000, long={above=99, input=2, output=1.5}}", json!(0.35)),
        ("price={input=1000, output=10000, long={above=100, input=2, output=1.5}}", json!(0.2)),
        ("vision=true", json!(null)),
    ] {
        let mut world = World::speaking(Protocol::Anthropic);
        world.script([Reply::text("Done.")]);
        let run = Run::of(world.task(&["--json"]).args(with([&*format!("models.model.{settings}")]))).expect(0);
        assert_eq!(run.result()["cost"], cost, "{settings}");
    }
}

#[test]
fn the_catalogues_price_is_for_its_own_vendor_and_tier() {
    let world = answering();
    let run = |setting| {
        Run::of(
            world
                .task(&["-m", "test/claude-sonnet-4-6-20260101"])
                .args(with(["type=anthropic"].into_iter().chain(setting))),
        )
        .expect(0)
    };
    run(vec!["preset=anthropic"]).says("cost: $0.0004, for 100 tokens in (40 cached) and 10 out");
    assert_eq!(run(vec![]).stderr, "");
    assert_eq!(run(vec!["preset=anthropic", "service_tier=priority"]).stderr, "");
}

#[test]
fn tokens_or_cost_end_a_run_with_every_call_answered() {
    let price = "--config=providers.test.models.model.price={input=1000, output=10000}";
    for (flag, limit) in [("--max-tokens=220", "tokens"), ("--max-cost=0.21", "cost")] {
        let world = World::playing([list(), list(), Reply::text("So far."), Reply::text("Done.")]);
        let run = world.run(&["--json", flag, price]).expect(3).says(&format!("--max-{limit} was reached"));
        assert_eq!(
            (&run.result()["limit"], &run.result()["cost"], run.events_of("tool_result").len()),
            (&json!(limit), &json!(0.6), 2)
        );
        assert_eq!(world.run(&["--continue", "--max-tokens=1"]).expect(0).stdout, "Done.\n");
    }
}

#[test]
fn a_limit_holds_or_the_run_does_not_start() {
    let call = json!({"choices": [{"message": {"tool_calls": [{"id": "a", "function": {"name": "file_list"}}]}}]});
    let world = World::playing([Reply::raw(200, [call.to_string()])]);
    world.run(&["--max-cost=1"]).expect(2).says("providers.test.models.\"model\".price = ");
    world.run(&["-c", "providers.test.models.model.price={input=-1, output=1}"]).expect(2).says("from 0 up");
    world
        .run(&["-c", "providers.test.models.model.price={input=1, output=1, cache=1}"])
        .expect(2)
        .says("unknown field `cache`");
    assert!(world.server.requests().is_empty());
    world.run(&["--max-tokens=500"]).expect(3).says("reports no usage, so limits go by an estimate");
}
