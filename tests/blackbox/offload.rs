//! Results that are shortened, and `recall`.

use scripted_model::{Reply, Server};
use serde_json::{Value, json};

use crate::call::exec;
use crate::world::{KEY, World, assert_contains};

/// Runs the command, and then recalls its output with each of the arguments. Gives all the results.
fn recalled(world: &mut World, flags: &[&str], command: &str, recalls: Vec<Value>) -> Vec<String> {
    let (mut recalls, first) = (recalls.into_iter(), exec(command));
    world.serve(Server::recording(move |request| {
        let Some(result) = request.contents("tool").into_iter().next() else {
            return Reply::call(first.0, first.1.clone());
        };
        let Some(mut arguments) = recalls.next() else { return Reply::text("Done.") };
        let number = result.split("stored as entry ").nth(1).and_then(|rest| rest.split([',', '.']).next());
        arguments["entry"] = arguments.get("entry").cloned().unwrap_or(number.into());
        Reply::call("recall", arguments)
    }));
    world.run(flags).expect(0);
    world.last_request().contents("tool")
}

#[test]
fn a_long_result_is_stored_whole_and_read_by_range_or_pattern() {
    let mut world = World::new();
    world.write("key", KEY);
    let recalls = vec![
        json!({"offset": 50_000, "limit": 2}),
        json!({"pattern": "^7777.$|KEY", "context": 1, "offset": 77_779}),
        json!({}),
        json!({"pattern": "("}),
        json!({"entry": u64::MAX}),
    ];
    let results = recalled(&mut world, &["--ephemeral"], "seq 77779; cat key; echo; seq 77781 100000", recalls);
    assert!(results[0].starts_with("1\n2\n") && results[0].len() <= 30 << 10);
    assert_contains(&results[0], "100000\n[exit code 0]");
    assert_contains(&results[0], ", which the tool `recall` (arguments: ");
    assert_eq!(results[1], "50000\t50000\n50001\t50001\n[50001 more lines. Go on with offset 50002.]");
    assert!(results[2].starts_with("77779\t77779\n77780\t[key]\n77781\t77781\n"), "{}", results[2]);
    assert!(results[3].len() < 25 << 10 && results[3].contains("Go on with offset"));
    assert_contains(&results[4], "no regular expression");
    assert_contains(&results[5], "has no text as entry");
}

#[test]
fn the_cap_is_the_users_and_holds_for_one_long_line() {
    let command = "printf 'é%.0s' $(seq 3000); printf needle; printf 'é%.0s' $(seq 3000)";
    let recalls = vec![json!({"pattern": "needle"}), json!({"column": 6001, "limit": 1})];
    let results = recalled(&mut World::new(), &["-c", "tools.max_output_bytes=3000"], command, recalls);
    assert!(results[0].len() <= 3000 && !results[0].contains("needle"));
    assert_contains(&results[1], "éneedleé");
    assert!(results[2].starts_with("1\t…needleé"));
    World::new().run(&["-c", "tools.max_output_bytes=3"]).expect(2).says("at least 500");
}

#[test]
fn a_real_failing_test_run_loses_its_noise_and_keeps_its_failure() {
    let mut world = World::new();
    let passing: String = (0..300).map(|number| format!("func TestFine{number}(t *testing.T) {{}}\n")).collect();
    world.write("go.mod", "module sample\n");
    world.write(
        "a_test.go",
        format!("package sample\nimport \"testing\"\nfunc TestBroken(t *testing.T) {{ t.Error(\"want 4, got 5\") }}\n{passing}"),
    );
    let results = recalled(&mut world, &["--allow-write"], "go test -v", vec![json!({"pattern": "PASS: TestFine299"})]);
    assert!(results[0].len() < 1000, "{}", results[0]);
    for kept in ["FAIL: TestBroken", "a_test.go:3: want 4, got 5", "[exit code 1]"] {
        assert_contains(&results[0], kept);
    }
    assert_contains(&results[1], "--- PASS: TestFine299");

    let whole =
        recalled(&mut world, &["--allow-write", "-c", "output_rules.go_test.enabled=false"], "go test -v", Vec::new());
    assert_contains(&whole[0], "TestFine150");
}

#[test]
fn a_rule_can_be_written_in_the_configuration() {
    let mut world = World::new();
    world.configure(
        "output_rules.counting = { use = 'lines', commands = ['seq'], drop = ['^[0-9]+$'], keep = ['^500$'] }",
    );
    let results = recalled(&mut world, &[], "seq 2000", Vec::new());
    assert!(results[0].contains("500\n") && !results[0].contains("499"), "{}", results[0]);
}
