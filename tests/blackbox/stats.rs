//! `inspect stats`.

use scripted_model::Reply;
use serde_json::{Value, json};

use crate::agents::{MAIN, agent, then};
use crate::call::{read, steps};
use crate::trace::overloaded;
use crate::world::{World, assert_contains};

const PRICE: &str = "providers.test.models.model.price={input=1000, output=0}";
const DAY_MS: i64 = 24 * 60 * 60 * 1000;

fn stats(world: &World, flags: &[&str]) -> Value {
    world.inspected(&[&["stats", "--json"], flags].concat()).parse().unwrap()
}

fn pick(group: &Value, fields: &[&str]) -> Value {
    fields.iter().map(|field| group[field].clone()).collect()
}

#[test]
fn nothing_is_counted_twice_and_an_unknown_cost_is_not_zero() {
    let mut world = World::new();
    assert_eq!(pick(&stats(&world, &[])["total"], &["requests", "cost", "latency_ms"]), json!([0, null, null]));
    let main = [vec![overloaded()], then([agent("explore", "Look.")], "Done."), vec![Reply::text("Again.")]].concat();
    world.cast([(MAIN, main), ("Look.", then([read("missing")], "Nothing."))]);
    world.run(&["-c", PRICE, "--session-id", "s"]).expect(0);
    // The fork does not copy these, so its own entries take their numbers.
    for title in ["a", "b", "c", "d", "e", "f"] {
        world.reeve(&["session", "rename", "s", title]).expect(0);
    }
    let fork = world.reeve(&["session", "fork", "s"]).expect(0).stdout;
    world.run(&["--resume", fork.trim(), "-m", "test/free"]).expect(0);
    world.reeve(&["session", "archive", "s"]).expect(0);

    let (all, fields) =
        (stats(&world, &[]), ["requests", "failed_requests", "input", "cache_share", "cost", "unpriced_requests"]);
    assert_eq!(pick(&all, &["sessions", "turns"]), json!([2, 2]));
    assert_eq!(all["total"]["requests"], world.server.requests().len());
    assert_eq!(pick(&all["total"], &fields), json!([6, 1, 500, 0.4, 0.4, 1]));
    assert_eq!(pick(&all["by_model"]["test/model"], &fields), json!([5, 1, 400, 0.4, 0.4, 0]));
    assert_eq!(pick(&all["by_model"]["test/free"], &fields), json!([1, 0, 100, 0.4, null, 1]));
    assert_eq!(pick(&all["by_tool"]["file_read"], &["calls", "failed_calls"]), json!([1, 1]));
    assert_eq!(
        [stats(&world, &["s"]), stats(&world, &[fork.trim()])].map(|one| one["total"]["requests"].clone()),
        [5, 1]
    );

    let text = world.inspected(&["stats"]);
    assert!(text.lines().any(|line| line.starts_with("test/free") && line.ends_with(" -")), "{text}");
    assert_contains(&text, "$0.4000+");
    assert_contains(&text, "The cost of 1 request is unknown");
}

#[test]
fn days_are_local_and_a_period_or_a_workspace_narrows_the_count() {
    let mut world = World::playing([steps([]), steps([]), steps([])].concat());
    world.run(&[]).expect(0);
    world.backdate_entries("true", 10 * DAY_MS);
    world.run(&["--continue"]).expect(0);
    let elsewhere = world.outside("").display().to_string();
    world.run(&["-w", &elsewhere]).expect(0);

    let requests = |flags: &[&str]| stats(&world, flags)["total"]["requests"].clone();
    let narrowed = [&[][..], &["--since", "3d"], &["--until", "3d"], &["-w", "."], &["-w", ".", "--since", "3d"]];
    assert_eq!(narrowed.map(requests), [3, 2, 1, 2, 1]);
    world.reeve(&["inspect", "stats", "--since", "1d", "--until", "2d"]).expect(2).says("must be earlier");
    world.reeve(&["inspect", "stats", "nothing"]).expect(4);

    world.database().execute("UPDATE entries SET time_ms = ?1", [DAY_MS - 1]).unwrap();
    for (zone, day) in [("UTC0", "1970-01-01"), ("JST-9", "1970-01-02")] {
        world.set("TZ", zone);
        assert_eq!(stats(&world, &[])["by_day"][day]["requests"], 3);
    }
}

#[test]
fn percentiles_are_by_rank_and_a_damaged_entry_is_named() {
    let world = World::playing(steps([("tool_call", json!({"name": "session_search", "arguments": {"query": "x"}}))]));
    world.run(&["--session-id", "s"]).expect(0);
    let more = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION SELECT n + 1 FROM numbers WHERE n < 100)
        INSERT INTO entries (session, seq, time_ms, kind, version, origin, json)
        SELECT 1, 100 + n, 0, 'assistant', 1, 'model', json_object('model', 'x/y', 'parts', json_array(), 'stop', 'end',
            'timing', json_object('start_ms', 0, 'duration_ms', n * 13, 'first_token_ms', n)) FROM numbers;
        INSERT INTO entries (session, seq, time_ms, kind, version, origin, json) VALUES (1, 300, 0, 'assistant', 1, 'model', '{')";
    world.database().execute_batch(more).unwrap();

    let all: Value = world.reeve(&["inspect", "stats", "--json"]).expect(0).says("entry 300").stdout.parse().unwrap();
    let expected = json!([{"median": 650, "p95": 1240}, {"median": 50, "p95": 95}]);
    assert_eq!(pick(&all["by_model"]["x/y"], &["latency_ms", "first_token_ms"]), expected);
    assert_eq!(Vec::from_iter(all["by_tool"].as_object().unwrap().keys()), ["session_search"], "not the proxy");
    assert!(all["by_model"]["test/model"]["first_token_ms"]["median"].is_u64());
}
