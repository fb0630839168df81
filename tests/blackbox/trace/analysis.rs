use scripted_model::Reply;
use serde_json::json;

use super::{brief, overloaded};
use crate::call::{exec, read, steps, write};
use crate::world::{World, assert_contains};

/// An answer with these counts.
fn counted(input: u64, cached: u64) -> Reply {
    let choice = json!({"index": 0, "delta": {"content": "Done."}, "finish_reason": "stop"});
    let usage =
        json!({"prompt_tokens": input, "completion_tokens": 1, "prompt_tokens_details": {"cached_tokens": cached}});
    Reply::raw(200, [format!("data: {}\n\ndata: [DONE]\n\n", json!({"choices": [choice], "usage": usage}))])
}

fn findings(world: &World, flags: &[&str], fields: &[&str]) -> Vec<String> {
    brief(world.traced("latest", &[&["--analyze"], flags].concat())["findings"].as_array().unwrap(), fields)
}

#[test]
fn going_round_and_failing_again_are_found_but_work_that_gets_somewhere_is_not() {
    let progress = ["1", "2", "3"].into_iter().flat_map(|text| [write("n", text), exec("cat n"), read("a")]);
    let mut world = World::playing(steps(progress.chain([read("x"), read("y"), read("a"), read("z")])));
    world.write("a", "a");
    world.write("b", "b");
    world.run(&["--allow-write"]).expect(0);
    assert_contains(&world.inspected(&["trace", "latest", "--analyze"]), "No loop, repeated failure or cache miss");

    let round = [read("a"), exec("echo took $(date +%N)ms")];
    let calls = [&round[..], &round, &round, &[read("x"), read("y"), read("z")]].concat();
    world.script([vec![overloaded(); 3], steps(calls)].concat());
    world.run(&["--continue", "--allow-write"]).expect(0);
    let found = findings(&world, &[], &["turn", "kind", "message"]);
    let expected = [
        "2 repeated_failure a request to test/model failed 3 times in a row",
        "2 loop the same call, with the same result, 3 times",
        "2 loop the same call, with the same result, 3 times",
        "2 repeated_failure file_read failed 3 times in a row",
    ];
    assert_eq!(found.len(), expected.len(), "{found:?}");
    found.iter().zip(expected).for_each(|(found, expected)| assert_contains(found, expected));
    assert_eq!(findings(&world, &["--turn", "1"], &["kind"]), [""; 0]);
}

#[test]
fn each_cache_miss_has_its_cause() {
    let counts = [(5000, 0), (5100, 5000), (5200, 0), (5300, 0), (5400, 2000), (5500, 0), (5500, 5500), (3000, 0)];
    let world = World::playing(counts.map(|(input, cached)| counted(input, cached)));
    let more = |flags: &[&str]| drop(world.run(&[&["--continue"], flags].concat()).expect(0));
    world.run(&[]).expect(0);
    more(&[]);
    world.backdate_entries("true", 10 * 60 * 1000);
    more(&[]);
    more(&["--allow-write"]);
    more(&["--allow-write"]);
    more(&["-m", "test/other"]);
    world.reeve(&["session", "compact"]).expect(0);
    more(&[]);

    let expected = [
        "1 first_call 0",
        "3 idle 5100",
        "4 new_segment 5200",
        "5 provider 3300",
        "6 model_change 5400",
        "7 compaction 3000",
    ];
    assert_eq!(findings(&world, &[], &["turn", "cause", "tokens"]), expected);
    let text = world.inspected(&["trace", "latest", "--analyze", "--turn", "4"]);
    assert_contains(&text, "cache miss (new segment)");
    assert_contains(&text, "tools added: file_");
    assert!(!text.contains("idle"), "{text}");
}

#[test]
fn a_server_that_reports_no_caching_is_one_finding() {
    let world = World::playing([counted(5000, 0), counted(5100, 0), counted(5200, 0)]);
    for _ in 0..3 {
        world.run(&["--session-id", "s"]).expect(0);
    }
    assert_eq!(findings(&world, &[], &["cause", "tokens"]), ["first_call 0", "not_reported 10100"]);
}
