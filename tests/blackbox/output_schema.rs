//! `--output-schema`.

use scripted_model::Reply;
use serde_json::json;

use crate::world::{World, assert_contains};

const SCHEMA: &str = r#"{"type": "object", "properties": {"n": {"type": "number"}}, "required": ["n"]}"#;

#[test]
fn the_first_value_that_fits_is_printed_alone_with_its_digits() {
    let cases = [
        (" {\n \"n\": 9007199254740993 }\n", r#"{"n":9007199254740993}"#),
        (r#"{"n": 0.10000000000000000000001, "s": "a \" } b"}"#, r#"{"n":0.10000000000000000000001,"s":"a \" } b"}"#),
        ("```json\n{\"n\": 1}\n```\n```\n{\"n\": 2}\n```\n```json\n{\"n\": \"x\"}\n```\nNot {\"n\": 3}.", r#"{"n":2}"#),
        ("Use {braces} and [1]; it is {\"n\": 4, \"in\": {\"n\": 5}}, not {\"m\": 6}.", r#"{"n":4,"in":{"n":5}}"#),
        ("{\"n\": 7, \"s\": \"\u{9b}\u{202e}\"}", r#"{"n":7,"s":"\u009b\u202e"}"#),
    ];
    let world = World::playing(cases.map(|(answer, _)| Reply::text(answer)));
    for (_, expected) in cases {
        assert_eq!(world.run(&["--output-schema", SCHEMA]).expect(0).stdout, format!("{expected}\n"));
    }
}

#[test]
fn there_is_one_correction_and_then_exit_6() {
    let world = World::playing([r#"{"n": "x"}"#, r#"{"n": 1}"#, "No.", r#"[{"n": 1}]"#].map(Reply::text));
    let result = world.run(&["--json", "--output-schema", SCHEMA]).expect(0).result();
    assert_eq!(
        (&result["text"], &result["output_schema"]),
        (&json!(r#"{"n":1}"#), &json!({"passed": true, "rounds": 1}))
    );
    assert_contains(&world.notices()[0], r#"at /n, "x" is not of type "number""#);

    let result = world.run(&["--json", "--output-schema", SCHEMA]).expect(6).result();
    assert_eq!(
        (&result["status"], &result["output_schema"]),
        (&json!("schema_failed"), &json!({"passed": false, "rounds": 1}))
    );
}

#[test]
fn no_part_of_a_broken_value_or_of_the_prose_passes_for_the_answer() {
    for (answer, problem) in [
        (r#"[{"msg": "use "x" here", "lines": []}]"#, "not valid JSON"),
        (r#"Here: {"findings": [[1],], "more": [2]"#, "not valid JSON"),
        ("Found two bugs in items[0].\n- [ ] fix a", "no JSON value"),
    ] {
        let world = World::playing([answer, "So: [3]"].map(Reply::text));
        assert_eq!(world.run(&["--output-schema", r#"{"type": "array"}"#]).expect(0).stdout, "[3]\n");
        assert_contains(&world.notices()[0], problem);
    }
}

#[test]
fn it_follows_the_prompt_leaves_the_prefix_alone_and_does_not_bind_a_resume() {
    let world = World::playing(["Plain.", r#"{"n": 1}"#, "Plain again."].map(Reply::text));
    world.write(
        "schema.json",
        [&b"\xff\xfe"[..], &Vec::from_iter(SCHEMA.encode_utf16().flat_map(u16::to_le_bytes))].concat(),
    );
    world.run(&[]).expect(0);
    world.shell(r#""$0" run --continue --output-schema - Count. < schema.json"#).expect(0);
    let prompt = world.last_request().messages().pop().unwrap().to_string();
    assert!(prompt.find("Count.").unwrap() < prompt.find("<output_schema>").unwrap());
    assert_eq!(world.run(&["--continue"]).expect(0).stdout, "Plain again.\n");
    assert_contains(&world.notices()[0], "for that answer alone");
    assert!(world.server.requests().windows(2).all(|pair| pair[1].extends(&pair[0])));
}

#[test]
fn work_that_is_changed_in_a_correction_is_verified_again() {
    let spoil = crate::call::write("spoilt", "");
    let script = [
        Reply::text("No JSON."),
        Reply::call(spoil.0, spoil.1),
        Reply::text(r#"{"n": 1}"#),
        Reply::text(r#"{"n": 1}"#),
    ];
    let flags = ["--allow-write", "--output-schema", SCHEMA, "--verify", "test ! -e spoilt", "--verify-rounds", "1"];
    World::playing(script).run(&flags).expect(5);
}

#[test]
fn a_bad_schema_is_exit_2_before_any_session() {
    let world = World::new();
    world.write("large.json", json!({"description": "x".repeat(32 << 10)}).to_string());
    world.write("other.json", "{}");
    let remote = json!({"$ref": format!("{}/schema", world.server.base_url())}).to_string();
    let local = json!({"$ref": format!("file://{}", world.path("other.json").display())}).to_string();
    for (schema, problem) in [
        ("{\"type\":", "is not JSON"),
        ("large.json", "32 KiB"),
        ("missing.json", "cannot read missing.json"),
        (&remote, "cannot lead outside"),
        (&local, "cannot lead outside"),
        (r#"{"$ref": "other.json"}"#, "cannot be used"),
        (r##"{"$ref": "#/$defs/none"}"##, "cannot be used"),
        (r#"{"$schema": "https://json-schema.org/draft/2031-01/schema"}"#, "unknown $schema"),
        (r#"{"type": "objet"}"#, "at /type"),
    ] {
        world.run(&["--output-schema", schema]).expect(2).says(problem);
    }
    world.reeve(&["run", "--output-schema", "-"]).expect(2).says("only once");
    assert!(world.server.requests().is_empty());
    assert_eq!(world.reeve(&["session", "list", "--json"]).stdout, "[]\n");
}
